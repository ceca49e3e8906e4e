"""The visitor's work as one analysis to export or save, and an opened analysis as their work.

Nothing here touches Streamlit.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from corrviz.api import Discovery
from corrviz.dashboard.findings import own_rules
from corrviz.dashboard.search.searching import JOB, FinishedSearch
from corrviz.dashboard.shared import answers, goals, loading, settings
from corrviz.dashboard.shared.workspace import ABOUT_DATA, LoadedFile, Opened, Workspace
from corrviz.errors import CorrvizError
from corrviz.export.schema import checked
from corrviz.options.domains import Columns
from corrviz.record import Choices, OwnRule
from corrviz.tables.samples import SAMPLES

UNTICKED = "result_unticked"


def current(
    workspace: Workspace, found: Discovery | None, own: Discovery | None
) -> Discovery | None:
    """Return a search's findings with the visitor's `own` rules, and their names and ticks."""
    if found is None:
        if own is None:
            return None
        found = replace(own, findings=(), choices=settings.remembered(workspace))
    origins = own_rules.origins(workspace)
    rules = (
        OwnRule(name, formula, origins.get(name))
        for name, formula in own_rules.kept(workspace).items()
        if own is not None
    )
    found = replace(found, choices=replace(found.choices, rules=tuple(rules), own=own))
    unticked, given = workspace.choices.get(UNTICKED, ()), workspace.names
    choices = replace(
        found.choices,
        kept=tuple(name for name, key in keys(found) if key not in unticked),
        names={name: given[key] for name, key in keys(found) if key in given},
    )
    return replace(found, choices=choices)


def keys(found: Discovery) -> Iterator[tuple[str, object]]:
    """Yield the first name of each finding and measured rule, and what its choices belong to.

    That is the same if another search finds the formula again.
    """
    for finding in found:
        yield finding.name, (finding.feature, finding.subject.key)
    for rule in found.choices.rules:
        if own_rules.figures(found.choices.own, rule.name):
            yield rule.name, rule.name


def renamed(found: Discovery) -> list[Discovery]:
    """Return the findings and the rules apart, under the visitor's names unless those clash."""
    parts = []
    for part in filter(None, (found, found.choices.own)):
        assert isinstance(part, Discovery)
        names = [found.choices.names.get(finding.name) or finding.name for finding in part]
        if len(set(names)) == len(names):
            pairs = zip(part, names, strict=True)
            part = replace(part, findings=tuple(replace(it, name=name) for it, name in pairs))
        parts.append(replace(part, choices=Choices()))
    return parts


def resume(workspace: Workspace) -> None:
    """Take up an analysis that was just opened, and join it to its table once that is loaded."""
    if (opened := workspace.opened) is None:
        return
    found = opened.found
    if not opened.choices:
        opened.choices = _choices(workspace, found)
        at_hand = workspace.source and _searched(workspace.source, found)
        if not at_hand and found.source.sample in SAMPLES:
            loading.open_sample(workspace, found.source.sample)
            at_hand = workspace.source and _searched(workspace.source, found)
        _restore(workspace, opened, at_hand)
    elif (file := workspace.source) and file.id != opened.refused:
        if searched := _searched(file, found):
            _restore(workspace, opened, searched)
        else:
            opened.refused = file.id
            workspace.notice = (
                f"{file.title} is not the table of {opened.name}. {_differences(found, file)} "
                "Load that table to go on with the analysis, or search this one afresh."
            )
            if (how := found.encoder.gathering) and how.is_log(file.table):
                workspace.notice = (
                    f"To go on with {opened.name}, gather these events on the Data page."
                )


def _differences(found: Discovery, file: LoadedFile) -> str | None:
    """Say how a table differs from the one that was searched; None if it is that one.

    Of a table that is too large to compare, it is enough that it is at the same place.
    """
    if not (file.lazy or found.is_sampled):
        return found.differences(file.table)
    return None if file.origin == found.source else f"That is {found.source.title or 'unknown'}."


def _choices(workspace: Workspace, found: Discovery) -> dict[str, Any]:
    """Return the choices that were saved with an analysis, and give its findings their names."""
    saved = found.choices
    restored: dict[str, Any] = {"target": found.target, goals.KEY: goals.PLAIN}
    for name, option in (ABOUT_DATA | settings.ON_SEARCH).items():
        value = getattr(found.options, name)
        restored[name] = list(value) if isinstance(option.domain, Columns) else value
    effort = saved.settings.get("effort", "Normal" if found.options.budget else "Until proven")
    restored["effort"] = effort if effort in list(settings.EFFORTS) else "Normal"
    restored[answers.KEY] = checked(
        saved.settings.get(answers.KEY, {}), dict[str, answers.Answered]
    )
    restored[own_rules.KEPT] = {rule.name: rule.formula for rule in saved.rules}
    restored[own_rules.ORIGINS] = {
        it.name: it.origin for it in saved.rules if it.origin is not None
    }
    kept = None if saved.kept is None else set(saved.kept)
    restored[UNTICKED] = {key for name, key in keys(found) if kept is not None and name not in kept}
    workspace.names = {key: saved.names[name] for name, key in keys(found) if name in saved.names}
    return restored


def _searched(file: LoadedFile, found: Discovery) -> LoadedFile | None:
    """Return `file` if it is the table that was searched, read as it was then if need be."""
    if not _differences(found, file):
        return file
    is_file = not (file.events or file.location or {"table", "query"} & found.source.reading.keys())
    if is_file and not found.is_sampled and found.source.reading != file.read_options:
        with suppress(CorrvizError):
            again = loading.read(file.name, file.data, found.source.reading)
            return None if found.differences(again.table) else again
    return None


def _restore(workspace: Workspace, opened: Opened, file: LoadedFile | None) -> None:
    workspace.load(file)
    opened.choices = workspace.choices = workspace.choices | opened.choices
    found = replace(opened.found, choices=Choices(settings=opened.found.choices.settings))
    if file:
        workspace.opened = None
        workspace.notice = f"The analysis {opened.name} is open, with its table."
        if file.lazy or found.is_sampled:
            workspace.notice += " Its figures are as saved; the table may have changed since."
        else:
            found = found.with_table(file.table)
    if last := workspace.jobs.pop(JOB, None):
        last.stop()
    if found.searched or found.findings:  # else it holds only the visitor's own rules
        run = FinishedSearch(found, file)
        job = workspace.start(
            JOB, lambda _: run, settings=settings.chosen(workspace), searches=False
        )
        job.wait(1)
