"""What encoding decided for each column, and the bits that came of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from corrviz import limits
from corrviz.bits import Floats, Ints, Mask, Words, pack_lists
from corrviz.cells.values import to_point, to_value
from corrviz.encoding.derived import derive
from corrviz.encoding.encoder import Encoder
from corrviz.encoding.read_column import Column
from corrviz.encoding.reader import ColumnReader
from corrviz.encoding.thresholds import between
from corrviz.errors import CorrvizError
from corrviz.formula import ITEM_KINDS, Condition, Kind, Value
from corrviz.search.task import RowLists

# Reasons for leaving a column out.
CONSTANT = "it is constant"
EMPTY = "it is empty"


def require_room(column: str, n_conditions: int, n_bytes: int = 0) -> None:
    """Refuse so many conditions, or so many bytes of their bits."""
    too_many = n_conditions > limits.MAX_CONDITIONS
    if too_many or n_bytes > limits.MAX_BITS_BYTES:
        gigabytes = limits.MAX_BITS_BYTES // 2**30
        limit = f"{limits.MAX_CONDITIONS:,} conditions" if too_many else f"{gigabytes} GB"
        raise CorrvizError(
            f"The encoding passes the limit of {limit} at column {column!r}. Exclude columns, or "
            "choose fewer cuts, such as 'quantiles:4'."
        )


@dataclass(frozen=True)
class Context:
    """What the planning of every column shares. Planning appends to `warnings` and `notes`."""

    negation: bool
    weights: Floats | None
    labels: Mask | None
    counts: Floats | None = None  # how many cases each row stands for
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def count(self, rows: Mask) -> int:
        """Return how many cases these rows stand for."""
        return int(np.count_nonzero(rows) if self.counts is None else self.counts[rows].sum())


@dataclass(frozen=True, eq=False)
class Settings:
    """All that decides the plans of a table's columns, apart from their cells.

    Attributes
    ----------
    shared, own
        What applies to every column; and, by name, what was said of single ones.
    supervised
        The columns that are cut by the target; None if that is the default.
    sources
        The columns from which others are derived.
    """

    context: Context
    shared: tuple[object, ...]
    own: dict[str, tuple[object, ...]]
    supervised: set[str] | None
    sources: set[str]

    def changed(self, earlier: "Settings") -> set[str] | None:
        """Return the columns that must be read again after `earlier`; None if all must."""
        now, then = self.context, earlier.context

        def same(*fields: str) -> bool:
            return all(np.array_equal(getattr(now, it), getattr(then, it)) for it in fields)

        if self.shared != earlier.shared or not same("negation", "weights", "counts"):
            return None
        named = self.own.keys() | earlier.own.keys()
        changed = {name for name in named if self.own.get(name) != earlier.own.get(name)}
        changed |= self.sources | earlier.sources
        if same("labels"):
            return changed
        return None if self.supervised is None else changed | self.supervised


@dataclass(frozen=True)
class ColumnPlan:
    """One column's conditions, or why it has none.

    Attributes
    ----------
    name, kind
        The column and how its cells are read. Nominal numbers keep the kind ``"number"``.
    choice
        The encoding asked for, in the spelling of `parse_choice`.
    reason
        Why the column is left out, or None.
    categories
        Every value seen, typed like a condition's values, if the conditions match categories.
    n_candidates
        How many conditions the column could have yielded, once the target is looked at.
    n_rare
        How many of the conditions, the last ones, are kept as lists of rows and not as bits.
    movable
        Whether a search may move the thresholds to any other cut.
    pair
        Two conditions that are each other's opposite in a column without blanks: those for its two
        values, or ``x > 0`` and ``x = 0`` for a small count.
    timed
        Whether a date column has times of day, which its thresholds then show.
    apart
        The values that stand apart from a number column's others, such as -9 or 999.
    reader
        How the column's cells are read, here and in any other table. None if they never were.
    warnings, notes
        Sentences on trouble with this column, and normal remarks on it.
    """

    name: str
    kind: Kind
    choice: str = "auto"
    conditions: tuple[Condition, ...] = ()
    reason: str | None = None
    categories: tuple[Value, ...] = ()
    n_candidates: int = 0
    n_rare: int = 0
    movable: bool = False
    pair: tuple[Condition, ...] = ()
    timed: bool = False
    apart: tuple[float, ...] = ()
    reader: ColumnReader | None = None
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @cached_property
    def places(self) -> dict[Condition, int]:
        """Where each of `conditions` is. A column of codes has thousands."""
        return {condition: at for at, condition in enumerate(self.conditions)}

    @property
    def order(self) -> tuple[str, ...]:
        """The categories from lowest to highest, if the conditions compare them by rank."""
        return self.reader.order if self.reader else ()

    @property
    def has_cuts(self) -> bool:
        """Whether the conditions include thresholds, which would stand first."""
        return any(condition.is_threshold for condition in self.conditions[:2])

    @property
    def is_ordered(self) -> bool:
        """Whether the conditions are thresholds."""
        return self.movable or self.has_cuts

    @cached_property
    def n_cuts(self) -> int:
        """At most how many thresholds the column can have, and so how many ends of ranges."""
        if self.movable or self.kind in ITEM_KINDS:
            return self.n_candidates * self.movable
        return len({condition.values for condition in self.conditions if condition.is_threshold})

    @cached_property
    def set_members(self) -> tuple[Value, ...]:
        """The categories that the column's sets may hold: none unless it has three or more."""
        if len(self.categories) < 3 or self.order or not self.conditions[0].is_match:
            return ()
        matches = [condition.values for condition in self.conditions if condition.is_match]
        # The encodings "bits" and "paper" have chosen their sets already.
        return () if max(map(len, matches)) > 1 else tuple(value for (value,) in matches)

    @property
    def scale(self) -> str:
        """What makes a threshold round: the kind, or ``"clock"`` for a duration."""
        return "clock" if self.reader and self.reader.clock else self.kind

    def threshold(self, low: float, high: float) -> Value:
        """Return the shortest value that parts two points of the column's scale."""
        if self.order:
            return self.order[int(low)]
        return to_value(between(low, high, self.scale), self.kind, self.timed)


