"""Which figures explain one finding. The dashboard and the report both show these."""

from collections.abc import Iterator
from typing import NamedTuple

import plotly.graph_objects as go

from corrviz.plots import cells, designs, kinds, moves, parts, split, strips, theme
from corrviz.record import Breakdown, Finding
from corrviz.record.breakdown import MOST_STRIPS
from corrviz.views.kinds import is_adjustable, shows_adjusted
from corrviz.views.parts import reads_by_part


class Panel(NamedTuple):
    """A figure with its title and how to read it. One that is not `wide` may share its row."""

    key: str
    title: str
    figure: go.Figure
    caption: str = ""
    wide: bool = True


def panels(finding: Finding, breakdown: Breakdown | None) -> Iterator[Panel]:
    """Yield a finding's figures, the most telling first. Some need no breakdown."""
    subject = finding.subject
    if finding.cause:
        yield Panel("periods", "In each period", moves.draw_periods(finding))
    if finding.layers and subject.rates_matter:
        caption = "The top pair is what shows on the face of it. Compare within each pair below it."
        title = f"Among rows that are alike in {finding.hidden_by[0]}"
        yield Panel("layers", title, kinds.draw_layers(finding), caption)
    if finding.excess:
        caption = "Where the two bars differ, the conditions act together."
        yield Panel("excess", "Against the separate effects", kinds.draw_excess(finding), caption)
    if finding.steps and (subject.rates_matter or shows_adjusted(finding)):
        caption = "“Other things equal” allows for the other findings." * is_adjustable(finding)
        yield Panel("steps", "Step by step", kinds.draw_steps(finding), caption)
    if breakdown is None:
        return
    if finding.kind == "summary" and subject.rates_matter:
        yield Panel("summary", "Each part alone", kinds.draw_summary(finding, breakdown))
    plain = list(_of_rows(finding, breakdown))
    if finding.kind == "combination" and not finding.excess:
        plain.sort(key=lambda panel: panel.key != "coverage")
    for panel in plain:
        yield panel._replace(figure=theme.with_caveat(panel.figure, finding))


def _of_rows(finding: Finding, breakdown: Breakdown) -> Iterator[Panel]:
    both, formula = (finding, breakdown), finding.formula
    if breakdown.arms:
        caption = "The gap between two bars is the treatment's effect on that side."
        yield Panel("arms", "Each arm on each side", designs.draw_arms(*both), caption, False)
    elif breakdown.curves:
        caption = "Kaplan-Meier curves, which allow for rows that were not watched to the end."
        caption = f"{caption} {finding.subject.caveat}".strip()
        yield Panel("survival", "Time to the event", designs.draw_survival(*both), caption)
    else:
        caption = finding.subject.caveat
        yield Panel("two_by_two", "How it splits the rows", split.draw(*both), caption, False)
    if formula.order > 1:
        yield Panel("contributions", "What each condition adds", parts.draw(*both), wide=False)
    if not finding.subject.rates_matter:
        return

    by_part, pale = reads_by_part(*both), f"Pale bars rest on fewer than {cells.FEW_ROWS} rows."
    if formula.counts is not None or (formula.order > cells.WHOLE_UP_TO and not by_part):
        yield Panel("tallies", "By how many conditions hold", cells.draw_tallies(*both), pale)
    if by_part and not formula.is_flat:
        caption = "A part with few rows of its own repeats what the others say."
        yield Panel("or_parts", "Each part", strips.draw_parts(*both), caption)
    if by_part:
        caption = "Each strip is coloured on the rows that meet that part."
        if len(breakdown.parts) > MOST_STRIPS:
            caption += f" The {MOST_STRIPS} largest of {len(breakdown.parts):,} are drawn."
        yield Panel("coverage", "Which rows it covers", strips.draw(*both), caption)
    if 1 < formula.order <= cells.WHOLE_UP_TO:
        caption = "Each bar is one combination of answers; the dots below it say which hold."
        yield Panel("truth_table", "Truth table", cells.draw(*both), f"{caption} {pale}")
