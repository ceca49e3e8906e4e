"""The kinds of value that an option can take: how each is checked, typed and written back."""

import csv
import io
import math
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, field
from numbers import Integral, Real
from typing import Any, ClassVar

from corrviz.errors import suggest
from corrviz.formula import show_value

NO_COLUMN = "none"
BY_ROW = "NAME_OF_COLUMN"  # stands for an option that was given as a value for each row


class Refused(Exception):
    """A value outside a domain. The message continues a sentence that the option's name begins."""


@dataclass
class Domain:
    """Any single value, which is checked where it is used. The other domains build on this.

    Attributes
    ----------
    metavar
        What stands for the value in ``--help``.
    labels, meanings
        For the values that a control lists: what it calls them, and what they do.
    repeats
        Whether the flag may be given several times. `parse` then receives all the texts.
    """

    _: KW_ONLY
    metavar: str = "VALUE"
    labels: Mapping[Any, str] = field(default_factory=dict)
    meanings: Mapping[Any, str] = field(default_factory=dict)
    repeats: ClassVar[bool] = False

    def check(self, value: Any) -> Any:
        """Return the value in its standard form, or raise `Refused`."""
        return value

    def parse(self, text: Any) -> Any:
        """Return the value that was typed after the flag. Refusing it is left to `check`."""
        return text

    def literal(self, value: Any) -> Any:
        """Return the value in plain Python types, whose ``repr`` can be run."""
        import numpy as np

        from corrviz.cells.text import spell

        if isinstance(value, np.number | np.bool_ | np.str_):
            value = value.item()
        return value if isinstance(value, str | int | float | None) else spell(value)

    def arguments(self, value: Any) -> list[str]:
        """Return what to type for a `literal`, one text for each use of the flag."""
        if isinstance(value, float):
            return [show_value(value)]
        return ["none" if value is None else str(value)]


@dataclass
class OneOf(Domain):
    """One of the keys of `labels`."""

    def __post_init__(self) -> None:
        self.metavar = "|".join(self.labels)

    def check(self, value: Any) -> Any:
        if value not in list(self.labels):
            raise Refused(f"cannot be {value!r}. {suggest(value, self.labels)}")
        return value


@dataclass
class SomeOf(Domain):
    """One or more of the keys of `labels`."""

    def check(self, value: Any) -> tuple[str, ...]:
        names = tuple(dict.fromkeys(map(str.lower, as_names(value))))
        if not names:
            raise Refused("is empty. Choose at least one.")
        if unknown := [name for name in names if name not in self.labels]:
            raise Refused(f"cannot hold {unknown[0]!r}. {suggest('', self.labels)}")
        return names

    def parse(self, text: str) -> list[str]:
        return text.replace(",", " ").split()

    def literal(self, value: Any) -> tuple[str, ...]:
        return as_names(value)

    def arguments(self, value: Any) -> list[str]:
        return [",".join(as_names(value))]


@dataclass
class Number(Domain):
    """A number from `low` to `high`, or one of the `words` that stand for other values.

    `wanted` describes them in a refusal, and `step` is that of the control.
    """

    wanted: str
    low: float = 0
    high: float = math.inf
    whole: bool = False
    step: float = 1
    words: Mapping[str, Any] = field(default_factory=dict)
    but: float | None = None

    def __post_init__(self) -> None:
        self.metavar = "|".join(["SHARE" if self.is_share else "N", *self.words])

    @property
    def is_share(self) -> bool:
        """Whether this is a share of the rows, which a control shows as a percentage."""
        return self.high <= 1

    def check(self, value: Any) -> Any:
        number: Any = value
        if isinstance(value, Integral if self.whole else Real) and not isinstance(value, bool):
            if self.low <= number <= self.high and number != self.but:
                return value
        elif isinstance(value, str | None) and value in self.words.values():
            return value
        raise Refused(f"must be {self.wanted}, not {value!r}.")

    def parse(self, text: str) -> Any:
        with suppress(ValueError):
            return int(text) if self.whole else float(text)
        return self.words.get(text.lower(), text)


@dataclass
class Switch(Domain):
    """True or False. `off` is the flag for False, if that is not the name after ``no-``."""

    off: str = ""

    def check(self, value: Any) -> Any:
        if value not in (True, False):
            raise Refused(f"must be True, False or None, not {value!r}.")
        return value


@dataclass(kw_only=True)
class Column(Domain):
    """A column's name or, in Python, a value for each row."""

    metavar: str = "COLUMN"
    numbers: bool = False  # whether a control should offer only columns of numbers
    automatic: bool = False  # whether one is chosen by default, which `NO_COLUMN` or False declines

    def check(self, value: Any) -> Any:
        return NO_COLUMN if self.automatic and value is False else value

    def literal(self, value: Any) -> Any:
        # An array cannot be spelt out in a command.
        return value if isinstance(value, str | None) else BY_ROW


