"""Conditions, and the tests that they make of a column's cells."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from itertools import pairwise
from operator import ge, gt, le, lt
from typing import Literal, Protocol, TypeVar, get_args

from corrviz.errors import CorrvizError
from corrviz.formula.connectives import Connectives

Kind = Literal["number", "date", "boolean", "category", "tags", "words"]
Value = float | str | bool
Result = TypeVar("Result")

SIGNS = {">": gt, "<=": le, ">=": ge, "<": lt}
ITEM_KINDS: tuple[Kind, ...] = ("tags", "words")  # a cell of these holds any number of items
WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_OF_DATES = {">": "after", "<=": "on or before", ">=": "on or after", "<": "before"}
_SIGN_AFTER_SIGN = re.compile("[<>]=? [<>≤≥]|^[<>≤≥]")  # as in "age <= <25"


class Comparisons(Protocol[Result]):  # type: ignore[misc]
    """What can be asked of one column. Each comparison but `missing` is false on a missing cell.

    The encoder answers with a mask over the rows, and each export with code in its language.
    Tests are written in these terms. `between` means ``low < x <= high``, `outside` means
    ``x <= low or x > high``, and `has` asks for any of the items.
    """

    def compare(self, sign: str, value: Value, /) -> Result: ...
    def between(self, low: Value, high: Value, /) -> Result: ...
    def outside(self, low: Value, high: Value, /) -> Result: ...
    def among(self, values: tuple[Value, ...], /) -> Result: ...
    def has(self, items: tuple[Value, ...], /) -> Result: ...
    def missing(self) -> Result: ...


class Test(ABC):
    """One kind of condition: the columns that it suits, how it is applied and how it reads."""

    kinds: tuple[Kind, ...] = ("number", "date", "category")
    n_values: int | None = 1  # None stands for one or more
    opposite = ""  # the test that the other filled cells pass, if there is one
    ranks = True  # whether it needs values in order, which categories have only if it is given

    @abstractmethod
    def apply(self, column: Comparisons[Result], values: tuple[Value, ...]) -> Result:
        """Return where the test is passed."""

    def admits(self, point: float, ends: list[float]) -> bool:
        """Return whether a number or a rank passes a test that `ranks`."""
        raise NotImplementedError

    @abstractmethod
    def words(self, condition: "Condition", shown: list[str]) -> str:
        """Return the condition as text, given its values as text."""


class Threshold(Test):
    """A comparison with one number, date or ordered category."""

    def __init__(self, sign: str, opposite: str) -> None:
        self.sign, self.opposite = sign, opposite

    def apply(self, column: Comparisons[Result], values: tuple[Value, ...]) -> Result:
        return column.compare(self.sign, values[0])

    def admits(self, point: float, ends: list[float]) -> bool:
        return SIGNS[self.sign](point, ends[0])

    def words(self, condition: "Condition", shown: list[str]) -> str:
        sign = self.opposite if condition.negated else self.sign
        if sign == ">" and shown[0] in condition.order[:-1]:  # "age > 18-24" is hard to read
            return f"{condition.column} >= {_next(condition, shown[0])}"
        said = _OF_DATES[sign] if condition.kind == "date" else sign
        return f"{condition.column} {said} {shown[0]}"


class Range(Test):
    """The values above one and up to another, or else the values outside those."""

    n_values = 2

    def __init__(self, *, inside: bool) -> None:
        self.inside, self.opposite = inside, "outside" if inside else "between"

    def apply(self, column: Comparisons[Result], values: tuple[Value, ...]) -> Result:
        return (column.between if self.inside else column.outside)(*values)

    def admits(self, point: float, ends: list[float]) -> bool:
        return (ends[0] < point <= ends[1]) == self.inside

    def words(self, condition: "Condition", shown: list[str]) -> str:
        name, (low, high) = condition.column, shown
        if condition.is_two_sided:
            if condition.kind == "date":
                return f"{name} on or before {low} or after {high}"
            above = f">= {_next(condition, high)}" if high in condition.order[:-1] else f"> {high}"
            return f"{name} <= {low} or {above}"
        if condition.kind == "date":
            return f"{name} after {low} up to {high}"
        if low in condition.order[:-1]:
            return f"{_next(condition, low)} <= {name} <= {high}"
        return f"{low} < {name} <= {high}"


class Among(Test):
    """A match with any of some values."""

    kinds = ("number", "date", "boolean", "category")
    n_values, ranks = None, False

    def apply(self, column: Comparisons[Result], values: tuple[Value, ...]) -> Result:
        return column.among(values)

    def words(self, condition: "Condition", shown: list[str]) -> str:
        if len(shown) == 1:
            return f"{condition.column} {'!=' if condition.negated else '='} {shown[0]}"
        return f"{condition.column} {'not in' if condition.negated else 'in'} {_set(shown)}"


class Has(Test):
    """Any of some items among a cell's tags or words."""

    kinds = ITEM_KINDS
    n_values, ranks = None, False

    def apply(self, column: Comparisons[Result], values: tuple[Value, ...]) -> Result:
        return column.has(values)

    def words(self, condition: "Condition", shown: list[str]) -> str:
        name, negated = condition.column, condition.negated
        name = condition.sources[0] if len(condition.sources) == 1 else name
        items = [f'"{word}"' for word in shown] if condition.kind == "words" else shown
        if len(items) == 1:
            return f"{name} {'lacks' if negated else 'has'} {items[0]}"
        return f"{name} has {'none' if negated else 'any'} of {_set(items)}"


