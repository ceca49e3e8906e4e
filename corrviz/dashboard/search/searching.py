"""Run `discover` as a job, recording what the live view shows. Nothing here touches Streamlit."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from corrviz.api import Discovery, discover
from corrviz.dashboard.shared import settings
from corrviz.dashboard.shared.jobs import Job
from corrviz.dashboard.shared.workspace import LoadedFile, Workspace
from corrviz.discovery.progress import Progress
from corrviz.formula import Condition, Formula, FormulaType
from corrviz.options.search import Options
from corrviz.plots.convergence import Point
from corrviz.search.task import Node, TypeProgress

JOB = "search"
_MOST_POINTS = 400
_MOST_ROUNDS = 30  # trees kept to look at afterwards


@dataclass(frozen=True)
class RoundSnapshot:
    """One search of a `discover` call, as last seen."""

    number: int
    best: float
    bound: float
    ruled_out: float
    by_type: Mapping[FormulaType, TypeProgress]
    tree: list[Node]
    conditions: tuple[Condition, ...]


@dataclass(frozen=True)
class SearchSnapshot:
    """A search so far. It is replaced whole, so a page never sees half an update."""

    tuned: bool
    nodes: int = 0
    points: tuple[Point, ...] = ()
    rounds: tuple[RoundSnapshot, ...] = ()
    findings: list[tuple[Formula, float]] = field(default_factory=list)


@dataclass(frozen=True)
class FinishedSearch:
    """A finished search with its table, so that it can be shown when stale.

    One that was opened from a file took no `seconds` here, and may lack its `source`.
    """

    found: Discovery
    source: LoadedFile | None
    live: SearchSnapshot = field(default_factory=lambda: SearchSnapshot(tuned=False))
    seconds: float | None = None


def start(workspace: Workspace) -> None:
    """Start a search with the present choices."""
    source, target, options = workspace.source, workspace.target, settings.search_options(workspace)
    assert source is not None
    Options(**options)  # a bad combination is refused before it costs the last results
    remembered, workspace.opened = settings.remembered(workspace), None

    def work(job: Job) -> FinishedSearch:
        job.report("Encoding the table")
        recorder = _Recorder(job, SearchSnapshot(tuned=options["engine"] != "paper"))
        found = discover(source.table, target, progress=recorder, **options)
        found = replace(found, source=source.origin, choices=remembered)
        return FinishedSearch(found, source, recorder.live, job.seconds)

    for key in [key for key in workspace.choices if key.startswith("result_")]:
        del workspace.choices[key]
    workspace.start(JOB, work, settings=settings.chosen(workspace))


class _Recorder:
    """The `progress` callback."""

    def __init__(self, job: Job, live: SearchSnapshot) -> None:
        self.job, self.live, self.due = job, live, 0.0

    def __call__(self, update: Progress) -> None:
        began, rounds = time.monotonic(), self.live.rounds
        is_new = not rounds or rounds[-1].number != update.round
        if began >= self.due or is_new or update.ruled_out >= 1 or self.job.stopping:
            self._record(update, update.tree(), update.findings()[:10])
            # Copying a large tree takes time; keep it to a tenth of the search's.
            self.due = began + 10 * (time.monotonic() - began)
        else:
            # The figures are never skipped, since any update may be a round's last.
            self._record(update, rounds[-1].tree, [])
        if self.job.report(update.stage, update.fraction, self.live):
            update.stop()

    def _record(
        self, update: Progress, tree: list[Node], findings: list[tuple[Formula, float]]
    ) -> None:
        live = replace(self.live, nodes=update.nodes, findings=findings or self.live.findings)
        if tree:
            measures = update.best, update.bound, update.ruled_out, update.by_type
            now = RoundSnapshot(update.round, *measures, tree, update.conditions)
            earlier = [old for old in live.rounds if old.number != now.number][: _MOST_ROUNDS - 1]
            # With nothing left the bound is 0; the lines should meet instead.
            point = Point(self.job.seconds, now.number, now.best, now.bound or now.best)
            points = (*live.points, point)
            live = replace(live, rounds=(*earlier, now), points=_thinned(points))
        self.live = live


def _thinned(points: tuple[Point, ...]) -> tuple[Point, ...]:
    """Keep the first point in each of a fixed number of time slots, and the latest."""
    if len(points) <= _MOST_POINTS:
        return points
    slot = 2 * points[-1].seconds / _MOST_POINTS
    firsts = {int(point.seconds / slot): point for point in reversed(points[:-1])}
    return (*reversed(firsts.values()), points[-1])
