"""How the paper's search scales: nodes against inputs, rows and formulas wanted, and its time."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Literal

import numpy as np
import plotly.graph_objects as go

from corrviz.plots import theme
from corrviz.plots.theme import ACCENT, CONTRAST, MUTED, SERIES, literal
from corrviz.studies.scaling import MOST_TIMED_INPUTS, Measurement, duration, fit_runs

_NODES = "Nodes expanded"


def nodes_against_inputs(
    runs: Sequence[Measurement],
    *,
    names: Sequence[str] = (),
    published: Sequence[tuple[int, int]] = (),
    trees: int = 1,
) -> go.Figure:
    """Return the paper's Figure 4: nodes on a log scale, the two fitted curves and the whole tree.

    `names` labels the runs, `published` holds (inputs, nodes) to show beside them, and `trees`
    is the number of function types searched.
    """
    if not runs:
        return theme.empty("Nothing measured yet", x="Inputs", y=_NODES, height=400)
    sizes, figure = [run.inputs for run in runs], go.Figure()
    x = np.linspace(max(1, min(sizes) - 1), max(sizes) + 1 + 2 * bool(names), 60)
    whole = "2ⁿ" if trees == 1 else f"{trees} · 2ⁿ"
    add_curve = partial(theme.add_line, figure, x, hoverinfo="skip")
    add_curve(trees * 2 ** np.minimum(x, 200), whole, MUTED, "dot")
    if fits := fit_runs(runs):
        power, exponential = fits
        add_curve(power(x), f"Power law n<sup>{power.rate:z.1f}</sup>", ACCENT)
        add_curve(exponential(x), f"Exponential {exponential.rate:.2f}ⁿ", CONTRAST, "dash")
    if published:
        inputs, nodes = zip(*published, strict=True)
        diamond = {"color": MUTED, "symbol": "diamond-open", "size": 13, "line_width": 1.5}
        theme.add_markers(figure, inputs, nodes, "Published", diamond, hovertemplate="%{y:,} nodes")
    _points(figure, runs, sizes, [run.nodes for run in runs], "Measured", ACCENT, names=names)
    counts = [max(run.nodes, 1) for run in runs] + [nodes for _, nodes in published]
    theme.styled(figure, x="Inputs (n)", y=_NODES, height=400)
    span = [math.log10(min(counts)) - 0.4, math.log10(max(counts)) + 1]
    return figure.update_yaxes(type="log", dtick=1, range=span, tickformat=",")


def nodes_against(runs: Sequence[Measurement], what: Literal["rows", "wanted"]) -> go.Figure:
    """Return the nodes expanded against the rows searched, or against the formulas wanted."""
    title = {"rows": "Rows", "wanted": "Formulas wanted"}[what]
    if not runs:
        return theme.empty("Not measured", x=title, y=_NODES)
    figure, x = go.Figure(), [getattr(run, what) for run in runs]
    _points(figure, runs, x, [run.nodes for run in runs], "Measured", ACCENT, joined=True)
    theme.styled(figure, x=title, y=_NODES).update_xaxes(type="log", tickvals=x, tickformat=",")
    return figure.update_yaxes(rangemode="tozero", tickformat=",")


def time_against_walsh(
    searches: Mapping[str, Sequence[Measurement]],
    walsh: Mapping[int, float],
    *,
    joined: bool = False,
) -> go.Figure:
    """Return the seconds that each named set of searches took, beside the transform's."""
    sizes = sorted({run.inputs for runs in searches.values() for run in runs} & set(walsh))
    if not sizes:
        return theme.empty("Nothing measured yet", x="Inputs", y="Seconds", height=400)
    figure = go.Figure()
    timed = [size for size in walsh if size <= min(MOST_TIMED_INPUTS, sizes[-1])]
    beyond = [size for size in sizes if size > MOST_TIMED_INPUTS]
    for part, name, dash in (
        (sorted(timed), "Walsh transform", "solid"),
        ([MOST_TIMED_INPUTS, *beyond] if beyond else [], "(estimated)", "dot"),
    ):
        if part:
            seconds = [walsh[size] for size in part]
            theme.add_line(figure, part, seconds, name, CONTRAST, dash).data[-1].update(
                mode="lines+markers" if len(part) == 1 else "lines",
                hovertext=list(map(duration, seconds)),
                hovertemplate="%{x} inputs: %{hovertext}",
            )
    for (name, runs), colour in zip(searches.items(), SERIES[::2], strict=False):
        x, y = [run.inputs for run in runs], [run.seconds for run in runs]
        _points(figure, runs, x, y, name, colour, joined=joined)
    theme.styled(figure, x="Inputs (n)", y="Seconds", height=400)
    times = [run.seconds for runs in searches.values() for run in runs] + list(walsh.values())
    span = [math.log10(min(times)) - 0.3, min(math.log10(max(times)), 5) + 0.3]
    ticks = [10.0**power for power in range(-6, 6)]
    labels = [f"{tick:,.{max(0, -round(math.log10(tick)))}f}" for tick in ticks]
    return figure.update_yaxes(type="log", range=span, tickvals=ticks, ticktext=labels)


def _points(
    figure: go.Figure,
    runs: Sequence[Measurement],
    x: Sequence[float],
    y: Sequence[float],
    name: str,
    colour: str,
    *,
    names: Sequence[str] = (),
    joined: bool = False,
) -> None:
    """Add the runs as dots, and as open triangles those that were cut short."""
    notes = [
        f"{'' if run.finished else 'Not finished after '}{run.nodes:,} nodes, "
        f"{duration(run.seconds)}<br>{run.inputs:,} inputs, {run.rows:,} rows"
        for run in runs
    ]
    marker = {
        "color": colour,
        "size": [9 if run.finished else 13 for run in runs],
        "symbol": ["circle" if run.finished else "triangle-up-open" for run in runs],
        "opacity": 1,
        "line": {"width": [0 if run.finished else 2 for run in runs]},
    }
    theme.add_markers(figure, x, y, name, marker).data[-1].update(
        mode="markers" + "+lines" * joined + "+text" * bool(names),
        text=[f"  {literal(label)}" for label in names] or None,
        textposition="middle right",
        line_color=colour,
        cliponaxis=False,
        hovertext=notes,
        hovertemplate="%{hovertext}<extra></extra>",
    )
