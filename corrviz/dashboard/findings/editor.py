"""The widgets that edit a draft: a line for each condition, and how the lines combine."""

import datetime
import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from corrviz.dashboard.findings.draft import Draft, Line, comparisons, first_condition, known_values
from corrviz.dashboard.shared import state, widgets
from corrviz.encoding import ColumnPlan
from corrviz.formula import OPERATORS, TESTS, Value, show_value


def show(draft: Draft, plans: Mapping[str, ColumnPlan]) -> None:
    """Show the editor; `plans` holds the columns that conditions may read."""
    used = [line.condition.column for line in draft.lines]
    columns = widgets.shortlist(list(plans), "rule_column", used)
    for number, line in enumerate(draft.lines):
        with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
            _line(draft, line, f"rule_{number}", plans[line.condition.column])

    def add(column: str | None) -> None:
        if column is not None:
            group = draft.lines[-1].group if draft.lines else 1
            draft.lines.append(Line(first_condition(plans[column]), group))

    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        adding = state.bound("rule_add", None, add)
        st.selectbox("Add a condition", columns, placeholder="Choose a column", width=230, **adding)
        if len(draft.lines) > 1 or draft.is_counted:
            _combination(draft)


def _field(key: str, owner: object, name: str) -> dict[str, Any]:
    return state.bound(key, getattr(owner, name), partial(setattr, owner, name))


def _combination(draft: Draft) -> None:
    st.selectbox(
        "Combine as",
        list(OPERATORS),
        format_func=lambda type: OPERATORS[type].word,
        width=150,
        **_field("rule_type", draft, "type"),
    )
    if draft.is_counted:
        st.number_input("At least", 0, width=120, **_field("rule_fewest", draft, "fewest"))
        most = _field("rule_most", draft, "most")
        st.number_input("At most", 0, value=None, placeholder="All", width=140, **most)


def _line(draft: Draft, line: Line, key: str, plan: ColumnPlan) -> None:
    condition = line.condition
    offered = {str(each): each for each in comparisons(condition, plan)}
    choose = state.bound(
        f"{key}_test", str(condition), lambda text: setattr(line, "condition", offered[text])
    )
    st.selectbox("Condition", list(offered), label_visibility="collapsed", width=340, **choose)
    wanted = 0 if plan.kind == "boolean" else TESTS[condition.test].n_values
    if wanted is None:
        _set_of_values(line, f"{key}_values", plan)
    for at in range(wanted or 0):
        _one_value(line, at, f"{key}_{plan.kind}_{at}", plan)
    if draft.is_grouped:
        st.selectbox(
            "Group",
            range(1, max(each.group for each in draft.lines) + 2),
            format_func="AND number {}".format,
            label_visibility="collapsed",
            width=160,
            **_field(f"{key}_group", line, "group"),
        )
    drop = partial(draft.lines.remove, line)
    st.button("Drop", key=f"{key}_drop", type="tertiary", icon=":material/close:", on_click=drop)


def _one_value(line: Line, at: int, key: str, plan: ColumnPlan) -> None:
    condition = line.condition

    def values_with(value: Value) -> tuple[Value, ...]:
        return (*condition.values[:at], value, *condition.values[at + 1 :])

    def store(value: Any) -> None:
        if value is not None:  # a cleared field keeps its value
            value = value.isoformat() if isinstance(value, datetime.date) else value
            line.condition = replace(line.condition, values=values_with(value))

    value = condition.values[at]
    look: dict[str, Any] = {"label_visibility": "collapsed", "width": 150}
    if condition.order:
        # "Above 18-24" is printed from the next category, so each choice is shown as it will read.
        texts = {v: str(replace(condition, values=values_with(v))) for v in condition.order}
        look |= {"width": 240, "format_func": texts.__getitem__}
        st.selectbox("Value", condition.order, **look, **state.bound(key, value, store))
    elif plan.kind == "date":
        day = datetime.date.fromisoformat(str(value)[:10])
        look |= {"min_value": datetime.date.min, "max_value": datetime.date.max}
        st.date_input("Date", format="YYYY-MM-DD", **look, **state.bound(key, day, store))
    else:
        st.number_input("Value", step=1.0, format="%g", **look, **state.bound(key, value, store))


def _set_of_values(line: Line, key: str, plan: ColumnPlan) -> None:
    chosen, known = line.condition.values, known_values(plan)
    by_text = {show_value(value): value for value in (*known[: widgets.MOST_LISTED], *chosen)}

    def store(texts: list[str]) -> None:
        values = [by_text[text] if text in by_text else _typed(text, plan) for text in texts]
        line.condition = replace(line.condition, values=tuple(v for v in values if v is not None))

    st.multiselect(
        "Values",
        list(by_text),
        label_visibility="collapsed",
        placeholder="Choose or type values",
        accept_new_options=True,
        width=340,
        **state.bound(key, list(map(show_value, chosen)), store),
    )


def _typed(text: str, plan: ColumnPlan) -> Value | None:
    """Return a value that was typed into a list; None, with a message, if it does not suit."""
    try:
        if plan.kind == "date":
            return datetime.date.fromisoformat(text).isoformat()
        if plan.kind != "number":
            return text.strip().lower() if plan.kind == "words" else text.strip()
        if math.isfinite(number := float(text)):
            return number
    except ValueError:
        pass
    example = "2024-03-01" if plan.kind == "date" else "1250.5"
    st.toast(widgets.plain(f"{text!r} is left out. Write a {plan.kind} such as {example}."))
    return None
