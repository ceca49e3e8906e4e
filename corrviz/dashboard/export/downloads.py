"""The downloads of the Export page."""

from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from corrviz.api import Discovery
from corrviz.dashboard import analyses
from corrviz.dashboard.shared import code, downloading, state, widgets
from corrviz.dashboard.shared.workspace import LoadedFile, stem
from corrviz.export import repeat
from corrviz.export.append import check_new_names
from corrviz.export.features import FeatureSet
from corrviz.files.write import table_bytes
from corrviz.record import Choices
from corrviz.tables.databases import name_parts
from corrviz.views.wording import counted

_PREVIEW_ROWS = 20


def table_downloads(features: FeatureSet, source: LoadedFile, key: str) -> None:
    """Offer `source` with the features added, in each format, above a preview."""
    table = source.table
    # A download that fails can show no reason, so whatever can fail is tried here first.
    check_new_names(source.columns, features.names)
    head = table.head(_PREVIEW_ROWS)
    preview = pd.concat([features.transform(head, warn=False), head[features.columns]], axis=1)
    if source.lazy:
        _how_to_apply(features, source, key)
        st.caption(f"The first {len(head)} rows:")
        widgets.rows(preview, "The new columns")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        added = partial(features.transform, table, warn=False)
        downloading.table_buttons(source, f"{source.stem}_features", key, added, len(features))
        st.caption(
            f"Your {counted(len(table), 'row')} as given, plus a column of 1 (true) and 0 (false) "
            "per finding."
        )
    widgets.rows(preview, "The new columns", height=213)


def _how_to_apply(features: FeatureSet, source: LoadedFile, key: str) -> None:
    """Give the command that streams a table which is too large to download."""
    saved = f"{source.stem}_features.json"
    with st.container(horizontal=True, vertical_alignment="center"):
        downloading.button("Saved features", features.to_json, saved, key=f"{key}_features")
        st.caption(
            f"{counted(source.n_rows, 'row')} are too many for a download. Save the features, and "
            "this command writes the table with them, a part at a time. Or run the SQL below."
        )
    output = f"{source.stem}_features.parquet"
    st.code(
        repeat.apply_line(saved, source.name, source.origin.reading, output),
        "bash",
        wrap_lines=True,
    )
    if note := repeat.password_note(source.name):
        st.caption(note)


def code_downloads(found: Discovery, features: FeatureSet, source: LoadedFile | None) -> None:
    """Offer the features as a saved file, as SQL and as Python."""
    name = stem(found.source)
    saved, sql, python = st.tabs(["Saved features", "SQL", "Python"])
    with saved:
        st.caption(
            "Keep this file to add the same columns to new data, here or with `corrviz apply`."
        )
        file = f"{name}_features.json"
        downloading.button("Saved features", features.to_json, file, key="download_json")
    with sql, widgets.mistakes():
        table = source.table if source else pd.DataFrame(columns=features.columns)
        usual = name_parts(str(found.source.reading.get("table", ""))) or [name]
        code.sql(features, table, usual, f"{name}_features.sql", "download_sql")
    with python, widgets.mistakes():
        module, file = features.to_python(), f"{name}_features.py"
        st.caption("A module that needs only pandas, and defines `transform(table)`.")
        downloading.button("Python module", lambda: module, file, key="download_python")
        code.preview(module, "python")


def save_button(found: Discovery) -> None:
    """Offer the whole analysis as a file that the Data page opens."""
    downloading.button(
        "Save the analysis",
        found.to_json,
        f"{stem(found.source)}_analysis.json",
        key="save_analysis",
        help="The findings with your encodings, options, names, ticks and own rules, and no row of "
        "the table. To go on later, upload it on the Data page.",
    )


def report_downloads(found: Discovery) -> None:
    """Offer a search's findings, the user's own rules or both, as a page and as a table."""
    name = stem(found.source)

    def report() -> str:
        first, *own = analyses.renamed(found)
        return str(replace(first, choices=Choices(own=next(iter(own), None))).report())

    def findings() -> bytes:
        frames = [part.to_frame() for part in analyses.renamed(found)]
        return table_bytes(pd.concat(frames, ignore_index=True), "csv")

    with st.container(horizontal=True, vertical_alignment="center"):
        downloading.button("HTML report", report, f"{name}_report.html", key="download_report")
        file = f"{name}_findings.csv"
        downloading.button("Findings as CSV", findings, file, key="download_findings")
        st.caption("All the findings with their evidence. The report opens offline.")


def how_to_repeat(found: Discovery, file: LoadedFile | None) -> None:
    """Show the command and the Python call that give these findings."""
    arguments = found.source.name or "FILE", found.target, vars(found.options), found.source.reading
    more: dict[str, Any] = {"sample": found.source.sample, "within": found.within is not None}
    if found.stopped:
        st.caption("This search was stopped early, so a repeat may find more.")
    if file and file.events:
        st.caption("These start from the gathered table, which the Data page offers to download.")
    commands = {
        title: repeat.command_line(*arguments, shell=shell, **more)
        for shell, title in repeat.SHELLS.items()
    }
    title = repeat.SHELLS[repeat.usual_shell()]
    if len(set(commands.values())) > 1:  # a name holds a character that shells quote differently
        kept = state.kept("shell", title)
        title = st.segmented_control("Shell", list(commands), required=True, **kept) or title
    st.code(commands[title], "bash", wrap_lines=True)
    st.code(
        repeat.python_call(*arguments, lazy=found.is_sampled, **more), "python", wrap_lines=True
    )
    if note := repeat.password_note(found.source.name):
        st.caption(note)
