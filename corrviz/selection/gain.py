"""A quick estimate of a formula's evidence from three sums, for weighing many formulas at once."""

import math
from collections.abc import Sequence

import numpy as np

from corrviz.bits import Floats, Ints, Words
from corrviz.search.compiling import helper, kernel
from corrviz.selection.sums import packed_sums, padded

# Evidence is rounded, so that equally good formulas tie, whatever the order of the additions.
DECIMALS = 6
_STEPS = 10.0**DECIMALS


class Gain:
    """Half the chi-square of a formula: the smaller of its own, and that on a round's residuals.

    It only proposes formulas; the question's tests then judge them.

    Parameters
    ----------
    own, residual
        Centred row weights: of the target, and of what the earlier findings leave.
    weight, n_rows
        Each row's weight, and how many rows they stand for.
    min_support
        The least share of the weight on either side of a formula.

    Attributes
    ----------
    amounts
        `padded`: the two kinds of row weights, scaled so that a formula's sum over its
        standard deviation is a z-score, and each row's share.
    """

    def __init__(
        self, own: Floats, residual: Floats, weight: Floats, n_rows: int, min_support: float
    ) -> None:
        share = weight / weight.sum()
        self._least = float(max(min_support * (1 - 1e-12), share.min() / 2))
        self._n_rows, scaled, ridges = n_rows, [], []
        for amount in (own, residual):
            per_row = amount / share
            per_row /= np.abs(per_row).max() or 1
            squares = per_row * per_row
            variance = float(share @ squares) or 1
            scaled.append(per_row * share * math.sqrt(n_rows / variance))
            # A chi-square flatters a few rows of a rare outcome. Adding the variance of two such
            # rows tempers that, and still leaves a perfect formula the best.
            ridges.append(2 * float(share @ (squares * squares)) / variance**2 / n_rows or 1.0)
        self.amounts, self._terms = padded([*scaled, share]), (*ridges, self._least)

    def __call__(self, sums: Floats, sign: float) -> Floats:
        """Return the gain in the direction `sign`, from `amounts` summed down the first axis."""
        gains = np.empty(sums.shape[1:])
        _of_sums(np.ascontiguousarray(sums).reshape(3, -1), float(sign), self._terms, gains.ravel())
        return gains

    def between(self, start: Floats, below: Floats, lows: Ints, highs: Ints, sign: float) -> Floats:
        """Return (lows, highs): the gains of ``start + below[:, high] - below[:, low]``.

        Those are minus infinity unless ``low < high``.
        """
        gains = np.empty((len(lows), len(highs)))
        _of_stretches(start, below, lows, highs, float(sign), self._terms, gains)
        return gains

    def sums(self, truth: Words) -> Floats:
        """Return the sums of `amounts` over some packed rows."""
        return packed_sums(truth[None], self.amounts)[:, 0]

    def has_support(self, share: float) -> bool:
        """Tell whether a share of the weight leaves enough on both sides."""
        return min(share, 1 - share) >= self._least

    def correlation(self, sums: Sequence[float]) -> float:
        """Return a formula's own correlation with the target, unsigned, from its three sums."""
        own, _, share = sums
        spread = share * (1 - share)
        return abs(own) / math.sqrt(spread * self._n_rows) if spread > 1e-14 else 0.0


@helper
def _gain(
    own: float, residual: float, share: float, sign: float, terms: tuple[float, ...]
) -> float:
    """`terms` are the two amounts' ridges, and the least share on either side."""
    if min(share, 1 - share) < terms[2]:
        return -math.inf
    spread = share * (1 - share)
    own, residual = sign * own, sign * residual
    least = min(
        own * abs(own) / (spread + terms[0]), residual * abs(residual) / (spread + terms[1])
    )
    return np.rint(least / 2 * _STEPS) / _STEPS


@kernel
def _of_sums(sums: Floats, sign: float, terms: tuple[float, ...], gains: Floats) -> None:
    for at in range(len(gains)):
        gains[at] = _gain(sums[0, at], sums[1, at], sums[2, at], sign, terms)


@kernel
def _of_stretches(
    start: Floats,
    below: Floats,
    lows: Ints,
    highs: Ints,
    sign: float,
    terms: tuple[float, ...],
    gains: Floats,
) -> None:
    for i in range(len(lows)):
        for j in range(len(highs)):
            low, high = lows[i], highs[j]
            own = start[0] + below[0, high] - below[0, low]
            residual = start[1] + below[1, high] - below[1, low]
            share = start[2] + below[2, high] - below[2, low]
            gains[i, j] = _gain(own, residual, share, sign, terms) if low < high else -math.inf
