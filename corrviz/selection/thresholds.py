"""Move a threshold from the few cuts that a search saw to the best of all cuts."""

from collections.abc import Callable, Sequence

import numpy as np

from corrviz.bits import Floats, Ints
from corrviz.encoding import Encoded
from corrviz.selection.candidate import Candidate

# From the sums of some amounts over the rows that each cut makes true, to how good each cut is.
Gain = Callable[..., Floats]
_TIED = 1e-9  # gains this near, relatively, differ only by rounding, and the lowest cut wins


class Thresholds:
    """Finds best cuts in one encoded table, sorting each column once."""

    def __init__(self, encoded: Encoded) -> None:
        self._encoded = encoded
        self._sorted: dict[str, tuple[Ints, Floats]] = {}

    def movable(self, candidate: Candidate) -> list[int]:
        """Return the positions of the conditions whose thresholds may move."""
        conditions = enumerate(candidate.formula.conditions)
        return [at for at, c in conditions if c.is_threshold and self._encoded.plan(c).movable]

    def best_cut(
        self, candidate: Candidate, position: int, amounts: Sequence[Floats], gain: Gain
    ) -> Candidate:
        """Return the candidate with one threshold at the cut of most `gain`.

        `amounts` each have a value per row. A gain of minus infinity forbids a cut.
        """
        condition = candidate.formula.conditions[position]
        rows, values = self._in_order(condition.column)
        # Start with the cut below every value; raising it past a row flips the condition there.
        holds = candidate.holds(position)
        holds[rows] = (condition.test == ">") != condition.negated
        lowest = candidate.swapped(position, condition, holds).truth
        change = (candidate.swapped(position, condition, ~holds).truth.view(np.int8) - lowest)[rows]
        cuts = np.flatnonzero(values[1:] > values[:-1])
        gains = gain(*(each @ lowest + np.cumsum(each[rows] * change)[cuts] for each in amounts))
        cut = cuts[np.argmax(gains >= gains.max() - _TIED * abs(gains.max()))]
        holds[rows[: cut + 1]] ^= True
        if gains.max() == -np.inf:
            return candidate
        moved = self._encoded.recut(condition, values[cut], values[cut + 1])
        return candidate.swapped(position, moved, holds)

    def _in_order(self, column: str) -> tuple[Ints, Floats]:
        """Return the rows that have a value, by value, and those values."""
        if column not in self._sorted:
            numbers = self._encoded.numbers(column)
            rows = np.argsort(numbers, kind="stable")[: np.count_nonzero(~np.isnan(numbers))]
            self._sorted[column] = rows, numbers[rows]
        return self._sorted[column]
