"""The findings' scores side by side, with the chance level and the holdout's intervals."""

import numpy as np
import plotly.graph_objects as go

from corrviz.plots import theme
from corrviz.plots.theme import CONTRAST, MUTED, literal
from corrviz.record import Analysis, Finding
from corrviz.views import wording

SCORE_TITLES = {
    "balanced": "Balanced score",
    "coefficient": "Coefficient",
    "phi": "Correlation (phi)",
}


def findings(found: Analysis, *, most: int = 30) -> go.Figure:
    """Draw a bar for each finding's score.

    Bars that may be chance are hatched. With `permutations` the chance level is drawn, and with
    `holdout` each finding's score and 95% interval on the rows kept aside.

    Parameters
    ----------
    found : Discovery
        The result of `corrviz.discover`.
    most : int, default=30
        How many findings to draw, from the first.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> import corrviz, pandas as pd
    >>> table = pd.DataFrame({"a": [0, 0, 1, 1] * 20, "b": [0, 1] * 40, "y": [0, 0, 0, 1] * 20})
    >>> findings(corrviz.discover(table, "y")).layout.yaxis.ticktext
    ('1. a AND b',)
    """
    title, shown = SCORE_TITLES[found.options.score], found.findings[:most]
    if not shown:
        return theme.empty("No findings", x=title)
    figure = go.Figure()
    series: dict[tuple[str, str, str], dict[int, Finding]] = {}
    for row, finding in enumerate(shown):
        doubt = "" if wording.holds(finding) else f", {wording.verdict(finding)}"
        series.setdefault((*theme.look_of(finding.formula), doubt), {})[row] = finding
    for (name, colour, doubt), own in series.items():
        scores = [finding.score for finding in own.values()]
        theme.add_row_bars(figure, scores, own, name + doubt, colour).data[-1].update(
            width=0.7,
            marker_pattern_shape="/" if doubt else "",
            hovertext=[
                f"{literal(f.formula, 120)}<br>{literal(wording.rates(f))}" for f in own.values()
            ],
            hovertemplate="%{hovertext}<br>score %{x:.3f}<extra></extra>",
        )
    held = [
        (row, f.holdout_score, f.holdout_score - f.holdout_low, f.holdout_high - f.holdout_score)
        for row, f in enumerate(shown)
        if f.holdout_score is not None and f.holdout_low is not None and f.holdout_high is not None
    ]
    if held:
        rows, held_scores, below, above = zip(*held, strict=True)
        figure.add_scatter(
            x=held_scores,
            y=rows,
            mode="markers",
            name="On rows kept aside (95% interval)",
            marker={"symbol": "diamond", "size": 9, "color": "white", "line": {"width": 1.5}},
            error_x={"array": above, "arrayminus": below, "color": MUTED},
            hovertemplate="%{x:.3f} on rows kept aside<extra></extra>",
        )
    if found.chance_level is not None:
        levels = sorted({found.chance_level * (1 if f.score >= 0 else -1) for f in shown})
        x, y = np.repeat(levels, 3).tolist(), [-0.5, len(shown) - 0.5, None] * len(levels)
        theme.add_line(figure, x, y, "Chance level", CONTRAST, "dash", hovertemplate="%{x:.3f}")
    labels = [theme.wrapped(f"{n}. {f.formula}", 40, most=2) for n, f in enumerate(shown, 1)]
    pitch = 13 + 17 * max(map(len, labels))
    theme.label_rows(figure, ["<br>".join(lines) for lines in labels])
    theme.styled(figure, x=title, height=120 + pitch * len(shown))
    return figure.update_layout(barmode="overlay", showlegend=True)
