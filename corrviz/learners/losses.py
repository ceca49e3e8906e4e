"""The two likelihoods that an additive model is fitted by, each with its ridge fit.

`fit` maximises the log-likelihood less ``penalty * sum(weights**2) / 2``. Its design has a column
of ones, whose weight goes unpenalised, then a 0/1 column per term. It is quicker given `near`, the
weights of a like model of the first columns or of all.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import solve
from scipy.special import log_softmax

from corrviz.bits import Floats, Mask
from corrviz.learners.base import codes_of
from corrviz.learners.logistic import fit_logistic, probabilities

_LEAST_VARIANCE = 1e-12  # as a share of the target's; what is left below it is rounding


class Fit(NamedTuple):
    """Fitted weights, and the log-likelihood's derivatives in each row's scores.

    `weights` is (1 + terms, scores). `gradient` and `hessian` are (rows, scores), and include the
    rows' weights. A `perfect` fit has every training row right.
    """

    weights: Floats
    gradient: Floats
    hessian: Floats
    perfect: bool


class Logistic:
    """Log loss; `membership` is (rows, scores), with a single score for two classes."""

    def __init__(self, membership: Mask, sample_weight: Floats) -> None:
        self._membership, self.sample_weight = membership, sample_weight
        self._classes = codes_of(membership)

    def fit(self, design: Floats, penalty: float, near: Floats | None = None) -> Fit:
        weights = self._base_rates() if near is None else near
        if design.shape[1] > 1:
            weights = self._weights(design, penalty, weights)
        chances = probabilities(design @ weights)[:, -self._membership.shape[1] :]
        errors, sample_weight = self._membership - chances, self.sample_weight[:, None]
        perfect = bool(np.abs(errors).max() < 0.5 - 1e-9)
        return Fit(
            weights, sample_weight * errors, sample_weight * chances * (1 - chances), perfect
        )

    def _base_rates(self) -> Floats:
        logs = log_softmax(np.log(np.bincount(self._classes, self.sample_weight)))
        return np.array([logs - logs.mean() if len(logs) > 2 else np.diff(logs)])

    def _weights(self, design: Floats, penalty: float, near: Floats) -> Floats:
        # Rows that agree on every term are one row, with a count for each class.
        keys = np.ascontiguousarray(np.packbits(design > 0, axis=1))
        _, first, cell = np.unique(
            keys.view(f"V{keys.shape[1]}").ravel(), return_index=True, return_inverse=True
        )
        counts = np.zeros((len(first), max(2, near.shape[1])))
        np.add.at(counts, (cell, self._classes), self.sample_weight)
        start = np.pad(near, ((0, design.shape[1] - len(near)), (0, 0)))
        return fit_logistic(design[first], counts, penalty, start)


class Squared:
    """Normal errors on the standardised target, with the variance that the fit leaves."""

    def __init__(self, y: Floats, sample_weight: Floats) -> None:
        self.sample_weight = sample_weight
        self._centre = np.average(y, weights=sample_weight) if np.ptp(y) else y[0]
        widest = np.abs(y - self._centre).max() or 1.0  # squares of the raw values may overflow
        deviation = np.sqrt(np.average(((y - self._centre) / widest) ** 2, weights=sample_weight))
        self._unit = widest * (deviation or 1.0)
        self._y = (y - self._centre) / self._unit

    def fit(self, design: Floats, penalty: float, near: Floats | None = None) -> Fit:
        weighted = design.T * self.sample_weight
        gram, moments = weighted @ design, weighted @ self._y
        prior = np.diag([0] + [penalty] * (len(gram) - 1))
        variance = 1.0
        for _ in range(4):  # the weights depend on the variance, and it on them
            weights = solve(gram + variance * prior, moments, assume_a="pos")
            errors = self._y - design @ weights
            variance = max(np.average(errors**2, weights=self.sample_weight), _LEAST_VARIANCE)
        hessian = self.sample_weight[:, None] / variance
        perfect = variance <= _LEAST_VARIANCE
        return Fit(weights[:, None], hessian * errors[:, None], hessian, perfect)

    def in_target_units(self, weights: Floats) -> Floats:
        """Undo the standardising."""
        return np.vstack([weights[:1] * self._unit + self._centre, weights[1:] * self._unit])


Loss = Logistic | Squared
