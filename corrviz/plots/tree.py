"""The tree that a search is exploring."""

import math
from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from corrviz.formula import OPERATORS, Condition, Formula
from corrviz.plots import theme
from corrviz.plots.theme import ACCENT, MUTED, TYPE_COLOURS, literal
from corrviz.plots.tree_layout import lay_out, summarise
from corrviz.search.task import Node
from corrviz.views import wording

MOST_NODES = 2000
_SYMBOLS = {
    "pruned": "x-thin-open",
    "expanded": "circle",
    "waiting": "circle-open",
    "found": "star",
}


def search_tree(nodes: Sequence[Node], conditions: Sequence[Condition]) -> go.Figure:
    """Draw the tree of a running search: its expanded, waiting, pruned and found nodes.

    Past 2,000 nodes the rest are counted in summary markers, which grow with the count.

    Parameters
    ----------
    nodes, conditions : sequence
        ``update.tree()`` and ``update.conditions``, inside a `progress` callback.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> import corrviz, pandas as pd
    >>> table = pd.DataFrame({"a": [0, 0, 1, 1] * 20, "b": [0, 1] * 40, "y": [0, 0, 0, 1] * 20})
    >>> figures = []
    >>> def draw_tree(update):
    ...     figures.append(search_tree(update.tree(), update.conditions))
    >>> found = corrviz.discover(table, "y", progress=draw_tree)
    >>> len(figures) > 0
    True
    """
    if not nodes:
        return theme.empty("No tree at this stage", y="Depth", height=380)
    nodes = summarise(nodes, MOST_NODES)
    across, depth = lay_out(nodes)
    return draw(nodes, across, depth, _describe(nodes, conditions))


def draw(
    nodes: Sequence[Node], across: Sequence[float], depth: Sequence[int], hovers: Sequence[str]
) -> go.Figure:
    """Return `nodes` drawn at the given places."""
    x, y = np.array(across, np.float32), np.array(depth, np.float32)
    parents = np.array([node.parent for node in nodes])
    types, states = np.array([n.type for n in nodes]), np.array([n.state for n in nodes])
    sizes = np.array([float(min(node.size, 1e12)) for node in nodes])
    small = 11 if len(nodes) < 80 else 7 if len(nodes) < 400 else 4.5
    figure = go.Figure()
    for type in np.unique(types).tolist():
        below = np.flatnonzero((types == type) & (parents >= 0))
        gaps = np.full(len(below), np.nan, np.float32)
        edges = [np.column_stack([at[parents[below]], at[below], gaps]).ravel() for at in (x, y)]
        theme.add_line(figure, edges[0], edges[1], "", theme.faded(TYPE_COLOURS[type], 0.45))
    figure.update_traces(line_width=small / 7, hoverinfo="skip", showlegend=False)
    for state, symbol in _SYMBOLS.items():
        total = sum(node.size for node in nodes if node.state == state)
        colour = ACCENT if state == "found" else MUTED
        # The legend gets a grey marker of its own, since a state's nodes differ in colour.
        key = {"symbol": symbol, "color": colour, "size": 9}
        name = f"{state} {wording.count(total)}"
        rank = ("expanded", "waiting", "pruned", "found").index(state) + 1
        theme.add_markers(figure, [None], [None], name, key, legendgroup=state, legendrank=rank)
        for type in np.unique(types).tolist():
            own = np.flatnonzero((types == type) & (states == state))
            if len(own):
                figure.add_scatter(
                    x=x[own],
                    y=y[own],
                    mode="markers",
                    name=f"{type} {state}",
                    legendgroup=state,
                    showlegend=False,
                    marker={
                        "symbol": symbol,
                        "color": colour if state in ("found", "pruned") else TYPE_COLOURS[type],
                        "size": small + 7 * (state == "found") + 1.5 * np.log10(sizes[own]),
                        "opacity": 1,
                        "line_width": 1.2 if symbol.endswith("open") else 0,
                    },
                    hovertext=[hovers[at] for at in own.tolist()],
                    hoverinfo="text",
                )
    for root in np.flatnonzero(parents < 0).tolist():
        type = nodes[root].type
        font = {"color": TYPE_COLOURS[type], "size": 14}
        text = f"<b>{OPERATORS[type].word}</b>"
        figure.add_annotation(x=x[root], y=0, yshift=16, text=text, font=font, showarrow=False)
    deepest = max(*depth, 1)
    theme.styled(figure, y="Depth (decisions made)", height=380)
    return figure.update_layout(
        xaxis={"visible": False, "range": [-0.02, 1.02]},
        yaxis={
            "range": [deepest * 1.06, -deepest * 0.12],
            "tickvals": list(range(0, deepest + 1, -(-deepest // 10))),
            "zeroline": False,
        },
        uirevision="tree",
    )


def _describe(nodes: Sequence[Node], conditions: Sequence[Condition]) -> list[str]:
    chosen: dict[int, tuple[Condition, ...]] = {-1: ()}
    hovers = []
    for at, node in enumerate(nodes):
        chosen[at] = chosen[node.parent]
        if node.choice in ("with", "negated"):
            condition = conditions[node.condition]
            chosen[at] += (~condition if node.choice == "negated" else condition,)
        lines = [literal(Formula(node.type, chosen[at]), 110) if chosen[at] else "No condition yet"]
        if node.choice == "without":
            lines.append(f"leaving out {literal(conditions[node.condition], 60)}")
        is_summary = node.condition < 0 <= node.parent
        state = f"{wording.count(node.size)} more {node.state} below" if is_summary else node.state
        lines.append(state if math.isnan(node.bound) else f"{state}, bound {node.bound:.3f}")
        hovers.append("<br>".join(lines))
    return hovers
