"""Conditions that are kept as lists of rows, so that memory follows the cells that are set."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from corrviz.bits import Floats, Ints
from corrviz.encoding.families import prefix_families
from corrviz.encoding.plan import ColumnPlan, require_room
from corrviz.encoding.read_column import Column
from corrviz.encoding.reader import ColumnReader
from corrviz.formula import Condition
from corrviz.search.task import RowLists

WIDE = 1000  # columns, from which a table's rare 0/1 columns are kept as lists
FEW_LISTS = 64  # so few conditions are kept as bits, whatever they come from
_RARE = 1 / 8  # of the rows
_CELLS_AT_ONCE = 4_000_000


def plan_items(column: Column, choice: str, cases: Floats | None) -> tuple[ColumnPlan, RowLists]:
    """Return a condition for each tag and family, or each word that recurs, and the rows of each.

    `cases` says how many each row stands for.
    """
    items, (starts, rows) = column.items, column.items.by_name
    counts = np.diff(starts)
    kept = counts < items.n_rows
    if column.kind == "words":
        kept &= (counts > 1) | (False if cases is None else cases[rows[starts[:-1]]] > 1)
    elif len(column.reader.sources) == 1:  # each code is a category of the source already
        kept[:] = False
    if groups := dict(column.reader.groups):  # a group takes in a tag of its own name
        kept &= np.array([name not in groups for name in items.names], bool)
    require_room(column.name, int(kept.sum()))
    names = [items.names[at] for at in np.flatnonzero(kept).tolist()]
    lists = [RowLists(_starts(counts[kept]), rows[np.repeat(kept, counts)])]
    families = prefix_families(items) if column.reader.prefixes else []
    for family in (*families, *(group for group, _ in column.reader.groups)):
        members = items.rows_of(column.members([family]))
        if 0 < len(members) < items.n_rows:
            names.append(family)
            lists.append(RowLists(np.array([0, len(members)]), members))
    conditions = tuple(Condition(column.name, column.kind, "has", (name,)) for name in names)
    what = "is free text with no word" if column.kind == "words" else "has no tag"
    reason = None if conditions else f"it {what} that some rows share and others lack"
    plan = ColumnPlan(
        column.name,
        column.kind,
        choice,
        conditions,
        reason,
        n_candidates=len(conditions),
        n_rare=len(conditions),
        reader=column.reader,
    )
    return plan, join_lists(lists)


def possible_flags(table: pd.DataFrame) -> Iterator[Any]:
    """Yield each column's cells as an array if they are plain or sparse numbers, and else None.

    They are taken many columns at a time, since making a Series costs more than reading a flag.
    """
    step = max(_CELLS_AT_ONCE // max(len(table), 1), 1)
    for start in range(0, table.shape[1], step):
        part, by_type = table.iloc[:, start : start + step], dict[Any, list[int]]()
        for at, dtype in enumerate(part.dtypes.tolist()):
            if isinstance(dtype, np.dtype | pd.SparseDtype) and dtype.kind in "biuf":
                by_type.setdefault(dtype, []).append(at)
        arrays: dict[int, Any] = {}
        for dtype, places in by_type.items():
            alike = part.iloc[:, places]
            if isinstance(dtype, np.dtype):
                arrays.update(zip(places, alike.to_numpy().T, strict=True))
            elif dtype.fill_value == 0:
                arrays.update(zip(places, (it.array for _, it in alike.items()), strict=True))
        yield from map(arrays.get, range(part.shape[1]))


def plan_rare_flag(
    name: str, cells: Any, choice: str, fitted: ColumnReader | None
) -> tuple[ColumnPlan, RowLists] | None:
    """Return the plan and rows of one of `possible_flags`, if it is 0 but for a few ones.

    This spares each of a very wide table's columns the general path, and a sparse one its zeros.
    """
    reader = ColumnReader(name, "boolean", blanks=False, any_case=True)
    if cells is None or fitted not in (None, reader):
        return None
    stored, places = cells, None
    if not isinstance(cells, np.ndarray):
        stored, places = cells.sp_values, cells.sp_index.to_int_index().indices
    rows = np.flatnonzero(stored)
    if not 0 < len(rows) <= _RARE * len(cells) or (stored[rows] != 1).any():
        return None
    condition = Condition(name, "boolean", "in", (True,))
    plan = ColumnPlan(
        name, "boolean", choice, (condition,), n_candidates=1, n_rare=1, reader=reader
    )
    rows = rows if places is None else places[rows]
    return plan, RowLists(np.array([0, len(rows)]), rows.astype(np.int32))


def rows_of_categories(column: Column, conditions: Sequence[Condition]) -> RowLists:
    """Return the rows of conditions that each match one category."""
    codes = column.codes([condition.values[0] for condition in conditions])
    rows = np.flatnonzero(codes >= 0)
    starts = _starts(np.bincount(codes[rows], minlength=len(conditions)))
    return RowLists(starts, rows[np.argsort(codes[rows], kind="stable")].astype(np.int32))


def join_lists(parts: Sequence[RowLists]) -> RowLists:
    """Return the lists of several columns as one."""
    counts = np.concatenate([part.starts[1:] - part.starts[:-1] for part in parts])
    return RowLists(_starts(counts), np.concatenate([part.rows for part in parts]))


def _starts(counts: Ints) -> Ints:
    return np.concatenate([[0], np.cumsum(counts)]).astype(np.int64)
