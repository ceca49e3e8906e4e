"""The tree of a search, as an outline, with each node's score and bound beside it."""

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import plotly.graph_objects as go

from corrviz.formula import operator_of
from corrviz.plots import theme
from corrviz.plots.theme import ACCENT, CONTRAST, MUTED, TYPE_COLOURS, literal
from corrviz.plots.tree_layout import Line, ancestry, outline
from corrviz.search.task import Node
from corrviz.views import replay as views
from corrviz.views import wording

_MOST_NODES = 13  # with the lines that count the others, this fits a laptop's screen
_LINE = 20  # pixels
_WIDTH = 52  # characters that fit beside the scores, in a figure of 560 pixels
_INDENT = 1.6  # characters
# By state: its name in the legend, its marker, and its colour unless that is its type's.
_LOOKS = {
    "expanded": ("opened", "circle", ""),
    "waiting": ("waiting", "circle-open", ""),
    "scored": ("scored only", "circle", MUTED),
    "pruned": ("pruned", "x", CONTRAST),
    "found": ("on the list", "diamond", ACCENT),
    "part": ("", "circle", ACCENT),
    "best": ("best so far", "star", ACCENT),
}
_STEADY = {"unselected": {"marker": {"opacity": 1}}, "hoverinfo": "skip", "showlegend": False}


def search_tree(nodes: Sequence[Node], conditions: views.Rules, best: float = 0.0) -> go.Figure:
    """Draw the tree of a running search, with a line for each of the nodes that matter most.

    Parameters
    ----------
    nodes, conditions, best
        ``update.tree()``, ``update.conditions`` and ``update.best``, inside a `progress` callback.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> import corrviz, pandas as pd
    >>> table = pd.DataFrame({"a": [0, 0, 1, 1] * 20, "b": [0, 1] * 40, "y": [0, 0, 0, 1] * 20})
    >>> figures = []
    >>> def draw_tree(update):
    ...     figures.append(search_tree(update.tree(), update.conditions, update.best))
    >>> found = corrviz.discover(table, "y", progress=draw_tree)
    >>> len(figures) > 0
    True
    """
    return draw(nodes, conditions, best)


