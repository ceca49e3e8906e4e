"""An OR part by part: which rows each part covers, and how many of them no other part does."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from corrviz.bits import Floats, Ints
from corrviz.discovery import coverage as covering
from corrviz.discovery import wording
from corrviz.discovery.coverage import Coverage
from corrviz.discovery.result import Discovery
from corrviz.plots import theme
from corrviz.plots.theme import ACCENT, MUTED, TYPE_COLOURS, literal

MOST_STRIPS = 40
_MOST_SLICES = 500  # across the picture; past this, a slice stands for several rows
_LEAST_WIDTH = 0.4  # of the picture, for either class: a rare one must stay readable
_STRIP, _PROFILE = 22, 80  # pixels for a strip, and for a numeric target's curve


def coverage(found: Discovery, table: Any = None, name: str | None = None) -> go.Figure:
    """Draw which rows each part of an OR covers: a strip for each, and one for the whole formula.

    Rows run from left to right, sorted by the target, so a good part fills one end only. Each
    class is stretched to fill its own block. `corrviz.coverage` gives the numbers.

    Parameters
    ----------
    found : Discovery
        The result of `corrviz.discover` or `corrviz.assess`.
    table : DataFrame, optional
        The table that was searched. By default, ``found.table``.
    name : str, optional
        The finding's name, such as ``"feature_2"``. By default, the first finding.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> import corrviz, pandas as pd
    >>> table = pd.DataFrame({"a": [1, 1, 0, 0, 0] * 20, "b": [0, 1, 1, 0, 0] * 20})
    >>> table["y"] = table["a"] | table["b"]
    >>> coverage(corrviz.discover(table, "y")).layout.yaxis.ticktext
    ('a', 'b', '<b>The whole formula</b>')
    """
    return draw(covering.coverage(found, table, name))


def or_parts(found: Discovery, table: Any = None, name: str | None = None) -> go.Figure:
    """Draw each part of an OR, such as each AND of an OR of ANDs: its rows, rate and overlap.

    The solid part of a bar counts the rows that no other part covers.

    Parameters
    ----------
    found : Discovery
        The result of `corrviz.discover` or `corrviz.assess`.
    table : DataFrame, optional
        The table that was searched. By default, ``found.table``.
    name : str, optional
        The finding's name, such as ``"feature_2"``. By default, the first finding.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> import corrviz, pandas as pd
    >>> table = pd.DataFrame({"a": [1, 1, 0, 0, 0] * 20, "b": [0, 1, 1, 0, 0] * 20})
    >>> table["y"] = table["a"] | table["b"]
    >>> [(bars.name, bars.x) for bars in or_parts(corrviz.discover(table, "y")).data]
    [('Only this part', (20, 20)), ('Other parts too', (20, 20))]
    """
    return draw_parts(covering.coverage(found, table, name))


def draw(covered: Coverage) -> go.Figure:
    """Return `coverage` of a finding already taken apart."""
    explanation, shown = covered.explanation, covered.parts[:MOST_STRIPS]
    finding, values, repeats = explanation.finding, explanation.values, explanation.repeats
    strips = np.vstack([covered.truth[:MOST_STRIPS], explanation.truth])
    # Among rows with one target, those of the first part come first, and so on: a staircase.
    order = np.lexsort((*~strips[-2::-1], ~strips[-1], -values))
    figure, numeric = go.Figure(), finding.positive is None
    if numeric:
        blocks, ends = [order], [(0.0, 1.0)]
    else:
        blocks = [order[values[order] > 0], order[values[order] <= 0]]
        split = np.clip(repeats[blocks[0]].sum() / repeats.sum(), _LEAST_WIDTH, 1 - _LEAST_WIDTH)
        ends = [(0.0, split - 0.01), (split + 0.01, 1.0)]
    for rows, (left, right) in zip(blocks, ends, strict=True):
        shares = _slices(strips[:, rows], repeats[rows], round(_MOST_SLICES * (right - left)))
        edges = np.linspace(left, right, shares.shape[1] + 1)
        _add_strips(figure, shares[:-1], edges, 0, TYPE_COLOURS[finding.formula.type])
        _add_strips(figure, shares[-1:], edges, len(shown), ACCENT)
    labels = [literal(part.rule, 40) for part in shown]
    theme.label_rows(figure, [*labels, "<b>The whole formula</b>"])
    height = _STRIP * len(strips)
    theme.styled(figure, height=height + 70 + _PROFILE * numeric)
    figure.update_layout(margin_t=10, showlegend=False)
    figure.update_xaxes(range=[0, 1], showgrid=False, zeroline=False)
    if numeric:
        return _add_profile(figure, covered, order, height)
    names = wording.label(finding.positive), explanation.other_label
    ticks = [
        f"<b>{literal(name, 24)}</b><br>{theme.counted(int(repeats[rows].sum()), 'row')}"
        for name, rows in zip(names, blocks, strict=True)
    ]
    title = literal(f"Rows by {explanation.target}", 60)
    return figure.update_xaxes(tickvals=np.mean(ends, axis=1), ticktext=ticks, title_text=title)


def draw_parts(covered: Coverage) -> go.Figure:
    """Return `or_parts` of a finding already taken apart."""
    finding, shown = covered.explanation.finding, covered.parts[:MOST_STRIPS]
    figure, colour, rows = go.Figure(), TYPE_COLOURS[finding.formula.type], range(len(shown))
    only = [part.only_rows for part in shown]
    theme.add_row_bars(figure, only, rows, "Only this part", colour)
    shared = [part.rows - part.only_rows for part in shown]
    theme.add_row_bars(figure, shared, rows, "Other parts too", theme.faded(colour, 0.35))
    figure.update_traces(width=0.6, hovertemplate="%{x:,}")
    for row, part in enumerate(shown):
        text = literal(f" {wording.rate(part.rate, finding.positive)}")
        figure.add_annotation(x=part.rows, y=row, text=text, xanchor="left", showarrow=False)
    labels = [theme.wrapped(part.rule, 40, most=4) for part in shown]
    theme.label_rows(figure, ["<br>".join(lines) for lines in labels])
    pitch = 14 + 17 * max(map(len, labels), default=1)
    what = covered.explanation.measured
    theme.styled(figure, x=f"Rows, and their {what}", height=100 + pitch * len(shown))
    longest = max((part.rows for part in shown), default=0)
    return figure.update_layout(
        barmode="stack", legend_traceorder="normal", xaxis_range=[0, 1.2 * longest or 1]
    )


def _slices(values: np.ndarray, repeats: Ints, most: int) -> Floats:
    """Cut the rows into at most `most` equal slices, and return the mean of `values` in each."""
    ends = np.concatenate([[0], np.cumsum(repeats)])
    edges = np.linspace(0, ends[-1], max(1, min(most, ends[-1])) + 1)
    sums = [
        np.interp(edges, ends, np.concatenate([[0], np.cumsum(row * repeats)])) for row in values
    ]
    return np.diff(sums, axis=1) / (edges[1] or 1)


def _add_strips(figure: go.Figure, shares: Floats, edges: Floats, first: int, colour: str) -> None:
    # One covered row among hundreds in a slice must still leave a mark.
    scale = [(0, theme.faded(MUTED, 0.1)), (1e-6, theme.faded(colour, 0.25)), (1, colour)]
    figure.add_heatmap(
        z=shares.round(6).astype(np.float32),
        x=edges.astype(np.float32),
        y=np.arange(first, first + len(shares) + 1) - 0.5,
        zmin=0,
        zmax=1,
        colorscale=scale,
        showscale=False,
        ygap=4,
        hovertemplate="%{z:.0%} of the rows here<extra></extra>",
    )


def _add_profile(figure: go.Figure, covered: Coverage, order: Ints, below: int) -> go.Figure:
    """Add the sorted values of a numeric target above the strips, which take `below` pixels."""
    explanation = covered.explanation
    (means,) = _slices(explanation.values[None, order], explanation.repeats[order], _MOST_SLICES)
    middles = (np.arange(len(means)) + 0.5) / len(means)
    theme.add_line(figure, middles, means, "", MUTED, yaxis="y2", hovertemplate="%{y:.4~r}")
    split = below / (below + _PROFILE)
    rows = theme.counted(int(explanation.repeats.sum()), "row")
    title = f"{rows}, from the highest {explanation.target} to the lowest"
    return figure.update_layout(
        xaxis={"showticklabels": False, "title_text": literal(title, 80)},
        yaxis_domain=[0, split - 0.02],
        yaxis2={"domain": [split + 0.02, 1], "nticks": 4, "zeroline": False},
    )
