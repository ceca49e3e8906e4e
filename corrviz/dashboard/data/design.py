"""The Data page's controls for the question that is asked, and for what a row stands for."""

from typing import Any

import streamlit as st

from corrviz.dashboard.shared import goals, state, widgets
from corrviz.dashboard.shared.controls import control
from corrviz.dashboard.shared.goals import GOALS, ROLES
from corrviz.dashboard.shared.workspace import ABOUT_DATA, Workspace
from corrviz.options import Option
from corrviz.options.domains import NO_COLUMN, Column, Number, as_names
from corrviz.questions.target import classes

_OF_ROWS = [option for name, option in ROLES.items() if name not in goals.OF_GOALS]


def question(workspace: Workspace) -> None:
    """Let the user pick a question in plain words, and show the controls that it needs."""
    goal = goals.current(workspace.choices)
    picking = state.bound(goals.KEY, goal, lambda new: goals.pick(workspace.choices, new))
    st.selectbox("What do you want to know?", list(GOALS), format_func=goals.wording, **picking)
    for option in (ABOUT_DATA[name] for name in GOALS[goal]):
        if option.name in ROLES:
            hint = "Choose a column" if option.name == goal else "None"
            _role(workspace, option, option.label, hint)
        elif isinstance(option.domain, Number):
            control(option, empty="Type a number")
        elif (column := workspace.data_options()[goal]) and workspace.has_rows:
            _value_of(workspace, column, option)


def rows(workspace: Workspace) -> None:
    """Ask whether rows are weighted, counted or tied together."""
    st.caption("Most tables need none of this. A column named here is no longer an input.")
    with st.grid(3, min_column_width=260):
        for option in _OF_ROWS:
            with st.container():
                _role(workspace, option, f"{option.asks} **{option.label}**", "No")


def summary(workspace: Workspace) -> None:
    """Say what was answered under `rows`, which is folded away."""
    options = workspace.data_options()
    if said := [f"{it.label}: {options[it.name]}." for it in _OF_ROWS if options[it.name]]:
        st.caption(widgets.plain(" ".join(said)))


def _value_of(workspace: Workspace, column: str, option: Option) -> None:
    """Offer the values of the question's column, such as the arms of a treatment."""
    sampled = workspace.sampled  # which has every arm, however rare
    table = sampled.weighted if sampled else workspace.table
    counts = workspace.memo("values", (column, sampled), lambda: classes(table[column]))
    values = counts.index[: widgets.MOST_LISTED].tolist()
    look: dict[str, Any] = {"help": option.explain(str), "placeholder": "Automatic", "index": None}
    st.selectbox(option.label, values, **look, **state.kept(option.name, None, among=values))


def _role(workspace: Workspace, option: Option, label: str, hint: str) -> None:
    role, domain, table = option.name, option.domain, workspace.table
    given = as_names(workspace.data_options()[role])
    target, columns = workspace.target, widgets.shortlist(workspace.columns, role)
    columns = [name for name in columns if name != target]
    if isinstance(domain, Column) and domain.numbers:
        columns = list(table[columns].select_dtypes(["number", "timedelta"]).columns)
    if isinstance(domain, Column) and domain.automatic:
        columns, hint = [NO_COLUMN, *columns], "Only if an id repeats"
    columns = list(dict.fromkeys([*columns, *given]))
    shown = list(given) if domain.repeats else next(iter(given), None)
    bound = state.bound(role, shown, lambda new: _assign(workspace.choices, role, new))
    settings: dict[str, Any] = {"help": option.explain(str), "placeholder": hint} | bound
    if domain.repeats:
        st.multiselect(label, columns, **settings)
    else:
        st.selectbox(label, columns, index=None, **settings)


def _assign(choices: dict[str, Any], role: str, value: Any) -> None:
    """Give columns a role, in place of any other that they had."""
    choices[goals.KEY] = goals.current(choices)  # which stays, even if this empties its column
    for name in set(GOALS.get(role, ())) - ROLES.keys():
        choices.pop(name, None)  # a value of the old column
    names = as_names(value)
    for other, option in ROLES.items():
        left = [name for name in as_names(choices.get(other)) if name not in names]
        choices[other] = left if option.domain.repeats else next(iter(left), None)
    choices[role] = value
