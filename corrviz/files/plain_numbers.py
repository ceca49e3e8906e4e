"""Parse the columns of a text file that hold nothing but plain numbers, such as ``-12.5``.

This is only a short cut. Any other column stays text, to be typed cell by cell.
"""

from contextlib import suppress
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from corrviz.bits import Ints, Mask
from corrviz.cells.numerals import CODE
from corrviz.cells.text import MISSING_WORDS, TEXT

_TYPES = [pa.int64(), pa.float64()]
_TRIAL = 20  # cells that are tried before a whole column is
_GROUP = 100_000  # cells that are parsed in one call, so that a wide table needs few calls
_STRING = pa.string()


def shrink(cells: pa.Array) -> pa.Array:
    """Hold cells that are all one digit as int8, which loses nothing and takes a fifth of the room.

    Large tables of 0 and 1 are common, and reading one is mostly a wait for fresh memory.
    """
    if cells.type != pa.string() or cells.null_count or not len(cells):
        return cells
    _, offsets, characters = cells.buffers()
    start, end = np.frombuffer(offsets, np.int32)[[cells.offset, cells.offset + len(cells)]]
    if end - start != len(cells):  # an empty cell is null, so each has at least one character
        return cells
    digits = np.frombuffer(characters, np.uint8)[start:end] - ord("0")
    return pa.array(digits.view(np.int8)) if digits.max() < 10 else cells


