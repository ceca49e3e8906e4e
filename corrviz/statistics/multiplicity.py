"""What a p-value must be multiplied by, for having come out of a search.

This is Bonferroni's correction with unequal shares, fixed before the target is seen. Order ``d``
gets ``1 / (d (d + 1))`` of the whole, and these add up to 1. Within an order every column counts
alike and divides its share among all the conditions that it could have yielded, so that one
column with 5,000 possible cuts does not tax the formulas that leave it alone. With one condition
per column the factor is simply ``d (d + 1)`` times the number of formulas of that order.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np
from scipy.special import gammaln, xlogy

ALPHA = 0.05  # a finding is significant below this
_ORDERS_AT_ONCE = 24


class Multiplicity:
    """`candidates` says, for each column, how many conditions it could have yielded.

    There are `extra` further shares, each as large as a column's, for sets and ranges. They may be
    divided in any way.
    """

    def __init__(self, candidates: Iterable[int], extra: int = 0) -> None:
        self._columns, self._extra = Counter(count for count in candidates if count), extra
        self._log_totals = [0.0]

    def log_factor(self, log_rivals: Sequence[float], variants: int) -> float:
        """Return the log factor for a formula.

        `log_rivals` has the log of what each of its conditions divides its share by. `variants` is
        how many formulas (types, negations, classes) one set of that many conditions stands for.
        """
        order = len(log_rivals)
        if order == 0:
            return math.inf
        if order >= len(self._log_totals):
            size = max(2 * order, _ORDERS_AT_ONCE)
            self._log_totals = _sum_shares(tuple(self._columns.items()), self._extra, size)
        own = sum(log_rivals)
        return math.log(order * (order + 1) * variants) + self._log_totals[order] + own

    def log_choices(self, log_rivals: float) -> float:
        """Return the log factor for choosing one condition, with this many rivals in its column."""
        return math.log(self._columns.total()) + log_rivals


@lru_cache(maxsize=16)  # each class and each shuffle asks the same
def _sum_shares(columns: tuple[tuple[int, int], ...], extra: int, size: int) -> list[float]:
    """Return, by order, the log sum over all sets of conditions of their shares' product.

    `columns` has each number of candidates, with how many columns have that number.
    """
    # However the extra shares are divided, their products of d sum to extra**d / d! at most.
    totals = xlogy(np.arange(size), extra) - gammaln(np.arange(size) + 1)
    for count, n_columns in columns:
        n = count * n_columns
        taken = np.arange(min(n + 1, size))
        ways = gammaln(n + 1) - gammaln(taken + 1) - gammaln(n - taken + 1)
        before, totals = totals, np.full(size, -np.inf)
        for k, term in enumerate(ways - taken * math.log(count)):
            totals[k:] = np.logaddexp(totals[k:], before[: size - k] + term)
    return list(map(float, totals))
