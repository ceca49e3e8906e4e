"""From a row per event, such as a diagnosis, to a row per case, such as a patient."""

import datetime as dt
import re
import warnings
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from itertools import pairwise
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from corrviz.bits import Floats, Ints
from corrviz.cells import values
from corrviz.cells.facts import facts_of, with_facts
from corrviz.cells.gathering import Gathering
from corrviz.cells.items import holds_lists, split_tags
from corrviz.cells.text import of_texts, quote, spell
from corrviz.cells.values import Categories
from corrviz.encoding.frames import as_table
from corrviz.errors import CorrvizError, Mention, Message, suggest
from corrviz.tables.event_times import days_before


@dataclass(frozen=True)
class Cases:
    """A table of cases, its column of ids, how it was gathered, and the doubts about that.

    If there were no outcomes, `rows` says which of the events' rows each column was taken from.
    """

    table: pd.DataFrame
    key: Any
    how: Gathering
    doubts: list[str]
    rows: dict[Any, Ints] | None


def gather(
    events: Any,
    *,
    by: str | None = None,
    item: str | None = None,
    outcomes: Any = None,
    outcomes_by: str | None = None,
    time: str | None = None,
    before: Any = None,
    windows: Iterable[int] | None = None,
    like: Any = None,
) -> pd.DataFrame:
    """Turn a row per event into a row per case, with the case's items as a column of tags.

    Parameters
    ----------
    events : pandas, polars or Arrow table
        A row for each event, such as a diagnosis or a purchase.
    by : str
        The column that says whose event it is, such as a patient's id.
    item : str
        The column that says what happened, such as a code.
    outcomes : pandas, polars or Arrow table, optional
        A row for each case, with the column `by` and the target. Ids are matched by their text, so
        7 matches ``"7"`` but not ``"007"``.
    outcomes_by : str, optional
        The name of the id in `outcomes`, if that is not `by`.
    time : str, optional
        The column that says when it happened: a date, or a number of days. It adds the columns
        ``n_events`` and ``days_since_last``.
    before : str or date, optional
        The cut-off: a column of the cases, or one date for all. Only earlier events count.
    windows : list of int, optional
        Numbers of days. Each adds a column such as ``code_30d``, with the items of that many days
        before the cut-off.
    like : features, an analysis or a model, optional
        Of a gathered table. The options that are not given here are those that it was made with.

    Returns
    -------
    pandas.DataFrame
        The rows and columns of `outcomes`, then a column named `item` with each case's distinct
        items as a sorted list of text. A case with no events has an empty list. Without
        `outcomes`, a row for each case in `events`, with the columns that never vary within one.
        A blank does not count as varying.

    Warns
    -----
    UserWarning
        For events that belong to no case, ids that are repeated or spelt in two ways, and columns
        that are left out. ``attrs["corrviz"]["doubts"]`` of the result has the same sentences.

    Raises
    ------
    CorrvizError
        If a column is missing, or no event belongs to any case.

    Examples
    --------
    >>> events = pd.DataFrame({"patient": [1, 2, 1], "code": ["I10", "E11", "E11"]})
    >>> outcomes = pd.DataFrame({"patient": [1, 2, 3], "readmitted": ["yes", "no", "no"]})
    >>> gather(events, by="patient", item="code", outcomes=outcomes)
       patient readmitted        code
    0        1        yes  [E11, I10]
    1        2         no       [E11]
    2        3         no          []
    """
    given = {"by": by, "item": item, "time": time, "before": before, "windows": windows}
    cases = find_cases(events, gathering_of(like, outcomes_by=outcomes_by, **given), outcomes)
    for doubt in cases.doubts:
        warnings.warn(doubt, stacklevel=2)
    return cases.table


def take_cells(table: pd.DataFrame, rows: Mapping[Any, Ints]) -> pd.DataFrame:
    """Return these columns, each with its own choice of rows."""
    return pd.DataFrame(
        {name: table[name].iloc[at].reset_index(drop=True) for name, at in rows.items()}
    )


def find_column(table: pd.DataFrame, name: object, option: str, what: str) -> Any:
    """Return the label of the one column called `name`. Failing that, its case may differ."""
    found = [label for label in table.columns if str(label) == str(name)]
    found = found or [it for it in table.columns if str(it).casefold() == str(name).casefold()]
    if len(found) == 1:
        return found[0]
    fault = "several columns. Rename them." if found else f"no column. {suggest(name, table)}"
    raise CorrvizError(Message(f"In the {what}, ", Mention(option, name), f" names {fault}"))


