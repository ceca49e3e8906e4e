"""Is a formula associated with a two-class target, within strata? Fisher's test, extended.

With every stratum's margins fixed, the positives among the formula's rows are a sum of
hypergeometric counts. One stratum gives Fisher's exact test.
"""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from corrviz.bits import Floats, Ints, Mask, pack

_MOST_LOG_ODDS = 14.0  # stands in for an infinite odds ratio
_MOST_PACKED = 8  # strata
_MOST_DIRECT = 10**6  # products in a convolution; beyond that the FFT is quicker
_REACH = 10  # standard deviations of a distribution that are summed; the rest is under 1e-20


class CountTest:
    """Tests formulas against one two-class target and one division into strata.

    `counts` says how many copies each row stands for.
    """

    def __init__(self, labels: Mask, strata: Ints, counts: Floats | None = None) -> None:
        self._cells, self._size = 4 * strata + 2 * labels, 4 * (int(strata.max(initial=0)) + 1)
        self._counts = counts
        self._packed = None  # the rows of each stratum and label, while popcounts are quicker
        if self._size <= 4 * _MOST_PACKED and counts is None:
            self._packed = np.array([pack(self._cells == at) for at in range(0, self._size, 2)])

    def evidence(self, truth: Mask, among: Mask | None = None) -> float:
        """Return the signed log likelihood ratio: about -log p, quick, and only for choosing."""
        counts = self._count(truth, among)
        if counts.size == 4:  # the usual case, in which plain numbers are ten times quicker
            return _log_likelihood_ratio(*counts.ravel().tolist())
        tables = _varying(counts)
        side = _side(tables)
        if not side:
            return 0.0
        if len(tables) == 1:
            return _log_likelihood_ratio(*tables.ravel().tolist())
        tables = tables if side > 0 else tables[:, :, ::-1]
        n = tables.sum(axis=(1, 2))
        agree = (tables[:, 1, 1] * tables[:, 0, 0] / n).sum()
        disagree = (tables[:, 1, 0] * tables[:, 0, 1] / n).sum()
        # Mantel and Haenszel's odds ratio is close to the most likely one.
        log_odds = min(math.log(agree / disagree) if disagree else math.inf, _MOST_LOG_ODDS)
        ratios = _expected(tables, log_odds) / _expected(tables, 0.0)
        return side * max(float((tables * np.log(ratios)).sum()), 0.0)

    def log_p(self, truth: Mask) -> float:
        """Return the log of the two-sided p-value: twice the smaller exact tail."""
        tables = _varying(self._count(truth, None))
        side = _side(tables)
        if not side:
            return 0.0
        tables = tables if side > 0 else tables[:, :, ::-1]
        return min(math.log(2) + _log_upper_tail(np.ascontiguousarray(tables).tobytes()), 0.0)

    def _count(self, truth: Mask, among: Mask | None) -> NDArray[Any]:
        """Return counts by stratum, label and truth, in that order."""
        if self._packed is None:
            rows = slice(None) if among is None else among
            copies = None if self._counts is None else self._counts[rows]
            return np.bincount((self._cells + truth)[rows], copies, self._size)
        groups, true = self._packed if among is None else self._packed & pack(among), pack(truth)
        return np.bitwise_count(groups[:, None] & [~true, true]).sum(axis=2)


def _varying(counts: NDArray[Any]) -> Floats:
    """Return tables of (stratum, label, truth), for the strata in which both vary."""
    tables = counts.reshape(-1, 2, 2).astype(np.float64)
    return tables[tables.sum(axis=1).all(axis=1) & tables.sum(axis=2).all(axis=1)]


def _log_likelihood_ratio(a: float, b: float, c: float, d: float) -> float:
    """Return half the G statistic of one table, whose rows are (a, b) and (c, d), with its sign."""
    cells = (a, a + b, a + c), (b, a + b, b + d), (c, c + d, a + c), (d, c + d, b + d)
    n, excess = a + b + c + d, a * d - b * c
    if abs(excess) <= 1e-9 * n:
        return 0.0
    size = sum([x * math.log(x * n / (row * column)) for x, row, column in cells if x])
    return math.copysign(max(size, 0.0), excess)


def _margins(tables: Floats) -> tuple[Floats, Floats, Floats]:
    """Return each stratum's rows, positive rows and true rows."""
    return tables.sum(axis=(1, 2)), tables[:, 1].sum(axis=1), tables[:, :, 1].sum(axis=1)


def _side(tables: Floats) -> int:
    n, positive, true = _margins(tables)
    excess = float((tables[:, 1, 1] - positive * true / n).sum())
    return 0 if abs(excess) < 1e-9 else 1 if excess > 0 else -1


def _expected(tables: Floats, log_odds: float) -> Floats:
    """Return the tables with these margins and this odds ratio, 1 or more."""
    n, positive, true = _margins(tables)
    odds = math.exp(log_odds)
    middle = (odds - 1) * (true + positive) + n
    root = np.sqrt(np.maximum(middle**2 - 4 * (odds - 1) * odds * true * positive, 0))
    both = 2 * odds * true * positive / (middle + root)
    cells = np.stack([n - true - positive + both, true - both, positive - both, both], axis=1)
    return np.maximum(cells, 1e-12).reshape(-1, 2, 2)


@lru_cache(maxsize=4096)
def _log_upper_tail(counts: bytes) -> float:
    """Return the log chance of at least this many true positives.

    The distributions are tilted until their sum centres on the count observed, convolved there,
    and tilted back. Any tilt gives the same tail; this one keeps its terms from underflowing.
    """
    tables = np.frombuffer(counts).reshape(-1, 2, 2)
    observed, tilt = tables[:, 1, 1].sum(), 0.0
    if len(tables) == 1:  # no convolution, so no tilt: the terms only fall from here
        centres = tables + 0.5
    else:
        low, high = 0.0, _MOST_LOG_ODDS
        for _ in range(16):
            tilt = (low + high) / 2
            centres = _expected(tables, tilt)
            low, high = (tilt, high) if centres[:, 1, 1].sum() < observed - 0.5 else (low, tilt)
    reaches = _REACH * (1 + (1 / centres).sum(axis=(1, 2)) ** -0.5)
    log_scale, least, chances = 0.0, 0.0, np.ones(1)
    for n, positive, true, centre, reach in zip(
        *_margins(tables), centres[:, 1, 1], reaches, strict=True
    ):
        first = max(true + positive - n, 0, math.floor(centre - reach))
        if len(tables) == 1:
            first = observed
        both = np.arange(first, min(true, positive, math.ceil(centre + reach)) + 1)
        cells = both, true - both, positive - both, n - true - positive + both
        terms = tilt * both - gammaln(np.array(cells) + 1).sum(axis=0)
        margins = sum(math.lgamma(m + 1) for m in (true, n - true, positive, n - positive))
        weights = np.exp(terms - terms.max())
        log_scale += margins - math.lgamma(n + 1) + terms.max() + math.log(weights.sum())
        chances, least = _convolve(chances, weights / weights.sum()), least + first
    tail = chances[int(observed - least) :]
    return log_scale - tilt * observed + math.log(tail @ np.exp(-tilt * np.arange(len(tail))))


def _convolve(first: Floats, second: Floats) -> Floats:
    if len(first) * len(second) <= _MOST_DIRECT or min(len(first), len(second)) < 100:
        return np.convolve(first, second)
    # Its rounding errors are relative to the largest term, which the tilt puts where it matters.
    size = len(first) + len(second) - 1
    padded = 1 << size.bit_length()
    return np.fft.irfft(np.fft.rfft(first, padded) * np.fft.rfft(second, padded), padded)[:size]
