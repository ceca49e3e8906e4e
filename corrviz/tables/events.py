"""From a row per event, such as a diagnosis, to a row per case, such as a patient."""

import re
import warnings
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from corrviz.bits import Ints
from corrviz.cells.text import quote
from corrviz.cells.values import Categories, categories
from corrviz.encoding.frames import Shared, as_table
from corrviz.errors import CorrvizError, Mention, Message, suggest


def gather(events: Any, *, by: str, item: str, outcomes: Any = None) -> pd.DataFrame:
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

    Returns
    -------
    pandas.DataFrame
        The rows and columns of `outcomes`, then a column named `item` with each case's distinct
        items as a sorted list of text. A case with no events has an empty list. Without
        `outcomes`, a row for each case in `events`, with the columns that never vary within one.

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
    cases, doubts = _gather(events, by, item, outcomes)
    for doubt in doubts:
        warnings.warn(doubt, stacklevel=2)
    return cases


def gather_cases(events: Any, *, by: str, item: str, outcomes: Any = None) -> pd.DataFrame:
    """Do as `gather` does, but warn of nothing: the caller shows the result's doubts."""
    return _gather(events, by, item, outcomes)[0]


def find_column(table: pd.DataFrame, name: object, option: str, what: str) -> Any:
    """Return the label of the one column called `name`. Failing that, its case may differ."""
    found = [label for label in table.columns if str(label) == str(name)]
    found = found or [it for it in table.columns if str(it).casefold() == str(name).casefold()]
    if len(found) == 1:
        return found[0]
    fault = "several columns. Rename them." if found else f"no column. {suggest(name, table)}"
    raise CorrvizError(Message(f"In the {what}, ", Mention(option, name), f" names {fault}"))


def _gather(events: Any, by: str, item: str, outcomes: Any) -> tuple[pd.DataFrame, list[str]]:
    events = as_table(events)
    key, name = find_column(events, by, "by", "events"), find_column(events, item, "item", "events")
    if key == name:
        raise CorrvizError(Message(Mention("by"), " and ", Mention("item"), " must differ."))
    if pd.api.types.is_object_dtype(events[name]):  # an event may bring a list of items
        events = events.explode(name)
    ids, items, doubts = _ids(events[key]), categories(events[name]), []
    if not ids.keys:
        raise CorrvizError(f"No event has an id in the column {quote([str(key)])}.")
    if n_blank := int((ids.codes < 0).sum()):
        doubts.append(f"Events with an empty {quote([str(key)])} are left out ({n_blank:,}).")
    if outcomes is None:
        source = events
        cases, owners = _own_cases(events.drop(columns=name), ids, doubts)
    else:
        source = as_table(outcomes)
        if name in source.columns:
            raise CorrvizError(f"The outcomes already have a column {name!r}. Rename one of them.")
        theirs = _ids(source[find_column(source, by, "by", "outcomes")])
        cases, owners = source.copy(), _match(ids, theirs, doubts)
    tags = _tags(ids, items)
    lists = [tags[owner].copy() if owner >= 0 else [] for owner in owners]
    cases[name] = pd.Series(lists, cases.index, object)
    about = source.attrs.get("corrviz", {})
    cases.attrs = {"corrviz": Shared(about, headers=None, doubts=about.get("doubts", []) + doubts)}
    return cases, doubts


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


def _own_cases(
    events: pd.DataFrame, ids: Categories, doubts: list[str]
) -> tuple[pd.DataFrame, Ints]:
    """Return each id's first row, in the columns that are the same in all its rows, and the ids."""
    rows = np.flatnonzero(ids.codes >= 0)
    owners, first = np.unique(ids.codes[rows], return_index=True)
    leaders = rows[first][ids.codes[rows]]
    cells = (_ids(column).codes for _, column in events.items())
    is_steady = np.array([np.array_equal(codes[rows], codes[leaders]) for codes in cells])
    if varying := list(map(str, events.columns[~is_steady])):
        doubts.append(f"Columns that vary within a case are left out: {quote(varying, 6)}.")
    doubts += _respelt(ids.keys, ids.keys)
    return events.iloc[rows[first], is_steady].reset_index(drop=True), owners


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
