"""Cells that hold several items: tags between separators or in lists, and the words of a text."""

import ast
import re
from bisect import bisect_left
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from corrviz.bits import Ints, Mask
from corrviz.cells.text import Cells, distinct, tidy

# A word is a longest run of these in the lower-cased text: digits, and the blocks of Unicode that
# hold letters and their accents. Plain ranges mean the same to every engine that an export uses.
WORD_CHARACTERS = "0-9a-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u1fff\u2c00-\u2dff\u3040-\ud7a3"
SEPARATORS = (";", "|", ",")  # those that are recognised unasked
OTHER_SEPARATORS = (*SEPARATORS, "/", "+", "&", "\n", "\t", " ")  # tried where the tags are known
_BRACKETED = re.compile(r"(?!.*[\])}][;|])(\[.*\]|\{.*\}|\(.*\)|set\(\))", re.DOTALL)
_OPENS_LIST = re.compile(r"""set\(|.\s*(["'\d\])}-]|np\.|None|nan|null)""")  # unlike [urgent]
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
# A blank; a NumPy scalar, as in np.str_('a'); or an item, quoted or bare.
_ITEM = re.compile(
    rf"(?:None|nan|null|NULL)(?![^\s,])|np\.\w+\(({_QUOTED}|[^)]*)\)|({_QUOTED}|[^,\s][^,]*)"
)
_LISTS = (list, tuple, set, frozenset, np.ndarray)


@dataclass(frozen=True)
class Items:
    """A column's items in reading order: row ``rows[i]`` holds ``names[codes[i]]``.

    `names` is sorted. Memory follows the number of items, however many names there are.
    """

    names: list[str]
    codes: Ints
    rows: Ints
    n_rows: int

    @cached_property
    def by_name(self) -> tuple[Ints, np.ndarray]:
        """``(starts, rows)``: name ``k`` is in ``rows[starts[k]:starts[k + 1]]``, sorted."""
        pairs = np.sort(self.codes * self.n_rows + self.rows)
        pairs = pairs[np.diff(pairs, prepend=-1) > 0]  # a cell may hold an item twice
        starts = np.searchsorted(pairs, np.arange(len(self.names) + 1) * self.n_rows)
        return starts, (pairs % max(self.n_rows, 1)).astype(np.int32)

    @cached_property
    def _positions(self) -> dict[object, int]:
        return {name: position for position, name in enumerate(self.names)}

    def having(self, wanted: Iterable[object]) -> Mask:
        """Return which rows hold any of these items."""
        (starts, rows), found = self.by_name, np.zeros(self.n_rows, bool)
        for name in wanted:
            if (at := self._positions.get(name)) is not None:
                found[rows[starts[at] : starts[at + 1]]] = True
        return found

    def rows_of(self, wanted: Iterable[object]) -> np.ndarray:
        """Return the rows that hold any of these items, as a sorted list."""
        (starts, rows), places = self.by_name, map(self._positions.get, wanted)
        parts = (rows[starts[at] : starts[at + 1]] for at in places if at is not None)
        return np.unique(np.concatenate([rows[:0], *parts]))

    def starting(self, prefix: str) -> list[str]:
        """Return the names that start so, in any case."""
        ends = (prefix.lower(),), (prefix.lower() + "\U0010ffff",)
        low, high = (bisect_left(self._lowered, end) for end in ends)
        return [name for _, name in self._lowered[low:high]]

    @cached_property
    def _lowered(self) -> list[tuple[str, str]]:
        return sorted((name.lower(), name) for name in self.names)

    def renamed(self, names: list[str]) -> "Items":
        """Return the same items with a new name for each. Equal names merge."""
        return self if names == self.names else _items(names, self.codes, self.rows, self.n_rows)


def holds_lists(column: pd.Series) -> bool:
    """Return whether the cells are lists or sets, to judge by the dtype or the first cell."""
    if isinstance(column.dtype, pd.ArrowDtype):
        return hasattr(column.dtype.pyarrow_dtype, "value_field")
    if not pd.api.types.is_object_dtype(column.dtype):
        return False
    filled = (cell for cell in column.array if isinstance(cell, _LISTS) or not pd.isna(cell))
    return isinstance(next(filled, None), _LISTS)


def holds_printed_lists(cells: Cells) -> bool:
    """Return whether every filled cell is a list that was written out, as `to_csv` does."""
    return any(cells.texts) and all(map(_BRACKETED.fullmatch, filter(None, cells.texts)))


