"""All the findings of a result at a glance: its remarks, its picture and its table."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import streamlit as st

from corrviz.dashboard.shared import state, widgets
from corrviz.plots import sides
from corrviz.record import Analysis
from corrviz.record.analysis import LEADING
from corrviz.views import wording
from corrviz.views.table import Column, legend, page_columns
from corrviz.views.wording import MOST_REMARKS

CHOSEN = "result_finding"
_ROOM = 925  # pixels for the table's columns in a window of 1,280; a wider one stretches them
_LEAST_ROOM = 230  # for the formula; with less, the table scrolls sideways
_CHARACTER = 6.3  # pixels


def warnings(found: Analysis) -> None:
    """Show what may change the meaning of the findings, such as a leak or a misread file."""
    if found.warnings:
        st.warning(widgets.bullets(found.warnings[:MOST_REMARKS]))
        _in_full(found.warnings, "warning")


def extent(found: Analysis) -> str:
    """Say how many rows were searched, if not all were."""
    searched = f"A sample of {found.sampled:,} of the {found.n_rows:,} rows was searched."
    return searched if found.is_sampled else ""


def notes(found: Analysis) -> None:
    """Show the normal remarks, quietly."""
    if found.notes:
        st.caption(" ".join(map(widgets.plain, found.notes[:MOST_REMARKS])))
        _in_full(found.notes, "note")


def _in_full(remarks: Sequence[str], noun: str) -> None:
    if len(remarks) > MOST_REMARKS:
        with st.expander(f"Read {wording.counted(len(remarks), noun)} in full", type="compact"):
            st.markdown(widgets.bullets(remarks))


def picture(found: Analysis, key: str) -> None:
    """Show the rates on both sides of the leading findings."""
    widgets.chart(sides.effects(found), key)
    if len(found) > LEADING:
        st.caption(f"The picture shows {LEADING} of the {len(found):,} findings.")


def frame(columns: dict[str, Column]) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Return a table's cells, and how ``st.dataframe`` is to show each column."""
    cells: dict[str, list[Any]] = {}
    config = {}
    for key, (heading, entries, is_words, _) in columns.items():
        cells[heading] = [str(entry) if key == "effect" else entry.text for entry in entries]
        config[heading] = st.column_config.Column(alignment="left" if is_words else "right")
        if entries[0].number is not None:  # as numbers, so that they sort
            cells[heading] = [entry.number for entry in entries]
            config[heading] = st.column_config.NumberColumn(format="localized")
    return pd.DataFrame(cells), config


def table(found: Analysis, key: str, **more: Any) -> None:
    """Show the findings' figures, and what they mean; `more` goes to ``st.dataframe``."""
    shown, config = frame(page_columns(found))
    widths = {
        name: 18 + round(_CHARACTER * max(len(name), min(cells.astype(str).str.len().max(), 30)))
        for name, cells in shown.drop(columns="Finding").items()
    }
    if "Kind" in widths:
        widths["Kind"] += 10  # "combination" has wide letters
    room = max(_LEAST_ROOM, _ROOM - sum(widths.values()))
    # Cells wrap only in rows over 64 pixels high.
    row_height = 66 if shown["Finding"].str.len().max() * _CHARACTER > room - 16 else 35
    widths |= {"Finding": room, "Rows": widths["Rows"] + 6}
    st.dataframe(
        shown,
        key=key,
        hide_index=True,
        row_height=row_height,
        height=min(row_height * len(shown) + 38, 405),  # half a row shows that there are more
        column_config={name: config[name] | {"width": width} for name, width in widths.items()},
        **more,
    )
    st.caption(widgets.plain(legend(found)))


def selecting_table(found: Analysis) -> int:
    """Show the table, and return the position of the finding selected in it."""
    choices = state.current().choices

    def select() -> None:
        selection = st.session_state["ranked"]["selection"]
        clicked = [cell[0] for cell in selection.get("cells", ())] or selection["rows"]
        choices[CHOSEN] = clicked[0] if clicked else 0

    # A click in a tab that still shows an older, longer list may be past the end of this one.
    at = choices[CHOSEN] if choices.get(CHOSEN, len(found)) < len(found) else 0
    st.session_state["ranked"] = {"selection": {"rows": [at]}}
    st.markdown("**Click a finding to look closer**")
    table(found, "ranked", on_select=select, selection_mode=["single-row-required", "single-cell"])
    return at
