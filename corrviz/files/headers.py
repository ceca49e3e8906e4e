"""Where the table starts in a sheet or text file, judged from its first rows."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, Literal, NamedTuple

import pandas as pd
import pyarrow as pa

from corrviz.cells.numerals import CODE
from corrviz.cells.text import MISSING_WORDS, quote
from corrviz.errors import CorrvizError, Mention, Message
from corrviz.files.levels import are_levels, join_levels, name_questions

Header = int | Literal["auto"] | None
Join = Callable[[list[str], list[str]], list[str]]
_MOST_HEADER_ROWS = 4
TOP_ROWS = 40  # rows in which a header is looked for
# A number, date or time in any spelling, loosely: enough to tell data from names.
_VALUE = re.compile(r"[-+−(]?[$€£¥]? ?[.,]?\d[-\d.,:/' \u00a0\u202f]*([eET][-+\d:.]+Z?)?[%)€]?")
_CODE = re.compile(CODE)
_UNIT = re.compile(r"-*|\(.*\)|\[.*\]")
# What SurveyMonkey writes below a question that has one answer.
_RESPONSE = re.compile(r"(open-ended )?response|respuesta|resposta|risposta|réponse|antwort", re.I)


class Row(NamedTuple):
    """A row's cells as text, and the line on which it starts, counted from 1."""

    line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        """The cells that are not empty."""
        return [cell for cell in self.cells if cell]

    def at(self, column: int) -> str:
        """Return a cell, which is empty past the end of the row."""
        return self.cells[column] if column < len(self.cells) else ""


@dataclass(frozen=True)
class TableBounds:
    """Positions in the sampled rows of the header, if any, and of the first row of data.

    `valued` holds the columns of numbers or dates, and `gaps` their spellings of missing. If the
    names come from the header and the row below it, `join` makes them from the two.
    """

    header: int | None
    start: int
    valued: frozenset[int]
    gaps: frozenset[str]
    doubts: list[str]
    join: Join | None = None


