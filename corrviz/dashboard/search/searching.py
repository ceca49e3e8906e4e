"""Run `discover` as a job, reporting what the live view shows. Nothing here touches Streamlit."""

import time
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field, replace

from corrviz.api import Discovery, discover
from corrviz.dashboard.shared import settings
from corrviz.dashboard.shared.jobs import Job
from corrviz.dashboard.shared.workspace import SAMPLING, LoadedFile, Workspace
from corrviz.discovery.progress import Progress
from corrviz.formula import Condition, Formula, FormulaType
from corrviz.options.search import Options
from corrviz.record import Finding
from corrviz.search.task import Node, TypeProgress

JOB = "search"
_SHOWN = 3  # findings so far


@dataclass(frozen=True)
class Snapshot:
    """A search as last seen. It is replaced whole, so a page never sees half an update."""

    nodes: int = 0
    best: float = 0.0
    by_type: Mapping[FormulaType, TypeProgress] = field(default_factory=dict)
    findings: list[tuple[Formula, float]] = field(default_factory=list)
    tree: list[Node] = field(default_factory=list)
    conditions: tuple[Condition, ...] = ()


@dataclass(frozen=True)
class FinishedSearch:
    """A finished search with its table, so that it can be shown when stale.

    One that was opened from a file took no `seconds` here, and may lack its `source`.
    """

    found: Discovery
    source: LoadedFile | None
    seconds: float | None = None


def start(workspace: Workspace, within: Finding | None = None) -> None:
    """Start a search with the present choices: of all rows, or of those of a finding."""
    source, target, options = workspace.source, workspace.target, settings.search_options(workspace)
    assert source is not None
    Options(**options)  # a bad combination is refused before it costs the last results
    remembered, workspace.opened = settings.remembered(workspace), None

    def work(job: Job) -> FinishedSearch:
        job.report("Encoding the table")
        with source.lazy.connected(job) if source.lazy else nullcontext(source.table) as table:
            found = discover(table, target, within=within, progress=_Reporter(job), **options)
        found = replace(source.named(found), choices=remembered)
        return FinishedSearch(found, source, job.seconds)

    for key in [key for key in workspace.choices if key.startswith("result_")]:
        del workspace.choices[key]
    if (sampling := workspace.jobs.get(SAMPLING)) and sampling.running:
        workspace.jobs.pop(SAMPLING).stop()  # it would slow down the search, which draws its own
    workspace.start(JOB, work, settings=settings.chosen(workspace))


class _Reporter:
    """The `progress` callback."""

    def __init__(self, job: Job) -> None:
        self.job, self.now, self.due, self.round = job, Snapshot(), 0.0, -1

    def __call__(self, update: Progress) -> None:
        now = replace(self.now, nodes=update.nodes, by_type=update.by_type)
        if time.monotonic() >= self.due or update.round != self.round:
            began, self.round = time.thread_time(), update.round
            findings = update.findings()[:_SHOWN] or now.findings
            now = replace(
                now,
                findings=findings,
                best=update.best,
                tree=update.tree(),
                conditions=update.conditions,
            )
            # Copying a large tree takes time; keep it to a twentieth of the search's.
            self.due = time.monotonic() + 20 * (time.thread_time() - began)
        self.now = now
        if self.job.report(update.stage, update.fraction, now):
            update.stop()
