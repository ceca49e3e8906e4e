"""The rules that the analyst has written or edited, and kept. Nothing here touches Streamlit."""

import math
from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import count

from corrviz.api import Discovery, assess
from corrviz.dashboard.shared.workspace import Workspace
from corrviz.errors import CorrvizError
from corrviz.export.append import check_new_names
from corrviz.formula import Formula

KEPT, ORIGINS = "own_rules", "own_origins"


def kept(workspace: Workspace) -> dict[str, Formula]:
    """Return the kept rules by name."""
    return workspace.choices.get(KEPT, {})


def origins(workspace: Workspace) -> dict[str, Formula]:
    """Return, for each kept rule that was edited from a finding, that finding's formula."""
    return workspace.choices.get(ORIGINS, {})


def free_name(workspace: Workspace) -> str:
    """Return a name that neither a kept rule nor a column has."""
    taken = {*kept(workspace), *workspace.table.columns}
    return next(name for number in count(1) if (name := f"rule_{number}") not in taken)


def keep(workspace: Workspace, name: str, formula: Formula, origin: Formula | None) -> None:
    """Keep a rule under `name`, in place of any other of that name."""
    if not name:
        raise CorrvizError("Give the rule a name. It becomes its column in every export.")
    check_new_names(list(workspace.table.columns), [name])
    forget(workspace, name)
    workspace.choices[KEPT] = kept(workspace) | {name: formula}
    if origin is not None:
        workspace.choices[ORIGINS] = origins(workspace) | {name: origin}


def forget(workspace: Workspace, name: str) -> None:
    """Remove a kept rule."""
    for key in (KEPT, ORIGINS):
        held = workspace.choices.get(key, {})
        workspace.choices[key] = {other: rule for other, rule in held.items() if other != name}


def assessed(workspace: Workspace) -> Discovery | None:
    """Return the kept rules' figures on the present table; None if there are no such rules."""
    rules, edited = kept(workspace), origins(workspace)
    if not rules or not workspace.target:
        return None
    key = workspace.stamp, rules, edited
    return workspace.memo("own_assessed", key, lambda: measure(workspace, rules, edited))


def measure(
    workspace: Workspace, rules: Mapping[str, Formula], edited: Collection[str]
) -> Discovery:
    """Assess `rules` on the present table, with no p-value for those `edited` from a finding.

    The search's p-value is of another formula, and that of `assess` would not allow for the search
    that led to this one.
    """
    found = assess(workspace.table, workspace.target, rules, **workspace.data_options())
    # There is a finding for each rule in turn, and then again for each further class.
    names = [*rules] * len(found.subjects)
    findings = (
        replace(finding, p_adjusted=math.nan) if name in edited else finding
        for name, finding in zip(names, found, strict=True)
    )
    return replace(found, findings=tuple(findings))
