"""Play, pause, step and scrub through the paper's search."""

import time

import pandas as pd
import streamlit as st

from corrviz import plots
from corrviz.api import Discovery
from corrviz.dashboard.shared import state, widgets
from corrviz.views import replay
from corrviz.views.wording import counted

STEP, PLAYING = "result_step", "result_playing"
SECONDS_PER_STEP = 1.0
_QUEUE_ROWS = 50


def show(found: Discovery) -> None:
    """Show the replay; only it runs again on each step."""
    playing = state.current().choices.get(PLAYING)
    st.fragment(_player, run_every=SECONDS_PER_STEP if playing else None)(found, bool(playing))


def _player(found: Discovery, ticking: bool) -> None:
    choices, last = state.current().choices, len(found.steps)

    def go_to(step: int) -> None:
        choices.update({STEP: min(max(step, 1), last), PLAYING: None})

    def play() -> None:
        choices.update({STEP: step if step < last else 1, PLAYING: time.monotonic()})

    # PLAYING holds when the last step was taken, so that a run caused by a click takes none.
    step, stepped_at = choices.get(STEP, 1), choices.get(PLAYING)
    if stepped_at and time.monotonic() - stepped_at > 0.7 * SECONDS_PER_STEP:
        step = min(step + 1, last)
        choices.update({STEP: step, PLAYING: time.monotonic() if step < last else None})
    if bool(choices.get(PLAYING)) != ticking:
        st.rerun()  # only a run of the whole page can start or stop the clock

    with st.container(horizontal=True, vertical_alignment="center"):
        back = {"on_click": go_to, "args": (step - 1,), "disabled": step == 1}
        st.button("Back", key="back", icon=":material/skip_previous:", **back)
        if ticking:
            st.button("Pause", key="pause", icon=":material/pause:", on_click=go_to, args=(step,))
        else:
            st.button("Play", key="play", icon=":material/play_arrow:", on_click=play)
        forward = {"on_click": go_to, "args": (step + 1,), "disabled": step == last}
        st.button("Step", key="step", icon=":material/skip_next:", **forward)
        if last > 1:
            scrubbed = state.kept(STEP, 1)
            # While playing, the browser's copy of the value lags, and would read as a drag back.
            st.slider("Step", 1, last, label_visibility="collapsed", disabled=ticking, **scrubbed)
    with st.container(key="live_replay"):
        _step(found, step)


def _step(found: Discovery, number: int) -> None:
    nodes, step = replay.entries(found), found.steps[number - 1]
    rows = f"{counted(step.rows_left, 'row')} left, {counted(step.queue_size, 'node')} in the queue"
    st.markdown(
        f"**Step {number:,}: {step.type.upper()}** `{replay.short(step.label)}` ({rows} afterwards)"
    )
    st.text(replay.reason(found, nodes, number - 1))
    tree, queue = st.columns([1, 1], gap="medium")
    with tree:
        widgets.moving_chart(plots.replay(found, number), "replay")
    with queue:
        waiting = []
        for entry in replay.queue(nodes, number)[:_QUEUE_ROWS]:
            so_far = str(replay.formula(entry, found.conditions)) if "1" in entry.label else ""
            waiting.append((entry.type.upper(), entry.bound, replay.short(entry.label), so_far))
        table = pd.DataFrame(waiting, columns=["Type", "Bound", "Label", "Formula so far"])
        st.caption("The queue after this step, front first")
        st.dataframe(
            table,
            alt="Queue",
            hide_index=True,
            height=353,
            column_config={
                "Type": st.column_config.TextColumn(width=48),
                "Bound": st.column_config.NumberColumn(format="%.3f", width=58),
            },
        )
    more = found.nodes > sum(step.digit >= 0 for step in found.steps)
    st.caption(
        r"A label has one digit per condition: 1 is in the formula, 0 is out, \* is undecided. "
        "A node's bound is the most that any formula below it can score."
        + f" The replay holds the first {len(found.steps):,} steps."
        * more
    )
    with st.expander("Which condition each digit stands for", type="compact"):
        digits = {"Condition": map(str, found.conditions), "In this label": list(step.label)}
        st.dataframe(pd.DataFrame(digits, pd.RangeIndex(1, len(step.label) + 1, name="Digit")))
