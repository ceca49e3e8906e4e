"""The rules that the analyst has written or edited, and kept. Nothing here touches Streamlit."""

import math
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from itertools import count
from typing import Any

from corrviz.api import Discovery, assess
from corrviz.dashboard.shared.workspace import Workspace
from corrviz.errors import CorrvizError, Message
from corrviz.export.append import check_new_names
from corrviz.formula import Formula
from corrviz.lazy import Stopped
from corrviz.record import Analysis, Finding

Measure = Callable[[Mapping[str, Formula]], Discovery]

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


def assessed(
    rules: dict[str, Formula], measure: Measure, check: Callable[[], object] | None
) -> tuple[Discovery | None, list[Message]]:
    """Return the figures of the rules that fit the table, and a remark on each of the others.

    `check` raises what is no rule's fault. Without it, that is taken to be so if none fits.
    """
    try:
        return measure(rules), []
    except Stopped:
        raise
    except CorrvizError as error:
        failure = error
    if check:
        check()
    fitting, remarks = dict(rules), []
    for name, formula in rules.items():
        try:
            measure({name: formula})
        except CorrvizError as error:
            remarks.append(Message(f"Your rule {name!r} is skipped. ", error.args[0]))
            del fitting[name]
    if not (fitting or check):
        raise failure
    return measure(fitting) if fitting else None, remarks


def figures(own: Analysis | None, name: str) -> list[Finding]:
    """Return a kept rule's findings, one for each class and arm; none if it was skipped."""
    if own is None or len(own.subjects) == 1:
        return [finding for finding in own or () if finding.name == name]
    return [finding for finding in own if finding.name.startswith(f"{name} (")]


def measuring(workspace: Workspace, edited: Collection[str]) -> Callable[..., Discovery]:
    """Return a function that assesses rules on a table, as is asked now, and suits a job.

    Rules that were `edited` from a finding get no p-value. The search's is of another formula, and
    that of `assess` would not allow for the search that led to this one.
    """
    source, target, options = workspace.source, workspace.target, workspace.data_options()
    assert source is not None
    options["sample_size"] = workspace.choices.get("sample_size")

    def measure(table: Any, progress: Any, rules: Mapping[str, Formula]) -> Discovery:
        found = assess(table, target, rules, progress=progress, **options)
        # There is a finding for each rule in turn, and then again for each further class.
        names = [*rules] * len(found.subjects)
        findings = (
            replace(finding, p_adjusted=math.nan) if name in edited else finding
            for name, finding in zip(names, found, strict=True)
        )
        return source.named(replace(found, findings=tuple(findings)))

    return measure
