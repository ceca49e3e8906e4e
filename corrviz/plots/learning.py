"""Figures of learners: cross-validated scores, accuracy against size, margins, and a scorecard."""

import textwrap
from collections.abc import Mapping
from typing import Any

import numpy as np
import plotly.graph_objects as go

from corrviz.bits import Floats
from corrviz.formula import operator_of
from corrviz.plots import theme
from corrviz.plots.theme import ACCENT, MUTED, SERIES, TYPE_COLOURS, literal
from corrviz.studies.comparison import Comparison, Curve

MOST_BARS = 30
_LINE_COLOURS = [colour for colour in SERIES if colour != MUTED]
_NO_FOLDS = "No folds are finished."


def scores(found: Comparison) -> go.Figure:
    """Draw each model's cross-validated score with its standard error."""
    shown = found.models()
    if not shown:
        return theme.empty(_NO_FOLDS, x=found.metric)
    figure = go.Figure(
        go.Scatter(
            x=[result.score for result in shown],
            y=[result.title for result in shown],
            error_x={"array": [result.error for result in shown], "color": MUTED},
            mode="markers",
            marker={"size": 11, "color": [ACCENT if s.curve else MUTED for s in shown]},
            hovertext=[found.show(result.score) for result in shown],
            hovertemplate="%{y}: %{hovertext}<extra></extra>",
        )
    )
    figure.update_yaxes(autorange="reversed", type="category")
    figure.update_xaxes(tickformat="" if found.numeric else ".1~%")
    return theme.styled(figure, x=f"{found.metric} on unseen rows", height=110 + 30 * len(shown))


def curves(found: Comparison) -> go.Figure:
    """Draw each learner's cross-validated score against its terms, with the best baseline."""
    lines = {s.title: s.curve for s in found.models() if s.curve}
    figure = _curves(lines, found.numeric)
    if others := [s for s in found.models() if not s.curve]:
        best = max(others, key=lambda result: result.score)
        sizes = [max(size, 1) for curve in lines.values() for size in curve.sizes]
        theme.add_line(
            figure, [min(sizes), max(sizes)], [best.score] * 2, best.title, MUTED, "dash"
        )
    return figure


def held_out_margins(found: Comparison) -> go.Figure:
    """Draw each learner's margins on the rows that it was not fitted to."""
    return _margins({s.title: s.margins for s in found.models() if s.margins is not None})


def accuracy_by_terms(model: Any, X: Any, y: Any) -> go.Figure:
    """Draw a fitted model's accuracy on `X` (a regressor's R squared) as its terms are added.

    Parameters
    ----------
    model : estimator
        A fitted corrviz classifier or regressor.
    X, y : array-like
        Rows and their targets; for a fair picture, rows that the model was not fitted to.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> from corrviz import FormulaClassifier
    >>> X, y = [[0], [1]] * 10, ["no", "yes"] * 10
    >>> accuracy_by_terms(FormulaClassifier().fit(X, y), X, y).data[0].y
    (1.0,)
    """
    from sklearn.metrics import accuracy_score, r2_score

    numeric = not hasattr(model, "classes_")
    measure = r2_score if numeric else accuracy_score
    staged = [float(measure(y, predicted)) for predicted in model.staged_predict(X)]
    return _curves({type(model).__name__: Curve(model.stage_sizes_, staged)}, numeric)


def margins(model: Any, X: Any, y: Any) -> go.Figure:
    """Draw the share of rows at or below each margin of a fitted classifier.

    The height at 0 is the error, and the further right the curve lies, the safer the model's lead.

    Parameters
    ----------
    model : estimator
        A fitted corrviz classifier.
    X, y : array-like
        Rows and their targets; for a fair picture, rows that the model was not fitted to.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> from corrviz import FormulaClassifier
    >>> X, y = [[0], [1]] * 10, ["no", "yes"] * 10
    >>> min(margins(FormulaClassifier().fit(X, y), X, y).data[0].x) > 0
    True
    """
    return _margins({type(model).__name__: model.margins(X, y)})


