"""All the findings of a result at a glance: its remarks, its picture and its table."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from corrviz.dashboard.shared import state, widgets
from corrviz.discovery import wording
from corrviz.discovery.result import Discovery
from corrviz.plots import sides
from corrviz.report import tables

CHOSEN = "result_finding"
_ROOM = 925  # pixels for the table's columns in a window of 1,280; a wider one stretches them
_LEAST_ROOM = 230  # for the formula; with less, the table scrolls sideways
_CHARACTER = 6.3  # pixels
_WORDED = ("Name", "Class", "Evidence", "Unseen rows")


def warnings(found: Discovery) -> None:
    """Show what may change the meaning of the findings, such as a leak or a misread file."""
    if found.warnings:
        st.warning(widgets.bullets(tables.summarise(found.warnings).brief))
        _in_full(found.warnings, "warning")


def notes(found: Discovery) -> None:
    """Show the normal remarks, quietly."""
    if found.notes:
        st.caption(" ".join(map(widgets.plain, tables.summarise(found.notes).brief)))
        _in_full(found.notes, "note")


def _in_full(remarks: Sequence[str], noun: str) -> None:
    if full := tables.summarise(remarks).full:
        with st.expander(f"Read {widgets.counted(len(full), noun)} in full", type="compact"):
            st.markdown(widgets.bullets(full))


def picture(found: Discovery, key: str) -> None:
    """Show the rates on both sides of the leading findings."""
    widgets.chart(sides.effects(found), key)
    if len(found) > sides.MOST_FINDINGS:
        st.caption(f"The picture shows {sides.MOST_FINDINGS} of the {len(found):,} findings.")


def table(found: Discovery, key: str, before: Discovery | None = None, **more: Any) -> None:
    """Show the findings' figures, and what they mean; `more` goes to ``st.dataframe``.

    `before` holds the same findings on other rows, whose effects then stand beside these.
    """
    shown, config = tables.findings_table(found), st.column_config
    if before is not None:
        was = {finding.name: finding for finding in before}
        earlier = [""] * len(found)
        for at, finding in enumerate(found):
            if finding.name in was:
                earlier[at] = wording.effect(was[finding.name], before).partition(" (")[0]
                if was[finding.name].effect * finding.effect < 0:
                    shown.loc[at, "Evidence"] = "reversed"  # a small p-value would be no support
        shown.insert(list(shown).index("Effect") + 1, "Effect before", earlier)
    widths = {
        name: 18 + round(_CHARACTER * max(len(name), min(cells.astype(str).str.len().max(), 30)))
        for name, cells in shown.drop(columns="Finding").items()
    }
    room = max(_LEAST_ROOM, _ROOM - sum(widths.values()))
    # Cells wrap only in rows over 64 pixels high.
    row_height = 66 if shown["Finding"].str.len().max() * _CHARACTER > room - 16 else 35
    columns = {
        name: config.Column(width=width, alignment="left" if name in _WORDED else "right")
        for name, width in widths.items()
    }
    columns["Rows"] = config.NumberColumn(width=widths["Rows"] + 6, format="localized")
    st.dataframe(
        shown,
        key=key,
        hide_index=True,
        row_height=row_height,
        height=min(row_height * len(shown) + 38, 405),  # half a row shows that there are more
        column_config=columns | {"Finding": config.TextColumn(width=room)},
        **more,
    )
    st.caption(widgets.plain(tables.findings_legend(found)))


def selecting_table(found: Discovery) -> int:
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