@dataclass
class Grid:
    """What a format's reader hands on: cells under their headers, and how it got them.

    Attributes
    ----------
    cells
        Its columns are numbered from 0, and its index holds each row's line in the file.
    gaps
        The spellings of missing that the file uses among numbers.
    short
        The lines that had too few cells.
    errors
        The line and column of each cell that holds a spreadsheet's error, such as ``#N/A``.
    left_out
        The totals and notes that were taken out of `cells`.
    repeats
        The lines that only repeated the header, and were taken out too.
    stored
        A Parquet file's own columns, if its cells were asked for as they are.
    gathering
        As in `corrviz.cells.facts.FileFacts`.
    """

    cells: pd.DataFrame
    headers: list[Any] | None
    decisions: dict[str, Any]
    doubts: list[str] = field(default_factory=list)
    gaps: frozenset[str] = frozenset()
    is_decimal_sure: bool = False
    sheets: list[str] = field(default_factory=list)
    short: list[int] = field(default_factory=list)
    errors: list[tuple[int, int]] = field(default_factory=list)
    left_out: pd.DataFrame = field(default_factory=pd.DataFrame)
    repeats: list[int] = field(default_factory=list)
    stored: pa.Table | None = None
    gathering: dict[str, Any] | None = None

    @property
    def unit(self) -> str:
        """What a message calls a row of the file, at the start of a sentence."""
        return "Line" if self.decisions["format"] == "csv" else "Row"

    def data_in(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Return some of the file's rows, less the rows and columns that were taken out here."""
        is_out = rows.index.isin(self.repeats) | rows.index.isin(self.left_out.index)
        return (rows[~is_out] if is_out.any() else rows)[self.cells.columns]


def find_bounds(rows: Sequence[Row], header: Header, unit: str) -> TableBounds:
    """Find the header among title rows, and the data below it. `rows` has some filled cell."""
    body = [row for row in rows if row.filled]
    body = body[min(TOP_ROWS, max(1, len(body) // 4)) :]
    valued = _valued_columns(body)
    columns = [{row.at(at) for row in body} for at in valued]
    numbers = set().union(*(cells for cells in columns if not any(map(_CODE.fullmatch, cells))))
    gaps = frozenset(cell for cell in numbers if cell and cell.lower() in MISSING_WORDS)
    doubts: list[str] = []
    at: int | None
    if isinstance(header, int):
        at = next((at for at, row in enumerate(rows) if row.line == header and row.filled), None)
        if at is None:
            raise CorrvizError(
                Message(
                    Mention("header", header),
                    f" points at {unit} {header}, which is empty or past the end. "
                    f"Give the {unit} that holds the column names, counted from 1.",
                )
            )
        return TableBounds(at, at + 1, valued, gaps, doubts)
    first = _first_full(rows)
    if header is None:
        return TableBounds(None, first, valued, gaps, doubts)
    at = _best_header(rows, first, valued)
    if _is_data(rows[at], rows[at + 1 :], valued):
        at = at - 1 if at and _is_sparse_header(rows[at - 1]) else None
    if at is None:
        start, join = first, None
        said = (
            f"The file seems to have no header: {unit} {rows[first].line} looks like data, so the "
            "columns are named column_1, column_2, ... If it does hold the names"
        )
        doubts.append(advise(said, "header", rows[first].line))
    else:
        at, start, join = _header_rows(rows, at, valued)
        if join:
            said = (
                f"{unit.capitalize()}s {rows[at].line} to {rows[start - 1].line} look like one "
                f"header, and the columns are named from it. If the data starts sooner"
            )
            doubts.append(advise(said, "header", rows[at].line))
        elif start > at + 1:
            more = f", with the next {start - at - 2}" if start > at + 2 else ""
            said = (
                f"{unit.capitalize()} {rows[at + 1].line} looks like units or a second header "
                f"({quote(rows[at + 1].filled)}) and is left out{more}. To keep it"
            )
            doubts.append(advise(said, "header", rows[at].line))
    above = [row for row in rows[: first if at is None else at] if len(row.filled) > 1]
    if above := [row for row in above if not row.filled[0].startswith("#")]:
        said = (
            f"{unit.capitalize()} {above[0].line} ({quote(above[0].filled)}) is above the table "
            "and left out. If it holds the names"
        )
        doubts.append(advise(said, "header", above[0].line))
    return TableBounds(at, start, valued, gaps, doubts, join)


def advise(doubt: str, option: str, value: object) -> Message:
    """End a doubt with the option that settles it."""
    return Message(f"{doubt}, read the file with ", Mention(option, value), ".")


def is_value(cell: str) -> bool:
    """Return whether a cell looks like a number or a date."""
    return _VALUE.fullmatch(cell) is not None


def is_word(cell: str) -> bool:
    """Return whether a cell is neither a value nor missing."""
    return cell.lower() not in MISSING_WORDS and not is_value(cell)


def _valued_columns(body: Sequence[Row]) -> frozenset[int]:
    valued = set()
    for column in range(max((len(row.cells) for row in body), default=0)):
        counts = Counter(row.at(column) for row in body)
        present = {cell: n for cell, n in counts.items() if cell.lower() not in MISSING_WORDS}
        if sum(n for cell, n in present.items() if is_value(cell)) > 0.7 * sum(present.values()):
            valued.add(column)
    return frozenset(valued)


def _first_full(rows: Sequence[Row]) -> int:
    """Return the first row that fills more than half of the columns in use."""
    uses = Counter(at for row in rows[: 2 * TOP_ROWS] for at, cell in enumerate(row.cells) if cell)
    width = max(sum(n > 1 for n in uses.values()), min(len(uses), 2))
    filled = [len(row.filled) for row in rows]
    return next((at for at, n in enumerate(filled) if n > width / 2), filled.index(max(filled)))


def _best_header(rows: Sequence[Row], first: int, valued: frozenset[int]) -> int:
    """Return the row of names: row `first`, unless a row of names below it is fuller or set apart.

    Details of an export, or the names of groups of columns, can stand above the header.
    """
    best, n_data = first, 0
    for at in range(first + 1, min(first + TOP_ROWS, len(rows) - 1)):
        row, names = rows[at], len(set(rows[at].filled))
        rival = rows[best]
        is_set_off = not rows[at - 1].filled or _ends_comments(rows, at, bool(valued))
        if valued:
            is_names = all(is_word(row.at(column)) for column in valued if row.at(column))
            is_names = is_names and any(row.at(column) for column in valued)
        else:
            # Among categories, only names are found nowhere else in their columns.
            is_names = not recurs(row, rows) and all(
                recurs(other, rows) for other in rows[at + 1 : at + 4] if other.filled
            )
        is_fuller = names > len(set(rival.filled))
        is_apart = is_set_off and names >= len(rival.filled)
        if is_names and (is_fuller or is_apart) and row.cells != rival.cells:
            best = at
        elif len(row.filled) >= len(rival.filled) and (n_data := n_data + 1) > 8:
            break
    return best


def _ends_comments(rows: Sequence[Row], at: int, has_values: bool) -> bool:
    """Return whether comments are just above a row. ``#id`` may be a name, and ``#2001`` an id."""
    above = [row.at(0) for row in rows[:at] if row.filled]
    are_all = all(cell.startswith("#") for cell in above) and (has_values or len(above) > 1)
    return (are_all or above[-1].startswith("# ")) and not rows[at].at(0).startswith("#")


def _header_rows(
    rows: Sequence[Row], at: int, valued: frozenset[int]
) -> tuple[int, int, Join | None]:
    """Widen the header from row `at`. Return its first row, that of the data, and its `join`."""

    def is_pair(upper: Row, lower: Row) -> bool:
        is_words = not any(is_value(lower.at(column)) for column in valued)
        is_words = is_words and len(upper.filled) > 1 and not upper.filled[0].startswith("#")
        return is_words and are_levels(upper.cells, lower.cells)

    start, last = at + 1, min(at + _MOST_HEADER_ROWS, len(rows) - 1)
    if at and is_pair(rows[at - 1], rows[at]) and not any(map(is_value, rows[at - 1].filled)):
        at -= 1
    elif start < last and (valued or _is_responses(rows, start)) and is_pair(rows[at], rows[start]):
        start += 1
    join: Join | None = join_levels if start > at + 1 else None
    while start < last and (_is_units(rows[start], valued) or _is_responses(rows, start)):
        start += 1
    # Qualtrics writes each question's code, its text, and a row of ids for its own use.
    has_ids = at + 2 < last and rows[at + 2].at(0).startswith('{"ImportId"')
    start = max(start, at + 3) if has_ids else start
    has_questions = start > at + 1 and any(cell.endswith("?") for cell in rows[at + 1].cells)
    if not join and (has_ids or has_questions):
        join = name_questions
    return at, start, join


def _is_responses(rows: Sequence[Row], at: int) -> bool:
    """Return whether a row only says, of a survey's columns, that they hold responses."""
    said = [cell if _RESPONSE.fullmatch(cell) else "" for cell in rows[at].cells]
    is_alone = not recurs(Row(0, said), rows[at + 1 :])
    return sum(map(bool, said)) > 1 and is_alone and not any(map(is_value, rows[at].cells))


def recurs(row: Row, rows: Sequence[Row]) -> bool:
    """Return whether some cell of a row is also in its column in another of the rows."""
    others = [other for other in rows if other is not row]
    return any(
        cell and other.at(at) == cell for other in others for at, cell in enumerate(row.cells)
    )


def _is_data(row: Row, below: Sequence[Row], valued: frozenset[int]) -> bool:
    """Return whether a would-be header is like the rows below it."""
    below = [other for other in below if other.filled and other.cells != row.cells]
    if not below or any(is_word(row.at(column)) for column in valued):
        return False
    values = [row.at(column) for column in sorted(valued) if is_value(row.at(column))]
    if _counts_up(values):
        return False
    n_new = n_recurring = 0
    for column, cell in enumerate(row.cells):
        if cell and column not in valued:
            seen = [other.at(column) for other in below]
            n_recurring += cell in seen
            n_new += cell not in seen and (not values or len(set(seen)) <= len(seen) / 4)
    if values:
        return n_new <= n_recurring / 2
    return n_recurring > 1 and n_new <= n_recurring / 4


def _counts_up(values: list[str]) -> bool:
    """Return whether these are headers such as 0, 1, 2 or a run of years."""
    if not all(value.isdecimal() and len(value) < 5 for value in values):
        return False
    numbers = [int(value) for value in values]
    is_run = all(after == before + 1 for before, after in pairwise(numbers))
    return is_run and (len(numbers) > 2 or (len(numbers) == 2 and 1900 < numbers[0] < 2100))


def _is_sparse_header(row: Row) -> bool:
    """Return whether a half-empty row just above the data names columns, unlike a title."""
    is_words = all(is_word(cell) for cell in row.filled)
    return is_words and (len(row.filled) > 1 or (bool(row.filled) and not row.cells[0]))


def _is_units(row: Row, valued: frozenset[int]) -> bool:
    if not row.filled or any(is_value(cell.strip("<>≤≥=~+ ")) for cell in row.filled):
        return False
    if all(set(cell) <= set("-=:") for cell in row.filled):  # a rule, or "no unit" throughout
        return len(row.filled) > 1
    n_words = sum(is_word(row.at(column)) for column in valued)
    is_rest_empty = all(_UNIT.fullmatch(c) for at, c in enumerate(row.cells) if at not in valued)
    return n_words > 1 or (n_words == 1 and is_rest_empty)
