"""From a row per event, such as a diagnosis, to a row per case, such as a patient."""

import re
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from corrviz.bits import Ints
from corrviz.cells.facts import facts_of, with_facts
from corrviz.cells.items import holds_lists
from corrviz.cells.text import quote
from corrviz.cells.values import Categories, categories
from corrviz.encoding.frames import as_table
from corrviz.errors import CorrvizError, Mention, Message, suggest


@dataclass(frozen=True)
class Cases:
    """A table of cases, its column of ids, and the doubts about gathering it.

    If there were no outcomes, `rows` says which of the events' rows each column was taken from.
    """

    table: pd.DataFrame
    key: Any
    doubts: list[str]
    rows: dict[Any, Ints] | None


def gather(
    events: Any, *, by: str, item: str, outcomes: Any = None, outcomes_by: str | None = None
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
    cases = find_cases(events, by=by, item=item, outcomes=outcomes, outcomes_by=outcomes_by)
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


def find_cases(
    events: Any, *, by: str, item: str, outcomes: Any = None, outcomes_by: str | None = None
) -> Cases:
    """Do as `gather` does, but warn of nothing: the caller shows the doubts."""
    events = as_table(events)
    key, name = find_column(events, by, "by", "events"), find_column(events, item, "item", "events")
    if key == name:
        raise CorrvizError(Message(Mention("by"), " and ", Mention("item"), " must differ."))
    source, events = events, events.reset_index(drop=True)
    if (
        holds_lists(events[name]) or events[name].dtype == object
    ):  # an event may bring several items
        events = events.explode(name)
    ids, items, doubts = _ids(events[key]), categories(events[name]), []
    if not ids.keys:
        raise CorrvizError(f"No event has an id in the column {quote([str(key)])}.")
    if n_blank := int((ids.codes < 0).sum()):
        doubts.append(f"Events with an empty {quote([str(key)])} are left out ({n_blank:,}).")
    if outcomes is None:
        rows = _own_cells(events.drop(columns=name), ids, doubts)
        cases, owners = take_cells(source, rows), np.arange(len(ids.keys))
    else:
        source, rows = as_table(outcomes), None
        if name in source.columns:
            raise CorrvizError(f"The outcomes already have a column {name!r}. Rename one of them.")
        key = find_column(
            source, by if outcomes_by is None else outcomes_by, "outcomes_by", "outcomes"
        )
        cases, owners = source.copy(), _match(ids, _ids(source[key]), doubts)
    tags = _tags(ids, items)
    lists = [tags[owner].copy() if owner >= 0 else [] for owner in owners]
    cases[name] = pd.Series(lists, cases.index, object)
    facts = facts_of(source)
    facts = replace(facts, headers=None, doubts=facts.doubts + doubts)
    return Cases(with_facts(cases, facts), key, doubts, rows)


def _ids(column: pd.Series) -> Categories:
    """Read ids as text. A program that once held them as floats writes 7 as 7.0."""
    spelt = categories(column)
    keys = np.array([re.sub(r"^(\d+)\.0$", r"\1", key) for key in spelt.keys], object)
    codes, distinct = pd.factorize(keys)
    return Categories(np.append(codes, -1)[spelt.codes], list(distinct))


def _tags(ids: Categories, items: Categories) -> list[list[str]]:
    """Return the sorted, distinct items of each id."""
    ranks, names = pd.factorize(np.array(items.keys, object), sort=True)
    known = (ids.codes >= 0) & (items.codes >= 0)
    pairs = np.unique(ids.codes[known] * len(names) + ranks[items.codes[known]])
    owners, tags = np.divmod(pairs, max(1, len(names)))
    starts = np.searchsorted(owners, np.arange(len(ids.keys) + 1))
    listed = names[tags].tolist()
    return [listed[start:end] for start, end in pairwise(starts.tolist())]


def _own_cells(events: pd.DataFrame, ids: Categories, doubts: list[str]) -> dict[Any, Ints]:
    """Return, for each column with one value in every case, the label of a row with each case's.

    Blanks do not count: an order's own fields are often on its first line only.
    """
    if len(twice := events.columns[events.columns.duplicated()]):
        raise CorrvizError(f"The events have several columns named {twice[0]!r}. Rename them.")
    rows = np.flatnonzero(ids.codes >= 0)
    owners = ids.codes[rows]
    firsts = np.unique(owners, return_index=True)[1]
    steady = {}
    for name, column in events.items():
        codes, leaders = _ids(column).codes[rows], firsts.copy()
        filled = np.flatnonzero(codes >= 0)
        leaders[owners[filled]] = filled  # any of a case's will do
        if np.array_equal(codes[filled], codes[leaders][owners[filled]]):
            leaders = np.where(codes[firsts] >= 0, firsts, leaders)
            steady[name] = events.index.to_numpy()[rows[leaders]]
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
            f"Some ids are in several rows of the outcomes: {quote(repeated)}. Each row gets the "
            "case's tags. To search them, name the id in "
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
