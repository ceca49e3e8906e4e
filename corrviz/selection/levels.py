"""A column as numbered levels, and what each level would add to a formula.

Every way of choosing a condition on one column (a threshold, a range or a set) comes down to
choosing some of its levels, so all of them work on the same sums.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from corrviz.bits import Floats, Ints, Mask
from corrviz.encoding import ColumnPlan, Encoded
from corrviz.formula import Value
from corrviz.selection.candidate import Candidate
from corrviz.selection.sums import change_sums, packed_sums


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
        if members := plan.set_members:
            # The categories without a condition, and blanks, can never be listed in a set.
            place = {member: level for level, member in enumerate(members)}
            levels = [place.get(category, len(members)) for category in plan.categories]
            codes = np.array([*levels, len(members)]).take(encoded.codes(plan.name))
            return cls(codes, len(members), members=members)
        points, ranks = encoded.ranks(plan.name)
        if plan.movable:
            return cls(ranks, len(points), points=points)
        cuts = {encoded.point(plan.name, c.values[0]): c for c in plan.conditions if c.is_threshold}
        codes = np.append(np.searchsorted(sorted(cuts), points), len(cuts) + 1).take(ranks)
        return cls(codes, len(cuts) + 1, cuts=tuple(cuts[at].values[0] for at in sorted(cuts)))

    def sums(self, candidate: Candidate, position: int, amounts: Floats) -> tuple[Floats, Floats]:
        """Add up some `padded` amounts over the rows where a formula is true.

        Returns the sums with the condition at `position` false on every row, and how making it
        true at each level changes them: arrays of (3,) and (3, levels + 1).
        """
        if_false, if_true = candidate.given(position, False), candidate.given(position, True)
        by_level = change_sums(if_false, if_true, self.codes, self.count + 1, amounts)
        return packed_sums(if_false[None], amounts)[:, 0], by_level

    def rows(self, chosen: Sequence[int] | slice) -> Mask:
        """Return the rows at some levels."""
        is_chosen = np.zeros(self.count + 1, bool)
        is_chosen[chosen] = True
        return is_chosen.take(self.codes)