def shrink_all(columns: list[pa.Array]) -> list[pa.Array]:
    """Do as `shrink` to columns of one length. Short ones are tried together, which is quicker."""
    n_rows, shrunk = len(columns[0]) if columns else 0, list[pa.Array]()
    step = max(1, _GROUP // max(1, n_rows))
    for start in range(0, len(columns), step):
        group = columns[start : start + step]
        may_join = len(group) > 1 and all(cells.type == _STRING for cells in group)
        if may_join and (digits := shrink(pa.concat_arrays(group))).type != _STRING:
            shrunk += [digits.slice(at * n_rows, n_rows) for at in range(len(group))]
        else:
            shrunk += map(shrink, group)
    return shrunk


def to_frame(columns: list[list[pa.Array]], decimal: str | None, compact: bool) -> pd.DataFrame:
    """Join each column's pieces of text, and parse plain numbers if a decimal mark is given.

    The pieces are taken out of `columns` once they are parsed, which frees their memory.
    With `compact`, columns of single digits may stay int8.
    """
    step = max(1, _GROUP // max(1, sum(map(len, columns[0]))))
    parts = []
    for start in range(0, len(columns), step):
        group = columns[start : start + step]
        if decimal and all(piece.type == pa.int8() for pieces in group for piece in pieces):
            digits = pa.chunked_array(chain.from_iterable(group)).to_numpy()
            digits = digits.astype(np.int8 if compact else np.int64).reshape(len(group), -1)
            parts.append(
                pd.DataFrame(digits.T, columns=range(start, start + len(group)), copy=False)
            )
        else:
            parts += _parse([list(map(spelt, pieces)) for pieces in group], start, decimal)
        for pieces in group:
            pieces.clear()
    return pd.concat(parts, axis=1).sort_index(axis=1)


def spelt(piece: pa.Array) -> pa.Array:
    """Undo `shrink`."""
    return piece.cast(pa.string()) if piece.type == pa.int8() else piece


def _parse(columns: list[list[pa.Array]], start: int, decimal: str | None) -> list[pd.DataFrame]:
    """Parse the columns from number `start` on at once. If some are not numbers, try each half."""
    cells = pa.chunked_array([piece for column in columns for piece in column], pa.string())
    may_be_numbers = decimal and _numbers(cells[:_TRIAL], decimal) is not None
    if may_be_numbers and (numbers := _numbers(cells, decimal)) is not None:
        return _by_type(numbers.reshape(len(columns), -1), cells, start, str(decimal))
    if len(columns) == 1:
        return [_text(cells, start)]
    half = len(columns) // 2
    return _parse(columns[:half], start, decimal) + _parse(columns[half:], start + half, decimal)


def _text(cells: pa.ChunkedArray, at: int) -> pd.DataFrame:
    return pd.DataFrame({at: pd.api.types.pandas_dtype(TEXT).__from_arrow__(cells)}, copy=False)


def _numbers(cells: pa.ChunkedArray, decimal: str | None) -> np.ndarray | None:
    """Return the cells as numbers, or None if one is a code or neither a number nor missing."""
    numbers = _cast(cells, _TYPES if decimal == "." else _TYPES[:1])
    if numbers is None:
        cells = pc.ascii_trim_whitespace(cells)
        is_missing = pc.is_in(pc.ascii_lower(cells), pa.array(MISSING_WORDS))
        if decimal == ",":  # a dot is then a thousands mark, which must fail
            cells = pc.replace_substring(pc.replace_substring(cells, ".", "'"), ",", ".")
        numbers = _cast(pc.if_else(is_missing, None, cells), _TYPES)
    return numbers


def _cast(cells: pa.ChunkedArray, types: list[pa.DataType]) -> np.ndarray | None:
    for type in types:
        with suppress(pa.ArrowInvalid):
            cells[:_TRIAL].cast(type)  # failing is slow, so fail early
            numbers = np.require(cells.cast(type).to_numpy(), requirements="W")
            whole = (
                cells if numbers.dtype.kind == "i" else cells.filter(numbers == np.rint(numbers))
            )
            return None if _has_codes(whole) else numbers
    return None


def _has_codes(cells: pa.ChunkedArray) -> bool:
    """Whether a cell that Arrow takes for a whole number is a code, such as 007 or 0x1F."""
    lengths = pc.binary_length(cells)
    if (pc.max(lengths).as_py() or 0) < 2:
        return False
    suspects = pc.or_(pc.starts_with(cells, "0"), pc.greater(lengths, 15))
    suspects = cells.filter(pc.and_(suspects, pc.greater(lengths, 1)))
    return bool(pc.any(pc.match_substring_regex(suspects, f"^(0[xX]|-?({CODE})$)")).as_py())


def _by_type(
    numbers: np.ndarray, cells: pa.ChunkedArray, start: int, decimal: str
) -> list[pd.DataFrame]:
    """Give each column, a row of `numbers`, the type that it would have if parsed by itself."""
    labels, n_rows = start + np.arange(len(numbers)), numbers.shape[1]
    if numbers.dtype.kind == "i":
        return [pd.DataFrame(numbers.T, columns=labels, copy=False)]

    def anywhere(flags: pa.ChunkedArray) -> np.ndarray:
        return flags.fill_null(False).to_numpy().reshape(numbers.shape).any(axis=1)

    is_whole = (numbers == np.rint(numbers)).all(axis=1)
    if is_whole.any():
        is_whole &= ~anywhere(pc.match_substring_regex(cells, "[.,a-zA-Z]"))
    # Without a number beside it, NA is a category.
    is_text = np.isnan(numbers).all(axis=1) & anywhere(cells.is_valid())
    is_text |= _may_be_other(numbers, cells, decimal)
    parts = [
        _text(cells.slice(at * n_rows, n_rows), start + at)
        for at in np.flatnonzero(is_text).tolist()
    ]
    for chosen, dtype in ((is_whole & ~is_text, np.int64), (~is_whole & ~is_text, np.float64)):
        if chosen.any():
            values = numbers[chosen].astype(dtype, copy=False)
            parts.append(pd.DataFrame(values.T, columns=labels[chosen], copy=False))
    return parts


def _may_be_other(numbers: np.ndarray, cells: pa.ChunkedArray, decimal: str) -> Mask:
    """Return which columns may hold codes (1.1 beside 1.10) or thousands (1.234 beside 800)."""

    flat, n_rows = numbers.ravel(), numbers.shape[1]

    def columns_with(pattern: str, places: Ints) -> Mask:
        places = places[pc.match_substring_regex(cells.take(places), pattern).to_numpy()]
        return np.isin(np.arange(len(numbers)), places // n_rows)

    def tenths_in(columns: Mask) -> Ints:
        places = np.flatnonzero(np.repeat(columns, n_rows))
        return places[_are_tenths(flat[places])]

    # Patterns are slow, so each is tried only on the cells that quicker tests leave.
    is_padded = pc.and_(pc.ends_with(cells, "0"), pc.greater(pc.binary_length(cells), 3))
    padded = np.flatnonzero(is_padded.fill_null(False).to_numpy())
    are_codes = columns_with(r"\.\d+0$", padded[_are_tenths(flat[padded])])
    are_codes &= columns_with(r"\.\d$", tenths_in(are_codes))
    first = np.arange(len(numbers))[:, None] * n_rows + np.arange(min(n_rows, _TRIAL))
    other_decimals = rf"^\W*0[{decimal}]|[{decimal}](\d\d?|\d{{4,}})\s*$"
    fits = ~columns_with(other_decimals, first[np.isfinite(flat[first])])
    fits[fits] = (numbers[fits] > np.floor(numbers[fits])).any(axis=1)
    return are_codes | columns_with(r"^\W*\d{3}\s*$", tenths_in(fits))


def _are_tenths(numbers: np.ndarray) -> Mask:
    with np.errstate(over="ignore", invalid="ignore"):
        return np.abs(numbers * 10 - np.rint(numbers * 10)) < 1e-6
