"""Columns that are one set of tags: ``dx1`` to ``dx20``, or a survey's column for each box."""

import re
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd

from corrviz.cells import values
from corrviz.cells.items import holds_lists
from corrviz.errors import CorrvizError, Mention, Message, suggest

# A stem and then a number, as in dx_1, or an option, as in "Transport [Bus]" or "Transport: Bus".
_NUMBERED = re.compile(r"(.*?[^\W\d_].*?)[ _.#-]*(\d+)|(.+?)(?: \[.+\]|(?: - |: ).+)", re.DOTALL)
# After such a stem the number says when or which, and pooling would lose that.
_OCCASION = re.compile(r"(?i)(.*[\W_])?(q|question|day|week|month|quarter|year|wave|period)")
_FEWEST_COLUMNS = 3
_FEWEST_CODES = (
    30  # fewer shared values are answers to separate questions, or letters of a sequence
)
_SAMPLE = 5000  # rows
_SHARED = 0.5  # of a column's filled cells, at least, hold a code that another column has too
_REPEATED = 0.1  # of the filled cells, at most, repeat a code of their own row


def find_pools(
    table: pd.DataFrame, given: Mapping[str, Sequence[str]], free: Callable[[str], bool]
) -> dict[str, tuple[str, ...]]:
    """Return the columns of each pool: those `given`, and those that the `free` columns show."""
    texts = [at for at, dtype in enumerate(table.dtypes.tolist()) if dtype.kind in "OU"]
    if not (texts or given):
        return {}
    labels = list(map(str, table.columns.tolist()))
    places = {name: at for at, name in enumerate(labels)}
    pools = {name: tuple(dict.fromkeys(map(str, sources))) for name, sources in given.items()}
    for name, sources in pools.items():
        if name in places or not sources:
            fault = f" must give {name!r} some columns, under a name that no column has."
            raise CorrvizError(Message(Mention("pool"), fault))
        if unknown := [source for source in sources if source not in places]:
            fault = f" names {unknown[0]!r}, which is not an input column. "
            raise CorrvizError(Message(Mention("pool"), fault, suggest(unknown[0], places)))
    taken = {source for sources in pools.values() for source in sources}
    by_stem: dict[str, dict[str, str | None]] = {}  # each name with its number
    for name in (labels[at] for at in texts):
        if (free(name) or name in taken) and (match := _NUMBERED.fullmatch(name)):
            by_stem.setdefault(match[1] or match[3], {})[name] = match[2]
    rows = slice(None, None, -(-len(table) // _SAMPLE) or 1)
    for stem, numbers in by_stem.items():
        if len(names := [name for name in numbers if name not in taken]) < _FEWEST_COLUMNS:
            continue
        # Slots count from the start, unlike years. The first may have a name of its own.
        are_slots = any(it and int(it) <= 2 for it in numbers.values())
        sample = table.iloc[rows, [places[name] for name in names]]
        if _is_pool(sample, are_slots=are_slots and not _OCCASION.fullmatch(stem)):
            pools[f"{stem} (pooled)" if stem in places or stem in pools else stem] = tuple(names)
    return pools


def _is_pool(sample: pd.DataFrame, *, are_slots: bool) -> bool:
    """Return whether the columns are ticked boxes, or slots that hold one set of codes."""
    columns = [column for _, column in sample.items()]
    if any(
        holds_lists(it) or (it.notna().any() and values.kind_of(it) != "category") for it in columns
    ):
        return False
    found = list(map(values.categories, columns))
    keys = pd.Index(sorted({key for each in found for key in each.keys}), dtype=object)
    codes = np.column_stack([np.append(keys.get_indexer(it.keys), -1)[it.codes] for it in found])
    is_filled = codes >= 0
    if all(len(each.keys) <= 1 for each in found):  # each box has a label of its own, or a blank
        return len(keys) == sum(len(each.keys) for each in found) > 1 and not is_filled.all(0).any()
    if (
        not are_slots
        or len(keys) < _FEWEST_CODES
        or np.median([key.count(" ") for key in keys]) > 4
    ):
        return False
    n_columns = np.bincount(np.concatenate([keys.get_indexer(it.keys) for it in found]))
    is_shared = is_filled & (n_columns[codes] > 1)
    in_order = np.sort(codes, axis=1)
    n_repeated = ((in_order[:, 1:] == in_order[:, :-1]) & (in_order[:, 1:] >= 0)).sum()
    are_shared = (is_shared.sum(axis=0) >= _SHARED * is_filled.sum(axis=0)).all()
    # Many thousands of codes seldom recur in a sample, but then the columns fill from the left.
    fills_up = not is_filled.all() and (is_filled[:, :-1] >= is_filled[:, 1:]).all()
    return bool(
        (are_shared or (fills_up and is_shared.any())) and n_repeated <= _REPEATED * is_filled.sum()
    )
