"""Conditions that are kept as lists of rows, so that memory follows the cells that are set."""

from collections.abc import Sequence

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


def plan_rare_flag(
    name: str, series: pd.Series, choice: str, fitted: ColumnReader | None
) -> tuple[ColumnPlan, RowLists] | None:
    """Return the plan and rows of a 0/1 column with no blanks and few ones; else None.

    This spares each of a very wide table's columns the general path, and a sparse one its zeros.
    """
    reader = ColumnReader(name, "boolean", blanks=False, any_case=True)
    cells = series.array
    if isinstance(cells, pd.arrays.SparseArray) and cells.fill_value == 0:
        stored, places = cells.sp_values, cells.sp_index.to_int_index().indices
    elif isinstance(series.dtype, np.dtype):
        stored, places = np.asarray(cells), None
    else:
        return None
    if stored.dtype.kind not in "biuf" or fitted not in (None, reader):
        return None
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
