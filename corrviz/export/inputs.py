"""What a set of formulas asks of a table."""

from collections.abc import Mapping

from corrviz.formula import Formula, Kind


def columns_read(formulas: Mapping[str, Formula]) -> list[tuple[str, Kind]]:
    """Return each column that the formulas read, and as what, in order of first use."""
    pairs = ((c.column, c.kind) for formula in formulas.values() for c in formula.conditions)
    return list(dict.fromkeys(pairs))
