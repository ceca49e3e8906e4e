"""The Encoding page's table: a row per column, and what editing a row does to the choices."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from corrviz.cells.values import kind_of
from corrviz.dashboard.shared import settings
from corrviz.dashboard.shared.workspace import Workspace
from corrviz.encoding import ColumnPlan, parse_choice
from corrviz.encoding.choices import DEFAULT_KEY
from corrviz.encoding.table import EXCLUDED
from corrviz.errors import CorrvizError
from corrviz.formula import Condition, show_value

METHODS = {
    "auto": "Automatic",
    "paper": "As in the paper",
    "best": "Best threshold",
    "quantiles": "Quantiles",
    "cuts": "Cut points",
    "categories": "One per category",
    "bits": "Fewest bits",
    "skip": "Leave out",
}
KINDS = {"number": "Number", "date": "Date", "boolean": "Yes/no", "category": "Category"}
_BY_LABEL = {label: method for method, label in METHODS.items()}
_LISTED = 12
_WIDE = 50  # past this many columns, the unusable ones go last, or they could fill the screen


def split(workspace: Workspace) -> tuple[str, dict[str, str]]:
    """Return the default encoding, and those of the columns that have their own."""
    encoding = workspace.choices.get("encoding", "auto")
    named = dict(encoding) if isinstance(encoding, Mapping) else {DEFAULT_KEY: encoding}
    return named.pop(DEFAULT_KEY, "auto"), named


def join(workspace: Workspace, default: str, named: dict[str, str]) -> None:
    """Undo `split`, in the shortest spelling."""
    if named and default != "auto":
        named = {DEFAULT_KEY: default} | named
    workspace.choices["encoding"] = named or default


def reset(workspace: Workspace) -> None:
    """Encode every input automatically."""
    nominal = [name for name in workspace.choices.get("nominal", ()) if name == workspace.target]
    workspace.choices |= {"encoding": "auto", "exclude": [], "nominal": nominal}


def plans(workspace: Workspace) -> dict[str, ColumnPlan]:
    """Return each input's plan; a bare one if the choices fail, so that they can be undone."""
    try:
        return {plan.name: plan for plan in settings.problem(workspace).encoded.columns}
    except CorrvizError:
        others = {workspace.target, workspace.choices.get("weights")}
        columns = workspace.table.head(1000).items()
        return {str(n): ColumnPlan(str(n), kind_of(c)) for n, c in columns if n not in others}


def rows(workspace: Workspace) -> pd.DataFrame:
    """Return the table to edit."""
    (default, named), options = split(workspace), workspace.data_options()
    listed, known = [], list(plans(workspace).items())
    if len(known) > _WIDE:
        known.sort(key=lambda pair: pair[1].reason not in (None, EXCLUDED))
    for name, plan in known:
        choice = "skip" if name in options["exclude"] else named.get(name, default)
        method, _, setting = str(parse_choice(choice)).partition(":")
        yields = ";  ".join(_briefly(condition) for condition in plan.conditions[:_LISTED])
        listed.append(
            {
                "Column": name,
                "Kind": KINDS["category" if name in options["nominal"] else plan.kind],
                "Encoding": METHODS[method],
                "Setting": setting.replace(",", ", "),
                "Conditions": len(plan.conditions),
                "Yields": f"Left out: {plan.reason}."
                if plan.reason
                else yields + ";  …" * (len(plan.conditions) > _LISTED),
            }
        )
    names = ["Column", "Kind", "Encoding", "Setting", "Conditions", "Yields"]
    return pd.DataFrame(listed, columns=names)


def edit(workspace: Workspace, edits: Mapping[int, Mapping[str, Any]]) -> None:
    """Apply the editor's changes by row number, or raise and leave the choices as they were."""
    shown, known, before = rows(workspace), plans(workspace), dict(workspace.choices)
    worked = bool(shown["Conditions"].any())
    try:
        for number, cells in edits.items():
            row = shown.iloc[int(number)]
            changed = {key: cell or "" for key, cell in cells.items() if (cell or "") != row[key]}
            if changed:
                _edit_row(workspace, known[row["Column"]], row, changed)
                workspace.choices["histogram_column"] = row["Column"]
        if worked:
            settings.problem(workspace)
    except CorrvizError:
        workspace.choices.clear()
        workspace.choices.update(before)
        raise


def _edit_row(
    workspace: Workspace, plan: ColumnPlan, row: pd.Series, changed: dict[str, str]
) -> None:
    choices, name = workspace.choices, plan.name
    default, named = split(workspace)

    def include(key: str, wanted: bool) -> None:
        choices[key] = [other for other in choices.get(key, ()) if other != name] + [name] * wanted

    if "Kind" in changed:
        if plan.kind != "number" or changed["Kind"] not in (KINDS["number"], KINDS["category"]):
            raise CorrvizError(
                f"{name!r} cannot become {changed['Kind']}: kinds follow from the cells, and only "
                "numbers can be treated as categories. If the file was misread, override that on "
                "the Data page."
            )
        include("nominal", changed["Kind"] == KINDS["category"])
        named.pop(name, None)
    if changed.keys() & {"Encoding", "Setting"}:
        method = _BY_LABEL[changed.get("Encoding", row["Encoding"])]
        setting = changed.get("Setting", "").strip()
        if setting and method != "quantiles":
            method = "cuts"  # typing cut points is enough to ask for them
        elif method == "cuts" and not setting:
            setting = _middle_cut(plan)
        include("exclude", method == "skip")
        named.pop(name, None)
        if method not in ("skip", default):
            named[name] = str(parse_choice(f"{method}:{setting}" if setting else method))
    join(workspace, default, named)


def _briefly(condition: Condition) -> str:
    """The condition without its column's name, which its row shows already."""
    return str(condition).removeprefix(condition.column).strip() or "is true"


def _middle_cut(plan: ColumnPlan) -> str:
    cuts = [c.values[0] for c in plan.conditions if c.is_threshold]
    if not cuts:
        raise CorrvizError(f"Type the cut points of {plan.name!r} under Setting, as in 18, 65.")
    return show_value(cuts[len(cuts) // 2])
