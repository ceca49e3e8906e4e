"""Tables whose columns act separately, and formulas to plant among them.

Seven columns act: a line, a U, a step, a skewed number through its logarithm, a number with blanks,
a flag and a category. Three more do not. All but the category share a factor, so any two of them
correlate by about 0.3. Eight rare flags and five coins act only through a planted formula.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

N_ROWS = 5000
ACTING = ("line", "bowl", "step", "income", "patchy", "flag", "region")
RARE = [f"rare{at}" for at in range(8)]
_REGIONS = np.array([-1.5, -1.0, 0.0, 0.0, 1.0, 1.5])


class Case(NamedTuple):
    """A table with the target ``y``, and the options that it calls for."""

    table: pd.DataFrame
    options: dict[str, Any]


def inputs(seed: int, n: int = N_ROWS) -> tuple[pd.DataFrame, np.ndarray]:
    """Return the columns, and the sum of their effects. Each has a standard deviation of 1."""
    random = np.random.default_rng([seed, 0])
    z = 0.3**0.5 * random.normal(size=n) + 0.7**0.5 * random.normal(size=(9, n))
    region, blank = random.integers(0, 6, n), random.random(n) < 0.15
    table = pd.DataFrame(
        {
            "line": z[0].round(2),
            "bowl": (100 * ndtr(z[1])).round(),
            "step": (45 + 12 * z[2]).round(),
            "income": np.exp(10 + z[3]).round(-2),
            "patchy": np.where(blank, np.nan, z[4].round(1)),
            "flag": z[5] > 0.3,
            "region": np.array(list("ABCDEF"))[region],
            "idle": z[6].round(2),
            "idle_flag": z[7] > 0,
            "idle_kind": np.array(["x", "y", "z"])[np.digitize(z[8], [-0.4, 0.4])],
        }
    )
    table[[f"coin{at}" for at in range(5)]] = random.random((n, 5)) < 0.5
    table[RARE] = random.random((n, 8)) < 0.02
    effects = np.array(
        [
            table.line,
            (table.bowl - 50) ** 2,
            table.step > 50,
            -np.log(table.income + 100),
            np.where(blank, 0.5, np.tanh(table.patchy)),
            table.flag,
            _REGIONS[region],
        ],
        float,
    )
    return table, ((effects.T - effects.mean(axis=1)) / effects.std(axis=1)).sum(axis=1)


def _log_odds(table: pd.DataFrame, total: np.ndarray, random: np.random.Generator) -> Case:
    return Case(table.assign(y=random.random(len(table)) < expit(-1 + 0.5 * total)), {})


def _points(table: pd.DataFrame, total: np.ndarray, random: np.random.Generator) -> Case:
    return Case(table.assign(y=random.random(len(table)) < 0.5 + 0.07 * total), {})


def _price(table: pd.DataFrame, total: np.ndarray, random: np.random.Generator) -> Case:
    return Case(table.assign(y=100 * np.exp(0.2 * total + random.normal(0, 0.3, len(table)))), {})


def _square(table: pd.DataFrame, total: np.ndarray, random: np.random.Generator) -> Case:
    return Case(table.assign(y=(15 + total + random.normal(0, 1.5, len(table))) ** 2), {})


def _duration(table: pd.DataFrame, total: np.ndarray, random: np.random.Generator) -> Case:
    event, end = random.exponential(np.exp(-0.3 * total)), random.uniform(0, 3, len(table))
    return Case(table.assign(time=np.minimum(event, end), y=event <= end), {"duration": "time"})


def _survey(table: pd.DataFrame, total: np.ndarray, random: np.random.Generator) -> Case:
    weight = random.lognormal(0, 0.5, len(table)) * np.where(table.idle_flag, 1.5, 1)
    return Case(_log_odds(table, total, random).table.assign(w=weight), {"weights": "w"})


TARGETS: dict[str, Callable[[pd.DataFrame, np.ndarray, np.random.Generator], Case]] = {
    "Two classes, adding in log-odds": _log_odds,
    "Two classes, adding in points": _points,
    "A multiplicative price": _price,
    "A number whose square root adds": _square,
    "A duration": _duration,
    "Survey weights": _survey,
}

# Each formula's columns, and its rows.
PLANTED: dict[str, tuple[list[str], Callable[[pd.DataFrame], pd.Series]]] = {
    "OR of 3": (
        ["idle", "idle_kind", "coin0"],
        lambda t: (t.idle > 0.8) | (t.idle_kind == "x") | t.coin0,
    ),
    "OR of 8 rare": (RARE, lambda t: t[RARE].any(axis=1)),
    "AND of 2": (["line", "coin0"], lambda t: (t.line > 0.2) & t.coin0),
    "AND of 3": (["flag", "coin0", "coin1"], lambda t: t.flag & t.coin0 & ~t.coin1),
    "XOR of 3": (["coin0", "coin1", "coin2"], lambda t: t.coin0 ^ t.coin1 ^ t.coin2),
}


def separate(target: str, seed: int, n: int = N_ROWS) -> Case:
    """Return a table with no combination."""
    return TARGETS[target](*inputs(seed, n), np.random.default_rng([seed, 1]))


def planted(name: str, log_odds: float, seed: int, n: int = N_ROWS) -> Case:
    """Return a table of two classes in which one formula adds so much to the log-odds."""
    table, total = inputs(seed, n)
    truth = PLANTED[name][1](table).to_numpy()
    shift = 2 * log_odds * (truth - truth.mean())
    return _log_odds(table, total + shift, np.random.default_rng([seed, 1]))
