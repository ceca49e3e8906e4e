"""A table's spectrum: the scores of the three function types, and where the parities' energy is."""

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from corrviz.formula import operator_of
from corrviz.plots import theme
from corrviz.plots.theme import CONTRAST, MUTED, TYPE_COLOURS, literal
from corrviz.studies.spectrum import Scored, TableSpectrum

MOST_COLUMNS = 25


def scores_by_rank(spectrum: TableSpectrum) -> go.Figure:
    """Return each type's absolute scores from best to worst, with its chance level."""
    figure = _panels(spectrum, "Rank")
    for column, part in enumerate(spectrum.types, 1):
        colour, named = TYPE_COLOURS[part.type], _hovers(part.strongest)
        figure.add_scatter(
            x=part.ranks,
            y=part.sizes,
            mode="lines",
            line={"color": colour, "width": 2.5},
            fill="tozeroy",
            fillcolor=theme.faded(colour, 0.2),
            hovertext=named + [""] * (len(part.ranks) - len(named)),
            hovertemplate="Rank %{x:,}: %{y:.3f}<br>%{hovertext}<extra></extra>",
            row=1,
            col=column,
        )
    decades = np.log10(max(2, *(part.ranks.max(initial=1) for part in spectrum.types)))
    return figure.update_xaxes(type="log", dtick=1 if decades < 5 else 2, range=[0, decades])


def scores_by_order(spectrum: TableSpectrum) -> go.Figure:
    """Return each type's best absolute score at each order, with its chance level."""
    figure = _panels(spectrum, "Order (the best of each)")
    for column, part in enumerate(spectrum.types, 1):
        figure.add_bar(
            x=[formula.order for formula, _ in part.best_by_order],
            y=[abs(score) for _, score in part.best_by_order],
            marker_color=theme.faded(TYPE_COLOURS[part.type], 0.75),
            hovertext=_hovers(part.best_by_order),
            hovertemplate="Best of order %{x}<br>%{hovertext}<extra></extra>",
            row=1,
            col=column,
        )
    most = spectrum.max_order
    return figure.update_xaxes(dtick=1 + most // 7, range=[-0.6, most + 0.6])


def parity_energy(spectrum: TableSpectrum) -> go.Figure:
    """Return the share of the parities' squared scores at each order."""
    energy, figure = spectrum.energy, go.Figure()
    for key, (name, colour) in _series(spectrum).items():
        figure.add_bar(x=energy.index, y=energy[key], name=name, marker_color=colour)
    if "shuffled" in energy:
        theme.add_line(figure, energy.index, energy["shuffled"], "All, shuffled", CONTRAST, "dash")
    figure.update_traces(hovertemplate="Order %{x}: %{y:.1%}", showlegend=True)
    theme.styled(figure, x="Order", y="Share of the energy", height=_height(spectrum))
    return figure.update_layout(yaxis_tickformat=".0%", xaxis_dtick=1 if len(energy) < 14 else 2)


def column_influence(spectrum: TableSpectrum) -> go.Figure:
    """Return the share of the parities' squared scores that each leading column takes part in."""
    ranked = spectrum.influence.sort_values("strongest", ascending=False, kind="stable")
    ranked, figure = ranked[: _shown_columns(spectrum)], go.Figure()
    for key, (name, colour) in _series(spectrum).items():
        rows = list(range(len(ranked)))
        if key == "strongest":
            theme.add_row_bars(figure, ranked[key], rows, name, colour)
        else:
            theme.add_markers(figure, ranked[key], rows, name, {"color": colour, "size": 8})
    figure.update_traces(
        hovertext=[literal(column) for column in ranked.index],
        hovertemplate="%{hovertext}: %{x:.1%}",
        showlegend=True,
    )
    theme.styled(figure, x="Share of the energy that involves the column", height=_height(spectrum))
    figure.update_xaxes(tickformat=".0%", rangemode="tozero")
    return theme.label_rows(figure, [literal(column, 26) for column in ranked.index])


def _shown_columns(spectrum: TableSpectrum) -> int:
    influence = spectrum.influence
    used = len(influence) if spectrum.whole else int((influence["strongest"] > 0).sum())
    return min(MOST_COLUMNS, max(1, used))


def _height(spectrum: TableSpectrum) -> int:
    return max(340, 100 + 18 * _shown_columns(spectrum))


def _series(spectrum: TableSpectrum) -> dict[str, tuple[str, str]]:
    parities = spectrum.types[-1]
    strongest = f"Strongest {len(parities.strongest):,}"
    series = {"strongest": (strongest, TYPE_COLOURS[parities.type]), "all": ("All", MUTED)}
    return {key: look for key, look in series.items() if key in spectrum.energy}


def _hovers(scored: list[Scored]) -> list[str]:
    return [f"{literal(formula, 110)}<br>Score {score:+.3f}" for formula, score in scored]


def _panels(spectrum: TableSpectrum, x: str) -> go.Figure:
    """Return a panel for each type, on one scale, with the chance levels drawn."""
    titles = [operator_of(part.type).word for part in spectrum.types]
    figure = make_subplots(
        1, len(titles), shared_yaxes=True, subplot_titles=titles, horizontal_spacing=0.04
    )
    for column, part in enumerate(spectrum.types, 1):
        if part.chance is not None:
            figure.add_hline(
                part.chance,
                line={"color": CONTRAST, "dash": "dash", "width": 2},
                annotation={"text": "chance", "font_color": "white", "bgcolor": CONTRAST},
                annotation_position="top right",
                exclude_empty_subplots=False,
                row=1,
                col=column,
            )
    highest = max(max(part.sizes.max(initial=0), part.chance or 0) for part in spectrum.types)
    theme.styled(figure, x=x, height=290).update_yaxes(range=[0, 1.15 * highest or 1])
    return figure.update_layout(showlegend=False, yaxis_title_text="Score (absolute)")
