"""A column of a large text file, typed a stretch at a time just as it would be all at once.

Whether cells are numbers, codes, dates or text, and in which style, depends on the whole column.
So each stretch is read below some `examples` from all over it, by the same code as a small file.
The examples are its distinct cells. If those are too many, they are the first ones, and then each
cell that was found to change how the examples are read.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from corrviz.bits import Floats
from corrviz.cells import values
from corrviz.cells.numerals import are_dotted_codes
from corrviz.cells.text import TEXT, distinct, of_texts
from corrviz.errors import CorrvizError
from corrviz.files.headers import Grid
from corrviz.files.plain_numbers import to_frame
from corrviz.options.reading import ReadOptions
from corrviz.tables.column_types import MOST_COMPARED, ZONED, settle, whole_if_possible

MOST_EXAMPLES = MOST_COMPARED + 2  # so that all categories are at hand if they are to be compared
_MOST_CHANGES = 100
_UNTIDY = r"^$|^[\x00- ]|[\x00- ]$|[^\x00-\x0c\x0e-\x7f]"
# Whether 1.1 and 1.10 are two codes depends on all other cells, unless one of these settles it.
_SHAPES = {
    "padded": r"^[0-9]+\.[0-9]+0$",
    "tenths": r"^[0-9]+\.[0-9]$",
    "hundredths": r"^[0-9]+\.[0-9]{2}$",
    "longer": r"^[0-9]+\.[0-9]{3,}$",
    "no count": r"^[0-9]+\.0[0-9]",
    "no code": r"^[-+]|[0-9][^0-9.]",
}


@dataclass(frozen=True)
class Typed:
    """Cells as `read_table` gives them, with the column's spelling and doubts.

    `is_decimal` says whether they were plain numbers with decimals.
    """

    cells: pd.Series
    spelling: dict[str, Any]
    doubts: list[str]
    is_decimal: bool = False


class LargeColumn:
    """One column, which `learn` is given stretch by stretch until it no longer `has_changed`.

    Parameters
    ----------
    grid
        The file's, with this column's header alone.
    is_trimmed
        Whether rows were left out of the file.
    """

    def __init__(self, name: str, grid: Grid, options: ReadOptions, is_trimmed: bool) -> None:
        self.name, self._grid, self._options, self._is_trimmed = name, grid, options, is_trimmed
        self.examples = pa.array([], pa.string())
        self.typed = Typed(pd.Series([], dtype=float), {}, [])  # the examples
        self.has_changed = False
        self._dayfirst, self._has_all, self._n_changes = options.dayfirst, True, 0
        self._counts, self._tally = np.zeros(0), np.zeros(MOST_EXAMPLES)
        self._shapes: set[str] = set()
        self._is_named_as_codes = are_dotted_codes(of_texts(["2.5", "2.50"]), name)

    def read(self, cells: pa.Array) -> Typed:
        """Return a stretch's cells, typed by all that has been learnt."""
        if self._has_all:
            return self._looked_up(pc.index_in(cells, self.examples))
        if self._is_text_for_good():
            return replace(self.typed, cells=_as_text(cells))
        return _last(self._with(cells), len(cells))

    def learn(self, cells: pa.Array) -> Typed:
        """Do as `read`, but first take up the cells that change how the column is read."""
        if self._has_all:
            unique = pc.unique(cells)
            new = unique.filter(pc.invert(pc.is_in(unique, self.examples)))
            self._take_up(new[: (room := MOST_EXAMPLES - len(self.examples))])
            if len(new) <= room:
                places = pc.index_in(cells, self.examples)
                self._tally += np.bincount(places.to_numpy(), minlength=MOST_EXAMPLES)
                return self._looked_up(places)
            self._has_all = False
        if self._is_text_for_good():
            return self.read(cells)
        while self._differs(both := self._with(cells), cells):
            self._take_up(self._first_to_differ(cells))
        if both.cells.dtype.kind == "M":
            self._take_up_years(both.cells, cells)
        elif both.cells.dtype.kind in "if":
            self._note_shapes(cells)
        return _last(both, len(cells))

    def end_pass(self) -> None:
        """Go by how often each example was met, which decides between Yes and YES."""
        self._counts, self._tally = self._tally, np.zeros(MOST_EXAMPLES)
        if self._has_all:
            self._retype()
        elif self.typed.cells.dtype.kind in "if" and self._may_be_dotted_codes():
            raise self._refusal("may hold codes such as 1.1 and 1.10, too many to compare")

    def shown_order(self) -> bool | None:
        """Return whether the day comes first, if the column has dates that can only be read so."""
        if (style := self.typed.spelling.get("dayfirst")) is None:
            return None
        return style if self._type(self.examples, not style).spelling["dayfirst"] == style else None

    def prefer(self, dayfirst: bool | None) -> None:
        """Read dates in this order where they allow either."""
        if dayfirst != self._dayfirst:
            self._dayfirst = dayfirst
            self._retype()

    def _type(self, cells: pa.Array, dayfirst: bool | None) -> Typed:
        parsed = to_frame([[cells]], self._grid.decisions["decimal"], False)
        if (is_decimal := parsed[0].dtype.kind == "f") and self._is_trimmed:
            parsed[0] = whole_if_possible(parsed[0].to_numpy())
        grid = replace(self._grid, cells=parsed, decisions=dict(self._grid.decisions), doubts=[])
        table, decimal = parsed.set_axis([self.name], axis="columns"), self._options.decimal
        spellings = settle(
            table, grid, decimal=decimal, dayfirst=dayfirst, counts=self._weights(len(cells))
        )
        return Typed(table[self.name], spellings.get(self.name, {}), grid.doubts, is_decimal)

    def _weights(self, n: int) -> Floats | None:
        return self._counts[:n] if self._has_all and n <= len(self._counts) else None

    def _with(self, cells: pa.Array) -> Typed:
        return self._type(pa.concat_arrays([self.examples, cells]), self._dayfirst)

    def _looked_up(self, places: pa.Array) -> Typed:
        if places.null_count:
            raise CorrvizError("The file has changed since it was first read. Start again.")
        return replace(self.typed, cells=self.typed.cells.take(places.to_numpy()))

    def _take_up(self, cells: pa.Array) -> None:
        if not len(cells):
            return
        self.examples = pa.concat_arrays([self.examples, cells])
        self._retype()
        if not self._has_all:  # earlier stretches may hold cells that now count
            self.has_changed, self._n_changes = True, self._n_changes + 1
        if self._n_changes > _MOST_CHANGES:
            raise self._refusal("is spelt in too many ways")

    def _retype(self) -> None:
        before, self.typed = self.typed.cells, self._type(self.examples, self._dayfirst)
        self.has_changed |= not self.typed.cells.iloc[: len(before)].equals(before)

    def _differs(self, both: Typed, cells: pa.Array) -> bool:
        """Return whether the examples are read otherwise above `cells` than by themselves."""
        if not both.cells.iloc[: len(self.examples)].equals(self.typed.cells):
            return True
        texts = pa.concat_arrays([self.examples, cells])
        return _traits(both, texts) != _traits(self.typed, self.examples)

    def _first_to_differ(self, cells: pa.Array) -> pa.Array:
        cells = pc.unique(cells)
        same, different = 0, len(cells)
        while different - same > 1:
            half = (same + different) // 2
            is_different = self._differs(self._with(cells[:half]), cells[:half])
            same, different = (same, half) if is_different else (half, different)
        return cells[same:different]

    def _take_up_years(self, both: pd.Series, cells: pa.Array) -> None:
        """The century of a year of two digits depends on which other years there are."""
        years = both.dt.year.to_numpy(float)
        known, years = years[: len(years) - len(cells)] % 100, years[len(years) - len(cells) :]
        found, firsts = np.unique(years, return_index=True)
        is_new = ~(np.isin(found % 100, known) | np.isnan(found))
        new = zip(found[is_new], cells.take(firsts[is_new]).to_pylist(), strict=True)
        self._take_up(pa.array([it for year, it in new if f"{year:.0f}" not in it], pa.string()))

    def _note_shapes(self, cells: pa.Array) -> None:
        if self._rules_out_codes() or not pc.any(pc.match_substring(cells, ".")).as_py():
            return
        cells = pc.utf8_trim_whitespace(pa.concat_arrays([self.examples, cells]))
        for shape in _SHAPES.keys() - self._shapes:
            if pc.any(pc.match_substring_regex(cells, _SHAPES[shape])).as_py():
                self._shapes.add(shape)

    def _rules_out_codes(self) -> bool:
        is_amount = "no count" in self._shapes and not self._is_named_as_codes
        return is_amount or "no code" in self._shapes

    def _may_be_dotted_codes(self) -> bool:
        n_lengths = len(self._shapes & {"tenths", "hundredths", "longer"})
        return "padded" in self._shapes and n_lengths > 1 and not self._rules_out_codes()

    def _is_text_for_good(self) -> bool:
        """Return whether the first cells are words, which no later cell can undo."""
        first = _as_text(self.examples[: values.TRIAL])
        return self.typed.cells.dtype == TEXT and values.count_wordy(distinct(first)) > 0

    def _refusal(self, fault: str) -> CorrvizError:
        return CorrvizError(
            f"Column {self.name!r} {fault} in a file that is read in parts. Save the table as "
            "Parquet, which declares its columns' types."
        )


