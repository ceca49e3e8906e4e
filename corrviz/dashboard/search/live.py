"""The view of a search while it runs."""

from collections.abc import Callable, Mapping

import streamlit as st

from corrviz import plots
from corrviz.dashboard.search.searching import JOB, FinishedSearch, Snapshot
from corrviz.dashboard.shared import settings, state, widgets
from corrviz.dashboard.shared.jobs import Job
from corrviz.formula import FormulaType
from corrviz.search.task import TypeProgress
from corrviz.views import replay, wording

# Drawing a tree holds up the search, so a quick one has none: it can be replayed a moment later.
TREE_AFTER = 2.0  # seconds


def search_panel(live: Callable[[Job], None] | None = None) -> FinishedSearch | None:
    """Show how the search stands, as `widgets.job_panel` does, and return it once finished."""
    return widgets.job_panel(JOB, live, settings=settings.chosen(state.current()))


def running(job: Job) -> None:
    """Show the best so far, how much is proven, and what is being tried."""
    now: Snapshot | None = job.partial
    if now is None or not now.by_type:  # a large table is still being read
        return
    if now.findings:
        with st.container(border=True, gap="xsmall"):
            st.markdown("**Findings so far**")
            st.text("\n".join(f"{score:+.3f}  {formula}" for formula, score in now.findings))
    proof(now.by_type)
    st.caption(f"{wording.count(now.nodes)} nodes searched. The search can be replayed afterwards.")
    if now.tree and job.seconds >= TREE_AFTER:
        widgets.moving_chart(plots.search_tree(now.tree, now.conditions, now.best), "tree")


def proof(by_type: Mapping[FormulaType, TypeProgress]) -> None:
    """Show how far each function type is proven."""
    lines = zip(replay.proof(by_type).items(), by_type.values(), strict=True)
    check = ":green[:material/check:] "
    st.markdown(
        "  \n".join(f"**{word}**: {check * own.finished}{said}" for (word, said), own in lines)
    )
