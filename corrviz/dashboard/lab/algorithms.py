"""The Fourier lab's views of learning: four algorithms in contest, and three weak learners."""

import textwrap
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from corrviz.dashboard.shared import state, widgets
from corrviz.dashboard.shared.jobs import Job
from corrviz.fourier.expression import MAX_INPUTS, BooleanFunction
from corrviz.plots import comparison as figures
from corrviz.studies import lab
from corrviz.studies.scaling import duration
from corrviz.studies.weak_learners import (
    Profile,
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
# Key -> the field of `lab.Setting` that it sets; shares are shown as percentages.
_SLIDERS = {
    "lab_inputs": "n_inputs",
    "lab_examples": "examples",
    "lab_queries": "queries",
    "lab_noise": "noise",
    "lab_density": "density",
    "lab_degree": "degree",
    "lab_threshold": "threshold",
}
_PERCENT = ("noise", "density")
_TABLES = ("heart_statlog", "wisconsin_original", "spect", "voting", "chess")
_OWN = "own"


# Reyzin's property -> what he asks of a weak learner, our measure, and its value as text.
_PROPERTIES: dict[str, tuple[str, str, Callable[[Profile], str]]] = {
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


def contest(function: BooleanFunction) -> None:
    """Let the four algorithms learn the function, under conditions that the user sets."""
    setting = _controls(function)
    result: lab.Contest | None = widgets.job_panel("lab_contest")
    if result is not None and result.entries:
        if result.setting != setting:
            st.warning("These results are for other settings. Run again to bring them up to date.")
        widgets.chart(figures.contest_errors(result), "contest")
        rows = [
            {
                "Algorithm": entry.algorithm,
                "Examples": f"{entry.labels:,}",
                "Queries": f"{entry.queries:,}",
                "Terms": entry.terms,
                "Time": duration(entry.seconds),
                "What it learned": entry.model,
            }
            for entry in result.entries
        ]
        wide = {"What it learned": st.column_config.TextColumn(width=560)}
        st.dataframe(pd.DataFrame(rows), hide_index=True, column_config=wide)
    lines = zip(lab.ALGORITHMS, _METHODS, strict=True)
    st.caption("  \n".join(f"**{name}** {method}" for name, method in lines))


def lessons(_: BooleanFunction) -> None:
    """Run set problems, among which each algorithm wins somewhere and fails somewhere."""
    if st.button("Run the set problems", key="lab_run_lessons", type="primary"):
        state.current().start(
            "lab_lessons", lambda job: lab.run_lessons(job.report) or None, uses_table=False
        )
    contests = widgets.job_panel("lab_lessons")
    if contests:
        widgets.chart(figures.scoreboard(contests), "scoreboard")
        st.caption(
            f"The share of {lab.TEST_ROWS:,} fresh rows answered wrongly. The middle two need a "
            "function that answers queries, which a table cannot do."
        )
    for place, (name, lesson) in enumerate(lab.LESSONS.items()):
        left, right = st.columns([1, 10], vertical_alignment="center")
        left.button("Open", key=f"lab_open_{place}", on_click=_open, args=(lesson.setting,))
        right.markdown(f"**{name}.** {lesson.moral}")


def weak_learners(function: BooleanFunction) -> None:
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
        setting = lab.Setting(function.text, n_inputs=max(20, function.n_inputs), examples=1000)
        about = f"{titles[name]}, with a third of the rows kept for testing."
        if name == _OWN:
            flipped = st.selectbox(
                "Labels flipped",
                (0, 5, 10, 20),
                format_func="{}%".format,
                width=120,
                **state.kept("lab_weak_noise", 5),
            )
            setting = replace(setting, noise=flipped / 100)
            about = (
                f"{textwrap.shorten(function.text, 80)} among {setting.n_inputs} inputs, from "
                f"{setting.examples:,} examples with {flipped}% flipped. Test rows are clean."
            )

        def work(job: Job) -> tuple[str, list[Profile]] | None:
            split = function_split(setting) if name == _OWN else sample_split(name)
            profiles = compare_weak_learners(split, n_rounds=rounds, order=order, report=job.report)
            return (about, profiles) if profiles else None

        if st.button("Boost", key="lab_boost", type="primary"):
            state.current().start("lab_weak", work, uses_table=False)
    shown, profiles = widgets.job_panel("lab_weak") or ("", [])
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


def _shown(setting: lab.Setting) -> dict[str, Any]:
    """Return the sliders' values for a setting."""
    values = {key: getattr(setting, field) for key, field in _SLIDERS.items()}
    return {k: round(100 * v) if _SLIDERS[k] in _PERCENT else v for k, v in values.items()}


def _controls(function: BooleanFunction) -> lab.Setting:
    defaults, thousands = _shown(lab.Setting("")), "{:,}".format
    choices = state.current().choices
    choices["lab_inputs"] = max(
        choices.get("lab_inputs", defaults["lab_inputs"]), function.n_inputs
    )

    def kept(key: str) -> dict[str, Any]:
        return state.kept(key, defaults[key])

    top, bottom = st.columns(4, gap="medium"), st.columns(4, gap="medium")
    values = (
        top[0].slider("Inputs, with irrelevant ones", 1, MAX_INPUTS, **kept("lab_inputs")),
        top[1].select_slider(
            "Random examples",
            (50, 100, 200, 500, 1000, 2000, 5000, 10_000),
            format_func=thousands,
            **kept("lab_examples"),
        ),
        top[2].select_slider(
            "Queries allowed",
            (2000, 5000, 10_000, 20_000, 50_000, 100_000, 200_000),
            format_func=thousands,
            **kept("lab_queries"),
        ),
        top[3].slider("Answers flipped", 0, 45, step=5, format="%d%%", **kept("lab_noise")),
        bottom[0].slider("Chance that an input is 1", 2, 98, format="%d%%", **kept("lab_density")),
        bottom[1].slider("LMN's highest order", 1, 6, **kept("lab_degree")),
        bottom[2].slider(
            "Kushilevitz-Mansour's threshold", 0.05, 0.5, step=0.05, **kept("lab_threshold")
        ),
    )
    fields: dict[str, Any] = {
        field: value / 100 if field in _PERCENT else value
        for field, value in zip(_SLIDERS.values(), values, strict=True)
    }
    setting = lab.Setting(function.text, **fields)
    bottom[3].space("small")
    if bottom[3].button("Run the four", key="lab_run", type="primary", width="stretch"):
        _start_contest(setting)
    return setting


def _start_contest(setting: lab.Setting) -> None:
    state.current().start(
        "lab_contest", lambda job: lab.run_contest(setting, job.report), uses_table=False
    )


def _open(setting: lab.Setting) -> None:
    chosen = _shown(setting) | {"lab_text": setting.function, "lab_view": "Four algorithms"}
    state.current().choices.update(chosen)
    _start_contest(setting)
