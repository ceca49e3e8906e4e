"""A quick estimate of a formula's evidence from three sums, for weighing many formulas at once."""

import math

import numpy as np

from corrviz.bits import Floats, Mask

# Evidence is rounded, so that equally good formulas tie, whatever the order of the additions.
DECIMALS = 6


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
        (3, rows): the two kinds of row weights, scaled so that a formula's sum over its
        standard deviation is a z-score, and each row's share.
    by_row
        The same, laid out as the sums over packed rows need them.
    """

    def __init__(
        self, own: Floats, residual: Floats, weight: Floats, n_rows: int, min_support: float
    ) -> None:
        share = weight / weight.sum()
        self.amounts = np.array([own, residual, share])
        self._least = max(min_support * (1 - 1e-12), share.min() / 2)
        self._n_rows, self._ridges = n_rows, np.empty(2)
        for at, amount in enumerate(self.amounts[:2]):
            per_row = amount / share
            per_row /= np.abs(per_row).max() or 1
            squares = per_row * per_row
            variance = float(share @ squares) or 1
            amount[:] = per_row * share * math.sqrt(n_rows / variance)
            # A chi-square flatters a few rows of a rare outcome. Adding the variance of two such
            # rows tempers that, and still leaves a perfect formula the best.
            self._ridges[at] = 2 * (share @ (squares * squares)) / variance**2 / n_rows or 1
        self.by_row = np.asfortranarray(self.amounts)

    def __call__(self, sums: Floats, sign: float) -> Floats:
        """Return the gain in the direction `sign`, from `amounts` summed down the first axis."""
        own, residual, share = sums
        spread = np.maximum(share * (1 - share), 0)
        z = np.minimum(
            sign * own / np.sqrt(spread + self._ridges[0]),
            sign * residual / np.sqrt(spread + self._ridges[1]),
        )
        return np.where(self.has_support(share), np.round(z * np.abs(z) / 2, DECIMALS), -np.inf)

    def has_support(self, share: Floats) -> Mask:
        """Tell which shares of the weight leave enough on both sides."""
        return np.minimum(share, 1 - share) >= self._least

    def correlation(self, sums: Floats) -> float:
        """Return a formula's own correlation with the target, unsigned, from its three sums."""
        own, _, share = sums
        spread = share * (1 - share)
        return abs(own) / math.sqrt(spread * self._n_rows) if spread > 1e-14 else 0.0
