"""Figures of learners: who wins a comparison, accuracy against size, margins, and a scorecard."""

import textwrap
from collections.abc import Mapping
from typing import Any

import numpy as np
import plotly.graph_objects as go

from corrviz.bits import Floats
from corrviz.plots.theme import ACCENT, MUTED, SERIES, TYPE_COLOURS, empty, literal, styled
from corrviz.studies.comparison import Comparison, Curve

MOST_BARS = 30
_LINE_COLOURS = [colour for colour in SERIES if colour != MUTED]
_NO_FOLDS = "No folds are finished."


def standings(found: Comparison) -> go.Figure:
    """Draw each model's cross-validated score with its standard error."""
    shown = found.contestants()
    if not shown:
        return empty(_NO_FOLDS, x=found.metric)
    figure = go.Figure(
        go.Scatter(
            x=[standing.score for standing in shown],
            y=[standing.title for standing in shown],
            error_x={"array": [standing.error for standing in shown], "color": MUTED},
            mode="markers",
            marker={"size": 11, "color": [ACCENT if s.curve else MUTED for s in shown]},
            hovertext=[found.show(standing.score) for standing in shown],
            hovertemplate="%{y}: %{hovertext}<extra></extra>",
        )
    )
    figure.update_yaxes(autorange="reversed", type="category")
    figure.update_xaxes(tickformat="" if found.numeric else ".1~%")
    return styled(figure, x=f"{found.metric} on unseen rows", height=110 + 30 * len(shown))


def curves(found: Comparison) -> go.Figure:
    """Draw each learner's cross-validated score against its terms, with the best baseline."""
    lines = {s.title: s.curve for s in found.contestants() if s.curve}
    figure = _curves(lines, found.numeric)
    if others := [s for s in found.contestants() if not s.curve]:
        best = max(others, key=lambda standing: standing.score)
        sizes = [max(size, 1) for curve in lines.values() for size in curve.sizes]
        figure.add_scatter(
            x=[min(sizes), max(sizes)],
            y=[best.score, best.score],
            name=best.title,
            mode="lines",
            line={"color": MUTED, "dash": "dash"},
        )
    return figure


def held_out_margins(found: Comparison) -> go.Figure:
    """Draw each learner's margins on the rows that it was not fitted to."""
    return _margins({s.title: s.margins for s in found.contestants() if s.margins is not None})


def accuracy_by_terms(model: Any, X: Any, y: Any) -> go.Figure:
    """Draw a fitted model's accuracy on `X` (a regressor's R squared) as its terms are added.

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
    scores = [float(measure(y, predicted)) for predicted in model.staged_predict(X)]
    return _curves({type(model).__name__: Curve(model.stage_sizes_, scores)}, numeric)


def margins(model: Any, X: Any, y: Any) -> go.Figure:
    """Draw the share of rows at or below each margin of a fitted classifier.

    The height at 0 is the error, and the further right the curve lies, the safer the model's lead.
    """
    return _margins({type(model).__name__: model.margins(X, y)})


def scorecard(model: Any) -> go.Figure:
    """Draw the points of a fitted model's first 30 terms; with many classes, as a heat map."""
    terms = model.to_frame().head(MOST_BARS)
    if terms.empty:
        return empty("No formula earned a place in this model.", x="Points")
    points = terms.filter(regex="^points")
    places = list(range(len(terms)))
    texts = [literal(text) for text in terms["formula"]]
    if points.shape[1] > 1:
        figure = go.Figure(
            go.Heatmap(
                z=points.to_numpy(),
                x=[literal(label) for label in model.classes_],
                y=places,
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
                figure.add_bar(
                    x=points.iloc[rows, 0].tolist(),
                    y=rows.tolist(),
                    orientation="h",
                    name="One condition" if kind == "single" else kind.upper(),
                    marker_color=colour,
                    texttemplate="%{x:+.3~r}",
                    textposition="outside",
                    cliponaxis=False,
                    hovertext=[texts[row] for row in rows],
                    hovertemplate="%{hovertext}<br>%{x:+.4~g}<extra></extra>",
                )
        low, high = min(points.min(axis=None), 0), max(points.max(axis=None), 0)
        room = 0.12 * (high - low)  # for the figures at the ends of the bars
        figure.update_xaxes(range=[low - room * (low < 0), high + room])
        figure.update_layout(barmode="overlay", showlegend=True)
    wrapped = [textwrap.wrap(text, 64, max_lines=2, placeholder="…") for text in terms["formula"]]
    ticks = ["<br>".join(map(literal, lines)) for lines in wrapped]
    figure.update_yaxes(tickvals=places, ticktext=ticks, range=[len(terms) - 0.5, -0.5])
    figure.update_yaxes(showgrid=False, zeroline=False)
    pitch = 36 if max(map(len, wrapped)) > 1 else 26
    x = "Class" if points.shape[1] > 1 else "Points where the formula is true"
    return styled(figure, x=x, height=110 + pitch * len(terms))


def _curves(lines: Mapping[str, Curve], numeric: bool) -> go.Figure:
    metric = "R²" if numeric else "Accuracy"
    if not lines:
        return empty(_NO_FOLDS, x="Terms", y=metric)
    figure = go.Figure()
    for (name, curve), colour in zip(lines.items(), _LINE_COLOURS, strict=False):
        mode = "lines+markers" if len(curve.sizes) <= 30 else "lines"
        figure.add_scatter(x=curve.sizes, y=curve.scores, name=name, mode=mode, line_color=colour)
    if max(curve.sizes[-1] for curve in lines.values()) > 50:
        ticks = [step * 10**power for power in range(5) for step in (1, 2, 5)]
        figure.update_xaxes(type="log", tickvals=ticks)
    else:
        figure.update_xaxes(tickformat="d", minor_showgrid=False, tick0=0, dtick=_step(lines))
    figure.update_yaxes(tickformat="" if numeric else ".1~%")
    return styled(figure.update_layout(showlegend=True), x="Terms", y=metric)


def _step(lines: Mapping[str, Curve]) -> int:
    return 1 if max(curve.sizes[-1] for curve in lines.values()) <= 12 else 5


def _margins(lines: Mapping[str, Floats]) -> go.Figure:
    x, y = "Margin (below 0 is wrong)", "Share of rows at or below"
    if not lines:
        return empty("Only a classifier has margins.", x=x, y=y)
    figure = go.Figure()
    for (name, values), colour in zip(lines.items(), _LINE_COLOURS, strict=False):
        levels, counts = np.unique(np.round(values, 3), return_counts=True)
        figure.add_scatter(
            x=[levels[0], *levels.tolist()],
            y=[0, *(np.cumsum(counts) / len(values)).tolist()],
            name=name,
            mode="lines",
            line={"color": colour, "shape": "hv"},
        )
    figure.add_vline(0, line={"color": MUTED, "dash": "dot"})
    figure.update_yaxes(tickformat=".0%", range=[0, 1.02])
    return styled(figure.update_layout(showlegend=True), x=x, y=y)