@dataclass(frozen=True, eq=False)
class Encoded:
    """A table as conditions, with the rows on which each is true.

    Attributes
    ----------
    conditions
        First those that have a row in `bits`, then those that have a list in `rare`.
    bits
        Row ``i`` holds the packed truth of ``conditions[i]``.
    rare
        The true rows of tags, of words, and of a very wide table's rare 0/1 columns; or None.
    warnings, notes
        Sentences on trouble, and normal remarks on how columns were read.
    stopped
        Whether encoding was stopped, so that the last columns have no conditions.
    """

    conditions: tuple[Condition, ...]
    bits: Words
    n_rows: int
    columns: tuple[ColumnPlan, ...]
    warnings: list[str]
    inputs: pd.DataFrame = field(repr=False)
    settings: Settings = field(repr=False)
    notes: list[str] = field(default_factory=list)
    rare: RowLists | None = None
    stopped: bool = False
    _read: dict[str, Column] = field(default_factory=dict, init=False, repr=False)
    _codes: dict[str, Ints] = field(default_factory=dict, init=False, repr=False)
    _ranks: dict[str, tuple[Floats, Ints]] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def positions(self) -> dict[str, int]:
        """Each column's place in `columns`."""
        return {plan.name: position for position, plan in enumerate(self.columns)}

    @cached_property
    def offsets(self) -> Ints:
        """Row ``i`` says how many rows of `bits` and lists of `rare` precede column ``i``'s."""
        sizes = np.array([0] + [len(plan.conditions) for plan in self.columns])
        listed = np.array([0] + [plan.n_rare for plan in self.columns]) * (self.rare is not None)
        return np.column_stack([sizes - listed, listed]).cumsum(axis=0)

    @cached_property
    def encoder(self) -> Encoder:
        """What reads other tables, or some of this one's rows, as this one was read."""
        return Encoder(plan.reader for plan in self.columns if plan.reader)

    @property
    def one_pass(self) -> float:
        """What scoring every condition once reads: words of 64 rows, and the cells of lists."""
        return len(self.bits) * self.n_rows / 64 + (0 if self.rare is None else len(self.rare.rows))

    def plan(self, column: Condition | str) -> ColumnPlan:
        """Return the plan of a column, or of a condition's."""
        return self.columns[self.positions[column if isinstance(column, str) else column.column]]

    def holds(self, condition: Condition) -> Mask:
        """Return the rows on which any condition is true. Its column is read only once."""
        return self._column(condition.column).holds(condition)

    def packed(self, indices: Sequence[int] | Ints) -> Words:
        """Return a row of bits for each of these conditions, whether it is in `bits` or `rare`."""
        indices = np.asarray(indices, np.int64)
        if self.rare is None:
            return self.bits[indices]
        is_dense = indices < len(self.bits)
        words = np.empty((len(indices), self.bits.shape[1]), np.uint64)
        words[is_dense] = self.bits[indices[is_dense]]
        lists = indices[~is_dense] - len(self.bits)
        words[~is_dense] = pack_lists(self.rare.starts, self.rare.rows, lists, self.n_rows)
        return words

    def numbers(self, column: str) -> Floats:
        """Return a column of numbers, dates or ordered categories on its scale; NaN is missing.

        Codes that stand apart at one end share one point, so that no cut can fall among them.
        """
        points = self._column(column).points
        if not (apart := self.plan(column).apart):
            return points
        ordinary = np.nanmin(points[~np.isin(points, apart)])
        low = max((code for code in apart if code < ordinary), default=-np.inf)
        high = min((code for code in apart if code > ordinary), default=np.inf)
        return np.clip(points, low, high)

    def ranks(self, column: str) -> tuple[Floats, Ints]:
        """Return the distinct `numbers` in order, and each row's place among them; blanks last."""
        if column not in self._ranks:
            places, points = pd.factorize(self.numbers(column), sort=True)
            self._ranks[column] = points, np.where(places < 0, len(points), places).astype(np.int64)
        return self._ranks[column]

    def codes(self, column: str) -> Ints:
        """Return each row's position in its column's `ColumnPlan.categories`, or -1 if missing."""
        if column not in self._codes:
            self._codes[column] = self._column(column).codes(self.plan(column).categories)
        return self._codes[column]

    def point(self, column: str, value: Value) -> float:
        """Return where a threshold's value lies on the scale of `numbers`."""
        plan = self.plan(column)
        return plan.order.index(str(value)) if plan.order else to_point(value, plan.kind)

    def recut(self, condition: Condition, low: float, high: float) -> Condition:
        """Return the condition with its threshold moved to the shortest ``low <= t < high``."""
        return replace(condition, values=(self.plan(condition).threshold(low, high),))

    def span(self, column: str, low: Value, high: Value) -> Condition:
        """Return the condition ``low < x <= high``, as ``x = v`` if it takes in one code."""
        plan = self.plan(column)
        points = self._column(column).points if plan.apart else self.ranks(column)[0]
        inside = points[(points > self.point(column, low)) & (points <= self.point(column, high))]
        like = replace(plan.conditions[0], negated=False, order=(), test="missing", values=())
        if len(inside) and inside.min() == inside.max() and plan.scale not in ("date", "clock"):
            only = plan.order[int(inside[0])] if plan.order else to_value(inside[0], plan.kind)
            if plan.order or np.array_equal(points, points.round(), equal_nan=True):
                return replace(like, test="in", values=(only,))
        return replace(like, test="between", values=(low, high), order=plan.order)

    def cells(self, column: str) -> pd.Series:
        """Return the cells of any column that has a reader, a derived one too."""
        return self._column(column).series

    def keep(self, columns: Mapping[str, Column]) -> None:
        """Take over columns that are read already."""
        self._read.update(columns)

    def _column(self, name: str) -> Column:
        if name not in self._read:
            reader = self.encoder.readers[name]
            if reader.sources:
                series = derive(reader, list(map(self._column, reader.sources)))
            else:
                series = self.inputs.iloc[:, self.positions[name]]
            self._read[name] = Column(reader, series)
        return self._read[name]

    def opposite(self, condition: Condition) -> Condition | None:
        """Return the condition for a two-valued column's other value, which needs no NOT.

        Any NOT on `condition` is ignored: both ``sex = male`` and ``sex != male`` give
        ``sex = female``.
        """
        pair, plain = self.plan(condition).pair, replace(condition, negated=False)
        return pair[1 - pair.index(plain)] if plain in pair else None
