"""Findings as cells of text, which the report and the dashboard both show."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from corrviz.discovery import wording
from corrviz.discovery.coverage import Coverage, name_stand_ins
from corrviz.discovery.result import Discovery, Finding
from corrviz.plots.estimates import scale_of

MOST_REMARKS = 3


class Remarks(NamedTuple):
    """Warnings or notes: the few to show at once, and if that is not all, every one in full."""

    brief: list[str]
    full: list[str]


def summarise(remarks: Sequence[str]) -> Remarks:
    """Return the first few remarks, each of them whole, since a remedy comes at its end."""
    return Remarks(list(remarks[:MOST_REMARKS]), list(remarks) if remarks[MOST_REMARKS:] else [])


def findings_table(found: Discovery) -> pd.DataFrame:
    """Return a row for each finding. A column that applies to none of them is left out."""
    table = pd.DataFrame(_row(found, number, finding) for number, finding in enumerate(found, 1))
    if not _has_lift(found):
        table = table.drop(columns=["Lift", "Recall"])
    return table.loc[:, (table != "").any()]


def _has_lift(found: Discovery) -> bool:
    """Tell whether lift and recall bear on the question: they ignore arms and time observed."""
    return found.options.treatment is None and found.options.duration is None


def findings_legend(found: Discovery) -> str:
    """Say what the columns of `findings_table` are, and which rows they are of."""
    first = found[0]
    what = "the class" if len(found.overall) > 1 else wording.outcome(found.target, first.positive)
    rates = f"the {what}" if first.positive is None else f"the rate of {what}"
    if found.options.treatment is not None:
        rates = f"how much {found.options.treatment} changes {rates}"
    elif not found.questions[first.positive].is_plain:
        rates += ", which is not what is tested"
    said = [f"“Where true” and “Otherwise” give {rates}.", wording.figures(found)]
    if _has_lift(found) and any(math.isfinite(finding.lift) for finding in found):
        measure, whole = ("mean", "the total") if first.positive is None else ("rate", "all cases")
        said.append(
            f"Lift is the group's {measure} over the overall {measure}, and recall its share of "
            f"{whole}."
        )
    if any(finding.adds is not None for finding in found):
        said.append("“Adds” is the effect beyond the findings above.")
    if any(math.isnan(finding.p_adjusted) for finding in found):
        said.append("A rule that was edited from a finding is not tested, and looks its best here.")
    if found.options.holdout:
        said.append("A confirmed finding holds on the rows kept aside too.")
    return " ".join(filter(None, said))


def _row(found: Discovery, number: int, finding: Finding) -> dict[str, object]:
    inside, outside = wording.sides(finding)
    held_out = "confirmed" if wording.confirmed(finding) else "not confirmed"
    return {
        "#": number,
        "Name": "" if finding.name == f"feature_{number}" else finding.name,
        "Class": wording.label(finding.positive) if len(found.overall) > 1 else "",
        "Finding": str(finding.formula),
        "Where true": inside,
        "Otherwise": outside,
        "Effect": wording.effect(finding, found),
        "Hazard ratio": _hazard_ratio(finding, found),
        "Medians": _medians(finding),
        "Lift": f"{finding.lift:.2f}×" if math.isfinite(finding.lift) else "",
        "Recall": wording.percent(finding.recall) if math.isfinite(finding.recall) else "",
        "Rows": finding.n_true,
        "Evidence": wording.verdict(finding),
        "Unseen rows": held_out if found.options.holdout else "",
        "Comes back": "" if finding.stability is None else wording.percent(finding.stability),
        "Adds": wording.adds(finding, found) or "",
    }


def _hazard_ratio(finding: Finding, found: Discovery) -> str:
    return "" if found.options.duration is None else scale_of(found, [finding]).inside[0].text


def _medians(finding: Finding) -> str:
    names = [name for name in ("median_true", "median_false") if name in finding.details]
    return " against ".join(wording.number(finding.details[name]) for name in names)


def parts_table(covered: Coverage) -> pd.DataFrame:
    """Return a row for each part of an OR."""
    positive = covered.explanation.finding.positive
    measure = "Mean" if positive is None else "Rate"
    table = pd.DataFrame(
        {
            "Part": str(part.rule),
            "Rows": part.rows,
            measure: wording.rate(part.rate, positive),
            "Only this": part.only_rows,
            f"{measure} there": wording.rate(part.only_rate, positive),
            "Stand-ins": name_stand_ins(part),
        }
        for part in covered.parts
    )
    return table.loc[:, (table != "").any()]


def parts_legend(covered: Coverage) -> str:
    """Say what the columns of `parts_table` are."""
    said = "“Only this” counts the rows that no other part covers."
    if any(part.stand_ins for part in covered.parts):
        said += (
            " A stand-in selects nearly the same rows. The larger the overlap, the less the data "
            "can tell which of the two matters."
        )
    return said


def stand_in_sentences(covered: Coverage) -> list[str]:
    """Name the stand-ins of a finding that gets no `parts_table`."""
    return [
        f"Much the same rows as “{part.rule}” also meet: {name_stand_ins(part)}."
        for part in covered.parts
        if part.stand_ins
    ]
