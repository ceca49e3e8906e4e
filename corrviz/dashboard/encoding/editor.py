"""The Encoding page's table: a row per column, and what editing a row does to the choices."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import pandas as pd

from corrviz.cells.values import kind_of
from corrviz.dashboard.shared import settings
from corrviz.dashboard.shared.workspace import Workspace
from corrviz.encoding import ColumnPlan, Encoded, parse_choice
from corrviz.encoding.choices import DEFAULT_KEY, Choice
from corrviz.encoding.table import EXCLUDED, POOLED
from corrviz.errors import CorrvizError
from corrviz.formula import Condition, show_value
from corrviz.options import DECLARED
from corrviz.options.domains import join_list, split_list

METHODS = DECLARED["encoding"].domain.labels
KINDS = {
    "number": "Number",
    "date": "Date",
    "boolean": "Yes/no",
    "category": "Category",
    "tags": "Tags",
    "words": "Words",
}
HEADINGS = ["Column", "Kind", "Encoding", "Setting", "Missing codes", "Conditions", "Yields"]
_TAKE_SETTING = ("quantiles", "cuts", "ordinal", "tags")
_AS_KIND = {"Number": "number", "Category": "categories", "Tags": "tags", "Words": "words"}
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
    """Encode every input automatically. What was said of the target and the design stays."""
    choices, others = workspace.choices, workspace.not_inputs()
    codes = choices.get("missing_codes") or {}
    join(workspace, "auto", {n: how for n, how in split(workspace)[1].items() if n in others})
    choices["missing_codes"] = {name: own for name, own in codes.items() if name in others}
    choices["nominal"] = [name for name in choices.get("nominal", ()) if name in others]
    choices |= {"exclude": [], "pool": None, "hierarchy": None}


def codes(workspace: Workspace, column: str) -> str:
    """Return a column's missing codes, as they are typed."""
    return join_list((workspace.choices.get("missing_codes") or {}).get(column, ()))


def set_codes(workspace: Workspace, column: str, text: str) -> None:
    """Undo `codes`."""
    typed = (workspace.choices.get("missing_codes") or {}) | {column: split_list(text)}
    workspace.choices["missing_codes"] = {name: each for name, each in typed.items() if each}


def plans(workspace: Workspace) -> dict[str, ColumnPlan]:
    """Return each input's plan; a bare one if the choices fail, so that they can be undone."""
    try:
        encoded = settings.problem(workspace).encoded
    except CorrvizError:
        others, columns = workspace.not_inputs(), workspace.table.head(1000).items()
        return {str(n): ColumnPlan(str(n), kind_of(c)) for n, c in columns if n not in others}

    def by_name() -> dict[str, ColumnPlan]:
        # A pool's own row says more than those of its many columns.
        listed = {plan.name: plan for plan in encoded.columns}
        unused = [plan for plan in encoded.columns if plan.reason not in (None, EXCLUDED)]
        pooled = [plan for plan in unused if (plan.reason or "").startswith(POOLED)]
        for plan in unused * (len(listed) > _WIDE) + pooled:
            listed[plan.name] = listed.pop(plan.name)  # to the end
        return listed

    return workspace.memo("plans", encoded, by_name)


def count_used(encoded: Encoded) -> int:
    """Return how many of the table's columns are behind some condition."""
    n_inputs = encoded.inputs.shape[1]
    used = {plan.name for plan in encoded.columns[:n_inputs] if plan.conditions}
    derived = (plan.reader for plan in encoded.columns[n_inputs:] if plan.conditions)
    return len(used.union(*(reader.sources for reader in derived if reader)))


