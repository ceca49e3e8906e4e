"""All that one visitor has loaded, chosen and computed. Nothing here touches Streamlit."""

import copy
import hashlib
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePath
from typing import Any, NamedTuple, TypeVar

import pandas as pd

from corrviz.api import Discovery
from corrviz.dashboard.shared import goals
from corrviz.dashboard.shared.goals import ROLES
from corrviz.dashboard.shared.jobs import Job
from corrviz.discovery.problem import Problem, prepare_again
from corrviz.errors import CorrvizError, Mention, Message
from corrviz.export.append import with_columns
from corrviz.export.gathered import Gathered
from corrviz.files.write import Format
from corrviz.options import Options
from corrviz.options.domains import as_names
from corrviz.record import Source

T = TypeVar("T")

LASTING = "lab_"  # choices with this prefix are about no table, so they outlive it
ABOUT_DATA = Options.declared("question", "encoding")
_MOST_REMEMBERED = 20  # earlier tables whose choices are kept


@dataclass(frozen=True)
class LoadedFile:
    """A file as it came, and the table read from it.

    `sample` is its name in ``SAMPLES``, or None for the visitor's own file. `read_options` are
    the overrides that `table` was read with. If it was gathered from `events`, it has no
    file, and `data` only says from what.
    """

    name: str
    data: bytes = field(repr=False)
    table: pd.DataFrame = field(repr=False)
    sample: str | None = None
    read_options: dict[str, Any] = field(default_factory=dict)
    events: Gathered | None = field(default=None, repr=False)

    @cached_property
    def columns(self) -> list[str]:
        """The columns' names, which are much quicker to go through than the table's own index."""
        return self.table.columns.tolist()

    @property
    def stem(self) -> str:
        """The file's name without its endings."""
        return stem(self.name)

    @property
    def origin(self) -> Source:
        """What an analysis remembers. A sample is named only if the library loads it the same."""
        return Source(self.name, None if self.read_options else self.sample, self.read_options)

    @cached_property
    def digest(self) -> str:
        """A fingerprint of the file."""
        return hashlib.sha256(self.data).hexdigest()[:32]

    @cached_property
    def id(self) -> str:
        """The same for two tables if they are one file, read in one way."""
        return f"{self.digest}{sorted(self.read_options.items())}"

    def with_columns(self, added: pd.DataFrame | None, format: Format) -> bytes:
        """Return the user's cells as they gave them, followed by the columns `added`."""
        if self.events:
            return self.events.with_columns(added, format=format)
        return with_columns(self.data, added, format=format, **self.read_options)


class UnreadFile(NamedTuple):
    """A file that could not be read with `read_options`, kept to try others."""

    name: str
    data: bytes
    error: CorrvizError
    read_options: dict[str, Any]
    sample: str | None = None


@dataclass
class Opened:
    """A saved analysis that waits for its table.

    `choices` are the visitor's for it, once restored. `refused` is the id of the last other table.
    """

    name: str
    found: Discovery
    choices: dict[str, Any] = field(default_factory=dict)
    refused: str = ""


