"""Cells that hold several items: tags between separators or in lists, and the words of a text."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from corrviz.bits import Ints, Mask
from corrviz.cells.text import distinct, spell, tidy

# A word is a longest run of these in the lower-cased text: digits, and the blocks of Unicode that
# hold letters and their accents. Plain ranges mean the same to every engine that an export uses.
WORD_CHARACTERS = "0-9a-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u1fff\u2c00-\u2dff\u3040-\ud7a3"
SEPARATORS = (";", "|", ",")  # those that are recognised unasked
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


def holds_lists(column: pd.Series) -> bool:
    """Return whether the cells are lists or sets, to judge by the dtype or the first cell."""
    if isinstance(column.dtype, pd.ArrowDtype):
        return hasattr(column.dtype.pyarrow_dtype, "value_field")
    if not pd.api.types.is_object_dtype(column.dtype):
        return False
    filled = (cell for cell in column.array if isinstance(cell, _LISTS) or not pd.isna(cell))
    return isinstance(next(filled, None), _LISTS)


def split_tags(column: pd.Series, separator: str | None) -> Items:
    """Return the tags of a column of lists, or of text with `separator` between them.

    Text without a separator stands for lists that were saved to a file. Those are joined by ``|``
    if an item holds a semicolon, and otherwise by semicolons.

    >>> tags = split_tags(pd.Series(["Crime| Drama", None, "Drama"]), "|")
    >>> tags.names, tags.having(["Drama"]).tolist()
    (['Crime', 'Drama'], [True, False, True])
    """
    if holds_lists(column):
        cells = [cell if isinstance(cell, _LISTS) else [cell] for cell in column.array]
        flat = distinct(pd.Series([item for cell in cells for item in cell], dtype=object))
        rows = np.repeat(np.arange(len(cells)), list(map(len, cells)))
        return _items(flat.texts, flat.codes, rows, len(cells))
    texts = as_texts(column)
    separator = separator or ("|" if pc.any(pc.match_substring(texts, "|")).as_py() else ";")
    return _flatten(pc.split_pattern(texts, separator))


def split_words(column: pd.Series) -> Items:
    """Return the words of a column of text, in lower case.

    >>> split_words(pd.Series(["Win £50, WIN a café!"])).names
    ['50', 'a', 'café', 'win']
    """
    lowered = pc.utf8_lower(as_texts(column))
    spaced = pc.replace_substring_regex(lowered, f"[^{WORD_CHARACTERS} ]+", " ")
    return _flatten(pc.split_pattern(spaced, " "))


def as_texts(column: pd.Series) -> pa.Array:
    """Return any column as Arrow text, in one piece."""
    if not isinstance(column.dtype, pd.StringDtype):
        cells = zip(column.array, column.isna().tolist(), strict=True)
        return pa.array(
            [None if blank else spell(cell) for cell, blank in cells], pa.large_string()
        )
    texts = pa.array(column, pa.large_string(), from_pandas=True)
    return texts.combine_chunks() if isinstance(texts, pa.ChunkedArray) else texts


def _flatten(lists: pa.Array) -> Items:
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
