"""How large a finding is, as against how significant."""

import math
from typing import NamedTuple

from corrviz.bits import Mask
from corrviz.questions import Measures, Question
from corrviz.statistics.strata import Strata


class Size(NamedTuple):
    """The fields of `Finding` that have the same names."""

    effect: float
    effect_low: float
    effect_high: float
    lift: float
    recall: float
    rate_true_interval: tuple[float, float]
    rate_false_interval: tuple[float, float]
    adds: float | None
    details: dict[str, float]


def size_of(
    question: Question, truth: Mask, measures: Measures, earlier: Strata | None = None
) -> Size:
    """Return the size of a formula with these `measures`, and what it adds to `earlier` ones."""
    lift = measures.rate_true / question.overall if question.has_ratios else math.nan
    effect, low, high = question.effect(truth)
    return Size(
        effect,
        low,
        high,
        lift=lift,
        recall=min(lift * measures.support, 1.0) if measures.n_true else 0.0,
        rate_true_interval=question.rate_interval(truth),
        rate_false_interval=question.rate_interval(~truth),
        adds=question.effect(truth, earlier).value if earlier else None,
        details=question.details(truth),
    )
