"""How often default searches cry wolf, and how often they find what was planted.

Run ``python -m benchmarks.trust alarms``, ``planted`` or ``designs``; the counts repeat exactly.
"""

import argparse
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from benchmarks import designs
from benchmarks.speed.timing import header, row
from corrviz import discover, load_sample
from corrviz.api import Discovery
from corrviz.search.workers import run_each
from corrviz.tables.samples import SAMPLES, noisy_parity, planted_or, pure_noise

NULLS = ("auto", "paper", "skewed numeric", "rare class", "many classes", "weighted", "50 levels")
REAL = [name for name, sample in SAMPLES.items() if sample.path]


def cries_wolf(kind: str, budget: float | str, seed: int) -> bool:
    """Search one of the real tables, in turn, for a target that has nothing to do with it."""
    name, random = REAL[seed % len(REAL)], np.random.default_rng(seed)
    table, target = load_sample(name), SAMPLES[name].target
    n = len(table)
    if kind == "50 levels":
        table.insert(0, "noise", random.choice([f"level {at}" for at in range(50)], n))
    y = {
        "skewed numeric": random.lognormal(0, 2, n) * (random.random(n) < [1, 0.2][seed // 10 % 2]),
        "rare class": np.arange(n) < max(n // 100, 5),
        "many classes": random.choice(list("abcde"), n, p=[0.5, 0.25, 0.15, 0.07, 0.03]),
    }.get(kind, table[target].to_numpy())
    found = discover(
        table.assign(**{target: random.permutation(y)}),
        target,
        encoding="paper" if kind == "paper" else "auto",
        weights=random.lognormal(size=n) if kind == "weighted" else None,
        budget=budget,
        n_jobs=1,
    )
    return any(finding.significant for finding in found.findings)


def false_alarms(runs: int, budget: float | str) -> None:
    """Print, for each kind of target, the runs with any p_adjusted below 0.05."""
    header("Shuffled target", "Runs with a significant finding")
    for kind in NULLS:
        alarms = sum(run_each(partial(cries_wolf, kind, budget), range(runs), n_jobs=-1))
        row(kind, f"{alarms} of {runs}")


Planted = tuple[pd.DataFrame, list[tuple[str, list[str]]]]


def _generated(type: str, make: Callable[..., pd.DataFrame], seed: int) -> Planted:
    table = make(seed=seed)
    return table, [(type, table.attrs["planted"])]


def _and_of_four(seed: int) -> Planted:
    table, random = pure_noise(2000, 30, seed=seed), np.random.default_rng([seed, 1])
    names = list(table.columns[np.sort(random.choice(30, 4, replace=False))])
    table["y"] = table[names].all(axis=1) ^ (random.random(2000) < 0.1)
    return table, [("and", names)]


def _two_formulas(seed: int) -> Planted:
    table, random = pure_noise(3000, 30, seed=seed), np.random.default_rng([seed, 1])
    drawn = random.choice(30, 6, replace=False).reshape(2, 3)
    parity, join = (list(table.columns[np.sort(three)]) for three in drawn)
    either = (table[parity].sum(axis=1) % 2 == 1) | table[join].all(axis=1)
    table["y"] = either ^ (random.random(3000) < 0.1)
    return table, [("xor", parity), ("and", join)]


def _segment(seed: int) -> Planted:
    random, n = np.random.default_rng(seed), 5000
    cities = [f"city {at}" for at in range(30)]
    table = pd.DataFrame({"city": random.choice(cities, n), "age": random.integers(18, 80, n)})
    table["income"], table["plan"] = random.lognormal(10, 0.5, n), random.choice(list("abc"), n)
    chosen = sorted(random.choice(cities, 5, replace=False))
    inside = table.city.isin(chosen) & (table.age > 30) & (table.age <= 50)
    table["y"] = random.random(n) < np.where(inside, 0.7, 0.1)
    return table, [("and", [f"city in {{{', '.join(chosen)}}}", "30 < age <= 50"])]


PLANTED: dict[str, Callable[[int], Planted]] = {
    "OR of 8 in 5,000 x 100, 20% flipped": partial(_generated, "or", planted_or),
    "AND of 4 in 2,000 x 30, 10% flipped": _and_of_four,
    "XOR of 3 in 2,000 x 30, 10% flipped": partial(_generated, "xor", noisy_parity),
    "XOR of 20 in 2,000 x 100, 10% flipped": partial(
        _generated, "xor", partial(noisy_parity, 2000, 100, order=20)
    ),
    "XOR of 4 in 2,000 x 1,000, 10% flipped": partial(
        _generated, "xor", partial(noisy_parity, 2000, 1000, order=4)
    ),
    "XOR of 3 or AND of 3 in 3,000 x 30, 10% flipped": _two_formulas,
    "5 of 30 cities with 30 < age <= 50 in 5,000 rows, 70% against 10%": _segment,
}


def _significant(found: Discovery) -> list[tuple[str, list[str]]]:
    formulas = (finding.formula for finding in found if finding.significant)
    # Which condition of an XOR carries the NOT is a matter of spelling.
    return [
        (f.type, f.columns if f.type == "xor" else list(map(str, f.conditions))) for f in formulas
    ]


def recovery(seeds: int) -> None:
    """Print how often the planted formulas come first, whole and significant, by default."""
    header("Planted", "Found first, exactly", "And nothing else is significant")
    for name, make in PLANTED.items():
        first = alone = 0
        for seed in range(seeds):
            table, planted = make(seed)
            found = _significant(discover(table, "y"))
            first += sorted(found[: len(planted)]) == sorted(planted)
            alone += sorted(found) == sorted(planted)
        row(name, f"{first} of {seeds}", f"{alone} of {seeds}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("section", choices=["alarms", "planted", "designs"])
    parser.add_argument("--runs", type=int, help="default: 200 shuffles, or 10 seeds")
    parser.add_argument("--budget", type=float, help="default: auto for alarms, 3e7 for designs")
    arguments = parser.parse_args()
    if arguments.section == "alarms":
        false_alarms(arguments.runs or 200, arguments.budget or "auto")
    elif arguments.section == "designs":
        designs.main(arguments.runs, arguments.budget)
    else:
        recovery(arguments.runs or 10)
