"""Figures of learners: cross-validated scores, accuracy against size, and margins."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import plotly.graph_objects as go

from corrviz.bits import Floats
from corrviz.plots import theme
from corrviz.plots.theme import ACCENT, MUTED, SERIES
from corrviz.studies.comparison import Comparison, Curve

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
    figure.update_xaxes(tickformat="" if found.numeric else ".3~%")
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
    figure.update_yaxes(tickformat="" if numeric else ".3~%")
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
