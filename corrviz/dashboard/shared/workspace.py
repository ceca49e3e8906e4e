"""All that one visitor has loaded, chosen and computed. Nothing here touches Streamlit."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

import pandas as pd

from corrviz.dashboard.shared.jobs import Job
from corrviz.options.search import Options

if TYPE_CHECKING:
    from corrviz.discovery.problem import Problem

T = TypeVar("T")

LASTING = "lab_"  # choices with this prefix are about no table, so they outlive it


@dataclass(frozen=True)
class LoadedFile:
    """A file as it came, and the table read from it.

    `sample` is its name in ``SAMPLES``, or None for the visitor's own file. `read_options` are
    the overrides that `table` was read with.
    """

    name: str
    data: bytes = field(repr=False)
    table: pd.DataFrame = field(repr=False)
    sample: str | None = None
    read_options: dict[str, Any] = field(default_factory=dict)
    id: str = field(default_factory=lambda: secrets.token_hex(8))


class Workspace:
    """One visitor's table, choices and jobs. Whoever knows `id` can open it.

    Attributes
    ----------
    choices
        Widget values by key. Those named like an option of `discover` hold that option.
    jobs
        The latest job under each name.
    """

    def __init__(self) -> None:
        self.id = secrets.token_urlsafe(16)
        self.source: LoadedFile | None = None
        self.choices: dict[str, Any] = {}
        self.jobs: dict[str, Job] = {}
        self._memos: dict[str, tuple[object, Any]] = {}

    def load(self, source: LoadedFile | None, **choices: Any) -> None:
        """Switch to another table. Old results stay, and are stale; running work stops."""
        for job in self.jobs.values():
            if job.stamp is not None:
                job.stop()
        lasting = {key: value for key, value in self.choices.items() if key.startswith(LASTING)}
        self.source, self.choices, self._memos = source, lasting | choices, {}

    @property
    def table(self) -> pd.DataFrame:
        """The table; pages call ``widgets.need_table`` first."""
        assert self.source is not None
        return self.source.table

    @property
    def target(self) -> str:
        """The target column's name, or "" until one is chosen."""
        return self.choices.get("target") or ""

    def data_options(self) -> dict[str, Any]:
        """Return the options of `discover` that the Data and Encoding pages set."""
        target, weights = self.target, self.choices.get("weights")
        weights = None if weights == target else weights

        def inputs(key: str) -> tuple[str, ...]:
            return tuple(name for name in self.choices.get(key, ()) if name != weights)

        encoding = self.choices.get("encoding", "auto")
        if isinstance(encoding, dict):
            encoding = {
                name: how for name, how in encoding.items() if name not in (target, weights)
            }
        return {
            "positive": self.choices.get("positive"),
            "encoding": encoding or "auto",
            "nominal": inputs("nominal"),
            "exclude": tuple(name for name in inputs("exclude") if name != target),
            "weights": weights,
        }

    @property
    def stamp(self) -> object:
        """A value that changes whenever the table, the target or the encoding does."""
        return (self.source and self.source.id, self.target, repr(self.data_options()))

    def is_stale(self, job: Job) -> bool:
        """Whether `job` was started on other data or another encoding than the present ones."""
        return job.stamp is not None and job.stamp != self.stamp

    def memo(self, name: str, key: object, make: Callable[[], T]) -> T:
        """Return ``make()``, computed again only when `key` differs from the last one."""
        kept = self._memos.get(name)
        if kept is None or kept[0] != key:
            kept = self._memos[name] = (key, make())
        return kept[1]

    def problem(self, **options: Any) -> "Problem":
        """Return the table encoded as chosen, with any further `options` of `discover`."""
        from corrviz.discovery.problem import prepare

        def encode() -> "Problem":
            problem = prepare(self.table, self.target, Options(**self.data_options() | options))
            problem.encoded_for(problem.objectives[0])  # now, so that a bad encoding is raised here
            return problem

        return self.memo("problem", (self.stamp, repr(options)), encode)

    def start(
        self,
        name: str,
        work: Callable[[Job], Any],
        *,
        uses_table: bool = True,
        searches: bool = True,
    ) -> Job:
        """Run ``work(job)`` in the background, in place of any earlier job of this name.

        A job that `uses_table` goes stale with it. One that `searches` waits for the compile.
        """
        if name in self.jobs:
            self.jobs[name].stop()
        job = Job(work, stamp=self.stamp if uses_table else None, searches=searches)
        self.jobs[name] = job
        return job
