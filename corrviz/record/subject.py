"""What a list of findings is about, in the terms that a view needs."""

import math
from dataclasses import dataclass, field
from typing import Any

from corrviz.record.rules import Formula

_YES = {"yes", "y", "true", "t", "1"}


@dataclass(frozen=True)
class Subject:
    """One class of the target, in one arm: the question as it was resolved.

    Attributes
    ----------
    target, positive, arm
        The column; the class, or None for a numeric target; the treated arm, or under
        `compare` the cause, or None.
    outcome, other
        What a rate is of, such as "churn" or "mean price", and what the other rows are called.
    overall
        The target's rate or mean on all the rows.
    effect_name, in_points
        What a finding's `effect` is, and whether that is a difference of rates.
    arms
        The names of the control arm and of the treated one, such as "arm = coupon".
    periods
        The names of the two that are compared, the earlier first.
    time
        The column of time observed, if there is one.
    sides, ratio
        Which of a finding's `details` a view leads with, if not the plain rates: one with a
        ``_true`` and a ``_false`` side, or a ratio between the sides, such as ``"hazard_ratio"``.
    is_plain, is_weighted
        Whether the effect is the two rates' difference or ratio, and whether rows have weights.
    caveat
        What to say beside a picture of plain rates.
    within
        The rule that chose the rows, if they are only some of the table's.
    asked
        What `corrviz.assess` needs to ask the same of another table, as saved features hold it:
        the ``target``, the ``class``, the ``arm`` and the ``options``.
    """

    target: str = ""
    positive: Any = None
    arm: Any = None
    outcome: str = ""
    other: str = ""
    overall: float = math.nan
    effect_name: str = ""
    in_points: bool = False
    arms: tuple[str, str] | None = None
    periods: tuple[str, str] | None = None
    time: str = ""
    sides: str = ""
    ratio: str = ""
    is_plain: bool = True
    is_weighted: bool = False
    caveat: str = ""
    within: Formula | None = None
    asked: dict[str, Any] = field(default_factory=dict, hash=False)

    @property
    def key(self) -> tuple[Any, Any]:
        """What tells one list of findings from another."""
        return self.positive, self.arm

    @property
    def measured(self) -> str:
        """Such as "rate of churn" or "mean price"."""
        is_mean = self.positive is None and not self.ratio
        return self.outcome if is_mean else f"rate of {self.outcome}"

    @property
    def comparison(self) -> str:
        """Such as "arm = coupon against arm = control"; empty without arms."""
        return " against ".join(reversed(self.arms or ()))

    @property
    def rates_matter(self) -> bool:
        """Whether the plain rates bear on the question, as they do not across arms or times."""
        return not (self.sides or self.time or self.periods)


def label(value: object) -> str:
    """Return a target value as the table spells it."""
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def outcome(target: str, positive: object) -> str:
    """Name what a rate is of.

    >>> outcome("churn", "Yes"), outcome("class", "won"), outcome("price", None)
    ('churn', 'class = won', 'mean price')
    """
    if positive is None:
        return f"mean {target}"
    return target if label(positive).casefold() in _YES else f"{target} = {label(positive)}"
