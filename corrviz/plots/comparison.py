"""Learning algorithms side by side, and weak learners round by round."""

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go

from corrviz.formula import OPERATORS, Formula
from corrviz.plots import theme
from corrviz.plots.theme import ACCENT, CONTRAST, add_line, add_row_bars, label_rows, styled
from corrviz.studies.lab import ALGORITHMS, AlgorithmComparison
from corrviz.studies.parity_methods import NAMES, ParityCost
from corrviz.studies.weak_learners import WeakLearnerRun

CURVES = {
    "errors": "Weighted error of the round",
    "train_errors": "Training error of the vote",
    "test_errors": "Test error of the vote",
}
_PARITY_AXES = {
    "n_inputs": "Inputs",
    "noise": "Labels flipped",
    "work": "Row operations",
    "seconds": "Seconds",
}
_COLOURS, _DASHES = (theme.SERIES[2], ACCENT, theme.TYPE_COLOURS["xor"]), ("dot", "dash", "solid")


def algorithm_errors(comparison: AlgorithmComparison) -> go.Figure:
    """Return each algorithm's error on fresh rows, against that of a constant guess."""
    errors = [result.error for result in comparison.results]
    figure = styled(go.Figure(), x="Fresh rows answered wrongly", height=240)
    add_row_bars(figure, errors, range(len(errors)), "", ACCENT, texttemplate="%{x:.1%}")
    figure.add_vline(
        comparison.baseline_error,
        line={"color": CONTRAST, "dash": "dash"},
        annotation={"text": "always the commoner answer", "font_color": CONTRAST},
        annotation_position="top",
    )
    figure.update_xaxes(tickformat=".0%", range=[0, max([0.5, *errors]) * 1.15])
    return label_rows(figure, [result.algorithm for result in comparison.results])


def scoreboard(comparisons: Mapping[str, AlgorithmComparison]) -> go.Figure:
    """Return the error of each algorithm on each problem, coloured from perfect to guessing."""
    errors = np.array([[result.error for result in c.results] for c in comparisons.values()])
    baseline_error = np.array([[max(c.baseline_error, 1e-9)] for c in comparisons.values()])
    cells = go.Heatmap(
        x=ALGORITHMS,
        y=list(comparisons),
        z=np.minimum(errors / baseline_error, 1),
        text=[[f"{error:.1%}" for error in row] for row in errors],
        texttemplate="%{text}",
        textfont={"size": 18, "color": "white"},
        zmin=0,
        zmax=1,
        xgap=4,
        ygap=4,
        colorscale=[ACCENT, "#767B84", CONTRAST],
        colorbar={"tickvals": [0, 1], "ticktext": ["perfect", "guessing"], "thickness": 12},
        hoverinfo="skip",
    )
    figure = styled(go.Figure(cells), height=70 + 50 * len(comparisons))
    figure.update_xaxes(side="top", showgrid=False, tickfont_size=15)
    return figure.update_yaxes(autorange="reversed", showgrid=False, tickfont_size=15)


def best_of_each_type(best: Mapping[str, tuple[Formula, float]]) -> go.Figure:
    """Return the share of rows that each type's best formula, or its opposite, calls right."""
    figure = styled(go.Figure(), x="Rows called right, by the formula or its opposite", height=300)
    for row, (type, (_, share)) in enumerate(best.items()):
        name, colour = OPERATORS[type].word, theme.TYPE_COLOURS[type]
        add_row_bars(
            figure, [share], [row], name, colour, texttemplate="%{x:.1%}", hoverinfo="skip"
        )
    figure.update_layout(barmode="overlay", xaxis={"tickformat": ".0%", "range": [0, 1.1]})
    texts = (formula if formula.order else "A constant" for formula, _ in best.values())
    return label_rows(figure, ["<br>".join(theme.wrapped(text, 36, most=4)) for text in texts])


def parity_costs(costs: Sequence[ParityCost], against: str, what: str) -> go.Figure:
    """Return each method's ``"work"`` or ``"seconds"`` against ``"n_inputs"`` or ``"noise"``."""
    figure = go.Figure()
    for name, colour, dash in zip(NAMES.values(), _COLOURS, _DASHES, strict=True):
        own = [cost for cost in costs if cost.method == name]
        x, y = ([getattr(cost, field) for cost in own] for field in (against, what))
        add_line(figure, x, y, name, colour, dash, mode="lines+markers")
    figure.update_traces(hovertemplate="%{x}: %{y:.2g}")
    styled(figure, x=_PARITY_AXES[against], y=_PARITY_AXES[what], height=340)
    figure.update_xaxes(tickvals=x, tickformat=".0%" if against == "noise" else "d")
    return figure.update_yaxes(type="log", dtick=1, exponentformat="power")


def boosting_rounds(profiles: Sequence[WeakLearnerRun], what: str) -> go.Figure:
    """Return one of the `CURVES` of each `WeakLearnerRun`, by round."""
    figure = go.Figure()
    for profile, colour, dash in zip(profiles, _COLOURS, _DASHES, strict=False):
        values, name = getattr(profile, what), profile.name.split()[0]
        mode = "lines+markers" if len(values) < 15 else "lines"
        add_line(figure, np.arange(1, len(values) + 1), values, name, colour, dash, mode=mode)
    figure.update_traces(cliponaxis=False, hovertemplate="Round %{x}: %{y:.1%}")
    figure.add_hline(0.5, line={"color": theme.faded(theme.MUTED, 0.8), "width": 1})
    styled(figure, x="Round", y=CURVES[what], height=320)
    return figure.update_yaxes(tickformat=".0%", rangemode="tozero")