def draw(
    nodes: Sequence[Node],
    rules: views.Rules,
    best: float,
    method: str = "",
    sign: int = 0,
    focus: int | None = None,
    selected: int | None = None,
) -> go.Figure:
    """Draw a tree; the arguments are the fields of a `Moment`, and a node to shade."""
    if not nodes:
        return theme.empty("No tree at this stage", x="Score", height=200)
    lines = outline(nodes, _MOST_NODES, focus)
    ends = [at for at, node in enumerate(nodes) if node.state == "best"]
    bold = ancestry(nodes, ends or ([] if focus is None else [focus]))
    texts = [_label(nodes, rules, line, method) for line in lines]
    bottoms = list(accumulate(map(len, texts)))
    y = [bottom - len(text) / 2 for bottom, text in zip(bottoms, texts, strict=True)]
    x = [line.depth * _INDENT for line in lines]
    shown = [(at, nodes[line.at]) for at, line in enumerate(lines) if line.at >= 0]
    sizes = [abs(it) for _, node in shown for it in (node.score, node.bound) if not math.isnan(it)]
    reach = max([best, *sizes]) or 1
    data = [
        *_edges(lines, x, y, bold),
        *_markers(shown, x, y),
        *_scores(shown, y, best, sign, 1 if method == "climb" else 3, (1.04 * reach, bottoms[-1])),
    ]
    for name, font in (("labels", {}), ("counts", {"color": MUTED})):
        own = [at for at, line in enumerate(lines) if (line.at >= 0) == (name == "labels")]
        marked = (("<b>{}</b>" if lines[at].at in bold else "{}", texts[at]) for at in own)
        data.append(
            {"name": name, "mode": "text", "textposition": "middle right"}
            | {"x": [x[at] + 1.6 * (name == "labels") for at in own], "y": [y[at] for at in own]}
            | {"text": [form.format("<br>".join(text)) for form, text in marked]}
            | _STEADY
            | {"textfont": font | {"size": 13}, "unselected": {}}
        )
    # A clear bar over each line, so that a click anywhere on it picks its node.
    places = [lines[at].at for at, _ in shown]
    shades = [theme.faded(MUTED, 0.2 * (place == selected)) for place in places]
    data.append(
        _STEADY
        | {"type": "bar", "name": "nodes", "orientation": "h", "base": -1, "customdata": places}
        | {"x": [_WIDTH + 1] * len(shown), "y": [y[at] for at, _ in shown]}
        | {"width": [len(texts[at]) for at, _ in shown], "marker": {"color": shades}}
        | {"hovertext": [_hover(nodes, rules, at, method) for at in places], "hoverinfo": "text"}
    )
    bare = {"showgrid": False, "zeroline": False, "showticklabels": False, "fixedrange": True}
    has_bounds = any(not math.isnan(node.bound) for _, node in shown)
    title = "Score (dot) and bound (bar)" if has_bounds else "Size of the score"
    title = "Evidence, less its price" if method == "climb" else title
    layout = {
        "xaxis": bare | {"domain": [0, 0.62], "range": [-1, _WIDTH]},
        "xaxis2": {"domain": [0.64, 1], "range": [-0.04 * reach, 1.5 * reach]}
        | {"tickvals": [0, *(float(f"{it:.2g}") for it in (reach / 2, reach))], "zeroline": False}
        | {"title": {"text": title}, "fixedrange": True, "showgrid": False, "anchor": "y"},
        "yaxis": bare | {"range": [max(bottoms[-1], 4), 0]},
        "barmode": "overlay",
        "dragmode": False,
    }
    figure = go.Figure([{"type": "scatter"} | trace for trace in data], layout)
    return theme.styled(figure, height=105 + _LINE * max(bottoms[-1], 4))


def _label(nodes: Sequence[Node], rules: views.Rules, line: Line, method: str) -> list[str]:
    """Return a line's escaped text: one row of it, or a few for a whole formula."""
    room = round(_WIDTH - 1 - line.depth * _INDENT)
    if line.hidden:
        counts = (
            f"{wording.count(n)} {_LOOKS[state][0]}" for state, n in line.hidden.most_common()
        )
        return [literal(f"and {', '.join(counts)}", room)]
    node = nodes[line.at]
    word = operator_of(node.type).word
    if node.parent < 0:
        by_method = {"climb": "A climb from", "findings": "Findings"}
        by_state = {"part": "Best so far", "best": "Best so far", "found": "New on the list"}
        is_tree = method == "queue" or not math.isnan(node.bound)
        return [by_method.get(method) or by_state.get("" if is_tree else node.state, f"{word}s")]
    rule = rules[node.condition]
    if node.choice == "whole":
        return theme.wrapped(_change(nodes, rules, line.at) or rule, room, 3)
    if node.choice == "without":
        text = f"leave out {rule}"
    else:
        is_first = views.formula(nodes, rules, node.parent) is None
        text = f"{word} " * (not is_first) + str(~rule if node.choice == "negated" else rule)
    skipped = f"({line.skipped} more) " * (line.skipped > 0)
    return [skipped + literal(text, room - len(skipped))]


def _change(nodes: Sequence[Node], rules: views.Rules, at: int) -> str:
    """Say how a whole formula differs from its parent's, if they have anything in common."""
    before, after = (views.formula(nodes, rules, place) for place in (nodes[at].parent, at))
    if before is None or after is None:
        return ""
    gone = ", ".join(str(it) for it in before.conditions if it not in after.conditions)
    new = ", ".join(str(it) for it in after.conditions if it not in before.conditions)
    if gone and new:
        return f"{new} in place of {gone}" if set(before.conditions) & set(after.conditions) else ""
    return f"{operator_of(after.type).word} {new}" if new else gone and f"drop {gone}"


