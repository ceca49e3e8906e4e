"""What encoding decided for each column, and the bits that came of it."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import pandas as pd

from corrviz.bits import Floats, Words
from corrviz.cells.values import to_point as to_point
from corrviz.cells.values import to_value
from corrviz.encoding.encoder import Encoder
from corrviz.encoding.reader import Column, ColumnReader
from corrviz.encoding.thresholds import between
from corrviz.formula import Condition, Kind, Value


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
    movable
        Whether a search may move the thresholds to any other cut.
    pair
        The conditions for the two values of a two-valued text or number column without blanks.
    timed
        Whether a date column has times of day, which its thresholds then show.
    reader
        How the column's cells are read, here and in any other table. None if they never were.
    """

    name: str
    kind: Kind
    choice: str = "auto"
    conditions: tuple[Condition, ...] = ()
    reason: str | None = None
    categories: tuple[Value, ...] = ()
    n_candidates: int = 0
    movable: bool = False
    pair: tuple[Condition, ...] = ()
    timed: bool = False
    reader: ColumnReader | None = None


@dataclass(frozen=True, eq=False)
class Encoded:
    """A table as bits: row ``i`` of `bits` holds the packed truth of ``conditions[i]``."""

    conditions: tuple[Condition, ...]
    bits: Words
    n_rows: int
    columns: tuple[ColumnPlan, ...]
    warnings: list[str]
    inputs: pd.DataFrame = field(repr=False)
    _numbers: dict[str, Floats] = field(default_factory=dict, repr=False)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {plan.name: position for position, plan in enumerate(self.columns)}

    @cached_property
    def encoder(self) -> Encoder:
        """What reads other tables, or some of this one's rows, as this one was read."""
        return Encoder(plan.reader for plan in self.columns if plan.reader)

    def plan(self, condition: Condition) -> ColumnPlan:
        """Return the plan of the condition's column."""
        return self.columns[self._positions[condition.column]]

    def numbers(self, column: str) -> Floats:
        """Return a number or date column on its ordered scale, with NaN for missing."""
        position = self._positions[column]
        if column not in self._numbers:
            reader = self.encoder.readers[column]
            self._numbers[column] = Column(reader, self.inputs.iloc[:, position]).reading.values
        return self._numbers[column]

    def recut(self, condition: Condition, low: float, high: float) -> Condition:
        """Return the condition with its threshold moved to the shortest ``low <= t < high``."""
        threshold = between(low, high, condition.kind)
        timed = self.plan(condition).timed
        return replace(condition, values=(to_value(threshold, condition.kind, timed),))

    def opposite(self, condition: Condition) -> Condition | None:
        """Return the condition for a two-valued column's other value, which needs no NOT.

        Any NOT on `condition` is ignored: both ``sex = male`` and ``sex != male`` give
        ``sex = female``.
        """
        pair, plain = self.plan(condition).pair, replace(condition, negated=False)
        return pair[1 - pair.index(plain)] if plain in pair else None
