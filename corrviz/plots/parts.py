"""What each condition adds to a finding."""

import pandas as pd
import plotly.graph_objects as go

from corrviz.discovery import wording
from corrviz.discovery.explain import Explanation, explain
from corrviz.discovery.result import Discovery
from corrviz.plots.ranking import SCORE_TITLES
from corrviz.plots.theme import MUTED, TYPE_COLOURS, empty, literal, styled


def contributions(found: Discovery, table: pd.DataFrame, name: str | None = None) -> go.Figure:
    """Return, for each condition of the finding `name` (default: the first), what it adds.

    One bar is the score that the formula loses without the condition, and the other is the
    condition's score alone. Both count in the direction of the finding's own score. `table` is
    the one given to `discover`.
    """
    return draw(explain(found, table, name))


def draw(explanation: Explanation) -> go.Figure:
    """Return `contributions` of a finding already explained."""
    finding, title = explanation.finding, SCORE_TITLES[explanation.score]
    formula = finding.formula
    if not formula.order:
        return empty("This formula has no conditions", x=title, height=260)
    sign = -1 if finding.score < 0 else 1
    without, alone = explanation.without(), explanation.alone()
    what = wording.outcome(explanation.target, finding.positive)
    lost = [sign * (finding.score - side.score) for side in without]
    figure = go.Figure()
    for name, lead, sides, lengths, colour in (
        ("Lost if dropped", "Without it", without, lost, TYPE_COLOURS[formula.type]),
        ("On its own", "Alone", alone, [sign * side.score for side in alone], MUTED),
    ):
        figure.add_bar(
            x=lengths,
            y=list(range(formula.order)),
            orientation="h",
            name=name,
            marker_color=colour,
            hovertext=[
                f"{literal(condition, 120)}<br>{lead}: {side.rows:,} rows, {literal(what)} "
                f"{literal(wording.rate(side.rate, finding.positive))}, score {side.score:.3f}"
                for condition, side in zip(formula.conditions, sides, strict=True)
            ],
            hoverinfo="text",
        )
    title = f"{title}{', sign reversed' if sign < 0 else ''} (formula: {abs(finding.score):.2f})"
    styled(figure, x=title, height=max(260, 100 + 28 * formula.order))
    return figure.update_layout(
        yaxis={
            "tickvals": list(range(formula.order)),
            "ticktext": [literal(condition, 38) for condition in formula.conditions],
            "autorange": "reversed",
            "showgrid": False,
            "zeroline": False,
        }
    )
