"""A generalised linear model on one `Scale`, and the test of one term more."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from corrviz.bits import Floats, Ints, Mask
from corrviz.statistics.bins import Design, Term
from corrviz.statistics.curvature import Curvature, by_cell
from corrviz.statistics.robust import Contrary, Estimate, leverage_factors
from corrviz.statistics.scales import Scale
from corrviz.statistics.units import Units

_PRIOR = 0.04  # one over the variance of a coefficient's prior: keeps a perfect separation finite
_SETTLED = 0.05  # chi-square that a further step of the fit would gain
_CLOSING_IN = 0.1  # of the last step's gain: if the next promises more, the curvature is renewed
_MOST_STEPS = 40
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

    def knowing(self, term: Floats) -> "Regression":
        """Return the regression with one more known term."""
        return replace(self, known=self.known._replace(terms=np.vstack([self.known_terms, term])))

    @cached_property
    def empty(self) -> "Fit":
        """The fit of what is known, and nothing more."""
        return Fit(self, ())

    @cached_property
    def half_deviance(self) -> float:
        """How far the loss of `empty` is from that of a perfect fit."""
        return self.empty.loss - self.scale.least_loss(self.units.weight)

    @cached_property
    def known_terms(self) -> Floats:
        """The known terms as (terms, rows), each with a root mean square of 1."""
        weight = self.units.weight
        terms = np.empty((0, len(weight))) if self.known.terms is None else self.known.terms
        sizes = np.sqrt(terms**2 @ weight / weight.sum())
        return np.ascontiguousarray(terms / np.where(sizes > 0, sizes, 1)[:, None])

    @cached_property
    def cells(self) -> Ints:
        """The known cells, as kernels take them."""
        return np.require(self.known.cells, np.int64, ["C", "W"])

    @cached_property
    def n_cells(self) -> int:
        """How many intercepts there are."""
        return int(self.cells.max()) + 1


class Fit:
    """The best coefficients for some terms, by Newton's method.

    Most of a step's cost is the curvature. So steps go by an earlier one for as long as they close
    in fast, and it is brought up to date only for a figure that needs it.

    Attributes
    ----------
    coefficients, eta, loss
        One for each term; the linear predictor; and the scale's loss there.
    pull, information
        For each row, the loss's slope (turned round) and its curvature. On a linear scale these
        are the weighted residual and the weight.
    """

    eta: Floats
    loss: float
    pull: Floats
    information: Floats

    def __init__(
        self,
        regression: Regression,
        terms: Sequence[Term | Mask],
        start: "tuple[Fit, Sequence[int]] | None" = None,
    ) -> None:
        """`start` is a fit whose terms these begin with, but for those at some positions."""
        self.regression, self.scale = regression, regression.scale
        self.terms = tuple(map(Term.of, terms))
        self._units, self._design = regression.units, Design(regression.known_terms, self.terms)
        self._n_known = self._design.n_known
        self._ridge = _PRIOR * (1e-6 if self.scale.is_linear else 1)
        self._beta = np.zeros(len(self._design))
        self._latest: Curvature | None = None
        if start is not None:
            self._start_from(*start)
        # Without one of several huge terms, the others can be so far out that no step leads back.
        if start is None or (not self.scale.is_linear and self.loss > regression.empty.loss):
            self._beta[:], self._latest = 0, None
            self._move_to(np.full(len(regression.cells), self.scale.start(self._units.weight)))
        gained = math.inf
        for _ in range(1 if self.scale.is_linear else _MOST_STEPS):
            regression.known.check()
            if (gained := self._step(gained)) < 0:
                break
        self.coefficients = self._beta[self._n_known :]

    def changed(self, plus: Sequence[Term | Mask] = (), minus: Sequence[int] = ()) -> "Fit":
        """Return the fit with further terms, and without those at some positions."""
        terms = [term for at, term in enumerate(self.terms) if at not in minus]
        return Fit(self.regression, [*terms, *plus], (self, minus))

    @property
    def curvature(self) -> Curvature:
        """That of the loss, at the fit as it stands."""
        if self._latest is None or self._latest.information is not self.information:
            cells = self.regression.cells, self.regression.n_cells
            self._latest = Curvature.of(self._design, self.information, *cells, self._ridge)
        return self._latest

    @cached_property
    def dispersion(self) -> float:
        """The variance of a sum of `pull`, for each unit of its information."""
        own = self._noise()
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
        return np.asarray(pull * (pull / variance) * ((1 + x) * np.log1p(x) - x) / x / x)

    def contribution(self, positions: Sequence[int]) -> Floats:
        """Return some terms' part of `eta`, with a mean of 0."""
        coefficients, weight = np.zeros(len(self._beta)), self._units.weight
        at = np.array(positions, int) + self._n_known
        coefficients[at] = self._beta[at]
        part = self._design.times(coefficients)
        part -= weight @ part / weight.sum()
        return part

    def variance_of(self, positions: Sequence[int]) -> float:
        """Return the variance of `contribution`, in units of evidence."""
        at = np.array(positions, int) + self._n_known
        beta = self._beta[at]
        return float(beta @ self.curvature.gram[at[:, None], at] @ beta) / 2 / self.dispersion

    def moments(self) -> tuple[Floats, Floats]:
        """Return the terms' Gram matrix and their products with `eta`, beside what is known."""
        known, own, whole = slice(self._n_known), slice(self._n_known, None), self.curvature.gram
        cross = whole[known, own]
        gram = whole[own, own] - cross.T @ np.linalg.lstsq(whole[known, known], cross)[0]
        return gram, gram @ self.coefficients

    def covariance(self) -> Floats:
        """Return that of `coefficients`."""
        root = self.curvature.whitener[:, self._n_known :]
        return np.asarray(root.T @ root * self.dispersion)

    def pull_without(self, part: Floats) -> tuple[Floats, Floats]:
        """Return `pull` and `information` with a part taken out of `eta`, and no refit."""
        return self.scale.evaluate(self.eta - part, self._units.weight)[:2]

    def centred(self, values: Floats | Mask) -> Floats:
        """Return some values less their cells' means."""
        return self.curvature.centred(np.asarray(values, float))[0]

    def stretches(self) -> Iterator[tuple[int, Floats]]:
        """Yield information times the centred terms, as `Design.stretches` does."""
        cells = self.regression.cells
        return self._design.stretches(cells, self.curvature.means, self.information)

    def estimate(self, truth: Mask) -> Estimate | None:
        """Return a formula's coefficient beside the terms, one step from 0; None if it is idle.

        Its test is the score test, and is robust as those of `corrviz.statistics.robust` are.
        """
        centred = self.centred(truth)
        weighted = self.information * centred
        slopes = self.curvature.solve(self._design.products(weighted))
        new = self.centred(centred - self._design.times(slopes))
        shares = self.information * new * new
        total = float(shares.sum())
        if total <= max(_IDLE * float(weighted @ centred), self._ridge) or self.is_exact:
            return None
        new /= total
        shares /= total
        parts = self.pull * new
        value = float(parts.sum())
        leverage = np.array((len(self._beta) + self.regression.n_cells) / self._units.size)
        errors = (parts - value * shares) * leverage_factors(leverage)
        contrary = self._contrary.size(self._units.weight * new, value)
        return Estimate(self._units, value, parts, shares, errors, contrary)

    def _start_from(self, fit: "Fit", minus: Sequence[int]) -> None:
        kept = [at for at in range(len(fit._beta)) if at - self._n_known not in minus]
        self._beta[: len(kept)] = fit._beta[kept]
        self._latest = fit._latest and fit._latest.changed(self._design, kept)
        if len(minus):
            self._move_to(fit.eta - fit.contribution(minus))
        else:
            self.eta, self.loss = fit.eta, fit.loss
            self.pull, self.information = fit.pull, fit.information

    def _move_to(self, eta: Floats) -> None:
        self.eta = eta
        self.pull, self.information, self.loss = self.scale.evaluate(eta, self._units.weight)

    def _step(self, last_gain: float) -> float:
        """Take a Newton step, halved until it helps.

        Returns its gain: 0 if it had to be halved, and -1 if no step was worth taking.
        """
        cells, n_cells = self.regression.cells, self.regression.n_cells
        sums = by_cell(self.pull, cells, n_cells)
        slopes = self._design.products(self.pull) - self._ridge * self._beta
        settled = -1 if self.scale.is_linear else _SETTLED * max(self._noise(), 1e-9)

        def plan(curvature: Curvature) -> tuple[Floats, Floats, float]:
            gradient, shifts = slopes - sums @ curvature.means, sums / curvature.sizes
            step = curvature.solve(gradient)
            return step, shifts - curvature.means @ step, float(gradient @ step + sums @ shifts)

        step, shifts, gain = plan(self._latest or self.curvature)
        if gain > max(_CLOSING_IN * last_gain, settled):
            step, shifts, gain = plan(self.curvature)
        if gain <= settled:
            return -1
        change = self._design.times(step)
        change += shifts[cells] if n_cells > 1 else shifts
        beta, eta, loss = self._beta, self.eta, self._penalised()
        for halved in range(12):
            self._beta = beta + step
            self._move_to(eta + change)
            if self.scale.is_linear or self._penalised() <= loss:
                return 0 if halved else gain
            step, change = step / 2, change / 2
        if not last_gain:
            return -1
        self._beta = beta  # it may be the old curvature that misleads
        self._move_to(eta)
        return 0

    def _penalised(self) -> float:
        return self.loss + self._ridge / 2 * float(self._beta @ self._beta)

    def _noise(self) -> float:
        return self._units.squares(self._units.each(self.pull)) / self.information.sum()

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
