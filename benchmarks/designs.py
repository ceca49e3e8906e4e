"""For each study design, how often a search cries wolf, and how often it finds a planted AND.

Run ``python -m benchmarks.trust designs``; the counts that it prints repeat exactly.

Every table has eight fair coins, a number and a category as inputs. Under the null, the design's
trap is set and nothing else is there to find. Then the AND of two of the coins is given an effect.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.speed.timing import header, row
from corrviz import discover
from corrviz.search.workers import run_each

ROWS = 1_500
BUDGET = 3e7
PLANTED = ["c0", "c1"]

Random = np.random.Generator
Study = tuple[pd.DataFrame, dict[str, Any]]  # the table, whose target is y, and the options


def _inputs(random: Random, n: int, planted: bool) -> tuple[pd.DataFrame, pd.Series]:
    """Return the inputs, and the rows that have the effect."""
    table = pd.DataFrame(random.random((n, 8)) < 0.5).add_prefix("c")
    table["size"], table["kind"] = random.normal(size=n).round(2), random.choice(list("pqrst"), n)
    return table, table[PLANTED].all(axis=1) & planted


def residuals(random: Random, planted: bool) -> Study:
    """The residuals of the true model of a class, whose rate runs from under 1% to over 50%."""
    table, hit = _inputs(random, ROWS, planted)
    rate = expit(-3.5 + 1.5 * table.c2 + 1.5 * (table.c3 & table.c4) + 0.7 * table["size"])
    return table.assign(y=(random.random(ROWS) < rate + 0.3 * hit) - rate), {}


def spread(random: Random, planted: bool) -> Study:
    """Log-normal with mean 1, whose sigma is 1.5 on half the rows and 0.5 on the others."""
    table, hit = _inputs(random, ROWS, planted)
    sigma = np.where(table.c2, 1.5, 0.5)
    return table.assign(y=random.lognormal(-(sigma**2) / 2, sigma) + 2 * hit), {}


def sampled(random: Random, planted: bool) -> Study:
    """A 15% class, sampled with chances from 5% to 90% that depend on it and on two inputs."""
    table, hit = _inputs(random, 6 * ROWS, planted)
    table["y"] = random.random(len(table)) < 0.15 + 0.3 * hit
    chance = np.where(table.y, 0.2 + 0.7 * table.c2, 0.25 - 0.2 * table.c3)
    return table.assign(w=1 / chance)[random.random(len(table)) < chance], {"weights": "w"}


def people(random: Random, planted: bool) -> Study:
    """3 to 15 rows for each of 300 people, each with a rate and nearly all inputs of their own."""
    table, hit = _inputs(random, 300, planted)
    table = table.assign(person=range(300), y=expit(random.normal(-1, 1.5, 300) + 2.5 * hit))
    table = table.loc[table.index.repeat(random.integers(3, 16, 300))]
    table["size"] = random.normal(size=len(table)).round(2)
    return table.assign(y=random.random(len(table)) < table.y), {"groups": "person"}


def proxies(random: Random, planted: bool) -> Study:
    """A risk that is U-shaped in age, with three noisy proxies of age among the inputs."""
    table, hit = _inputs(random, ROWS, planted)
    age = random.uniform(18, 90, ROWS)
    table["age"], table["retired"] = age, age + random.normal(0, 2, ROWS) > 65
    table["bone_age"] = (age + random.normal(0, 3, ROWS)).round()
    table["midlife"] = (np.abs(age - 50) + random.normal(0, 4, ROWS)).round()
    risk = expit(-2.5 + ((age - 50) / 17) ** 2 + 1.8 * hit)
    return table.assign(y=random.random(ROWS) < risk), {"adjust_for": ["age"]}


def experiment(random: Random, planted: bool) -> Study:
    """One effect for all, on a fifth of the rows, beside main effects of up to three sigma."""
    table, hit = _inputs(random, ROWS, planted)
    table["treated"] = random.random(ROWS) < 0.2
    usual = 3 * table.c2 + 2 * (table.c3 & table.c4) + table["size"]
    y = usual + table.treated * (1 + 3 * hit) + random.normal(size=ROWS)
    return table.assign(y=y), {"treatment": "treated"}


def censored(random: Random, planted: bool) -> Study:
    """One rising hazard for all, with rows watched a tenth as long where an input is true."""
    table, hit = _inputs(random, ROWS, planted)
    ends = (random.exponential(size=ROWS) / (1 + 1.5 * hit)) ** (2 / 3)
    lost = random.exponential(np.where(table.c2, 0.3, 3) * np.exp(table["size"] / 2))
    return table.assign(time=np.minimum(ends, lost), y=ends <= lost), {"duration": "time"}


DESIGNS: dict[str, Callable[[Random, bool], Study]] = {
    "A perfect model's residuals": residuals,
    "A skewed target with unequal spreads": spread,
    "Sampling by outcome, undone by weights": sampled,
    "3 to 15 rows per person": people,
    "A curved effect of age, and proxies of age": proxies,
    "A constant treatment effect, unequal arms": experiment,
    "Censoring that depends on an input": censored,
}


def significant(name: str, planted: bool, budget: float, seed: int) -> list[tuple[str, list[str]]]:
    """Search one table with the default selection; return the significant findings."""
    table, options = DESIGNS[name](np.random.default_rng([seed, planted]), planted)
    found = discover(table, "y", budget=budget, n_jobs=1, **options)
    return [(each.formula.type, each.formula.columns) for each in found if each.significant]


def main(runs: int | None = None, budget: float | None = None) -> None:
    """Print the false alarms in so many null runs, and the recoveries in ten planted ones."""
    runs, budget = runs or 200, budget or BUDGET
    header("Design", "Null runs with a significant finding", "Planted AND found first")
    for name in DESIGNS:
        nulls = run_each(partial(significant, name, False, budget), range(runs), n_jobs=-1)
        alarms = sum(map(bool, nulls))
        planted = run_each(partial(significant, name, True, budget), range(10), n_jobs=-1)
        first = sum(found[:1] == [("and", PLANTED)] for found in planted)
        row(name, f"{alarms} of {runs}", f"{first} of 10")
