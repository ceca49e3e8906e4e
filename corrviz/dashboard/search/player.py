"""Play, pause, step and drag through a finished search, and open its nodes."""

import time
from typing import Any

import streamlit as st

from corrviz import plots
from corrviz.dashboard.search import live
from corrviz.dashboard.shared import state, widgets
from corrviz.record import Analysis
from corrviz.views import replay, wording

STEP, PLAYING, NODE = "result_step", "result_playing", "result_node"
SECONDS_PER_STEP = 1.5


def show(found: Analysis) -> None:
    """Show the replay; only it runs again on each step."""
    playing = state.current().choices.get(PLAYING)
    st.fragment(_player, run_every=SECONDS_PER_STEP if playing else None)(found, bool(playing))


def _player(found: Analysis, ticking: bool) -> None:
    choices, last = state.current().choices, replay.n_steps(found)

    def go_to(step: int) -> None:
        choices.update({STEP: min(max(step, 1), last), PLAYING: None})

    def play() -> None:
        choices.update({STEP: step if step < last else 1, PLAYING: time.monotonic()})

    # PLAYING holds when the last step was taken, so that a run caused by a click takes none.
    step, stepped_at = min(choices.get(STEP, 1), last), choices.get(PLAYING)
    if stepped_at and time.monotonic() - stepped_at > 0.7 * SECONDS_PER_STEP:
        step = min(step + 1, last)
        choices[PLAYING] = time.monotonic() if step < last else None
    choices[STEP] = step
    if bool(choices.get(PLAYING)) != ticking:
        st.rerun()  # only a run of the whole page can start or stop the clock

    with st.container(horizontal=True, vertical_alignment="center"):
        back: dict[str, Any] = {"on_click": go_to, "args": (step - 1,), "disabled": step == 1}
        st.button("Back", key="back", icon=":material/skip_previous:", **back)
        if ticking:
            st.button("Pause", key="pause", icon=":material/pause:", on_click=go_to, args=(step,))
        else:
            st.button("Replay", key="play", icon=":material/play_arrow:", on_click=play)
        forward: dict[str, Any] = {"on_click": go_to, "args": (step + 1,), "disabled": step == last}
        st.button("Step", key="step", icon=":material/skip_next:", **forward)
        if last > 1:
            scrubbed = state.kept(STEP, 1)
            # While playing, the browser's copy of the value lags, and would read as a drag back.
            st.slider("Step", 1, last, label_visibility="collapsed", disabled=ticking, **scrubbed)
    with st.container(key="live_replay", gap="xsmall"):
        _step(found, step, ticking)


def _step(found: Analysis, step: int, ticking: bool) -> None:
    choices, now = state.current().choices, replay.moment(found, step)
    st.markdown(f"**Step {step:,} of {replay.n_steps(found):,}. {widgets.plain(now.stage)}**")
    st.markdown(widgets.plain(replay.story(found, step, now)))
    if ticking:
        widgets.moving_chart(plots.replay(found, step), "replay")
    else:
        chosen_at, node = choices.get(NODE, (0, 0))
        selected = node if chosen_at == step else None
        # The key changes with the node, so that the chart holds no selection of its own.
        key = f"tree_{step}_{selected}"

        def select() -> None:
            for point in st.session_state[key]["selection"]["points"]:
                choices[NODE] = step, point["customdata"]

        figure, config = plots.replay(found, step, selected), {"displayModeBar": False}
        st.plotly_chart(figure, key=key, config=config, on_select=select, selection_mode="points")
        with st.container(border=True, key="node", gap="xsmall"):
            if selected is None:
                st.caption(
                    "Click a node for its formula, its rates, and why it was kept or dropped."
                )
            else:
                formula, *more = replay.details(found, now, selected)
                st.markdown(f"**{widgets.plain(formula)}**")
                st.markdown(widgets.plain(" ".join(more)))
    live.proof(now.by_type)
    done = "nodes expanded" if found.steps else "formulas scored"
    weighted = " Rates here are estimated from the sample." * found.is_sampled
    st.caption(
        f"{wording.count(now.nodes)} {done} by this step. {replay.left_out(found)}{weighted}"
    )