@dataclass(kw_only=True)
class Columns(Domain):
    """Any number of columns' names."""

    metavar: str = "COLUMNS"
    repeats = True

    def check(self, value: Any) -> tuple[str, ...]:
        return as_names(value)

    literal = check

    def arguments(self, value: Any) -> list[str]:
        return list(as_names(value))


@dataclass(kw_only=True)
class Encodings(Domain):
    """One choice of encoding, or a choice for each column. The encoder checks them."""

    metavar: str = "[COLUMN=]CHOICE"
    repeats = True

    def parse(self, text: Any) -> Any:
        from corrviz.encoding import parse_encoding

        return parse_encoding(text)

    def literal(self, value: Any) -> Any:
        from corrviz.encoding import parse_choice

        if not isinstance(value, Mapping):
            return str(parse_choice(value))
        return {str(name): self.literal(choice) for name, choice in value.items()} or "auto"

    def arguments(self, value: Any) -> list[str]:
        if not isinstance(value, Mapping):
            return [str(value)]
        return [f"{name}={choice}".removeprefix("*=") for name, choice in value.items()]


@dataclass(kw_only=True)
class CodesByColumn(Domain):
    """Some values for each of some columns."""

    metavar: str = "COLUMN=VALUES"
    repeats = True

    def check(self, value: Any) -> dict[str, tuple[Any, ...]]:
        if not isinstance(value, Mapping):
            raise Refused(f"must give a column and its values, not {value!r}.")
        return {str(name): as_values(codes) for name, codes in value.items()}

    def parse(self, text: Any) -> Any:
        """Read ``age=-9,999``. A value with a comma is quoted as in a CSV file."""
        codes: dict[str, list[str]] = {}
        for item in text:
            name, equals, listed = item.rpartition("=")
            if not (equals and listed):
                return item
            codes.setdefault(name, []).extend(split_list(listed))
        return codes

    def literal(self, value: Any) -> Any:
        listed = self.check(value or {}).items()
        return {name: [Domain().literal(code) for code in codes] for name, codes in listed} or None

    def arguments(self, value: Any) -> list[str]:
        return [f"{name}={join_list(codes)}" for name, codes in self.check(value).items() if codes]


@dataclass(kw_only=True)
class Hierarchies(Domain):
    """For each of some columns, each item's group or groups."""

    metavar: str = "COLUMN=FILE"
    repeats = True

    def check(self, value: Any) -> dict[str, dict[Any, tuple[Any, ...]]]:
        if not (isinstance(value, Mapping) and all(hasattr(it, "items") for it in value.values())):
            raise Refused(f"must give a column and the group of each item, not {value!r:.60}.")
        checked: dict[str, dict[Any, tuple[Any, ...]]] = {str(name): {} for name in value}
        for own, groups in zip(checked.values(), value.values(), strict=True):
            for item, group in groups.items():  # a Series may have an item twice
                own[item] = (*own.get(item, ()), *as_values(group))
        return checked

    def parse(self, text: Any) -> Any:
        """Read ``genes=groups.csv``, a header and then item and group; or ``genes=A,x,B,y``."""
        parsed: dict[str, dict[str, list[str]]] = {}
        for name, _, given in (item.partition("=") for item in text):
            if os.path.isfile(given):
                with open(given, encoding="utf-8-sig", newline="") as file:
                    mark = max(",;\t", key=file.readline().count)
                    pairs = [row[:2] for row in csv.reader(file, delimiter=mark) if len(row) > 1]
            elif (cells := split_list(given)) and len(cells) % 2 == 0:
                pairs = [cells[at : at + 2] for at in range(0, len(cells), 2)]
            else:
                return given
            for item, group in pairs:
                parsed.setdefault(name, {}).setdefault(item, []).append(group)
        return parsed

    def literal(self, value: Any) -> Any:
        plain = Domain().literal
        return {
            name: {str(plain(item)): list(map(plain, groups)) for item, groups in own.items()}
            for name, own in self.check(value or {}).items()
        } or None

    def arguments(self, value: Any) -> list[str]:
        cells = {
            name: [each for item in own for group in own[item] for each in (item, group)]
            for name, own in self.check(value).items()
        }
        return [f"{name}={join_list(own)}" for name, own in cells.items()]


def split_list(text: str) -> list[str]:
    """Return the values in a typed list, of which `join_list` is the inverse.

    >>> split_list('-9, "no, thanks"'), join_list([-9.0, "no, thanks"])
    (['-9', 'no, thanks'], '-9,"no, thanks"')
    """
    cells = next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True))
    return [cell.strip() for cell in cells if cell.strip()]


def join_list(values: Iterable[Any]) -> str:
    """Return values as they are typed in a list."""
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(Domain().arguments(value)[0] for value in values)
    return line.getvalue()


def as_values(value: object) -> tuple[Any, ...]:
    """Take one value or several: a lone string is a value, never a list of letters."""
    return tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)


def as_names(value: object) -> tuple[str, ...]:
    """Take no name, one or several."""
    return () if value is None else tuple(map(str, as_values(value)))
