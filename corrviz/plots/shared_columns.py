"""Which findings use which columns."""

from collections import Counter

import plotly.graph_objects as go

from corrviz.discovery.result import Discovery
from corrviz.formula import TYPES
from corrviz.plots.theme import TYPE_COLOURS, empty, literal, styled

MOST_COLUMNS = 48


def overlap(found: Discovery, *, most: int = 30) -> go.Figure:
    """Return a matrix of the first `most` findings by the columns they use, most used first."""
    shown = found.findings[:most]
    uses = Counter(column for finding in shown for column in finding.formula.columns)
    if not uses:
        return empty("No finding uses a column", x="Column", y="Finding")
    places = {column: at for at, (column, _) in enumerate(uses.most_common(MOST_COLUMNS))}
    figure = go.Figure()
    for type in TYPES:
        marks = [
            (places[column], rank, [c for c in finding.formula.conditions if c.column == column])
            for rank, finding in enumerate(shown, 1)
            if finding.formula.type == type
            for column in finding.formula.columns
            if column in places
        ]
        if marks:
            x, y, conditions = zip(*marks, strict=True)
            figure.add_scatter(
                x=x,
                y=y,
                mode="markers",
                name=type.upper(),
                marker={"symbol": "square", "size": 15, "color": TYPE_COLOURS[type]},
                hovertext=["<br>".join(literal(c, 80) for c in own) for own in conditions],
                hovertemplate="Finding %{y}<br>%{hovertext}<extra></extra>",
            )
    title = "Column" if len(uses) == len(places) else f"The {len(places)} most used of {len(uses)}"
    styled(figure, x=title, y="Finding", height=190 + 24 * len(shown))
    return figure.update_layout(
        showlegend=True,
        xaxis={
            "tickvals": list(places.values()),
            "ticktext": [literal(column, 22) for column in places],
            "ticklabeloverflow": "allow",  # or a slanted last label is hidden
            "range": [-0.6, len(places) - 0.4],
            "showgrid": True,
            "zeroline": False,
        },
        yaxis={"tickvals": list(range(1, len(shown) + 1)), "range": [len(shown) + 0.6, 0.4]},
    )
