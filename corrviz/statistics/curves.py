"""A column's own curve: the column in bins, and the functions of the bin that may enter a fit.

Functions are chosen one at a time, from sums over the bins. So a curve is as supple as the rows
can pay for, and what it leaves is too little to pass for a combination.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import NormalDist

import numpy as np

from corrviz.bits import Floats, Ints, Mask
from corrviz.statistics.bins import Bins, Codes, Term, in_vectors
from corrviz.statistics.regression import Fit
from corrviz.statistics.units import renumber

MOST_BINS = 255  # so that a bin's number is a byte
_FEWEST_ORDERED, _MOST_ORDERED = 8, 64  # bins of a number
_TAIL = 5  # rows in each outermost bin, at least
_IDLE = 1e-3  # a function with less than this share of its variance to itself adds nothing
_KNOTS = 8  # of the curve that is fixed before the target is seen
_NORMAL = NormalDist()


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

    codes: Codes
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
    def of_numbers(cls, points: Floats, levels: Ints, copies: Floats) -> "Curve":
        """Return steps and hinges, on bins that get finer towards the ends.

        Row ``i`` has the value ``points[levels[i]]``. Blanks are one level further, and one bin.
        """
        by_level = np.asarray(np.bincount(levels, copies, len(points) + 1), float)
        counts, has_blanks = by_level[:-1], bool(by_level[-1])
        bins = np.searchsorted(_edges(counts), np.arange(len(points)))
        n_bins = int(bins[-1]) + 1
        codes = np.append(bins, n_bins).astype(np.uint8).take(levels)
        sizes = np.asarray(np.bincount(bins, counts), float)
        shares = (np.cumsum(sizes) - sizes / 2) / sizes.sum()
        ranks = np.array([_NORMAL.inv_cdf(share) for share in shares.tolist()])
        line = np.bincount(bins, counts * points.clip(-1e100, 1e100)) / sizes
        sizes /= sizes.sum()
        line -= line @ sizes
        line /= math.sqrt(line**2 @ sizes) or 1
        beyond = ranks - ranks[:, None]
        rising = np.maximum(beyond[:-1], 0)
        functions = np.vstack([line, beyond[:-1] > 0, rising, np.minimum(beyond[1:-1], 0)])
        fixed = np.vstack([line, rising[:: -(-n_bins // _KNOTS)]])

        def with_blanks(some: Floats) -> Floats:
            """Give blanks the mean of the others, and a step of their own."""
            wider = np.zeros((len(some) + 1, n_bins + 1))
            wider[:-1, :-1], wider[-1, -1] = some - (some @ sizes)[:, None], 1
            return wider if has_blanks else wider[:-1]

        return cls(codes, with_blanks(functions), with_blanks(fixed))


def _edges(counts: Floats) -> Ints:
    """Return the last level of every bin but the last, evenly spaced in normal scores."""
    below, edges = np.cumsum(counts), np.arange(len(counts))
    n_bins = min(max(int(math.sqrt(below[-1]) / 2), _FEWEST_ORDERED), _MOST_ORDERED)
    if len(counts) > n_bins:
        reach = min(-_NORMAL.inv_cdf(min(_TAIL / below[-1], 0.25)), 3.5)
        shares = np.array([*map(_NORMAL.cdf, np.linspace(-reach, reach, n_bins - 1).tolist())])
        edges = np.unique(np.searchsorted(below, below[-1] * shares - 1e-9))
    return edges[edges < len(counts) - 1]


class ForwardSelection:
    """Weighs every function of some curves beside a fit, and beside those that are taken since.

    It works on the fit's quadratic approximation, which on a linear scale is exact.
    """

    def __init__(self, fit: Fit, curves: Sequence[Curve]) -> None:
        self._fit, self._curves = fit, curves
        self._starts = np.cumsum([0, *(len(curve.functions) for curve in curves)])
        sizes = [curve.functions.shape[1] for curve in curves]
        self._bins = Bins([curve.codes for curve in curves], sizes, len(fit.pull))
        self._blocks = [
            (curve.functions, slice(*ends))
            for curve, ends in zip(curves, pairwise(self._bins.starts.tolist()), strict=True)
        ]
        whitener = fit.curvature.whitener
        n_terms, information = len(whitener), self._bins.sums(fit.information)
        by_bin = np.zeros((self._bins.count, in_vectors(n_terms)))
        for first, stretch in fit.stretches() if n_terms else ():
            self._bins.add(first, stretch, by_bin)
        amounts = [information, self._bins.sums(fit.pull), by_bin[:, :n_terms] @ whitener.T]
        sums = self._products(np.column_stack(amounts))
        squares = np.concatenate([f**2 @ information[at] for f, at in self._blocks])
        self._variance = squares - sums[:, 0] ** 2 / fit.information.sum()
        # Each function's coordinates along the fit's terms once those are made orthonormal, and
        # along the functions that are taken.
        self._pull, self._along, self._taken = sums[:, 1], sums[:, 2:], list[Floats]()
        self._left = self._variance - np.einsum("ij,ij->i", self._along, self._along)
        self._is_unordered = np.array([not curve.is_ordered for curve in curves])

    def strengths(self) -> Floats:
        """Return each curve's evidence: of its best function, or of its categories together."""
        evidence = self._evidence()
        best = np.maximum.reduceat(evidence, self._starts[:-1])
        together = np.add.reduceat(evidence - 1, self._starts[:-1])  # Akaike's criterion
        return np.where(self._is_unordered, np.maximum(best, together), best)

    def take(self, index: int, least: float, room: int) -> Iterator[Term]:
        """Yield a curve's best functions, for as long as each has `least` evidence and earns more
        than the best of so many would by chance."""
        curve, first = self._curves[index], self._starts[index]
        least = max(least, 1 + 0.55 * math.log(len(curve.functions)))
        for _ in range(room):
            evidence = self._evidence(slice(first, self._starts[index + 1]))
            best = int(np.argmax(evidence.round(6)))
            if evidence[best] < least:
                return
            if self._add(first + best, term := Term(curve.codes, curve.functions[best])):
                yield term

    def _add(self, at: int, term: Term) -> bool:
        """Project one function out of all, unless the known cells leave nothing of it."""
        centred = self._fit.centred(term.values.take(term.codes))
        new = self._products(self._bins.sums(self._fit.information * centred))
        new -= self._along @ self._along[at]
        if self._taken:
            taken = np.array(self._taken)
            new -= taken[:, at] @ taken
        if new[at] <= _IDLE * self._variance[at]:
            self._left[at] = 0
            return False
        new /= math.sqrt(new[at])
        self._pull = self._pull - new * (self._pull[at] / new[at])
        self._taken.append(new)
        self._left -= new**2
        self._left[at] = 0
        return True

    def _evidence(self, some: slice = slice(None)) -> Floats:
        left = self._left[some]
        is_new = left > _IDLE * self._variance[some] + 1e-9
        return self._fit.evidence(self._pull[some] * is_new, np.where(is_new, left, 1))

    def _products(self, by_bin: Floats) -> Floats:
        """Turn sums for each bin into sums for each function."""
        return np.concatenate([functions.dot(by_bin[at]) for functions, at in self._blocks])
