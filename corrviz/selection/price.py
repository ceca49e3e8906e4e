"""What a formula pays for having been chosen from many, in the units of a log p-value."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from corrviz.bits import Floats
from corrviz.encoding import ColumnPlan, Encoded
from corrviz.formula import OPERATORS, TYPES, Condition, Formula, FormulaType
from corrviz.formula.operators import count_variants
from corrviz.statistics.multiplicity import ALPHA, Multiplicity


class Price:
    """The corrections for a search of `encoded` with these types, for so many classes.

    With `compound`, the search may also form sets and ranges. A column that has them gets a
    second share of the significance level, which they divide among themselves.
    """

    def __init__(
        self,
        encoded: Encoded,
        types: Sequence[FormulaType],
        negation: bool,
        n_classes: int,
        *,
        compound: bool = False,
    ) -> None:
        self._encoded, self._types, self._negation = encoded, types, negation
        self._n_classes, self.compound = n_classes, compound
        plans = [plan for plan in encoded.columns if plan.conditions]
        self._compound = {plan.name for plan in plans if compound and _has_compounds(plan)}
        self._multiplicity = Multiplicity((p.n_candidates for p in plans), len(self._compound))
        self._known: dict[Condition, float] = {}
        self._variants: dict[tuple[FormulaType, int, int], int] = {}

    def of_formula(self, formula: Formula) -> float:
        """Return the log of what the formula's p-value is multiplied by."""
        rivals = [self._log_rivals(condition) for condition in formula.distinct_conditions]
        if (shape := (formula.type, formula.order, len(rivals))) not in self._variants:
            self._variants[shape] = formula.variants(self._types, self._negation) * self._n_classes
        return self._multiplicity.log_factor(rivals, self._variants[shape])

    def of_condition(self, condition: Condition) -> float:
        """Return the evidence that the best of all conditions passes only rarely by chance."""
        return self._multiplicity.log_choices(self._log_rivals(condition)) - math.log(ALPHA)

    @cached_property
    def of_each_condition(self) -> Floats:
        """`of_condition` for all the conditions of the encoding, up to a constant."""
        return np.log([self._encoded.plan(c).n_candidates for c in self._encoded.conditions])

    def _log_rivals(self, condition: Condition) -> float:
        """Return minus the log of the part of its column's share that a condition gets."""
        if (known := self._known.get(condition)) is None:
            plan = self._encoded.plan(condition)
            is_compound = plan.name in self._compound
            count = _count_alike(condition, plan) if is_compound else plan.n_candidates
            known = self._known[condition] = math.log(count)
        return known


def shown_types(types: Sequence[FormulaType]) -> list[FormulaType]:
    """Return the types that a finding may have: a checklist or an OR of ANDs may turn out plain."""
    rules = [type for type in types if OPERATORS[type].count]
    return [*(type for type in types if type not in rules), *(TYPES if rules else ()), *rules]


def _has_compounds(plan: ColumnPlan) -> bool:
    return bool(plan.set_members) or plan.n_cuts > 1


def _count_alike(condition: Condition, plan: ColumnPlan) -> int:
    """Return by what a condition divides its share. Over a column, the reciprocals add up to 2."""
    plain, size = ~condition if condition.negated else condition, len(condition.values)
    is_one_cut = plain.is_threshold and not (plain.blanks and plain.test == "<=")
    if is_one_cut or plain in plan.places:
        return plan.n_candidates
    if members := plan.set_members:
        # Sets of s members get 1 / (s (s - 1)) of the second share, which adds up to 1.
        return size * (size - 1) * math.comb(len(members), size)
    # Half of the second share goes to the ranges, and half to each <= that leaves out blanks.
    return 2 * (plan.n_cuts if plain.is_threshold else math.comb(plan.n_cuts, 2))


def log_rivals(formula: Formula, n_conditions: int) -> float:
    """Return the log of how many more formulas there are like this one than single conditions.

    This is the learners' price. It is lower than a p-value's, since a term need only predict.
    """
    order = len(formula.distinct_conditions)
    alike = max(count_variants([formula.type], True, order, formula.order - order), 1)
    return math.log(alike * math.comb(n_conditions, order)) - math.log(n_conditions)
