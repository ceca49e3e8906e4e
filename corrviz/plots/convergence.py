"""The best score so far against the most that the rest of the space could reach."""

from collections.abc import Iterable
from typing import NamedTuple

import plotly.graph_objects as go

from corrviz.plots.theme import ACCENT, CONTRAST, empty, styled


class Point(NamedTuple):
    """One progress report."""

    seconds: float
    round: int
    best: float
    bound: float


def best_against_bound(reports: Iterable[tuple[float, int, float, float]]) -> go.Figure:
    """Draw the best score so far, and the bound on every formula not yet ruled out.

    The two lines meet when the best is proven. Each round of the search starts them afresh.

    Parameters
    ----------
    reports : iterable of tuple
        ``(seconds, update.round, update.best, update.bound)`` for each call of a `progress`
        callback.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> bound, best = best_against_bound([(0.1, 0, 0.3, 0.9), (0.2, 0, 0.5, 0.5)]).data
    >>> bound.y, best.y
    ((0.9, 0.5), (0.3, 0.5))
    """
    points = [Point(*report) for report in reports]
    if not points:
        return empty("Nothing scored yet", x="Seconds", y="Score", height=380)
    broken: list[Point | None] = []  # None leaves a gap in a line
    for before, point in zip([points[0], *points], points, strict=False):
        broken += [point] if point.round == before.round else [None, point]
    figure = go.Figure()
    for field, name, colour, symbol, size in (
        ("bound", "Bound on the rest", CONTRAST, "triangle-down", 11),
        ("best", "Best so far", ACCENT, "circle", 6),
    ):
        figure.add_scatter(
            x=[point and point.seconds for point in broken],
            y=[point and getattr(point, field) for point in broken],
            mode="lines+markers",
            name=name,
            line={"color": colour, "shape": "hv"},
            marker={"symbol": symbol, "size": size if len(points) < 40 else size / 2},
            hovertemplate="%{y:.3f} at %{x:.2f} s",
        )
    styled(figure, x="Seconds", y="Score (absolute)", height=380)
    return figure.update_layout(xaxis_rangemode="tozero", yaxis_rangemode="tozero")