def gathering_of(like: Any = None, **given: Any) -> Gathering:
    """Check the options of `gather`, and fill in from `like` those that are None."""
    options = {name: value for name, value in given.items() if value is not None}
    if like is not None:
        encoder = getattr(getattr(like, "features_", like), "encoder", None)
        if (known := getattr(encoder, "gathering", None)) is None:
            fault = " must be features, an analysis or a model of a table that corrviz gathered."
            raise CorrvizError(Message(Mention("like"), fault))
        options = asdict(known) | options
    for name in ("by", "item"):
        if name not in options:
            raise CorrvizError(Message("Name a column of the events as ", Mention(name), "."))
    for name in ("before", "windows"):
        if options.get("time") is None and options.get(name) is not None and np.size(options[name]):
            raise CorrvizError(Message(Mention(name), " needs ", Mention("time"), "."))
    windows = options.get("windows", ())
    windows = list(windows) if isinstance(windows, Iterable) else [windows]
    if not all(isinstance(days, Integral) and int(days) > 0 for days in windows):
        raise CorrvizError(
            Message(Mention("windows"), " must be whole numbers of days, 1 or more.")
        )
    texts: dict[str, Any] = {n: spell(it) for n, it in options.items() if it is not None}
    return replace(Gathering(**texts), windows=tuple(dict.fromkeys(map(int, windows))))


def find_cases(events: Any, how: Gathering, outcomes: Any = None) -> Cases:
    """Do as `gather` does, but warn of nothing: the caller shows the doubts."""
    log = as_table(events)
    key, name = (
        find_column(log, how.by, "by", "events"),
        find_column(log, how.item, "item", "events"),
    )
    time = how.time and find_column(log, how.time, "time", "events")
    if key == name:
        raise CorrvizError(Message(Mention("by"), " and ", Mention("item"), " must differ."))
    how = replace(how, by=str(key), item=str(name), time=time and str(time))
    ids, doubts = _ids(log[key]), list[str]()
    if not ids.keys:
        raise CorrvizError(f"No event has an id in the column {quote([str(key)])}.")
    if n_blank := int((ids.codes < 0).sum()):
        doubts.append(f"Events with an empty {quote([str(key)])} are left out ({n_blank:,}).")
    if outcomes is None:
        own = log.drop(columns=[name, time] if time else name)
        source, rows = log, _own_cells(own, ids, doubts, blanks_vary=how.before is not None)
        cases, owners = take_cells(log, rows), np.arange(len(ids.keys))
    else:
        source, rows = as_table(outcomes), None
        key = find_column(source, how.outcomes_by or how.by, "outcomes_by", "outcomes")
        cases, owners = source.copy(), _match(ids, _ids(source[key]), doubts)
    if taken := [added for added in how.columns if added in map(str, cases.columns)]:
        raise CorrvizError(f"The cases already have a column {taken[0]!r}. Rename one of them.")
    facts = facts_of(source)
    cuts = None if how.before is None else _cut_offs(with_facts(cases, facts), how.before)
    pairs = _pairs(ids, owners)
    days = days_before(log[time], cuts, *pairs, doubts) if time else np.zeros(len(pairs[0]))
    if cuts is not None:
        pairs, days = (pairs[0][days > 0], pairs[1][days > 0]), days[days > 0]
    added: list[Any] = _tags(log[name], *pairs, days, how.windows, len(cases))
    if time:
        counts, latest = np.bincount(pairs[1], minlength=len(cases)), np.full(len(cases), np.nan)
        np.fmin.at(latest, pairs[1], days)
        is_open = cuts is not None and len(cuts) > 1 and values.missing(cuts)
        added += [np.where(is_open, np.nan, counts) if np.any(is_open) else counts, latest]
    for label, cells in zip([name, *how.columns[1:]], added, strict=True):
        cases[label] = pd.Series(cells, cases.index, object if isinstance(cells, list) else None)
    facts = replace(facts, headers=None, doubts=facts.doubts + doubts, gathering=asdict(how))
    return Cases(with_facts(cases, facts), key, how, doubts, rows)


def _cut_offs(cases: pd.DataFrame, before: str) -> pd.Series:
    """Return the column called `before`, or else that date or number as a column of one cell."""
    names = [str(name).casefold() for name in cases.columns]
    if before.casefold() not in names and not values.count_wordy(of_texts([before])):
        with suppress(ValueError):  # to keep a time zone
            return pd.Series([dt.datetime.fromisoformat(before) if "-" in before else before])
        return pd.Series([before])
    return cases[find_column(cases, before, "before", "cases")]


def _pairs(ids: Categories, owners: Ints) -> tuple[Ints, Ints]:
    """Return each event with each row of the cases that has its id, as two arrays of positions."""
    known = np.flatnonzero(owners >= 0)
    by_id = known[np.argsort(owners[known], kind="stable")]
    sizes = np.append(np.bincount(owners[known], minlength=len(ids.keys)), 0)  # the last for no id
    return _spread((np.cumsum(sizes) - sizes)[ids.codes], sizes[ids.codes], by_id)


def _spread(starts: Ints, sizes: Ints, listed: Ints) -> tuple[Ints, Ints]:
    """Pair each position with the `sizes` entries of `listed` from its `starts` on."""
    positions = np.repeat(np.arange(len(sizes)), sizes)
    shifts = starts - np.cumsum(sizes) + sizes
    return positions, listed[shifts[positions] + np.arange(len(positions))]


