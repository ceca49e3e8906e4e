"""The view of a search, while it runs and after it ends."""

from collections.abc import Callable

import pandas as pd
import streamlit as st
from plotly.graph_objects import Figure

from corrviz import plots
from corrviz.dashboard.search.searching import JOB, FinishedSearch, RoundSnapshot, SearchSnapshot
from corrviz.dashboard.shared import settings, state, widgets
from corrviz.dashboard.shared.jobs import Job
from corrviz.formula import operator_of
from corrviz.views import wording

_TREE = "Each node decides on one more condition. Hover over it to read it."
_STATES = (
    "Expanded nodes have been opened, waiting ones are still to come, and pruned ones cannot lead "
    "to anything better. A large marker stands for many nodes."
)
_TUNED = (
    " The tuned engine holds only the branch it is on and the paths to its best formulas. With NOT "
    "allowed, one tree covers both AND and OR."
)
_REPLAY = (
    "For a whole tree and a step-by-step replay, choose the paper's engine under More options."
)
_RACE = "Where the lines meet, the best is proven."
_ROUNDS = (
    "Each round is one search. Later ones look for what the findings so far leave unexplained."
)


def search_panel(live: Callable[[Job], None] | None = None) -> FinishedSearch | None:
    """Show how the search stands, as `widgets.job_panel` does, and return it once finished."""
    return widgets.job_panel(JOB, live, settings=settings.chosen(state.current()))


def running(job: Job) -> None:
    """Show the latest that the job has reported."""
    live: SearchSnapshot | None = job.partial
    if live is None:
        return
    if live.rounds:
        _round(live, live.rounds[-1], [score for _, score in live.findings], widgets.moving_chart)
    if live.findings:
        st.markdown("**Findings so far**")
        rows = [(str(formula), score) for formula, score in live.findings]
        st.dataframe(
            pd.DataFrame(rows, columns=["Formula", "Score"]),
            alt="Findings so far",
            hide_index=True,
            column_config={
                "Formula": st.column_config.TextColumn(width=800),
                "Score": st.column_config.NumberColumn(format="%.3f"),
            },
        )


def finished(run: FinishedSearch) -> None:
    """Show how each round of a finished search ended."""
    rounds = run.live.rounds
    if not rounds:
        return
    at = 0
    if len(rounds) > 1:
        at = st.segmented_control(
            "Round",
            range(len(rounds)),
            format_func=lambda at: str(rounds[at].number + 1),
            required=True,
            help=_ROUNDS,
            **state.kept("result_round", 0),
        )
    _round(run.live, rounds[at], [finding.score for finding in run.found.findings], widgets.chart)
    if run.live.tuned:
        st.caption(_REPLAY)


def _round(
    live: SearchSnapshot,
    round: RoundSnapshot,
    scores: list[float],
    chart: Callable[[Figure, str], None],
) -> None:
    with st.grid(4, min_column_width=150):
        first = f"{abs(scores[0]):.3f}" if scores else "None"
        st.metric("Best score", first, help="That of the first finding, without its sign.")
        st.metric(
            "Reached in this round",
            f"{round.best:.3f}",
            help="The most that any formula scored on this round's question. That formula may be "
            "too long, or add too little, to be listed.",
        )
        st.metric(
            "Bound on the rest",
            f"{round.bound:.3f}" if round.bound else "Nothing left",
            help="No formula that is still to be looked at can score more.",
        )
        st.metric("Nodes searched", wording.count(live.nodes), help="In all rounds together.")
    _proof(round)
    tree, race = st.columns([2, 1], gap="medium")
    with tree:
        chart(plots.search_tree(round.tree, round.conditions), "tree")
        st.caption(_TREE, help=_STATES + _TUNED * live.tuned)
    with race:
        chart(plots.best_against_bound(live.points), "race")
        st.caption(_RACE, help=_ROUNDS if len(live.rounds) > 1 else None)


def _proof(round: RoundSnapshot) -> None:
    """Say how far each function type is proven.

    A share of the formulas would mislead: nearly all are very long, so it can pass 99.9% while
    the bound has not moved.
    """
    lines = []
    for type, (order, finished, bound) in round.by_type.items():
        if finished:
            said = ":green[:material/check:] all checked"
        else:
            done = (
                f"checked up to {wording.counted(order, 'condition')}" if order else "not checked"
            )
            said = f"{done}; {'longer ones' if order else 'they'} could score up to {bound:.3f}"
        lines.append(f"**{operator_of(type).word}**: {said}")
    st.markdown("  \n".join(lines))
