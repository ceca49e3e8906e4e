"""Which findings use which columns."""

from collections import Counter

import plotly.graph_objects as go

from corrviz.plots import theme
from corrviz.plots.theme import literal
from corrviz.record import Analysis

MOST_COLUMNS = 48


def overlap(found: Analysis, *, most: int = 30) -> go.Figure:
    """Draw which findings use which columns, with the most used column first.

    Parameters
    ----------
    found : Discovery
        The result of `corrviz.discover`.
    most : int, default=30
        How many findings to draw, from the first.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> import corrviz, pandas as pd
    >>> table = pd.DataFrame({"a": [0, 0, 1, 1] * 20, "b": [0, 1] * 40, "y": [0, 0, 0, 1] * 20})
    >>> overlap(corrviz.discover(table, "y")).layout.xaxis.ticktext
    ('a', 'b')
    """
    shown = found.findings[:most]
    uses = Counter(column for finding in shown for column in finding.formula.variables)
    if not uses:
        return theme.empty("No finding uses a column", x="Column", y="Finding")
    places = {column: at for at, (column, _) in enumerate(uses.most_common(MOST_COLUMNS))}
    figure = go.Figure()
    for name, colour in dict(theme.look_of(finding.formula) for finding in shown).items():
        marks = [
            (places[column], rank, [c for c in finding.formula.conditions if c.column == column])
            for rank, finding in enumerate(shown, 1)
            if theme.look_of(finding.formula)[0] == name
            for column in finding.formula.variables
            if column in places
        ]
        if marks:
            x, y, conditions = zip(*marks, strict=True)
            square = {"symbol": "square", "size": 15, "color": colour}
            theme.add_markers(figure, x, y, name, square).data[-1].update(
                hovertext=["<br>".join(literal(c, 80) for c in own) for own in conditions],
                hovertemplate="Finding %{y}<br>%{hovertext}<extra></extra>",
            )
    title = "Column" if len(uses) == len(places) else f"The {len(places)} most used of {len(uses)}"
    theme.styled(figure, x=title, y="Finding", height=190 + 24 * len(shown))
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
