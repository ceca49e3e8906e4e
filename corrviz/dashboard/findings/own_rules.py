"""The rules that the analyst has written or edited, and kept. Nothing here touches Streamlit."""

import math
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import count

from corrviz.api import Discovery, assess
from corrviz.dashboard.shared.workspace import Workspace
from corrviz.errors import CorrvizError, Message
from corrviz.export.append import check_new_names
from corrviz.formula import Formula
from corrviz.record import Analysis, Finding

KEPT, ORIGINS = "own_rules", "own_origins"


def kept(workspace: Workspace) -> dict[str, Formula]:
    """Return the kept rules by name."""
    return workspace.choices.get(KEPT, {})


def origins(workspace: Workspace) -> dict[str, Formula]:
    """Return, for each kept rule that was edited from a finding, that finding's formula."""
    return workspace.choices.get(ORIGINS, {})


def free_name(workspace: Workspace) -> str:
    """Return a name that neither a kept rule nor a column has."""
    names = (f"rule_{number}" for number in count(1))
    return next(it for it in names if it not in kept(workspace) and it not in workspace.table)


def keep(workspace: Workspace, name: str, formula: Formula, origin: Formula | None) -> None:
    """Keep a rule under `name`, in place of any other of that name."""
    if not name:
        raise CorrvizError("Give the rule a name. It becomes its column in every export.")
    if re.fullmatch(r"feature_\d+", name):
        raise CorrvizError(f"A search gives its findings names such as {name!r}. Choose another.")
    check_new_names(workspace.columns, [name])
    forget(workspace, name)
    workspace.choices[KEPT] = kept(workspace) | {name: formula}
    if origin is not None:
        workspace.choices[ORIGINS] = origins(workspace) | {name: origin}


def forget(workspace: Workspace, name: str) -> None:
    """Remove a kept rule."""
    for key in (KEPT, ORIGINS):
        held = workspace.choices.get(key, {})
        workspace.choices[key] = {other: rule for other, rule in held.items() if other != name}


def assessed(workspace: Workspace) -> tuple[Discovery | None, list[Message]]:
    """Return the kept rules' figures, if there are any, and a remark on each that is out of date.

    Without a table, they are those that were saved with the opened analysis.
    """
    rules, edited = kept(workspace), origins(workspace)
    if workspace.source is None:
        own = workspace.opened.found.choices.own if workspace.opened else None
        return (own if isinstance(own, Discovery) else None), []
    if not rules:
        return None, []

    def those_that_fit() -> tuple[Discovery | None, list[Message]]:
        with suppress(CorrvizError):
            return measure(workspace, rules, edited), []
        workspace.problem()  # what is wrong with the table's choices is no rule's fault
        fitting, remarks = dict(rules), []
        for name, formula in rules.items():
            try:
                measure(workspace, {name: formula}, edited)
            except CorrvizError as error:
                remarks.append(Message(f"Your rule {name!r} is skipped. ", error.args[0]))
                del fitting[name]
        return measure(workspace, fitting, edited) if fitting else None, remarks

    return workspace.memo("own_assessed", (workspace.stamp, rules, edited), those_that_fit)


def figures(own: Analysis | None, name: str) -> list[Finding]:
    """Return a kept rule's findings, one for each class and arm; none if it was skipped."""
    if own is None or len(own.subjects) == 1:
        return [finding for finding in own or () if finding.name == name]
    return [finding for finding in own if finding.name.startswith(f"{name} (")]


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
    assert workspace.source is not None
    return replace(found, findings=tuple(findings), source=workspace.source.origin)
