"""What encoding decided for each column, and the bits that came of it."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import pandas as pd

from corrviz.bits import Floats, Words
from corrviz.cells import dates, values
from corrviz.encoding.thresholds import between
from corrviz.formula import Condition, Kind

Value = float | str | bool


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


@dataclass(frozen=True, eq=False)
class Encoded:
    """A table as bits: row ``i`` of `bits` holds the packed truth of ``conditions[i]``."""

    conditions: tuple[Condition, ...]
    bits: Words
    n_rows: int
    columns: tuple[ColumnPlan, ...]
    warnings: list[str]
    inputs: pd.DataFrame = field(repr=False)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {plan.name: position for position, plan in enumerate(self.columns)}

    def plan(self, condition: Condition) -> ColumnPlan:
        """Return the plan of the condition's column."""
        return self.columns[self._positions[condition.column]]

    def numbers(self, column: str) -> Floats:
        """Return a number or date column on its ordered scale, with NaN for missing."""
        position = self._positions[column]
        return values.read(self.inputs.iloc[:, position], self.columns[position].kind).values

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


def to_value(point: float, kind: Kind, timed: bool = False) -> Value:
    """Return a point on a column's scale as a condition holds it."""
    if kind == "date":
        return dates.to_text(point, with_time=timed)
    return bool(point) if kind == "boolean" else float(point) + 0.0


def to_point(value: Value, kind: Kind) -> float:
    """Undo `to_value`."""
    return dates.from_text(str(value)) if kind == "date" else float(value)
