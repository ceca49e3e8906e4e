"""One finding of an experiment, or of a study of the time to an event."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from corrviz.plots import theme
from corrviz.plots.theme import ACCENT, MUTED, literal
from corrviz.record import Analysis, Breakdown, Finding
from corrviz.views import wording

_SIDES = "Where true", "Otherwise"


def survival(found: Analysis, table: Any = None, name: str | None = None) -> go.Figure:
    """Draw two Kaplan-Meier curves: of the rows where a finding is true, and of the others.

    The parameters and the result are as for `two_by_two`, but `found` needs a `duration`.

    Examples
    --------
    >>> import corrviz, pandas as pd
    >>> table = pd.DataFrame({"a": [1, 1, 0, 0], "months": [1, 2, 3, 4], "left": [1, 1, 1, 0]})
    >>> found = corrviz.assess(table, "left", corrviz.col("a") == 1, duration="months")
    >>> [curve.y for curve in survival(found).data]
    [(1.0, 0.5, 0.0), (1.0, 0.5, 0.5)]
    """
    finding, breakdown = found.explain(name, table)
    return theme.with_caveat(draw_survival(finding, breakdown), finding)


def arms(found: Analysis, table: Any = None, name: str | None = None) -> go.Figure:
    """Draw the target in each arm of an experiment, where a finding is true and where it is false.

    The gap between two bars is the treatment's effect on that side. Lines are 95% intervals.

    The parameters and the result are as for `two_by_two`, but `found` needs a `treatment`.

    Examples
    --------
    >>> import corrviz, pandas as pd
    >>> table = pd.DataFrame({"a": [0, 0, 1, 1] * 9, "drug": [0, 1] * 18, "y": [0, 0, 0, 1] * 9})
    >>> found = corrviz.assess(table, "y", corrviz.col("a") == 1, treatment="drug")
    >>> [bars.y for bars in arms(found).data]
    [(0.0, 0.0), (1.0, 0.0)]
    """
    finding, breakdown = found.explain(name, table)
    return theme.with_caveat(draw_arms(finding, breakdown), finding)


def draw_survival(finding: Finding, breakdown: Breakdown) -> go.Figure:
    """Return `survival` of a finding already explained."""
    if not breakdown.curves:
        raise theme.needs("duration")
    figure, sizes = go.Figure(), (finding.n_true, finding.n_false)
    for at, colour in enumerate((ACCENT, MUTED)):
        if curve := breakdown.curves[at]:
            name = f"{_SIDES[at]} ({wording.counted(sizes[at], 'row')})"
            theme.add_line(figure, curve.times, curve.survival, name, colour).data[-1].update(
                line_shape="hv",
                customdata=curve.at_risk,
                hovertemplate="%{y:.1%} at %{x}, with %{customdata:,.0f} at risk<extra></extra>",
            )
    theme.styled(figure, x=finding.subject.time, height=300)
    title = "<br>".join(["Share without", literal(finding.subject.outcome, 32)])
    figure.update_yaxes(title_text=title, tickformat=".0%", range=[0, 1.02])
    return figure.update_layout(showlegend=True)


def draw_arms(finding: Finding, breakdown: Breakdown) -> go.Figure:
    """Return `arms` of a finding already explained."""
    if not finding.subject.arms:
        raise theme.needs("treatment")
    figure, positive = go.Figure(), finding.positive
    for treated, (arm, groups) in enumerate(zip(finding.subject.arms, breakdown.arms, strict=True)):
        colour, (_, rates, low, high) = ACCENT if treated else MUTED, np.transpose(groups)
        labels = [literal(wording.rate(group.rate, positive)) for group in groups]
        figure.add_bar(
            x=_SIDES,
            y=rates.tolist(),
            name=literal(arm, 40),
            marker_color=theme.faded(colour, 0.55),
            error_y={"array": high - rates, "arrayminus": rates - low, "color": colour},
            hovertext=labels,
            customdata=[wording.counted(group.rows, "row") for group in groups],
            hovertemplate="%{hovertext} on %{customdata}",
        )
        # Annotations take the page's text colour, which text inside a bar does not.
        for side, label in enumerate(labels):
            middle = side + (0.2 if treated else -0.2)
            figure.add_annotation(x=middle, y=0, text=label, yanchor="bottom", showarrow=False)
    theme.styled(figure, height=300)
    title = literal(finding.subject.outcome, 28)
    return figure.update_yaxes(title_text=title, tickformat="" if positive is None else ".0%")
