"""`discover` and `assess` on a lazy table: fetch it if it is small, and otherwise sample it."""

import math
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from corrviz.discovery.assessment import planned, run_assessment
from corrviz.discovery.monitor import Monitor
from corrviz.discovery.rows import Rows
from corrviz.discovery.run import run_search
from corrviz.discovery.same_question import look_inside
from corrviz.discovery.within import Segment
from corrviz.encoding.frames import collect, most_collected
from corrviz.errors import CorrvizError, Mention, Message
from corrviz.export.column_types import with_types
from corrviz.export.lazy import Translation
from corrviz.lazy import LazyTable, Stopped
from corrviz.options import Options
from corrviz.options.domains import Column
from corrviz.questions.asking import design_of
from corrviz.record import Analysis
from corrviz.sampled.census import Census
from corrviz.sampled.draw import Sample, draw

_DRAWN_SHARE = 0.4  # of the most rows that are fetched whole, unless `sample_size` is given
_MOST_FINDINGS = 200
_MARGIN = 3  # standard errors, by which a sample's rules stay within the capacity


def search_lazily(
    native: Any, target: Any, options: Options, given: dict[str, Any], within: Any, monitor: Monitor
) -> tuple[Analysis, Rows | Census]:
    """Return the analysis, and what its pictures are made from. `given` are the user's options."""
    table, segment, began = LazyTable(native), None, time.time()
    with _stage(table, monitor, "Drawing a sample"):
        if (rows := _whole(table, options)) is None:
            _check(options)
        if within is not None and rows is not None:
            segment, options = look_inside(rows, target, within, given)
        elif within is not None:  # a segment may be small, so it gets a sample of its own
            of_all = draw(table, target, options, sample_size_of(table, options), [within])
            segment, options = look_inside(of_all.table, target, within, given)
            rows = _whole(table := rows_inside(table, segment), options)
        if rows is None:
            sample = draw(table, target, options, sample_size_of(table, options))
    if rows is not None:
        analysis, problem = run_search(rows, target, options, monitor, segment)
        analysis = _typed(analysis, table, rows)
        return analysis, Rows(analysis, rows, problem)
    # Measuring takes about as long as drawing did, so the search leaves that much of the limit.
    census, now = Census(sample, monitor.stop), time.time()
    monitor.stop.deadline -= min(now - began, (monitor.stop.deadline - now) / 2)
    with _stage(sample.source, monitor, "Measuring the findings on all rows"):
        searched = _with_margin(options, sample)
        analysis, _ = run_search(sample.table, target, searched, monitor, segment, census.recount)
    analysis = census.mark(_with_capacity(analysis, options.capacity))
    return _typed(analysis, table, census.listed), census


def assess_lazily(
    native: Any, target: Any, formulas: Any, given: dict[str, Any], monitor: Monitor
) -> tuple[Analysis, Rows | Census]:
    """Return the analysis of some formulas, and what its pictures are made from."""
    table = LazyTable(native)
    options, segment, rules = planned(list(table.labels), target, formulas, given)
    with _stage(table, monitor, "Drawing a sample"):
        if (rows := _whole(table, options)) is None:
            _check(options)
            if segment is not None:
                rows = _whole(table := rows_inside(table, segment), options)
        if rows is None:
            sample = draw(table, target, options, sample_size_of(table, options), rules)
    if rows is not None:
        analysis, study = run_assessment(rows, target, formulas, given)
        analysis = _typed(analysis, table, rows)
        return analysis, Rows(analysis, rows, study)
    census = Census(sample, monitor.stop)
    with _stage(sample.source, monitor, "Measuring the rules on all rows"):
        analysis, _ = run_assessment(sample.table, target, formulas, given, census.recount)
    return _typed(census.mark(analysis), table, census.listed), census


def _typed(analysis: Analysis, table: LazyTable, cells: Mapping[str, pd.Series]) -> Analysis:
    """Let the features remember the table's types, which keep their SQL plain."""
    # The cells of a segment do not show how the other rows are spelt.
    encoder = with_types(analysis.encoder, table, cells if analysis.within is None else {})
    findings = (replace(it, encoder=encoder) for it in analysis)
    return replace(analysis, encoder=encoder, findings=tuple(findings))


def _whole(table: LazyTable, options: Options) -> pd.DataFrame | None:
    return collect(table, options.sample_size or most_collected(table))


def sample_size_of(table: LazyTable, options: Options) -> int:
    """Return how many rows to draw from a table that is too large to fetch."""
    return options.sample_size or int(most_collected(table) * _DRAWN_SHARE)


@contextmanager
def _stage(table: LazyTable, monitor: Monitor, stage: str) -> Iterator[None]:
    """Keep the caller posted during a table's queries, and let them be stopped."""
    table.tick = partial(monitor.tick, stage) if monitor.is_watched else None
    try:
        yield
    except Stopped:
        cause = monitor.stop.cause
        raise Stopped(f"{cause} before the rows had been read, so there are no findings.") from None


def _check(options: Options) -> None:
    """Refuse, before any long query, what cannot be done on a sample."""
    design_of(options)
    for name, option in Options.declared("question").items():
        if isinstance(option.domain, Column) and np.ndim(getattr(options, name)):
            fault = " cannot be given row by row for a table that is sampled. Name a column."
            raise CorrvizError(Message(Mention(name), fault))
    if options.top > _MOST_FINDINGS:
        fault = f" can be {_MOST_FINDINGS} at most for a table that is sampled, as each finding is "
        raise CorrvizError(Message(Mention("top"), fault, "measured on all its rows."))


def rows_inside(table: LazyTable, segment: Segment) -> LazyTable:
    """Return the rows of a segment."""
    asked = Translation(table, segment.encoder, segment.formula.conditions)
    with table.errors():
        rows = asked.frame.filter(asked.truth(segment.formula))
        return table.on(rows.select(*table.frame.columns))


def _with_margin(options: Options, sample: Sample) -> Options:
    """Lower a capacity, so that rules which keep to it in the sample do so on all rows."""
    if not (share := options.capacity):
        return options
    error = math.sqrt(share * (1 - share) / sample.effective_rows)
    return replace(options, capacity=max(share - _MARGIN * error, share / 2))


def _with_capacity(analysis: Analysis, capacity: float | None) -> Analysis:
    """Undo `_with_margin` in what an analysis remembers."""
    if not capacity:
        return analysis
    for subject in analysis.subjects:  # the findings' subjects share these dicts
        subject.asked["options"]["capacity"] = capacity
    return replace(analysis, options=replace(analysis.options, capacity=capacity))
