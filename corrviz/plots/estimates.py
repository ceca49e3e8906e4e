"""What the picture of all findings measures: whatever the question at hand tests."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from corrviz.discovery import wording
from corrviz.discovery.result import Discovery, Finding


class Estimate(NamedTuple):
    """A number with its 95% interval, in the units of the axis, and its text."""

    value: float
    low: float
    high: float
    text: str


class Scale(NamedTuple):
    """The estimates of some findings on one axis.

    Attributes
    ----------
    inside, outside
        For each finding, the estimate where it is true and where it is false. If one number
        compares the two sides, it is `inside`, and `outside` is empty.
    reference
        For each finding, what it is held against: the overall rate, or no effect.
    axis
        Properties of the Plotly axis, such as its ticks.
    """

    title: str
    inside: list[Estimate]
    outside: list[Estimate]
    reference: list[float]
    reference_name: str
    axis: dict[str, Any]


def scale_of(found: Discovery, findings: Sequence[Finding]) -> Scale:
    """Return the estimates that the question of `found` calls for."""
    first = findings[0]
    question, what = found.questions[first.positive], _measured(found, first)
    if question.is_plain:
        return _rates(found, findings, f"weighted {what}" if question.is_weighted else what)
    zeros = [0.0] * len(findings)
    if "hazard_ratio" in first.details:
        ratios = [_ratio(finding) for finding in findings]
        title = f"hazard ratio of {wording.outcome(found.target, first.positive)}"
        return Scale(title, ratios, [], zeros, "No difference", _ratio_ticks(ratios))
    unit = "" if first.positive is None else " (points)"
    if "effect_true" in first.details:
        inside, outside = (
            [_difference(finding, *_with_interval(finding, name)) for finding in findings]
            for name in ("effect_true", "effect_false")
        )
        title = f"effect of {found.options.treatment} on the {what}{unit}"
        return Scale(title, inside, outside, zeros, "No effect", {})
    differences = [_difference(f, f.effect, f.effect_low, f.effect_high) for f in findings]
    return Scale(f"{question.effect_name}{unit}", differences, [], zeros, "No difference", {})


def _measured(found: Discovery, finding: Finding) -> str:
    if len(found.questions) > 1:
        return f"rate of each class of {found.target}"
    what = wording.outcome(found.target, finding.positive)
    return what if finding.positive is None else f"rate of {what}"


def _rates(found: Discovery, findings: Sequence[Finding], title: str) -> Scale:
    inside, outside = [], []
    for f in findings:
        true, false = (wording.rate(rate, f.positive) for rate in (f.rate_true, f.rate_false))
        inside.append(Estimate(f.rate_true, *f.rate_true_interval, true))
        outside.append(Estimate(f.rate_false, *f.rate_false_interval, false))
    overall, positive = [found.overall[f.positive] for f in findings], findings[0].positive
    name = "All rows"
    if len(found.questions) == 1:
        name += f": {wording.rate(overall[0], positive)}"
    highest = np.nanmax([*overall, *(x for each in (*inside, *outside) for x in each[:3])])
    axis = {} if positive is None else _percent_ticks(highest)
    return Scale(title, inside, outside, overall, name, axis)


def _with_interval(finding: Finding, name: str) -> list[float]:
    return [finding.details[name + end] for end in ("", "_low", "_high")]


def _difference(finding: Finding, *estimate: float) -> Estimate:
    """Return a difference of means as it is, and one of rates in percentage points."""
    value, low, high = (x * (1 if finding.positive is None else 100) for x in estimate)
    shown = wording.number(value)
    if finding.positive is not None and abs(value) >= 0.1:
        shown = f"{value:.1f}"
    return Estimate(value, low, high, f"{'+' * (value > 0)}{shown}")


def _ratio(finding: Finding) -> Estimate:
    """Return a hazard ratio on a scale of logarithms, where halving is as far as doubling."""
    logs = (finding.effect, finding.effect_low, finding.effect_high)
    value, low, high = (x if math.isfinite(x) else math.nan for x in logs)
    ratio = finding.details["hazard_ratio"]
    return Estimate(value, low, high, "n/a" if math.isnan(ratio) else f"{ratio:.3g}×")


def _percent_ticks(highest: float) -> dict[str, Any]:
    """Return ticks from 0%, so that none stands in the margins below 0% and above 100%."""
    steps = (step * 10.0**power for power in range(-9, 0) for step in (1, 2, 5))
    step = next(step for step in steps if 6 * step >= highest)
    ticks = [at * step for at in range(8) if at * step <= 1 + 1e-9]
    return {"tickvals": ticks, "ticktext": [f"{100 * t:g}%" for t in ticks], "rangemode": "tozero"}


def _ratio_ticks(ratios: Sequence[Estimate]) -> dict[str, Any]:
    logs = [0.0, *(x for each in ratios for x in each[:3])]
    steps = (1, 2, 5) if np.nanmax(logs) - np.nanmin(logs) < 5 else (1,)
    ticks = [step * 10.0**power for power in range(-4, 5) for step in steps]
    return {"tickvals": np.log(ticks).tolist(), "ticktext": [f"{tick:g}×" for tick in ticks]}
