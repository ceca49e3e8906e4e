"""An analyst's own rules, as in ``(col("tenure") <= 12) & (col("plan") == "basic")``."""

import datetime as dt
import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import astuple
from decimal import Decimal
from numbers import Integral, Real
from typing import Any, NoReturn

from corrviz.errors import CorrvizError
from corrviz.formula.conditions import (
    TESTS,
    Comparisons,
    Condition,
    Kind,
    Result,
    Value,
    show_value,
)
from corrviz.formula.tree import Formula, as_formula, unwrap


class Unbound(Condition):
    """A condition whose `kind` is only a guess from its values.

    `corrviz.encoding.binding.bind` replaces it with one that suits the column of a real table.
    """

    def __post_init__(self) -> None:
        """Allow any test, since ``size > "small"`` is fine if the sizes turn out to be ordered."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Condition) and astuple(self) == astuple(other)

    __hash__ = Condition.__hash__

    def apply(self, column: Comparisons[Result]) -> Result:
        if TESTS[self.test].ranks and self.kind not in ("number", "date"):
            raise CorrvizError(
                f"'{self}' needs a table to show what {self.column!r} holds. Pass the rule to "
                "corrviz.assess with one, and use the features of its result."
            )
        return super().apply(column)


class ColumnRef:
    """A column by name, whose comparisons give formulas. `col` makes one."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __repr__(self) -> str:
        return f"col({self.name!r})"

    def __gt__(self, value: object) -> Formula:
        return self._compare(">", value)

    def __le__(self, value: object) -> Formula:
        return self._compare("<=", value)

    def __ge__(self, value: object) -> Formula:
        return self._compare(">=", value)

    def __lt__(self, value: object) -> Formula:
        return self._compare("<", value)

    def __eq__(self, value: object) -> Formula:  # type: ignore[override]
        return self.isin([value])

    def __ne__(self, value: object) -> Formula:  # type: ignore[override]
        return as_formula(~unwrap(self.isin([value])))

    def between(self, low: object, high: object) -> Formula:
        """Return the rule ``low < column <= high``, which leaves out `low` itself.

        Parameters
        ----------
        low, high
            Numbers, dates, or labels of an ordered column.

        Returns
        -------
        Formula
            Of one condition, which prints with the same two signs.

        Examples
        --------
        >>> print(col("age").between(30, 50))
        30 < age <= 50
        """
        return self._compare("between", low, high)

    def isin(self, values: Iterable[object]) -> Formula:
        """Return the rule that the cell is one of some values.

        Parameters
        ----------
        values
            Categories, numbers, dates or Booleans.

        Returns
        -------
        Formula
            Of one condition.

        Examples
        --------
        >>> print(col("plan").isin(["basic", "plus"]))
        plan in {basic, plus}
        """
        several = isinstance(values, Iterable) and not isinstance(values, str)
        listed = sorted(values, key=str) if isinstance(values, set | frozenset) else values
        kind, typed = self._typed(listed if several else [values])
        if kind == "boolean" and len(set(typed)) > 1:
            return ~self.is_missing()
        return self._rule(kind, "in", tuple(dict.fromkeys(typed)))

    def has(self, item: object) -> Formula:
        """Return the rule that a column of tags or words has this whole tag or word.

        Parameters
        ----------
        item
            One tag or word. Join several rules with ``|`` or ``&``.

        Returns
        -------
        Formula
            Of one condition.

        Examples
        --------
        >>> print(col("codes").has("E11"))
        codes has E11
        """
        return self._rule("tags", "has", (show_value(_typed(item, self)[1]),))

    def is_missing(self) -> Formula:
        """Return the rule that the cell is missing.

        Returns
        -------
        Formula
            Of one condition.

        Examples
        --------
        >>> print(~col("age").is_missing())
        age is not missing
        """
        return self._rule("category", "missing", ())

    def _alone(self, *_: object) -> NoReturn:
        raise CorrvizError(
            f"{self!r} is a column, not a condition. Compare it with something, and put each "
            f"comparison in brackets, as in ({self!r} == True) & (col('age') > 40)."
        )

    __bool__ = __invert__ = __and__ = __or__ = __xor__ = __rand__ = __ror__ = __rxor__ = _alone
    __array_ufunc__ = None  # so that a NumPy number on the left hands the comparison to us

    def _compare(self, test: str, *values: object) -> Formula:
        kind, typed = self._typed(values)
        if kind == "category":
            with suppress(ValueError):  # if not ISO dates, they are labels or other spellings
                kind, typed = self._typed([_from_iso(str(value)) for value in typed])
        if kind in ("number", "date") and len(typed) == 2 and not typed[0] < typed[1]:  # type: ignore[operator]
            raise CorrvizError(f"{self!r}.between(low, high) needs low < high, not {values}.")
        return self._rule(kind, test, typed)

    def _typed(self, values: Iterable[object]) -> tuple[Kind, tuple[Value, ...]]:
        """Return values as a condition holds them, and their kind; mixed ones become text."""
        pairs = [_typed(value, self) for value in values]
        if not pairs:
            raise CorrvizError(f"{self!r}.isin needs at least one value.")
        if len({kind for kind, _ in pairs}) > 1:
            return "category", tuple(show_value(value) for _, value in pairs)
        return pairs[0][0], tuple(value for _, value in pairs)

    def _rule(self, kind: Kind, test: str, values: tuple[Value, ...]) -> Formula:
        # There may be blanks, so the text of a negation has to say "or missing".
        return as_formula(Unbound(self.name, kind, test, values, blanks=True))


