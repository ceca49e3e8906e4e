"""Put the columns' conditions and true rows together, some taken from an earlier encoding."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise, repeat

import numpy as np

from corrviz.bits import Words, pack_lists
from corrviz.encoding import sparse
from corrviz.encoding.plan import ColumnPlan, Encoded, Settings, require_room
from corrviz.formula import Condition
from corrviz.search.task import RowLists


class Assembly:
    """The plans so far, with the true rows of their conditions as bits or as lists."""

    def __init__(self, n_rows: int) -> None:
        self.n_rows = n_rows
        self.plans: list[ColumnPlan] = []
        self._dense: list[Condition] = []
        self._listed: list[Condition] = []
        self._bits: list[Words] = []
        self._lists: list[RowLists] = []

    @property
    def n_conditions(self) -> int:
        """How many conditions there are so far."""
        return len(self._dense) + len(self._listed)

    def add(
        self, plan: ColumnPlan, lists: RowLists | None = None, bits: Sequence[Words] = ()
    ) -> None:
        """Add a column, with the `bits` of its first conditions and the `lists` of the others."""
        if (reader := plan.reader) and (reader.sources or reader.clock or reader.groups):
            marked, pair = (
                tuple(map(reader.marked, each)) for each in (plan.conditions, plan.pair)
            )
            plan = replace(plan, conditions=marked, pair=pair)
        self._extend([plan], plan.conditions, bits, lists)

    def add_from(self, earlier: Encoded, start: int, stop: int) -> None:
        """Add ``earlier.columns[start:stop]`` as they were encoded there."""
        (first_bit, first_list), (end_bit, end_list) = earlier.offsets[[start, stop]].tolist()
        n_dense, lists = len(earlier.bits), None
        listed = earlier.conditions[n_dense + first_list : n_dense + end_list]
        if listed and earlier.rare is not None:
            starts = earlier.rare.starts[first_list : end_list + 1]
            lists = RowLists(starts - starts[0], earlier.rare.rows[starts[0] : starts[-1]])
        conditions = earlier.conditions[first_bit:end_bit] + listed
        bits = list(earlier.bits[first_bit:end_bit])
        self._extend(earlier.columns[start:stop], conditions, bits, lists)

    def _extend(
        self,
        plans: Sequence[ColumnPlan],
        conditions: Sequence[Condition],
        bits: Sequence[Words],
        lists: RowLists | None,
    ) -> None:
        self.plans += plans
        self._dense += conditions[: len(bits)]
        self._listed += conditions[len(bits) :]
        self._bits += bits
        if lists is not None:
            self._lists.append(lists)
        n_bytes = len(self._bits) * self._bits[0].nbytes if self._bits else 0
        require_room(plans[-1].name, self.n_conditions, n_bytes)

    def arranged(self) -> tuple[tuple[Condition, ...], Words, RowLists | None]:
        """Return the conditions, those with bits first, then their bits and their lists."""
        rows, conditions = self._bits, (*self._dense, *self._listed)
        lists = sparse.join_lists(self._lists) if self._listed else None
        if lists is not None and len(self._listed) <= sparse.FEW_LISTS:
            dense = iter(self._bits)
            packed = iter(pack_lists(*lists, np.arange(len(self._listed)), self.n_rows))
            rows = [
                next(dense if at < len(plan.conditions) - plan.n_rare else packed)
                for plan in self.plans
                for at in range(len(plan.conditions))
            ]
            conditions, lists = tuple(chain(*(plan.conditions for plan in self.plans))), None
        words = np.array(rows, np.uint64).reshape(len(rows), -(-self.n_rows // 64))
        return conditions, words, lists


def runs(
    names: Sequence[str], settings: Settings, earlier: Encoded | None
) -> Iterator[tuple[slice, int | None]]:
    """Cut the columns into runs, each with where `earlier` has it, or None if it must be read."""
    changed = None if earlier is None or earlier.stopped else settings.changed(earlier.settings)
    if earlier is None or changed is None or not names:
        yield slice(0, len(names)), None
        return
    places = earlier.positions
    if earlier.rare is None:  # the few lists were packed, and cannot be told from bits any more
        changed.update(plan.name for plan in earlier.columns if plan.n_rare)
    found = np.fromiter(map(places.get, names, repeat(-1)), np.int64, len(names))
    is_kept = (found >= 0) & ~np.isin(found, [places[it] for it in changed if it in places])
    shifts = np.where(is_kept, found - np.arange(len(names)), np.iinfo(np.int32).max)
    for start, stop in pairwise([0, *(np.flatnonzero(np.diff(shifts)) + 1).tolist(), len(names)]):
        yield slice(start, stop), int(found[start]) if is_kept[start] else None
