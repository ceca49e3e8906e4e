"""For whom does a randomised treatment work better, or worse?"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from corrviz.bits import Floats, Ints, Mask
from corrviz.questions.base import Measures, Question
from corrviz.questions.plain import ClassRate, Mean
from corrviz.questions.words import amount, points, with_interval
from corrviz.statistics.means import InteractionTest, is_rounding
from corrviz.statistics.projection import Projection
from corrviz.statistics.robust import UNKNOWN, Effect
from corrviz.statistics.scores import Score
from corrviz.statistics.strata import Strata
from corrviz.statistics.units import renumber


@dataclass(frozen=True, eq=False, kw_only=True)
class Treatment(Question):
    """A target in two randomised arms.

    Attributes
    ----------
    treated
        Which rows are in the treated arm.
    arms
        The names of the other arm and of the treated one.
    """

    treated: Mask
    arms: tuple[str, str]

    @cached_property
    def y(self) -> Floats:
        """A value whose mean on any rows estimates how much more the treatment does there."""
        return self._contrast(self._known(None))

    @property
    def effect_name(self) -> str:
        return "difference in treatment effects"

    @property
    def varies(self) -> bool:
        """Whether there are two arms, and the target varies within one."""
        return super().varies and self.treated.any() != self.treated.all() and bool(self.y.any())

    @property
    def blocks(self) -> Ints:
        """The arms, so that a shuffle leaves every row in its own."""
        return self.treated.astype(np.int64)

    def test(self, strata: Strata | None = None) -> InteractionTest:
        return InteractionTest(self._standard[0], self._known(strata), self.treated)

    def effect(self, truth: Mask, strata: Strata | None = None) -> Effect:
        return self.test(strata).effect(truth, not self.numeric).times(self._standard[1])

    def measure(self, truth: Mask, score: Score) -> Measures:
        """Give the scores the effect's sign.

        The two can disagree where a formula that predicts the target fell unevenly into the arms.
        """
        measures = super().measure(truth, score)
        sign = self._own_test.difference(truth) or measures.phi
        return measures._replace(
            score=math.copysign(measures.score, sign), phi=math.copysign(measures.phi, sign)
        )

    def unexplained(self, strata: Strata, interactions: bool) -> Floats:
        """Return `y` with each stratum's own mean in each arm taken out, as the test has."""
        return self._contrast(self._known(strata))

    def explained(self, strata: Strata) -> bool:
        return not self.unexplained(strata, True).any()

    def effect_among(self, rows: Mask) -> Effect:
        """Return the treated arm's rate or mean less the other's, on some of the rows."""
        at = np.flatnonzero(rows)
        if not len(at):
            return UNKNOWN
        part = self.take(at)
        plain = (Mean if self.numeric else ClassRate)(
            part.positive, part.values, part.sample_weight, part.counts, part.groups
        )
        return plain.effect(part.treated)

    def details(self, truth: Mask) -> dict[str, float]:
        """Return the treatment's effect on each side of the formula, with intervals."""
        inside = with_interval("effect_true", self.effect_among(truth))
        return inside | with_interval("effect_false", self.effect_among(~truth))

    def sentence(self, details: dict[str, float]) -> str | None:
        if math.isnan(details["effect_true"] + details["effect_false"]):
            return "One side has rows of only one arm, so the effects cannot be compared."
        what, unit = ("mean", "") if self.numeric else ("rate", " points")

        def said(name: str) -> str:
            figures = (details[name + end] for end in ("", "_low", "_high"))
            value, low, high = (amount(x, "+") if self.numeric else points(x) for x in figures)
            return f"{value}{unit} (95% interval {low} to {high})"

        return (
            f"Compared with {self.arms[0]}, {self.arms[1]} changes the {what} by "
            f"{said('effect_true')} on these rows, and by {said('effect_false')} on the others."
        )

    @cached_property
    def _own_test(self) -> InteractionTest:
        return self.test()

    def _known(self, strata: Strata | None) -> Projection:
        return Projection(self.units, renumber(2 * self._cells(strata) + self.treated))

    def _contrast(self, known: Projection) -> Floats:
        """Return the residuals times the centred arm."""
        values = self._standard[0]
        residuals = known.residuals(values)
        if is_rounding(residuals, values, self.weight):
            return np.zeros(len(values))
        return residuals * (self.treated - np.average(self.treated, weights=self.weight))
