"""What the picture of all findings measures: whatever the question at hand tests."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from corrviz.record import Analysis, Figure, Finding
from corrviz.views import wording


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


def scale_of(found: Analysis, findings: Sequence[Finding]) -> Scale:
    """Return the estimates that the question of `found` calls for."""
    subject, zeros = findings[0].subject, [0.0] * len(findings)
    unit = " (points)" * subject.in_points
    if ratios := [finding.ratio for finding in findings if finding.ratio]:
        logs, title = list(map(_estimate, ratios)), f"{ratios[0].label} of {subject.outcome}"
        return Scale(title, logs, [], zeros, "No difference", _ratio_ticks(logs))
    if not (subject.is_plain or subject.sides):
        contrasts = [_estimate(finding.contrast) for finding in findings]
        what = subject.target if subject.positive is None else subject.outcome
        title = f"{subject.effect_name} of {what}{unit}"
        return Scale(title, contrasts, [], zeros, "No difference", {})
    inside, outside = ([_estimate(finding.sides[at]) for finding in findings] for at in (0, 1))
    title = wording.sides_are(found).removeprefix("the ")
    if subject.sides:
        return Scale(title + unit, inside, outside, zeros, "No effect", {})
    overall, name = [finding.subject.overall for finding in findings], "All rows"
    if len(found.subjects) == 1:
        name += f": {wording.rate(subject.overall, subject.positive)}"
    highest = np.nanmax([*overall, *(x for each in (*inside, *outside) for x in each[:3])])
    axis = {} if subject.positive is None else _percent_ticks(highest)
    return Scale("weighted " * subject.is_weighted + title, inside, outside, overall, name, axis)


def _estimate(figure: Figure) -> Estimate:
    """Place a figure: a ratio by its logarithm, so that halving is as far as doubling."""
    numbers, text = figure[:3], wording.figure(figure)
    if figure.unit == "ratio":
        value, low, high = (math.log(x) if 0 < x < math.inf else math.nan for x in numbers)
    else:
        value, low, high = (x * (100 if figure.unit == "points" else 1) for x in numbers)
    return Estimate(value, low, high, text)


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