def _last(typed: Typed, n: int) -> Typed:
    return replace(typed, cells=typed.cells.iloc[-n:])


def _traits(typed: Typed, texts: pa.Array) -> list[object]:
    """Return what the cells have in common besides their values, which an output goes by too."""
    cells, traits = typed.cells.dropna(), list[object]()
    if cells.dtype.kind == "f":
        traits = [whole_if_possible(cells.to_numpy()).dtype, len(cells) < len(typed.cells)]
    elif cells.dtype.kind == "M":
        has_zones = pc.any(pc.match_substring_regex(texts, ZONED)).as_py()
        traits = [bool((cells != cells.dt.normalize()).any()), has_zones]
    style = {key: it for key, it in typed.spelling.items() if key not in ("guessed", "doubt")}
    return [*traits, style, "doubt" in typed.spelling]


def _as_text(cells: pa.Array) -> pd.Series:
    column = to_frame([[cells]], None, False)[0]
    is_untidy = pc.match_substring_regex(cells, _UNTIDY).fill_null(False)
    if len(places := np.flatnonzero(is_untidy.to_numpy(zero_copy_only=False))):
        untidy = distinct(column.iloc[places])
        column.iloc[places] = pd.array([it or None for it in untidy.texts], TEXT)[untidy.codes]
    return column
