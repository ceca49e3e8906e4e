"""The folded section of the Data page that turns a row per event into a row per case."""

import streamlit as st

from corrviz.dashboard.export.downloads import stem
from corrviz.dashboard.shared import loading, state, widgets
from corrviz.dashboard.shared.workspace import LoadedFile, Workspace
from corrviz.errors import CorrvizError
from corrviz.export.append import with_columns
from corrviz.tables import read_table
from corrviz.tables.events import find_column, gather_cases


def panel(workspace: Workspace) -> None:
    """Offer to gather the loaded table or, if it was gathered, to download it."""
    source = workspace.source
    assert source is not None
    if source.events:
        if doubts := source.table.attrs["corrviz"]["doubts"]:
            st.warning(widgets.bullets(doubts))
        label, icon = "The gathered table", ":material/download:"
        st.download_button(label, source.data, source.name, on_click="ignore", icon=icon)
        return
    title = "A row per event, such as a diagnosis or a purchase? Gather them into a row per case"
    with st.expander(title, key="events"), widgets.mistakes():
        chosen = [workspace.choices.get(key) for key in ("gather_by", "gather_item")]
        kept = [name for name in chosen if name in source.table]
        columns = widgets.shortlist(source.table.columns.tolist(), "events", map(str, kept))
        with st.grid(2, min_column_width=260):
            by, item = (
                st.selectbox(label, columns, index=None, **state.kept(key, None, among=columns))
                for key, label in (
                    ("gather_by", "Column that names the case, such as a patient's id"),
                    ("gather_item", "Column that names the event, such as a code"),
                )
            )
        label = "Table of outcomes, a row per case, unless the outcome is in this table"
        outcomes = widgets.upload(label, "gather_outcomes")
        if st.button("Gather", key="gather", disabled=by is None or item is None):
            with st.spinner("Gathering"):
                _gather(workspace, source, str(by), str(item), outcomes and outcomes[1])
            st.rerun()


def _gather(
    workspace: Workspace, events: LoadedFile, by: str, item: str, outcomes: bytes | None
) -> None:
    # Ids and codes are taken as typed: as numbers, 250.1 and 250.10 would be one code.
    text = read_table(events.data, as_text=True, **events.read_options)
    table = events.table.assign(**{by: text[by], item: text[item]})
    joined = None if outcomes is None else read_table(outcomes, as_text=True)
    cases = gather_cases(table, by=by, item=item, outcomes=joined)
    data = with_columns(outcomes or cases.iloc[:, :-1], cases.iloc[:, -1:], format="parquet")
    gathered = read_table(data)
    gathered.attrs["corrviz"]["doubts"] = cases.attrs["corrviz"]["doubts"]
    key = find_column(gathered, by, "by", "outcomes")
    others = gathered.drop(columns=[key, item])
    if others.columns.empty:
        raise CorrvizError(
            f"No column is the same in all the events of one {by}, so there is no outcome to "
            "explain. Upload a table of outcomes too."
        )
    source = LoadedFile(f"{stem(events)}_cases.parquet", data, gathered, events=events)
    workspace.load(source, target=loading.guess_target(others), exclude=[key])
