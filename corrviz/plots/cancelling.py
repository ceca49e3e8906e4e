"""Rows that merge and cancel as a label's digits are fixed, and the bound that is left."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from corrviz.fourier.bound import Stage
from corrviz.plots import theme
from corrviz.plots.theme import ACCENT, CONTRAST, MUTED, faded, literal

_ROW_HEIGHT = 25  # pixels
_DECIDED_AT = 0.55  # of the way to the next stage, where a decided row leaves
_LOOKS: dict[str, dict[str, object]] = {
    "Positive": {"symbol": "circle", "color": ACCENT},
    "Negative": {"symbol": "circle", "color": CONTRAST},
    "Cancelled": {"symbol": "x", "color": MUTED, "size": 13},
    "Decided": {"symbol": "square", "color": "#666B74"},
}


def cancelling(stages: Sequence[Stage], names: Sequence[str]) -> go.Figure:
    """Return a column of rows for each stage, under its label and above its bound."""
    figure, n_rows = go.Figure(), 2 ** len(names)
    heights = _heights(stages)
    _add_moves(figure, stages, heights)
    points: dict[str, list[tuple[float, str, int]]] = {name: [] for name in _LOOKS}
    for at, stage in enumerate(stages):
        for pattern, weight in stage.rows.items():
            kind = "Positive" if weight > 0 else "Negative" if weight else "Cancelled"
            points[kind].append((at, pattern, weight))
        gone = (move for move in stage.moves if move.target is None)
        points["Decided"] += [(at - 1 + _DECIDED_AT, move.source, move.weight) for move in gone]
    for name, own in points.items():
        if own:
            x, patterns, weights = zip(*own, strict=True)
            figure.add_scatter(
                x=x,
                y=[heights[pattern] for pattern in patterns],
                name=name,
                mode="markers+text",
                marker={"size": 22, "opacity": 1, "line_width": 0, **_LOOKS[name]},
                text=[f"{weight:+}" if weight else "" for weight in weights],
                textfont={"color": "white", "size": 11},
                hovertext=patterns,
                hovertemplate="%{hovertext}: %{text}<extra></extra>",
            )
    for at, stage in enumerate(stages):
        step = "all rows"
        if at:
            step = f"{literal(names[at - 1], 10)} {'in' if stage.label[at - 1] == '1' else 'out'}"
        heading = f"<b>{stage.label}</b><br>{step}"
        figure.add_annotation(x=at, y=1, yref="paper", yanchor="bottom", text=heading)
    any_decided = bool(points["Decided"])
    theme.styled(figure, height=170 + _ROW_HEIGHT * n_rows).update_annotations(showarrow=False)
    return figure.update_layout(
        margin_t=48,
        legend={"yref": "container", "y": 0, "yanchor": "bottom"},
        xaxis={
            "range": [-0.35, len(names) + 0.45],
            "tickvals": list(range(len(stages))),
            "ticktext": [_sums(stage, any_decided) for stage in stages],
            "tickangle": 0,
            "tickfont_size": 13,
            "showgrid": False,
            "zeroline": False,
        },
        yaxis={
            "range": [n_rows - 0.3, -0.7],
            "tickvals": [heights[pattern] for pattern in stages[0].rows],
            "ticktext": list(stages[0].rows),
            "tickfont_family": "monospace",
            "showgrid": False,
            "zeroline": False,
        },
    )


def _add_moves(figure: go.Figure, stages: Sequence[Stage], heights: dict[str, float]) -> None:
    for is_flipped, dash in ((False, "solid"), (True, "dot")):
        x: list[float | None] = []
        y: list[float | None] = []
        for at, stage in enumerate(stages[1:]):
            for move in stage.moves:
                if move.is_flipped == is_flipped:
                    x += [at, at + (1 if move.target else _DECIDED_AT), None]
                    y += [heights[move.source], heights[move.target or move.source], None]
        line = {"hoverinfo": "skip", "showlegend": is_flipped and bool(x)}
        theme.add_line(figure, x, y, "Sign flipped", faded(MUTED, 0.8), dash, **line)


def _heights(stages: Sequence[Stage]) -> dict[str, float]:
    """Place the rows so that those which merge next are neighbours, with their sum between them."""
    heights: dict[str, float] = {pattern: int(pattern[::-1], 2) for pattern in stages[0].rows}
    for stage in stages[1:]:
        for pattern in stage.rows:
            sources = [heights[move.source] for move in stage.moves if move.target == pattern]
            heights[pattern] = float(np.mean(sources))
    return heights


def _sums(stage: Stage, any_decided: bool) -> str:
    decided = [f"decided {stage.decided:+}".replace("+0", "0")] * any_decided
    total = f"<b>{'bound' if '*' in stage.label else 'score'} {stage.bound}</b>"
    return "<br>".join([f"{stage.left} left", *decided, total])
