"""For whom does a randomised treatment work better, or worse?"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from corrviz.bits import Floats, Ints, Mask, unpack
from corrviz.cells.text import spell
from corrviz.encoding import Encoded
from corrviz.errors import CorrvizError, Mention, Message
from corrviz.questions.base import AssociationTest, Measures, Question
from corrviz.questions.labels import Labels, find_baseline
from corrviz.questions.plain import ClassRate, Mean
from corrviz.questions.roles import Roles
from corrviz.questions.words import amount, points, with_interval
from corrviz.record import Rate, Subject
from corrviz.statistics.means import InteractionTest, is_rounding
from corrviz.statistics.projection import Projection
from corrviz.statistics.robust import UNKNOWN, Effect
from corrviz.statistics.scales import Scale
from corrviz.statistics.scores import Score
from corrviz.statistics.strata import Strata
from corrviz.statistics.units import renumber

_UNEVEN = 0.01  # the p-value, corrected for all conditions, at which arms look unequal
_CHUNK = 2**22  # cells unpacked at a time
MAX_ARMS = 20  # each is a search of its own


@dataclass(frozen=True, eq=False, kw_only=True)
class Treatment(Question):
    """One randomised arm against the baseline.

    The rows of any other arms stay, so that every arm is searched on the same bits. They take no
    part in `y`, the tests or the effects.

    Attributes
    ----------
    assigned
        The number of each row's arm.
    pair, arms
        The numbers and the names of the baseline and of the treated arm.
    """

    assigned: Ints
    pair: tuple[int, int] = (0, 1)
    arms: tuple[str, str]
    needs, accepts = ("treatment",), ("baseline",)

    @classmethod
    def keep_rows(cls, roles: Roles) -> None:
        roles.require("treatment")

    @classmethod
    def pose(cls, roles: Roles, plain: list[Question]) -> list[Question]:
        arms = Labels.read(roles.column("treatment"))
        if not 2 <= len(arms) <= MAX_ARMS:
            fault = f" needs from 2 to {MAX_ARMS} arms, but has {len(arms):,}. "
            remedy = "Name the column that says which arm each row was assigned to."
            raise CorrvizError(Message(Mention("treatment", arms.name), fault, remedy))
        question = f"Which arm of {arms.name!r} is the control?"
        base = find_baseline(arms, roles.options.baseline, "treatment", question)
        roles.decided["baseline"] = arms.labels[base]
        roles.doubt_codes(arms.cells)
        names = [f"{arms.name} = {spell(label)}" for label in arms.labels]
        others = [code for code in range(len(arms)) if code != base]
        roles.notes.append(
            f"Effects are of {' and of '.join(names[code] for code in others)} against "
            f"{names[base]}, which are assumed to have been assigned at random. If they were "
            "not, a difference may not be the treatment's doing."
        )
        return [
            cls.like(
                question,
                arm=arms.labels[code],
                assigned=arms.codes,
                pair=(base, code),
                arms=(names[base], names[code]),
            )
            for question in plain
            for code in others
        ]

    def doubts(self, encoded: Encoded) -> list[str]:
        """Test the condition that best predicts the arm."""
        rows, n_rows, n_conditions = self._compared, encoded.n_rows, len(encoded.conditions)
        arm = ClassRate.like(self, positive=True, values=self.treated * 1.0).take(rows)
        amounts = np.array([arm.signal("balanced")[0], arm.weight / arm.weight.sum()]).T
        strengths, step = [], max(_CHUNK // n_rows, 1)
        for first in range(0, n_conditions, step):
            bits = encoded.packed(range(first, min(first + step, n_conditions)))
            excess, share = (unpack(bits, n_rows)[:, rows] @ amounts).T
            strengths.append(excess**2 / np.maximum(share * (1 - share), 1e-12))
        best = int(np.argmax(np.concatenate(strengths)))
        truth = unpack(encoded.packed([best])[0], n_rows)[rows]
        if arm.test().log_p(truth) >= math.log(_UNEVEN / n_conditions):
            return []
        measures = arm.measure(truth, "balanced")
        return [
            f"The columns predict the arm: {measures.rate_true:.0%} of the rows with "
            f"{encoded.conditions[best]} have {self.arms[1]}, against {measures.rate_false:.0%} "
            "of the others. Either the treatment was not randomised, and the effects may be "
            "biased, or that column was recorded afterwards, and should be left out."
        ]

    @cached_property
    def treated(self) -> Mask:
        """Which rows are in the treated arm."""
        return np.asarray(self.assigned == self.pair[1])

    @cached_property
    def y(self) -> Floats:
        """A value whose mean on any rows estimates how much more the treatment does there."""
        return self._contrast(None)

    @property
    def effect_name(self) -> str:
        return "difference in treatment effects"

    @property
    def subject(self) -> Subject:
        return replace(super().subject, arms=self.arms, sides="effect")

    @property
    def scored(self) -> str:
        return f"the effect of {self.subject.comparison} on {super().scored}"

    @property
    def varies(self) -> bool:
        """Whether both arms have rows, and the target varies within one."""
        has_both = 0 < self.treated.sum() < len(self._compared)
        return bool(super().varies and has_both and self.y.any())

    @property
    def blocks(self) -> Ints:
        """The arms, so that a shuffle leaves every row in its own."""
        return self.assigned

    def test(self, strata: Strata | None = None) -> AssociationTest:
        return _OnRows(self._interaction(strata), self._compared)

    def effect(self, truth: Mask, strata: Strata | None = None) -> Effect:
        effect = self._interaction(strata).effect(truth[self._compared], not self.numeric)
        return effect.times(self._standard[1])

    def measure(self, truth: Mask, score: Score) -> Measures:
        """Give the scores the effect's sign.

        The two can disagree where a formula that predicts the target fell unevenly into the arms.
        """
        measures = super().measure(truth, score)
        sign = self._own_test.difference(truth[self._compared]) or measures.phi
        return measures._replace(
            score=math.copysign(measures.score, sign), phi=math.copysign(measures.phi, sign)
        )

    def scales(self) -> tuple[Scale, ...]:
        """Return only `y`, in the units of the treatment's effect: that is what is asked about."""
        weight, treated = self.weight[self._compared], self.treated[self._compared]
        share = np.average(treated, weights=weight)
        spread = share * (1 - share) * weight.sum() / self.weight.sum()
        overall = self.effect_among(np.ones(len(self.y), bool)).value
        return (Scale(self.y / spread, overall, self._standard[1]),)

    def unexplained(self, strata: Strata, interactions: bool) -> Floats:
        """Return `y` with each stratum's own mean in each arm taken out, as the test has."""
        return self._contrast(strata)

    def explained(self, strata: Strata) -> bool:
        return not self.unexplained(strata, True).any()

    def effect_among(self, rows: Mask) -> Effect:
        """Return the treated arm's rate or mean less the baseline's, on some of the rows."""
        at = self._compared[rows[self._compared]]
        if not len(at):
            return UNKNOWN
        return (Mean if self.numeric else ClassRate).like(self).take(at).effect(self.treated[at])

    def details(self, truth: Mask) -> dict[str, float]:
        """Return the treatment's effect on each side of the formula, with intervals."""
        inside = with_interval("effect_true", self.effect_among(truth))
        return inside | with_interval("effect_false", self.effect_among(~truth))

    def pictures(self, truth: Mask) -> dict[str, Any]:
        def rate(rows: Mask) -> Rate:
            return Rate(self.measure(rows, "phi").n_true, *self._estimate(rows))

        arms = (self.assigned == arm for arm in self.pair)
        rates = tuple((rate(arm & truth), rate(arm & ~truth)) for arm in arms)
        return super().pictures(truth) | {"arms": rates}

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
    def _compared(self) -> Ints:
        """The rows of the two arms."""
        return np.flatnonzero(np.isin(self.assigned, self.pair))

    @cached_property
    def _own_test(self) -> InteractionTest:
        return self._interaction(None)

    def _interaction(self, strata: Strata | None) -> InteractionTest:
        rows = self._compared
        return InteractionTest(self._standard[0][rows], self._known(strata), self.treated[rows])

    def _known(self, strata: Strata | None) -> Projection:
        cells = (2 * self._cells(strata) + self.treated)[self._compared]
        return Projection(self.units.take(self._compared), renumber(cells))

    def _contrast(self, strata: Strata | None) -> Floats:
        """Return the residuals times the centred arm."""
        rows, contrast = self._compared, np.zeros(len(self.values))
        values, weight, treated = self._standard[0][rows], self.weight[rows], self.treated[rows]
        residuals = self._known(strata).residuals(values)
        if not is_rounding(residuals, values, weight):
            contrast[rows] = residuals * (treated - np.average(treated, weights=weight))
        return contrast


class _OnRows(NamedTuple):
    """A test of some rows, which takes formulas on all of them."""

    test: AssociationTest
    rows: Ints

    def evidence(self, truth: Mask, among: Mask | None = None) -> float:
        return self.test.evidence(truth[self.rows], None if among is None else among[self.rows])

    def log_p(self, truth: Mask) -> float:
        return self.test.log_p(truth[self.rows])
