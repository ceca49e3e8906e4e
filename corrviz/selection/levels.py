"""A column as numbered levels, and what each level would add to a formula.

Every way of choosing a condition on one column (a threshold, a range or a set) comes down to
choosing some of its levels, so all of them work on the same sums.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from corrviz.bits import Floats, Ints, Mask
from corrviz.encoding import ColumnPlan, Encoded
from corrviz.formula import ITEM_KINDS, Value
from corrviz.selection.candidate import Candidate


@dataclass(frozen=True, eq=False)
class Levels:
    """Row ``i`` is at level ``codes[i]``. Blanks are at one more level, `count`, after the others.

    Attributes
    ----------
    members
        For a column of categories, those that have conditions, which are its first levels.
    points
        For a column whose thresholds may move, its distinct values, which are its levels.
    cuts
        For any other ordered column, its thresholds. Cut ``i`` parts level ``i`` from the next.
    """

    codes: Ints
    count: int
    members: tuple[Value, ...] = ()
    points: Floats | None = None
    cuts: tuple[Value, ...] = ()

    @classmethod
    def of(cls, encoded: Encoded, plan: ColumnPlan) -> "Levels":
        """Return the levels of a column that has thresholds or `set_members`."""
        if members := set_members(plan):
            # The categories without a condition, and blanks, can never be listed in a set.
            place = {member: level for level, member in enumerate(members)}
            levels = [place.get(category, len(members)) for category in plan.categories]
            codes = np.array([*levels, len(members)])[encoded.codes(plan.name)]
            return cls(codes, len(members), members=members)
        numbers = encoded.numbers(plan.name)
        if plan.movable:
            points, codes = np.unique(numbers, return_inverse=True)  # NaN sorts last, and once
            points = points[~np.isnan(points)]
            return cls(codes, len(points), points=points)
        cuts = {encoded.point(plan.name, c.values[0]): c for c in plan.conditions if c.is_threshold}
        codes = np.where(np.isnan(numbers), len(cuts) + 1, np.searchsorted(sorted(cuts), numbers))
        return cls(codes, len(cuts) + 1, cuts=tuple(cuts[at].values[0] for at in sorted(cuts)))

    def sums(
        self, candidate: Candidate, position: int, amounts: Sequence[Floats] | Floats
    ) -> tuple[Floats, Floats]:
        """Add up some amounts, each with a value per row, over the rows where a formula is true.

        Returns the sums with the condition at `position` false on every row, and how making it
        true at each level changes them: arrays of (amounts,) and (amounts, levels + 1).
        """
        if_false = candidate.given(position, False)
        change = candidate.given(position, True).view(np.int8) - if_false
        rows = np.flatnonzero(change)
        codes, signs = self.codes[rows], change[rows]
        by_level = [np.bincount(codes, each[rows] * signs, self.count + 1) for each in amounts]
        return np.array([each @ if_false for each in amounts]), np.array(by_level, float)

    def rows(self, chosen: Sequence[int] | slice) -> Mask:
        """Return the rows at some levels."""
        is_chosen = np.zeros(self.count + 1, bool)
        is_chosen[chosen] = True
        return is_chosen[self.codes]


def is_ordered(plan: ColumnPlan) -> bool:
    """Tell whether a column's conditions are thresholds."""
    return plan.movable or plan.has_cuts


def set_members(plan: ColumnPlan) -> tuple[Value, ...]:
    """Return the categories that a column's sets may hold: none unless it has three or more."""
    if len(plan.categories) < 3 or plan.order or not plan.conditions[0].is_match:
        return ()
    matches = [condition.values for condition in plan.conditions if condition.is_match]
    # The encodings "bits" and "paper" have chosen their sets already.
    return () if max(map(len, matches)) > 1 else tuple(value for (value,) in matches)


def count_cuts(plan: ColumnPlan) -> int:
    """Return at most how many thresholds a column can have, and so how many ends of ranges."""
    if plan.movable or plan.kind in ITEM_KINDS:
        return plan.n_candidates * plan.movable
    return len({condition.values for condition in plan.conditions if condition.is_threshold})
