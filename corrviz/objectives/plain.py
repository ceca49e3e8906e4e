"""The two plain questions: where is a class commoner, and where is a number larger?"""

import math
from functools import cached_property

import numpy as np

from corrviz.bits import Floats
from corrviz.objectives.base import AssociationTest, Objective
from corrviz.statistics.counts import CountTest
from corrviz.statistics.ranks import RankTest
from corrviz.statistics.strata import Strata


class ClassRate(Objective):
    """One class against the rest."""

    numeric = False

    def test(self, strata: Strata | None = None) -> AssociationTest:
        return CountTest(self.values > 0, (strata or Strata.single(len(self.values))).rows)

    def fit(self, strata: Strata) -> Floats:
        return strata.logistic_fit(self.y, self.weight)


class Mean(Objective):
    """A numeric target."""

    numeric = True

    @cached_property
    def y(self) -> Floats:
        """The values less one of them and scaled to 1, so that their squares keep precision."""
        shifted = self.values - np.quantile(self.values, 0.5, method="lower")
        return np.ldexp(shifted, -math.frexp(np.abs(shifted).max())[1])

    def test(self, strata: Strata | None = None) -> AssociationTest:
        return RankTest(self.y, (strata or Strata.single(len(self.values))).rows)

    def fit(self, strata: Strata) -> Floats:
        return strata.linear_fit(self.y, self.weight)
