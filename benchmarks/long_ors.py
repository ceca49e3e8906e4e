"""Default searches on tags, codes and words, where long ORs live.

Run ``python -m benchmarks.long_ors SECTION [FOLDER]``. The sections ``real`` and ``shuffled`` need
a folder with ccle_mek.csv.gz and sms_words.csv.gz; benchmarks/README.md describes them.
"""

import argparse
import json
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from benchmarks.speed.timing import CACHE, duration, header, row, run_process, times
from corrviz import discover, read_table
from corrviz.search.workers import run_each

GENES = {"BRAF_MUT", "KRAS.G12_13_MUT", "NRAS_MUT"}
N_CAUSES, CODES_A_ROW = 20, 12
# From the file to the first finding, in a process of its own, so that its peak memory is known.
SEARCH = """
import corrviz, json, sys
path, target, *exclude = sys.argv[1:]
first = corrviz.discover(corrviz.read_table(path), target, exclude=exclude)[0]
items = [c.values[0] for c in first.formula.conditions if not c.negated]
print(json.dumps([first.formula.type, items, first.score, first.p_adjusted]))
"""


def search_file(path: Path, *arguments: str) -> tuple[float, float, list]:
    """Return the seconds, the peak MB, and the first finding's type, items, score and p-value."""
    seconds, megabytes, output = run_process([sys.executable, "-c", SEARCH, path, *arguments])
    return seconds, megabytes, json.loads(output)


def real(folder: Path) -> None:
    """Print the first finding on each real table."""
    header("Table", "First finding", "p", "Time", "Peak memory")
    path = folder / "ccle_mek.csv.gz"
    seconds, megabytes, (type, items, _, p) = search_file(path, "response", "tissue")
    assert (type, set(items)) == ("or", GENES), items
    row(
        "ccle_mek as tags", "The three genes", f"{p:.0e}", duration(seconds), f"{megabytes:,.0f} MB"
    )

    table = read_table(path)
    each = table.alterations.str.split(";").explode()
    codes, names = pd.factorize(each)
    cells = np.zeros((len(table), len(names)), np.int8)
    cells[each.index, codes] = 1
    wide = pd.DataFrame(cells, columns=names).assign(response=table.response)
    started = time.perf_counter()
    first = discover(wide, "response")[0]
    assert (first.formula.type, set(first.formula.columns)) == ("or", GENES), first
    seconds = duration(time.perf_counter() - started)
    row(f"As {len(names):,} columns, loaded", "The same", f"{first.p_adjusted:.0e}", seconds, "")

    seconds, megabytes, (type, items, score, p) = search_file(folder / "sms_words.csv.gz", "label")
    what = f"An {type.upper()} of {len(items)} words, score {score:.3f}"
    shown = f"{p:.0e}" if p else "< 1e-300"  # a float holds nothing smaller
    row("sms_words", what, shown, duration(seconds), f"{megabytes:,.0f} MB")


def plant(seed: int, n_rows: int, n_codes: int) -> tuple[Path, sparse.csc_array, np.ndarray, set]:
    """Write a table whose rate is 60% on an OR of 20 codes and 5% elsewhere; return its parts."""
    random = np.random.default_rng(seed)
    chances = 1 / np.arange(1, n_codes + 1)
    drawn = random.choice(n_codes, (n_rows, CODES_A_ROW), p=chances / chances.sum())
    rows = np.repeat(np.arange(n_rows), CODES_A_ROW)
    has = sparse.csc_array((np.ones(drawn.size, bool), (rows, drawn.ravel())), (n_rows, n_codes))
    share = has.sum(axis=0) / n_rows
    causes = random.choice(np.flatnonzero((share >= 0.001) & (share <= 0.01)), N_CAUSES, False)
    y = random.random(n_rows) < np.where(np.isin(drawn, causes).any(axis=1), 0.6, 0.05)
    cells = [";".join(f"C{code}" for code in dict.fromkeys(codes)) for codes in drawn.tolist()]
    CACHE.mkdir(exist_ok=True)
    pd.DataFrame({"codes": cells, "y": y.astype(int)}).to_csv(CACHE / "codes.csv", index=False)
    return CACHE / "codes.csv", has, y, set(causes.tolist())


