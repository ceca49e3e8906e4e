"""The best OR of at most k rare conditions, proven, against an integer program."""

import time
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from benchmarks.reproduce.tables import find
from benchmarks.speed.timing import duration, fastest, header, row, times
from corrviz.search import search
from corrviz.search.task import Outcome, RowLists, Task, Watcher

_PATIENCE = 60  # seconds for HiGHS on one case, and for us on one order


class Tags(NamedTuple):
    """A table with one column of items, and row weights that are positive where wanted."""

    names: np.ndarray
    cells: sparse.csr_array  # (items, rows)
    weights: np.ndarray


# For each table, the order limits and their known answers.
ANSWERS = {
    "sms_words": {
        4: "call text txt www",
        5: "call free text txt www",
        6: "call com reply text txt uk",
    },
    "ccle_mek": {3: "BRAF_MUT KRAS.G12_13_MUT NRAS_MUT"},
}


def _read(name: str, path: Path) -> Tags:
    table = pd.read_csv(path, keep_default_na=False)
    if name == "sms_words":
        items, target = table["words"].str.split(), (table["label"] == "spam").to_numpy(float)
    else:
        items, target = table["alterations"].str.split(";"), -table["response"].to_numpy()
    items = items.explode().dropna()
    codes, names = pd.factorize(items, sort=True)
    cells = sparse.csr_array((np.ones(len(codes)), (codes, items.index)), (len(names), len(table)))
    return Tags(np.asarray(names), cells, target * len(target) - target.sum())


def _search(tags: Tags, order: int, watch: Watcher | None = None) -> Outcome:
    no_bits = np.zeros((0, -(-len(tags.weights) // 64)), np.uint64)
    lists = RowLists(tags.cells.indptr.astype(np.int64), tags.cells.indices.astype(np.int32))
    options = {"max_order": order, "direction": "positive", "keep": "distinct", "rare": lists}
    return search(Task(no_bits, tags.weights, ("or",), **options), budget=None, watch=watch)


def _by_highs(tags: Tags, order: int) -> tuple[float, float | None]:
    """Return the processor seconds that solving took, and the weight covered if it was proven best.

    A wanted row counts only if a chosen item has it, and an unwanted row whenever one has. Copies
    and items with no wanted row are dropped first, untimed.
    """
    scale, wanted = np.abs(tags.weights).mean(), tags.weights > 0
    lists = np.split(tags.cells.indices, tags.cells.indptr[1:-1])
    useful = {rows.tobytes(): item for item, rows in enumerate(lists) if wanted[rows].any()}
    cells = tags.cells[sorted(useful.values())].T.tocsr()
    n_rows, n_items = cells.shape
    items, rows = sparse.eye_array(n_items, format="csr"), sparse.eye_array(n_rows, format="csr")
    unwanted = cells[~wanted].tocoo()
    matrix = sparse.block_array(
        [
            [-cells[wanted], rows[wanted]],
            [items[unwanted.col], -rows[~wanted][unwanted.row]],
            [sparse.csr_array(np.ones((1, n_items))), None],
        ]
    )
    started = time.process_time()
    result = milp(
        np.concatenate([np.zeros(n_items), -tags.weights / scale]),
        constraints=LinearConstraint(matrix, ub=np.append(np.zeros(matrix.shape[0] - 1), order)),
        integrality=np.arange(n_items + n_rows) < n_items,
        bounds=Bounds(0, 1),
        options={"time_limit": _PATIENCE},
    )
    return time.process_time() - started, -result.fun * scale if result.success else None


def against_highs(folder: Path) -> None:
    """Print a row for each case whose table is in `folder`."""
    header("Table", "At most", "Search", "HiGHS", "Ratio")
    for name, answers in ANSWERS.items():
        if not (path := find(folder, name)):
            continue
        tags = _read(name, path)
        for order, answer in answers.items():
            ours, outcome = fastest(partial(_search, tags, order))
            [best] = outcome.subsets
            assert outcome.exact and list(tags.names[list(best.members)]) == answer.split()
            theirs, covered = _by_highs(tags, order)
            if covered is None:
                peer = f"unfinished after {duration(theirs)}", f"over {times(theirs / ours)}"
            else:
                np.testing.assert_allclose(2 * covered - tags.weights.sum(), best.value, rtol=1e-4)
                peer = duration(theirs), times(theirs / ours)
            row(name, order, duration(ours), *peer)


def highest_order(folder: Path) -> None:
    """Print the highest order limit that is proven within a minute."""
    header("Table", "Highest order proven in a minute", "Time", "The best OR")
    for name, answers in ANSWERS.items():
        if not (path := find(folder, name)):
            continue
        tags, order, proven = _read(name, path), max(answers), ("none", "", "")
        while True:
            started = time.perf_counter()
            outcome = _search(tags, order, partial(_is_late, started))
            if not outcome.exact:
                break
            members = ", ".join(tags.names[list(outcome.subsets[0].members)])
            proven, order = (order, duration(time.perf_counter() - started), members), order + 1
        row(name, *proven)


def _is_late(started: float, status: object) -> bool:
    return time.perf_counter() - started > _PATIENCE
