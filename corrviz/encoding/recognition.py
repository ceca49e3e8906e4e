"""Recognise what a column holds besides plain values: tags, prose, stray cells and codes."""

import re

import numpy as np
import pandas as pd

from corrviz.bits import Floats
from corrviz.cells import values
from corrviz.cells.items import SEPARATORS, holds_printed_lists, printed_list, split_tags
from corrviz.cells.text import TEXT, Cells, quote
from corrviz.encoding import screening, thresholds
from corrviz.encoding.read_column import Column
from corrviz.errors import Mention, Message
from corrviz.formula import show_value

_WEAK_MARKS = (",", " / ", "\n")  # which have many other uses
_MARKS = tuple(dict.fromkeys((*SEPARATORS, *_WEAK_MARKS)))
_TRIAL = 1000  # distinct cells looked at before a column is split
_TRIAL_CHARACTERS = 2_000_000  # and the text that is split to see how its items behave
_FEWEST_SPLIT = 50  # cells, however long they are
_MARKED = 20  # of so many cells, at least one holds the separator
# The share of the tags that must turn up at several places in a cell. A weak mark needs the most
# proof, and cells of more than so many lengths the least.
_MOVING_IF_WEAK, _MOVING, _MOVING_IF_VARIED, _FEW_LENGTHS = 0.5, 0.25, 0.02, 3

# Words to a cell, on average: for prose at all; though its phrases recur; and in any capitals.
_PHRASE, _LONG_PHRASE, _SENTENCE = 3, 6, 8
_CAPITALS = 0.6  # the share of capitalised words from which phrases are names
_FEW_PADDED = 5  # two-digit codes, such as 01 to 05, which are as good as categories

_MOST_CODES = 4  # at each end of a column's values
_STEPS_MEASURED = 1000  # between the values nearest to the codes
_APART, _APART_IF_RARE = 3, 5  # usual steps between the values and a code
_NINES_APART = 5  # or, if it is more, one part in so many of the way from the median to the top
# A code with no gap is so many times as common as the nearest few of more than so many values.
_SPIKE, _NEIGHBOURS, _FEW_VALUES = 5, 5, 10
_NINES = re.compile(r"9+\d?(\.9+)?|77+|88+")  # as in 9, 99, 97, 998, 999.9, 77 and 888


def commonest_separator(column: Column) -> str | None:
    """Return the separator of a column that is known to hold tags, or None for printed lists."""
    if is_list_text(column):
        return None
    counts = {mark: sum(mark in text for text in column.cells.texts) for mark in _MARKS}
    # A comma is often part of an item, as in "Bus, local; Tram".
    return max(_MARKS, key=lambda it: (counts[it] > 0 and it not in _WEAK_MARKS, counts[it]))


def is_list_text(column: Column) -> bool:
    """Return whether a text column holds printed lists, and not intervals, points or records."""
    if not holds_printed_lists(column.cells):
        return False
    first = [text for text in column.cells.texts[:_TRIAL] if text]
    if any(re.search(r"""^\{\s*(["']).*?\1\s*:|^.\s*[\[({]""", it) for it in first):
        return False
    is_quoted = any(re.match(r"""[\[{](np\.str_\()?["']""", text) for text in first)
    return is_quoted or len({len(printed_list(text)) for text in first}) > 1


def tag_separator(column: Column) -> str | None:
    """Return the separator of a text column that holds tags, or None if it does not.

    Tags recur, and not always at the same place in a cell. That tells them from the parts of
    ``Smith, John``, of ``Paris, France`` and of ``1,234``.
    """
    texts = [text for text in column.cells.texts if text]
    first = texts[:_TRIAL]
    for mark in _MARKS:
        if sum(mark in text for text in first) < max(2, len(first) / _MARKED):
            continue
        if mark == "," and _has_other_commas(first):
            continue
        n_tried = int(np.searchsorted(np.cumsum(list(map(len, texts))), _TRIAL_CHARACTERS))
        tags = split_tags(pd.Series(texts[: max(n_tried, _FEWEST_SPLIT)], dtype=TEXT), mark)
        places = np.arange(len(tags.rows)) - np.searchsorted(tags.rows, tags.rows)
        moves = pd.Series(places).groupby(tags.codes).nunique().to_numpy() > 1
        varies = len(np.unique(np.bincount(tags.rows))) > _FEW_LENGTHS
        enough = (
            _MOVING_IF_WEAK if mark in _WEAK_MARKS else _MOVING_IF_VARIED if varies else _MOVING
        )
        if len(moves) > 1 and moves[tags.codes].mean() >= enough:
            return mark
    return None


def _has_other_commas(texts: list[str]) -> bool:
    """Return whether the commas are those of pairs, of numbers, or of a list in brackets."""
    shapes = (r"[^,]*,[^,]*", r"\D*\d+(,\d+)?\D*|\D*\d{1,3}(,\d{3})+(\.\d+)?\D*", r"[\[({].*")
    return any(
        sum(bool(re.fullmatch(shape, text, re.DOTALL)) for text in texts)
        > screening.NEARLY_ALL * len(texts)
        for shape in shapes
    )