def _hover(nodes: Sequence[Node], rules: views.Rules, at: int, method: str) -> str:
    formula = views.formula(nodes, rules, at)
    if formula is None:
        return "No condition yet"
    return "<br>".join([*theme.wrapped(formula, 70), literal(views.reason(nodes[at], method))])


def _edges(lines: list[Line], x: list[float], y: list[float], bold: set[int]) -> list[dict]:
    traces = []
    for is_bold, colour, width in ((False, theme.faded(MUTED, 0.6), 1), (True, ACCENT, 3)):
        own = [
            (line.parent, at)
            for at, line in enumerate(lines)
            if line.parent >= 0 and (line.at in bold) == is_bold
        ]
        across = [it for above, at in own for it in (x[above], x[above], x[at] - 0.3, None)]
        down = [it for above, at in own for it in (y[above], y[at], y[at], None)]
        style = {"mode": "lines", "line": {"color": colour, "width": width}}
        traces.append({"name": "best path" if is_bold else "edges", "x": across, "y": down} | style)
    return [trace | _STEADY for trace in traces]


def _markers(shown: list[tuple[int, Node]], x: list[float], y: list[float]) -> list[dict]:
    traces = []
    for state, (name, symbol, colour) in _LOOKS.items():
        if own := [(at, node) for at, node in shown if node.state == state]:
            colours = [colour or TYPE_COLOURS[node.type] for _, node in own]
            marker = {"symbol": symbol, "color": colours, "size": 13 if state == "best" else 9}
            traces.append(
                _STEADY
                | {"name": name, "mode": "markers", "showlegend": bool(name), "marker": marker}
                | {"x": [x[at] for at, _ in own], "y": [y[at] for at, _ in own]}
            )
    return traces


def _scores(
    shown: list[tuple[int, Node]],
    y: list[float],
    best: float,
    sign: int,
    places: int,
    corner: tuple[float, float],
) -> list[dict]:
    """Return the bounds as bars, the scores as dots, their figures, and the best as a line."""
    right, end = corner
    ticks = [(node.needed, y[at]) for at, node in shown if 0 < node.needed < best * 0.999]
    bars: list[tuple[float, float, str]] = []
    dots: list[tuple[float, float]] = []
    figures: list[tuple[float, float, str]] = []
    for at, node in shown:
        # A bound is on one direction, so a score in the other is not set beside it.
        has_bound = not math.isnan(node.bound)
        size = (
            node.score * sign
            if sign and has_bound
            else abs(node.score)
            if places > 1
            else node.score
        )
        if size >= 0:
            dots.append((size, y[at]))
        if has_bound:
            colour = theme.faded(CONTRAST if node.state == "pruned" else MUTED, 0.45)
            bars.append((max(node.bound, 0), y[at], colour))
            figures.append((right, y[at], f"≤ {node.bound:.3f}"))
        elif not math.isnan(size):
            figures.append((right, y[at], f"{node.score:.{places}f}"))

    def trace(name: str, points: list[Any], **more: Any) -> dict:
        at = {"x": [it[0] for it in points], "y": [it[1] for it in points], "xaxis": "x2"}
        return _STEADY | at | {"name": name} | more

    tick = {"symbol": "line-ns-open", "color": CONTRAST, "size": 12, "line": {"width": 2}}
    rule = {"mode": "lines", "line": {"color": ACCENT, "dash": "dash", "width": 1.5}}
    return [
        trace(
            "bounds",
            bars,
            type="bar",
            orientation="h",
            width=0.55,
            marker={"color": [it[2] for it in bars]},
        ),
        trace(
            f"best {best:.{places}f}",
            [(best, 0), (best, end)] if best > 0 else [],
            showlegend=True,
            **rule,
        ),
        trace("to beat at its length", ticks, mode="markers", marker=tick, showlegend=bool(ticks)),
        trace("scores", dots, mode="markers", marker={"color": ACCENT, "size": 7}),
        trace(
            "figures",
            figures,
            mode="text",
            text=[it[2] for it in figures],
            textposition="middle right",
            textfont={"size": 12},
            unselected={},
        ),
    ]
