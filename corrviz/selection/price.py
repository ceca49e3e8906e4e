"""What a formula pays for having been chosen from many, in the units of a log p-value."""

import math
from collections.abc import Sequence

from corrviz.encoding import Encoded
from corrviz.formula import Condition, Formula, FormulaType
from corrviz.formula.operators import count_variants
from corrviz.statistics.multiplicity import ALPHA, Multiplicity


class Price:
    """The corrections for a search of `encoded` with these types, for so many classes."""

    def __init__(
        self, encoded: Encoded, types: Sequence[FormulaType], negation: bool, n_classes: int
    ) -> None:
        self._plan, self._types, self._negation = encoded.plan, types, negation
        self._n_classes = n_classes
        self._multiplicity = Multiplicity(plan.n_candidates for plan in encoded.columns)

    def of_formula(self, formula: Formula) -> float:
        """Return the log of what the formula's p-value is multiplied by."""
        variants = count_variants(self._types, self._negation, formula.order)
        candidates = [self._plan(condition).n_candidates for condition in formula.conditions]
        return self._multiplicity.log_factor(candidates, variants * self._n_classes)

    def of_condition(self, condition: Condition) -> float:
        """Return the evidence that the best of all conditions passes only rarely by chance."""
        return self._multiplicity.log_choices(self._plan(condition).n_candidates) - math.log(ALPHA)


def log_rivals(formula: Formula, n_conditions: int) -> float:
    """Return the log of how many more formulas there are like this one than single conditions.

    This is the learners' price. It is lower than a p-value's, since a term need only predict.
    """
    alike = count_variants([formula.type], True, formula.order)
    return math.log(alike * math.comb(n_conditions, formula.order)) - math.log(n_conditions)
