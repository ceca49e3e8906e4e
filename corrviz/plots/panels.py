"""Which figures explain one finding. The dashboard and the report both show these."""

from typing import NamedTuple

import plotly.graph_objects as go

from corrviz.discovery.coverage import Coverage, is_union
from corrviz.discovery.explain import Explanation
from corrviz.plots import cells, designs, parts, split, strips

LONG_OR = 3  # parts; a shorter OR is told in full by its truth table


class Panel(NamedTuple):
    """A figure with its title and how to read it. One that is not `wide` may share its row."""

    key: str
    title: str
    figure: go.Figure
    caption: str = ""
    wide: bool = True


def reads_by_part(covered: Coverage) -> bool:
    """Tell whether a finding is an OR that is best read part by part, with the rate of each."""
    formula = covered.explanation.finding.formula
    is_long = len(covered.parts) >= LONG_OR or not formula.is_flat
    return is_union(formula) and is_long and _rates_matter(covered.explanation)


def panels(covered: Coverage) -> list[Panel]:
    """Return a finding's figures in the order to show them."""
    explanation = covered.explanation
    listed = [_sides(explanation)]
    if explanation.finding.formula.order > 1:
        adds = parts.draw(explanation)
        listed.append(Panel("contributions", "What each condition adds", adds, wide=False))
    return listed + (_by_rate(covered) if _rates_matter(explanation) else [])


def _rates_matter(explanation: Explanation) -> bool:
    """Tell whether the target's plain rate bears on the question, as it does not across arms."""
    return explanation.options.treatment is None and explanation.options.duration is None


def _sides(explanation: Explanation) -> Panel:
    options = explanation.options
    if options.treatment is not None:
        caption = "The gap between two bars is the treatment's effect on that side."
        return Panel(
            "arms", "Each arm on each side", designs.draw_arms(explanation), caption, False
        )
    if options.duration is not None:
        curves = designs.draw_survival(explanation)
        caption = "Kaplan-Meier curves, which allow for rows that were not watched to the end."
        return Panel("survival", "Time to the event", curves, caption)
    caption = ""
    if options.adjust_for:
        caption = f"These are plain rates, before allowing for {', '.join(options.adjust_for)}."
    return Panel("two_by_two", "How it splits the rows", split.draw(explanation), caption, False)


def _by_rate(covered: Coverage) -> list[Panel]:
    explanation, listed = covered.explanation, []
    formula, by_part = explanation.finding.formula, reads_by_part(covered)
    pale = f"Pale bars rest on fewer than {cells.FEW_ROWS} rows."
    if formula.counts is not None or (formula.order > cells.WHOLE_UP_TO and not by_part):
        tallies = cells.draw_tallies(explanation)
        listed.append(Panel("tallies", "By how many conditions hold", tallies, pale))
    if by_part and not formula.is_flat:
        caption = "A part with few rows of its own repeats what the others say."
        listed.append(Panel("or_parts", "Each part", strips.draw_parts(covered), caption))
    if by_part:
        caption = "Each strip is coloured on the rows that meet that part."
        if len(covered.parts) > strips.MOST_STRIPS:
            caption += f" The {strips.MOST_STRIPS} largest of {len(covered.parts):,} are drawn."
        listed.append(Panel("coverage", "Which rows it covers", strips.draw(covered), caption))
    if 1 < formula.order <= cells.WHOLE_UP_TO:
        caption = "Each bar is one combination of answers; the dots below it say which hold."
        table = cells.draw(explanation)
        listed.append(Panel("truth_table", "Truth table", table, f"{caption} {pale}"))
    return listed
