"""Which findings are combinations, which are single columns, and why, in plain words."""

import math
from collections.abc import Sequence

from corrviz.formula import Formula
from corrviz.record import Analysis, Expectation, Figure, Finding, Step, Subject
from corrviz.record.finding import Unit
from corrviz.views import gains, moves, wording

_MOST_PARTS = 6  # of a summary, whose rates a sentence lists
_MOST_NUMBERS = 8  # of findings, in the sentence on the whole list
_PREFERRED = 4  # times as far out must another cell be, to be quoted before the smaller side's
_MEANINGS = {
    "combination": (
        "a combination: its conditions act together",
        "combinations: their conditions act together",
    ),
    "any of these": ("an “any of these”", "“any of these”"),
    "column": ("a single column", "single columns"),
    "summary": ("a summary", "summaries"),
}


def name(finding: Finding) -> str:
    """Return a finding's kind in a word or two; empty if its selection tells none."""
    if finding.cause:
        return finding.cause
    if finding.kind == "combination" and finding.excess is None:
        return "any of these"
    return finding.kind or ""


def overview(found: Analysis) -> str | None:
    """Say which findings are of which kind, and say so if there is no combination."""
    if found.options.capacity:
        return gains.overview(found)
    if found.subjects[0].periods:
        return moves.overview(found)
    numbers: dict[str, list[str]] = {}
    for number, finding in enumerate(found, 1):
        numbers.setdefault(name(finding), []).append(str(number))
    said = ["No combination was found: nothing tells more than the columns do apart."] * (
        found.n_combinations == 0 and any(finding.significant for finding in found)
    )
    numbers.pop("", None)
    for kind, own in numbers.items():
        one, many = _MEANINGS[kind]
        if len(own) == 1:
            said.append(f"Finding {own[0]} is {one}.")
        else:
            which = (
                f"{len(own)} findings" if own[_MOST_NUMBERS:] else f"Findings {wording.listed(own)}"
            )
            said.append(f"{which} are {many}.")
    return " ".join(said) or None


def sentence(finding: Finding, found: Analysis) -> str | None:
    """Say what makes a finding one of its kind, with the figures that show it."""
    said = None
    if finding.cause:
        said = moves.sentence(finding)
    elif finding.excess:
        said = _excess(finding, finding.excess.cells)
    elif finding.kind == "combination":
        said = (
            "Any of these: its conditions are rare and do much the same, so one formula sums them "
            "up. It claims no more than its parts give."
        )
    elif finding.kind == "summary":
        said = "A summary: the best single rule, but its parts were not seen to act together."
        said += _parts(finding, found)
    elif finding.steps:
        said = _steps(finding)
    return " ".join(filter(None, [said, _hidden(finding)])) or None


def level(value: float, subject: Subject) -> str:
    """Return a cell's rate or mean, or under a treatment its effect."""
    if not subject.sides:
        return wording.rate(value, subject.positive)
    unit: Unit = "points" if subject.in_points else "difference"
    return wording.figure(Figure(value, math.nan, math.nan, unit, ""))


def adjusted(step: Step, subject: Subject) -> str:
    """Return a step's figure beside the other findings."""
    if subject.time:
        return wording.figure(Figure(step.adjusted, math.nan, math.nan, "ratio", ""))
    return level(step.adjusted, subject)


def is_adjustable(finding: Finding) -> bool:
    """Tell whether a column's steps have figures beside the other findings."""
    return all(math.isfinite(step.adjusted) for step in finding.steps)


def shows_adjusted(finding: Finding) -> bool:
    """Tell whether a column's steps are to be told by their adjusted figures."""
    return is_adjustable(finding) and (bool(finding.hidden_by) or not finding.subject.is_plain)


def rows_of(cell: Expectation, finding: Finding) -> str:
    """Say which rows one of a combination's cells is of."""
    conditions = finding.formula.conditions
    if not cell.answers:
        verb = "holds" if cell.n_met < 2 else "hold"
        return f"{cell.n_met or 'none'} of the {len(conditions)} conditions {verb}"
    pairs = zip(conditions, cell.answers, strict=True)
    return str(Formula("and", tuple(it if holds else ~it for it, holds in pairs)))


def _excess(finding: Finding, cells: Sequence[Expectation]) -> str:
    def misfit(cell: Expectation) -> float:
        on_smaller_side = cell.true == (finding.n_true <= finding.n_false)
        return cell.rows * (cell.rate - cell.expected) ** 2 * (_PREFERRED if on_smaller_side else 1)

    cell, subject = max(cells, key=misfit), finding.subject
    is_whole = cell.true and cell.rows == finding.n_true
    what = "the effect" if subject.sides else f"the {subject.measured}"
    given = f"which is {level(cell.expected, subject)}"
    if subject.positive is not None and not subject.sides and not 0 <= cell.expected <= 1:
        given = f"which add up to {'over 100%' if cell.expected > 1 else 'under 0%'}"
    return (
        f"A combination. Where {'it holds' if is_whole else rows_of(cell, finding)}, {what} is "
        f"{level(cell.rate, subject)}: {'more' if cell.rate > cell.expected else 'less'} than its "
        f"parts give, {given}."
    )


def _parts(finding: Finding, found: Analysis) -> str:
    # Only a leading finding is sure to have its breakdown in a saved analysis too.
    if not finding.subject.rates_matter or finding not in found.leading().values():
        return ""
    pairs = list(zip(finding.formula.conditions, found.explain(finding.name)[1].alone, strict=True))
    rates = [f"{wording.rate(it.rate, finding.positive)} where {part}" for part, it in pairs]
    more = [f"and {len(rates) - _MOST_PARTS} more"] * (len(rates) > _MOST_PARTS)
    return f" Alone: {'; '.join(rates[:_MOST_PARTS] + more)}."


def _steps(finding: Finding) -> str:
    subject = finding.subject
    if shows_adjusted(finding):
        what = "hazard ratio" if subject.time else subject.sides or subject.measured
        lead = f"One column. Other things equal, the {what} is"
        figures = [adjusted(step, subject) for step in finding.steps]
    elif subject.rates_matter:
        lead = f"One column. The {subject.measured} is"
        figures = [wording.rate(step.rate, subject.positive) for step in finding.steps]
    else:
        return "One column."
    pairs = zip(figures, finding.steps, strict=True)
    return f"{lead} {'; '.join(f'{figure} where {step.label}' for figure, step in pairs)}."


def _hidden(finding: Finding) -> str | None:
    if not finding.hidden_by:
        return None
    turns = (
        finding.subject.rates_matter
        and (finding.rate_true - finding.rate_false) * finding.effect < 0
    )
    return (
        f"The plain figures {'point the other way' if turns else 'hide it'}: the effect shows "
        f"only among rows that are alike in {wording.listed(finding.hidden_by)}."
    )
