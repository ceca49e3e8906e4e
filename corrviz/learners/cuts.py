"""Move a formula's thresholds from the quantiles that the search saw to the best cuts."""

from dataclasses import replace

import numpy as np

from corrviz.bits import Floats, Mask, combine
from corrviz.encoding import Encoded, evaluate
from corrviz.formula import Formula


def best_cut(
    formula: Formula, place: int, encoded: Encoded, slope: Floats, curvature: Floats, penalty: float
) -> tuple[Formula, Mask]:
    """Return the formula and its truth with the threshold at `place` moved to its best cut.

    The best cut gives the largest second-order gain, for one score's `slope` and `curvature`.
    """
    condition = formula.conditions[place]
    values = encoded.numbers(condition.column)
    present = ~np.isnan(values)
    levels, level = np.unique(values[present], return_inverse=True)
    parts = evaluate(formula.conditions, encoded.inputs)

    def truth_if(above: Mask | bool) -> Mask:
        parts[place] = (present & (above == (condition.test == ">"))) != condition.negated
        return combine(formula.type, parts)

    # With every row above the cut, then with the rows passing below it a level at a time.
    start = truth_if(True)
    change = truth_if(False).astype(float) - start

    def along_cuts(amounts: Floats) -> Floats:
        return amounts @ start + np.cumsum(np.bincount(level, (amounts * change)[present]))[:-1]

    covered = along_cuts(curvature)
    gains = along_cuts(slope) ** 2 / (covered * (1 - covered / curvature.sum()) + penalty)
    cut = int(np.argmax(gains >= gains.max() * (1 - 1e-9)))
    conditions = list(formula.conditions)
    conditions[place] = encoded.recut(condition, levels[cut], levels[cut + 1])
    return replace(formula, parts=tuple(conditions)), truth_if(values > levels[cut])
