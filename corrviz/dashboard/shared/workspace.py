"""All that one visitor has loaded, chosen and computed. Nothing here touches Streamlit."""

import copy
import hashlib
import re
import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PurePath
from typing import Any, NamedTuple, TypeVar

import pandas as pd

from corrviz.api import Discovery
from corrviz.dashboard.shared import goals
from corrviz.dashboard.shared.goals import ROLES
from corrviz.dashboard.shared.jobs import Job
from corrviz.dashboard.shared.location import Location, SampledRows
from corrviz.discovery.problem import Problem, prepare_again
from corrviz.encoding.derived import sources_behind
from corrviz.errors import CorrvizError, Mention, Message, folded
from corrviz.export.append import with_columns
from corrviz.export.column_types import with_types
from corrviz.export.gathered import Gathered
from corrviz.files.write import Format, table_bytes
from corrviz.formula.text import is_rule_text, parse_rule
from corrviz.lazy import LazyTable
from corrviz.options import Options
from corrviz.options.domains import as_names
from corrviz.record import Source
from corrviz.record.fingerprint import Fingerprint

T = TypeVar("T")

LASTING = "lab_"  # choices with this prefix are about no table, so they outlive it
OPENING, SAMPLING = "opening", "sampling"  # jobs
ABOUT_DATA = Options.declared("question", "encoding")
_MOST_REMEMBERED = 20  # earlier tables whose choices are kept


@dataclass(frozen=True)
class LoadedFile:
    """A file as it came, and the table read from it.

    `sample` is its name in ``SAMPLES``, or None for the visitor's own file. `read_options` are
    the overrides that `table` was read with. If it was gathered from `events`, it has no
    file, and `data` only says from what. Nor has a table from a `location`, which may have more
    rows than were fetched: `table` then holds only the first, and `n_unfetched` counts the others.
    Its engine's `schema` has the columns' types, and its folders may give `partition_columns`.
    """

    name: str
    data: bytes = field(repr=False)
    table: pd.DataFrame = field(repr=False)
    sample: str | None = None
    read_options: dict[str, Any] = field(default_factory=dict)
    events: Gathered | None = field(default=None, repr=False)
    location: Location | None = None
    n_unfetched: int = 0
    schema: LazyTable | None = field(default=None, repr=False)
    partition_columns: tuple[str, ...] = ()

    @property
    def lazy(self) -> Location | None:
        """Where the table is, if it is too large to be in memory."""
        return self.location if self.n_unfetched else None

    @property
    def n_rows(self) -> int:
        """The rows of the whole table."""
        return len(self.table) + self.n_unfetched

    @property
    def title(self) -> str:
        """What the pages call the table."""
        return self.origin.title

    @cached_property
    def columns(self) -> list[str]:
        """The columns' names, which are much quicker to go through than the table's own index."""
        return self.table.columns.tolist()

    @property
    def stem(self) -> str:
        """What a download's name begins with."""
        return stem(self.origin)

    @property
    def origin(self) -> Source:
        """What an analysis remembers. A sample is named only if the library loads it the same."""
        reading = self.location.reading if self.location else self.read_options
        return Source(self.name, None if reading else self.sample, reading)

    @cached_property
    def digest(self) -> str:
        """A fingerprint of the file."""
        return hashlib.sha256(self.data).hexdigest()[:32]

    @cached_property
    def id(self) -> str:
        """The same for two tables if they are one file, read in one way."""
        # What is at a location may change, and is then another table.
        cells = self.location and hash(repr((self.n_rows, Fingerprint.of(self.table))))
        return f"{self.digest}{sorted(self.read_options.items())}{cells}"

    def named(self, found: Discovery) -> Discovery:
        """Return findings on this table with its `origin`, and its engine's types for their SQL."""
        if self.schema is not None and not self.lazy:  # a lazy table's findings have them already
            encoder = with_types(found.encoder, self.schema, self.table)
            findings = tuple(replace(it, encoder=encoder) for it in found)
            found = replace(found, encoder=encoder, findings=findings)
        return replace(found, source=self.origin)

    def as_file(self) -> tuple[bytes, dict[str, Any]]:
        """Return a file that has the whole table, and the options to read it with."""
        if self.lazy:
            raise CorrvizError(f"{self.title} is too large to load whole.")
        if self.location:
            return table_bytes(self.table, "parquet"), {}
        return self.data, self.read_options

    def with_columns(self, added: pd.DataFrame | None, format: Format) -> bytes:
        """Return the user's cells as they gave them, followed by the columns `added`."""
        if self.events:
            return self.events.with_columns(added, format=format)
        data, reading = self.as_file()
        return with_columns(data, added, format=format, **reading)


