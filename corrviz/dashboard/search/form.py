"""The Search page's controls, with their help."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from corrviz.dashboard.shared import settings, state
from corrviz.dashboard.shared.workspace import Workspace
from corrviz.formula import TYPES
from corrviz.limits import MAX_TOP

_SCORES = {"balanced": "Balanced", "coefficient": "Paper's coefficient", "phi": "Correlation (phi)"}
_ORDERS = {settings.ANY_ORDER: "No limit"} | {n: f"Up to {n}" for n in range(1, 31)}
_SELECTIONS = {
    "diverse": "Each adds something new",
    "distinct": "Top scores, no duplicates",
    "all": "Raw top scores",
}
_DIRECTIONS = {"both": "Either way", "positive": "More of the outcome", "negative": "Less of it"}
_ENGINES = {"auto": "Tuned", "paper": "The paper's, with replay"}

_HELP = {
    "types": "OR: any of the conditions holds. AND: all of them hold. XOR: an odd number hold, "
    "which catches columns that matter only together.",
    "max_order": "The most conditions in one formula. Short formulas are easier to read and "
    "quicker to prove.",
    "score": "Balanced: the share of the outcome's rows that a formula selects, minus the share "
    "of the other rows that it selects; good for rare outcomes. Paper's coefficient: agreements "
    "minus disagreements, per row. Correlation: favours small, pure groups.",
    "effort": "Normal takes a few seconds. More effort proves more, and may find better formulas. "
    "Until proven may never end on a wide table, but Stop keeps the best so far.",
    "permutations": "Repeats the search with the target shuffled, to see what luck alone scores. "
    "Gives sharper p-values and a chance level. Try 100; each costs up to one more search.",
    "holdout_percent": "Hides some rows from the search, then checks each finding on them. Try 25.",
    "bootstrap": "Repeats the search on resampled rows, to see how often each finding's columns "
    "come back. Try 20; each costs up to one more search.",
    "top": "With *Each adds something new*, the list ends sooner if nothing more is significant.",
    "selection": "The top scores are usually variations of one rule. The first choice avoids "
    "that: each finding is the best for what the earlier ones leave unexplained.",
    "direction": "Look for rows with more of the outcome than the rest, with less, or both.",
    "negation": "Lets a formula use the opposite of a condition, such as *plan is not basic*.",
    "min_support_percent": "Skips formulas that are true, or false, on fewer rows than this.",
    "engine": "The paper's engine is the best-first search as Drake and Ventura published it, for "
    "teaching. It lists the raw top scores without NOT, and suits up to a few dozen conditions.",
    "time_limit": "Stops the search after this long, keeping the best so far. 0 is no limit.",
    "random_state": "Seeds the shuffles, the resamples and the choice of rows kept aside.",
}


def show(workspace: Workspace) -> None:
    """Show the four main controls, and the rest folded away."""
    choices = settings.DEFAULTS | workspace.choices
    paper = choices["engine"] == "paper"
    with st.grid(4, min_column_width=190):
        st.pills(
            "Function types",
            TYPES,
            selection_mode="multi",
            format_func=str.upper,
            **_control("types"),
        )
        _select("Conditions per formula", "max_order", _ORDERS)
        _select("Score", "score", _SCORES)
        _select("Effort", "effort", {effort: effort for effort in settings.EFFORTS})

    with st.expander("More options: checks against chance, number of findings, engine"):
        with st.grid(4, min_column_width=190):
            st.number_input(
                "Shuffles of the target", 0, 10_000, step=50, **_control("permutations")
            )
            st.number_input("Rows kept aside (%)", 0, 90, step=5, **_control("holdout_percent"))
            st.number_input("Resamples", 0, 10_000, step=10, **_control("bootstrap"))
            st.number_input("Random seed", 0, 2**31, **_control("random_state"))

            st.number_input("Findings wanted", 1, MAX_TOP, **_control("top"))
            _select("Which findings", "selection", _SELECTIONS, disabled=paper)
            _select("Direction", "direction", _DIRECTIONS)
            support = _control("min_support_percent")
            st.number_input("Smallest group (%)", 0.0, 50.0, step=1.0, format="%g", **support)

            _select("Engine", "engine", _ENGINES)
            st.number_input("Time limit (seconds)", 0, step=10, **_control("time_limit"))
        with st.container(horizontal=True, vertical_alignment="center", gap="large"):
            st.toggle("Allow NOT", disabled=paper, **_control("negation"))
            st.button(
                "Reset the options", key="reset", on_click=settings.use_defaults, args=(workspace,)
            )
        if paper:
            st.caption("The paper's engine always lists the raw top scores, without NOT.")


def _control(key: str) -> dict[str, Any]:
    return {"help": _HELP[key], **state.kept(key, settings.DEFAULTS[key])}


def _select(label: str, key: str, names: Mapping[Any, str], *, disabled: bool = False) -> None:
    st.selectbox(
        label, list(names), format_func=names.__getitem__, disabled=disabled, **_control(key)
    )
