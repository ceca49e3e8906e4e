"""Turning a row per event into a row per case: on the Data page, and again for a new file."""

from typing import Any, NamedTuple

import streamlit as st

from corrviz.cells.facts import facts_of
from corrviz.dashboard.shared import downloading, loading, reading, state, widgets
from corrviz.dashboard.shared.workspace import Gathering, LoadedFile, Workspace
from corrviz.errors import CorrvizError
from corrviz.export.gathered import gather_files


class _Outcomes(NamedTuple):
    """A file with a row per case, and its column that names the case."""

    file: LoadedFile
    by: str


def downloads(cases: LoadedFile) -> None:
    """Show the doubts about a gathered table, and offer it."""
    _doubts(cases)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("The gathered table", width="content")
        downloading.table_buttons(cases, cases.stem, "gathered")


def form(workspace: Workspace, source: LoadedFile) -> None:
    """Offer to gather the loaded table."""
    if source.events:
        st.caption("This table was gathered already. To do it another way, go back to its events.")
        return
    st.caption("For a log of diagnoses or purchases, say. Its events become each case's tags.")
    with st.grid(2, min_column_width=260):
        label = "Column that names the case, such as a patient's id"
        by = widgets.column(label, source.table, "gather_by")
        label = "Column that names the event, such as a code"
        item = widgets.column(label, source.table, "gather_item")
    outcomes = _outcomes(by, "gather")
    if st.button("Gather", key="gather", disabled=not (by and item)) and by and item:
        with st.spinner("Gathering"):
            cases = _gather(source, by, item, outcomes)
        key = outcomes.by if outcomes else by
        others = cases.table.drop(columns=[key, item])
        if others.columns.empty:
            raise CorrvizError(
                f"No column is the same in all the events of one {by}, so there is no outcome "
                "to explain. Upload a table of outcomes too."
            )
        workspace.load(cases, target=loading.guess_target(others), exclude=[key])
        st.rerun()


def gathered_alike(new: LoadedFile, searched: LoadedFile | None, key: str) -> LoadedFile:
    """Return `new`, gathered as the `searched` table was if it too has a row per event."""
    how = searched and searched.events
    if not how or how.by not in new.table or how.item not in new.table:
        return new
    label = f"This file has a row per event: gather it into a row per {how.by}, as for the search"
    repeats = bool(new.table[how.by].dropna().duplicated().any())
    if not st.toggle(widgets.plain(label), **state.kept(f"{key}_gather_{new.digest}", repeats)):
        return new
    outcomes = _outcomes(how.by, key)
    made_of = _id(new, how.by, how.item, outcomes)
    cases = state.current().memo(
        f"{key}_cases", made_of, lambda: _gather(new, how.by, how.item, outcomes)
    )
    _doubts(cases)
    return cases


def _doubts(cases: LoadedFile) -> None:
    if doubts := facts_of(cases.table).doubts:
        st.warning(widgets.bullets(doubts))


def _outcomes(by: str | None, key: str) -> _Outcomes | None:
    label = "Table of outcomes, a row per case, unless the outcome is among the events"
    file = reading.second_table(label, f"{key}_outcomes")
    if file is None or by is None:
        return None
    alike = next((name for name in file.table if name.casefold() == by.casefold()), None)
    label = "Column of the outcomes that names the case"
    if (own := widgets.column(label, file.table, f"{key}_outcomes_by", alike)) is None:
        raise CorrvizError(f"The outcomes have no column {by!r}. Choose the one for it, above.")
    return _Outcomes(file, own)


def _gather(events: LoadedFile, by: str, item: str, outcomes: _Outcomes | None) -> LoadedFile:
    joined: dict[str, Any] = {}
    if outcomes:
        file, own = outcomes
        joined = {"outcomes": file.data, "outcomes_by": own, "outcomes_reading": file.read_options}
    cases = gather_files(events.data, by=by, item=item, reading=events.read_options, **joined)
    how = Gathering(by, item, cases, _id(events, by, item, outcomes))
    return LoadedFile(f"{events.stem}_cases.parquet", events.data, cases.table, events=how)


def _id(events: LoadedFile, by: str, item: str, outcomes: _Outcomes | None) -> str:
    return repr((events.id, by, item, outcomes and (outcomes.file.id, outcomes.by)))
