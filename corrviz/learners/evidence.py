"""How far a formula's residuals are from what rows picked at random would give."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.stats import chi2

from corrviz.bits import Floats, Mask


def log_p_value(truth: Mask, gradient: Floats, counts: Floats) -> float:
    """Return about the log of the chance that as many random rows stand out as far as `truth`.

    `gradient` is (rows, scores), and each column adds up to 0. A row stands for `counts` copies,
    which share its gradient. The tail follows the residuals' own distribution, where a normal one
    would take three cases of a rare class, or one outlier, for a certainty.
    """
    n_scores = gradient.shape[1]
    deviance = 2 * sum(_chernoff_exponent(truth, column / counts, counts) for column in gradient.T)
    free = max(n_scores - 1, 1)  # the probabilities of many classes add up to 1
    return float(chi2.logsf(deviance * free / n_scores, free))


def _chernoff_exponent(truth: Mask, residuals: Floats, counts: Floats) -> float:
    """Return minus the log of Chernoff's bound on the residuals' sum over randomly picked rows."""
    share = np.average(truth, weights=counts)
    residuals = residuals / np.sqrt(counts @ residuals**2)
    total = (counts * residuals) @ truth

    def log_bound(angle: float) -> float:
        tilt = np.tan(angle)  # any real number, from a bounded range
        cumulants = np.logaddexp(np.log1p(-share), np.log(share) + tilt * residuals)
        return float(counts @ cumulants - tilt * total)

    return -minimize_scalar(log_bound, bounds=(-np.pi / 2, np.pi / 2)).fun
