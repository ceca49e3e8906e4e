"""Give each text column of a file the type that its cells spell."""

import unicodedata
from typing import Any

import numpy as np
import pandas as pd

from corrviz.bits import Floats
from corrviz.cells import values
from corrviz.cells.dates import both_orders, offsets_in, to_stamps, to_text
from corrviz.cells.items import holds_lists
from corrviz.cells.numerals import are_dotted_codes, likely_mark, mixed_units
from corrviz.cells.text import TEXT, Cells, Reading, distinct, quote, spell
from corrviz.errors import Mention, Message
from corrviz.files.headers import Grid

MOST_COMPARED = 2000  # categories checked for near twins
ZONED = r":\d\d(?:\.\d+)? ?(?:Z|UTC|GMT|[+-]\d\d:?\d*)\s*$"  # a time with its zone
_POSIX_FIRST_YEAR = "1969"


def settle(
    table: pd.DataFrame,
    grid: Grid,
    *,
    decimal: str | None,
    dayfirst: bool | None,
    counts: Floats | None = None,
) -> dict[str, dict[str, Any]]:
    """Convert the table's columns in place, and add to the grid's decisions and doubts.

    Return the style in which each column's numbers or dates were read (see `_spelling`). An
    encoder takes it up when it is fitted, and holds a later file to it. If the rows stand for
    those of a larger table, `counts` says for how many each does.
    """
    # Some formats declare their text as such. Asking for a style of numbers or dates overrules it.
    is_declared = grid.decisions["format"] not in ("csv", "xlsx", "jsonl")
    keeps_text = is_declared and decimal is None and dayfirst is None
    spellings: dict[str, dict[str, Any]] = {}
    dated: dict[str, Reading] = {}
    for name, dtype in table.dtypes.items():
        if dtype.kind == "f" and grid.decisions["format"] == "csv" and _shows_mark(table[name]):
            spellings[name] = {"decimal": grid.decisions["decimal"]}
        if not (pd.api.types.is_object_dtype(dtype) or isinstance(dtype, pd.StringDtype)):
            continue
        column = table[name]
        inferred = pd.api.types.infer_dtype(column)
        if holds_lists(column):
            continue
        if inferred == "string" and keeps_text:
            spellings[name] = {"text": True}
            continue
        if inferred in ("integer", "floating", "mixed-integer-float", "empty"):
            floats = column.to_numpy(float, na_value=np.nan)
            if inferred != "integer" or not (np.abs(floats) >= 2**53).any():
                table[name] = whole_if_possible(floats)
                continue
        cells = distinct(column)
        if values.is_yes_no(cells):
            table[name] = _yes_no(cells, counts)
        elif cells.absent.all() or values.is_coded(cells):
            table[name] = _text(cells, cells.texts)
        elif are_dotted_codes(cells, name):
            table[name], spellings[name] = _text(cells, cells.texts), {"text": True}
        elif numbers := _numbers(name, cells, grid, decimal):
            table[name] = whole_if_possible(numbers.values)
            spellings[name] = _spelling(name, "decimal", numbers) | {"marked": bool(numbers.style)}
        elif moments := values.dates_in(cells):
            dated[name] = moments
            spellings[name] = _offsets(name, cells, grid)
        else:
            table[name] = _text(cells, cells.texts)
            grid.doubts += _text_doubts(name, cells, grid)
    for name, spelling in _settle_dates(table, dated, grid, dayfirst).items():
        spellings[name] |= spelling
    for name, at in zip(table, grid.cells, strict=True):
        if grid.headers and (header := grid.headers[at]) != name == header.strip():
            spellings[name] = spellings.get(name, {}) | {"header": header}
    return spellings


def _shows_mark(column: pd.Series) -> bool:
    """Return whether a column has floats because of decimal marks, and not only of blanks."""
    first = column.to_numpy()[:1000]
    return bool(not np.isnan(first).any() or (first > np.floor(first)).any())


def _spelling(name: str, option: str, reading: Reading) -> dict[str, Any]:
    """Record a column's style under the option's name. Of a guess, record how to undo it."""
    record: dict[str, Any] = {option: reading.style}
    if reading.doubt and reading.other is not None:
        pairs = pd.DataFrame({"as read": reading.values, "other": reading.other}).drop_duplicates()
        if pairs["as read"].is_unique:
            guessed = pairs.dropna().to_numpy().T.tolist()
            record |= {"guessed": guessed, "doubt": _doubt(name, reading)}
    return record


def _doubt(name: str, reading: Reading) -> str:
    return Message(f"Column {name!r}: ", reading.doubt)


def whole_if_possible(numbers: Floats) -> np.ndarray:
    """Return integers if that loses nothing."""
    is_whole = (np.abs(numbers) < 2**53).all() and (numbers == np.rint(numbers)).all()
    return numbers.astype(np.int64) if is_whole else numbers


