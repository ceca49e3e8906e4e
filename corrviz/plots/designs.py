"""One finding of an experiment, or of a study of the time to an event."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from corrviz.discovery import wording
from corrviz.discovery.explain import Explanation, explain
from corrviz.discovery.result import Discovery
from corrviz.errors import CorrvizError, Mention, Message
from corrviz.plots import theme
from corrviz.plots.theme import ACCENT, MUTED, literal
from corrviz.questions.survival import Survival
from corrviz.questions.treatment import Treatment

_MOST_STEPS = 600  # of a curve; more than a screen can show


def survival(found: Discovery, table: Any = None, name: str | None = None) -> go.Figure:
    """Draw two Kaplan-Meier curves: of the rows where a finding is true, and of the others.

    Parameters
    ----------
    found : Discovery
        The result of `corrviz.discover` or `corrviz.assess` with `duration`.
    table : DataFrame, optional
        The table that was searched. By default, ``found.table``.
    name : str, optional
        The finding's name, such as ``"feature_2"``. By default, the first finding.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> import corrviz, pandas as pd
    >>> table = pd.DataFrame({"a": [1, 1, 0, 0], "months": [1, 2, 3, 4], "left": [1, 1, 1, 0]})
    >>> found = corrviz.assess(table, "left", corrviz.col("a") == 1, duration="months")
    >>> [curve.y for curve in survival(found).data]
    [(1.0, 0.5, 0.0), (1.0, 0.5, 0.5)]
    """
    return draw_survival(explain(found, table, name))


def arms(found: Discovery, table: Any = None, name: str | None = None) -> go.Figure:
    """Draw the target in each arm of an experiment, where a finding is true and where it is false.

    The gap between two bars is the treatment's effect on that side. Lines are 95% intervals.

    Parameters
    ----------
    found : Discovery
        The result of `corrviz.discover` or `corrviz.assess` with `treatment`.
    table : DataFrame, optional
        The table that was searched. By default, ``found.table``.
    name : str, optional
        The finding's name, such as ``"feature_2"``. By default, the first finding.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> import corrviz, pandas as pd
    >>> table = pd.DataFrame({"a": [0, 0, 1, 1] * 9, "drug": [0, 1] * 18, "y": [0, 0, 0, 1] * 9})
    >>> found = corrviz.assess(table, "y", corrviz.col("a") == 1, treatment="drug")
    >>> [bars.y for bars in arms(found).data]
    [(0.0, 0.0), (1.0, 0.0)]
    """
    return draw_arms(explain(found, table, name))


def draw_survival(explanation: Explanation) -> go.Figure:
    """Return `survival` of a finding already explained."""
    question, figure = explanation.question, go.Figure()
    if not isinstance(question, Survival):
        raise CorrvizError(
            Message("This figure needs findings made with ", Mention("duration"), ".")
        )
    for (name, rows), colour in zip(_sides(explanation).items(), (ACCENT, MUTED), strict=True):
        if rows.any():
            curve = question.curve(rows)
            kept = np.unique(np.linspace(0, len(curve.times) - 1, _MOST_STEPS).round().astype(int))
            times, shares = curve.times[kept].tolist(), curve.survival[kept].tolist()
            name += f" ({theme.counted(int(explanation.repeats[rows].sum()), 'row')})"
            theme.add_line(figure, times, shares, name, colour, line_shape="hv").data[-1].update(
                customdata=curve.at_risk[kept],
                hovertemplate="%{y:.1%} at %{x}, with %{customdata:,.0f} at risk<extra></extra>",
            )
    event = wording.outcome(explanation.target, explanation.finding.positive)
    theme.styled(figure, x=str(explanation.options.duration), height=300)
    title = literal(f"Share without {event}", 30)
    figure.update_yaxes(title_text=title, tickformat=".0%", range=[0, 1.02])
    return figure.update_layout(showlegend=True)


def draw_arms(explanation: Explanation) -> go.Figure:
    """Return `arms` of a finding already explained."""
    question, positive = explanation.question, explanation.finding.positive
    if not isinstance(question, Treatment):
        raise CorrvizError(
            Message("This figure needs findings made with ", Mention("treatment"), ".")
        )
    figure, sides = go.Figure(), _sides(explanation)
    for arm, treated, colour in zip(question.arms, (False, True), (MUTED, ACCENT), strict=True):
        cells = [rows & (question.treated == treated) for rows in sides.values()]
        groups = [explanation.group(rows) for rows in cells]
        rates = np.array([group.rate for group in groups])
        low, high = np.transpose([question.rate_interval(rows) for rows in cells])
        labels = [literal(wording.rate(group.rate, positive)) for group in groups]
        figure.add_bar(
            x=list(sides),
            y=rates.tolist(),
            name=literal(arm, 24),
            marker_color=theme.faded(colour, 0.55),
            error_y={"array": high - rates, "arrayminus": rates - low, "color": colour},
            hovertext=labels,
            customdata=[theme.counted(group.rows, "row") for group in groups],
            hovertemplate="%{hovertext} on %{customdata}",
        )
        # Annotations take the page's text colour, which text inside a bar does not.
        for side, label in enumerate(labels):
            middle = side + (0.2 if treated else -0.2)
            figure.add_annotation(x=middle, y=0, text=label, yanchor="bottom", showarrow=False)
    theme.styled(figure, height=300)
    title = literal(wording.outcome(explanation.target, positive), 28)
    return figure.update_yaxes(title_text=title, tickformat="" if positive is None else ".0%")


def _sides(explanation: Explanation) -> dict[str, np.ndarray]:
    return {"Where true": explanation.truth, "Otherwise": ~explanation.truth}