def is_prose(column: Column, counts: Floats | None) -> bool:
    """Return whether a text column is free text: many phrases that differ, and not names."""
    found = values.categories(column.cells)
    first = found.keys[:_TRIAL]
    words = [word for text in first for word in text.split()]
    if len(words) < _PHRASE * len(first) or not words:
        return False
    is_long = len(found.keys) > screening.MANY_CATEGORIES and len(words) >= _LONG_PHRASE * len(
        first
    )
    n_filled = np.bincount(found.codes >= 0, counts, 2)[1]
    if not is_long and not screening.mostly_differ(len(found.keys), n_filled):
        return False
    n_capitals = sum(word[0].isupper() and not word[1:2].isdigit() for word in words)
    return n_capitals < _CAPITALS * len(words) or len(words) >= _SENTENCE * len(first)


def number_doubt(name: str, cells: Cells) -> Message | None:
    """Return an offer to read a text column as numbers, if nearly all of its cells are numbers."""
    keys = values.categories(cells.head()).keys
    if (
        len(keys) > _FEW_PADDED
        and all(re.fullmatch(r"\d\d?", key) for key in keys)
        and values.is_coded(cells)
    ):
        cause, effect = f"it has leading zeros, as in {quote([min(keys)])}", ""
    elif unread := screening.strays(keys, "numbers"):
        cause, effect = (
            f"it holds numbers, but also {quote(unread)}",
            "; those cells become missing",
        )
    else:
        return None
    offer = Mention("encoding", {name: "number"})
    opening = f"Column {name!r} is read as categories: {cause}. To read it as numbers, use "
    return Message(opening, offer, f"{effect}.")


def count_apart(levels: Floats, counts: Floats) -> tuple[int, int]:
    """Return how many of the lowest and of the highest values look like codes, and not amounts.

    A code recurs, stands apart from the other values, and is either negative where they are not,
    or written as codes are: 99, 998, -999.

    >>> count_apart(np.array([-9.0, -8, 0, 1, 2, 3, 999]), np.full(7, 20.0))
    (2, 1)
    """
    n_high = _count_highest(levels, counts, negative=False)
    if counts[:1].sum() < 2:  # which spares a long column being turned round
        return 0, n_high
    kept = slice(len(levels) - n_high)
    return _count_highest(-levels[kept][::-1], counts[kept][::-1], negative=True), n_high


def _count_highest(levels: Floats, counts: Floats, *, negative: bool) -> int:
    """Do `count_apart` for the top end. If `negative`, the values are the column's, negated."""
    for size in range(min(_MOST_CODES, len(levels) - 2), 0, -1):
        if counts[-size] < 2:  # a quick first look
            continue
        rest, codes = levels[:-size], levels[-size:]
        only_negatives = negative and rest[-1] <= 0 < codes[0] and (codes == codes.round()).all()
        nines = codes[0] > 0 and all(_NINES.fullmatch(show_value(code)) for code in codes)
        if not (only_negatives or nines) or counts[-size:].min() < 2 or not np.isfinite(codes[-1]):
            continue
        gap, step = codes[0] - rest[-1], np.median(np.diff(rest[-_STEPS_MEASURED:]))
        if only_negatives:  # -1 leaves no gap below 0, but is far commoner than its neighbours
            neighbours = counts[:-size][-_NEIGHBOURS:]
            is_spike = len(rest) > _FEW_VALUES and counts[-size:].min() > _SPIKE * neighbours.max()
            is_common = counts[-size:].min() >= neighbours.min()
            if is_spike or gap >= (_APART if is_common else _APART_IF_RARE) * step:
                return size
        if nines and gap > max(_APART * step, (rest[-1] - np.median(rest)) / _NINES_APART):
            return size
    return 0


def code_doubt(name: str, series: pd.Series) -> Message | None:
    """Return an offer of `missing_codes` for a number column with values that look like codes.

    >>> print(code_doubt("case", pd.Series([1, 2, -9] * 5)))  # doctest: +ELLIPSIS
    Column 'case' has -9 in 5 rows, apart from its other values. If that means missing, use ...
    """
    if values.kind_of(series) != "number":
        return None
    return offer_codes(name, *thresholds.tally(values.read(series, "number").values, None))


def offer_codes(name: str, levels: Floats, counts: Floats) -> Message | None:
    """Do the work of `code_doubt`, given the sorted values and how many rows hold each."""
    n_low, n_high = count_apart(levels, counts)
    if not (apart := [*range(n_low), *range(len(levels) - n_high, len(levels))]):
        return None
    codes = [int(code) if code.is_integer() else code for code in levels[apart].tolist()]
    return Message(
        f"Column {name!r} has {', '.join(map(str, codes))} in {counts[apart].sum():,.0f} rows, "
        "apart from its other values. If that means missing, use ",
        Mention("missing_codes", {name: codes}),
        ".",
    )
