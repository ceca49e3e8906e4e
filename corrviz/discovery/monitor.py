"""Between the searches of one `discover` call and its caller: progress, Stop, the time limit."""

import math
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

from corrviz.discovery.progress import Progress
from corrviz.discovery.tracing import Recorder
from corrviz.errors import CorrvizError
from corrviz.formula import Condition, Formula
from corrviz.search.task import Status, Watcher

_TICK_SECONDS = 0.1


@dataclass
class StopToken:
    """Tells searches when to stop. A copy on another machine still knows the deadline."""

    deadline: float = math.inf  # by time.time(), which machines share
    requested: bool = False
    shared: bool = False  # whether another thread may make the request

    def request(self) -> None:
        """Stop at the next chance."""
        self.requested = True

    @property
    def expired(self) -> bool:
        """Whether the time limit has passed."""
        return time.time() >= self.deadline

    @property
    def cause(self) -> str:
        """Why the work ended early, as the start of a sentence."""
        return "The time limit was reached" if self.expired else "The search was stopped"

    def __call__(self, status: Status | None = None) -> bool:
        return self.requested or self.expired


class Monitor:
    """Turns the engines' statuses into `Progress`, and adds up their nodes and work."""

    def __init__(
        self, stop: StopToken, progress: Callable[[Progress], object] | None = None
    ) -> None:
        self.stop, self._progress = stop, progress
        self.budget: float | None = None
        self.recorder: Recorder | None = None  # not for shuffles and resamples
        self.nodes = 0
        self.work = Counter[object]()  # operations, by who shares the budget
        self.round, self._shown = -1, time.monotonic()
        self._last = Progress(
            stage="Encoding the columns",
            fraction=None,
            nodes=0,
            best=0.0,
            bound=1.0,
            ruled_out=0.0,
            by_type={},
            round=0,
            conditions=(),
            findings=list,
            tree=list,
            stop=stop.request,
        )

    @classmethod
    def of(
        cls, time_limit: float | None, progress: Callable[[Progress], object] | None = None
    ) -> "Monitor":
        """Return the monitor of a call that begins now."""
        if progress is not None and not callable(progress):
            raise CorrvizError(f"progress must be a function or None, not {progress!r}.")
        return cls(StopToken(time.time() + (time_limit or math.inf)), progress)

    @property
    def is_watched(self) -> bool:
        """Whether anything could stop the work, or wants to hear of it."""
        return bool(self._progress) or self.stop.deadline < math.inf

    def watcher(
        self,
        heading: str,
        conditions: tuple[Condition, ...],
        scale: float,
        so_far: Callable[[Status], list[tuple[Formula, float]]],
    ) -> Watcher | None:
        """Return the watcher for the next search; `scale` makes its values scores."""
        self.round += 1
        if not self._progress:
            return self.stop if self.stop.shared or self.stop.deadline < math.inf else None

        def watch(status: Status) -> bool:
            self._last = Progress(
                stage=heading + status.stage,
                fraction=self.budget and min((self.work.total() + status.work) / self.budget, 1.0),
                nodes=self.nodes + status.nodes,
                best=status.best * scale,
                bound=status.bound * scale,
                ruled_out=status.ruled_out,
                by_type={t: p._replace(bound=p.bound * scale) for t, p in status.by_type.items()},
                round=self.round,
                conditions=conditions,
                findings=lambda: so_far(status),
                tree=lambda: [node.scaled(scale) for node in status.tree()],
                stop=self.stop.request,
            )
            return self._show(self._last)

        return watch

    def tick(self, stage: str | None = None) -> bool:
        """Keep the callback posted between searches; return whether to stop."""
        if self._progress and time.monotonic() - self._shown >= _TICK_SECONDS:
            return self._show(replace(self._last, stage=stage or self._last.stage))
        return self.stop()

    def resampling(self, stage: str, fraction: float, found: list[tuple[Formula, float]]) -> bool:
        """Report on shuffles or resamples; return whether to stop."""
        return self._show(
            replace(self._last, stage=stage, fraction=fraction, findings=lambda: found)
        )

    def _show(self, update: Progress) -> bool:
        if self._progress:
            self._progress(update)
            self._shown = time.monotonic()
        return self.stop()