def scorecard(model: Any) -> go.Figure:
    """Draw the points of a fitted model's first 30 terms; with many classes, as a heat map.

    Parameters
    ----------
    model : estimator
        A fitted corrviz classifier or regressor.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> from corrviz import FormulaRegressor
    >>> model = FormulaRegressor().fit([[0], [1]] * 10, [5.0, 8.0] * 10)
    >>> scorecard(model).layout.yaxis.ticktext[-1]
    'x0'
    """
    terms = model.to_frame().head(MOST_BARS)
    if terms.empty:
        return theme.empty("No formula earned a place in this model.", x="Points")
    points = terms.filter(regex="^points")
    texts = [literal(text) for text in terms["formula"]]
    if points.shape[1] > 1:
        figure = go.Figure(
            go.Heatmap(
                z=points.to_numpy(),
                x=[literal(label) for label in model.classes_],
                customdata=[[text] * points.shape[1] for text in texts],
                hovertemplate="%{customdata}<br>%{x}: %{z:+.3~g}<extra></extra>",
                texttemplate="%{z:+.2f}" if points.shape[1] <= 10 else None,
                colorscale="RdBu",
                zmid=0,
                colorbar={"title": "Points"},
            )
        )
        figure.update_xaxes(type="category")
    else:
        figure = go.Figure()
        # A lone condition is no more an OR than an AND.
        kinds = terms["type"].where(terms["order"] > 1, "single")
        for kind, colour in [("single", MUTED), *TYPE_COLOURS.items()]:
            if (rows := np.flatnonzero(kinds == kind)).size:
                name = "One condition" if kind == "single" else operator_of(kind).word
                lengths = points.iloc[rows, 0].tolist()
                theme.add_row_bars(figure, lengths, rows.tolist(), name, colour).data[-1].update(
                    width=0.7,  # or Plotly would fill the gap to the type's next bar
                    texttemplate="%{x:+.3~r}",
                    hovertext=[texts[row] for row in rows],
                    hovertemplate="%{hovertext}<br>%{x:+.4~g}<extra></extra>",
                )
        low, high = min(points.min(axis=None), 0), max(points.max(axis=None), 0)
        room = 0.12 * (high - low)  # for the figures at the ends of the bars
        figure.update_xaxes(range=[low - room * (low < 0), high + room])
        figure.update_layout(barmode="overlay", showlegend=True)
    wrapped = [textwrap.wrap(text, 64, max_lines=2, placeholder="…") for text in terms["formula"]]
    theme.label_rows(figure, ["<br>".join(map(literal, lines)) for lines in wrapped])
    pitch = 36 if max(map(len, wrapped)) > 1 else 26
    x = "Class" if points.shape[1] > 1 else "Points where the formula is true"
    return theme.styled(figure, x=x, height=110 + pitch * len(terms))


def _curves(lines: Mapping[str, Curve], numeric: bool) -> go.Figure:
    metric = "R²" if numeric else "Accuracy"
    if not lines:
        return theme.empty(_NO_FOLDS, x="Terms", y=metric)
    figure = go.Figure()
    for (name, curve), colour in zip(lines.items(), _LINE_COLOURS, strict=False):
        mode = "lines+markers" if len(curve.sizes) <= 30 else "lines"
        figure.add_scatter(x=curve.sizes, y=curve.scores, name=name, mode=mode, line_color=colour)
    most = max(curve.sizes[-1] for curve in lines.values())
    if most > 50:
        ticks = [step * 10**power for power in range(5) for step in (1, 2, 5)]
        figure.update_xaxes(type="log", tickvals=ticks)
    else:
        figure.update_xaxes(tickformat="d", tick0=0, dtick=1 if most <= 12 else 5)
    figure.update_yaxes(tickformat="" if numeric else ".1~%")
    return theme.styled(figure.update_layout(showlegend=True), x="Terms", y=metric)


def _margins(lines: Mapping[str, Floats]) -> go.Figure:
    x, y = "Margin (below 0 is wrong)", "Share of rows at or below"
    if not lines:
        return theme.empty("Only a classifier has margins.", x=x, y=y)
    figure = go.Figure()
    for (name, values), colour in zip(lines.items(), _LINE_COLOURS, strict=False):
        levels, counts = np.unique(np.round(values, 3), return_counts=True)
        shares = [0, *(np.cumsum(counts) / len(values)).tolist()]
        theme.add_line(figure, [levels[0], *levels.tolist()], shares, name, colour, line_shape="hv")
    figure.add_vline(0, line={"color": MUTED, "dash": "dot"})
    figure.update_yaxes(tickformat=".0%", range=[0, 1.02])
    return theme.styled(figure.update_layout(showlegend=True), x=x, y=y)
