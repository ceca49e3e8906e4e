"""The view that checks findings on a new file that has the outcome."""

from typing import Any

import pandas as pd
import streamlit as st

from corrviz.api import Discovery, assess
from corrviz.dashboard.data import events
from corrviz.dashboard.export import picking
from corrviz.dashboard.findings import overview, own_rules
from corrviz.dashboard.search.searching import JOB
from corrviz.dashboard.shared import reading, state, widgets
from corrviz.dashboard.shared.workspace import ROLES, Workspace
from corrviz.export import load_features
from corrviz.questions.target import classes

TITLE = "Check on a new file"
_MOST_CLASSES = 20  # a target with more values gets no list of them to choose from


def show() -> None:
    """Take a new file, and show how this session's findings, or saved ones, do on it."""
    workspace = state.current()
    st.caption("Rows that the search never saw are the fairest test. The file needs the outcome.")
    with st.grid(2, min_column_width=300):
        with st.container():
            label = "A new file, with the same column names"
            # `assess` reports those of the file's doubts that still matter.
            new = reading.second_table(label, "check_file", lambda table: [])
        with st.container():
            saved = widgets.upload("Saved features (.json), if not this session's", "check_saved")
    sources: dict[str, Any] = _of_this_session(workspace)
    if saved is not None:
        sources = {saved[0]: workspace.memo("check_saved", saved, lambda: load_features(saved[1]))}
    if wanted := ["a new file"] * (new is None) + ["saved features"] * (not sources):
        st.info(f"Upload {' and '.join(wanted)}.")
    if wanted or new is None:
        return

    new = events.gathered_alike(new, workspace.source, "check")
    table = new.table
    for number, (title, source) in enumerate(sources.items()):
        if isinstance(source, Discovery):
            target, question = source.target, _question(source, table)
        elif (chosen := _choose_outcome(workspace, table)) is None:
            return
        else:
            target, question = chosen
        st.subheader(widgets.plain(f"{title} on {new.name}"), anchor=False)
        with widgets.mistakes():
            _results(source, table, target, question, f"check_{number}", new.id)


def _of_this_session(workspace: Workspace) -> dict[str, Discovery]:
    job = workspace.jobs.get(JOB)
    found = picking.renamed(job.result.found) if job and job.result else None
    both = {"The findings": found, "Your own rules": own_rules.assessed(workspace)}
    return {title: source for title, source in both.items() if source}


def _question(found: Discovery, table: pd.DataFrame) -> dict[str, Any]:
    """Return the options that ask of a new table what `found` asked of its own."""
    options = found.options
    codes = {name: own for name, own in (options.missing_codes or {}).items() if name in table}
    roles = {role: getattr(options, role) for role in ROLES}
    nominal = [name for name in options.nominal if name == found.target]
    return roles | {"missing_codes": codes or None, "nominal": nominal}


def _choose_outcome(workspace: Workspace, table: pd.DataFrame) -> tuple[str, dict[str, Any]] | None:
    """Ask for the target and its class, which saved features do not record."""
    usual = workspace.target if workspace.target in table else None
    names = widgets.shortlist(list(table.columns), "check_target", filter(None, [usual]))
    with st.container(horizontal=True):
        chosen = state.kept("check_target", usual, among=names)
        target = st.selectbox("Target", names, index=None, width=260, **chosen)
        if target is None:
            st.info("Choose the column that holds the outcome.")
            return None
        values = list(classes(table[target]).index)
        if len(values) > _MOST_CLASSES:
            return target, {}
        usual = workspace.choices.get("positive") if target == workspace.target else None
        chosen = state.kept("check_positive", usual if usual in values else None, among=values)
        look: dict[str, Any] = {"index": None, "placeholder": "Automatic", "width": 200}
        return target, {"positive": st.selectbox("Value of interest", values, **look, **chosen)}


def _results(
    source: Any, table: pd.DataFrame, target: str, question: dict[str, Any], key: str, read: object
) -> None:
    # A renamed result is a new object on every run, so it is told by its findings' names and rules.
    rules = source.features if isinstance(source, Discovery) else source
    checked = state.current().memo(
        key, (rules, read, target, question), lambda: assess(table, target, source, **question)
    )
    overview.warnings(checked)
    overview.picture(checked, f"{key}_effects")
    overview.table(checked, f"{key}_table", alt="Figures on the new file")
    overview.notes(checked)
