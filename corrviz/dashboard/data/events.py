"""Turning a row per event into a row per case: on the Data page, and again for a new file."""

from dataclasses import asdict, replace
from typing import Any

import streamlit as st

from corrviz.cells.gathering import Gathering
from corrviz.dashboard.shared import downloading, loading, reading, state, widgets
from corrviz.dashboard.shared.workspace import LoadedFile, Workspace
from corrviz.errors import CorrvizError
from corrviz.export.gathered import gather_files

OUTCOMES = "gather_outcomes"
_WINDOWS = ("7", "30", "90", "365")


def downloads(cases: LoadedFile) -> None:
    """Show the doubts about a gathered table, and offer it."""
    _doubts(cases)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("The gathered table", width="content")
        downloading.table_buttons(cases, cases.stem, "gathered")


def form(workspace: Workspace, log: LoadedFile) -> None:
    """Offer to gather the loaded table, by default as that of an opened analysis was."""
    if log.events:
        st.caption("This table was gathered already. To do it another way, go back to its events.")
        return
    if log.lazy:
        st.caption(
            "Gathering needs the table in memory, and this one is too large. Make a row per case "
            "where it lives, with a list of each case's events, and open that."
        )
        return
    st.caption("For a log of diagnoses or purchases, say. Its events become each case's tags.")
    usual = workspace.opened.found.encoder.gathering if workspace.opened else None
    usual, table = usual or Gathering("", ""), log.table
    with st.grid(3, min_column_width=260):
        by = widgets.column(
            "Whose event it is, such as a patient's id", table, "gather_by", usual.by
        )
        item = widgets.column("What happened, such as a code", table, "gather_item", usual.item)
        time = widgets.column("When it happened (optional)", table, "gather_time", usual.time)
    if by is None or item is None:
        return
    how, outcomes = _cases(log, replace(usual, by=by, item=item, time=time), "gather")
    if time:
        typed = st.multiselect(
            "Windows, in days: each adds a column of recent events",
            list(dict.fromkeys([*_WINDOWS, *map(str, usual.windows)])),
            accept_new_options=True,
            width=400,
            **state.kept("gather_windows", list(map(str, usual.windows))),
        )
        # What is no whole number counts as 0, which `gather_files` refuses.
        how = replace(how, windows=tuple(int(days) if days.isdecimal() else 0 for days in typed))
    if st.button("Gather", key="gather"):
        answered = reading.answers_about(OUTCOMES).get("dayfirst")
        with st.spinner("Gathering"):
            cases = _gather(log, how, outcomes, answered)
        assert cases.events is not None
        unfit = {cases.events.key, how.before} & set(cases.table)
        others = cases.table.drop(columns=[*unfit, *cases.events.added])
        if others.columns.empty:
            target = f"{item} has {log.table[item].mode()[0]}"  # for the user to change
        else:
            target = loading.guess_target(others)
        workspace.load(cases, target=target, exclude=[cases.events.key])
        st.rerun()


def gathered_alike(new: LoadedFile, like: Gathering | None, key: str) -> LoadedFile:
    """Return `new`, gathered `like` the searched table if it too has a row per event."""
    if like is None or not like.is_log(new.table):
        return new
    st.caption(widgets.plain(f"This file has a row per event. It is gathered by {like.by}."))
    how, outcomes = _cases(new, like, key)
    made_of = new.id, how, outcomes and outcomes.id
    cases = state.current().memo(f"{key}_cases", made_of, lambda: _gather(new, how, outcomes))
    _doubts(cases)
    return cases


def _doubts(cases: LoadedFile) -> None:
    if cases.events and cases.events.doubts:
        st.warning(widgets.bullets(cases.events.doubts))


def _cases(log: LoadedFile, how: Gathering, key: str) -> tuple[Gathering, LoadedFile | None]:
    """Ask for the outcomes, their id and the cut-off, which may differ from one log to the next."""
    label = "Table of outcomes, a row per case, unless the outcome is among the events"
    outcomes, own, before = reading.second_table(label, f"{key}_outcomes"), None, None
    with st.grid(2, min_column_width=260):
        if outcomes:
            named = {name.casefold(): name for name in outcomes.table}
            usual = named.get((how.outcomes_by or "").casefold()) or named.get(how.by.casefold())
            label = "Column of the outcomes that names the case"
            own = widgets.column(label, outcomes.table, f"{key}_outcomes_by", usual)
        if how.time:
            label = "Cut-off: only earlier events count. Choose a column, or type a date"
            table = (outcomes or log).table
            before = widgets.column(label, table, f"{key}_before", how.before, typed=True)
    if outcomes and own is None:
        raise CorrvizError(f"The outcomes have no column {how.by!r}. Choose the one for it, above.")
    return replace(
        how, outcomes_by=own, before=before, windows=how.windows * bool(how.time)
    ), outcomes


def _gather(
    log: LoadedFile, how: Gathering, outcomes: LoadedFile | None, dayfirst: bool | None = None
) -> LoadedFile:
    data, options = log.as_file()
    read: dict[str, Any] = {"reading": {"dayfirst": dayfirst} | options}
    if outcomes:
        read |= {"outcomes": outcomes.data, "outcomes_reading": outcomes.read_options}
    cases = gather_files(data, **asdict(how), **read)
    made_of = repr((log.id, how, outcomes and outcomes.id, dayfirst)).encode()
    return LoadedFile(f"{log.stem}_cases.parquet", made_of, cases.table, events=cases)
