"""The downloads of the Export page."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import PurePath
from typing import Any

import pandas as pd
import streamlit as st

from corrviz.api import Discovery
from corrviz.dashboard.export import picking
from corrviz.dashboard.search.searching import FinishedSearch
from corrviz.dashboard.shared import code, state, widgets
from corrviz.dashboard.shared.workspace import LoadedFile
from corrviz.export import repeat
from corrviz.export.append import check_new_names, with_columns
from corrviz.export.features import FeatureSet
from corrviz.files.write import Format, table_bytes
from corrviz.files.write_excel import MAX_CELL_LENGTH, MAX_COLUMNS, MAX_ROWS
from corrviz.record import Choices, Source
from corrviz.report import render_report

_FORMATS: dict[Format, str] = {"csv": "CSV", "xlsx": "Excel", "parquet": "Parquet"}
_PREVIEW_ROWS = 20


def table_downloads(features: FeatureSet, source: LoadedFile, key: str) -> None:
    """Offer `source` with the features added, in each format, above a preview."""
    table = source.table
    # A download that fails can show no reason, so whatever can fail is tried here first.
    check_new_names(list(table.columns), features.names)
    head = table.head(_PREVIEW_ROWS)
    preview = pd.concat([features.transform(head, warn=False), head[features.columns]], axis=1)

    def build(format: Format) -> bytes:
        added = features.transform(table, warn=False)
        return with_columns(source.data, added, format=format, **source.read_options)

    longest = state.current().memo(f"{key}_longest", source.data, lambda: _longest_cell(table))
    too_large = (
        len(table) > MAX_ROWS
        or table.shape[1] + len(features) > MAX_COLUMNS
        or longest > MAX_CELL_LENGTH
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        for format, label in _FORMATS.items():
            _download(
                label,
                partial(build, format),
                f"{stem(source)}_features.{format}",
                key=f"{key}_{format}",
                type="primary" if format == "csv" else "secondary",
                disabled=format == "xlsx" and too_large,
            )
        st.caption(
            f"Your {widgets.counted(len(table), 'row')} as given, plus a column of 1 (true) and "
            f"0 (false) per finding.{' Too large for an Excel sheet.' * too_large}"
        )
    widgets.rows(preview, "The new columns", height=213)


def code_downloads(features: FeatureSet, source: LoadedFile) -> None:
    """Offer the features as a saved file, as SQL and as Python."""
    name = stem(source)
    saved, sql, python = st.tabs(["Saved features", "SQL", "Python"])
    with saved:
        st.caption(
            "Keep this file to add the same columns to new data, here or with `corrviz apply`."
        )
        _download("Saved features", features.to_json, f"{name}_features.json", key="download_json")
    with sql, widgets.mistakes():
        code.sql(features, source.table, name, f"{name}_features.sql", "download_sql")
    with python, widgets.mistakes():
        module = features.to_python()
        st.caption("A module that needs only pandas, and defines `transform(table)`.")
        _download("Python module", lambda: module, f"{name}_features.py", key="download_python")
        code.preview(module, "python")


def report_downloads(results: list[Discovery], source: LoadedFile) -> None:
    """Offer a search's findings, the user's own rules or both, as a page and as a table."""
    results = [picking.renamed(found) for found in results]

    def report() -> str:
        origin = Source(source.name, _sample(source), dict(source.read_options))
        choices = Choices(own=results[1] if results[1:] else None)
        return render_report(replace(results[0], source=origin, choices=choices))

    def findings() -> bytes:
        frames = [found.to_frame() for found in results if found.findings]
        return table_bytes(pd.concat(frames, ignore_index=True), "csv")

    with st.container(horizontal=True, vertical_alignment="center"):
        _download("HTML report", report, f"{stem(source)}_report.html", key="download_report")
        name = f"{stem(source)}_findings.csv"
        _download("Findings as CSV", findings, name, key="download_findings")
        st.caption("All the findings with their evidence. The report opens offline.")


def how_to_repeat(run: FinishedSearch) -> None:
    """Show the command and the Python call that give this run's findings."""
    source = run.source
    arguments = source.name, run.found.target, run.options, source.read_options
    if run.found.stopped:
        st.caption("This search was stopped early, so a repeat may find more.")
    if source.events:
        st.caption("These start from the gathered table, which the Data page offers to download.")
    sample = _sample(source)
    commands = {
        title: repeat.command_line(*arguments, sample=sample, shell=shell)
        for shell, title in repeat.SHELLS.items()
    }
    title = repeat.SHELLS[repeat.usual_shell()]
    if len(set(commands.values())) > 1:  # a name holds a character that shells quote differently
        kept = state.kept("shell", title)
        title = st.segmented_control("Shell", list(commands), required=True, **kept) or title
    st.code(commands[title], "bash", wrap_lines=True)
    st.code(repeat.python_call(*arguments, sample=sample), "python", wrap_lines=True)


def stem(source: LoadedFile) -> str:
    """Return the file's name without its endings."""
    return PurePath(source.name.removesuffix(".gz")).stem or "table"


def _longest_cell(table: pd.DataFrame) -> int:
    texts = (column.dropna() for _, column in table.items() if column.dtype.kind == "O")
    return max((int(text.astype("str").str.len().max()) for text in texts if len(text)), default=0)


def _sample(source: LoadedFile) -> str | None:
    """The name under which the library loads the very same table, if there is one."""
    return None if source.read_options else source.sample


def _download(label: str, build: Callable[[], bytes | str], name: str, **options: Any) -> None:
    st.download_button(label, build, name, on_click="ignore", icon=":material/download:", **options)
