"""The groups of rows that some formulas cannot tell apart, and fits on those formulas."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from corrviz.bits import Floats, Ints, Mask

_RIDGE = 1e-3  # in rows; only there to keep a perfect separation finite


@dataclass(frozen=True)
class Strata:
    """Row ``i`` is in stratum ``rows[i]``, where the formulas are ``patterns[rows[i], 1:]``."""

    rows: Ints
    patterns: Floats  # the first column is all ones

    @classmethod
    def single(cls, n_rows: int) -> "Strata":
        """Return the one stratum of no formulas."""
        return cls(np.zeros(n_rows, np.int64), np.ones((1, 1)))

    def split(self, truth: Mask) -> "Strata":
        """Add a formula."""
        halves = 2 * self.rows + truth
        occupied = np.bincount(halves) > 0
        kept = np.flatnonzero(occupied)
        patterns = np.column_stack([self.patterns[kept // 2], kept % 2])
        return Strata((np.cumsum(occupied) - 1)[halves], patterns)

    def explain(self, values: Floats) -> bool:
        """Tell whether the target is constant within every stratum."""
        sample = np.empty(len(self.patterns))
        sample[self.rows] = values
        return bool((sample[self.rows] == values).all())

    def means(self, values: Floats, weight: Floats) -> Floats:
        """Return each stratum's weighted mean: the fit with every interaction."""
        return np.bincount(self.rows, weight * values) / np.bincount(self.rows, weight)

    def linear_fit(self, values: Floats, weight: Floats) -> Floats:
        """Return each stratum's prediction by least squares on the formulas."""
        x, root = self.patterns, np.sqrt(np.bincount(self.rows, weight) / weight.mean())
        return x @ np.linalg.lstsq(x * root[:, None], self.means(values, weight) * root)[0]

    def logistic_fit(self, values: Floats, weight: Floats, n_rows: int | None = None) -> Floats:
        """Return each stratum's probability by logistic regression on the formulas.

        `n_rows` is how many rows there are with their copies, if they have any.
        """
        x, means = self.patterns, self.means(values, weight)
        sizes = np.bincount(self.rows, weight) / (weight.sum() / (n_rows or len(weight)))

        def loss(beta: Floats) -> float:
            odds = x @ beta
            return sizes @ (np.logaddexp(0, odds) - means * odds) + _RIDGE / 2 * beta @ beta

        beta = np.zeros(x.shape[1])
        for _ in range(50):
            fitted = expit(x @ beta)
            hessian = (x.T * (sizes * fitted * (1 - fitted))) @ x + _RIDGE * np.eye(len(beta))
            step = np.linalg.solve(hessian, x.T @ (sizes * (means - fitted)) - _RIDGE * beta)
            while np.abs(step).max() > 1e-7 and loss(beta + step) > loss(beta):
                step /= 2
            beta += step
            if np.abs(step).max() <= 1e-7:
                break
        return expit(x @ beta)
