"""The choice of target, positive class and question, beside the class balance."""

from typing import Any, NamedTuple

import pandas as pd
import streamlit as st

from corrviz import plots
from corrviz.cells.values import kind_of, missing
from corrviz.dashboard.data import design
from corrviz.dashboard.shared import querying, state, widgets
from corrviz.dashboard.shared.workspace import Workspace
from corrviz.errors import CorrvizError
from corrviz.options import Options
from corrviz.questions.amounts import read_as_amount
from corrviz.questions.asking import OUTCOME_OPTIONS
from corrviz.questions.roles import DRAWN, Roles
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
        if workspace.source and workspace.source.lazy:
            with figure:
                querying.has_rows(workspace)
        if not workspace.has_rows:
            design.question(workspace)
            return
        try:
            values = _values(workspace)
        except CorrvizError:
            return  # which the page says below
        counts = values.counts
        is_number = len(counts) > 2 and kind_of(values.amounts) == "number"
        positive = True  # of a rule: where it holds
        if workspace.target in table:
            positive = _positive(workspace, values.usual, counts.index.tolist(), is_number)
        design.question(workspace)
    with figure:
        is_binned = is_number and len(counts) > 12
        if is_binned:
            shown = plots.histogram(values.amounts.to_frame(workspace.target), workspace.target)
            shown.update_layout(height=240, margin_t=10)
        else:
            shown = plots.balance(counts, workspace.target, positive)
        widgets.chart(shown, "balance")
        said = []
        if sampled := workspace.sampled:
            if is_binned:
                said += [f"Of a random sample of {len(values.amounts):,} rows."]
            elif sampled.counted is None:
                said += ["Estimated for all rows, from a sample."]
            else:
                said += ["Counted on all rows."]
        if values.n_blank:
            about = "about " * bool(sampled and sampled.counted is None)
            said += [f"Rows with no target, which are left out: {about}{values.n_blank:,}."]
        if said:
            st.caption(" ".join(said))


class _Values(NamedTuple):
    """The target less its missing codes. `usual` is the class of interest unless one is named."""

    counts: pd.Series
    n_blank: int
    usual: Any
    amounts: pd.Series


def _values(workspace: Workspace) -> _Values:
    chosen = {name: workspace.data_options()[name] for name in ("encoding", "missing_codes")}
    sampled = workspace.sampled

    def roles_in(table: pd.DataFrame) -> Roles:
        options = Options(**chosen)
        table, name, _ = with_rule(table, workspace.target, options)
        return Roles(table, name, options, ())

    def count() -> _Values:
        table, weights = workspace.table, None
        if sampled:
            table = sampled.weighted if sampled.counted is None else sampled.counted
            weights = table[DRAWN].to_numpy(float)
        roles = roles_in(table)
        column = roles.column("target")
        counts, usual = classes(column, weights), default_positive(column, weights)
        n_rows = len(table) if weights is None else round(weights.sum())
        n_blank = n_rows - int(counts.sum()) if missing(column).any() else 0
        roles = roles_in(sampled.even) if sampled else roles
        read_as_amount(roles)
        return _Values(counts, n_blank, usual, roles.column("target"))

    return workspace.memo("classes", (workspace.target, chosen, sampled), count)


def _positive(workspace: Workspace, usual: Any, values: list[Any], is_number: bool) -> Any:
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
        positive = usual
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
