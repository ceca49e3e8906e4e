"""The choice of target, positive class and question, beside the class balance."""

from typing import Any

import pandas as pd
import streamlit as st

from corrviz import plots
from corrviz.cells.values import kind_of
from corrviz.dashboard.data import design
from corrviz.dashboard.shared import state, widgets
from corrviz.dashboard.shared.workspace import Workspace
from corrviz.encoding import without_codes
from corrviz.questions.target import classes, default_positive
from corrviz.views import wording

EACH_CLASS = "Each class against the rest"
AS_NUMBER = "High or low values"
_MOST_LISTED = 200


def panel(workspace: Workspace) -> None:
    """Show the controls beside a figure of the target's values."""
    controls, figure = st.columns([2, 3], gap="large")
    choices, table = workspace.choices, workspace.table

    def retarget() -> None:
        choices["positive"], targets = None, (before, workspace.target)
        choices["nominal"] = [c for c in choices.get("nominal", ()) if c not in targets]

    before = workspace.target
    with controls:
        st.selectbox(
            "Column to explain (the target)",
            widgets.shortlist(table.columns.tolist(), "target", [before]),
            help="corrviz looks for combinations of the other columns that go with this one.",
            **state.kept("target", table.columns[-1], then=retarget),
        )
        column, counts = _values(workspace)
        is_number = len(counts) > 2 and kind_of(column) == "number"
        positive = _positive(workspace, column, counts.index.tolist(), is_number)
        design.question(workspace)
    with figure:
        if is_number and len(counts) > 12:
            shown = plots.histogram(column.to_frame(), workspace.target).update_layout(
                height=240, margin_t=10
            )
        else:
            shown = plots.balance(counts, workspace.target, positive)
        widgets.chart(shown, "balance")
        if blanks := len(table) - int(counts.sum()):
            st.caption(f"Rows with no target, which are left out: {blanks:,}.")


def _values(workspace: Workspace) -> tuple[pd.Series, pd.Series]:
    """Return the target without its missing codes, and the rows of each value."""
    target = workspace.target
    codes = (workspace.choices.get("missing_codes") or {}).get(target, ())

    def count() -> tuple[pd.Series, pd.Series]:
        column = without_codes(workspace.table[target], codes)
        return column, classes(column)

    return workspace.memo("classes", (target, codes), count)


def _positive(workspace: Workspace, column: pd.Series, values: list[Any], is_number: bool) -> Any:
    choices, target = workspace.choices, workspace.target
    options: dict[str, Any] = {AS_NUMBER: None} if is_number else {}
    if len(values) > 2 and not (is_number and len(values) > _MOST_LISTED):
        options[EACH_CLASS] = None
    if len(values) <= _MOST_LISTED or not is_number:
        options |= {f"{target} = {wording.label(v)}": v for v in values[:_MOST_LISTED]}
    if not options:
        return None

    positive = choices.get("positive")
    is_open = positive is None and bool(choices.get("duration"))  # the event is read, or asked for
    if positive is None and len(values) <= 2:
        positive = default_positive(column)
    shown = f"{target} = {wording.label(positive)}"
    if positive is None:
        shown = AS_NUMBER if is_number and target not in choices.get("nominal", ()) else EACH_CLASS
    choices["interest"] = None if is_open else shown

    def store() -> None:
        choices["positive"] = options[choices["interest"]]
        others = [name for name in choices.get("nominal", ()) if name != target]
        choices["nominal"] = others + [target] * (is_number and choices["interest"] == EACH_CLASS)

    st.selectbox(
        "Outcome of interest (the positive class)",
        list(options),
        help="Findings give the rate of this outcome where they are true and where they are false.",
        placeholder="The event",
        **state.kept("interest", next(iter(options)), among=[*options, None], then=store),
    )
    return options.get(choices["interest"])
