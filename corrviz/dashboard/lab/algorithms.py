"""The Fourier lab's views of learning: four algorithms compared, and three weak learners."""

import textwrap
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from corrviz.dashboard.shared import state, widgets
from corrviz.dashboard.shared.jobs import Job
from corrviz.fourier.expression import MAX_INPUTS, BooleanFunction, parse_function
from corrviz.plots import comparison as figures
from corrviz.studies import lab
from corrviz.studies.scaling import duration
from corrviz.studies.weak_learners import (
    WeakLearnerRun,
    compare_weak_learners,
    function_split,
    sample_split,
)
from corrviz.tables.samples import SAMPLES

_METHODS = (
    "estimates every coefficient up to a fixed order from random examples.",
    "finds the large coefficients of any order, by choosing which inputs to ask about.",
    "boosts that search, so it can use coefficients too small to find at first.",
    "(Drake & Ventura) finds the 30 best ORs, ANDs and XORs from random examples alone.",
)
_PERCENT = ("noise", "density")  # the fields of `lab.Experiment` shown as percentages
_EXAMPLES = (50, 100, 200, 500, 1000, 2000, 5000, 10_000)
_QUERIES = (2000, 5000, 10_000, 20_000, 50_000, 100_000, 200_000)
_TABLES = ("heart_statlog", "wisconsin_original", "spect", "voting", "chess")
_OWN = "own"


# Reyzin's property -> what he asks of a weak learner, our measure, and its value as text.
_PROPERTIES: dict[str, tuple[str, str, Callable[[WeakLearnerRun], str]]] = {
    "Diversity": (
        "Hypotheses that disagree",
        "Rows on which two rounds differ (50% at most)",
        lambda p: f"{p.diversity:.0%}" if len(p.errors) > 1 else "one round",
    ),
    "Coverage": (
        "Looks at everything",
        "Share of the inputs ever read",
        lambda p: f"{p.coverage:.0%}",
    ),
    "Simplicity": (
        "Few hypotheses",
        "Bits to name one (counted)",
        lambda p: f"{'up to ' * p.name.startswith('Trees')}{p.bits:.0f}",
    ),
    "Error": (
        "Neither near 50% nor 0",
        "Mean weighted error of a round",
        lambda p: f"{p.errors.mean():.1%}" if len(p.errors) else "50%",
    ),
    "Evaluability": ("Quick to apply", "Mean inputs read for a row", lambda p: f"{p.reads:.1f}"),
    "Richness": (
        "Votes that can fit the target",
        "Final error, training / test",
        lambda p: f"{p.train_errors[-1]:.1%} / {p.test_errors[-1]:.1%}",
    ),
    "Optimizability": (
        "The best is quick to find",
        "Time for a round",
        lambda p: duration(p.seconds),
    ),
}


def comparison(text: str) -> None:
    """Let the four algorithms learn the function, under conditions that the user sets."""
    experiment = _controls(parse_function(text))
    outcome: lab.AlgorithmComparison | None = widgets.job_panel(
        "lab_comparison", settings=experiment
    )
    if outcome is not None and outcome.results:
        widgets.chart(figures.algorithm_errors(outcome), "comparison")
        rows = [
            {
                "Algorithm": result.algorithm,
                "Examples": f"{result.labels:,}",
                "Queries": f"{result.queries:,}",
                "Terms": result.terms,
                "Time": duration(result.seconds),
                "What it learned": result.model,
            }
            for result in outcome.results
        ]
        wide = {"What it learned": st.column_config.TextColumn(width=560)}
        st.dataframe(pd.DataFrame(rows), hide_index=True, column_config=wide)
    lines = zip(lab.ALGORITHMS, _METHODS, strict=True)
    st.caption("  \n".join(f"**{name}** {method}" for name, method in lines))


def set_problems(_: str) -> None:
    """Run the set problems. Each algorithm solves at least one and fails at least one."""
    if st.button("Run the set problems", key="lab_run_set_problems", type="primary"):
        _start("lab_set_problems", lambda job: lab.run_set_problems(job.report) or None)
    comparisons = widgets.job_panel("lab_set_problems")
    if comparisons:
        widgets.chart(figures.scoreboard(comparisons), "scoreboard")
        st.caption(
            f"The share of {lab.TEST_ROWS:,} fresh rows answered wrongly. The middle two need a "
            "function that answers queries, which a table cannot do."
        )
    for place, (name, problem) in enumerate(lab.SET_PROBLEMS.items()):
        left, right = st.columns([1, 10], vertical_alignment="center")
        left.button("Open", key=f"lab_open_{place}", on_click=_open, args=(problem.experiment,))
        right.markdown(f"**{name}.** {problem.explanation}")


