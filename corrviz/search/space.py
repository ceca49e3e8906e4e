"""How many formulas there are."""

from collections.abc import Iterable

from corrviz.formula import FormulaType
from corrviz.formula.operators import count_variants


def count_formulas(
    n_conditions: int, *, types: Iterable[FormulaType], max_order: int | None, negation: bool
) -> int:
    """Return how many formulas a search covers, the constant included.

    >>> count_formulas(3, types=["and"], max_order=None, negation=False)
    8
    """
    n, types = n_conditions, set(types)
    if max_order is None or max_order >= n:
        joins, longer = len(types - {"xor"}), 2**n - n - 1
        joined = min(joins, 1) * (3**n - 2 * n - 1) if negation else joins * longer
        return 1 + n + joined + ("xor" in types) * longer
    count, subsets = 1, 1
    for order in range(1, max_order + 1):
        subsets = subsets * (n - order + 1) // order
        count += subsets * count_variants(types, negation, order)
    return count
