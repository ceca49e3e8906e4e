"""Drake & Ventura's paired random permutation test, for two learners scored on the same rows."""

import numpy as np

from corrviz.bits import Floats

PERMUTATIONS = 100_000
_MOST_UNITS = 100


def paired_p_value(differences: Floats, *, seed: int = 0) -> float:
    """Return how often swapping the learners within pairs gives as large a total difference.

    It is two-sided, and counts the observed arrangement, so it is never 0.

    >>> round(paired_p_value(np.ones(4)), 2)  # 2 of the 16 arrangements
    0.12
    """
    sizes, counts = np.unique(np.abs(differences[differences != 0]), return_counts=True)
    if len(sizes) > _MOST_UNITS:
        # Swapping whole blocks of pairs is as valid a test, and its cost does not grow with them.
        blocks = np.bincount(np.arange(len(differences)) % _MOST_UNITS, differences)
        sizes, counts = np.abs(blocks), np.ones(_MOST_UNITS, int)
    random = np.random.default_rng(seed)
    totals = np.zeros(PERMUTATIONS)
    for size, count in zip(sizes, counts, strict=True):
        # Among pairs that differ by the same amount, only how many are swapped matters.
        totals += size * (count - 2 * random.binomial(count, 0.5, PERMUTATIONS))
    as_large = np.abs(totals) >= abs(differences.sum()) - 1e-9 * (sizes @ counts)
    return (1 + int(as_large.sum())) / (1 + PERMUTATIONS)
