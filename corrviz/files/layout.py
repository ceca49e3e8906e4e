"""Which rows of a sheet or text file are its table: below any titles, and above any other table."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from corrviz.bits import Ints, Mask
from corrviz.cells.text import quote
from corrviz.files.headers import (
    TOP_ROWS,
    Header,
    Row,
    TableBounds,
    advise,
    find_bounds,
    is_value,
    is_word,
    recurs,
)

_SAMPLE_ROWS = 300
_SAMPLE_COLUMNS = 500
_SAMPLE_CELLS = 50_000
_MOST_BREAKS = 50  # places that are looked at for the start of another table
_NEAR = 10  # rows on either side of such a place


@dataclass(frozen=True)
class Rows:
    """All rows of a sheet or text file.

    Attributes
    ----------
    lines
        The line on which each starts, counted from 1.
    n_filled
        0 for an empty row, 1 if only its first cell is filled, and otherwise 2.
    cells
        Gives the first so many cells, or all, of the rows from one position up to another.
    unit
        What a message calls a line.
    """

    lines: Ints
    n_filled: Ints
    cells: Callable[[int, int, int | None], list[list[str]]]
    unit: str

    def excerpt(self, start: int, stop: int) -> list[Row]:
        """Return some rows' first cells, without the spaces around them."""
        rows = zip(self.lines[start:stop], self.cells(start, stop, _SAMPLE_COLUMNS), strict=True)
        return [Row(int(line), [cell.strip() for cell in cells]) for line, cells in rows]


@dataclass(frozen=True)
class Layout:
    """The table's data is in the rows from `start` up to `stop`, and `sample` has the first."""

    start: int
    stop: int
    header_line: int | None
    headers: list[str] | None
    sample: list[Row]
    bounds: TableBounds
    doubts: list[str]


def find_layout(rows: Rows, header: Header) -> Layout:
    """Find the first table, or the one whose header is given. Some row is filled."""
    first = _first_row(rows, header)
    stop, doubts = _find_end(rows, first)
    filled = first + np.flatnonzero(rows.n_filled[first:stop])
    width = max((len(row.cells) for row in rows.excerpt(first, first + 2)), default=1)
    filled = filled[: min(_SAMPLE_ROWS, _SAMPLE_CELLS // width)]
    found = rows.excerpt(first, filled.max(initial=first) + 1)
    # Of several empty rows, one is enough to set a title off.
    kept = [at for at, row in enumerate(found) if row.filled or (at and found[at - 1].filled)]
    sample = [found[at] for at in kept]
    if not sample and not isinstance(header, int):  # one column, of nothing but ""
        bounds = TableBounds(None, 0, frozenset(), frozenset(), [])
        return Layout(first, stop, None, None, [], bounds, [])
    bounds = find_bounds(sample, header, rows.unit)
    headers = line = None
    if bounds.header is not None:
        at, line = first + kept[bounds.header], sample[bounds.header].line
        headers, *below = rows.cells(at, at + 1 + bool(bounds.join), None)
        headers = bounds.join(headers, *below) if bounds.join else headers
    start = first + (kept[bounds.start - 1] + 1 if bounds.start else 0)
    data = [row for row in sample[bounds.start :] if row.filled]
    return Layout(start, stop, line, headers, data, bounds, bounds.doubts + doubts)


def deciding_rows(rows: Rows, header: Header) -> Mask:
    """Return the few rows that `find_layout` may look at, even after more are added below them."""
    first, reach = _first_row(rows, header), _NEAR + 2
    is_filled, is_full = rows.n_filled > 0, rows.n_filled > 1
    is_kept = np.zeros(len(rows.lines), bool)
    is_kept[:_SAMPLE_ROWS] = is_kept[is_filled.argmax()] = is_kept[-reach:] = True
    sampled = first + np.flatnonzero(is_filled[first:])[:_SAMPLE_ROWS]
    is_kept[first : sampled.max(initial=first) + reach] = True
    edges = first + 1 + np.flatnonzero(np.diff(is_full[first:]))
    for edge in edges[: 2 * _MOST_BREAKS + 2].tolist():
        is_kept[max(0, edge - reach) : edge + reach] = True
    return is_kept


def _first_row(rows: Rows, header: Header) -> int:
    if isinstance(header, int):
        return int(np.searchsorted(rows.lines, header))
    return int(np.argmax(rows.n_filled > 0))


def _find_end(rows: Rows, first: int) -> tuple[int, list[str]]:
    """Return where the table ends: at empty or comment lines, if another table follows them."""
    full = first + np.flatnonzero(rows.n_filled[first:] > 1)
    breaks = np.flatnonzero(np.diff(full) > 1)[:_MOST_BREAKS]
    start = rows.excerpt(first, first + TOP_ROWS) if len(breaks) else []
    for at in breaks.tolist():
        last, following = full[at : at + 2].tolist()
        top = start[: last + 1 - first]
        between = rows.excerpt(last + 1, min(following, last + 1 + _NEAR))
        is_comment = [row.at(0).startswith("#") for row in between]
        gaps = [n for n, row in enumerate(between) if is_comment[n] or not row.filled]
        head, *below = rows.excerpt(following, following + 2)
        if not (gaps and below) or any(head.filled == row.filled for row in top):
            continue
        above = rows.excerpt(max(full[0], last - _NEAR), last + 1)
        above = [row for row in above if row.filled and not row.at(0).startswith("# ")]
        # A few details of an export, above its header, are no table.
        is_table = at > TOP_ROWS or _is_table(top, above, 2 if any(is_comment) else 4)
        if is_table and _starts_table(above, head, below[0]):
            said = (
                f"Another table seems to start on {rows.unit} {head.line} ({quote(head.filled)}). "
                "Only the one above it was read. For that one"
            )
            return last + 1 + gaps[0], [advise(said, "header", head.line)]
    return len(rows.lines), []


def _value_columns(rows: list[Row]) -> list[int]:
    """Return the columns that have numbers or dates, and no word."""
    columns = ([row.at(at) for row in rows] for at in range(max(len(row.cells) for row in rows)))
    return [
        at
        for at, cells in enumerate(columns)
        if any(map(is_value, cells)) and not any(map(is_word, cells))
    ]


def _is_table(top: list[Row], last: list[Row], least: int) -> bool:
    """Return whether there are enough `last` rows, with values in a column that `top` names."""
    if len(last) < least:
        return False
    names = [row for row in top if row.line <= last[0].line and len(row.filled) > 1]
    return any(is_word(row.at(at)) for row in names for at in _value_columns(last[1:]))


def _starts_table(above: list[Row], head: Row, below: Row) -> bool:
    """Return whether `head` is a row of names, which would not fit among the rows `above`."""
    if len(above) < 2 or len(below.filled) < 2 or not all(map(is_word, head.filled)):
        return False
    if len(head.filled) > max(len(row.cells) for row in above):
        return True
    named = [head.at(at) for at, cell in enumerate(below.cells) if is_value(cell)]
    if not (named and all(named) and _value_columns(above[1:])) or recurs(head, above[1:]):
        return False
    # One word among numbers may be an answer, such as "refused", if the rows go on as before.
    is_as_wide = len(head.filled) == max(len(row.filled) for row in above)
    words = Row(below.line, [cell if is_word(cell) else "" for cell in below.cells])
    return not (is_as_wide and len(named) == 1 and recurs(words, above))
