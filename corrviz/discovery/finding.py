"""A formula with its evidence."""

import math
from dataclasses import dataclass, field
from typing import Any

from corrviz.formula import Formula
from corrviz.statistics.multiplicity import ALPHA


@dataclass(frozen=True)
class Finding:
    """A formula with its evidence. Counts are of rows; everything else is weighted.

    Attributes
    ----------
    name, formula
        Its column in every export, and the rule.
    positive
        The target value that the rates are of, or None for a numeric target, whose rates are means.
    score, phi
        The score asked for, and Pearson's correlation with the target.
    support, n_true, n_false
        The share of rows on which the formula is true, and the rows on each side.
    rate_true, rate_false, rate_true_interval, rate_false_interval
        The target's rate or mean on each side, and their 95% intervals.
    effect, effect_low, effect_high
        What `p_adjusted` tests, with its 95% interval: the difference in rates or means, unless
        the study's design asks for another. On the rows searched, the interval is optimistic.
    lift, recall
        `rate_true` over the overall rate, and the share of the outcome that falls on the true
        side. NaN for a numeric target that has negative values, and under `adjust_for`,
        `treatment` or `duration`.
    adds
        The effect beyond the findings above this one; None where none was allowed for.
    details
        The further figures of the study's design, such as medians or a hazard ratio.
    p_adjusted
        How easily the whole search finds as much by chance.
    proven
        Whether no formula of the encoding's conditions deserves this place more by its score.
    holdout_score, holdout_low, holdout_high, holdout_p
        With `holdout`, the score, its 95% interval and the test on the rows kept aside.
    stability
        With `bootstrap`, the share of resamples in which the finding's columns came back.

    Examples
    --------
    >>> import corrviz, pandas as pd
    >>> table = pd.DataFrame({"age": range(100), "ill": [0] * 60 + [1] * 40})
    >>> finding = corrviz.discover(table, "ill")[0]
    >>> str(finding.formula), finding.n_true, finding.effect, finding.lift
    ('age > 59', 40, 1.0, 2.5)
    """

    name: str
    formula: Formula
    positive: Any
    score: float
    support: float
    n_true: int
    n_false: int
    rate_true: float
    rate_false: float
    p_adjusted: float
    proven: bool
    holdout_score: float | None = None
    holdout_low: float | None = None
    holdout_high: float | None = None
    holdout_p: float | None = None
    stability: float | None = None
    phi: float = math.nan
    effect: float = math.nan
    effect_low: float = math.nan
    effect_high: float = math.nan
    lift: float = math.nan
    recall: float = math.nan
    rate_true_interval: tuple[float, float] = (math.nan, math.nan)
    rate_false_interval: tuple[float, float] = (math.nan, math.nan)
    adds: float | None = None
    details: dict[str, float] = field(default_factory=dict, hash=False)

    @property
    def significant(self) -> bool:
        """Whether chance is an unlikely explanation, allowing for the whole search."""
        return self.p_adjusted < ALPHA

    def __repr__(self) -> str:
        shown = "{:.4g}" if self.positive is None else "{:.1%}"
        true, false = map(shown.format, (self.rate_true, self.rate_false))
        return (
            f"<Finding {self.name}: {self.formula}; {true} against {false}, {self.n_true:,} rows, "
            f"p = {self.p_adjusted:.2g}>"
        )
