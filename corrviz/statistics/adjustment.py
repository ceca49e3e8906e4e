"""Choose a fit on known factors that is supple enough to leave nothing for their proxies to find.

Rows are compared within the combinations of the factors' values wherever those recur enough, which
assumes nothing. A factor with too many values enters a least-squares fit: a number as a spline,
with steps where the target jumps, and with its products with the other factors.

Formulas are then put through the same fit as the target (Frisch, Waugh and Lovell). So fitting on
the rows that are tested biases nothing, and only what the fit misses of both can mislead.
"""

from collections.abc import Callable, Iterator
from heapq import nlargest
from itertools import combinations, takewhile

import numpy as np

from corrviz.bits import Floats, Ints
from corrviz.statistics.projection import Projection
from corrviz.statistics.units import Units, cross

_ROWS_PER_CELL = 20  # on average, for another factor to be matched exactly
_ROWS_PER_TERM = 10  # on average, for products to be added
_MOST_TERMS = 80  # up to which products are added; the cost of each test grows with them
_FEWEST_KNOTS, _MOST_KNOTS = 3, 20  # of one spline
_ALL_KNOTS = 120  # which many splines share, since a fit costs the square of its terms
_AT_ONCE = 8  # splines that are fitted between two looks at the clock
_MOST_STEPS = 8
_SHORTLIST = 3  # numbers in which the next step is looked for
_STEP = 14.0  # the squared t statistic that the best of all cuts passes by chance 1 time in 50
_PRODUCT = 2.0  # the squared t statistic that a product needs: Akaike's criterion
_COMMONEST = 6  # categories of a factor that enter products


