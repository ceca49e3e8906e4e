"""How often a planted formula is the first finding, with all five types allowed.

The budgets are far below the default, to keep the run short.
"""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import corrviz

FIVE = ("or", "and", "xor", "m_of_n", "or_of_ands")
SEEDS, NULL_SEEDS = 10, 100
# Name -> its type, its order, and its truth from (columns, rows).
PLANTED: dict[str, tuple[str, int, Callable[[np.ndarray], np.ndarray]]] = {
    "3 of 7": ("m_of_n", 7, lambda x: x[:7].sum(axis=0) >= 3),
    "5 of 10": ("m_of_n", 10, lambda x: x[:10].sum(axis=0) >= 5),
    "OR of four ANDs": (
        "or_of_ands",
        10,
        lambda x: x[0] & x[1] | x[2] & ~x[3] & x[4] | x[5] & x[6] & x[7] | ~x[8] & x[9],
    ),
    "OR of 3": ("or", 3, lambda x: x[0] | x[1] | x[2]),
    "AND of 3": ("and", 3, lambda x: x[0] & x[1] & x[2]),
    "XOR of 3": ("xor", 3, lambda x: x[0] ^ x[1] ^ x[2]),
}


def recovered(name: str) -> list[tuple[bool, float]]:
    """Return, for each seed, whether the formula came first exactly, and the CPU seconds."""
    (type, order, rule), results = PLANTED[name], []
    for seed in range(SEEDS):
        random = np.random.default_rng([seed, order])
        x = random.random((50, 5000)) < 0.5
        truth = rule(random.permutation(x))
        table = pd.DataFrame(x.T).add_prefix("x").assign(y=truth ^ (random.random(5000) < 0.1))
        started = time.process_time()
        found = _discover(table, budget=1e9)
        seconds, formula = time.process_time() - started, found[0].formula
        rows = found.features.transform(table).to_numpy(bool)[:, 0]
        is_exact = (formula.type, formula.order) == (type, order) and len(set(rows ^ truth)) == 1
        results.append((is_exact, seconds))
    return results


def false_alarms() -> list[bool]:
    """Return whether anything is significant on each table of noise, of 500 rows and 12 columns."""
    results = []
    for seed in range(NULL_SEEDS):
        random = np.random.default_rng(seed)
        table = pd.DataFrame(random.random((500, 10)) < 0.4).add_prefix("x")
        table["number"], table["kind"] = random.normal(size=500), random.choice(list("abcd"), 500)
        found = _discover(table.assign(y=random.random(500) < 0.3), budget=2e8)
        results.append(any(finding.significant for finding in found.findings))
    return results


def _discover(table: pd.DataFrame, **options: Any) -> corrviz.Discovery:
    return corrviz.discover(table, "y", types=FIVE, top=1, **options)
