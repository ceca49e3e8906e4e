"""Parse the columns of a text file that hold nothing but plain numbers, such as ``-12.5``.

This is only a short cut. Any other column stays text, for `corrviz.encoding` to type cell by cell.
"""

from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from corrviz.cells.numerals import CODE
from corrviz.cells.text import MISSING_WORDS

_GROUP = 100_000  # cells that are parsed in one call, so that a wide table needs few calls


def to_frame(columns: list[list[pa.Array]], decimal: str | None) -> pd.DataFrame:
    """Join each column's pieces of text, and parse plain numbers if a decimal mark is given.

    The pieces are taken out of `columns` as they are parsed, which frees their memory.
    """
    step = max(1, _GROUP // max(1, sum(map(len, columns[0]))))
    parsed = []
    while columns:
        parsed += _parse(columns[:step], decimal)
        del columns[:step]
    return pd.DataFrame(dict(enumerate(parsed)), copy=False)


def _parse(columns: list[list[pa.Array]], decimal: str | None) -> list[np.ndarray | pd.Series]:
    """Parse several columns at once. If some are not numbers, try each half."""
    cells = pa.chunked_array([piece for column in columns for piece in column], pa.string())
    may_be_numbers = decimal and _numbers(cells[:20], decimal) is not None
    if may_be_numbers and (numbers := _numbers(cells, decimal)) is not None:
        return list(map(_narrowed, numbers.reshape(len(columns), -1), columns))
    if len(columns) == 1:
        return [cells.to_pandas()]
    half = len(columns) // 2
    return _parse(columns[:half], decimal) + _parse(columns[half:], decimal)


def _numbers(cells: pa.ChunkedArray, decimal: str | None) -> np.ndarray | None:
    """Return the cells as numbers, or None if one is a code or neither a number nor missing."""
    numbers = _cast(cells) if decimal == "." else None
    if numbers is None:
        cells = pc.ascii_trim_whitespace(cells)
        is_missing = pc.is_in(pc.ascii_lower(cells), pa.array(MISSING_WORDS))
        if decimal == ",":  # a dot is then a thousands mark, which must fail
            cells = pc.replace_substring(pc.replace_substring(cells, ".", "'"), ",", ".")
        numbers = _cast(pc.if_else(is_missing, None, cells))
    return numbers


def _cast(cells: pa.ChunkedArray) -> np.ndarray | None:
    for type in (pa.int64(), pa.float64()):
        with suppress(pa.ArrowInvalid):
            cells[:20].cast(type)  # failing is slow, so fail early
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


def _narrowed(numbers: np.ndarray, pieces: list[pa.Array]) -> np.ndarray | pd.Series:
    """Give a column the type that it has by itself, whatever was parsed with it."""
    if numbers.dtype.kind == "i":
        return numbers
    cells = pa.chunked_array(pieces)
    if np.isnan(numbers).all() and cells.null_count < len(cells):
        return cells.to_pandas()  # without a number beside it, NA is a category
    is_whole = (numbers == np.rint(numbers)).all()
    if is_whole and not pc.any(pc.match_substring_regex(cells, "[.,a-zA-Z]")).as_py():
        return numbers.astype(np.int64)
    return numbers
