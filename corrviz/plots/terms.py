"""A Boolean function's Fourier terms: their sizes, their estimates, and the sum that they make."""

from collections.abc import Iterable, Sequence

import numpy as np
import plotly.graph_objects as go

from corrviz.bits import Floats, Mask
from corrviz.fourier import Spectrum
from corrviz.fourier.transform import default_names, digits
from corrviz.plots import theme
from corrviz.plots.theme import ACCENT, CONTRAST, MUTED, faded, literal, styled

_PARITY = theme.TYPE_COLOURS["xor"]
MOST_BARS = 32


def fourier_terms(spectrum: Spectrum, *, names: Sequence[str] = ()) -> go.Figure:
    """Return the 32 largest coefficients of a `corrviz.fourier.Spectrum`, largest first.

    Parameters
    ----------
    spectrum
        From `corrviz.fourier`.
    names
        The inputs' names, if not x1, x2, ...

    Returns
    -------
    plotly.graph_objects.Figure
        A bar for each parity.

    Examples
    --------
    >>> both = Spectrum.of([False, False, False, True])
    >>> fourier_terms(both, names=["a", "b"]).layout.xaxis.ticktext
    ('constant', 'a', 'b', 'a b')
    """
    shown = spectrum.top(MOST_BARS)
    if not len(shown):
        return theme.empty("No terms", x="Parity", y="Coefficient", height=300)
    parities, places = _parity_names(shown.labels, names), np.arange(len(shown))
    cut = f" (the largest {len(shown)} of {len(spectrum):,})" * (len(shown) < len(spectrum))
    figure = _bars(places, shown.coefficients, parities, f"Parity{cut}", "Coefficient")
    return figure.update_xaxes(
        tickvals=places,
        ticktext=[literal(parity, 18) for parity in parities],
        range=[-0.6, max(len(shown), 3) - 0.4],
    )


