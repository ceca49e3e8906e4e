"""Finding one's way among the columns and conditions, of which there may be very many."""

import math
from collections.abc import Mapping
from itertools import islice

import pandas as pd
import streamlit as st

from corrviz import plots
from corrviz.cells.clock import read_clock
from corrviz.dashboard.shared import settings, state, widgets
from corrviz.dashboard.shared.workspace import Workspace
from corrviz.encoding import ColumnPlan
from corrviz.formula import ITEM_KINDS

PAGE_ROWS = 100


def page_of(plans: Mapping[str, ColumnPlan]) -> list[str]:
    """Return the columns to list: all, or of many the page that a search box and a pager pick."""
    if len(plans) <= PAGE_ROWS:
        return list(plans)
    choices = state.current().choices
    with st.container(horizontal=True, vertical_alignment="bottom"):
        search = state.kept("encoding_find", "", then=lambda: choices.update(encoding_page=1))
        wanted = st.text_input("Find a column", width=300, **search).strip().casefold()
        found = [name for name in plans if wanted in name.casefold()] if wanted else list(plans)
        pages = range(1, max(math.ceil(len(found) / PAGE_ROWS), 1) + 1)
        pager = state.kept("encoding_page", 1, among=pages)
        page = st.number_input(f"Page, of {len(pages):,}", 1, len(pages), width=150, **pager)
        first, last = (page - 1) * PAGE_ROWS, min(page * PAGE_ROWS, len(found))
        st.caption(
            f"{first + 1:,} to {last:,} of {len(found):,}." if found else "None is so named."
        )
    return found[first:last]


def look_at(workspace: Workspace, plans: Mapping[str, ColumnPlan]) -> None:
    """Let the user pick one of `plans`, and show its conditions beside its values."""
    most_cut = max(plans, key=lambda name: _interest(plans[name]))
    listing, figure = st.columns([1, 2], gap="large")
    picked = state.kept("histogram_column", most_cut, among=plans)
    plan = plans[listing.selectbox("Look at a column", list(plans), **picked)]
    if plan.kind in ITEM_KINDS:  # these have no scale to draw, and their list needs the room
        with figure:
            _conditions(plan)
        return
    with listing:
        _conditions(plan)
    with figure:
        table, sampled = workspace.rows, workspace.sampled
        if plan.reader and (plan.reader.sources or plan.reader.clock):
            problem = settings.problem(workspace)
            cells = problem.encoded.cells(plan.name)
            if sampled:
                cells = cells[sampled.is_even[problem.rows]]
            if plan.reader.clock:
                st.caption("In seconds.")
                cells = pd.Series(read_clock(cells, plan.reader.clock).values)
            table = cells.to_frame(plan.name)
        widgets.chart(plots.histogram(table, plan.name, plan.conditions), "histogram")
        if sampled:
            st.caption(f"Of a random sample of {len(table):,} rows.")


def _interest(plan: ColumnPlan) -> int:
    """Return how much there is to see of a column."""
    if plan.kind in ITEM_KINDS:
        return len(plan.conditions)
    return sum(condition.is_threshold for condition in plan.conditions)


def _conditions(plan: ColumnPlan) -> None:
    if plan.reason:
        st.text(f"Left out: {plan.reason}.")
        return
    conditions, wanted = plan.conditions, ""
    if len(conditions) > PAGE_ROWS:
        label = f"Find among its {len(conditions):,} conditions"
        wanted = st.text_input(label, **state.kept("condition_find", "")).strip().casefold()
    # Matching on the values spares spelling out a million conditions.
    found = (each for each in conditions if wanted in str(each.values).casefold())
    texts = pd.DataFrame({"Conditions": map(str, islice(found, PAGE_ROWS))})
    st.dataframe(
        texts, alt="Conditions", hide_index=True, height=widgets.table_height(len(texts), 250)
    )