class Workspace:
    """One visitor's table, choices and jobs. Whoever knows `id` can open it.

    Attributes
    ----------
    choices
        Widget values by key. Those named like an option of `discover` hold that option.
    jobs
        The latest job under each name.
    earlier
        The file that was loaded before `source`, to go back to.
    opened
        The saved analysis that was opened, until its table is loaded or a new search starts.
    unread
        The file that was last tried, if that failed. It replaces nothing.
    names
        What the visitor has called findings, in any search.
    notice
        Something to say once, at the top of the next page.
    """

    def __init__(self) -> None:
        self.id = secrets.token_urlsafe(16)
        self.source: LoadedFile | None = None
        self.earlier: LoadedFile | None = None
        self.unread: UnreadFile | None = None
        self.opened: Opened | None = None
        self.notice = ""
        self.choices: dict[str, Any] = {}
        self.names: dict[object, str] = {}
        self._remembered: dict[object, dict[str, Any]] = {}
        self.jobs: dict[str, Job] = {}
        self._memos: dict[str, tuple[object, Any]] = {}
        self._problem: Problem | None = None  # the last that could be encoded

    def load(self, source: LoadedFile | None, **choices: Any) -> None:
        """Switch to another table, or none. Old results stay, and are stale; running work stops.

        If this file was here before with the same columns, its choices come back over `choices`.
        """
        for job in self.jobs.values():
            if job.stamp is not None:
                job.stop()
        if self.source is not None:
            self._remembered[_identity(self.source)] = self.choices
            if source is None or self.source.digest != source.digest:
                self.earlier = self.source
        choices |= self._remembered.pop(source and _identity(source), {})
        self._remembered = dict(list(self._remembered.items())[-_MOST_REMEMBERED:])
        lasting = {key: value for key, value in self.choices.items() if key.startswith(LASTING)}
        self.source, self.unread, self.choices, self._memos = source, None, choices | lasting, {}
        self._problem = None

    @property
    def table(self) -> pd.DataFrame:
        """The table; pages call ``widgets.need_table`` first."""
        assert self.source is not None
        return self.source.table

    @property
    def columns(self) -> list[str]:
        """The table's columns."""
        assert self.source is not None
        return self.source.columns

    @property
    def target(self) -> str:
        """The target column's name, or "" until one is chosen."""
        return self.choices.get("target") or ""

    def data_options(self) -> dict[str, Any]:
        """Return the options of `discover` that the Data and Encoding pages set.

        Choices that do not apply to the present target and roles are kept, but left out here.
        """
        options = {name: self.choices.get(name, each.default) for name, each in ABOUT_DATA.items()}
        for role, option in ROLES.items():
            others = tuple(name for name in as_names(options[role]) if name != self.target)
            options[role] = others if option.domain.repeats else next(iter(others), None)
        if not goals.is_ready(self.choices, options):
            options |= {name: ABOUT_DATA[name].default for name in goals.OF_GOALS}
        taken = self.not_inputs()
        if isinstance(encoding := options["encoding"], dict):
            # Of a target, the encoding can only say that it is a number.
            kept = {n: how for n, how in encoding.items() if n not in taken or how == "number"}
            options["encoding"] = kept or "auto"
        options["exclude"] = tuple(name for name in options["exclude"] if name not in taken)
        emptied = {name: None for name, value in options.items() if value == {}}
        return options | emptied | {"nominal": tuple(options["nominal"])}

    def not_inputs(self) -> set[str]:
        """Return the target, and the columns that have a role in the study."""
        return {self.target, *(name for role in ROLES for name in as_names(self.choices.get(role)))}

    @property
    def stamp(self) -> object:
        """A value that changes whenever the table, the target or the encoding does."""
        return (self.source and self.source.id, self.target, repr(self.data_options()))

    def is_stale(self, job: Job, settings: object = None) -> bool:
        """Whether `job` was started on other data than the present, or with other `settings`."""
        other_data = job.stamp is not None and job.stamp != self.stamp
        return other_data or (settings is not None and settings != job.settings)

    def memo(self, name: str, key: object, make: Callable[[], T]) -> T:
        """Return ``make()``, computed again only when `key` differs from the last one.

        A `CorrvizError` is kept too, since finding a mistake can take as long as the work.
        """
        kept = self._memos.get(name)
        if kept is None or (kept[0] is not key and kept[0] != key):
            try:
                kept = key, make()
            except CorrvizError as error:
                kept = key, copy.copy(error)  # without the traceback and its tables
            self._memos[name] = kept
        if isinstance(kept[1], CorrvizError):
            raise copy.copy(kept[1])
        return kept[1]

    def problem(self, **options: Any) -> Problem:
        """Return the table encoded as chosen, with any further `options` of `discover`."""
        chosen = self.data_options() | options
        if not goals.is_ready(self.choices, chosen):  # else the plain question would be answered
            lacking = Mention(goals.current(self.choices))
            raise CorrvizError(Message("Your question needs ", lacking, ", on the Data page."))

        def prepare() -> Problem:
            self._problem = prepare_again(self.table, self.target, Options(**chosen), self._problem)
            return self._problem

        return self.memo("problem", (self.stamp, repr(options)), prepare)

    def start(
        self,
        name: str,
        work: Callable[[Job], Any],
        *,
        settings: object = None,
        uses_table: bool = True,
        searches: bool = True,
    ) -> Job:
        """Run ``work(job)`` in the background, in place of any earlier job of this name.

        A job that `uses_table` goes stale with it, and any job with its `settings`, which are
        compared by ``==``. One that `searches` waits for the compile.
        """
        if last := self.jobs.get(name):
            last.stop()
        self.jobs[name] = Job(
            work,
            stamp=self.stamp if uses_table else None,
            settings=settings,
            replaced=last.replaced if last and last.result is None else last,
            searches=searches,
        )
        return self.jobs[name]


def stem(name: str) -> str:
    """Return a file's name without its endings."""
    return PurePath(name.removesuffix(".gz")).stem or "table"


def _identity(source: LoadedFile) -> object:
    return source.digest, hash(tuple(source.columns))
