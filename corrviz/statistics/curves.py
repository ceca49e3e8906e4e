"""A column's own curve: the column in bins, and the functions of the bin that may enter a fit.

Functions are chosen one at a time, from sums over the bins. So a curve is as supple as the rows
can pay for, and what it leaves is too little to pass for a combination.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solve_triangular
from scipy.sparse import block_diag, csc_array
from scipy.special import ndtr, ndtri

from corrviz.bits import Floats, Ints, Mask
from corrviz.statistics.regression import Fit
from corrviz.statistics.units import renumber

MOST_BINS = 255  # so that a bin's number is a byte
_FEWEST_ORDERED, _MOST_ORDERED = 8, 64  # bins of a number
_TAIL = 5  # rows in each outermost bin, at least
_SORTED = 50_000  # rows from which the bins' edges are taken
_IDLE = 1e-3  # a function with less than this share of its variance to itself adds nothing
_KNOTS = 8  # of the curve that is fixed before the target is seen


@dataclass(frozen=True, eq=False)
class Curve:
    """Row ``i`` is in bin ``codes[i]``.

    Attributes
    ----------
    functions
        (functions, bins): those that may be chosen.
    fixed
        Some of them that together can take any likely shape.
    is_ordered
        Whether the bins are in order, and not categories.
    """

    codes: NDArray[np.uint8]
    functions: Floats
    fixed: Floats
    is_ordered: bool = True

    @classmethod
    def of_truth(cls, truth: Mask) -> "Curve":
        """Return the one step of a condition."""
        step = np.array([[0.0, 1.0]])
        return cls(truth.view(np.uint8), step, step)

    @classmethod
    def of_categories(cls, codes: Ints) -> "Curve":
        """Return a step for each category. Those past `MOST_BINS` share one."""
        codes = renumber(np.minimum(codes, MOST_BINS))
        if codes.max() == 1:
            return cls.of_truth(codes == 1)
        steps = np.eye(codes.max() + 1)
        return cls(codes.astype(np.uint8), steps, steps[1:], is_ordered=False)

    @classmethod
    def of_numbers(cls, numbers: Floats, copies: Floats) -> "Curve":
        """Return steps and hinges, on bins that get finer towards the ends. NaN has the last."""
        blank = np.isnan(numbers)
        edges = _edges(numbers[~blank], copies[~blank])
        codes = np.searchsorted(edges, numbers).astype(np.uint8)
        codes[blank] = n_bins = len(edges) + 1
        sizes = np.bincount(codes, copies, n_bins + 1)[:-1]
        ranks = ndtri((np.cumsum(sizes) - sizes / 2) / sizes.sum())
        finite = np.nan_to_num(numbers, posinf=1e100, neginf=-1e100).clip(-1e100, 1e100)
        line = np.bincount(codes, copies * finite)[:n_bins] / sizes
        line -= np.average(line, weights=sizes)
        line /= math.sqrt(np.average(line**2, weights=sizes)) or 1
        beyond = ranks - ranks[:, None]
        rising = np.maximum(beyond[:-1], 0)
        functions = np.vstack([line, beyond[:-1] > 0, rising, np.minimum(beyond[1:-1], 0)])
        fixed = np.vstack([line, rising[:: -(-n_bins // _KNOTS)]])

        def with_blanks(some: Floats) -> Floats:
            """Give blanks the mean of the others, and a step of their own."""
            some = np.pad(some - (some @ sizes / sizes.sum())[:, None], ((0, 1), (0, 1)))
            some[-1, -1] = 1
            return some if blank.any() else some[:-1]

        return cls(codes, with_blanks(functions), with_blanks(fixed))


def _edges(numbers: Floats, copies: Floats) -> Floats:
    """Return the upper ends of all bins but the last, evenly spaced in normal scores."""
    total, stride = copies.sum(), -(-len(numbers) // _SORTED)
    values, at = np.unique(numbers[::stride], return_inverse=True)
    n_bins = int(np.clip(math.sqrt(total) / 2, _FEWEST_ORDERED, _MOST_ORDERED))
    if len(values) > n_bins:
        below = np.cumsum(np.bincount(at, copies[::stride]))
        reach = min(-ndtri(min(_TAIL / total, 0.25)), 3.5)
        shares = ndtr(np.linspace(-reach, reach, n_bins - 1))
        values = values[np.unique(np.searchsorted(below, below[-1] * shares - 1e-9))]
    return values[values < numbers.max()]


class ForwardSelection:
    """Weighs every function of some curves beside a fit, and beside those that are taken since.

    It works on the fit's quadratic approximation, which on a linear scale is exact.
    """

    def __init__(self, fit: Fit, curves: Sequence[Curve]) -> None:
        self._fit, self._curves = fit, curves
        self._starts = np.cumsum([0, *(len(curve.functions) for curve in curves)])
        # One sparse matrix adds up any amounts in the bins of all the curves.
        n_rows, edges = (
            len(fit.pull),
            np.cumsum([0, *(curve.functions.shape[1] for curve in curves)]),
        )
        bins = (
            np.array([curve.codes for curve in curves], np.int32).T + edges[:-1].astype(np.int32)
        ).ravel()
        starts = np.arange(n_rows + 1, dtype=np.int32) * len(curves)
        self._members = csc_array((np.ones(len(bins)), bins, starts), (edges[-1], n_rows))
        self._functions = block_diag([curve.functions for curve in curves], "csr")
        by_row, root = fit.whitened()
        sizes = self._members @ fit.information
        means = self._functions @ sizes / fit.information.sum()
        self._variance = self._functions.power(2) @ sizes - means**2 * fit.information.sum()
        self._pull = self._sums(fit.pull)
        # Each function's coordinates along the fit's terms, once those are made orthonormal.
        self._along = np.zeros((0, len(self._pull)))
        if len(root):
            self._along = solve_triangular(root, self._sums(by_row).T, lower=True)
        self._left = self._variance - (self._along**2).sum(axis=0)

    def strengths(self) -> Floats:
        """Return each curve's evidence: of its best function, or of its categories together."""
        evidence = self._evidence()
        best = np.maximum.reduceat(evidence, self._starts[:-1])
        together = np.add.reduceat(evidence - 1, self._starts[:-1])  # Akaike's criterion
        return np.where([not c.is_ordered for c in self._curves], np.maximum(best, together), best)

    def take(self, index: int, least: float, room: int) -> Iterator[Floats]:
        """Yield a curve's best functions, for as long as each has `least` evidence and earns more
        than the best of so many would by chance."""
        curve, first = self._curves[index], self._starts[index]
        least = max(least, 1 + 0.55 * math.log(len(curve.functions)))
        for _ in range(room):
            evidence = self._evidence()[first : self._starts[index + 1]]
            best = int(np.argmax(evidence.round(6)))
            if evidence[best] < least:
                return
            if self._add(first + best, curve.functions[best][curve.codes]):
                yield curve.functions[best]

    def _add(self, at: int, term: Floats) -> bool:
        """Project one function out of all, unless the known cells leave nothing of it."""
        products = self._sums(self._fit.information * self._fit.centred(term))
        new = products - self._along[:, at] @ self._along
        if new[at] <= _IDLE * self._variance[at]:
            self._left[at] = 0
            return False
        new /= math.sqrt(new[at])
        self._pull = self._pull - new * (self._pull[at] / new[at])
        self._along, self._left = np.vstack([self._along, new]), self._left - new**2
        self._left[at] = 0
        return True

    def _evidence(self) -> Floats:
        is_new = self._left > _IDLE * self._variance + 1e-9
        return self._fit.evidence(self._pull * is_new, np.where(is_new, self._left, 1))

    def _sums(self, by_row: Floats) -> Floats:
        return np.asarray(self._functions @ (self._members @ by_row))
