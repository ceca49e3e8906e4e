"""A formula with its evidence."""

import math
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from corrviz.encoding import Encoder
from corrviz.record.breakdown import Breakdown
from corrviz.record.kinds import Excess, Kind, Layer, Step
from corrviz.record.rules import Formula
from corrviz.record.subject import Subject
from corrviz.statistics.multiplicity import ALPHA

# A rate and a difference of rates; a mean and any other difference; a ratio.
Unit = Literal["rate", "points", "mean", "difference", "ratio"]


class Figure(NamedTuple):
    """A number with its 95% interval, its unit, and what it is of."""

    value: float
    low: float
    high: float
    unit: Unit
    label: str


@dataclass(frozen=True)
class Finding:
    """A formula with its evidence. Counts are of rows; everything else is weighted.

    Attributes
    ----------
    name, formula
        Its column in every export, and the rule.
    positive, arm
        The target value that the rates are of, or None for a numeric target, whose rates are means;
        and under `treatment`, the arm that is set against the control.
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
        The effect beyond the other findings, or under ``"diverse"`` beyond those above this one.
        None for the first.
    kind
        ``"combination"``, ``"column"`` or ``"summary"`` under the default selection; else None.
    steps
        A column's few bands or groups of categories, each with its rows and rate.
    excess
        What a combination has beyond its columns' separate effects. None for "any of these", which
        claims no excess.
    hidden_by, layers
        The columns beside which alone the effect shows, and the two sides within bands of the
        first. `effect` and `p_adjusted` then allow for those columns; the rates do not.
    details, sentence
        The further figures of the study's design, such as medians or a hazard ratio, and the same
        in words.
    p_adjusted
        How easily the whole search finds as much by chance.
    proven
        Whether no formula of the encoding's conditions deserves this place more by its score.
    holdout_score, holdout_low, holdout_high, holdout_p
        With `holdout`, the score, its 95% interval and the test on the rows kept aside.
    stability
        With `bootstrap`, the share of resamples in which the finding's columns came back.
    decided, about_blanks
        If blank cells leave the formula open on some rows, its figures on the others; and whether
        the effect, though significant on all rows, is gone there.
    before
        In `corrviz.assess`, the effect that the finding had in its search.
    subject, encoder
        What was asked, and how the columns were read, so that `corrviz.assess` can do the same.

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
    kind: Kind | None = None
    steps: tuple[Step, ...] = ()
    excess: Excess | None = None
    hidden_by: tuple[str, ...] = ()
    layers: tuple[Layer, ...] = ()
    details: dict[str, float] = field(default_factory=dict, hash=False)
    arm: Any = None
    sentence: str | None = None
    decided: "Finding | None" = None
    about_blanks: bool = False
    before: float | None = None
    breakdown: Breakdown | None = field(default=None, compare=False)
    # These two are the analysis's own, and are saved once with it.
    subject: Subject = field(default_factory=Subject, compare=False, metadata={"shared": True})
    encoder: Encoder = field(default_factory=Encoder, compare=False, metadata={"shared": True})

    @property
    def significant(self) -> bool:
        """Whether chance is an unlikely explanation, allowing for the whole search."""
        return self.p_adjusted < ALPHA

    @property
    def cause(self) -> str | None:
        """Under `compare`, whether the segment's own ``"rate"`` moved, or its share: ``"mix"``."""
        return self.arm if self.subject.periods else None

    @property
    def feature(self) -> Formula:
        """What its exported column asks: the formula, and the rule that it was found within."""
        within = self.subject.within
        return self.formula if within is None else within & self.formula

    @property
    def has_reversed(self) -> bool:
        """Whether the effect points the other way than it did in the search."""
        return self.before is not None and self.before * self.effect < 0

    @property
    def sides(self) -> tuple[Figure, Figure]:
        """What a view shows where the formula is true, and where it is false."""
        subject = self.subject
        if subject.sides:
            what = f"{subject.sides} of {subject.comparison} on the {subject.measured}"
            true, false = (f"{subject.sides}_{side}" for side in ("true", "false"))
            return self._detail(true, self._unit, what), self._detail(false, self._unit, what)
        unit: Unit = "mean" if self.positive is None else "rate"
        return (
            Figure(self.rate_true, *self.rate_true_interval, unit, subject.measured),
            Figure(self.rate_false, *self.rate_false_interval, unit, subject.measured),
        )

    @property
    def contrast(self) -> Figure:
        """`effect` with its interval."""
        name = self.subject.effect_name
        return Figure(self.effect, self.effect_low, self.effect_high, self._unit, name)

    @property
    def ratio(self) -> Figure | None:
        """The ratio between the two sides, such as the hazard ratio, if the question has one."""
        name = self.subject.ratio
        return self._detail(name, "ratio", name.replace("_", " ")) if name else None

    @property
    def _unit(self) -> Unit:
        return "points" if self.subject.in_points else "difference"

    def _detail(self, name: str, unit: Unit, label: str) -> Figure:
        value, low, high = (self.details[name + end] for end in ("", "_low", "_high"))
        return Figure(value, low, high, unit, label)

    def __repr__(self) -> str:
        spelt = {"rate": "{:.1%}", "mean": "{:.4g}", "points": "{:+.1%}", "difference": "{:+.4g}"}
        true, false = (spelt[side.unit].format(side.value) for side in self.sides)
        if self.sides[0].unit == "points":
            true, false = true.replace("%", " points"), false.removesuffix("%")
        said = f"{true} against {false}"
        if self.cause:
            unit, names = self.sides[0].unit, ("before", "after")
            if self.cause == "mix":
                unit, names = "rate", ("share_before", "share_after")
            ends = " to ".join(spelt[unit].format(self.details[name]) for name in names)
            said = f"{'share' if self.cause == 'mix' else self.subject.measured} {ends}"
        elif self.subject.sides:
            said = f"the {self.sides[0].label} is {true}, and {false} otherwise"
        elif ratio := self.ratio:
            said = f"{ratio.label} {ratio.value:.3g} for {self.subject.outcome}"
        if self.hidden_by:
            effect = spelt[self._unit].format(self.effect).replace("%", " points")
            said = f"{effect} allowing for {', '.join(self.hidden_by)}; on the face of it, {said}"
        return (
            f"<Finding {self.name}: {self.formula}; {said}, {self.n_true:,} rows, "
            f"p = {self.p_adjusted:.2g}>"
        )
