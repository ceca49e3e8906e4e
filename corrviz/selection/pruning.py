"""Which terms of some fits to drop, by Wald's evidence and without refitting after each."""

import math
from collections.abc import Sequence

import numpy as np

from corrviz.bits import Floats
from corrviz.statistics.regression import Fit

STEEP = 4.0  # a coefficient of log-odds or of a log mean: a factor of 55
_LEAST_FOR_A_TERM = 2.0


def wald(fit: Fit, beta: Floats, covariance: Floats, group: list[int]) -> float:
    """Return some terms' evidence. It vanishes where one all but decides, so that is infinite."""
    own = beta[group]
    if not fit.scale.is_linear and np.abs(own).max() >= STEEP:
        return math.inf
    return float(own @ np.linalg.solve(covariance[group][:, group], own)) / 2


def idle_terms(fits: Sequence[Fit], groups: list[list[int]], least: float) -> list[int]:
    """Return the terms of some `groups` that no fit needs.

    Single terms go first, the weakest first; then whole groups with less than `least` evidence.
    """
    states = [(fit, fit.coefficients.copy(), fit.covariance()) for fit in fits]
    dropped: list[int] = []

    def drop(group: list[int]) -> None:
        dropped.extend(group)
        for _, beta, covariance in states:  # the other terms take over what they can
            moves = covariance[:, group] @ np.linalg.inv(covariance[group][:, group])
            beta -= moves @ beta[group]
            covariance -= moves @ covariance[group]

    def need(group: list[int]) -> float:
        """Return the most evidence on any scale, or any that is enough."""
        most = 0.0
        for state in states:
            if (most := max(most, wald(*state, group))) >= least:
                break
        return round(most, 6)

    terms = sorted(at for group in groups for at in group)
    while terms:
        needs = np.max([_each_alone(*state, terms) for state in states], axis=0).round(6)
        if needs.min() >= _LEAST_FOR_A_TERM:
            break
        drop([terms.pop(int(needs.argmin()))])
    left = sorted(filter(None, ([at for at in group if at not in dropped] for group in groups)))
    while left and min(evidence := list(map(need, left))) < least:
        drop(left.pop(evidence.index(min(evidence))))
    return sorted(dropped)


def _each_alone(fit: Fit, beta: Floats, covariance: Floats, terms: list[int]) -> Floats:
    """Return `wald` for each of some terms."""
    own = beta[terms]
    is_steep = np.abs(own) >= (math.inf if fit.scale.is_linear else STEEP)
    return np.where(is_steep, math.inf, own * own / covariance.diagonal()[terms] / 2)