def col(name: object) -> ColumnRef:
    """Name a column, to write a rule of your own.

    ``>``, ``>=``, ``<``, ``<=``, ``==``, ``between``, ``isin``, ``has`` and ``is_missing`` each
    give a `Formula`, and ``&``, ``|``, ``^``, ``~`` and `at_least` combine them. Values may be
    numbers, text, Booleans or dates; a date with no time is its midnight. A comparison is false
    on a missing cell, so ``~`` and ``!=`` are true there.

    `corrviz.assess` fits the values to the table's columns: 1, True and ``"Yes"`` all suit a
    yes/no column, and ``"2024-03-01"`` a column of dates.

    Parameters
    ----------
    name
        The column's name.

    Returns
    -------
    ColumnRef
        Something to compare with a value.

    Examples
    --------
    >>> print((col("tenure") <= 12) & col("contract").isin(["Month-to-month"]))
    tenure <= 12 AND contract = Month-to-month
    """
    return ColumnRef(str(name))


def at_least(m: int, *rules: Any) -> Formula:
    """Return the checklist that holds where at least `m` of the rules do.

    Parameters
    ----------
    m
        From 1 to the number of rules.
    *rules
        Conditions or formulas, one by one or as one list.

    Returns
    -------
    Formula
        Of the type ``"m_of_n"``.

    Examples
    --------
    >>> print(at_least(2, col("pulse") > 90, col("fever") == "yes", col("age") > 65))
    at least 2 of (pulse > 90, fever = yes, age > 65)
    """
    if len(rules) == 1 and isinstance(rules[0], Iterable):
        rules = tuple(rules[0])
    if isinstance(m, bool) or not isinstance(m, Integral) or not 1 <= m <= len(rules):
        raise CorrvizError(
            f"at_least needs a whole number from 1 to the number of rules ({len(rules)}) and then "
            f"the rules, but was given {m!r} first."
        )
    return Formula("m_of_n", map(unwrap, rules), (int(m), len(rules)))


def _typed(value: Any, column: ColumnRef) -> tuple[Kind, Value]:
    if hasattr(value, "dtype") and not value.shape:  # one of NumPy's scalars
        if value.dtype.kind == "f":  # by way of its text, a float32 0.1 is 0.1
            value = float(str(value))
        else:
            value = (value.astype("datetime64[us]") if value.dtype.kind == "M" else value).item()
    if isinstance(value, bool):
        return "boolean", bool(value)
    if isinstance(value, str) and value.strip():
        return "category", str(value)
    if isinstance(value, Integral) and abs(int(value)) > 2**53:  # a float would lose digits
        return "category", str(value)
    if isinstance(value, Real | Decimal) and not math.isnan(value):
        return "number", float(value)
    if isinstance(value, dt.timedelta):
        return "number", value.total_seconds()
    if isinstance(value, dt.date) and value == value:  # NaT is unequal to itself
        return "date", _from_iso(value.isoformat()).isoformat(" ").removesuffix(" 00:00:00")
    raise CorrvizError(
        f"{column!r} can be compared with a number, a date, a Boolean or some text, but not with "
        f"{value!r}. For several values use isin, and for missing cells is_missing."
    )


def _from_iso(text: str) -> dt.datetime:
    """Return a moment in UTC, without its zone, or raise ValueError."""
    dt.datetime.strptime(text[:10], "%Y-%m-%d")  # fromisoformat alone would take a code, 20240301
    moment = dt.datetime.fromisoformat(text)
    return moment.astimezone(dt.UTC).replace(tzinfo=None) if moment.tzinfo else moment
