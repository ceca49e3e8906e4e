"""The exact XOR methods, against NumPy and the paper's engine."""

import heapq
import math
import multiprocessing
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from numba import njit

from benchmarks.speed.timing import duration, fastest, header, in_turns, row, run_process, times
from corrviz import discover, load_sample
from corrviz.bits import pack
from corrviz.discovery.problem import prepare
from corrviz.options.search import Options
from corrviz.search import search
from corrviz.search.paper import search_paper
from corrviz.search.task import Outcome, Task
from corrviz.search.vectors import WORDS, aligned, load, popcount, splat, total
from corrviz.tables.samples import SAMPLES


def random_task(n_rows: int, n_columns: int, **options: object) -> tuple[np.ndarray, Task]:
    """Return fair columns, and the search for their top 10 parities under random labels."""
    random = np.random.default_rng(0)
    columns = random.random((n_columns, n_rows)) < 0.5
    labels = random.choice([-1.0, 1.0], n_rows)
    return columns, Task(pack(columns), labels, types=("xor",), top=10, **options)


def _sizes(outcome: Outcome) -> list[float]:
    assert outcome.exact
    return [abs(subset.value) for subset in outcome.subsets]


def _by_matrix_products(signs: np.ndarray, weights: np.ndarray) -> list[float]:
    """For each first column, one product scores all pairs of later columns."""
    weighted = signs * weights
    values = [weights.sum(keepdims=True), weighted.sum(axis=1)]
    values.append((weighted @ signs.T)[np.triu_indices(len(signs), 1)])
    for first in range(len(signs) - 2):
        later = signs[first + 1 :]
        values.append(((later * weighted[first]) @ later.T)[np.triu_indices(len(later), 1)])
    return heapq.nlargest(10, np.abs(np.concatenate(values)).tolist())


@njit
def _bare_popcounts(words: np.ndarray, repeats: int) -> int:
    """XOR, count and add on words that stay in the first-level cache."""
    left = right = splat(words, 0)
    for repeat in range(repeats):
        mask = splat(words, repeat)
        for at in range(0, len(words), 2 * WORDS):
            left = left + popcount(load(words, at) ^ mask)
            right = right + popcount(load(words, at + WORDS) ^ mask)
    return total(left + right)


def against_matrix_products() -> None:
    """All parities to order 3 of 100,000 rows and 100 columns."""
    columns, task = random_task(100_000, 100, max_order=3)
    signs = np.where(columns, -1, 1).astype(np.float32)
    bare = 1024 * 64 * 100_000 / fastest(partial(_bare_popcounts, aligned(1024), 100_000))[0]
    work = 100_000 * sum(math.comb(100, order) for order in range(4))
    header("Weights", "Search", "float32 products", "Ratio", "Share of a bare popcount loop's rate")
    real = np.random.default_rng(1).normal(size=100_000)
    for name, weights in (("+1 and -1", task.weights), ("real", real)):
        ours, outcome = fastest(partial(search, replace(task, weights=weights), budget=None))
        theirs, sizes = fastest(partial(_by_matrix_products, signs, weights.astype(np.float32)))
        np.testing.assert_allclose(_sizes(outcome), sizes, rtol=1e-4)  # float32 sums
        share = f"{work / ours / bare:.0%} of {bare / 1e9:,.0f} G row-formulas/s"
        row(name, duration(ours), duration(theirs), times(theirs / ours), share)


def _by_walsh_transform(columns: np.ndarray, weights: np.ndarray) -> list[float]:
    """In place, on float32."""
    cells = np.zeros(2 ** len(columns), np.float32)
    np.add.at(cells, 2 ** np.arange(len(columns)) @ columns, weights)
    for bit in range(len(columns)):
        low, high = cells.reshape(-1, 2, 2**bit).transpose(1, 0, 2)
        low += high
        high *= -2
        high += low
    sizes = np.abs(cells, out=cells)
    return sorted(np.partition(sizes, -10)[-10:].tolist(), reverse=True)


def against_a_walsh_transform() -> None:
    """All parities of 1,000 random rows."""
    columns, task = random_task(1000, 24)
    ours, outcome = fastest(partial(search, task, budget=None))
    theirs, sizes = fastest(partial(_by_walsh_transform, columns, task.weights))
    assert _sizes(outcome) == sizes
    header("Parities", "Search", "NumPy's transform", "Ratio", "Memory added")
    row("2^24", duration(ours), duration(theirs), times(theirs / ours), "")
    script = (
        "from benchmarks.speed.parities import *; from corrviz.search import warm_up; warm_up()\n"
        "assert search(random_task(1000, {})[1], budget=None).exact"
    )
    idle, busy = (run_process([sys.executable, "-c", script.format(n)])[1] for n in (4, 32))
    seconds, outcome = fastest(partial(search, random_task(1000, 32)[1], budget=None))
    assert outcome.exact
    row("2^32", duration(seconds), "", "", f"{busy - idle:.0f} MB")


def against_the_papers_engine() -> None:
    """The tuned engine's time over the paper's, for the top 1,000 parities of its tables."""
    header("Table", "Search alone", "Whole `discover`")
    for name, sample in SAMPLES.items():
        if not sample.in_paper:
            continue
        table = load_sample(name)
        options = {"types": ("xor",), "score": "coefficient", "encoding": "paper", "top": 1000}
        options |= {"selection": "all", "negation": False, "nominal": sample.nominal, "n_jobs": 1}
        problem = prepare(table, sample.target, Options(**options))
        task = problem.task(problem.questions[0])
        tuned, papers = (partial(engine, task, budget=None) for engine in (search, search_paper))
        assert _sizes(tuned()) == _sizes(papers())
        ours, theirs = in_turns(tuned, papers, rounds=10)
        call = partial(discover, table, sample.target, budget=None, **options)
        whole = in_turns(partial(call, engine="auto"), partial(call, engine="paper"), rounds=10)
        row(name, times(ours / theirs), times(whole[0] / whole[1]))


def two_threads() -> None:
    """Searches of several seconds, on one thread and on two.

    Virtual cores may share hardware, so two unrelated processes show what the machine can give.
    """
    header("Search", "One thread", "Two", "Ratio", "The machine's limit")
    ands = replace(random_task(10_000, 100, max_order=4)[1], types=("and",), negation=True)
    for name, task in (
        ("XORs to order 5, 20,000 x 100", random_task(20_000, 100, max_order=5)[1]),
        ("ANDs with NOT to order 4, 10,000 x 100", ands),
    ):
        alone, shared = (partial(search, task, budget=None, n_jobs=n) for n in (1, 2))
        assert (outcome := alone()) == shared() and outcome.exact
        one, two, both = in_turns(alone, shared, partial(_in_two_processes, alone))
        row(name, duration(one), duration(two), times(one / two), times(2 * one / both))


def _in_two_processes(work: Callable[[], object]) -> None:
    processes = [multiprocessing.get_context("fork").Process(target=work) for _ in range(2)]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
        assert process.exitcode == 0
