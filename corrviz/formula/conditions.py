"""Conditions, and the tests that they make of a column's cells."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Literal, Protocol, TypeVar, get_args

from corrviz.errors import CorrvizError

Kind = Literal["number", "date", "boolean", "category"]
Value = float | str | bool
Result = TypeVar("Result")


class Comparisons(Protocol[Result]):  # type: ignore[misc]
    """What can be asked of one column. Each comparison but `missing` is false on a missing cell.

    The encoder answers with a mask over the rows, and each export with code in its language.
    Tests are written in these terms, so a new test needs no change to any of them.
    """

    def above(self, value: Value) -> Result: ...
    def at_most(self, value: Value) -> Result: ...
    def among(self, values: tuple[Value, ...], /) -> Result: ...
    def missing(self) -> Result: ...


class Test(ABC):
    """One kind of condition: the columns that it suits, how it is applied and how it reads."""

    kinds: tuple[Kind, ...] = get_args(Kind)
    n_values: int | None = 1  # None stands for one or more

    @abstractmethod
    def apply(self, column: Comparisons[Result], values: tuple[Value, ...]) -> Result:
        """Return where the test is passed."""

    @abstractmethod
    def words(self, shown: list[str], kind: Kind, negated: bool) -> str:
        """Return what follows the column's name, given the values as text."""


class Threshold(Test):
    """A comparison with one number or date."""

    kinds = ("number", "date")

    def __init__(self, *, above: bool) -> None:
        self.above = above

    def apply(self, column: Comparisons[Result], values: tuple[Value, ...]) -> Result:
        return column.above(values[0]) if self.above else column.at_most(values[0])

    def words(self, shown: list[str], kind: Kind, negated: bool) -> str:
        signs = ("on or before", "after") if kind == "date" else ("<=", ">")
        return f"{signs[self.above != negated]} {shown[0]}"


class Among(Test):
    """A match with any of some values."""

    n_values = None

    def apply(self, column: Comparisons[Result], values: tuple[Value, ...]) -> Result:
        return column.among(values)

    def words(self, shown: list[str], kind: Kind, negated: bool) -> str:
        if len(shown) == 1:
            return f"{'!=' if negated else '='} {shown[0]}"
        return f"{'not in' if negated else 'in'} {{{', '.join(shown)}}}"


class Missing(Test):
    """An empty cell, or a spelling of one."""

    n_values = 0

    def apply(self, column: Comparisons[Result], values: tuple[Value, ...]) -> Result:
        return column.missing()

    def words(self, shown: list[str], kind: Kind, negated: bool) -> str:
        return "is not missing" if negated else "is missing"


TESTS: dict[str, Test] = {
    ">": Threshold(above=True),
    "<=": Threshold(above=False),
    "in": Among(),
    "missing": Missing(),
}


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

    Examples
    --------
    >>> print(~Condition("plan", "category", "in", ("basic", "plus")))
    plan not in {basic, plus}
    """

    column: str
    kind: Kind
    test: str
    values: tuple[Value, ...] = ()
    negated: bool = False
    blanks: bool = False
    label: str = ""

    def __post_init__(self) -> None:
        if self.test not in TESTS or self.kind not in TESTS[self.test].kinds:
            raise CorrvizError(f"There is no test {self.test!r} for a {self.kind} column.")

    def __invert__(self) -> "Condition":
        return replace(self, negated=not self.negated)

    def __str__(self) -> str:
        if self.kind == "boolean" and self.values == (True,) and not (self.label or self.blanks):
            return f"NOT {self.column}" if self.negated else self.column
        shown = [self.label or show_value(value) for value in self.values]
        words = TESTS[self.test].words(shown, self.kind, self.negated)
        return f"{self.column} {words}{' or missing' if self.admits_blanks else ''}"

    def apply(self, column: Comparisons[Result]) -> Result:
        """Return where `column` passes the test, leaving `negated` aside."""
        return TESTS[self.test].apply(column, self.values)

    @property
    def is_threshold(self) -> bool:
        """Whether the condition cuts an ordered column in two."""
        return isinstance(TESTS[self.test], Threshold)

    @property
    def is_match(self) -> bool:
        """Whether the condition names values that a cell must equal."""
        return isinstance(TESTS[self.test], Among)

    def as_printed(self) -> "Condition":
        """Return a condition that selects what the text says, even on blanks that it never met.

        Where there were no blanks, the negation of ``age > 40`` reads ``age <= 40``. It becomes
        that test, which a blank fails.
        """
        test = TESTS[self.test]
        if isinstance(test, Threshold) and self.negated and not self.blanks:
            return replace(self, test="<=" if test.above else ">", negated=False)
        return self

    @property
    def admits_blanks(self) -> bool:
        """Whether the text has to add "or missing"."""
        return self.negated and self.blanks and bool(self.values)


def show_value(value: Value) -> str:
    """Return a condition's value as text; numbers read back as the same float."""
    if isinstance(value, bool):
        return str(int(value))
    if isinstance(value, str):
        return value
    return repr(float(value)).removesuffix(".0")
