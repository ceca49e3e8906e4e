"""The target where a finding is true and where it is false."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from corrviz.discovery import wording
from corrviz.discovery.explain import Explanation, explain
from corrviz.discovery.result import Discovery
from corrviz.plots.theme import MUTED, TYPE_COLOURS, faded, literal, styled

_SIDES = ["true", "false"]


def two_by_two(found: Discovery, table: pd.DataFrame, name: str | None = None) -> go.Figure:
    """Return the 2x2 table of the finding `name` (default: the first) against the target.

    `table` is the one given to `discover`. A numeric target gets two box plots instead.
    """
    return draw(explain(found, table, name))


def draw(explanation: Explanation) -> go.Figure:
    """Return `two_by_two` of a finding already explained."""
    finding = explanation.finding
    if finding.positive is None:
        return _boxes(explanation)
    counts = np.array(explanation.two_by_two())
    # Shares are weighted, as the finding's own rates are.
    shares = np.array([[rate, 1 - rate] for rate in (finding.rate_true, finding.rate_false)])
    colour, positive = TYPE_COLOURS[finding.formula.type], wording.label(finding.positive)
    figure = go.Figure(
        go.Heatmap(
            z=np.nan_to_num(shares),
            y=_SIDES,
            zmin=0,
            zmax=1,
            colorscale=[faded(colour, 0.04), faded(colour, 0.45)],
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
        text = f"<b>{rows:,}</b> rows{share}"
        figure.add_annotation(x=column, y=row, text=text, showarrow=False, font_size=15)
    styled(figure, x=explanation.target, y="The formula is", height=260)
    other = f"not {positive}" if explanation.other is None else wording.label(explanation.other)
    ticks = [literal(positive, 24), literal(other, 24)]
    bare = {"showgrid": False, "zeroline": False}
    return figure.update_layout(
        xaxis={"tickvals": [0, 1], "ticktext": ticks, **bare},
        yaxis={"type": "category", "autorange": "reversed", **bare},
        margin_t=10,
    )


def _boxes(explanation: Explanation) -> go.Figure:
    figure, truth = go.Figure(), explanation.truth
    colours = TYPE_COLOURS[explanation.finding.formula.type], MUTED
    for side, rows, colour in zip(_SIDES, (truth, ~truth), colours, strict=True):
        if rows.any():
            values, mass = explanation.values[rows], explanation.mass[rows]
            cuts = np.quantile(
                values, [0.05, 0.25, 0.5, 0.75, 0.95], weights=mass, method="inverted_cdf"
            )
            names = ("lowerfence", "q1", "median", "q3", "upperfence")
            figure.add_box(
                y=[f"{side}<br>{rows.sum():,} rows"],
                orientation="h",
                name=side,
                mean=[np.average(values, weights=mass)],
                marker_color=colour,
                **{name: [cut] for name, cut in zip(names, cuts, strict=True)},
            )
    title = f"{explanation.target} (whiskers at 5% and 95%; dashed: mean)"
    styled(figure, x=title, y="The formula is", height=260)
    return figure.update_layout(showlegend=False, yaxis_autorange="reversed", margin_t=10)
