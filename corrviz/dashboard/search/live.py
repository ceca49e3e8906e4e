"""The view of a search, while it runs and after it ends."""

from collections.abc import Callable

import pandas as pd
import streamlit as st
from plotly.graph_objects import Figure

from corrviz import plots
from corrviz.dashboard.search.searching import FinishedSearch, RoundSnapshot, SearchSnapshot
from corrviz.dashboard.shared import state, widgets
from corrviz.dashboard.shared.jobs import Job
from corrviz.discovery import wording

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


def running(job: Job) -> None:
    """Show the latest that the job has reported."""
    live: SearchSnapshot | None = job.partial
    if live is None:
        return
    if live.rounds:
        _round(live, live.rounds[-1], widgets.moving_chart)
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
    _round(run.live, rounds[at], widgets.chart)
    if run.live.tuned:
        st.caption(_REPLAY)


def _round(
    live: SearchSnapshot, round: RoundSnapshot, chart: Callable[[Figure, str], None]
) -> None:
    # Either part can be too small a share for a float, yet neither is empty until the proof.
    unproven = round.bound > round.best + 1e-9
    ruled_out = min(max(round.ruled_out, 1e-4), 1 - 1e-4) if unproven else round.ruled_out
    with st.grid(4, min_column_width=150):
        st.metric("Best score", f"{round.best:.3f}", help="In this round, without its sign.")
        st.metric(
            "Bound on the rest",
            f"{round.bound:.3f}" if round.bound else "Nothing left",
            help="No formula that is still to be looked at can score more.",
        )
        st.metric(
            "Ruled out",
            widgets.plain(wording.percent(ruled_out)),
            help="The share of all formulas that were scored or safely skipped. Nearly all are "
            "very long, so unless you limit their length it tends to jump between extremes.",
        )
        st.metric("Nodes searched", wording.count(live.nodes), help="In all rounds together.")
    tree, race = st.columns([2, 1], gap="medium")
    with tree:
        chart(plots.search_tree(round.tree, round.conditions), "tree")
        st.caption(_TREE, help=_STATES + _TUNED * live.tuned)
    with race:
        chart(plots.best_against_bound(live.points), "race")
        st.caption(_RACE, help=_ROUNDS if len(live.rounds) > 1 else None)
