"""The pairs of conditions with the largest excess.

A search ranks by a formula's plain sum of residuals, in which a small, sharp pair is lost among
large ones that lean a little by chance. Here each pair is judged by its own four cells.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from corrviz.bits import Floats, Ints, Mask, Words
from corrviz.search.compiling import kernel
from corrviz.search.vectors import lowest_bit
from corrviz.selection.additive import AdditiveModel
from corrviz.selection.candidate import Candidate
from corrviz.statistics.regression import Fit

_MOST_CONDITIONS = 300  # the cost grows with their square; the model's own columns come first
_PROPOSED = 6


def best_pairs(model: AdditiveModel, fit: Fit) -> list[Candidate]:
    """Return the best pair of conditions for each of a few pairs of columns, the best first."""
    encoded, fitted = model.encoded, set(model.sources)
    sources = list(map(model.source_of, encoded.conditions[: len(encoded.bits)]))
    chosen = sorted(range(len(sources)), key=lambda at: sources[at] not in fitted)
    chosen = chosen[:_MOST_CONDITIONS]
    owners = np.cumsum([0, *(sources[a] != sources[b] for a, b in pairwise(chosen))])
    # Each cell is given two more rows with a large residual, so that a few cannot decide it.
    squares = fit.pull**2 / model.copies
    large = (squares**2 / model.copies).sum() / max(squares.sum(), 1e-300)
    added = 2 * large / fit.dispersion + 1e-12
    evidence = weigh_pairs(encoded.bits[chosen], fit.pull, fit.information, owners, added)
    evidence = (evidence / fit.dispersion).round(2)
    pairs: list[Candidate] = []
    while len(pairs) < _PROPOSED and evidence.max(initial=0) > 0:
        one, other = np.unravel_index(np.argmax(evidence), evidence.shape)
        first, second = (Candidate.single(chosen[at], encoded) for at in (one, other))
        pairs.append(first.joined("and", second))
        evidence[np.ix_(owners == owners[one], owners == owners[other])] = 0
    return pairs


def weigh_pairs(
    bits: Words, pull: Floats, information: Floats, owners: Ints, added: float
) -> Floats:
    """Return `_weigh`'s triangle for the conditions that have different `owners`."""
    both = _sums_where_both_hold(bits, np.column_stack([pull, information]))
    evidence = np.zeros((len(bits), len(bits)))
    _weigh(both, pull.sum(), information.sum(), added, owners, evidence)
    return evidence


def _sums_where_both_hold(bits: Words, amounts: Floats) -> Floats:
    """Return (conditions, conditions, 2) from (rows, 2). Some conditions may be negated.

    A row costs the square of how many conditions it meets. So a run of thresholds is cut into
    bands, of which a row meets one, and any other condition is taken by its rarer side.
    """
    contains_next = np.append(~(bits[1:] & ~bits[:-1]).any(axis=1), False)[: len(bits)]
    is_common = 2 * np.bitwise_count(bits).sum(axis=1) > len(amounts)
    bands = np.where(contains_next[:, None], bits & ~np.roll(bits, -1, axis=0), bits)
    bands[is_common & ~contains_next & ~np.roll(contains_next, 1)] ^= ~np.uint64(0)
    both, met = np.zeros((len(bits), len(bits), 2)), np.empty((64, len(bits) + 1), np.uint32)
    _add_pairs(bands.view(np.int64), amounts, met, both)
    _join_bands(contains_next, both)
    return both


@kernel
def _add_pairs(bits: Ints, amounts: Floats, met: NDArray[np.uint32], both: Floats) -> None:
    """Fill the lower triangle. For each row of a word, `met` has its conditions and their count."""
    last = len(bits)
    for word in range(bits.shape[1]):
        for bit in range(64):
            met[bit, last] = 0
        for condition in range(last):
            rows = bits[condition, word]
            while rows:
                bit = lowest_bit(rows)
                met[bit, met[bit, last]] = condition
                met[bit, last] += 1
                rows &= rows - 1
        for bit in range(min(64, len(amounts) - 64 * word)):
            pull, information = amounts[64 * word + bit, 0], amounts[64 * word + bit, 1]
            for later in range(met[bit, last]):
                one = met[bit, later]
                for earlier in range(later + 1):
                    other = met[bit, earlier]
                    both[one, other, 0] += pull
                    both[one, other, 1] += information


@kernel
def _join_bands(contains_next: Mask, both: Floats) -> None:
    """Mirror the lower triangle, and add to each band all those of its run that follow it."""
    count = len(both)
    for amount in range(2):
        for one in range(count - 1, -1, -1):
            for other in range(count - 1, -1, -1):
                if other < one:
                    both[other, one, amount] = both[one, other, amount]
        for one in range(count - 1, -1, -1):
            running = 0.0
            for other in range(count - 1, -1, -1):
                running = running * contains_next[other] + both[one, other, amount]
                below = both[one + 1, other, amount] if contains_next[one] else 0.0
                both[one, other, amount] = running + below


@kernel
def _weigh(
    both: Floats, pull: float, information: float, added: float, owners: Ints, evidence: Floats
) -> None:
    """Fill the upper triangle with the squared contrast of the four cells' means, standardised."""
    for one in range(len(both)):
        for other in range(one + 1, len(both)):
            if owners[one] == owners[other]:
                continue
            pulls, sizes = both[one, other, 0], both[one, other, 1]
            a = 1 / (max(sizes, 0.0) + added)
            b = 1 / (max(both[one, one, 1] - sizes, 0.0) + added)
            c = 1 / (max(both[other, other, 1] - sizes, 0.0) + added)
            d = 1 / (
                max(information - both[one, one, 1] - both[other, other, 1] + sizes, 0.0) + added
            )
            first, second = both[one, one, 0] - pulls, both[other, other, 0] - pulls
            contrast = a * pulls - b * first - c * second + d * (pull - pulls - first - second)
            evidence[one, other] = contrast * contrast / (a + b + c + d)
