"""The spelling of the `encoding` option, the same in Python, in JSON and on a command line."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral

from corrviz.cells import dates
from corrviz.errors import CorrvizError, suggest
from corrviz.formula import show_value

DEFAULT_KEY = "*"  # in a dict of choices, every column that is not named
METHODS = ("auto", "paper", "best", "quantiles", "cuts", "categories", "bits", "skip")
MAX_BINS = 1000


@dataclass(frozen=True)
class Choice:
    """How to encode one column. ``str(choice)`` is a spelling that `parse_choice` reads back."""

    method: str
    bins: int = 0
    cuts: tuple[float | str, ...] = ()  # numbers, or dates as ISO text

    def __str__(self) -> str:
        if self.method == "cuts":
            return f"cuts:{','.join(map(show_value, self.cuts))}"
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
        return _cuts(list(choice))
    method, colon, rest = str(choice).partition(":")
    method = method.strip().lower()
    if method.isdecimal() and not colon:
        return _quantiles(method)
    if method == "quantiles":
        return _quantiles(rest.strip() if colon else "8")
    if method == "cuts":
        return _cuts([cut for cut in rest.split(",") if cut.strip()])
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
        name, equals, choice = item.rpartition("=")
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
    return any(choice.method in ("paper", "best") for choice in (default, *named.values()))


def _quantiles(bins: str) -> Choice:
    if not (bins.isdecimal() and 2 <= int(bins) <= MAX_BINS):
        raise CorrvizError(
            f"The number of quantiles must be from 2 to {MAX_BINS:,}, as in 'quantiles:8', "
            f"not {bins!r}."
        )
    return Choice("quantiles", bins=int(bins))


def _cuts(points: list[object]) -> Choice:
    cuts = {_cut(point) for point in points}
    if len({type(cut) for cut in cuts}) != 1:
        raise CorrvizError(
            "Cut points must be one or more numbers, or one or more dates, as in 'cuts:18,65'."
        )
    return Choice("cuts", cuts=tuple(sorted(cuts)))


def _cut(point: object) -> float | str:
    text = str(point).strip()
    for parse in (float, lambda text: dates.to_text(dates.from_text(text))):
        try:
            cut = parse(text)
        except ValueError:
            continue
        if isinstance(cut, str) or math.isfinite(cut):
            return cut
    raise CorrvizError(f"The cut point {text!r} is neither a number nor a date like 2024-03-01.")
