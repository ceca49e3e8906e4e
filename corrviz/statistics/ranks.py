"""Is a formula associated with a numeric target, within strata? A rank-sum test, bounded.

The statistic adds up the true rows' ranks within their strata (van Elteren's test). Its tail is
bounded by Chernoff's method, which needs the statistic's moment generating function or something
above it. Each stratum uses the least of three: the exact one for untied ranks, which ties only
lower (Jensen), and Hoeffding's two for drawing the true or the false rows with replacement.
"""

import math

import numpy as np

from corrviz.bits import Floats, Ints, Mask

_STRIDE = 1.4  # of the search for the best tilt; any tilt gives a valid bound


class RankTest:
    """Tests formulas against one numeric target and one division into strata."""

    def __init__(self, values: Floats, strata: Ints) -> None:
        self._strata, self._sizes = strata, np.bincount(strata)
        order = np.lexsort((values, strata))
        changes = (np.diff(values[order]) != 0) | (np.diff(strata[order]) != 0)
        starts = np.flatnonzero(np.append(True, changes))
        # A tie is a run of equal values in a stratum. Scores are centred ranks in (-1/2, 1/2).
        self._tie_sizes = np.diff(starts, append=len(values))
        self._tie_strata = strata[order][starts]
        before = starts - (np.cumsum(self._sizes) - self._sizes)[self._tie_strata]
        ranks = before + (self._tie_sizes + 1) / 2
        self._tie_scores = ranks / (self._sizes[self._tie_strata] + 1) - 0.5
        self._scores = np.empty(len(values))
        self._scores[order] = np.repeat(self._tie_scores, self._tie_sizes)
        self._totals = self._add_up(np.arange(len(values)))
        self._has_large_ties = bool((self._tie_sizes > self._sizes[self._tie_strata] / 4).any())

    def evidence(self, truth: Mask, among: Mask | None = None) -> float:
        """Return the signed z**2 / 2: about -log p, quick, and only for choosing."""
        excess, variance, _ = self._moments(truth, among)
        return excess * abs(excess) / (2 * variance) if variance else 0.0

    def log_p(self, truth: Mask) -> float:
        """Return the log of a bound on the two-sided p-value."""
        excess, variance, true = self._moments(truth, None)
        if not variance or not excess:
            return 0.0
        tilt = excess / variance
        best = self._log_mgf(tilt, true) - tilt * excess
        for stride in (_STRIDE, 1 / _STRIDE):
            for _ in range(12):
                bound = self._log_mgf(tilt * stride, true) - tilt * stride * excess
                if bound >= best:
                    break
                tilt, best = tilt * stride, bound
        return min(math.log(2) + best, 0.0)

    def _moments(self, truth: Mask, among: Mask | None) -> tuple[float, float, Floats]:
        """Return the statistic less its mean, its variance, and each stratum's true rows."""
        n, sums, squares = self._totals if among is None else self._add_up(np.flatnonzero(among))
        rows = np.flatnonzero(truth if among is None else truth & among)
        true = np.bincount(self._strata[rows], minlength=len(n)).astype(np.float64)
        means = sums / np.maximum(n, 1)
        spread = true * (n - true) / np.maximum(n * (n - 1), 1)
        variance = float(spread @ (squares - sums * means))
        return float(self._scores[rows].sum() - true @ means), variance * (variance > 1e-12), true

    def _add_up(self, rows: Ints) -> list[Floats]:
        """Return each stratum's count of these rows, their scores' sum, and their squares' sum."""
        strata, scores = self._strata[rows], self._scores[rows]
        sums = (np.bincount(strata, each, len(self._sizes)) for each in (None, scores, scores**2))
        return [values.astype(np.float64) for values in sums]

    def _log_mgf(self, tilt: float, true: Floats) -> float:
        n = self._sizes
        fewer = np.minimum(true, n - true).astype(np.int64)
        strata = np.repeat(np.arange(len(n)), fewer)
        steps = np.arange(len(strata)) - (np.cumsum(fewer) - fewer)[strata] + 1
        scale = (abs(tilt) / (n + 1))[strata]
        terms = _log_sinch(scale * ((n - fewer)[strata] + steps)) - _log_sinch(scale * steps)
        bounds = np.bincount(strata, terms, len(n))
        for signed, drawn in ((tilt, true), (-tilt, n - true)) if self._has_large_ties else ():
            powers = signed * self._tie_scores
            peaks = np.full(len(n), -np.inf)
            np.maximum.at(peaks, self._tie_strata, powers)
            powers = self._tie_sizes * np.exp(powers - peaks[self._tie_strata])
            means = np.bincount(self._tie_strata, powers, len(n)) / n
            bounds = np.minimum(bounds, drawn * (peaks + np.log(means)))
        return float(bounds.sum())


def _log_sinch(x: Floats) -> Floats:
    """Return log(sinh(x/2) / (x/2)), the log MGF of a centred uniform variable, for x > 0."""
    return x / 2 + np.log(-np.expm1(-x) / x)