def rows(workspace: Workspace, names: Sequence[str]) -> pd.DataFrame:
    """Return the table to edit, for the columns in `names`."""
    (default, named), options = split(workspace), workspace.data_options()
    listed, known = [], plans(workspace)
    for name in names:
        plan = known[name]
        choice = "skip" if name in options["exclude"] else named.get(name, default)
        method, _, setting = str(parse_choice(choice)).partition(":")
        yields = ";  ".join(_briefly(condition) for condition in plan.conditions[:_LISTED])
        yields += ";  …" * (len(plan.conditions) > _LISTED)
        listed.append(
            (
                name,
                KINDS["category" if name in options["nominal"] else plan.kind],
                METHODS[method],
                setting,
                codes(workspace, name),
                len(plan.conditions),
                f"Left out: {plan.reason}." if plan.reason else yields,
            )
        )
    return pd.DataFrame(listed, columns=HEADINGS)


def edit(
    workspace: Workspace, names: Sequence[str], edits: Mapping[int, Mapping[str, Any]]
) -> list[str]:
    """Apply changes to the rows for `names`, and return the warnings that they cause.

    On a mistake this raises, and leaves the choices as they were.
    """
    shown, known = rows(workspace, names), plans(workspace)
    with undone_if_refused(workspace) as caused:
        for number, cells in edits.items():
            row = shown.iloc[int(number)]
            changed = {key: cell or "" for key, cell in cells.items() if (cell or "") != row[key]}
            if changed:
                _edit_row(workspace, known[row["Column"]], row, changed)
                workspace.choices["histogram_column"] = row["Column"]
    return caused


@contextmanager
def undone_if_refused(workspace: Workspace) -> Iterator[list[str]]:
    """Try changes to the choices, and fill a list with the warnings that they cause."""
    before, caused = dict(workspace.choices), list[str]()
    try:
        warned = set(settings.problem(workspace).encoded.warnings)
    except CorrvizError:
        warned = None  # the choices fail already, and may take several changes to mend
    try:
        yield caused
        if warned is not None and workspace.has_rows:  # else a new sample is needed to tell
            caused += [
                it for it in settings.problem(workspace).encoded.warnings if it not in warned
            ]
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

    if name not in workspace.table and changed.keys() & {"Kind", "Missing codes"}:
        raise CorrvizError(f"{name!r} is derived. Change the column that it comes from.")
    if "Missing codes" in changed:
        set_codes(workspace, name, changed["Missing codes"])
    if kind := changed.get("Kind"):
        if kind not in _AS_KIND:
            raise CorrvizError(
                f"{name!r} cannot become {kind}: that follows from the cells. If the file was "
                "misread, override that on the Data page."
            )
        holds_numbers = kind_of(workspace.table[name]) == "number"
        include("nominal", holds_numbers and kind == KINDS["category"])
        named.pop(name, None)
        if not (holds_numbers and kind in (KINDS["number"], KINDS["category"])):
            named[name] = _AS_KIND[kind]
    if changed.keys() & {"Encoding", "Setting"}:
        method = _BY_LABEL[changed.get("Encoding", row["Encoding"])]
        setting = changed.get("Setting", "").strip()
        if setting and method not in _TAKE_SETTING:  # typing a setting is enough to ask for it
            method = {"category": "ordinal", "tags": "tags"}.get(plan.kind, "cuts")
        elif not setting and method in ("cuts", "ordinal"):
            setting = _first_setting(plan, method)
        include("exclude", method == "skip")
        named.pop(name, None)
        if method not in ("skip", default):
            named[name] = str(parse_choice(f"{method}:{setting}" if setting else method))
    join(workspace, default, named)


def _briefly(condition: Condition) -> str:
    """The condition without its column's name, which its row shows already."""
    return str(condition).removeprefix(condition.column).strip() or "is true"


def _first_setting(plan: ColumnPlan, method: str) -> str:
    """Return a setting to start from: the middle cut, or the categories to put in order."""
    if method == "ordinal" and (labels := plan.order or sorted(plan.categories)):
        return str(Choice(method, labels=tuple(map(show_value, labels)))).partition(":")[2]
    if method == "cuts" and (cuts := [c.values[0] for c in plan.conditions if c.is_threshold]):
        return show_value(cuts[len(cuts) // 2])
    what = "cut points, as in 18, 65" if method == "cuts" else "order, as in low, mid, high"
    raise CorrvizError(f"Under Setting, give {plan.name!r} its {what}.")