def adjust(
    values: Floats,
    units: Units,
    numbers: Floats,
    categories: Ints,
    n_cases: float,
    stop: Callable[[], bool],
) -> Projection:
    """Return the fit of `values` on factors that are given as (rows, columns).

    `n_cases` is how many rows, or events, can pay for cells and terms. Once `stop` returns true,
    the fit is left unfinished.
    """
    copies = np.ones(len(values)) if units.counts is None else units.counts
    factors = [(_number(column), None) for column in categories.T]
    factors.sort(key=lambda factor: -factor[0].max())  # the largest would cost the most terms
    ordered = [(_number(column), column) for column in numbers.T if not stop()]
    cells, terms, curves, seen = np.zeros(len(values), np.int64), [], [], []
    for codes, points in [*factors, *sorted(ordered, key=lambda factor: factor[0].max())]:
        most = max(n_cases / _ROWS_PER_CELL, cells.max() + 1)
        fits = codes.max() < most and cross(cells, codes).max() < most
        if is_matched := fits or (points is None and not cells.any()):
            cells = cross(cells, codes)
        elif points is None:
            terms.append(codes == np.arange(1, codes.max() + 1)[:, None])
        else:
            curves.append((codes, points))
        seen.append((codes, points, is_matched))
    if not (terms or curves):
        return Projection(units, cells)
    fit = _Fit(values, units, cells)
    if terms:
        fit.add(np.vstack(terms).astype(float))
    n_knots = min(max(_ALL_KNOTS // max(len(curves), 1), _FEWEST_KNOTS), _MOST_KNOTS)
    n_knots = min(n_knots, int(n_cases ** (1 / 3) + 1e-9))
    for first in range(0, len(curves), _AT_ONCE):
        if stop():
            return fit.known
        some = curves[first : first + _AT_ONCE]
        fit.add(np.vstack([_spline(points, copies, n_knots) for _, points in some]))
    if (room := int(min(n_cases / _ROWS_PER_TERM, _MOST_TERMS)) - fit.n_terms) > 0:
        coarse = [(_coarse(codes, copies, points), matched) for codes, points, matched in seen]
        products = takewhile(lambda _: not stop(), _products(coarse))
        fit.add_best(products, room, _PRODUCT / copies.sum())
    if len(seen) > 1 and not stop():  # a rate levels off near 0 and 1; other targets may bend too
        fit.add(_spline(np.round(values - fit.residuals, 9), copies, _FEWEST_KNOTS))
    for _ in range(_MOST_STEPS if curves else 0):
        likeliest = nlargest(_SHORTLIST, (codes for codes, _ in curves), key=fit.drift)
        steps = [fit.best_step(codes) for codes in likeliest if not stop()]
        strength, step = max(steps, key=lambda at: at[0], default=(0.0, values))
        if strength * copies.sum() < _STEP:
            break
        fit.add(step[None])
    return fit.known


class _Fit:
    """A least-squares fit that grows by terms."""

    def __init__(self, values: Floats, units: Units, cells: Ints) -> None:
        self._values, self._units, self._cells = values, units, cells
        self.known, self.n_terms = Projection(units, cells), 0
        self.residuals = self.known.residuals(values)

    def add(self, terms: Floats) -> None:
        self.known.extend(terms)
        self.n_terms += len(terms)
        self.residuals = self.known.residuals(self._values)

    def add_best(self, candidates: Iterator[Floats], room: int, least: float) -> None:
        """Add, as room allows, the terms that each explain over this share of the residuals."""
        weight, best = self._units.weight, list[tuple[float, Floats]]()
        least *= float(weight @ self.residuals**2)
        for term in candidates:
            new = self.known.residuals(term)
            if (size := weight @ new**2) > 1e-9 * (weight @ term**2):
                gain = float(((weight * new) @ self.residuals) ** 2 / size)
                if gain > least:
                    best = sorted([*best, (gain, term)], key=lambda each: -each[0])[:room]
        if best:
            self.add(np.array([term for _, term in best]))

    def drift(self, codes: Ints) -> float:
        """Return how far the residuals' running sum strays along a number: a sign of a step."""
        return float(np.abs(np.bincount(codes, self._units.weight * self.residuals).cumsum()).max())

    def best_step(self, codes: Ints) -> tuple[float, Floats]:
        """Return the share of the residuals that the best step in a number explains, and it."""
        weight, basis = self._units.weight, self.known.basis

        def below(by_row: Floats) -> Floats:
            return np.cumsum(np.bincount(codes, weight * by_row), dtype=float)[:-1]

        sizes = below(np.ones(len(codes)))
        # What is new in a step: its size, less what the cells' means and the terms fit of it.
        new = sizes - self._fitted_by_cells(codes)
        for term in () if basis is None else basis:
            new -= below(term) ** 2
        gains = below(self.residuals) ** 2 / np.where(new > 1e-7 * sizes, new, np.inf)
        if not gains.any():
            return 0.0, np.zeros(len(codes))
        cut = np.argmax(gains >= gains.max() * (1 - 1e-9))
        return gains[cut] / (weight @ self.residuals**2 + 1e-18), (codes <= cut).astype(float)

    def _fitted_by_cells(self, codes: Ints) -> Floats:
        """Return, for each cut, the sum over the cells of (weight below the cut)**2 / weight."""
        order = np.lexsort((codes, self._cells))
        weight, cells = self._units.weight[order], self._cells[order]
        totals = np.bincount(cells, weight)
        after = np.cumsum(weight) - (np.cumsum(totals) - totals)[cells]
        rises = weight * (2 * after - weight) / totals[cells]
        return np.cumsum(np.bincount(codes[order], rises), dtype=float)[:-1]


def _number(column: Floats | Ints) -> Ints:
    """Number the distinct values in order, with missing last."""
    return np.unique(column, return_inverse=True)[1]


def _spline(points: Floats, copies: Floats, most_knots: int) -> Floats:
    """Return cubic B-splines with knots at quantiles, and a term for the missing values.

    They span the straight line, so a model's predictions are taken out exactly.
    """
    from scipy.interpolate import BSpline

    present = ~np.isnan(points)
    levels, at = np.unique(points[present], return_inverse=True)
    below = np.cumsum(np.bincount(at, copies[present]))
    n_knots = min(int(copies[present].sum() ** (1 / 3) + 1e-9), most_knots)
    if len(levels) <= n_knots + 4:
        return np.vstack([points == levels[:, None], ~present]).astype(float)
    shares = np.arange(1, n_knots + 1) / (n_knots + 1)
    inner = levels[np.unique(np.searchsorted(below, below[-1] * shares).clip(1, len(levels) - 2))]
    knots = np.concatenate([np.full(4, levels[0]), inner, np.full(4, levels[-1])])
    terms = np.zeros((len(inner) + 5, len(points)))
    terms[:-1, present] = BSpline.design_matrix(points[present], knots, 3).toarray().T
    terms[-1] = ~present
    return terms


def _coarse(codes: Ints, copies: Floats, points: Floats | None) -> Floats:
    """Return a few terms that outline a factor, from which to make products."""
    sizes = np.bincount(codes, copies)
    if points is None or len(sizes) < 3:
        commonest = np.argsort(-sizes, kind="stable")[: min(len(sizes) - 1, _COMMONEST)]
        return (codes == commonest[:, None]).astype(float)
    present = ~np.isnan(points)
    rank = (2 * (np.cumsum(sizes) - sizes / 2) / sizes.sum() - 1)[codes] * present
    line = np.nan_to_num(points - np.average(points[present], weights=copies[present]))
    return np.array([line / np.abs(line).max(), rank**2, rank**3, rank**4])


def _products(coarse: list[tuple[Floats, bool]]) -> Iterator[Floats]:
    """Yield the products of two factors' terms, unless the cells already cross the two."""
    for (left, is_matched), (right, is_matched_too) in combinations(coarse, 2):
        if not (is_matched and is_matched_too):
            yield from (one * other for one in left for other in right)
