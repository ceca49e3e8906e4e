"""A generalised linear model on one `Scale`, and the test of one term more."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve
from scipy.special import xlog1py

from corrviz.bits import Floats, Ints, Mask
from corrviz.statistics.robust import Contrary, Estimate, leverage_factors
from corrviz.statistics.scales import Scale
from corrviz.statistics.units import Units

_PRIOR = 0.04  # one over the variance of a coefficient's prior: keeps a perfect separation finite
_SETTLED = 0.05  # chi-square that a further step of the fit would gain
_MOST_STEPS = 30
_STRETCH = 2048  # rows of the terms that stay in the cache
_IDLE = 1e-4  # a term with less than this share of its variance to itself is no new term


class Known(NamedTuple):
    """What every fit allows for: an intercept for each of some `cells`, and (terms, rows).

    Many terms make every fit slow, so it calls `check` before each step, which may raise to end it.
    """

    cells: Ints
    terms: Floats | None = None
    check: Callable[[], object] = bool


@dataclass(frozen=True, eq=False)
class Regression:
    """All that fits on one scale share. `units` has weights that average 1 over the copies."""

    scale: Scale
    units: Units
    known: Known

    @classmethod
    def of(cls, scale: Scale, units: Units, known: Known) -> "Regression":
        """Scale the weights, so that a chi-square counts rows."""
        weight = units.weight * (Units(units.weight, units.counts).size / units.weight.sum())
        return cls(scale, replace(units, weight=weight), known)

    @cached_property
    def empty(self) -> "Fit":
        """The fit of what is known, and nothing more."""
        return Fit(self, ())

    @cached_property
    def half_deviance(self) -> float:
        """How far the loss of `empty` is from that of a perfect fit."""
        return self.empty.loss - self.scale.least_loss(self.units.weight)

    @cached_property
    def known_terms(self) -> list[Floats]:
        """The known terms, each with a root mean square of 1."""
        terms = () if self.known.terms is None else self.known.terms
        return [t / math.sqrt(np.average(t * t, weights=self.units.weight)) for t in terms]


class Fit:
    """The best coefficients for some terms, each with a value per row, by Newton's method.

    Attributes
    ----------
    coefficients, eta, loss
        One for each term; the linear predictor; and the scale's loss there.
    pull, information
        For each row, the loss's slope (turned round) and its curvature. On a linear scale these
        are the weighted residual and the weight.
    """

    def __init__(
        self,
        regression: Regression,
        terms: Sequence[NDArray[Any]],
        start: tuple[Floats, Floats] | None = None,
        gram: Floats | None = None,
    ) -> None:
        """`start` is a guess: coefficients, those of the known terms first, and their `eta`.

        `gram` is that of the leading terms, if it is at hand.
        """
        self.regression, self.scale, self.terms = regression, regression.scale, tuple(terms)
        self._units, self._cells = regression.units, regression.known.cells
        self._n_cells, self._n_known = int(self._cells.max()) + 1, len(regression.known_terms)
        rows = [*regression.known_terms, *terms]
        self._design = np.array(rows, float).reshape(-1, len(self._cells))
        self._ridge = _PRIOR * (1e-6 if self.scale.is_linear else 1)
        if start is not None:
            self._beta = start[0]
            self._move_to(start[1])
        # Without one of several huge terms, the others can be so far out that no step leads back.
        if start is None or (not self.scale.is_linear and self.loss > regression.empty.loss):
            self._beta = np.zeros(len(rows))
            self._move_to(np.full(len(self._cells), self.scale.start(self._units.weight)))
        for n_steps in range(_MOST_STEPS):
            regression.known.check()
            if not (self.scale.is_linear and n_steps):
                self._factorise(np.zeros((0, 0)) if gram is None else gram)
            if not self._step(must=self.scale.is_linear and not n_steps):
                break
        self.coefficients = self._beta[self._n_known :]

    def changed(self, plus: Sequence[NDArray[Any]] = (), minus: Sequence[int] = ()) -> "Fit":
        """Return the fit with further terms, and without those at some positions."""
        terms = [term for at, term in enumerate(self.terms) if at not in minus]
        kept = np.delete(np.arange(len(self._beta)), np.add(minus, self._n_known).astype(int))
        eta = self.eta - self.contribution(minus) if len(minus) else self.eta
        start = np.append(self._beta[kept], np.zeros(len(plus))), eta
        # On a linear scale the rows' information never changes, so neither do the terms' products.
        gram = self._gram[np.ix_(kept, kept)] if self.scale.is_linear else None
        return Fit(self.regression, [*terms, *plus], start, gram)

    @cached_property
    def dispersion(self) -> float:
        """The variance of a sum of `pull`, for each unit of its information."""
        own = self._units.squares(self._units.each(self.pull)) / self.information.sum()
        if not self.terms:
            return max(own, 1e-300)
        return max(own, self.scale.least_dispersion * self.regression.empty.dispersion)

    @property
    def total(self) -> float:
        """The evidence that terms would have which left nothing of the target."""
        return self.regression.half_deviance / self.dispersion

    def evidence(self, pull: Any, information: Any) -> Floats:
        """Return about -log p for sums of `pull` that have this information.

        A chi-square flatters a few rows of a rare outcome, so the tail is that of a Poisson
        variable with the residuals' skew (Bennett 1962).
        """
        variance = np.maximum(information, 1e-300) * self.dispersion
        x = np.maximum(self._skew * pull / variance, 1e-4)
        return np.asarray(pull * (pull / variance) * (xlog1py(1 + x, x) - x) / x / x)

    def contribution(self, positions: Sequence[int]) -> Floats:
        """Return some terms' part of `eta`, with a mean of 0."""
        at = np.add(positions, self._n_known).astype(int)
        part = self._beta[at] @ self._design[at]
        return part - self._units.weight @ part / self._units.weight.sum()

    def variance_of(self, positions: Sequence[int]) -> float:
        """Return the variance of `contribution`, in units of evidence."""
        at = np.add(positions, self._n_known).astype(int)
        return (
            float(self._beta[at] @ self._gram[np.ix_(at, at)] @ self._beta[at])
            / 2
            / self.dispersion
        )

    def moments(self) -> tuple[Floats, Floats]:
        """Return the terms' Gram matrix and their products with `eta`, beside what is known."""
        known, own = slice(self._n_known), slice(self._n_known, None)
        cross = self._gram[known, own]
        gram = self._gram[own, own] - cross.T @ np.linalg.lstsq(self._gram[known, known], cross)[0]
        return gram, gram @ self.coefficients

    def covariance(self) -> Floats:
        """Return that of `coefficients`."""
        inverse = cho_solve(self._factor, np.eye(len(self._beta)))
        return np.asarray(inverse[self._n_known :, self._n_known :] * self.dispersion)

    def pull_without(self, part: Floats) -> tuple[Floats, Floats]:
        """Return `pull` and `information` with a part taken out of `eta`, and no refit."""
        weight = self._units.weight
        mean, slope, _ = self.scale.evaluate(self.eta - part, weight)
        return weight * (self.scale.values - mean), weight * slope

    def centred(self, values: Floats | Mask) -> Floats:
        """Return some values less their cells' means."""
        means = self._by_cell(self.information * values) / self._cell_information
        return values - (means[self._cells] if self._n_cells > 1 else means)

    def whitened(self) -> tuple[Floats, Floats]:
        """Return (rows, terms) of information times the centred terms, and their Gram's root."""
        return (self._centred_terms(slice(None)) * self.information).T.copy(), np.tril(
            self._factor[0]
        )

    def estimate(self, truth: Mask) -> Estimate | None:
        """Return a formula's coefficient beside the terms, one step from 0; None if it is idle.

        Its test is the score test, and is robust as those of `corrviz.statistics.robust` are.
        """
        centred = self.centred(truth)
        slopes = cho_solve(self._factor, self._design @ (self.information * centred))
        new = self.centred(centred - slopes @ self._design)
        shares = self.information * new * new
        total = float(shares.sum())
        if total <= max(_IDLE * float(self.information @ centred**2), self._ridge) or self.is_exact:
            return None
        factors = self._units.weight * new / total
        parts, shares = self.pull * new / total, shares / total
        value = float(parts.sum())
        leverage = np.array((len(self._beta) + self._n_cells) / self._units.size)
        errors = (parts - value * shares) * leverage_factors(leverage)
        return Estimate(
            self._units, value, parts, shares, errors, self._contrary.size(factors, value)
        )

    def _move_to(self, eta: Floats) -> None:
        weight = self._units.weight
        mean, slope, loss = self.scale.evaluate(eta, weight)
        self.eta, self.loss = eta, loss
        self._penalised = loss + self._ridge / 2 * float(self._beta @ self._beta)
        self.pull, self.information = weight * (self.scale.values - mean), weight * slope

    def _factorise(self, leading: Floats) -> None:
        """Work out the terms' Gram matrix within the cells, and its Cholesky factor."""
        design, information = self._design, self.information
        self._cell_information = self._by_cell(information) + 1e-9
        if self._n_cells == 1:
            sums = design @ information
        else:
            sums = np.array([self._by_cell(information * term) for term in design])
        self._means = sums.reshape(len(design), self._n_cells) / self._cell_information
        self._gram, n_old = np.zeros((len(design), len(design))), len(leading)
        for first in range(0, design.shape[1] * (n_old < len(design)), _STRETCH):
            rows = slice(first, first + _STRETCH)
            block = self._centred_terms(rows)
            block *= np.sqrt(information[rows])
            self._gram[n_old:] += block[n_old:] @ block.T if n_old else block @ block.T
        self._gram[:n_old] = np.hstack([leading, self._gram[n_old:, :n_old].T])
        # The second part covers the rounding errors of terms that say the same.
        ridge = self._ridge + 1e-11 * self._gram.diagonal()
        self._factor = cho_factor(self._gram + np.diag(ridge), lower=True, check_finite=False)

    def _step(self, must: bool) -> bool:
        """Take a Newton step, halved until it helps; return whether one was worth taking."""
        by_cell = self._by_cell(self.pull)
        gradient = self._design @ self.pull - self._means @ by_cell - self._ridge * self._beta
        step = cho_solve(self._factor, gradient, check_finite=False)
        shifts = by_cell / self._cell_information
        noise = self._units.squares(self._units.each(self.pull)) / self.information.sum()
        if gradient @ step + by_cell @ shifts <= _SETTLED * max(noise, 1e-9) and not must:
            return False
        change = step @ self._design + (shifts - step @ self._means)[self._cells]
        beta, eta, loss = self._beta, self.eta, self._penalised
        for length in 0.5 ** np.arange(12):
            self._beta = beta + length * step
            self._move_to(eta + length * change)
            if self._penalised <= loss:
                return True
        return False

    def _centred_terms(self, rows: slice) -> Floats:
        means = self._means[:, self._cells[rows]] if self._n_cells > 1 else self._means
        return np.asarray(self._design[:, rows] - means)

    def _by_cell(self, by_row: Floats) -> Floats:
        if self._n_cells == 1:
            return by_row.sum(keepdims=True)
        return np.asarray(np.bincount(self._cells, by_row), float)

    @cached_property
    def is_exact(self) -> bool:
        """Whether nothing is left but rounding errors."""
        left, whole = (float(np.abs(fit.pull).sum()) for fit in (self, self.regression.empty))
        return left <= 1e-5 * whole

    @cached_property
    def _skew(self) -> float:
        by_unit = self._units.each(self.pull)
        return self._units.total(by_unit**2 * by_unit) / max(self._units.squares(by_unit), 1e-300)

    @cached_property
    def _contrary(self) -> Contrary:
        return Contrary(self._units, self.pull / self._units.weight)
