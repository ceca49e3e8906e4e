"""The charges of `corrviz.search.costs` against the clock.

Each job is work in which a few charges dominate. Its time for each operation charged is set beside
that of the median job. A ratio of 2 means that those charges should double.
"""

import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace

import numpy as np

from benchmarks.speed.timing import header, row, times
from corrviz.bits import pack
from corrviz.search import codes
from corrviz.search.conjunctions import ConjunctionShard, Limits, make_family
from corrviz.search.leaderboard import as_batch
from corrviz.search.parities import ParityShard
from corrviz.search.provers import ParityProver
from corrviz.search.rare.prover import RareOrProver, grow_rare_ors
from corrviz.search.rules.checklists import ChecklistProver
from corrviz.search.rules.rule import checklist
from corrviz.search.rules.rule_sets import RuleSetProver
from corrviz.search.rules.scorer import RuleScorer
from corrviz.search.run import SearchRun
from corrviz.search.task import RowLists, Task

Job = Callable[[SearchRun], object]

_BUDGET = 5e8


def _noise(n_rows: int, n_conditions: int, *, real: bool = False, **options: object) -> Task:
    random = np.random.default_rng(0)
    y = random.normal(size=n_rows) if real else random.integers(2, size=n_rows)
    bits = pack(random.integers(2, size=(n_conditions, n_rows), dtype=bool))
    return Task(bits, y - y.mean(), **options)


def _tags(n_rows: int = 20_000, n_tags: int = 2_000) -> Task:
    has = np.random.default_rng(1).random((n_tags, n_rows), np.float32) < 0.005
    lists = RowLists(np.append(0, has.sum(axis=1).cumsum()), np.nonzero(has)[1].astype(np.int32))
    return replace(_noise(n_rows, 0), types=("or",), rare=lists)


def _xors(run: SearchRun) -> None:
    run.finish([ParityShard(run.layout, 4, 0, 1)], "")


def _ands(run: SearchRun) -> None:
    family = make_family(run.layout, 2 * run.core, 1, phi=False)
    run.finish([ConjunctionShard(run.layout, family, Limits(2, 4, 0, 1, 1))], "")


def _pairs(run: SearchRun) -> None:
    pairs = as_batch([[2 * a, 2 * b] for a in run.core.tolist() for b in range(a)])
    for batch in np.array_split(pairs, 20):
        run.spend(run.leaders.offer(run.layout, batch, xor=True))


def _walsh(run: SearchRun) -> None:
    ParityProver(run, ("xor",)).advance()


def _xor_bound(run: SearchRun) -> None:
    ParityProver(run, ("xor",))._try_xor_bound(codes.find_basis(run.layout), run.left)


def _greedy_ors(run: SearchRun) -> None:
    grow_rare_ors(run, run.catalogue, [1])


def _proven_ors(run: SearchRun) -> None:
    prover = RareOrProver(run, run.catalogue, ("or",), [0], 1)
    while run.left:
        prover.advance()


def _rule_scores(run: SearchRun) -> None:
    scorer = RuleScorer(run)
    for first in range(scorer.n_conditions - 5):
        scorer.offer(checklist(range(2 * first, 2 * first + 10, 2), 2, 5))


def _checklists(run: SearchRun) -> None:
    ChecklistProver(RuleScorer(run), 1).explore()


def _ors_of_ands(run: SearchRun) -> None:
    RuleSetProver(RuleScorer(run), 1).explore()


def _checklist_proof(run: SearchRun) -> None:
    ChecklistProver(RuleScorer(run), 1).advance()


def _seconds_per_operation(task: Task, job: Job) -> float:
    """Return the least of three runs, of which the first may compile."""
    rates = []
    for _ in range(3):
        with closing(SearchRun(task, _BUDGET, 1, 0, None)) as run:
            before, started = run.work, time.process_time()
            job(run)
            rates.append((time.process_time() - started) / (run.work - before))
    return min(rates)


def against_the_clock() -> None:
    """Print the time of an operation in each kind of work."""
    rules = _noise(1000, 50, keep="by_order")
    jobs: list[tuple[str, str, Task, Job]] = [
        ("XORs of long rows", "a word", _noise(2**16, 60), _xors),
        ("XORs of short rows", "FORMULA", _noise(500, 150), _xors),
        ("ANDs, depth first", "FORMULA", _noise(2000, 150), _ands),
        ("Exact scores", "RESCORE", _noise(10_000, 200, real=True), _pairs),
        ("A short list", "RANKING", _noise(500, 90, top=4000), _pairs),
        ("A long list", "RANKING, MERGING", _noise(500, 250, top=100_000), _pairs),
        ("Walsh, tall", "WALSH_ROW", _noise(300_000, 12), _walsh),
        ("Walsh, wide", "its blocks", _noise(2000, 26), _walsh),
        ("Walsh under phi", "WALSH_PHI_FACTOR", _noise(2000, 22, phi=True), _walsh),
        ("The XOR bound", "XOR_BOUND_CELL", _noise(20_000, 30), _xor_bound),
        ("A sample", "SAMPLED_CELL", _noise(20_000, 500), lambda run: run.sample),
        ("Greedy ORs", "LISTED_CELL, UPDATED_CELL, CALL", _tags(), _greedy_ors),
        ("Proving ORs", "SPARSE_WORD", _tags(), _proven_ors),
        ("Scoring rules", "RULE_SCORE", _noise(500, 500), _rule_scores),
        ("Checklists", "NEW_RULE, SLOT, NUMPY_CALLS", rules, _checklists),
        ("ORs of ANDs", "NEW_RULE, CALL, NUMPY_CALLS", rules, _ors_of_ands),
        ("Proving checklists", "UNEVEN_FACTOR", _noise(20_000, 100, real=True), _checklist_proof),
    ]
    header("Work", "Charges", "ns an operation", "Ratio")
    rates = [_seconds_per_operation(task, job) for _, _, task, job in jobs]
    for (name, charges, *_), seconds in zip(jobs, rates, strict=True):
        row(name, charges, f"{seconds * 1e9:.2f}", times(seconds / np.median(rates)))
