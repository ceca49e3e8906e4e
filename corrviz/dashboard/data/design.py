"""The folded section of the Data page that asks how the study was designed."""

from typing import Any

import streamlit as st

from corrviz.dashboard.shared import state, widgets
from corrviz.dashboard.shared.workspace import ABOUT_DATA, ROLES, Workspace
from corrviz.options import Option
from corrviz.options.domains import NO_COLUMN, Column, as_names
from corrviz.questions.target import classes


def panel(workspace: Workspace) -> None:
    """Put a question for each role that a column can have, and say which roles are given."""
    options = workspace.data_options()
    given = {role: as_names(options[role]) for role in ROLES}
    title = "Study design: weights, repeated people, known factors, a treatment, time"
    with st.expander(title, key="design"):
        st.caption("Most tables need none of this. A column named here is no longer an input.")
        others = [name for name in workspace.table.columns if name != workspace.target]
        offered = widgets.shortlist(
            others, "design", [n for names in given.values() for n in names if n in others]
        )
        with st.grid(3, min_column_width=260):
            for role, option in ROLES.items():
                _question(workspace, option, offered, given[role])
        if treatment := options["treatment"]:
            _control_arm(workspace, treatment)
    said = [f"{ROLES[role].label}: {', '.join(names)}" for role, names in given.items() if names]
    if said:
        st.caption(widgets.plain(f"{'. '.join(said)}."))


def _control_arm(workspace: Workspace, treatment: str) -> None:
    option = ABOUT_DATA["baseline"]
    counts = workspace.memo("arms", treatment, lambda: classes(workspace.table[treatment]))
    arms = counts.index[: widgets.MOST_LISTED].tolist()
    look: dict[str, Any] = {"help": option.explain(str), "placeholder": "Automatic", "width": 260}
    st.selectbox(option.label, arms, index=None, **look, **state.kept("baseline", None, among=arms))


def _assign(workspace: Workspace, role: str, value: Any) -> None:
    """Give columns a role, in place of any other that they had."""
    if role == "treatment":
        workspace.choices["baseline"] = None
    names = as_names(value)
    for other, option in ROLES.items():
        left = [name for name in as_names(workspace.choices.get(other)) if name not in names]
        workspace.choices[other] = left if option.domain.repeats else next(iter(left), None)
    workspace.choices[role] = value


def _question(
    workspace: Workspace, option: Option, columns: list[str], given: tuple[str, ...]
) -> None:
    role, domain = option.name, option.domain
    if isinstance(domain, Column) and domain.numbers:
        numbers = workspace.table[columns].select_dtypes(["number", "timedelta"]).columns
        columns = list(dict.fromkeys([*given, *numbers]))
    usual = "No"
    if isinstance(domain, Column) and domain.automatic:
        columns, usual = list(dict.fromkeys([NO_COLUMN, *columns])), "Only if an id repeats"
    label = f"{option.asks} **{option.label}**"
    settings: dict[str, Any] = {"help": option.explain(str), "placeholder": usual} | state.kept(
        role,
        None,
        shown=lambda _: list(given) if domain.repeats else next(iter(given), None),
        then=lambda: _assign(workspace, role, workspace.choices[role]),
    )
    if domain.repeats:
        st.multiselect(label, columns, **settings)
    else:
        st.selectbox(label, columns, index=None, **settings)
