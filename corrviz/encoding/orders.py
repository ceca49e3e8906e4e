"""Categories whose labels put them in order, such as ``18-24``, ``25-34`` and ``65+``."""

import math
import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from corrviz.cells.numerals import parse_numbers
from corrviz.cells.text import of_texts

_NUMBER = r"[$€£]? ?(-?\d+(?:[.,']\d+)*) ?(k\b|m\b)? ?%?"
_UNIT = r"(?: ?[a-z$€£][a-z ./]*)?"
_LESS = r"(?:<=?|≤|under|below|less than|fewer than|up to)"
_MORE = r"(?:>=?|≥|over|above|more than|at least)"
# Each shape, and whether its numbers are the lower end, the upper end or both.
_SHAPES = [
    (re.compile(shape), ends)
    for shape, ends in (
        (rf"{_LESS} ?{_NUMBER}{_UNIT}", "upper"),
        (rf"{_NUMBER}{_UNIT} (?:or|and) (?:less|fewer|under|below|younger)", "upper"),
        (rf"{_MORE} ?{_NUMBER}{_UNIT}", "lower"),
        (rf"{_NUMBER}{_UNIT} ?\+{_UNIT}", "lower"),
        (rf"{_NUMBER}{_UNIT} (?:or|and) (?:more|over|above|older|up)", "lower"),
        (rf"{_NUMBER} ?(?:-|–|—|to|\.\.) ?{_NUMBER}{_UNIT}", "both"),
        (rf"[(\[]{_NUMBER}(?:, |; ?){_NUMBER}[)\]]", "both"),
        (rf"{_NUMBER}{_UNIT}", "both"),
    )
]
_NO_UNIT = re.compile(
    rf"{_NUMBER}|\b(?:{_LESS}|{_MORE}|to|or|and|less|fewer|younger|more|older|up|old|of age)\b"
)
_SCALES = {None: 1, "k": 1e3, "m": 1e6}
_MOST_LABELS = 1000


class _Band(NamedTuple):
    """A label's one or two numbers as spelt, the k or m after each, and which ends they are."""

    digits: tuple[str, ...]
    scales: tuple[str | None, ...]
    ends: str


def order_of(labels: Sequence[str]) -> tuple[str, ...]:
    """Return the labels that are bands of numbers, lowest first, if the column is one of bands.

    It is if three or more labels are bands that do not overlap, most of the labels are bands and
    not plain numbers, and at most two are something else, such as ``Unknown``.

    >>> order_of(["65+", "Under 18", "18-64", "Unknown"]), order_of(["10-1", "10-2", "11-1"])
    (('Under 18', '18-64', '65+'), ())
    """
    if not 3 <= len(labels) <= _MOST_LABELS:
        return ()
    if sum(not re.search(r"\d", label) for label in labels) > 2:
        return ()
    bands = {label: band for label in labels if (band := _band(label.lower()))}
    if len(bands) < max(3, len(labels) - 2) or not _share_a_unit(bands):
        return ()
    # All in one call, which is slow to start and chooses one decimal mark for them all.
    spelt = sorted({digits for band in bands.values() for digits in band.digits})
    reading = parse_numbers(of_texts(spelt), prefer=",")  # so that both marks are tried
    # Where either mark reads them all, 1.000 and 1,000 are a thousand: few bands have 3 decimals.
    either = [each for each in (reading.values, reading.other) if each is not None]
    numbers = dict(zip(spelt, max(either, key=lambda each: sum(abs(each))), strict=True))
    ends = {label: both for label, band in bands.items() if (both := _ends(band, numbers))}
    ordered = sorted(ends, key=ends.__getitem__)
    n_bands = sum(low < high for low, high in ends.values())
    is_short_list = len(ordered) <= 12 and n_bands  # 0, 1, 2, 3+
    if len(ordered) < max(3, len(labels) - 2) or not (is_short_list or 2 * n_bands > len(labels)):
        return ()
    in_order = all(ends[a][1] <= ends[b][0] and ends[a] != ends[b] for a, b in pairwise(ordered))
    return tuple(ordered) if in_order else ()


def _share_a_unit(bands: Mapping[str, _Band]) -> bool:
    """Return whether the numbers can be compared: ``3-6 days`` and ``1-2 weeks`` cannot."""
    said = {
        label: tuple(re.findall(r"([a-z]+?)s?\b", _NO_UNIT.sub(" ", label.lower())))
        for label in bands
    }
    units = {unit for unit in said.values() if unit}
    # A unit may go unsaid in "0" and "Under 18", or in all but an end such as "65 years or older".
    has_bare_range = any(len(band.digits) == 2 and not said[it] for it, band in bands.items())
    if has_bare_range and any(said[it] for it, band in bands.items() if band.ends == "both"):
        return False
    return len(units) < 2 and len(set(re.findall("[$€£%]", "".join(bands)))) < 2


def _band(label: str) -> _Band | None:
    for shape, ends in _SHAPES:
        if match := shape.fullmatch(label):
            return _Band(match.groups()[::2], match.groups()[1::2], ends)
    return None


def _ends(band: _Band, numbers: Mapping[str, float]) -> tuple[float, float] | None:
    first, last = numbers[band.digits[0]], numbers[band.digits[-1]]
    # In 10-20k, the k is meant for both.
    low = first * _SCALES[band.scales[0] or (band.scales[-1] if first < last else None)]
    high = last * _SCALES[band.scales[-1]]
    both = (-math.inf if band.ends == "upper" else low, math.inf if band.ends == "lower" else high)
    return both if both[0] <= both[1] else None
