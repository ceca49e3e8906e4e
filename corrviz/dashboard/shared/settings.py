"""The Search page's choices as options of `discover`. Nothing here touches Streamlit."""

from typing import TYPE_CHECKING, Any

from corrviz.dashboard.shared import loading
from corrviz.dashboard.shared.workspace import Workspace
from corrviz.formula import TYPES
from corrviz.options.search import auto_budget
from corrviz.search.space import count_formulas
from corrviz.tables.samples import SAMPLES

if TYPE_CHECKING:
    from corrviz.discovery.problem import Problem

# Effort, as a multiple of the automatic budget.
EFFORTS = {"Quick": 0.2, "Normal": 1, "Thorough": 10, "Until proven": None}
ANY_ORDER = 0
DEFAULTS: dict[str, Any] = {
    "types": list(TYPES),
    "max_order": ANY_ORDER,
    "score": "balanced",
    "effort": "Normal",
    "top": 10,
    "selection": "diverse",
    "direction": "both",
    "negation": True,
    "min_support_percent": 0.0,
    "engine": "auto",
    "time_limit": 0,
    "random_state": 0,
    "permutations": 0,
    "holdout_percent": 0,
    "bootstrap": 0,
}
PAPER = {"score": "coefficient", "selection": "distinct", "negation": False, "encoding": "paper"}


def use_paper_preset(workspace: Workspace) -> None:
    """Set the options to Drake & Ventura's, on SPECT if no table is loaded."""
    if workspace.source is None:
        loading.open_sample(workspace, "spect")
    workspace.choices |= DEFAULTS | PAPER
    if workspace.source and workspace.source.sample:
        workspace.choices["nominal"] = list(SAMPLES[workspace.source.sample].nominal)


def use_defaults(workspace: Workspace) -> None:
    """Set the Search page's options back to their defaults."""
    workspace.choices |= DEFAULTS


def problem(workspace: Workspace) -> "Problem":
    """Return the table encoded as the next search will see it."""
    choices = DEFAULTS | workspace.choices
    return workspace.problem(negation=choices["negation"] and choices["engine"] != "paper")


def search_options(workspace: Workspace) -> dict[str, Any]:
    """Return every option of `discover` as it is chosen now."""
    choices = DEFAULTS | workspace.choices
    as_chosen = ("score", "top", "direction", "engine", "random_state", "permutations", "bootstrap")
    options = workspace.data_options() | {name: choices[name] for name in as_chosen}
    options |= {
        "types": tuple(type for type in TYPES if type in choices["types"]),
        "max_order": choices["max_order"] or None,
        "min_support": choices["min_support_percent"] / 100,
        "holdout": choices["holdout_percent"] / 100,
        "time_limit": choices["time_limit"] or None,
        "budget": _budget(workspace, EFFORTS[choices["effort"]]),
    }
    if choices["engine"] != "paper":
        options["selection"] = None if choices["selection"] == "diverse" else choices["selection"]
        options["negation"] = None if choices["negation"] else False
    return options


def formulas(workspace: Workspace) -> int:
    """Return how many formulas the present choices allow."""
    choices = DEFAULTS | workspace.choices
    return count_formulas(
        len(problem(workspace).encoded.conditions),
        types=tuple(choices["types"]),
        max_order=choices["max_order"] or None,
        negation=choices["negation"] and choices["engine"] != "paper",
    )


def _budget(workspace: Workspace, effort: float | None) -> float | str | None:
    if effort is None or effort == 1:
        return effort and "auto"
    encoded, n_classes = problem(workspace).encoded, len(problem(workspace).targets)
    return round(effort * auto_budget(encoded.n_rows, len(encoded.conditions), n_classes))
