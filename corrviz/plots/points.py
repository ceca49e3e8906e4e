"""A fitted model as a scorecard that can be followed by hand."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from corrviz.bits import Floats
from corrviz.formula import Formula
from corrviz.learners.printing import written_points
from corrviz.plots import theme
from corrviz.plots.theme import MUTED, literal

MOST_TERMS = 30
START = "To start with"
_MOST_CLASSES_WRITTEN = 10  # past this the cells are too narrow for their numbers
_LABEL_WIDTH = 44  # characters
_LINE, _GAP = 17, 11  # pixels for a line of a label, and between two rows


def scorecard(model: Any) -> go.Figure:
    """Draw a fitted model's starting points, and the points of its first 30 terms.

    With three or more classes, each class has a column of points, drawn as a heat map.

    Parameters
    ----------
    model : estimator
        A fitted corrviz classifier or regressor. ``model.how_to_read()`` says how the points
        make a prediction.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> from corrviz import FormulaRegressor
    >>> model = FormulaRegressor().fit([[0], [1]] * 10, [5.0, 8.0] * 10)
    >>> scorecard(model).layout.yaxis.ticktext
    ('To start with', 'x0')
    """
    card = model.card_
    formulas = card.formulas[:MOST_TERMS]
    points, texts = (it[: 1 + MOST_TERMS] for it in (card.weights, written_points(card)))
    labels = [theme.wrapped(text, _LABEL_WIDTH, most=8) for text in (START, *formulas)]
    # The y axis counts pixels, so that each row is as tall as its label needs.
    edges = np.cumsum([0, *(_GAP + _LINE * len(lines) for lines in labels)])
    middles = (edges[:-1] + edges[1:]) / 2
    hovers = [literal(text) for text in (START, *formulas)]
    if points.shape[1] > 1:
        figure, title = _heat_map(points, texts, model.classes_, edges, middles, hovers), "Class"
    else:
        figure, title = _bars(points[:, 0], texts[:, 0], formulas, middles, hovers), "Points"
    theme.label_rows(figure, ["<br>".join(lines) for lines in labels])
    figure.update_yaxes(tickvals=middles.tolist(), range=[int(edges[-1]), 0])
    return theme.styled(figure, x=title, height=100 + int(edges[-1]))


def as_text(model: Any) -> pd.DataFrame:
    """Return the whole scorecard as cells to show, with the starting points first."""
    card = model.card_
    many = card.weights.shape[1] > 1
    names = [f"Points for {label}" for label in model.classes_] if many else ["Points"]
    table = pd.DataFrame(written_points(card), columns=names)
    table.insert(0, "Formula", [START, *map(str, card.formulas)])
    return table


def _bars(
    points: Floats, texts: np.ndarray, formulas: list[Formula], rows: Floats, hovers: list[str]
) -> go.Figure:
    figure = go.Figure()
    # The start gets no bar: a numeric target's would dwarf the terms.
    start = {
        "mode": "text",
        "text": [f" {texts[0]}"],
        "textposition": "middle right",
        "cliponaxis": False,
    }
    figure.add_scatter(x=[0], y=rows[:1], showlegend=False, hoverinfo="skip", **start)
    series: dict[tuple[str, str], list[int]] = {}
    for at, formula in enumerate(formulas, 1):
        series.setdefault(theme.look_of(formula), []).append(at)
    for (name, colour), own in series.items():
        lengths = points[own].tolist()
        theme.add_row_bars(figure, lengths, rows[own], name, colour).data[-1].update(
            width=_LINE,  # or Plotly would fill the gap up to the type's next bar
            text=texts[own].tolist(),
            hovertext=[hovers[at] for at in own],
            hovertemplate="%{hovertext}<br>%{text}<extra></extra>",
        )
    low, high = points[1:].min(initial=0), points[1:].max(initial=0)
    room = 0.3 * (high - low) or 1  # for the numbers at the ends of the bars
    figure.update_xaxes(range=[low - room * (low < 0), high + room])
    return figure.update_layout(barmode="overlay", showlegend=True)


def _heat_map(
    points: Floats, texts: np.ndarray, classes: Any, edges: Floats, rows: Floats, hovers: list[str]
) -> go.Figure:
    names = [literal(label, 24) for label in classes]
    written = len(names) <= _MOST_CLASSES_WRITTEN
    colours = (
        theme.faded(theme.CONTRAST, 0.7),
        theme.faded(MUTED, 0.05),
        theme.faded(theme.ACCENT, 0.7),
    )
    figure = go.Figure(
        go.Heatmap(
            z=points,
            y=edges,
            text=texts,
            customdata=[[f"{hover}<br>{name}" for name in names] for hover in hovers],
            hovertemplate="%{customdata}: %{text}<extra></extra>",
            colorscale=colours,
            zmid=0,
            showscale=not written,
            xgap=2,
            ygap=2,
        )
    )
    if written:  # as a trace of their own, since a heat map centres its text on an even grid
        y, x = np.indices(points.shape).reshape(2, -1)
        figure.add_scatter(x=x, y=rows[y], text=texts.ravel(), mode="text", hoverinfo="skip")
    ticks = {"tickvals": list(range(len(names))), "ticktext": names}
    return figure.update_xaxes(
        range=[-0.5, len(names) - 0.5], showgrid=False, zeroline=False, **ticks
    )