def greedy_or(has: sparse.csc_array, y: np.ndarray) -> set:
    """Add the code that raises the balanced score most, told when to stop: at 20."""
    weights, by_code, chosen = y - y.mean(), has.T.tocsr().astype(float), set()
    for _ in range(N_CAUSES):
        chosen.add(code := int(np.argmax(by_code @ weights)))
        weights[by_code[[code]].indices] = 0
    return chosen


def lasso(has: sparse.csc_array, y: np.ndarray) -> set:
    """The 20 largest coefficients of an L1 logistic regression."""
    x = sparse.csr_matrix(has, dtype=np.float32)
    x.indices, x.indptr = x.indices.astype(np.int32), x.indptr.astype(np.int32)
    model = LogisticRegression(l1_ratio=1, C=0.05, solver="liblinear").fit(x, y)
    return set(np.argsort(-model.coef_[0])[:N_CAUSES].tolist())


def planted(seeds: int) -> None:
    """Print how often each method gives exactly the 20 codes."""
    results: dict[str, list[tuple[bool, float]]] = {}
    peak = 0.0
    for seed in range(seeds):
        path, has, y, causes = plant(seed, 200_000, 50_000)
        seconds, megabytes, (type, items, *_) = search_file(path, "y")
        is_exact = type == "or" and set(items) == {f"C{code}" for code in causes}
        results.setdefault("corrviz, the whole process from the CSV", []).append(
            (is_exact, seconds)
        )
        peak = max(peak, megabytes)
        for name, peer in (("A greedy OR", greedy_or), ("L1 logistic regression", lasso)):
            started = time.perf_counter()
            is_exact = peer(has, y) == causes
            name += ", from a matrix and told that there are 20"
            results.setdefault(name, []).append((is_exact, time.perf_counter() - started))
    header("Method", "Exactly the 20", "Median time")
    for name, runs in results.items():
        exact, seconds = zip(*runs, strict=True)
        row(name, f"{sum(exact)} of {seeds}", duration(float(np.median(seconds))))
    print(f"\ncorrviz's peak memory: {peak:,.0f} MB")


def scaling() -> None:
    """Print what ten times the rows, or the vocabulary, costs."""
    header("Ten times the", "From", "Time", "Peak memory")
    for name, small, large in (
        ("Rows", (100_000, 50_000), (1_000_000, 50_000)),
        ("Vocabulary", (200_000, 50_000), (200_000, 500_000)),
    ):
        before, after = (search_file(plant(0, *size)[0], "y") for size in (small, large))
        assert len(before[2][1]) == len(after[2][1]) == N_CAUSES
        ratios = (times(after[at] / before[at]) for at in (0, 1))
        row(name, f"{small[0]:,} rows, {small[1]:,} codes", *ratios)


def _cries_wolf(table: pd.DataFrame, target: str, budget: float, seed: int) -> bool:
    shuffled = np.random.default_rng(seed).permutation(table[target].to_numpy())
    found = discover(table.assign(**{target: shuffled}), target, budget=budget, n_jobs=1)
    return any(finding.significant for finding in found)


def shuffled(folder: Path, runs: int, budget: float = 1e9) -> None:
    """Print how often a shuffled target gives a significant finding."""
    header("Shuffled target", "Runs with a significant finding")
    for name, columns in (
        ("ccle_mek", ["alterations", "response"]),
        ("sms_words", ["words", "label"]),
    ):
        once = partial(
            _cries_wolf, read_table(folder / f"{name}.csv.gz")[columns], columns[1], budget
        )
        row(name, f"{sum(run_each(once, range(runs), n_jobs=-1))} of {runs}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("section", choices=["real", "planted", "scaling", "shuffled"])
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--runs", type=int, help="default: 10 seeds, or 100 shuffles")
    given = parser.parse_args()
    {
        "real": lambda: real(given.folder),
        "planted": lambda: planted(given.runs or 10),
        "scaling": scaling,
        "shuffled": lambda: shuffled(given.folder, given.runs or 100),
    }[given.section]()
