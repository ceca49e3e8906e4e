"""A formula's score from weighted sums, and an interval for it."""

from typing import Literal

import numpy as np

from corrviz.bits import Floats, Mask
from corrviz.statistics.units import Units

Score = Literal["balanced", "coefficient", "phi"]

_DRAWS = 2_000
_MOST_BLOCKS = 1_000


def score_from_sums(sums: Floats, score: Score, numeric: bool) -> Floats:
    """Score the weighted sums of 1, f, y, f*y and y*y, which run down the first axis.

    ``f`` is the formula as 0 or 1, and so is a two-class ``y``. A constant formula has phi 0.
    """
    total, true, y, both, squares = sums
    if score == "coefficient":
        return (total - 2 * (true + y - 2 * both)) / total
    excess, y_spread = both * total - true * y, squares * total - y * y
    with np.errstate(divide="ignore", invalid="ignore"):
        if score == "phi":
            spread = true * (total - true)
            return np.where(spread > 0, np.clip(excess / np.sqrt(spread * y_spread), -1, 1), 0.0)
        return np.clip(excess / (total * np.sqrt(y_spread) if numeric else y_spread), -1, 1)


def score_interval(
    truth: Mask, y: Floats, units: Units, score: Score, numeric: bool, seed: int
) -> tuple[float, float, float]:
    """Return the score and its 95% interval by the Bayesian bootstrap; NaN if `y` is constant.

    Two-class targets get half a row in each cell (Jeffreys' prior), so that an empty cell does
    not make the interval a point. Long tables are resampled in random blocks of units.
    """
    if len(y) == 0 or y.min() == y.max():
        return np.nan, np.nan, np.nan
    random = np.random.default_rng(seed)
    terms = _terms(truth, y - y.mean() if numeric else y) * units.weight
    by_unit = np.array([units.each(term) for term in terms])
    if units.copies is None:
        blocks = random.permutation(by_unit.shape[1]) % _MOST_BLOCKS
        in_blocks = np.array([np.bincount(blocks, term) for term in by_unit])
        draws = in_blocks @ random.exponential(size=(in_blocks.shape[1], _DRAWS))
    else:  # the exponential weights of a row's copies add up to a gamma
        draws = np.array([by_unit @ random.gamma(units.copies) for _ in range(_DRAWS)]).T
    if not numeric:
        cells = _terms(np.array([False, False, True, True]), np.array([0.0, 1.0, 0.0, 1.0]))
        n_rows = len(y) if units.counts is None else units.counts.sum()
        draws += units.weight.sum() / n_rows * cells @ random.gamma(0.5, size=(4, _DRAWS))
    own = float(score_from_sums(terms.sum(axis=1), score, numeric))
    low, high = np.quantile(score_from_sums(draws, score, numeric), [0.025, 0.975])
    return own, min(float(low), own), max(float(high), own)


def _terms(truth: Mask, y: Floats) -> Floats:
    return np.array([np.ones(len(y)), truth, y, truth * y, y * y])


def rank_correlation(first: Floats, second: Floats) -> float:
    """Return Spearman's correlation on the rows that have both numbers; NaN if one is constant."""
    both = ~(np.isnan(first) | np.isnan(second))
    a, b = (_centred_ranks(each[both]) for each in (first, second))
    spread = np.linalg.norm(a) * np.linalg.norm(b)
    return float(a @ b / spread) if spread else np.nan


def _centred_ranks(numbers: Floats) -> Floats:
    _, codes, sizes = np.unique(numbers, return_inverse=True, return_counts=True)
    return np.asarray(np.cumsum(sizes) - (sizes + len(numbers)) / 2)[codes]