def weak_learners(text: str) -> None:
    """Boost stumps, trees and sparse parities, and set their seven properties side by side."""
    titles = {_OWN: "The function above"} | {name: SAMPLES[name].title for name in _TABLES}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox(
            "Learn",
            list(titles),
            format_func=titles.__getitem__,
            width=290,
            **state.kept("lab_data", _OWN),
        )
        rounds = st.selectbox("Rounds", (25, 100, 250), width=110, **state.kept("lab_rounds", 100))
        order = st.selectbox("Longest parity", (2, 3, 4), width=120, **state.kept("lab_order", 3))
        experiment = None
        about = f"{titles[name]}, with a third of the rows kept for testing."
        if name == _OWN:
            flipped = st.selectbox(
                "Labels flipped",
                (0, 5, 10, 20),
                format_func="{}%".format,
                width=120,
                **state.kept("lab_weak_noise", 5),
            )
            n_inputs = max(20, parse_function(text).n_inputs)
            experiment = lab.Experiment(text, n_inputs, examples=1000, noise=flipped / 100)
            about = (
                f"{textwrap.shorten(text, 80)} among {experiment.n_inputs} inputs, from "
                f"{experiment.examples:,} examples with {flipped}% flipped. Test rows are clean."
            )

        def work(job: Job) -> tuple[str, list[WeakLearnerRun]] | None:
            split = function_split(experiment) if experiment else sample_split(name)
            profiles = compare_weak_learners(split, n_rounds=rounds, order=order, report=job.report)
            return (about, profiles) if profiles else None

        settings = name, rounds, order, experiment
        if st.button("Boost", key="lab_boost", type="primary"):
            _start("lab_weak", work, settings)
    shown, profiles = widgets.job_panel("lab_weak", settings=settings) or ("", [])
    rows = {
        property: {"Wanted": wanted, "Measure": measure} | {p.name: value(p) for p in profiles}
        for property, (wanted, measure, value) in _PROPERTIES.items()
    }
    st.markdown(widgets.plain(shown or "Reyzin's seven properties. Press Boost to measure them."))
    st.table(pd.DataFrame.from_dict(rows, orient="index"), border="horizontal")
    if profiles:
        for column, what in zip(st.columns(3), figures.CURVES, strict=True):
            with column:
                widgets.chart(figures.boosting_rounds(profiles, what), what)
        st.caption(
            "AdaBoost ends early when a hypothesis makes no mistake. Stumps and parities come "
            "from corrviz's search, and trees are grown greedily by scikit-learn."
        )


def _slider_values(experiment: lab.Experiment) -> dict[str, Any]:
    """Return what each slider shows for an experiment. A slider's key is ``lab_<field>``."""
    fields = asdict(experiment).items()
    return {f"lab_{k}": round(100 * v) if k in _PERCENT else v for k, v in fields}


def _controls(function: BooleanFunction) -> lab.Experiment:
    values = _slider_values(lab.Experiment("")) | state.current().choices
    state.current().choices["lab_n_inputs"] = max(values["lab_n_inputs"], function.n_inputs)

    def kept(field: str) -> dict[str, Any]:
        return state.kept(f"lab_{field}", values[f"lab_{field}"])

    def count(column: DeltaGenerator, label: str, options: tuple[int, ...], field: str) -> int:
        return column.select_slider(label, options, format_func="{:,}".format, **kept(field))

    top, bottom = st.columns(4, gap="medium"), st.columns(4, gap="medium")
    experiment = lab.Experiment(
        function.text,
        top[0].slider("Inputs, with irrelevant ones", 1, MAX_INPUTS, **kept("n_inputs")),
        count(top[1], "Random examples", _EXAMPLES, "examples"),
        count(top[2], "Queries allowed", _QUERIES, "queries"),
        top[3].slider("Answers flipped", 0, 45, step=5, format="%d%%", **kept("noise")) / 100,
        bottom[0].slider("Chance that an input is 1", 2, 98, format="%d%%", **kept("density"))
        / 100,
        bottom[1].slider("LMN's highest order", 1, 6, **kept("degree")),
        bottom[2].slider(
            "Kushilevitz-Mansour's threshold", 0.05, 0.5, step=0.05, **kept("threshold")
        ),
    )
    bottom[3].space("small")
    if bottom[3].button("Run the four", key="lab_run", type="primary", width="stretch"):
        _start_comparison(experiment)
    return experiment


def _start(name: str, work: Callable[[Job], object], settings: object = None) -> None:
    state.current().start(name, work, settings=settings, uses_table=False)


def _start_comparison(experiment: lab.Experiment) -> None:
    _start("lab_comparison", lambda job: lab.compare_algorithms(experiment, job.report), experiment)


def _open(experiment: lab.Experiment) -> None:
    chosen = {"lab_text": experiment.function, "lab_view": "Four algorithms"}
    state.current().choices.update(_slider_values(experiment) | chosen)
    _start_comparison(experiment)
