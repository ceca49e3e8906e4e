"""A formula's hazard ratio beside other terms of a Cox model, and its robust score test."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from corrviz.bits import Floats, Ints, Mask
from corrviz.statistics.hazards import HazardTest
from corrviz.statistics.intervals import Z
from corrviz.statistics.robust import UNKNOWN, Effect, Estimate, leverage_factors
from corrviz.statistics.units import Units

_PRIOR = 1e-3  # one over the variance of a term's prior: keeps a perfect separation finite
_IDLE = 1e-4  # a formula with less than this share of its information to itself is no new term
_LEAST_LOG = -25.0  # of a row's hazard against the largest, so that sums over cells keep digits
_MOST_STEPS = 200


class _Fitted(NamedTuple):
    """The model at a linear predictor: by row, and by moment with an event."""

    risk: Floats
    at_risk: Floats
    hazard: Floats
    expected: Floats  # each row's events


class CoxTest(HazardTest):
    """A `HazardTest` beside `terms` (terms, rows), whose coefficients are fitted here.

    The terms are orthonormal under the weights. With `is_plain` the interval is Wald's; the test
    is always the robust one. `offset` is a known part of the log hazard. Once `stop` returns true,
    the fit is left unfinished.
    """

    def __init__(
        self,
        events: Floats,
        ranks: Ints,
        units: Units,
        cells: Ints,
        is_plain: bool,
        terms: Floats | None = None,
        offset: Floats | None = None,
        stop: Callable[[], bool] = bool,
    ) -> None:
        super().__init__(events, ranks, units, cells, is_plain=False)
        self._is_wald, self._eta = is_plain, np.zeros(len(events)) if offset is None else offset
        self._terms = self._curved = np.zeros((0, len(events)))
        if terms is None or not events.any():
            return
        terms = terms * math.sqrt(self._total / self._ended.sum())  # an information of about 1
        ridge = _PRIOR * self._one_event / self._ended.sum()
        self._eta = self._eta + self._best(terms, ridge, 0.0, stop) @ terms
        curved = [self._curvature(self._null, term) for term in terms if not stop()]
        if len(curved) == len(terms):  # turn them, so that their information is the identity
            spreads, directions = np.linalg.eigh(terms @ np.transpose(curved))
            turn = (directions / np.sqrt(np.maximum(spreads, 0) + ridge)).T
            self._terms, self._curved = turn @ terms, turn @ curved

    @cached_property
    def residuals(self) -> Floats:
        """Each row's event less the hazard that the fit exposes it to."""
        return self._events - self._null.expected

    def estimate(self, truth: Mask) -> Estimate | None:
        new = self._new_in(truth)
        return None if new is None else self._step(self._null, new)

    def effect(self, truth: Mask) -> Effect:
        """Return the log hazard ratio with its interval, from a fit of all the terms anew."""
        from scipy.sparse.linalg import LinearOperator, cg

        if not (split := self._split(truth)) or (new := self._new_in(truth)) is None:
            return UNKNOWN
        terms, correction = self._terms, split.correction(self._one_event)
        size = math.sqrt(new @ self._curvature(self._null, new))
        both = np.vstack([terms, new / size])
        best = self._best(both, 0.0, correction / size)
        value, fitted = float(best[-1] / size), self._at(self._eta + best @ both)
        if len(terms):  # what is new in the formula has shifted with the rows at risk
            information = LinearOperator(
                (len(terms), len(terms)), lambda x: terms @ self._curvature(fitted, x @ terms)
            )
            new = new - cg(information, terms @ self._curvature(fitted, new))[0] @ terms
        reach = Z * math.sqrt(self._one_event / max(new @ self._curvature(fitted, new), 1e-300))
        if not self._is_wald:
            _, low, high = self._step(fitted, new).interval()
            reach = max((high - low) / 2, reach * bool(correction))
        return Effect(value, value - reach, value + reach)

    def take(self, rows: Ints) -> Self:
        """Return the test on some rows, without a refit: it only serves for choosing."""
        own = self._events[rows], self._ranks[rows], self._units.take(rows), self._cells[rows]
        return type(self)(*own, self._is_wald, offset=self._eta[rows])

    @cached_property
    def _null(self) -> _Fitted:
        return self._at(self._eta)

    def _at(self, eta: Floats) -> _Fitted:
        risk = np.exp(np.maximum(eta - eta.max(), _LEAST_LOG))
        at_risk = self._at_risk(self._units.weight * risk)
        events = self._all_events[self._eventful]
        at_risk = np.maximum(at_risk, events * math.exp(_LEAST_LOG))
        hazard = events / at_risk
        return _Fitted(risk, at_risk, hazard, risk * self._so_far(self._eventful, hazard))

    def _best(
        self, terms: Floats, ridge: float, added: float, stop: Callable[[], bool] = bool
    ) -> Floats:
        """Return the likeliest coefficients, with `added` to the last one's score."""
        from scipy.optimize import minimize

        root = math.sqrt(self._one_event)  # so that the tolerance is in standard errors

        def loss(scaled: Floats) -> tuple[float, Floats]:
            beta = scaled * root
            fitted = self._at(self._eta + beta @ terms)
            slopes = ridge * beta - terms @ (self._ended - self._units.weight * fitted.expected)
            slopes[-1] -= added
            value = self._all_events[self._eventful] @ np.log(fitted.at_risk)
            value += (
                ridge / 2 * (beta @ beta) - self._ended @ np.log(fitted.risk) - added * beta[-1]
            )
            return float(value) / root**2, slopes / root

        def watch(_: Floats) -> None:
            if stop():
                raise StopIteration

        limits = {"maxiter": _MOST_STEPS, "gtol": 1e-4, "ftol": 1e-14}
        start = np.zeros(len(terms))
        found = minimize(loss, start, jac=True, method="L-BFGS-B", callback=watch, options=limits)
        return np.asarray(found.x * root)

    def _means(self, fitted: _Fitted, term: Floats) -> Floats:
        """Return a term's mean over the rows at risk, at each moment with an event."""
        return self._at_risk(self._units.weight * fitted.risk * term) / fitted.at_risk

    def _exposed(self, fitted: _Fitted, by_moment: Floats) -> Floats:
        """Return each row's sum of some amounts, times its hazard, over its moments at risk."""
        return fitted.risk * self._so_far(self._eventful, fitted.hazard * by_moment)

    def _curvature(self, fitted: _Fitted, term: Floats) -> Floats:
        """Return the loss's Hessian in the linear predictor, times a term."""
        drift = self._exposed(fitted, self._means(fitted, term))
        return self._units.weight * (term * fitted.expected - drift)

    def _new_in(self, truth: Mask) -> Floats | None:
        """Return a formula less what the terms say of it; None if that is next to nothing."""
        along, whole = (
            self._curved @ truth,
            truth @ self._curvature(self._null, truth.astype(float)),
        )
        is_new = whole - along @ along > max(_IDLE * whole, 1e3 * self._rounding)
        return truth - along @ self._terms if is_new else None

    def _step(self, fitted: _Fitted, term: Floats) -> Estimate:
        """Take apart, by row, Newton's step in a term's coefficient."""
        means, by_moment = self._means(fitted, term), np.zeros(len(self._first))
        by_moment[self._eventful], drift = means, self._exposed(fitted, means)
        scores = self._events * (term - by_moment[self._moment]) - term * fitted.expected + drift
        information = term * (term * fitted.expected - 2 * drift) + self._exposed(fitted, means**2)
        weight = self._units.weight / (self._units.weight @ information)
        parts, shares = weight * scores, weight * information
        value, leverage = float(parts.sum()), len(self._terms) / self._copies(self._events)
        errors = (parts - value * shares) * leverage_factors(np.array(leverage))
        centred = term - np.average(means, weights=self._all_events[self._eventful])
        contrary = self._contrary.size(weight * centred, value)
        return Estimate(self._units, value, parts, shares, errors, contrary)
