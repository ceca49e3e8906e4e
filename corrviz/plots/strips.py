"""An OR part by part: which rows each part covers, and how many of them no other part does."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from corrviz.bits import Floats
from corrviz.plots import theme
from corrviz.plots.theme import ACCENT, MUTED, TYPE_COLOURS, literal
from corrviz.record import Analysis, Breakdown, Finding
from corrviz.record.breakdown import MOST_STRIPS
from corrviz.views import wording

_LEAST_WIDTH = 0.4  # of the picture, for either class: a rare one must stay readable
_STRIP, _PROFILE = 22, 80  # pixels for a strip, and for a numeric target's curve


def coverage(found: Analysis, table: Any = None, name: str | None = None) -> go.Figure:
    """Draw which rows each part of an OR covers: a strip for each, and one for the whole formula.

    Rows run from left to right, sorted by the target, so a good part fills one end only. Each
    class is stretched to fill its own block. `corrviz.coverage` gives the numbers.

    The parameters and the result are as for `two_by_two`.

    Examples
    --------
    >>> import corrviz, pandas as pd
    >>> table = pd.DataFrame({"a": [1, 1, 0, 0, 0] * 20, "b": [0, 1, 1, 0, 0] * 20})
    >>> table["y"] = table["a"] | table["b"]
    >>> coverage(corrviz.discover(table, "y")).layout.yaxis.ticktext
    ('a', 'b', '<b>The whole formula</b>')
    """
    finding, breakdown = found.explain(name, table)
    return theme.with_caveat(draw(finding, breakdown), finding)


def or_parts(found: Analysis, table: Any = None, name: str | None = None) -> go.Figure:
    """Draw each part of an OR, such as each AND of an OR of ANDs: its rows, rate and overlap.

    The solid part of a bar counts the rows that no other part covers.

    The parameters and the result are as for `two_by_two`.

    Examples
    --------
    >>> import corrviz, pandas as pd
    >>> table = pd.DataFrame({"a": [1, 1, 0, 0, 0] * 20, "b": [0, 1, 1, 0, 0] * 20})
    >>> table["y"] = table["a"] | table["b"]
    >>> [(bars.name, bars.x) for bars in or_parts(corrviz.discover(table, "y")).data]
    [('Only this part', (20, 20)), ('Other parts too', (20, 20))]
    """
    finding, breakdown = found.explain(name, table)
    return theme.with_caveat(draw_parts(finding, breakdown), finding)


def draw(finding: Finding, breakdown: Breakdown) -> go.Figure:
    """Return `coverage` of a finding already taken apart."""
    subject, shown = finding.subject, breakdown.parts[:MOST_STRIPS]
    figure, numeric = go.Figure(), finding.positive is None
    sizes = [round(sum(band.rows for band in block)) for block in breakdown.bands]
    split = np.clip(sizes[0] / sum(sizes), _LEAST_WIDTH, 1 - _LEAST_WIDTH)
    ends = [(0.0, 1.0)] if numeric else [(0.0, split - 0.01), (split + 0.01, 1.0)]
    for block, size, (left, right) in zip(breakdown.bands, sizes, ends, strict=True):
        shares = np.transpose([band.covered for band in block])
        edges = left + (right - left) * np.cumsum([0, *(band.rows for band in block)]) / size
        _add_strips(figure, shares[:-1], edges, 0, TYPE_COLOURS[finding.formula.type])
        _add_strips(figure, shares[-1:], edges, len(shown), ACCENT)
    labels = [literal(part.rule, 40) for part in shown]
    theme.label_rows(figure, [*labels, "<b>The whole formula</b>"])
    height = _STRIP * (len(shown) + 1)
    theme.styled(figure, height=height + 70 + _PROFILE * numeric)
    figure.update_layout(margin_t=10, showlegend=False)
    figure.update_xaxes(range=[0, 1], showgrid=False, zeroline=False)
    if numeric:
        return _add_profile(figure, finding, breakdown, height)
    names = wording.label(finding.positive), subject.other
    ticks = [
        f"<b>{literal(name, 24)}</b><br>{wording.counted(size, 'row')}"
        for name, size in zip(names, sizes, strict=True)
    ]
    title = literal(f"Rows by {subject.target}", 60)
    return figure.update_xaxes(tickvals=np.mean(ends, axis=1), ticktext=ticks, title_text=title)


def draw_parts(finding: Finding, breakdown: Breakdown) -> go.Figure:
    """Return `or_parts` of a finding already taken apart."""
    shown = breakdown.parts[:MOST_STRIPS]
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
    what = finding.subject.measured
    theme.styled(figure, x=f"Rows, and their {what}", height=100 + pitch * len(shown))
    longest = max((part.rows for part in shown), default=0)
    return figure.update_layout(
        barmode="stack", legend_traceorder="normal", xaxis_range=[0, 1.2 * longest or 1]
    )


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


def _add_profile(
    figure: go.Figure, finding: Finding, breakdown: Breakdown, below: int
) -> go.Figure:
    """Add the sorted values of a numeric target above the strips, which take `below` pixels."""
    means = [band.rate for band in breakdown.bands[0]]
    middles = (np.arange(len(means)) + 0.5) / len(means)
    theme.add_line(figure, middles, means, "", MUTED, yaxis="y2", hovertemplate="%{y:.4~r}")
    split = below / (below + _PROFILE)
    rows = wording.counted(finding.n_true + finding.n_false, "row")
    title = f"{rows}, from the highest {finding.subject.target} to the lowest"
    return figure.update_layout(
        xaxis={"showticklabels": False, "title_text": literal(title, 80)},
        yaxis_domain=[0, split - 0.02],
        yaxis2={"domain": [split + 0.02, 1], "nticks": 4, "zeroline": False},
    )
