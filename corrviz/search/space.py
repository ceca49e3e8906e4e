"""How many formulas there are."""

from collections.abc import Iterable

from corrviz.formula import FormulaType, operator_of
from corrviz.formula.operators import count_variants


def count_formulas(
    n_conditions: int, *, types: Iterable[FormulaType], max_order: int | None, negation: bool
) -> int:
    """Return how many formulas a search covers, the constant included.

    >>> count_formulas(3, types=["and"], max_order=None, negation=False)
    8
    """
    n, types = n_conditions, set(types)
    max_order = n if max_order is None else min(max_order, n)
    if max_order == n and all(operator_of(type).join for type in types):
        # Summed in closed form: a parity has one variant of each order, and with negation a pair
        # of duals has two for each condition.
        longer, parities = 2**n - n - 1, sum(operator_of(type).is_parity for type in types)
        joins = len(types) - parities
        joined = min(joins, 1) * (3**n - 2 * n - 1) if negation else joins * longer
        return 1 + n + joined + parities * longer
    count, subsets = 1, 1
    for order in range(1, max_order + 1):
        subsets = subsets * (n - order + 1) // order
        count += subsets * count_variants(types, negation, order)
    return count
