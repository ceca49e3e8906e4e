"""The best checklist by balanced accuracy: as an integer program for HiGHS, and by the search.

Both get the same conditions and their negations. HiGHS looks for "at least m"; the search may also
return "exactly m".
"""

import time
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.metrics import balanced_accuracy_score

from benchmarks.rules.models import MAX_ITEMS
from corrviz.bits import pack, unpack
from corrviz.encoding import encode
from corrviz.search import search
from corrviz.search.task import Task

CPU_SECONDS = 60
_BUDGETS = 1e7 * 2.0 ** np.arange(11)


def race(X: pd.DataFrame, y: np.ndarray, train: np.ndarray, test: np.ndarray) -> dict[str, Any]:
    """Run HiGHS, and then the search with a doubling budget until it does as well in training."""
    encoded = encode(X.iloc[train])
    rows = unpack(encoded.bits, len(train))
    fresh = np.array(encoded.encoder.evaluate(encoded.conditions, X.iloc[test]), bool)
    highs = _solve(np.vstack([rows, ~rows]).T, y[train] == 1)

    def accuracy(conditions: np.ndarray, labels: np.ndarray) -> float:
        met = np.vstack([conditions, ~conditions])[highs["items"]].sum(axis=0)
        return balanced_accuracy_score(labels, met >= highs["needed"])

    highs |= {"train": accuracy(rows, y[train]), "test": accuracy(fresh, y[test])}
    weights = np.where(y[train] == 1, 1 / y[train].sum(), -1 / (1 - y[train]).sum())
    task = Task(
        encoded.bits, weights, ("m_of_n",), max_order=MAX_ITEMS, direction="positive", negation=True
    )
    for budget in _BUDGETS:
        started = time.process_time()
        [best] = search(task, budget=budget).subsets
        ours = {
            "seconds": time.process_time() - started,
            "train": balanced_accuracy_score(y[train], best.truth(encoded.bits, len(train))),
            "test": balanced_accuracy_score(y[test], best.truth(pack(fresh), len(test))),
            "conditions": len(best.members),
            "counts": best.counts,
        }
        if ours["train"] >= highs["train"] - 1e-12:
            break
    return {"highs": highs, "search": ours}


def _solve(literals: np.ndarray, is_positive: np.ndarray) -> dict[str, Any]:
    """Choose at most `MAX_ITEMS` columns and a threshold m to minimise the balanced error.

    There is a 0/1 variable for each literal, then m, then a 0/1 error for each distinct row.
    """
    import highspy

    distinct, copies = np.unique(
        np.column_stack([literals, is_positive]), axis=0, return_counts=True
    )
    rows, labels, n = distinct[:, :-1], distinct[:, -1], literals.shape[1]
    signs = np.where(labels, 1.0, -1.0)[:, None]
    errors = copies / np.where(labels, is_positive.sum(), (~is_positive).sum()) / 2
    # A positive row needs met - m >= 0, and a negative one m - met >= 1, unless it is an error.
    constraints = sparse.block_array(
        [
            [sparse.csr_array(signs * rows), -signs, MAX_ITEMS * sparse.eye_array(len(rows))],
            [-np.ones((1, n)), None, None],
            [-sparse.hstack([sparse.eye_array(n // 2)] * 2), None, None],  # never x and NOT x
        ],
        format="csr",
    )
    lower = np.concatenate([~labels, [-MAX_ITEMS], -np.ones(n // 2)])
    size = constraints.shape[1]
    least, most, everything = np.zeros(size), np.ones(size), np.arange(size, dtype=np.int32)
    least[n], most[n] = 1, MAX_ITEMS

    solver = highspy.Highs()
    solver.silent()
    solver.setOptionValue("threads", 1)
    solver.setOptionValue("time_limit", 5.0 * CPU_SECONDS)  # by the clock, as a backstop
    solver.addVars(size, least, most)
    solver.changeColsCost(size, everything, np.append(np.zeros(n + 1), errors))
    solver.changeColsIntegrality(size, everything, np.ones(size, np.uint8))
    upper = np.full(len(lower), highspy.kHighsInf)
    matrix = constraints.indptr, constraints.indices, constraints.data
    solver.addRows(len(lower), lower, upper, constraints.nnz, *matrix)

    started, improved = time.process_time(), []
    solver.cbMipImprovingSolution += lambda _: improved.append(time.process_time() - started)
    solver.cbMipInterrupt += lambda event: event.interrupt(
        time.process_time() - started > CPU_SECONDS
    )
    solver.run()
    values = np.rint(solver.getSolution().col_value)
    return {
        "items": np.flatnonzero(values[:n]).tolist(),
        "needed": int(values[n]),
        "seconds": time.process_time() - started,
        "found_after": improved[-1],
        "optimal": solver.getModelStatus() == highspy.HighsModelStatus.kOptimal,
    }
