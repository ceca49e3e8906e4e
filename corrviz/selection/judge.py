"""What a formula is worth, and which of its parts fail to earn their place.

Its worth is its *net evidence*: the least that any of the tests finds, less a share for its length,
less its price.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from corrviz.bits import Mask
from corrviz.formula import OPERATORS, Formula, FormulaType
from corrviz.options.search import Options
from corrviz.questions.base import AssociationTest
from corrviz.selection.candidate import Candidate, is_xor
from corrviz.selection.gain import DECIMALS, Gain
from corrviz.selection.price import Price, shown_types
from corrviz.selection.readability import OR_MISSING, count_or_missing, readable_share
from corrviz.selection.reshape import Part
from corrviz.selection.sums import packed_sums

_PERFECT = 1 - 1e-9  # a correlation
_BEYOND_DOUBT = 15.0  # net evidence


class Verdict(NamedTuple):
    """A formula's net evidence, and the sign, evidence and correlation that the first test sees."""

    net: float
    sign: float
    own: float
    correlation: float


class Judge:
    """Weighs formulas by `tests`. The first is of the effect that a formula will be shown with.

    With `of_groups`, formulas that are beyond doubt compete on their fit. A test of groups then
    says little more than over how many groups a formula is spread, which even noise can raise.
    """

    n_short = 3  # of the short proposals, by their estimates, are tested in any case
    starts_from_singles = True  # whether a single condition can lead a climb anywhere

    def __init__(
        self,
        tests: Sequence[AssociationTest],
        gain: Gain,
        price: Price,
        options: Options,
        of_groups: bool = False,
    ) -> None:
        self.gain, self.price, self.options, self._of_groups = gain, price, options, of_groups
        self._tests, self._shown_types = tests, shown_types(options.types)
        self.verdicts: dict[Formula, Verdict] = {}

    def net(self, candidate: Candidate) -> float:
        """Return the net evidence; minus infinity if the options rule the formula out."""
        return self.weigh(candidate).net

    def preference(self, candidate: Candidate) -> tuple[bool, float]:
        """Return what ranks the shapes of one formula: having no exception, then the net evidence.

        Near a perfect fit a robust test's evidence is at its ceiling, and may even fall a little.
        """
        verdict = self.weigh(candidate)
        return verdict.net > 0 and verdict.correlation > _PERFECT, verdict.net

    def weigh(self, candidate: Candidate) -> Verdict:
        """Test a formula, once."""
        formula = candidate.formula
        if verdict := self.verdicts.get(formula):
            return verdict
        if not formula.order:
            return Verdict(-math.inf, 1, 0, 0)
        evidence = self._evidence(candidate)
        sign, sums = math.copysign(1, evidence[0]), self.gain.sums(candidate.packed).tolist()
        correlation = self.gain.correlation(sums)
        share = readable_share(formula, correlation > _PERFECT)
        price = self.price.of_formula(formula)
        net = min(sign * each for each in evidence) * share - price
        if self._of_groups and net > _BEYOND_DOUBT:
            net = _BEYOND_DOUBT + max(float(self.gain(np.array(sums), sign)) * share - price, 0)
        net = round(net - OR_MISSING * count_or_missing(formula), DECIMALS)
        type = formula.type if formula.order > 1 else None
        if not (self.gain.has_support(sums[2]) and self.allows(type, sign)):
            net = -math.inf
        verdict = self.verdicts[formula] = Verdict(net, sign, abs(evidence[0]) * share, correlation)
        return verdict

    def estimates(self, candidates: Sequence[Candidate]) -> Iterator[float]:
        """Yield about what `net` would return for each, more quickly."""
        if not candidates:
            return
        every_sum = packed_sums(np.array([each.packed for each in candidates]), self.gain.amounts)
        gains = np.where(every_sum[1] < 0, self.gain(every_sum, -1), self.gain(every_sum, 1))
        for each, sums, gain in zip(candidates, every_sum.T.tolist(), gains.tolist(), strict=True):
            share = readable_share(each.formula, self.gain.correlation(sums) > _PERFECT)
            yield gain * share - self.price.of_formula(each.formula)

    def is_hopeful(self, seed: Candidate) -> bool:
        """Tell whether a climb from here is worth its time. The best is wanted, however weak."""
        return True

    def plainest(self, candidate: Candidate) -> Candidate:
        """Return the plainest of the formulas that the tests cannot tell from this one."""
        return candidate

    def allows(self, type: FormulaType | None, sign: float) -> bool:
        """Tell whether the options can show such a formula, or a single condition for None."""
        options = self.options
        wanted = {"both": (1, -1), "positive": (1,), "negative": (-1,)}[options.direction]
        if type is None or type not in ("and", "or"):
            has_complement = options.negates and not (type and OPERATORS[type].part_type)
            return sign in wanted or has_complement
        shown = self._shown_types
        is_dual = options.negates and OPERATORS[type].dual in shown and -sign in wanted
        return is_dual or (type in shown and sign in wanted)

    def is_idle_part(self, candidate: Candidate, part: Part) -> bool:
        """Tell whether a member of a set, or an end of a range, fails to earn its place."""
        evidence = self._evidence_among(candidate, part.among)
        return evidence < part.hurdle or self.does_as_well(part.without, candidate)

    def does_as_well(self, simpler: Candidate, candidate: Candidate) -> bool:
        """Tell whether the longer formula fails to raise the evidence or the correlation."""
        less, whole = self.weigh(simpler), self.weigh(candidate)
        by_fit = self._of_groups and whole.net > _BEYOND_DOUBT
        has_no_less = less.net >= whole.net or (less.own >= whole.own and not by_fit)
        is_as_good = less.net > -math.inf and has_no_less
        return is_as_good or less.correlation >= whole.correlation * (1 - 1e-9)

    def decides(self, candidate: Candidate, position: int, simpler: Candidate) -> bool:
        """Tell whether a condition is significant on its rows, as the best of all conditions."""
        hurdle = self.price.of_condition(candidate.formula.conditions[position])
        if is_xor(candidate.formula):
            # It must hold up on both sides of the condition, or an AND says the same more simply.
            sides = candidate.holds(position), ~candidate.holds(position)
            return min(self._evidence_among(candidate, side) for side in sides) >= hurdle
        evidence = self._evidence_among(candidate, candidate.decided_by(position))
        # A test of a few rows' mean is cautious, since it must learn their spread from them alone.
        # So half the hurdle will do, if the whole formula gains all of it by the condition.
        gained = self.weigh(candidate).own - self.weigh(simpler).own
        return evidence >= hurdle or (gained >= hurdle and evidence >= hurdle / 2)

    def _evidence(self, candidate: Candidate) -> list[float]:
        return [test.evidence(candidate.truth) for test in self._tests]

    def _evidence_among(self, candidate: Candidate, rows: Mask) -> float:
        """Return the evidence on some rows, in the formula's own direction."""
        return self.weigh(candidate).sign * self._tests[0].evidence(candidate.truth, rows)
