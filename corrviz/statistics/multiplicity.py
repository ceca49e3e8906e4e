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

import numpy as np
from scipy.special import gammaln

from corrviz.bits import Floats

ALPHA = 0.05  # a finding is significant below this


class Multiplicity:
    """`candidates` says, for each column, how many conditions it could have yielded."""

    def __init__(self, candidates: Iterable[int]) -> None:
        self._columns = Counter(count for count in candidates if count)
        self._log_totals = np.zeros(1)

    def log_factor(self, candidates: Sequence[int], variants: int) -> float:
        """Return the log factor for a formula.

        `candidates` has the count of each of its conditions' columns, and `variants` is how many
        formulas (types, negations, classes) one set of that many conditions stands for.
        """
        order = len(candidates)
        if order == 0:
            return math.inf
        if order >= len(self._log_totals):
            self._log_totals = self._sum_shares(2 * order + 8)
        own = sum(math.log(count) for count in candidates)
        return math.log(order * (order + 1) * variants) + self._log_totals[order] + own

    def log_choices(self, candidates: int) -> float:
        """Return the log factor for choosing one condition, from a column with this many."""
        return math.log(self._columns.total() * candidates)

    def _sum_shares(self, size: int) -> Floats:
        """Return, by order, the log sum over all sets of conditions of their shares' product."""
        totals = np.append(0.0, np.full(size - 1, -np.inf))
        for count, columns in self._columns.items():
            n = count * columns
            taken = np.arange(min(n + 1, size))
            ways = gammaln(n + 1) - gammaln(taken + 1) - gammaln(n - taken + 1)
            before, totals = totals, np.full(size, -np.inf)
            for k, term in enumerate(ways - taken * math.log(count)):
                totals[k:] = np.logaddexp(totals[k:], before[: size - k] + term)
        return totals
