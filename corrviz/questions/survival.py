"""Where does an event come sooner, when some rows were not watched until it came?"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from corrviz.bits import Floats, Ints, Mask
from corrviz.questions.base import Question
from corrviz.questions.words import amount, with_interval
from corrviz.statistics.hazards import Curve, HazardTest, kaplan_meier
from corrviz.statistics.robust import Effect
from corrviz.statistics.strata import Strata

__all__ = ["Curve", "Survival"]


@dataclass(frozen=True, eq=False, kw_only=True)
class Survival(Question):
    """Time to an event. `values` is 1 where the event was seen, at the row's entry in `times`."""

    times: Floats

    @cached_property
    def y(self) -> Floats:
        """Each row's event less the hazard that it was exposed to."""
        return self.test().residuals

    @property
    def effect_name(self) -> str:
        return "log hazard ratio"

    @property
    def varies(self) -> bool:
        """Whether some event was seen while a row that outlasted it was watched."""
        return bool(self.values.any() and np.abs(self.y).max() > 1e-9)

    def test(self, strata: Strata | None = None) -> HazardTest:
        is_plain = not self.is_weighted and self.units.groups is None
        return HazardTest(self.values, self._ranks, self.units, self._cells(strata), is_plain)

    def effect(self, truth: Mask, strata: Strata | None = None) -> Effect:
        return self.test(strata).effect(truth)

    def unexplained(self, strata: Strata, interactions: bool) -> Floats:
        """Return the residuals from a hazard of its own for each stratum, as the test has."""
        return self.test(strata).residuals

    def explained(self, strata: Strata) -> bool:
        return bool(np.abs(self.test(strata).residuals).max() <= 1e-9)

    def details(self, truth: Mask) -> dict[str, float]:
        """Return the hazard ratio with its interval."""
        return with_interval("hazard_ratio", Effect(*np.exp(self.effect(truth)).tolist()))

    def sentence(self, details: dict[str, float]) -> str | None:
        ratio, low, high = (details[f"hazard_ratio{end}"] for end in ("", "_low", "_high"))
        if math.isnan(ratio):
            return None
        return (
            f"At any one time the event is {amount(ratio)} times as likely for these rows as for "
            f"the others (the hazard ratio; 95% interval {amount(low)} to {amount(high)})."
        )

    def curve(self, rows: Mask) -> Curve:
        """Return the Kaplan-Meier curve of some rows.

        Parameters
        ----------
        rows
            Which of the rows searched to follow, such as those where a formula is true.

        Returns
        -------
        Curve
            The times, the share without an event from each of them on, and the rows at risk.

        Examples
        --------
        >>> churn = Survival("Yes", np.array([1.0, 0.0, 1.0]), times=np.array([2.0, 3.0, 5.0]))
        >>> churn.curve(np.ones(3, bool)).survival.round(2).tolist()
        [1.0, 0.67, 0.67, 0.0]
        """
        return kaplan_meier(self.times[rows], self.values[rows], self.weight[rows])

    @cached_property
    def _ranks(self) -> Ints:
        return np.unique(self.times, return_inverse=True)[1]
