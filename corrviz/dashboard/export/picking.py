"""Choosing what to export, and naming it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd
import streamlit as st

from corrviz.api import Discovery
from corrviz.dashboard.shared import state
from corrviz.encoding import Encoder
from corrviz.errors import CorrvizError
from corrviz.export.features import FeatureSet
from corrviz.formula import Formula
from corrviz.record import Finding
from corrviz.views import wording


class _Row(NamedTuple):
    """A finding or a rule of the user's own. `subject` is what its tick and its name belong to."""

    subject: object
    name: str
    formula: Formula
    evidence: str
    significant: bool
    question: dict[str, Any]


def pick(results: list[Discovery]) -> FeatureSet:
    """List the findings of one table with a tick and a name each; return those that are ticked."""
    workspace = state.current()
    rows = [row for found in results for row in _rows(found)]
    unticked = workspace.choices.setdefault("result_unticked", set())
    version = st.session_state.setdefault("picked_version", 0)
    key = f"picked_{version}_{hash(tuple(row.subject for row in rows))}"

    def use(row: _Row, wanted: bool) -> None:
        (unticked.discard if wanted else unticked.add)(row.subject)

    def store() -> None:
        for at, cells in st.session_state[key]["edited_rows"].items():
            row = rows[int(at)]
            use(row, cells.get("Use", row.subject not in unticked))
            if "Column name" in cells:
                workspace.names[row.subject] = (cells["Column name"] or "").strip()

    def tick(wanted: Callable[[_Row], bool]) -> None:
        for row in rows:
            use(row, wanted(row))
        st.session_state["picked_version"] += 1  # a new key drops the editor's own edits

    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption("Tick the findings to keep. Double-click a name to change it.")
        for label, wanted in (
            ("All", lambda row: True),
            ("Significant only", lambda row: row.significant),
            ("None", lambda row: False),
        ):
            st.button(label, key=f"tick_{label}", type="tertiary", on_click=tick, args=(wanted,))
    st.data_editor(
        pd.DataFrame(
            [
                (row.subject not in unticked, row.name, row.evidence, str(row.formula))
                for row in rows
            ],
            columns=["Use", "Column name", "Evidence", "Finding"],
        ),
        key=key,
        on_change=store,
        hide_index=True,
        height=min(35 * len(rows) + 38, 300),
        disabled=["Finding", "Evidence"],
        column_config={
            "Use": st.column_config.CheckboxColumn(width=64),
            "Column name": st.column_config.TextColumn(required=True, width=130),
            "Finding": st.column_config.TextColumn(width=640),
        },
    )
    formulas: dict[str, Formula] = {}
    questions = {row.name: row.question for row in rows if row.subject not in unticked}
    for row in rows:
        if row.subject not in unticked:
            if row.name in formulas:
                raise CorrvizError(f"Two findings are named {row.name!r}. Rename one.")
            formulas[row.name] = row.formula
    readers = (reader for found in results for reader in found.encoder.readers.values())
    return FeatureSet(formulas, encoder=Encoder(readers), questions=questions)


def renamed(found: Discovery) -> Discovery:
    """Return the findings under the user's names, or under their own while those clash."""
    given = state.current().names
    names = [given.get(_subject(found, finding)) or finding.name for finding in found]
    if len(set(names)) < len(names):
        return found
    pairs = zip(found, names, strict=True)
    return replace(found, findings=tuple(replace(finding, name=name) for finding, name in pairs))


def _rows(found: Discovery) -> list[_Row]:
    rows, formulas = [], found.features.formulas
    for finding in found:
        subject = _subject(found, finding)
        name = state.current().names.get(subject, finding.name)
        evidence = "your own, " * (not found.searched) + wording.verdict(finding)
        formula, question = formulas[finding.name], finding.subject.asked
        rows.append(_Row(subject, name, formula, evidence, finding.significant, question))
    return rows


def _subject(found: Discovery, finding: Finding) -> object:
    """Return what a name is given to. It is the same if another search finds this again."""
    return (finding.formula, finding.subject.key) if found.searched else finding.name