class Missing(Test):
    """An empty cell, or a spelling of one."""

    kinds = get_args(Kind)
    n_values, ranks = 0, False

    def apply(self, column: Comparisons[Result], values: tuple[Value, ...]) -> Result:
        return column.missing()

    def words(self, condition: "Condition", shown: list[str]) -> str:
        return f"{condition.column} is {'not ' * condition.negated}missing"


def _set(shown: list[str]) -> str:
    return f"{{{', '.join(shown)}}}"


def _next(condition: "Condition", category: str) -> str:
    return condition.order[condition.order.index(category) + 1]


def reads_in_order(order: tuple[str, ...]) -> bool:
    """Return whether ``<`` between these labels means what a reader takes it to mean."""
    try:
        return all(float(low) < float(high) for low, high in pairwise(order))
    except ValueError:
        return True


TESTS: dict[str, Test] = {
    ">": Threshold(">", "<="),
    "<=": Threshold("<=", ">"),
    ">=": Threshold(">=", "<"),
    "<": Threshold("<", ">="),
    "between": Range(inside=True),
    "outside": Range(inside=False),
    "in": Among(),
    "has": Has(),
    "missing": Missing(),
}


@dataclass(frozen=True)
class Condition(Connectives):
    """One yes-or-no question about one column.

    Logic is two-valued: any test but ``"missing"`` is false on a missing cell, and `negated`
    turns that false into true. So ``"<="`` and a negated ``">"`` differ on missing cells.

    Attributes
    ----------
    column
        The name of a column of the table, or of one that is derived, such as ``hour of sent``.
    kind
        How the column's cells are read.
    test
        ``">"``, ``"<="``, ``">="`` and ``"<"`` compare with ``values[0]``, and ``"between"`` asks
        for ``values[0] < x <= values[1]``, ``"outside"`` for the other values. ``"in"`` matches
        any of `values`, and ``"has"`` looks for any of them among a cell's tags or words.
    values
        Floats for numbers, ISO text for dates, ``(True,)`` or ``(False,)`` for Booleans, text for
        categories, tags and words, and nothing for ``"missing"``.
    negated
        Whether NOT applies.
    blanks
        Whether the column had missing cells when it was encoded. It changes only the text.
    label
        How the table spelt a Boolean value (``"Yes"``), if as text. It changes only the text.
    order
        All of the column's categories, lowest first, if they are compared by rank.
    sources
        The table's columns from which a derived column is made.
    clock
        How durations are written, if the values are their seconds. It changes only the text.
    is_group
        Whether the tag is a group of a hierarchy, whose members only the encoder knows.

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
    order: tuple[str, ...] = ()
    sources: tuple[str, ...] = field(default=(), compare=False)
    clock: str = field(default="", compare=False)
    is_group: bool = field(default=False, compare=False)

    def __post_init__(self) -> None:
        if self.test not in TESTS or self.kind not in TESTS[self.test].kinds:
            raise CorrvizError(f"There is no test {self.test!r} for a {self.kind} column.")
        if self.kind == "category" and TESTS[self.test].ranks:
            if unranked := [value for value in self.values if value not in self.order]:
                raise CorrvizError(
                    f"The test {self.test!r} needs an order of the categories of {self.column!r} "
                    f"that includes {unranked[0]!r}."
                )
        elif self.order:
            raise CorrvizError(f"The test {self.test!r} of {self.column!r} cannot have an order.")

    def __invert__(self) -> "Condition":
        # A climb negates thousands, and `replace` would check each afresh.
        opposite = object.__new__(type(self))
        vars(opposite).update(vars(self), negated=not self.negated)
        return opposite

    def __str__(self) -> str:
        if self.kind == "boolean" and self.values == (True,) and not (self.label or self.blanks):
            return f"NOT {self.column}" if self.negated else self.column
        shown = [self.label or show_value(value, self.clock) for value in self.values]
        words = TESTS[self.test].words(self, shown)
        wraps_round = self.order in (WEEKDAYS, MONTHS)
        if self.order and (
            wraps_round or _SIGN_AFTER_SIGN.search(words) or not reads_in_order(self.order)
        ):
            words = str(Condition(self.column, self.kind, "in", self._passing(self.negated)))
        return words + " or missing" * self.admits_blanks

    def apply(self, column: Comparisons[Result]) -> Result:
        """Return where `column` passes the test, leaving `negated` aside."""
        if self.order:
            return column.among(self._passing(negated=False))
        return TESTS[self.test].apply(column, self.values)

    def _passing(self, negated: bool) -> tuple[str, ...]:
        """Return the ordered categories that pass the test, or else those that fail it."""
        test, ends = TESTS[self.test], [float(self.order.index(it)) for it in self.values]
        return tuple(it for rank, it in enumerate(self.order) if test.admits(rank, ends) != negated)

    @property
    def is_threshold(self) -> bool:
        """Whether the condition is ``>`` or ``<=``: a cut such as the encoding makes."""
        return self.test in (">", "<=")

    @property
    def is_match(self) -> bool:
        """Whether the condition names values or categories that a cell must equal."""
        return isinstance(TESTS[self.test], Among) or bool(self.order)

    def as_printed(self) -> "Condition":
        """Return a condition that selects what the text says, even on blanks that it never met.

        Where there were no blanks, the negation of ``age > 40`` reads ``age <= 40``. It becomes
        that test, which a blank fails.
        """
        test = TESTS[self.test]
        if test.opposite and self.negated and not self.blanks:
            return replace(self, test=test.opposite, negated=False)
        return self

    @property
    def is_two_sided(self) -> bool:
        """Whether the condition takes the values on both sides of a range."""
        return self.test == ("between" if self.negated else "outside")

    @property
    def needs_brackets(self) -> bool:
        """Whether the text has an "or" of its own."""
        return self.admits_blanks or self.is_two_sided

    @property
    def admits_blanks(self) -> bool:
        """Whether the text has to add "or missing"."""
        return self.negated and self.blanks and bool(self.values)


def show_value(value: Value, clock: str = "") -> str:
    """Return a condition's value as text; numbers read back as the same float."""
    if isinstance(value, bool):
        return str(int(value))
    if isinstance(value, str):
        return value
    return show_clock(value, clock) if clock else repr(float(value)).removesuffix(".0")


def show_clock(seconds: float, clock: str) -> str:
    """Return a duration as ``h:mm:ss``, ``hh:mm:ss``, ``h:mm``, ``hh:mm``, ``m:ss`` or ``days``.

    >>> [show_clock(3900, clock) for clock in ("hh:mm:ss", "h:mm", "m:ss", "days")]
    ['01:05:00', '1:05', '65:00', '01:05:00']
    """
    whole, _, fraction = f"{abs(seconds):.6f}".rstrip("0").partition(".")
    minutes, second = divmod(int(whole), 60)
    hours, minute = divmod(minutes, 60)
    sign, end = "-" * (seconds < 0), f":{second:02}{'.' * bool(fraction)}{fraction}"
    if clock == "m:ss":
        return f"{sign}{minutes}{end}"
    if clock == "days" and seconds >= 48 * 3600:
        return f"{hours // 24} days {hours % 24:02}:{minute:02}{end}".removesuffix(" 00:00:00")
    end = end.removeprefix(":00") if clock.endswith(":mm") and not fraction else end
    return f"{sign}{hours:0{1 if clock.startswith('h:') else 2}}:{minute:02}{end}"