def _text(cells: Cells, texts: list[str]) -> pd.api.extensions.ExtensionArray:
    return pd.array([text or None for text in texts], TEXT).take(cells.codes, allow_fill=True)


def _yes_no(cells: Cells, counts: Floats | None) -> np.ndarray | pd.api.extensions.ExtensionArray:
    """Keep the file's words, one for each side. 0 and 1 are numbers, True and False Booleans."""
    truths = values.truths_of(cells)
    rows = cells.reading(truths).values
    words = values.commonest_words(cells, counts)
    if {word.lower() for word in words.values()} - {"true", "false"}:
        spelt = ["" if np.isnan(t) else words.get(bool(t), f"{t:.0f}") for t in truths]
        return _text(cells, spelt)
    if not {"true", "false"} & set(map(str.lower, cells.texts)):
        return whole_if_possible(rows)
    return pd.array(rows, "boolean") if np.isnan(rows).any() else rows == 1


def _numbers(name: str, cells: Cells, grid: Grid, decimal: str | None) -> Reading | None:
    usual = grid.decisions.get("decimal", ".")
    mark = likely_mark(cells, usual, is_sure=grid.is_decimal_sure)
    reading = values.numbers_in(cells, decimal, prefer=mark)
    if reading is None:
        if decimal and values.numbers_in(cells) is not None:
            fault = f"Column {name!r} holds numbers, but not with "
            grid.doubts.append(Message(fault, Mention("decimal", decimal), "."))
        elif not values.count_wordy(cells) and (examples := mixed_units(cells)):
            grid.doubts.append(
                f"Column {name!r} mixes units ({quote(examples)}), which cannot be compared, so "
                "it stays text. Convert the cells to one unit."
            )
        return None
    if reading.doubt and (mark != usual or not grid.is_decimal_sure):
        grid.doubts.append(_doubt(name, reading))
    return reading


def _settle_dates(
    table: pd.DataFrame, dated: dict[str, Reading], grid: Grid, dayfirst: bool | None
) -> dict[str, Any]:
    """Convert dates. A column that shows the order of day and month settles it for the others."""
    shown = {reading.style for reading in dated.values() if reading.other is None} - {None}
    usual = dayfirst if dayfirst is not None or len(shown) != 1 else shown.pop()
    spellings = {}
    for name, reading in dated.items():
        if usual is not None and reading.other is not None:
            reading = Reading(
                reading.values if reading.style == usual else reading.other, style=usual
            )
        if reading.doubt:
            grid.doubts.append(_doubt(name, reading))
        elif dayfirst is not None and reading.style not in (None, dayfirst):
            cells = distinct(table[name])
            cause = f", because of {quote(cells.reading(both_orders(cells)[dayfirst]).unread, 1)}."
            read = f"Column {name!r} was read with the {'month' if dayfirst else 'day'} first"
            grid.doubts.append(Message(read, " despite ", Mention("dayfirst", dayfirst), cause))
        grid.doubts += _century_doubts(name, table[name], reading)
        table[name] = to_stamps(reading.values)
        spellings[name] = _spelling(name, "dayfirst", reading)
    if usual is not None and dated:
        grid.decisions["dayfirst"] = usual
    return spellings


def _offsets(name: str, cells: Cells, grid: Grid) -> dict[str, Any]:
    """Record the offsets from UTC, which the times lose when they are read."""
    if len(offsets := offsets_in(cells)) > 1:
        grid.doubts.append(
            f"Column {name!r} has several offsets from UTC, so its hours and days are those of "
            "UTC. For local ones, write the times without offsets."
        )
        return {"offsets": offsets, "doubt of clocks": grid.doubts[-1]}
    return {"offsets": offsets} if offsets else {}


def _century_doubts(name: str, column: pd.Series, reading: Reading) -> list[str]:
    """Doubt a year of two digits that other programs would put in the other century."""
    at = int(np.nanargmin(reading.values))
    text, day = spell(column.iloc[at]), to_text(reading.values[at])
    if day >= _POSIX_FIRST_YEAR or day[:4] in text:
        return []
    return [f"Column {name!r}: {text!r} was read as {day}. If that is wrong, write years in full."]


def _text_doubts(name: str, cells: Cells, grid: Grid) -> list[str]:
    doubts = []
    if kept := sorted(set(cells.texts) & grid.gaps):
        doubts.append(
            f"Column {name!r} keeps {quote(kept)} as a category, though it means missing among the "
            "file's numbers. If it is missing here too, empty those cells."
        )
    if len(cells.texts) > MOST_COMPARED:
        return doubts
    seen: dict[str, str] = {}
    for text in cells.texts:
        key = " ".join(unicodedata.normalize("NFKC", text).casefold().rstrip(".").split())
        if len(key) > 2 and seen.setdefault(key, text) != text:
            doubts.append(
                f"Column {name!r} has both {quote([seen[key]])} and {quote([text])}, which stay "
                "two categories. If they are one, spell them alike."
            )
            break
    return doubts