def printed_list(text: str) -> list[str]:
    """Return the items of a list or set as Python, NumPy, JSON or PostgreSQL writes it.

    >>> printed_list("['a, b' 'c']"), printed_list("{a,b}"), printed_list("[1. 2.]")
    (['a, b', 'c'], ['a', 'b'], ['1', '2'])
    """
    inside = text.removeprefix("set")[1:-1]
    if re.fullmatch(r"[-\d.\s]*", inside):  # NumPy puts only spaces between numbers
        inside = ",".join(inside.split())
    found = []
    for token in map("".join, _ITEM.findall(inside)):
        is_quoted = re.fullmatch(_QUOTED, token)
        item = token[1:-1] if is_quoted else re.sub(r"^(-?\d+)\.0?$", r"\1", token)
        if is_quoted and "\\" in item:
            with suppress(SyntaxError, UnicodeError):  # JSON writes an emoji as two halves
                item = ast.literal_eval(token).encode("utf-16", "surrogatepass").decode("utf-16")
        found.append(item)
    return found


def split_tags(column: pd.Series, separator: str | None, cells: Cells | None = None) -> Items:
    """Return the tags of a column of lists, of printed lists, or of text with a separator.

    Without `separator`, text is split at ``|`` if it holds one, and otherwise at semicolons.
    `cells` are the column's distinct cells, if they are at hand.

    >>> tags = split_tags(pd.Series(["Crime| Drama", None, "Drama"]), "|")
    >>> tags.names, tags.having(["Drama"]).tolist()
    (['Crime', 'Drama'], [True, False, True])
    """
    if holds_lists(column) and isinstance(column.dtype, pd.ArrowDtype):
        arrow = column.array.__arrow_array__().combine_chunks()
        sizes = pc.list_value_length(arrow).fill_null(0).to_numpy()
        found = distinct(pd.Series(pd.arrays.ArrowExtensionArray(pc.list_flatten(arrow))))
        return _items(found.texts, found.codes, np.repeat(np.arange(len(arrow)), sizes), len(arrow))
    if holds_lists(column):
        lists = [cell if isinstance(cell, _LISTS) else [cell] for cell in column.array]
        flat = [item for cell in lists for item in cell]
        found = distinct(pd.Series(flat, dtype=object, name=column.name))
        rows = np.repeat(np.arange(len(lists)), list(map(len, lists)))
        return _items(found.texts, found.codes, rows, len(lists))
    cells = cells or distinct(column)
    opens = map(_OPENS_LIST.match, filter(None, cells.texts))
    if holds_printed_lists(cells) and (separator is None or all(opens)):
        parsed = pa.array(map(printed_list, cells.texts), pa.large_list(pa.large_string()))
        return _flatten(parsed, cells)
    separator = separator or ("|" if any("|" in text for text in cells.texts) else ";")
    return _flatten(pc.split_pattern(pa.array(cells.texts, pa.large_string()), separator), cells)


def split_words(column: pd.Series, cells: Cells | None = None) -> Items:
    """Return the words of a column of text, in lower case.

    >>> split_words(pd.Series(["Win £50, WIN a café!"])).names
    ['50', 'a', 'café', 'win']
    """
    cells = cells or distinct(column)
    lowered = pc.utf8_lower(pa.array(cells.texts, pa.large_string()))
    spaced = pc.replace_substring_regex(lowered, f"[^{WORD_CHARACTERS} ]+", " ")
    return _flatten(pc.split_pattern(spaced, " "), cells)


def as_word(text: str) -> str:
    """Return a word as `split_words` spells it. Python's own lower case of İ is two characters."""
    return tidy(text).replace("İ", "i").replace("Σ", "σ").lower()


def _flatten(by_text: pa.Array, cells: Cells) -> Items:
    """Return the items of the rows, given a list of them for each distinct cell."""
    lists = by_text.take(pa.array(cells.codes, mask=cells.codes < 0))
    flat = pc.dictionary_encode(pc.list_flatten(lists))
    texts = list(map(tidy, flat.dictionary.to_pylist()))
    rows = pc.list_parent_indices(lists).to_numpy()
    return _items(texts, flat.indices.to_numpy(), rows, len(lists))


def _items(texts: list[str], codes: np.ndarray, rows: Ints, n_rows: int) -> Items:
    """Number the items in sorted order, merging equal texts and dropping empty ones."""
    names = sorted(set(texts) - {""})
    positions = {name: position for position, name in enumerate(names)}
    codes = np.array([*(positions.get(text, -1) for text in texts), -1])[codes]
    return Items(names, codes[codes >= 0], rows[codes >= 0], n_rows)
