"""Choosing the findings to export, and naming them."""

from collections.abc import Callable
from dataclasses import replace

import pandas as pd
import streamlit as st

from corrviz.dashboard.search.searching import FinishedSearch
from corrviz.dashboard.shared import state
from corrviz.discovery import wording
from corrviz.discovery.result import Discovery, Finding
from corrviz.export.features import FeatureSet


def pick(run: FinishedSearch) -> FeatureSet:
    """Show the findings with a tick and a name each, and return those ticked, renamed."""
    findings, unticked = run.found.findings, run.unticked
    rows = pd.DataFrame(
        {
            "Use": finding.name not in unticked,
            "Column name": _name(finding),
            "Finding": str(finding.formula),
            "Evidence": wording.verdict(finding),
        }
        for finding in findings
    )
    key = f"picked_{st.session_state.setdefault('picked_version', 0)}"

    def use(finding: Finding, wanted: bool) -> None:
        (unticked.discard if wanted else unticked.add)(finding.name)

    def store() -> None:
        for at, cells in st.session_state[key]["edited_rows"].items():
            finding = findings[int(at)]
            use(finding, cells.get("Use", finding.name not in unticked))
            if "Column name" in cells:
                state.current().names[_subject(finding)] = (cells["Column name"] or "").strip()

    def tick(wanted: Callable[[Finding], bool]) -> None:
        for finding in findings:
            use(finding, wanted(finding))
        st.session_state["picked_version"] += 1  # a new key drops the editor's own edits

    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption("Tick the findings to keep. Double-click a name to change it.")
        for label, wanted in (
            ("All", lambda finding: True),
            ("Significant only", lambda finding: finding.significant),
            ("None", lambda finding: False),
        ):
            st.button(label, key=f"tick_{label}", type="tertiary", on_click=tick, args=(wanted,))
    st.data_editor(
        rows,
        key=key,
        on_change=store,
        hide_index=True,
        height=min(35 * len(rows) + 38, 300),
        disabled=["Finding", "Evidence"],
        column_config={
            "Use": st.column_config.CheckboxColumn(width=64),
            "Column name": st.column_config.TextColumn(required=True, width=150),
            "Finding": st.column_config.TextColumn(width="large"),
        },
    )
    names = {finding.name: _name(finding) for finding in findings if finding.name not in unticked}
    return run.found.features.select(names).rename(names)


def renamed(found: Discovery) -> Discovery:
    """Return the findings under the user's names, or under their own while those clash."""
    names = [_name(finding) or finding.name for finding in found.findings]
    if len(set(names)) < len(names):
        return found
    pairs = zip(found.findings, names, strict=True)
    return replace(found, findings=tuple(replace(finding, name=name) for finding, name in pairs))


def _name(finding: Finding) -> str:
    return state.current().names.get(_subject(finding), finding.name)


def _subject(finding: Finding) -> object:
    """What a name is given to. It is the same if another search finds this again."""
    return finding.formula, finding.positive
