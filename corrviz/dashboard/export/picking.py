"""Choosing what to export, and naming it."""

from collections.abc import Collection

import pandas as pd
import streamlit as st

from corrviz.api import Discovery
from corrviz.dashboard import analyses
from corrviz.dashboard.findings import own_rules
from corrviz.dashboard.shared import state, widgets
from corrviz.views import wording


def show(found: Discovery) -> None:
    """List the findings and the user's own rules, each with a tick and a name to change."""
    workspace, keys = state.current(), dict(analyses.keys(found))
    unticked = workspace.choices.setdefault(analyses.UNTICKED, set())
    figures = {finding.name: finding for finding in found}
    for name in [name for name in keys if name not in figures]:
        own = own_rules.figures(found.choices.own, name)
        figures[name] = max(own, key=lambda finding: finding.significant)
    version, listed = st.session_state.setdefault("picked_version", 0), tuple(keys.values())
    editor = f"picked_{version}_{hash(listed)}"

    def store() -> None:
        for at, cells in st.session_state[editor]["edited_rows"].items():
            if "Use" in cells:
                (unticked.discard if cells["Use"] else unticked.add)(listed[int(at)])
            if "Column name" in cells:
                workspace.names[listed[int(at)]] = (cells["Column name"] or "").strip()

    def tick(wanted: Collection[str]) -> None:
        unticked.update(listed)
        unticked.difference_update(keys[name] for name in wanted)
        st.session_state["picked_version"] += 1  # a new key drops the editor's own edits

    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption("Tick the findings to keep. Double-click a name to change it.")
        significant = [name for name in keys if figures[name].significant]
        for label, wanted in (("All", keys), ("Significant only", significant), ("None", ())):
            st.button(label, key=f"tick_{label}", type="tertiary", on_click=tick, args=(wanted,))
    rows = [
        (
            key not in unticked,
            found.choices.names.get(name, name),
            "your own, " * (key == name) + wording.verdict(figures[name]),
            str(figures[name].formula),
        )
        for name, key in keys.items()
    ]
    st.data_editor(
        pd.DataFrame(rows, columns=["Use", "Column name", "Evidence", "Finding"]),
        key=editor,
        on_change=store,
        hide_index=True,
        height=widgets.table_height(len(rows), 300),
        disabled=["Finding", "Evidence"],
        column_config={
            "Use": st.column_config.CheckboxColumn(width=64),
            "Column name": st.column_config.TextColumn(required=True, width=130),
            "Finding": st.column_config.TextColumn(width=640),
        },
    )
