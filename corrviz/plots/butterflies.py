"""The fast Walsh transform, stage by stage."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from corrviz.bits import Floats
from corrviz.errors import CorrvizError
from corrviz.fourier import walsh_stages
from corrviz.fourier.transform import default_names
from corrviz.plots.theme import ACCENT, CONTRAST, MUTED, SERIES, faded, literal, styled

MOST_INPUTS = 12
_MOST_WIRED = 64  # entries; a longer list is drawn as stripes


def walsh_butterfly(
    values: ArrayLike, *, stage: int | None = None, names: Sequence[str] = ()
) -> go.Figure:
    """Return the transform of a truth table, with a row for each stage up to `stage`.

    Each entry is the sum of the two above it that are wired to it; a dotted wire subtracts.

    Parameters
    ----------
    values
        As for `corrviz.fourier.walsh_transform`.
    stage
        The last stage drawn, whose wires stand out. By default, the last of all.
    names
        The inputs' names, if not x1, x2, ...

    Returns
    -------
    plotly.graph_objects.Figure
        Entries and wires; beyond 6 inputs, a stripe of colours for each stage.

    Examples
    --------
    >>> walsh_butterfly([False, False, False, True]).data[-1].text
    ('-2', '-2', '-2', '2')
    """
    stages = walsh_stages(values)
    n_inputs, size = len(stages) - 1, stages.shape[1]
    last = n_inputs if stage is None else stage
    if n_inputs > MOST_INPUTS or not 0 <= last <= n_inputs:
        raise CorrvizError(
            f"Give a truth table of at most {MOST_INPUTS} inputs, and a stage from 0 to the "
            "number of inputs."
        )
    labels = [format(place, f"0{n_inputs}b") for place in range(size)]
    figure = go.Figure()
    if size <= _MOST_WIRED:
        for done in range(1, last + 1):
            _wires(figure, done, size, done == last)
        for done, row in enumerate(stages):
            _entries(figure, done, row, labels, reached=done <= last)
    else:
        shown = stages[: last + 1]
        figure.add_heatmap(
            z=shown / np.maximum(np.abs(shown).max(axis=1, keepdims=True), 1e-300),
            customdata=shown,
            zmin=-1,
            zmax=1,
            ygap=8,
            showscale=False,
            colorscale=[CONTRAST, faded(MUTED, 0.1), ACCENT],
            hovertemplate="Entry %{x}: %{customdata}<extra></extra>",
        )
    inputs = list(names) or default_names(n_inputs)
    step = max(1, size // 32) if size <= _MOST_WIRED else size // 16
    styled(figure, height=min(480, 150 + 70 * n_inputs)).update_layout(showlegend=False)
    figure.update_xaxes(
        title_text=literal(f"Digits of {' '.join(inputs)}", 90),
        tickvals=np.arange(0, size, step),
        ticktext=labels[::step],
        tickangle=0 if size <= 16 else -90,
        range=[-0.6, size - 0.4],
    )
    figure.update_yaxes(
        tickvals=np.arange(n_inputs + 1),
        ticktext=["Truth table", *(f"After {literal(name, 14)}" for name in inputs)],
        range=[n_inputs + 0.45, -0.45],
    )
    blank = {"showgrid": False, "zeroline": False}
    return figure.update_layout(xaxis=blank, yaxis=blank, margin_t=10)


def _wires(figure: go.Figure, stage: int, size: int, newest: bool) -> None:
    bit = size >> stage
    adding = [(place & ~bit, place) for place in range(size)]
    adding += [(place | bit, place) for place in range(size) if not place & bit]
    subtracting = [(place, place) for place in range(size) if place & bit]
    plain = {"color": faded(MUTED, 0.9 if newest else 0.25), "width": 1.5}
    wires = [(adding, plain), (subtracting, plain | {"dash": "dot"})]
    if newest:
        bold = {"color": SERIES[2], "width": 4}
        wires += [([(0, 0), (0, bit), (bit, 0)], bold), ([(bit, bit)], bold | {"dash": "2px,2px"})]
    for pairs, line in wires:
        x = [end for pair in pairs for end in (*pair, None)]
        y = [stage - 1, stage, None] * len(pairs)
        figure.add_scatter(x=x, y=y, mode="lines", line=line, hoverinfo="skip")


def _entries(
    figure: go.Figure, stage: int, row: Floats, labels: list[str], *, reached: bool
) -> None:
    width = {32: 25, 64: 13}.get(len(row), 34)
    colours = np.select([row > 0, row < 0], [ACCENT, CONTRAST], "#767B84").tolist()
    figure.add_scatter(
        x=np.arange(len(row)),
        y=[stage] * len(row),
        name=f"Stage {stage}",
        mode="markers+text" if reached and len(row) <= 32 else "markers",
        text=[f"{value + 0:.4g}" for value in row] if reached else None,
        textfont={"color": "white", "size": width // 2 - 1, "weight": "bold"},
        marker={"symbol": "square", "size": width, "color": colours if reached else MUTED},
        opacity=1 if reached else 0.15,
        hovertext=labels,
        hovertemplate="%{hovertext}: %{text}<extra></extra>" if reached else None,
        hoverinfo=None if reached else "skip",
    )
