"""Near-copies: columns through either of which their joint part of a fit looks the same."""

import math
from collections.abc import Sequence

import numpy as np

from corrviz.bits import Floats
from corrviz.statistics.bins import Bins, in_vectors
from corrviz.statistics.curves import Curve

_NEAR_COPY = 0.9  # a correlation
_STRETCH = 4096  # rows


class Likeness:
    """Compares some columns, given their `curves` and each one's part of the fit for every row."""

    def __init__(self, curves: Sequence[Curve], parts: Sequence[Floats], copies: Floats) -> None:
        self._curves, self._copies, count = curves, copies, len(curves)
        bins = Bins([c.codes for c in curves], [c.functions.shape[1] for c in curves], len(copies))
        sums, sizes = np.zeros((bins.count, in_vectors(count))), bins.sums(copies)[:, None]
        for first in range(0, len(copies), _STRETCH):
            rows = slice(first, first + _STRETCH)
            stretch = np.zeros((len(copies[rows]), sums.shape[1]))
            stretch[:, :count] = (np.array([part[rows] for part in parts]) * copies[rows]).T
            bins.add(first, stretch, sums)
        # Each part as every column sees it: its mean in that column's bins, less its overall mean.
        self._starts = starts = bins.starts.astype(int)
        means = sums[:, :count] / (sizes + 1e-300) - sums[: starts[1], :count].sum(0) / copies.sum()
        own = means[np.arange(bins.count), np.repeat(np.arange(count), np.diff(starts))][:, None]
        seen, shared = (np.add.reduceat(sizes * means * each, starts[:-1]) for each in (means, own))
        # What column i sees of the parts of i and j has the square `squares[i, j]`. Its product
        # with what j sees is known but for one piece, which Cauchy and Schwarz's inequality bounds.
        self._means, self._squares = means, seen.diagonal()[:, None] + 2 * shared + seen
        self._most = shared + seen + seen.T + np.sqrt(seen * seen.T)

    def first_alike(self, column: int) -> int:
        """Return the first column of which this is a near-copy, or else itself."""
        for other in range(column):
            squares = self._squares[column, other] * self._squares[other, column]
            least = _NEAR_COPY * math.sqrt(max(squares, 0))
            if self._most[column, other] > least:
                one, another = (self._seen_by(each, column, other) for each in (column, other))
                if one * another @ self._copies > least:
                    return other
        return column

    def _seen_by(self, column: int, first: int, second: int) -> Floats:
        means = self._means[self._starts[column] : self._starts[column + 1]]
        return np.asarray((means[:, first] + means[:, second]).take(self._curves[column].codes))
