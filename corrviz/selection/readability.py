"""How much of its evidence a formula gives up for being longer to read.

On a large table almost any further condition is significant, and a formula that takes them all
cannot be put on a slide. So a condition has to raise the evidence by a share, as well as pay its
price. None of this enters a p-value.
"""

import math

from corrviz.formula import ITEM_KINDS, TYPES, Condition, Formula

_PER_CONDITION = 0.05  # and as much for a range's second end
_PER_MEMBER = 0.015  # of a set, after the first
# The share that counts for an XOR, which is hard to read however short it is. In a model it often
# only mimics a few thresholds too, while a real one has no rival that comes near even that share.
_OF_AN_XOR, OF_AN_XOR_IN_A_MODEL = 0.8, 0.6
OR_MISSING = 2.0  # the evidence that "or missing" has to bring


def readable_share(formula: Formula, is_perfect: bool) -> float:
    """Return the share of a formula's evidence that counts when it competes with others."""
    # Any formula has one condition, so that much is free.
    length = max(sum(map(_length, formula.conditions)) - _PER_CONDITION, 0)
    length *= not is_perfect  # a rule without a single exception is worth reading to its end
    share = math.exp(-length if formula.type in TYPES else -length / 2)  # rules are longer
    is_exempt = is_perfect and formula.type not in TYPES  # it has no part that fits noise
    return share * (_OF_AN_XOR if _cuts_both_ways(formula) and not is_exempt else 1)


def _cuts_both_ways(formula: Formula) -> bool:
    """Tell whether meeting a condition can both make and break the formula, as in an XOR.

    Such formulas share one discount. Otherwise an XOR would lose to itself, written out as an OR
    of ANDs or as "exactly 1 of", with a part added that only fits noise.
    """
    if formula.counts:
        return 0 < formula.counts[0] <= formula.counts[1] < formula.order
    if formula.operator.is_parity:
        return formula.order > 1
    return len(set(formula.conditions)) > len(formula.distinct_conditions)


def count_or_missing(formula: Formula) -> int:
    """Return how often a formula says "or missing", or its complement if that is less."""
    nots = [c.negated for c in formula.conditions if c.blanks and c.values]
    return min(sum(nots), len(nots) - sum(nots))


def _length(condition: Condition) -> float:
    """Flags, tags and words are free: a list of them reads as one idea, however long."""
    if condition.kind in ("boolean", *ITEM_KINDS):
        return 0.0
    if condition.test == "in":
        return _PER_CONDITION + _PER_MEMBER * (len(condition.values) - 1)
    return _PER_CONDITION * max(len(condition.values), 1)
