"""The spelling of the `encoding` option, the same in Python, in JSON and on a command line."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Integral

from corrviz.cells.text import tidy
from corrviz.encoding.cut_points import USUAL_PAIR, as_cuts, as_one_number, read_cuts
from corrviz.errors import CorrvizError, suggest
from corrviz.formula import show_value

DEFAULT_KEY = "*"  # in a dict of choices, every column that is not named
METHODS = (
    *("auto", "paper", "best", "quantiles", "cuts", "number"),
    *("categories", "bits", "ordinal", "tags", "words", "skip"),
)
CUTTING = ("best", "quantiles", "cuts")
SUPERVISED = ("paper", "best")  # these look at the target
SPARE = ("paper", "best", "bits")  # one condition a bit: no other side, and none for missing
MAX_BINS = 1000


@dataclass(frozen=True)
class Choice:
    """How to encode one column. ``str(choice)`` is a spelling that `parse_choice` reads back."""

    method: str
    bins: int = 0
    cuts: tuple[float | str, ...] = ()  # numbers, or dates as ISO text
    typed: str = field(default="", compare=False)  # the cuts as typed, if they could be one number
    labels: tuple[str, ...] = ()  # ordered categories, lowest first
    separator: str = ""  # between tags

    @property
    def as_one(self) -> float | None:
        """The one cut point that was meant, if the commas typed belong to a number."""
        return as_one_number(self.typed) if self.typed else None

    def __str__(self) -> str:
        if self.labels:
            mark = ";" if any("," in label for label in self.labels) else ","
            return f"ordinal:{mark.join(self.labels)}"
        if self.separator:
            return f"tags:{self.separator}"
        if self.method == "cuts":
            joined = ",".join(map(show_value, self.cuts))
            is_plain = USUAL_PAIR.fullmatch(joined) or as_one_number(joined) is None
            return f"cuts:{self.typed or (joined if is_plain else joined.replace(',', ', '))}"
        return f"quantiles:{self.bins}" if self.method == "quantiles" else self.method


def parse_choice(choice: object) -> Choice:
    """Read one column's choice: a method, a number of quantiles, or a list of cut points.

    >>> print(parse_choice(4), parse_choice([65, 18]), parse_choice("cuts: 2024-03-01"))
    quantiles:4 cuts:18,65 cuts:2024-03-01
    """
    if isinstance(choice, Choice):
        return choice
    if isinstance(choice, Integral) and not isinstance(choice, bool):
        return _quantiles(str(choice))
    if isinstance(choice, Iterable) and not isinstance(choice, str | bytes | Mapping):
        return Choice("cuts", cuts=as_cuts(choice))
    method, colon, rest = str(choice).partition(":")
    method = method.strip().lower()
    if method.isdecimal() and not colon:
        return _quantiles(method)
    if method == "quantiles":
        return _quantiles(rest.strip() if colon else "8")
    if method == "cuts":
        cuts = read_cuts(rest)
        could_be_one = len(cuts) > 1 and as_one_number(rest.strip()) is not None
        return Choice("cuts", cuts=cuts, typed=rest.strip() * could_be_one)
    if method == "tags":
        return Choice("tags", separator=rest.strip() or rest[:1])
    if method == "ordinal" and colon:
        return _ordinal(rest)
    if method not in METHODS or colon:
        raise CorrvizError(f"{choice!r} is not an encoding. {suggest(method, METHODS)}")
    return Choice(method)


def parse_encoding(items: Iterable[str]) -> str | dict[str, str]:
    """Turn command-line items, each ``CHOICE`` or ``COLUMN=CHOICE``, into the `encoding` option.

    >>> parse_encoding(["paper", "age=cuts:18,65"]), parse_encoding([])
    ({'*': 'paper', 'age': 'cuts:18,65'}, 'auto')
    """
    choices = {}
    for item in items:
        # A name may hold "=", and so may a choice, as in "ordinal:<=5,>5".
        split = re.fullmatch(rf"(.*?)(=)(\s*(?:{'|'.join(METHODS)}):.*)", item, re.IGNORECASE)
        name, equals, choice = split.groups() if split else item.rpartition("=")
        choices[name if equals else DEFAULT_KEY] = str(parse_choice(choice))
    return choices if choices.keys() - {DEFAULT_KEY} else choices.get(DEFAULT_KEY, "auto")


def split_encoding(encoding: object) -> tuple[Choice, dict[str, Choice]]:
    """Return the default choice, and those of the named columns."""
    if not isinstance(encoding, Mapping):
        return parse_choice(encoding), {}
    named = {}
    for name, choice in encoding.items():
        try:
            named[str(name)] = parse_choice(choice)
        except CorrvizError as error:
            raise CorrvizError(f"Column {str(name)!r}: {error}") from None
    return named.pop(DEFAULT_KEY, Choice("auto")), named


def uses_target(encoding: object) -> bool:
    """Return whether this encoding looks at the target, and so must be refitted with it."""
    default, named = split_encoding(encoding)
    return any(choice.method in SUPERVISED for choice in (default, *named.values()))


def _quantiles(bins: str) -> Choice:
    if not (bins.isdecimal() and 2 <= int(bins) <= MAX_BINS):
        raise CorrvizError(
            f"The number of quantiles must be from 2 to {MAX_BINS:,}, as in 'quantiles:8', "
            f"not {bins!r}."
        )
    return Choice("quantiles", bins=int(bins))


def _ordinal(text: str) -> Choice:
    labels = tuple(filter(None, map(tidy, text.split(";" if ";" in text else ","))))
    if len(set(labels)) < max(2, len(labels)):
        raise CorrvizError(
            "List two or more categories, each once, from lowest to highest, as in "
            f"'ordinal:low,mid,high', not {text!r}. If they hold commas, put semicolons between."
        )
    return Choice("ordinal", labels=labels)
