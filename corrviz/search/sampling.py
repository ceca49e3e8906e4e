"""Samples of rows, for the methods that look where proof is out of reach.

Rows are drawn in proportion to their absolute weight, and keep only its sign. A formula's mean
agreement with those signs then estimates its value, as a share of the most that any could have.
"""

from typing import NamedTuple

import numpy as np

from corrviz.bits import Ints
from corrviz.search.layout import RowLayout
from corrviz.search.repacking import pick_rows

SAMPLE_WORDS = 128
_LOOK_WORDS = 16  # that show whether two conditions are alike
_LEAST_SHARE = 0.1
_MOST_COMPARED = 1500  # comparing more would cost as much as it could save


class Sample(NamedTuple):
    """Some conditions on `SAMPLE_WORDS` words of rows, which are in random order."""

    conditions: Ints  # their numbers in the layout
    bits: Ints
    signs: Ints  # set where the weight is positive

    def of(self, chosen: Ints) -> "Sample":
        """Return the same rows of fewer conditions, given by their positions."""
        return Sample(self.conditions[chosen], self.bits[chosen], self.signs)


def draw_sample(layout: RowLayout, seed: int) -> Sample:
    """Draw rows at even steps through the running weight, which repeats as few as can be."""
    random, size = np.random.default_rng(seed), 64 * SAMPLE_WORDS
    running = np.cumsum(np.abs(layout.weight.rows))
    steps = (np.arange(size) + random.random()) / size * running[-1]
    steps = np.minimum(steps.astype(np.int64), running[-1] - 1)
    slots = random.permutation(np.searchsorted(running, steps, side="right"))
    signs = np.packbits(layout.weight.rows[slots] > 0, bitorder="little").view(np.int64)
    return Sample(np.arange(len(layout.bits)), pick_rows(layout.bits, slots), signs)


def independent_conditions(sample: Sample, most_correlation: float) -> Ints:
    """Return the positions of the conditions that a parity could hide among.

    A parity leaves no trace in shorter formulas only if its conditions are true on a fair share
    of the rows, and unlike each other. Of conditions that are alike, such as the thresholds of
    one column, the most even one stands for the rest.
    """
    bits, size = sample.bits[:, :_LOOK_WORDS].view(np.uint64), 64 * _LOOK_WORDS
    shares = np.bitwise_count(bits).sum(axis=1) / size
    waiting = np.argsort(np.abs(shares - 0.5), kind="stable")
    waiting = waiting[np.abs(shares[waiting] - 0.5) <= 0.5 - _LEAST_SHARE]
    if len(waiting) > _MOST_COMPARED:
        return np.sort(waiting)
    truth = np.unpackbits(bits[waiting].view(np.uint8), axis=1).astype(np.float32)
    shares = shares[waiting]
    spreads = np.sqrt(shares * (1 - shares))
    # The products are small whole numbers, so every BLAS gives the same ones.
    covariances = truth @ truth.T / size - np.outer(shares, shares)
    alike = np.abs(covariances) > most_correlation * np.outer(spreads, spreads)
    kept = np.ones(len(waiting), bool)
    for index in np.flatnonzero(alike.sum(axis=1) > 1).tolist():
        if kept[index]:
            kept[index + 1 :] &= ~alike[index, index + 1 :]
    return np.sort(waiting[kept])
