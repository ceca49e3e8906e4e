"""The Encoding page's controls for what is derived: date parts, pools, families and groups."""

from collections.abc import Callable, Mapping
from itertools import islice

import streamlit as st

from corrviz.dashboard.encoding import editor
from corrviz.dashboard.shared import loading, reading, state, widgets
from corrviz.dashboard.shared.workspace import LoadedFile, Workspace
from corrviz.encoding import ColumnPlan
from corrviz.encoding.deriving import with_derived
from corrviz.encoding.families import has_levels
from corrviz.errors import CorrvizError
from corrviz.options import DECLARED
from corrviz.tables import read_table
from corrviz.views.wording import counted

_MOST_SWITCHES = 30  # the table of columns has a row for each of the others


def switches(
    workspace: Workspace, plans: Mapping[str, ColumnPlan], then: Callable[[], None]
) -> None:
    """Show what was derived, each as a button that turns it off or on."""
    default, named = editor.split(workspace)
    excluded = workspace.choices.get("exclude") or ()
    ways: dict[str, tuple[str, str]] = {}  # a label, the column, and the encoding that turns it off
    for plan in workspace.memo("switches", plans, lambda: with_derived(plans.values())):
        name, reader = plan.name, plan.reader
        assert reader is not None
        n_sources = len(reader.sources)
        if n_sources:
            ways[name + f" ({n_sources} columns as one)" * (n_sources > 1)] = name, "skip"
        is_off = default == "auto" and named.get(name) == "tags"
        has_families = reader.prefixes or (is_off and has_levels(list(map(str, reader.categories))))
        if has_families and n_sources != 1:  # of one source, the derived column is the families
            ways[f"families of {name}"] = name, "tags"
    if not (ways := dict(islice(ways.items(), _MOST_SWITCHES))):
        return
    used = [
        it for it, (name, off) in ways.items() if named.get(name) != off and name not in excluded
    ]

    def store(wanted: list[str]) -> None:
        for label in set(used) ^ set(wanted):
            name, off = ways[label]
            named.pop(name, None)
            named.update({} if label in wanted else {name: off})
            workspace.choices["exclude"] = [other for other in excluded if other != name]
        editor.join(workspace, default, named)
        then()

    st.pills(
        "Also searched, as derived from your columns. Click one to turn it off or on.",
        list(ways),
        selection_mode="multi",
        format_func=widgets.plain,
        wrap=True,
        **state.bound("derived", used, store),
    )


def forms(workspace: Workspace, plans: Mapping[str, ColumnPlan]) -> None:
    """Let the user pool columns, and give a column's codes their groups."""

    def listed() -> tuple[list[str], list[str]]:
        columns, kinds = set(workspace.columns), ("tags", "category", "number")
        coded = [name for name, plan in plans.items() if plan.kind in kinds]
        return [name for name in plans if name in columns], coded

    own, coded = workspace.memo("to_derive_from", plans, listed)
    pooling, grouping = st.columns(2, gap="large")
    with pooling, widgets.mistakes():
        st.caption(DECLARED["pool"].help)
        _given(workspace, "pool", "column")
        chosen = workspace.choices.get("pool_columns", [])
        offered = widgets.shortlist(own, "pool_columns", (it for it in chosen if it in own))
        columns = st.multiselect(
            "Columns", offered, **state.kept("pool_columns", [], among=offered)
        )
        name = st.text_input("Their name together", **state.kept("pool_name", "")).strip()
        if st.button("Pool them", key="pool_add", disabled=not (name and columns[1:])):
            _add(workspace, "pool", name, columns)
    with grouping, widgets.mistakes():
        st.caption(DECLARED["hierarchy"].help)
        _given(workspace, "hierarchy", "item")
        coded = widgets.shortlist(coded, "hierarchy_column")
        kept = state.kept("hierarchy_column", None, among=coded)
        column = st.selectbox("Column of codes", coded, index=None, **kept)
        file = reading.second_table("A table of two columns: item and group", "hierarchy_file")
        if st.button("Use these groups", key="hierarchy_add", disabled=not (column and file)):
            assert column and file
            _add(workspace, "hierarchy", column, _groups(file))


def _given(workspace: Workspace, option: str, noun: str) -> None:
    given = workspace.choices.get(option) or {}
    for at, name in enumerate(given):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text(f"{name}: {counted(len(given[name]), noun)}")
            st.button(
                "Remove",
                key=f"{option}_remove_{at}",
                type="tertiary",
                on_click=_remove,
                args=(workspace, option, name),
            )


def _remove(workspace: Workspace, option: str, name: str) -> None:
    choices = workspace.choices
    if option == "pool":
        loading.forget_columns(choices, {name})
    else:
        choices[option] = {other: its for other, its in choices[option].items() if other != name}


def _add(workspace: Workspace, option: str, name: str, value: object) -> None:
    with editor.undone_if_refused(workspace):
        workspace.choices[option] = {**(workspace.choices.get(option) or {}), name: value}
    st.rerun()


def _groups(file: LoadedFile) -> dict[str, list[str]]:
    """Return each item's groups, as typed: 250.1 and 250.10 are two codes."""
    text = read_table(file.data, as_text=True, **file.read_options)
    if text.shape[1] < 2:
        raise CorrvizError(f"{file.name} has one column. It needs the item, and then its group.")
    groups: dict[str, list[str]] = {}
    for item, group in text.iloc[:, :2].dropna().astype(str).itertuples(index=False):
        if item.strip() and group.strip():
            groups.setdefault(item.strip(), []).append(group.strip())
    return groups
