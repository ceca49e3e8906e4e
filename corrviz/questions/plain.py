"""The two plain questions: where is a class commoner, and where is a number larger?"""

import math
from functools import cached_property

import numpy as np

from corrviz.bits import Floats, Ints, Mask
from corrviz.questions.base import AssociationTest, Question
from corrviz.questions.words import amount
from corrviz.statistics.counts import CountTest
from corrviz.statistics.intervals import difference, wilson
from corrviz.statistics.means import MeanTest
from corrviz.statistics.projection import Projection
from corrviz.statistics.robust import Effect
from corrviz.statistics.strata import Strata

_SKEWED = 1.0  # the skewness beyond which a mean misleads about the typical row


class ClassRate(Question):
    """One class against the rest."""

    is_plain = True

    @property
    def effect_name(self) -> str:
        return "difference in rates"

    def test(self, strata: Strata | None = None) -> AssociationTest:
        cells = self._cells(strata)
        if self._is_countable(cells):
            return CountTest(self._is_case, cells, self.counts)
        return MeanTest(self.values, Projection(self.units, cells))

    def effect(self, truth: Mask, strata: Strata | None = None) -> Effect:
        if self.units.groups is not None or (strata is not None and strata.rows.any()):
            test = MeanTest(self.values, Projection(self.units, self._cells(strata)))
            return test.effect(truth, is_rate=True).within(1.0)
        return difference(self._estimate(truth), self._estimate(~truth))

    def unexplained(self, strata: Strata, interactions: bool) -> Floats:
        if interactions:
            return super().unexplained(strata, interactions)
        return self.y - strata.logistic_fit(self.y, self.weight, self.n_rows)[strata.rows]

    def _estimate(self, rows: Mask) -> Effect:
        """Plain rows need only counting, which matters when thousands of findings are listed."""
        n_rows = int(np.count_nonzero(rows))
        design = self.sample_weight, self.counts, self.units.groups
        if not n_rows or any(part is not None for part in design):
            return super()._estimate(rows)
        return wilson(int(np.count_nonzero(rows & self._is_case)) / n_rows, n_rows)

    @cached_property
    def _is_case(self) -> Mask:
        return self.values > 0


class Mean(Question):
    """A numeric target."""

    is_plain = True

    @property
    def y(self) -> Floats:
        return self._standard[0]

    @property
    def effect_name(self) -> str:
        return "difference in means"

    def test(self, strata: Strata | None = None) -> MeanTest:
        return MeanTest(self.y, Projection(self.units, self._cells(strata)))

    def effect(self, truth: Mask, strata: Strata | None = None) -> Effect:
        return self.test(strata).effect(truth, is_rate=False).times(self._standard[1])

    def details(self, truth: Mask) -> dict[str, float]:
        """Return the median on each side, if the target is skewed."""
        if not self._is_skewed:
            return {}
        return {"median_true": self._median(truth), "median_false": self._median(~truth)}

    def sentence(self, details: dict[str, float]) -> str | None:
        if not details:
            return None
        return (
            f"The median is {amount(details['median_true'])} against "
            f"{amount(details['median_false'])} otherwise. The target is skewed, so a few rows "
            "weigh heavily in its means, which are what is tested."
        )

    @cached_property
    def _is_skewed(self) -> bool:
        centred = self.y - np.average(self.y, weights=self.weight)
        second, third = (np.average(centred**power, weights=self.weight) for power in (2, 3))
        return bool(abs(third) > _SKEWED * second**1.5)

    @cached_property
    def _in_order(self) -> Ints:
        return np.argsort(self.values)

    def _median(self, side: Mask) -> float:
        rows = self._in_order[side[self._in_order]]
        if not len(rows):
            return math.nan
        below = np.cumsum(self.weight[rows])
        # Where the weight divides evenly, the median is halfway between two values.
        middle = np.searchsorted(below, below[-1] / 2 * np.array([1 - 1e-13, 1 + 1e-13]))
        return float(self.values[rows[middle]].mean())