def fourier_energy(spectrum: Spectrum) -> go.Figure:
    """Return the sum of the squared coefficients at each order.

    Parameters
    ----------
    spectrum
        From `corrviz.fourier`.

    Returns
    -------
    plotly.graph_objects.Figure
        A bar for each order.

    Examples
    --------
    >>> both = Spectrum.of([False, False, False, True])
    >>> fourier_energy(both).data[0].y.tolist()
    [0.25, 0.5, 0.25]
    """
    energy = spectrum.energy_by_order()
    orders = range(len(energy))
    figure = _bars(orders, energy, [f"Order {order}" for order in orders], "Order", "Energy")
    return figure.update_xaxes(dtick=1 + len(energy) // 14)


def fourier_influence(spectrum: Spectrum, *, names: Sequence[str] = ()) -> go.Figure:
    """Return each input's influence.

    Parameters
    ----------
    spectrum
        From `corrviz.fourier`.
    names
        The inputs' names, if not x1, x2, ...

    Returns
    -------
    plotly.graph_objects.Figure
        A bar for each input: the energy of the parities that read it.

    Examples
    --------
    >>> both = Spectrum.of([False, False, False, True])
    >>> fourier_influence(both).data[0].y.tolist()
    [0.5, 0.5]
    """
    inputs = _parity_names(np.eye(spectrum.labels.shape[1], dtype=bool), names)
    figure = _bars(map(literal, inputs), spectrum.influence(), inputs, "Input", "Influence")
    return figure.update_xaxes(type="category")


def truth_grid(table: Mask, names: Sequence[str], label: str | None = None) -> go.Figure:
    """Return a truth table on its side, and under it the parity of `label` and their product."""
    inputs, f = digits(np.arange(len(table)), len(names)), np.where(table, 1, -1)
    values = {"f": f}
    if label is not None:
        parity = 1 - 2 * (inputs @ np.array(list(label), int) % 2)
        values |= {"χ": parity, "f times χ": f * parity}
    signed = np.array(list(values.values()))
    colours = (faded(CONTRAST, 0.3), faded(MUTED, 0.08), faded(ACCENT, 0.3))
    cells = go.Heatmap(
        z=np.vstack([np.zeros(inputs.T.shape), signed]),
        text=np.vstack([inputs.T.astype(int).astype(str), np.where(signed > 0, "+1", "-1")]),
        zmin=-1,
        zmax=1,
        colorscale=colours,
        showscale=False,
        xgap=3,
        ygap=3,
        hoverinfo="skip",
    )
    # The text is a trace of its own, which takes the page's colour; a heat map chooses its own.
    y, x = np.indices(cells.z.shape).reshape(2, -1)
    figure = go.Figure(cells).add_scatter(
        x=x, y=y, text=cells.text.ravel(), mode="text", textfont_size=15, hoverinfo="skip"
    )
    read = label or "0" * len(names)
    rows = [
        f"<b>{literal(n, 14)}</b>" if d == "1" else literal(n, 14)
        for n, d in zip(names, read, strict=True)
    ]
    theme.label_rows(styled(figure, height=30 + 36 * len(cells.z)), [*rows, *values])
    return figure.update_layout(
        margin_t=10, xaxis={"visible": False, "range": [-0.5, len(table) - 0.5]}
    )


def partial_sum(table: Mask, terms: Spectrum) -> go.Figure:
    """Return a function beside the sum of some of its terms, with the wrong votes marked."""
    n_inputs, places = terms.labels.shape[1], np.arange(len(table))
    rows, figure = digits(places, n_inputs), go.Figure()
    sums, right = terms.evaluate(rows), terms.predict(rows) == table
    labels = np.array([format(place, f"0{n_inputs}b") for place in places])
    for chosen, name, colour in ((right, "right", ACCENT), (~right, "wrong", CONTRAST)):
        figure.add_bar(
            x=places[chosen],
            y=sums[chosen],
            name=f"Sum, {name} sign",
            marker={"color": colour, "line": {"color": colour, "width": 2 * (len(table) <= 64)}},
            hovertext=labels[chosen],
            hovertemplate="%{hovertext}: %{y:.4g}<extra></extra>",
        )
    marker = {"color": MUTED, "size": 11 if len(table) <= 32 else 6, "symbol": "diamond"}
    theme.add_markers(
        figure, places, np.where(table, 1, -1), "The function", marker, hoverinfo="skip"
    )
    styled(figure, x="Input", y="Value", height=380).update_layout(barmode="overlay")
    step, reach = max(1, len(table) // 32), max(1.5, 1.1 * np.abs(sums).max())
    figure.update_xaxes(tickvals=places[::step], ticktext=labels[::step])
    return figure.update_yaxes(range=[-reach, reach])


def rebuilding(wrong: Floats, left_out: Floats, n_terms: int) -> go.Figure:
    """Return the error of the vote and the energy that bounds it, against the number of terms."""
    figure = go.Figure()
    for values, name, colour in ((left_out, "Energy left", _PARITY), (wrong, "Wrong", CONTRAST)):
        mode = "lines+markers" if len(values) <= 40 else "lines"
        theme.add_line(figure, np.arange(len(values)), values, name, colour, mode=mode)
    figure.update_traces(hovertemplate="%{x} terms: %{y:.1%}")
    figure.add_vline(n_terms, line={"color": MUTED, "dash": "dash"})
    styled(figure, x="Terms", y="Share", height=380).update_yaxes(tickformat=".0%")
    return figure.update_xaxes(dtick=1 if len(wrong) <= 9 else None)


def estimates(
    true: Floats, estimated: Floats, *, noise: float, examples: int, names: Sequence[str] = ()
) -> go.Figure:
    """Return every coefficient beside its estimate, by order, with a band of sampling error."""
    labels = digits(np.arange(len(true)), len(true).bit_length() - 1)
    ranked = np.lexsort((-np.arange(len(true)), labels.sum(axis=1)))
    orders, places = labels.sum(axis=1)[ranked], np.arange(len(true))
    parities = [literal(parity) for parity in _parity_names(labels[ranked], names)]
    figure, reach = go.Figure(), 2 / np.sqrt(examples)
    figure.add_bar(x=places, y=true[ranked], name="True", marker_color=faded(_PARITY, 0.45))
    if noise:
        shrunk = true[ranked] * (1 - 2 * noise)
        figure.add_bar(x=places, y=shrunk, name="Shrunk by the noise", marker_color=_PARITY)
    marker = {"color": ACCENT, "size": 9 if len(true) <= 64 else 4}
    theme.add_markers(figure, places, estimated[ranked], "Estimate", marker)
    figure.update_traces(hovertext=parities, hovertemplate="%{hovertext}: %{y:.3f}")
    figure.add_hrect(
        -reach,
        reach,
        fillcolor=faded(MUTED, 0.2),
        line_width=0,
        layer="below",
        name="Where 95% of the zeros' estimates fall",
        showlegend=True,
    )
    styled(figure, x="Parity, by order", y="Coefficient", height=380)
    if len(true) <= 32:
        figure.update_xaxes(tickvals=places, ticktext=parities)
    else:
        middles = [places[orders == order].mean() for order in np.unique(orders)]
        figure.update_xaxes(tickvals=middles, ticktext=np.unique(orders).astype(str), tickangle=0)
    return figure.update_layout(barmode="overlay")


def _bars(places: Iterable[object], values: Floats, names: list[str], x: str, y: str) -> go.Figure:
    hover = {"hovertext": [*map(literal, names)], "hovertemplate": "%{hovertext}: %{y:.4g}"}
    bars = go.Bar(x=list(places), y=values, name="", marker_color=_PARITY, **hover)
    return styled(go.Figure(bars), x=x, y=y, height=300)


def _parity_names(labels: Mask, names: Sequence[str]) -> list[str]:
    inputs = np.array(list(names) or default_names(labels.shape[1]), object)
    return [" ".join(inputs[label]) or "constant" for label in labels]
