"""Why a mean or a rate moved, in plain words, and as the steps of a waterfall."""

import math
from typing import NamedTuple

from corrviz.record import Analysis, Figure, Finding, Subject
from corrviz.record.finding import Unit
from corrviz.views import wording

_ROUNDING = 1e-9  # of the overall mean


class Step(NamedTuple):
    """One part of the move. `cause` is "rate", "mix", "shared" or "rest"."""

    label: str
    amount: float
    cause: str


def steps(found: Analysis, most: int) -> list[Step]:
    """Return the leading findings' contributions, then whatever else adds up to the move."""
    assert found.move and found.unexplained is not None
    own = [
        Step(f"{number}. {it.formula}", it.details["contribution"], it.arm)
        for number, it in enumerate(found, 1)
        if it.details["contribution"]
    ]
    if further := own[most:]:
        total = sum(step.amount for step in further)
        own[most:] = [Step(wording.counted(len(further), "more finding"), total, "rest")]
    shared = found.move.shared
    rest = Step("Other changes of mix", found.unexplained - shared, "rest")
    return [*own, Step("The move that all rows share", shared, "shared"), rest]


def change(value: float, subject: Subject) -> str:
    """Return a change in the target, such as "+3.2" or "-1.5 points"."""
    value *= abs(value) > _ROUNDING * abs(subject.overall)
    if subject.positive is not None and 0 < abs(value) < 0.01:
        return f"{100 * value:+z.2f} points"
    unit: Unit = "difference" if subject.positive is None else "points"
    return wording.figure(Figure(value, value, value, unit, ""))


def overview(found: Analysis) -> str | None:
    """Say how far the target moved, and how much of that is of each cause."""
    if (move := found.move) is None:
        return None
    subject, whole = found.subjects[0], move.after - move.before
    assert subject.periods
    ends = zip(move[:2], subject.periods, strict=True)
    first, last = (f"{wording.rate(end, subject.positive)} ({period})" for end, period in ends)
    said = f"The {subject.measured} went from {first} to {last}: {change(whole, subject)}."
    own = sum(it.details["contribution"] for it in found if it.cause == "rate")
    alike = f" ({move.ratio - 1:+.1%} each)" if move.ratio else ""
    parts = [f"{change(move.shared, subject)} is a move that all rows share{alike}"]
    if own:
        parts.append(f"{change(own, subject)} is what some segments moved beyond that")
    parts.append(f"{change(whole - move.shared - own, subject)} is a change in the mix of rows")
    said += f" Of that, {wording.listed(parts)}."
    is_uniform = not any(it.significant and it.cause == "rate" for it in found)
    if is_uniform and found.searched and not found.stopped:
        said += " As far as these rows can tell, like rows moved the same everywhere."
    return said


def sentence(finding: Finding) -> str:
    """Say why a segment is a cause of the move, and how much of the move it makes."""
    details, subject = finding.details, finding.subject
    amount = details.get("contribution", 0.0)
    adds = f" It makes {change(amount, subject)} of the move." * bool(amount)
    if finding.cause == "rate":
        if math.isnan(finding.effect):
            return "These rows' own move cannot be told from that of the others."
        way = "more" if finding.effect > 0 else "less"
        size = change(abs(finding.effect), subject).removeprefix("+")
        return f"Rate: like for like, these rows gained {size} {way} than the others.{adds}"
    shares = details["share_before"], details["share_after"]
    if not all(shares):
        what = "have vanished" if shares[0] else "are new" if shares[1] else "do not occur"
        return f"Mix: these rows {what}.{adds}"
    level = "above" if finding.rate_true > finding.rate_false else "below"
    lie = f", and they lie {level} the overall {subject.measured}" * bool(amount)
    way = "larger" if shares[1] > shares[0] else "smaller"
    return f"Mix: these rows are a {way} share than before{lie}.{adds}"
