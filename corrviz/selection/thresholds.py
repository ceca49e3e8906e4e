"""Move a threshold from the few cuts that a search saw to the best of all cuts."""

from collections.abc import Callable, Sequence

import numpy as np

from corrviz.bits import Floats
from corrviz.encoding import ColumnPlan, Encoded
from corrviz.selection.candidate import Candidate
from corrviz.selection.levels import Levels
from corrviz.selection.sums import padded

_TIED = 1e-9  # gains this near, relatively, differ only by rounding, and the lowest cut wins


class Thresholds:
    """Finds best cuts in one encoded table, sorting each column once."""

    def __init__(self, encoded: Encoded) -> None:
        self.encoded = encoded
        self._levels: dict[str, Levels] = {}

    def levels(self, plan: ColumnPlan) -> Levels:
        """Return a column's levels."""
        if plan.name not in self._levels:
            self._levels[plan.name] = Levels.of(self.encoded, plan)
        return self._levels[plan.name]

    def movable(self, candidate: Candidate) -> list[int]:
        """Return the positions of the conditions whose thresholds may move."""
        conditions = enumerate(candidate.formula.conditions)
        return [at for at, c in conditions if c.is_threshold and self.encoded.plan(c).movable]

    def best_cut(
        self,
        candidate: Candidate,
        position: int,
        amounts: Sequence[Floats],
        gain: Callable[..., Floats],
    ) -> Candidate:
        """Return the candidate with one threshold at the cut of most `gain`.

        Up to three `amounts` each have a value per row. `gain` is given their sums over the rows
        that each cut makes true, and forbids a cut by minus infinity.
        """
        condition = candidate.formula.conditions[position]
        levels = self.levels(self.encoded.plan(condition))
        assert levels.points is not None
        base, by_level = levels.sums(candidate, position, padded(amounts))
        below = np.cumsum(by_level[:, :-1], axis=1)
        passing = below[:, -1:] - below[:, :-1] if condition.test == ">" else below[:, :-1]
        holding = by_level.sum(axis=1, keepdims=True) - passing if condition.negated else passing
        gains = gain(*(base[:, None] + holding)[: len(amounts)])
        if gains.max() == -np.inf:
            return candidate
        cut = int(np.argmax(gains >= gains.max() - _TIED * abs(gains.max())))
        passes = levels.rows(slice(cut + 1, -1) if condition.test == ">" else slice(cut + 1))
        moved = self.encoded.recut(condition, *levels.points[cut : cut + 2])
        return candidate.swapped(position, moved, passes != condition.negated)
