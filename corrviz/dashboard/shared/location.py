"""A table that stays where it lives, and what is fetched from it. Nothing here touches Streamlit.

All of it runs in a `Job`, on a connection of its own. So Stop ends no other job's query, and after
a lost connection there is nothing to do but try again.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd

from corrviz.bits import Mask
from corrviz.cells import values
from corrviz.dashboard.shared.jobs import Job
from corrviz.discovery.within import Segment
from corrviz.encoding import Encoder
from corrviz.encoding.frames import from_engine, most_collected
from corrviz.errors import CorrvizError
from corrviz.files.address import scheme_of, shown
from corrviz.files.parts import source_name
from corrviz.formula import Formula
from corrviz.lazy import LazyTable, Stopped
from corrviz.options import Options
from corrviz.questions.roles import DRAWN
from corrviz.sampled.draw import draw
from corrviz.sampled.run import rows_inside, sample_size_of
from corrviz.tables.databases import disconnect
from corrviz.tables.scan import database_kind, scan_table, without_sheet

FIRST_ROWS = 1000  # of a table that is too large to fetch, for its columns and its preview
_MOST_COUNTED = 10_000  # different values of a target


@dataclass(frozen=True, eq=False)
class SampledRows:
    """The rows of a large table that a search would draw, in which rare classes are whole.

    Attributes
    ----------
    weighted
        The rows. The column `DRAWN` says how many each stands for.
    is_even
        Some of them, among which each class has its true share.
    counted
        The target's values, with their rows in the whole table as `DRAWN`. None if it is a rule,
        or has very many.
    """

    weighted: pd.DataFrame
    is_even: Mask
    counted: pd.DataFrame | None

    @cached_property
    def even(self) -> pd.DataFrame:
        """A plain random sample, for what takes no weights."""
        return self.weighted[self.is_even].drop(columns=DRAWN).reset_index(drop=True)


@dataclass(frozen=True)
class Location:
    """A path, a pattern or a URL, with `scan_table`'s options. The `source` may hold a password."""

    source: str = field(repr=False)
    reading: dict[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        """What an analysis calls the source: no password, and none of the folders above it."""
        return source_name(self.source if scheme_of(self.source) else shown(self.source))

    @cached_property
    def has_files(self) -> bool:
        """Whether the table is in files, which can be read in several ways, and in no database."""
        try:
            return database_kind(self.source) is None
        except CorrvizError:  # it cannot be opened at all
            return False

    @contextmanager
    def connected(self, job: Job) -> Iterator[Any]:
        """Yield the lazy table, and then let go of its database.

        Findings refer to their table, and would keep its connection or its file's lock for hours.
        """

        def report(stage: str, done: float | None) -> None:
            if job.report(stage, done):
                raise Stopped("The reading was stopped.")

        report(f"Opening {self.name}", None)
        table = scan_table(self.source, progress=report, **without_sheet(self.source, self.reading))
        yield table
        if not job.stopping:  # else a query may still be using the connection
            disconnect(table)

    def fetch(self, job: Job) -> tuple[pd.DataFrame, int, LazyTable]:
        """Return all the rows if they are few, else the `FIRST_ROWS`; and how many there are.

        With them comes the table, which is disconnected and good only for its columns' types.
        """
        with self.connected(job) as native:
            table = _watched(LazyTable(native), job, "Counting the rows")
            n_rows, most = table.count(), most_collected(table)
            _watched(table, job, "Reading rows")
            if n_rows > most:
                return from_engine(table, table.head(min(FIRST_ROWS, most))), n_rows, table
            rows = table.collect()
            return from_engine(table, rows), len(rows), table

    def sample(self, job: Job, target: str, options: Options) -> SampledRows:
        """Draw a sample, and count the target's classes on all rows."""
        with self.connected(job) as native:
            table, counted = _watched(LazyTable(native), job, "Drawing a sample"), None
            rows = draw(table, target, options, sample_size_of(table, options)).table
            weights, has_target = rows[DRAWN].to_numpy(), np.ones(len(rows), bool)
            if target in table.labels:
                has_target = ~values.missing(rows[target])
                if rows[target].nunique() <= _MOST_COUNTED // 10:
                    counted = _count_values(_watched(table, job, "Counting the classes"), target)
        # Each row gets the least chance that any had. Those without a target are of no use anyway.
        chances = weights / weights[has_target].max(initial=1)
        return SampledRows(rows, np.random.default_rng(0).random(len(rows)) < chances, counted)

    def matching(self, job: Job, formula: Formula, encoder: Encoder, most: int) -> pd.DataFrame:
        """Return the first rows on which a formula is true."""
        with self.connected(job) as native:
            table = _watched(LazyTable(native), job, "Looking for the rows")
            return from_engine(table, rows_inside(table, Segment(formula, encoder)).head(most))


def _watched(table: LazyTable, job: Job, stage: str) -> LazyTable:
    table.tick = lambda: job.report(stage)
    return table


def _count_values(table: LazyTable, column: str) -> pd.DataFrame | None:
    counts = table.frame.group_by(table.labels[column]).agg(n=nw.len())
    found = table.fetch(counts.head(_MOST_COUNTED + 1)).rename_columns([column, DRAWN])
    return None if len(found) > _MOST_COUNTED else from_engine(table, found)