class UnreadFile(NamedTuple):
    """A file that could not be read with `read_options`, kept to try others."""

    name: str
    data: bytes
    error: CorrvizError
    read_options: dict[str, Any]
    sample: str | None = None
    location: Location | None = None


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
        self._encoded: tuple[pd.DataFrame, Problem] | None = None  # the last that could be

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
        self._encoded = None

    @property
    def table(self) -> pd.DataFrame:
        """The table, or a large one's first rows; pages call ``widgets.need_table`` first."""
        assert self.source is not None
        return self.source.table

    @property
    def sampled(self) -> SampledRows | None:
        """A large table's sample, once it is drawn for the present target."""
        job = self.jobs.get(SAMPLING) if self.source and self.source.lazy else None
        is_ready = job and not job.stopping and job.settings == self.sampling
        return job.result if job and is_ready else None

    @property
    def has_rows(self) -> bool:
        """Whether the table is in memory, or else its sample is."""
        return self.source is not None and not (self.source.lazy and self.sampled is None)

    @property
    def rows(self) -> pd.DataFrame:
        """The table, or a plain random sample of a large one; see ``querying.need_rows``."""
        assert self.has_rows
        return self.table if self.sampled is None else self.sampled.even

    @property
    def sampling(self) -> tuple[str, str, dict[str, Any]]:
        """What decides a large table's sample: the table, the target and a few options."""
        assert self.source is not None
        options, target = self.data_options(), self.target
        chosen = {role: options[role] for role in ("groups", "treatment", "compare")}
        read = {target, *filter(None, chosen.values())}
        if target not in self.table and is_rule_text(target):
            with suppress(CorrvizError):  # which drawing the sample will report
                named = parse_rule(target).variables
                read.update(named, *map(sources_behind, named))
        read = set(map(folded, read))
        for name in ("encoding", "missing_codes", "pool", "hierarchy"):
            by_column = options[name] if isinstance(options[name], dict) else {}
            if own := {column: it for column, it in by_column.items() if folded(column) in read}:
                chosen[name] = own
        return self.source.id, target, chosen | {"sample_size": self.choices.get("sample_size")}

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
        """Return the table or its sample, encoded as chosen and with any further `options`."""
        chosen = self.data_options() | options
        if not goals.is_ready(self.choices, chosen):  # else the plain question would be answered
            lacking = Mention(goals.current(self.choices))
            raise CorrvizError(Message("Your question needs ", lacking, ", on the Data page."))

        assert self.has_rows
        sampled = self.sampled
        table = self.table if sampled is None else sampled.weighted

        def prepare() -> Problem:
            earlier = self._encoded[1] if self._encoded and self._encoded[0] is table else None
            self._encoded = table, prepare_again(table, self.target, Options(**chosen), earlier)
            return self._encoded[1]

        return self.memo("problem", (self.stamp, repr(options), sampled), prepare)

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


def stem(source: Source) -> str:
    """Return a short name for a table: a file's without its endings, a folder's, or its own."""
    if table := source.reading.get("table"):
        return re.sub(r"[^\w-]+", "_", str(table).rpartition(".")[2]).strip("_") or "table"
    name = source.name
    if "/" in name:  # a folder, a pattern or a URL
        name = re.sub(r"[^/]*[*?[].*", "", name.partition("?")[0]).rstrip("/").rpartition("/")[2]
        name = re.sub(r".*@|:.*", "", name)
    return PurePath(name.removesuffix(".gz").replace("*", "")).stem.lstrip(".") or "table"


def _identity(source: LoadedFile) -> object:
    return source.digest, hash(tuple(source.columns))
