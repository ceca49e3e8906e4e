"""The work that three methods take to find a noisy parity, against the inputs and the noise."""

import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from corrviz.fourier.noisy_parity import METHODS, examples_needed, find_parity
from corrviz.studies import ProgressCallback

NAMES = {
    "valiant": "Valiant",
    "brute_force": "Brute force",
    "meet_in_the_middle": "Meet in the middle",
}
GROUP_SIZE = 3  # Valiant's method gets the examples that groups of this size need


class ParityCost(NamedTuple):
    """One method on one size of problem: means over the trials, and the share that it solved."""

    method: str
    n_inputs: int
    noise: float
    work: float
    seconds: float
    solved: float


def compare_parity_methods(
    problems: Sequence[tuple[int, float]],
    *,
    order: int = 4,
    trials: int = 5,
    report: ProgressCallback = lambda *_: False,
) -> list[ParityCost]:
    """Give each method the same random parities, for each (inputs, noise) of `problems`.

    A stop keeps the problems that are finished.
    """
    costs: list[ParityCost] = []
    for done, (n_inputs, noise) in enumerate(problems):
        results: dict[str, list[tuple[float, ...]]] = {method: [] for method in METHODS}
        for trial in range(trials):
            share = (done + trial / trials) / len(problems)
            if report(f"{n_inputs} inputs, {noise:.0%} flipped", share):
                return costs
            random = np.random.default_rng([n_inputs, trial])
            hidden = tuple(sorted(random.choice(n_inputs, order, replace=False).tolist()))
            n_rows = GROUP_SIZE**2 * examples_needed(n_inputs, order, noise)
            rows = random.integers(2, size=(n_rows, n_inputs), dtype=bool)
            labels = np.logical_xor.reduce(rows[:, hidden], axis=1) ^ (
                random.random(n_rows) < noise
            )
            for method, kept in results.items():
                start = time.perf_counter()
                found = find_parity(
                    rows, labels, order=order, noise=noise, method=method, random_state=trial
                )
                kept.append((found.work, time.perf_counter() - start, found.inputs == hidden))
        for method, kept in results.items():
            costs.append(
                ParityCost(NAMES[method], n_inputs, noise, *np.mean(kept, axis=0).tolist())
            )
    return costs
