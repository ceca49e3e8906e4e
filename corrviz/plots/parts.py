"""What each condition adds to a finding."""

from typing import Any

import plotly.graph_objects as go

from corrviz.plots import theme
from corrviz.plots.ranking import SCORE_TITLES
from corrviz.plots.theme import MUTED, TYPE_COLOURS, literal
from corrviz.record import Analysis, Breakdown, Finding
from corrviz.views import wording


def contributions(found: Analysis, table: Any = None, name: str | None = None) -> go.Figure:
    """Draw what each condition adds to a finding.

    One bar is the score that the formula loses without the condition, and the other is the
    condition's score alone. Both count in the direction of the finding's own score. The score is
    the correlation (phi) under ``selection="standalone"``, which chooses conditions by it.

    The parameters and the result are as for `two_by_two`.

    Examples
    --------
    >>> import corrviz, pandas as pd
    >>> table = pd.DataFrame({"a": [0, 0, 1, 1] * 20, "b": [0, 1] * 40, "y": [0, 0, 0, 1] * 20})
    >>> figure = contributions(corrviz.discover(table, "y"))
    >>> [bars.name for bars in figure.data]
    ['Lost if dropped', 'On its own']
    """
    finding, breakdown = found.explain(name, table)
    return theme.with_caveat(draw(finding, breakdown), finding)


def draw(finding: Finding, breakdown: Breakdown) -> go.Figure:
    """Return `contributions` of a finding already explained."""
    formula, title = finding.formula, SCORE_TITLES[breakdown.score]
    if not formula.order:
        return theme.empty("This formula has no conditions", x=title, height=260)
    whole, without, alone = breakdown.whole, breakdown.without, breakdown.alone
    sign, what = -1 if whole < 0 else 1, finding.subject.outcome
    lost = [sign * (whole - side.score) for side in without]
    figure = go.Figure()
    for name, lead, sides, lengths, colour in (
        ("Lost if dropped", "Without it", without, lost, TYPE_COLOURS[formula.type]),
        ("On its own", "Alone", alone, [sign * side.score for side in alone], MUTED),
    ):
        hovers = [
            f"{literal(condition, 120)}<br>{lead}: {wording.counted(side.rows, 'row')}, "
            f"{literal(what)} {literal(wording.rate(side.rate, finding.positive))}, "
            f"score {side.score:z.3f}"
            for condition, side in zip(formula.conditions, sides, strict=True)
        ]
        rows = range(formula.order)
        theme.add_row_bars(figure, lengths, rows, name, colour, hovertext=hovers, hoverinfo="text")
    title = f"{title}{', sign reversed' if sign < 0 else ''}; whole formula {abs(whole):.2f}"
    theme.styled(figure, x=title, height=max(260, 100 + 28 * formula.order))
    return theme.label_rows(figure, [literal(condition, 38) for condition in formula.conditions])
