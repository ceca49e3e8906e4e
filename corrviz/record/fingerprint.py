"""Tell a table from any other, without keeping its cells."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from corrviz.cells.text import quote

_NUMBERS = "boolean", "integer", "floating", "mixed-integer-float", "empty"


@dataclass(frozen=True)
class Fingerprint:
    """A table's length and a digest of each whole column, whatever its dtype.

    >>> ages = Fingerprint.of(pd.DataFrame({"age": [35, 41]}))
    >>> ages.differences(pd.DataFrame({"age": [35.0, 41.0], "new": [0, 1]}))
    >>> ages.differences(pd.DataFrame({"age": [41, 35]}))
    "It has other cells in 'age', or its rows are in another order."
    """

    n_rows: int
    digests: dict[str, str]

    @classmethod
    def of(cls, table: pd.DataFrame) -> "Fingerprint":
        """Return a table's fingerprint."""
        return cls(len(table), {str(name): _digest(column) for name, column in table.items()})

    def differences(self, table: pd.DataFrame) -> str | None:
        """Say how a table differs, or return None. Further columns are no difference."""
        if len(table) != self.n_rows:
            return f"It has {len(table):,} rows, not {self.n_rows:,}."
        columns = {str(name): column for name, column in table.items()}
        if absent := [name for name in self.digests if name not in columns]:
            return f"It lacks {quote(absent)}."
        if changed := [n for n, digest in self.digests.items() if _digest(columns[n]) != digest]:
            return f"It has other cells in {quote(changed)}, or its rows are in another order."
        return None


def _digest(column: pd.Series) -> str:
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object)
    if pd.api.types.infer_dtype(column) in _NUMBERS:
        numbers = column.to_numpy("<f8", na_value=np.nan)
        return _hashed(np.where(np.isnan(numbers), np.nan, numbers + 0.0))  # one NaN, and one zero
    try:
        codes, values = pd.factorize(column)
    except (TypeError, NotImplementedError):  # cells that are lists
        codes, values = pd.factorize(np.array([_text(cell) for cell in column], object))
    return _hashed(codes.astype("<i8"), "\0".join(map(str, values)))


def _text(cell: object) -> str | None:
    if isinstance(cell, Iterable) and not isinstance(cell, str):
        return "\t".join(sorted(map(str, cell)))
    return None if pd.isna(cell) else str(cell)


def _hashed(array: np.ndarray, text: str = "") -> str:
    return hashlib.sha256(array.tobytes() + text.encode(errors="surrogatepass")).hexdigest()[:16]
