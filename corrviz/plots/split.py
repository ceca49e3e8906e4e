"""The target where a finding is true and where it is false."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from corrviz.plots import theme
from corrviz.plots.theme import MUTED, literal
from corrviz.record import Analysis, Breakdown, Finding
from corrviz.views import wording

_SIDES = ["true", "false", "left open<br>by blanks"]


def two_by_two(found: Analysis, table: Any = None, name: str | None = None) -> go.Figure:
    """Draw a finding against the target: a 2x2 table, or box plots for a numeric target.

    Parameters
    ----------
    found : Discovery
        The result of `corrviz.discover` or `corrviz.assess`.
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
    >>> table = pd.DataFrame({"a": [0, 0, 1, 1] * 20, "b": [0, 1] * 40, "y": [0, 0, 0, 1] * 20})
    >>> figure = two_by_two(corrviz.discover(table, "y"))
    >>> figure.layout.annotations[0].text
    '<b>20</b> rows<br>100%'
    """
    finding, breakdown = found.explain(name, table)
    return theme.with_caveat(draw(finding, breakdown), finding)


def draw(finding: Finding, breakdown: Breakdown) -> go.Figure:
    """Return `two_by_two` of a finding already explained."""
    if finding.positive is None:
        return _boxes(finding, breakdown) if breakdown.boxes else _rates(finding)
    subject, sizes = finding.subject, (finding.n_true, finding.n_false)
    rates = finding.rate_true, finding.rate_false
    sides = breakdown.apart or list(zip(sizes, breakdown.cases, rates, strict=True))
    counts = np.array([[cases, rows - cases] for rows, cases, _ in sides])
    # Shares are weighted, as the finding's own rates are.
    shares = np.array([[rate, 1 - rate] for _, _, rate in sides])
    colour, positive = theme.look_of(finding.formula)[1], wording.label(finding.positive)
    figure = go.Figure(
        go.Heatmap(
            z=np.nan_to_num(shares),
            zmin=0,
            zmax=1,
            colorscale=[theme.faded(colour, 0.04), theme.faded(colour, 0.45)],
            showscale=False,
            xgap=4,
            ygap=4,
            hoverinfo="skip",
        )
    )
    for (row, column), rows in np.ndenumerate(counts):
        share = (
            f"<br>{literal(wording.percent(shares.item(row, column)))}" if counts[row].any() else ""
        )
        text = f"<b>{rows:,}</b> {'row' if rows == 1 else 'rows'}{share}"
        figure.add_annotation(x=column, y=row, text=text, showarrow=False, font_size=14)
    title = subject.target + " (percentages are weighted)" * subject.is_weighted
    theme.styled(figure, x=title, y="The formula is", height=260)
    ticks = [literal(positive, 24), literal(subject.other, 24)]
    figure.update_xaxes(tickvals=[0, 1], ticktext=ticks, showgrid=False, zeroline=False)
    return theme.label_rows(figure, _SIDES[: len(sides)]).update_layout(margin_t=10)


def _rates(finding: Finding) -> go.Figure:
    """Draw events per unit of exposure, with their intervals."""
    rates, low, high = np.array([side[:3] for side in finding.sides]).T
    colours = [theme.faded(it, 0.55) for it in (theme.look_of(finding.formula)[1], MUTED)]
    errors = {"array": high - rates, "arrayminus": rates - low, "color": MUTED}
    figure = theme.add_row_bars(go.Figure(), rates.tolist(), [0, 1], "", colours, error_x=errors)
    theme.styled(figure, x=finding.subject.measured, y="The formula is", height=260)
    sizes = zip(_SIDES, (finding.n_true, finding.n_false), strict=False)
    labels = [f"{side}<br>{wording.counted(rows, 'row')}" for side, rows in sizes]
    return theme.label_rows(figure, labels).update_layout(margin_t=10)


def _boxes(finding: Finding, breakdown: Breakdown) -> go.Figure:
    figure, colours = go.Figure(), (theme.look_of(finding.formula)[1], MUTED)
    for at, rows in enumerate((finding.n_true, finding.n_false)):
        if box := breakdown.boxes[at]:
            figure.add_box(
                y=[f"{_SIDES[at]}<br>{wording.counted(rows, 'row')}"],
                orientation="h",
                name=_SIDES[at],
                mean=[(finding.rate_true, finding.rate_false)[at]],
                marker_color=colours[at],
                **{name: [cut] for name, cut in box._asdict().items()},
            )
    title = f"{finding.subject.target} (whiskers at 5% and 95%; dashed: mean)"
    theme.styled(figure, x=title, y="The formula is", height=260)
    return figure.update_layout(showlegend=False, yaxis_autorange="reversed", margin_t=10)
