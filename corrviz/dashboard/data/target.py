"""The choice of target, positive class and question, beside the class balance."""

from typing import Any

import pandas as pd
import streamlit as st

from corrviz import plots
from corrviz.cells.values import kind_of
from corrviz.dashboard.data import design
from corrviz.dashboard.shared import state, widgets
from corrviz.dashboard.shared.workspace import Workspace
from corrviz.errors import CorrvizError
from corrviz.options import Options
from corrviz.questions.amounts import read_as_amount
from corrviz.questions.asking import OUTCOME_OPTIONS
from corrviz.questions.roles import Roles
from corrviz.questions.rule_target import with_rule
from corrviz.questions.target import classes, default_positive
from corrviz.views import wording

EACH_CLASS = "Each class against the rest"
AS_NUMBER = "High or low values"
_MOST_LISTED = 200
_HELP = (
    "corrviz looks for combinations of the other columns that go with this one. A rule, such as "
    "`delay > 15` or `items has milk`, explains where it holds."
)


def panel(workspace: Workspace) -> None:
    """Show the controls beside a figure of the target's values."""
    controls, figure = st.columns([2, 3], gap="large")
    choices, table = workspace.choices, workspace.table

    def retarget() -> None:
        choices["positive"], targets = None, (before, workspace.target)
        choices["nominal"] = [c for c in choices.get("nominal", ()) if c not in targets]

    before = workspace.target
    with controls:
        label = "Column to explain (the target), or type a rule"
        widgets.column(label, table, "target", typed=True, then=retarget, help=_HELP)
        if not workspace.target:
            return
        try:
            column, counts, amounts = _values(workspace)
        except CorrvizError:
            return  # which the page says below
        is_number = len(counts) > 2 and kind_of(amounts) == "number"
        positive = True  # of a rule: where it holds
        if workspace.target in table:
            positive = _positive(workspace, column, counts.index.tolist(), is_number)
        design.question(workspace)
    with figure:
        if is_number and len(counts) > 12:
            shown = plots.histogram(amounts.to_frame(workspace.target), workspace.target)
            shown.update_layout(height=240, margin_t=10)
        else:
            shown = plots.balance(counts, workspace.target, positive)
        widgets.chart(shown, "balance")
        if blanks := len(table) - int(counts.sum()):
            st.caption(f"Rows with no target, which are left out: {blanks:,}.")


def _values(workspace: Workspace) -> tuple[pd.Series, pd.Series, pd.Series]:
    """Return the target less its missing codes, the rows of each value, and any amounts in it."""
    chosen = {name: workspace.data_options()[name] for name in ("encoding", "missing_codes")}

    def count() -> tuple[pd.Series, pd.Series, pd.Series]:
        options = Options(**chosen)
        table, name, _ = with_rule(workspace.table, workspace.target, options)
        roles = Roles(table, name, options, ())
        column = roles.column("target")
        read_as_amount(roles)
        return column, classes(column), roles.column("target")

    return workspace.memo("classes", (workspace.target, chosen), count)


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
    # An event is read from the labels, or asked for.
    is_open = positive is None and any(map(choices.get, OUTCOME_OPTIONS))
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
