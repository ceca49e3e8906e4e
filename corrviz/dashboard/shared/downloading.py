"""Buttons that download a file, which is built only on the click."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from corrviz.dashboard.shared import state
from corrviz.dashboard.shared.workspace import LoadedFile
from corrviz.files.write import Format
from corrviz.files.write_excel import MAX_CELL_LENGTH, MAX_COLUMNS, MAX_ROWS

_FORMATS: dict[Format, str] = {"csv": "CSV", "xlsx": "Excel", "parquet": "Parquet"}


def button(label: str, build: Callable[[], bytes | str], name: str, **options: Any) -> None:
    """Offer ``build()`` as the file `name`. If it fails, no reason can be shown: check first."""
    st.download_button(label, build, name, on_click="ignore", icon=":material/download:", **options)


def table_buttons(
    file: LoadedFile,
    stem: str,
    key: str,
    added: Callable[[], pd.DataFrame] | None = None,
    n_added: int = 0,
) -> None:
    """Offer `file` in each format, followed by the `n_added` columns that `added` makes."""
    table = file.table
    longest = state.current().memo(f"{key}_longest", file.id, lambda: _longest_cell(table))
    too_large = (
        len(table) > MAX_ROWS or table.shape[1] + n_added > MAX_COLUMNS or longest > MAX_CELL_LENGTH
    )

    def build(format: Format) -> bytes:
        return file.with_columns(added() if added else None, format)

    for format, label in _FORMATS.items():
        refused = format == "xlsx" and too_large
        button(
            label,
            partial(build, format),
            f"{stem}.{format}",
            key=f"{key}_{format}",
            type="primary" if added and format == "csv" else "secondary",
            disabled=refused,
            help="Too large for an Excel sheet." if refused else None,
        )


def _longest_cell(table: pd.DataFrame) -> int:
    kinds = (dtype.kind for dtype in table.dtypes.tolist())
    texts = (table.iloc[:, at].dropna() for at, kind in enumerate(kinds) if kind == "O")
    return max((int(text.astype("str").str.len().max()) for text in texts if len(text)), default=0)
