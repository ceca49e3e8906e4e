"""Read a table from a file."""

import io
import os
from typing import IO, Literal

import pandas as pd

from corrviz.errors import CorrvizError


def read_table(
    source: str | os.PathLike[str] | bytes | IO[bytes] | IO[str],
    *,
    separator: str | None = None,
    decimal: str | None = None,
    charset: str | None = None,
    header: int | Literal["auto"] | None = "auto",
    sheet: str | int | None = None,
    dayfirst: bool | None = None,
    as_text: bool = False,
) -> pd.DataFrame:
    """Read a CSV file."""
    decisions = {
        "format": "csv",
        "separator": separator or ",",
        "decimal": decimal or ".",
        "charset": charset or "utf_8",
        "header": 1 if header == "auto" else header,
    }
    try:
        table = pd.read_csv(
            io.BytesIO(source) if isinstance(source, bytes) else source,
            sep=decisions["separator"],
            decimal=decisions["decimal"],
            encoding=decisions["charset"],
            header=0 if header == "auto" else header and header - 1,
            dtype=str if as_text else None,
            index_col=False,
            keep_default_na=False,
            na_values=[""],
        )
    except (OSError, ValueError) as error:
        raise CorrvizError(f"The file cannot be read as a table: {error}") from None
    table.attrs["corrviz"] = {"decisions": decisions, "doubts": [], "headers": list(table.columns)}
    return table
