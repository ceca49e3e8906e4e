"""The scales on which separate effects may add up: points, log-odds, products and log hazards.

Each turns a linear predictor, ``eta``, into what it expects of every row.
"""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from corrviz.bits import Floats, Ints, Mask

_MOST_LOG = 30.0  # keeps an exponential finite while a step of the fit overshoots


class Evaluation(NamedTuple):
    """The weighted loss; and for each row its slope in ``eta``, turned round, and its curvature."""

    pull: Floats
    information: Floats
    loss: float


@dataclass(frozen=True, eq=False)
class Scale:
    """Effects add in `values`, which are the target's own after ``origin + unit * values``.

    Attributes
    ----------
    is_linear
        Whether one step of least squares reaches the best fit.
    least_dispersion
        The share of a constant fit's dispersion below which no fit is believed to get.
    """

    values: Floats
    origin: float = 0.0
    unit: float = 1.0
    is_linear: ClassVar[bool] = True
    least_dispersion: ClassVar[float] = 1e-3

    def evaluate(self, eta: Floats, weight: Floats) -> Evaluation:
        """Return the fit at `eta`."""
        residuals = self.values - eta
        pull = weight * residuals
        return Evaluation(pull, weight, float(pull @ residuals) / 2)

    def start(self, weight: Floats) -> float:
        """Return the best constant `eta`."""
        return float(np.average(self.values, weights=weight))

    def least_loss(self, weight: Floats) -> float:
        """Return the loss of a perfect fit."""
        return 0.0

    def observed(self) -> Floats:
        """Return the values in the target's own units."""
        return self.origin + self.unit * self.values

    def expected(self, eta: Floats, weight: Floats) -> Floats:
        """Return the fitted values in the target's own units."""
        return self.origin + self.unit * self._mean(eta, weight)

    def standardise(self, eta: Floats, term: Floats, rows: Mask, weight: Floats) -> float:
        """Return the target's mean if every row had the `term` of `eta` that these rows have."""
        level = np.average(term[rows], weights=weight[rows])
        return float(weight @ self.expected(eta - term + level, weight) / weight.sum())

    def _mean(self, eta: Floats, weight: Floats) -> Floats:
        return eta


class LogOdds(Scale):
    """Effects multiply the odds of `values`, which are 0 and 1."""

    is_linear, least_dispersion = False, 1.0

    def evaluate(self, eta: Floats, weight: Floats) -> Evaluation:
        mean = self._mean(eta, weight)
        residuals = self.values - mean
        loss = -float(weight @ np.log(1 - np.abs(residuals) + 1e-300))
        return Evaluation(weight * residuals, weight * mean * (1 - mean), loss)

    def start(self, weight: Floats) -> float:
        rate = super().start(weight)
        return float(np.log(rate / (1 - rate)))

    def _mean(self, eta: Floats, weight: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return 1 / (1 + np.exp(-eta))


class LogMean(Scale):
    """Effects multiply the mean of `values`, which may be 0. The loss is Poisson's."""

    is_linear = False

    def evaluate(self, eta: Floats, weight: Floats) -> Evaluation:
        mean = self._mean(eta, weight)
        loss = float(weight @ (mean - self.values * eta))
        return Evaluation(weight * (self.values - mean), weight * mean, loss)

    def start(self, weight: Floats) -> float:
        return float(np.log(super().start(weight)))

    def least_loss(self, weight: Floats) -> float:
        return float(weight @ (self.values * (1 - np.log(np.maximum(self.values, 1e-300)))))

    def _mean(self, eta: Floats, weight: Floats) -> Floats:
        return np.exp(np.minimum(eta, _MOST_LOG))


class Logarithm(Scale):
    """Effects multiply a positive target, whose logarithms are `values`.

    Where noise grows with the target, as it does in prices, this sees more than `LogMean`.
    """

    def observed(self) -> Floats:
        return np.exp(self.values)

    def expected(self, eta: Floats, weight: Floats) -> Floats:
        fitted = np.exp(eta - eta.max())
        return fitted * (weight @ self.observed() / (weight @ fitted))

    def standardise(self, eta: Floats, term: Floats, rows: Mask, weight: Floats) -> float:
        change = np.average(term[rows], weights=weight[rows]) - term
        return float(np.average(self.expected(eta, weight) * np.exp(change), weights=weight))


@dataclass(frozen=True, eq=False, kw_only=True)
class LogHazard(Scale):
    """Effects multiply the hazard of the events in `values`, whose times have these `ranks`.

    The loss is Cox's. The slopes treat Breslow's baseline as known, which errs towards caution.
    """

    ranks: Ints
    is_linear, least_dispersion = False, 1.0

    def evaluate(self, eta: Floats, weight: Floats) -> Evaluation:
        eta = np.maximum(eta - eta.max(), -10 * _MOST_LOG)
        risk, events = np.exp(eta), np.bincount(self.ranks, weight * self.values)
        at_risk = np.cumsum(np.bincount(self.ranks, weight * risk)[::-1])[::-1]
        mean = np.cumsum(events / at_risk)[self.ranks] * risk
        loss = float(events @ np.log(at_risk) - weight * self.values @ eta)
        return Evaluation(weight * (self.values - mean), weight * mean, loss)

    def start(self, weight: Floats) -> float:
        return 0.0

    def least_loss(self, weight: Floats) -> float:
        """Return, as no fit can be perfect, that of one which gains a unit for each event."""
        return self.evaluate(np.zeros(len(weight)), weight).loss - float(weight @ self.values)

    def standardise(self, eta: Floats, term: Floats, rows: Mask, weight: Floats) -> float:
        """Return the rows' hazard ratio against the average row."""
        level, usual = (np.average(term[at], weights=weight[at]) for at in (rows, slice(None)))
        return float(np.exp(level - usual))

    def _mean(self, eta: Floats, weight: Floats) -> Floats:
        return self.evaluate(eta, weight).information / weight
