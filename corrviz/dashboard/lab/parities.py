"""The Fourier lab's view of noisy parities: Valiant's method beside two simpler ones."""

from itertools import groupby

import streamlit as st

from corrviz.dashboard.shared import state, widgets
from corrviz.plots.comparison import parity_costs
from corrviz.studies.parity_methods import NAMES, ParityCost, compare_parity_methods

_INPUTS, _USUAL_NOISE = (16, 32, 64, 96), 0.2
_NOISES, _USUAL_INPUTS = (0.0, 0.1, 0.2, 0.3), 48
_TRIALS = 10
_MEASURES = {"work": "Operations", "seconds": "Time"}


def noisy_parities(_: str) -> None:
    """Find a hidden parity of 4 three ways, and show the cost against the inputs and the noise."""
    by_inputs = [(n_inputs, _USUAL_NOISE) for n_inputs in _INPUTS]
    by_noise = [(_USUAL_INPUTS, noise) for noise in _NOISES]
    with st.container(horizontal=True, vertical_alignment="center", gap="large"):
        if st.button(
            "Find a hidden parity of 4, three ways", key="lab_run_parities", type="primary"
        ):
            state.current().start(
                "lab_parities",
                lambda job: (
                    compare_parity_methods(by_inputs + by_noise, trials=_TRIALS, report=job.report)
                    or None
                ),
                uses_table=False,
                searches=False,
            )
        what = st.radio(
            "Cost",
            list(_MEASURES),
            format_func=_MEASURES.__getitem__,
            horizontal=True,
            label_visibility="collapsed",
            **state.kept("lab_cost", "work"),
        )
    if costs := widgets.job_panel("lab_parities"):
        st.markdown(_verdict(costs, what))
        sweeps = {
            "n_inputs": (by_inputs, f"With {_USUAL_NOISE:.0%} of the labels flipped"),
            "noise": (by_noise, f"Among {_USUAL_INPUTS} inputs"),
        }
        for column, (against, (problems, title)) in zip(st.columns(2), sweeps.items(), strict=True):
            if shown := [cost for cost in costs if (cost.n_inputs, cost.noise) in problems]:
                with column:
                    st.caption(title)
                    widgets.chart(parity_costs(shown, against, what), f"parity_{against}")
    st.caption(
        "**Valiant** adds up the parities of 2 in random groups, finds a heavy pair of groups by "
        "one matrix product, and searches inside it. Larger groups shrink the product but need "
        "more examples, so its proven gain comes only from fast matrix multiplication, which "
        "ordinary libraries do not do.  \n"
        "**Brute force** scores every parity of 4 until one stands out.  \n"
        "**Meet in the middle** looks for two halves that fit a few examples exactly, and draws "
        "again until those examples are free of noise."
    )


def _verdict(costs: list[ParityCost], what: str) -> str:
    problems = groupby(costs, key=lambda cost: (cost.n_inputs, cost.noise))
    winners = [min(own, key=lambda cost: getattr(cost, what)).method for _, own in problems]
    solved = sum(cost.solved for cost in costs) / len(costs)
    return (
        f"Valiant's method cost the least in {winners.count(NAMES['valiant'])} of {len(winners)} "
        f"problems. Each point is the mean of {_TRIALS} parities, and {solved:.0%} of all the "
        "searches found theirs."
    )
