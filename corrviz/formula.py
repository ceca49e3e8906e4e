"""Conditions and formulas: frozen values from which text, SQL and Python are rendered."""

from dataclasses import dataclass, replace
from typing import Literal

FormulaType = Literal["or", "and", "xor"]
TYPES: tuple[FormulaType, ...] = ("or", "and", "xor")

Kind = Literal["number", "date", "boolean", "category"]
Test = Literal[">", "<=", "in", "missing"]


@dataclass(frozen=True)
class Condition:
    """One yes-or-no question about one column.

    Logic is two-valued: any test but ``"missing"`` is false on a missing cell, and `negated`
    turns that false into true. So ``"<="`` and a negated ``">"`` differ on missing cells.

    Attributes
    ----------
    column
        The source column's name.
    kind
        How the column's cells are read.
    test
        ``">"`` and ``"<="`` compare with ``values[0]``; ``"in"`` matches any of `values`.
    values
        Floats for numbers, ISO text for dates, ``(True,)`` or ``(False,)`` for Booleans, text for
        categories, and nothing for ``"missing"``.
    negated
        Whether NOT applies.
    blanks
        Whether the column had missing cells when it was encoded. It changes only the text.
    label
        How the table spelt a Boolean value (``"Yes"``), if as text. It changes only the text.
    """

    column: str
    kind: Kind
    test: Test
    values: tuple[float | str | bool, ...] = ()
    negated: bool = False
    blanks: bool = False
    label: str = ""

    def __invert__(self) -> "Condition":
        return replace(self, negated=not self.negated)

    def __str__(self) -> str:
        if self.test == "missing":
            return f"{self.column} is {'not ' if self.negated else ''}missing"
        if self.kind == "boolean" and self.values == (True,) and not (self.label or self.blanks):
            return f"NOT {self.column}" if self.negated else self.column
        shown = [self.label or show_value(value) for value in self.values]
        if self.test != "in":
            above = (self.test == ">") != self.negated
            signs = ("on or before", "after") if self.kind == "date" else ("<=", ">")
            text = f"{signs[above]} {shown[0]}"
        elif len(shown) == 1:
            text = f"{'!=' if self.negated else '='} {shown[0]}"
        else:
            text = f"{'not in' if self.negated else 'in'} {{{', '.join(shown)}}}"
        return f"{self.column} {text}{' or missing' if self.admits_blanks else ''}"

    @property
    def admits_blanks(self) -> bool:
        """Whether the text has to add "or missing"."""
        return self.negated and self.blanks and self.test != "missing"


@dataclass(frozen=True)
class Formula:
    """The OR, AND or XOR of some conditions. With none, AND is true and the others are false.

    >>> old = Condition("age", "number", ">", (40.0,), blanks=True)
    >>> print(Formula("and", (~old, Condition("plan", "category", "in", ("basic",)))))
    (age <= 40 or missing) AND plan = basic
    """

    type: FormulaType
    conditions: tuple[Condition, ...]

    @property
    def order(self) -> int:
        """How many conditions the formula has."""
        return len(self.conditions)

    @property
    def columns(self) -> list[str]:
        """The source columns, each once, in the order of the conditions."""
        return list(dict.fromkeys(condition.column for condition in self.conditions))

    def __str__(self) -> str:
        if not self.conditions:
            return "always" if self.type == "and" else "never"
        parts = [
            f"({condition})" if condition.admits_blanks and self.order > 1 else str(condition)
            for condition in self.conditions
        ]
        return f" {self.type.upper()} ".join(parts)


def show_value(value: float | str | bool) -> str:
    """Return a condition's value as text; numbers read back as the same float."""
    if isinstance(value, bool):
        return str(int(value))
    if isinstance(value, str):
        return value
    return repr(float(value)).removesuffix(".0")