def _ids(column: pd.Series) -> Categories:
    """Read ids as text. A program that once held them as floats writes 7 as 7.0."""
    spelt = values.categories(column)
    keys = np.array([re.sub(r"^(\d+)\.0$", r"\1", key) for key in spelt.keys], object)
    codes, distinct = pd.factorize(keys)
    return Categories(np.append(codes, -1)[spelt.codes], list(distinct))


def _tags(
    column: pd.Series, events: Ints, cases: Ints, days: Floats, windows: Iterable[int], n_cases: int
) -> list[list[list[str]]]:
    """Return each case's sorted, distinct items: of all its events, then of each window's."""
    if holds_lists(column):  # an event may bring several items
        items = split_tags(column, None)
        sizes = np.bincount(items.rows, minlength=len(column))
        at, codes = _spread((np.cumsum(sizes) - sizes)[events], sizes[events], items.codes)
        names, cases, days = np.array(items.names, object), cases[at], days[at]
    else:
        spelt = values.categories(column)
        ranks, names = pd.factorize(np.array(spelt.keys, object), sort=True)
        codes = np.append(ranks, -1)[spelt.codes[events]]
    width = max(1, len(names))
    keys, columns = cases * width + codes, []
    for is_within in [np.ones(len(days), bool), *(days <= window for window in windows)]:
        chosen = np.sort(keys[(codes >= 0) & is_within])
        owners, tags = np.divmod(chosen[np.diff(chosen, prepend=-1) > 0], width)
        starts, listed = np.searchsorted(owners, np.arange(n_cases + 1)), names[tags].tolist()
        columns.append([listed[start:end] for start, end in pairwise(starts.tolist())])
    return columns


def _own_cells(
    events: pd.DataFrame, ids: Categories, doubts: list[str], *, blanks_vary: bool
) -> dict[Any, Ints]:
    """Return, for each column with one value in every case, a row that has each case's.

    Blanks need not count: an order's own fields are often on its first line only. But with a
    cut-off, the one filled cell might be a later event's.
    """
    if len(twice := events.columns[events.columns.duplicated()]):
        raise CorrvizError(f"The events have several columns named {twice[0]!r}. Rename them.")
    rows = np.flatnonzero(ids.codes >= 0)
    owners = ids.codes[rows]
    firsts = np.unique(owners, return_index=True)[1]
    steady = {}
    for name, column in events.items():
        codes, leaders = _ids(column).codes[rows], firsts.copy()
        filled = np.flatnonzero((codes >= 0) | blanks_vary)
        leaders[owners[filled]] = filled  # any of a case's will do
        if np.array_equal(codes[filled], codes[leaders][owners[filled]]):
            leaders = np.where(codes[firsts] >= 0, firsts, leaders)
            steady[name] = rows[leaders]
    if varying := [str(name) for name in events if name not in steady]:
        doubts.append(f"Columns that vary within a case are left out: {quote(varying, 6)}.")
    doubts += _respelt(ids.keys, ids.keys)
    return steady


def _match(ids: Categories, theirs: Categories, doubts: list[str]) -> Ints:
    """Return, for each row of the outcomes, the position of its id among the events', or -1."""
    found = pd.Index(ids.keys, object).get_indexer(pd.Index(theirs.keys, object))
    lost = np.setdiff1d(np.arange(len(ids.keys)), found)
    unmatched = [ids.keys[at] for at in lost]
    if len(lost) == len(ids.keys):
        raise CorrvizError(
            f"No event belongs to a case: the events have ids such as {quote(ids.keys[:3])}, and "
            f"the outcomes {quote(theirs.keys[:3]) or 'none'}. Spell them alike."
        )
    if unmatched:
        doubts.append(
            f"Events whose id is not among the outcomes are left out "
            f"({np.isin(ids.codes, lost).sum():,}): {quote(unmatched)}."
        )
        doubts += _respelt(unmatched, theirs.keys)
    n_blank, *uses = np.bincount(theirs.codes + 1).tolist()
    if repeated := [key for key, n in zip(theirs.keys, uses, strict=True) if n > 1]:
        said = (
            f"Some ids are in several rows of the outcomes: {quote(repeated)}. Each row gets its "
            "tags. To search them, name the id in "
        )
        doubts.append(Message(said, Mention("groups"), "."))
    if n_blank:
        doubts.append(f"Rows of the outcomes with no id get no tags ({n_blank:,}).")
    return np.append(found, -1)[theirs.codes]


def _respelt(keys: list[str], others: list[str]) -> list[str]:
    """Doubt the first id that differs from another only in case, punctuation or leading zeros."""

    def loose(key: str) -> str:
        return re.sub(r"(?<!\d)0+(?=\d)|[\W_]", "", key.casefold())

    spellings = {loose(other): other for other in others}
    for key in keys:
        if (other := spellings.get(loose(key), key)) != key:
            return [
                f"The ids {quote([key])} and {quote([other])} are taken for two cases. If they are "
                "one, spell them alike."
            ]
    return []
