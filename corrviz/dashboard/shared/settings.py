"""The Search page's choices as options of `discover`. Nothing here touches Streamlit."""

from dataclasses import replace
from typing import Any

from corrviz.dashboard.shared import answers, loading
from corrviz.dashboard.shared.workspace import Workspace
from corrviz.discovery.problem import Problem
from corrviz.formula import TYPES
from corrviz.options import Option
from corrviz.options.search import NOT_WITH_CAPACITY, Options, auto_budget, defaults_beside
from corrviz.record import Choices
from corrviz.search.space import count_formulas
from corrviz.tables.samples import SAMPLES

ON_SEARCH = Options.declared("formulas", "search", "running")
# Effort, as a multiple of the automatic budget.
EFFORTS = {"Quick": 0.2, "Normal": 1, "Thorough": 10, "Until proven": None}
PAPER = {"score": "coefficient", "selection": "distinct", "negation": False, "encoding": "paper"}


def use_paper_preset(workspace: Workspace) -> None:
    """Set the options to Drake & Ventura's, on SPECT if no table is loaded."""
    if workspace.source is None:
        loading.open_sample(workspace, "spect")
    reset(workspace)
    workspace.choices |= PAPER
    if workspace.source and workspace.source.sample:
        workspace.choices["nominal"] = list(SAMPLES[workspace.source.sample].nominal)


def reset(workspace: Workspace) -> None:
    """Set the Search page's options back to their defaults, and undo the paper's encoding."""
    for name in (*ON_SEARCH, "effort"):
        workspace.choices.pop(name, None)
    if workspace.choices.get("encoding") == PAPER["encoding"]:
        del workspace.choices["encoding"]


def on_search(workspace: Workspace) -> dict[str, Option]:
    """Return the Search page's options, with the defaults that they have for this question."""
    own = defaults_beside(workspace.data_options())
    return ON_SEARCH | {name: replace(ON_SEARCH[name], default=it) for name, it in own.items()}


def fixed(workspace: Workspace) -> dict[str, Any]:
    """Return the options that the question or the engine decides, whatever their controls say."""
    if workspace.data_options()["capacity"]:
        return {name: ON_SEARCH[name].default for name in NOT_WITH_CAPACITY} | {"budget": 1}
    is_paper = workspace.choices.get("engine") == "paper"
    return dict.fromkeys(("selection", "negation") if is_paper else ())


def problem(workspace: Workspace) -> Problem:
    """Return the table encoded as the next search will see it."""
    return workspace.problem() if _negates(workspace) else workspace.problem(negation=False)


def chosen(workspace: Workspace) -> dict[str, Any]:
    """Return the Search page's options, with the budget as its multiple of the automatic one."""
    choices = workspace.choices
    options = {name: choices.get(name, it.default) for name, it in on_search(workspace).items()}
    return options | {"budget": EFFORTS[choices.get("effort", "Normal")]} | fixed(workspace)


def search_options(workspace: Workspace) -> dict[str, Any]:
    """Return every option of `discover` as it is chosen now."""
    return workspace.data_options() | chosen(workspace) | {"budget": _budget(workspace)}


def remembered(workspace: Workspace) -> Choices:
    """Return what an analysis must hold besides its options, for the controls to be as they are."""
    effort, given = workspace.choices.get("effort", "Normal"), answers.given(workspace.choices)
    return Choices(settings={"effort": effort, answers.KEY: given})


def formulas(workspace: Workspace) -> int | None:
    """Return how many formulas the present choices allow, or None if there is no quick way."""
    options = chosen(workspace)
    if options["max_order"] is None and not set(options["types"]) <= set(TYPES):
        return None
    return count_formulas(
        len(problem(workspace).encoded.conditions),
        types=tuple(options["types"]),
        max_order=options["max_order"],
        negation=_negates(workspace),
    )


def needs_rows(workspace: Workspace) -> bool:
    """Tell whether the chosen effort can be put as a budget only once the table is encoded."""
    return chosen(workspace)["budget"] not in (None, 1)


def _negates(workspace: Workspace) -> bool:
    return "negation" not in fixed(workspace) and workspace.choices.get("negation") is not False


def _budget(workspace: Workspace) -> float | str | None:
    effort = chosen(workspace)["budget"]
    if not needs_rows(workspace):
        return effort and "auto"
    encoded, n_classes = problem(workspace).encoded, len(problem(workspace).questions)
    return round(effort * auto_budget(encoded.one_pass, n_classes))
