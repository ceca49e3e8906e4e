"""The findings' scores side by side, with the chance level and the holdout's intervals."""

import plotly.graph_objects as go

from corrviz.discovery import wording
from corrviz.discovery.result import Discovery
from corrviz.formula import TYPES
from corrviz.plots.theme import CONTRAST, MUTED, TYPE_COLOURS, empty, literal, styled

SCORE_TITLES = {
    "balanced": "Balanced score",
    "coefficient": "Coefficient",
    "phi": "Correlation (phi)",
}


def findings(found: Discovery, *, most: int = 30) -> go.Figure:
    """Return a bar for the score of each of the first `most` findings.

    Bars that may be chance are hatched. With `permutations` the chance level is drawn, and with
    `holdout` each finding's score and 95% interval on the rows kept aside.

    Examples
    --------
    >>> import corrviz
    >>> found = corrviz.discover(corrviz.load_sample("pima"), "class", max_order=1)
    >>> figure = findings(found)
    """
    title, shown = SCORE_TITLES[found.options.score], found.findings[:most]
    if not shown:
        return empty("No findings", x=title)
    figure = go.Figure()
    for type in TYPES:
        for significant in (True, False):
            own = {
                rank: finding
                for rank, finding in enumerate(shown, 1)
                if (finding.formula.type, finding.significant) == (type, significant)
            }
            if own:
                figure.add_bar(
                    x=[finding.score for finding in own.values()],
                    y=list(own),
                    orientation="h",
                    width=0.7,
                    name=type.upper() + ("" if significant else ", possibly chance"),
                    marker={
                        "color": TYPE_COLOURS[type],
                        "pattern": {"shape": "" if significant else "/"},
                    },
                    hovertext=[
                        f"{literal(f.formula, 120)}<br>{literal(wording.rates(f, found.target))}"
                        for f in own.values()
                    ],
                    hovertemplate="%{hovertext}<br>score %{x:.3f}<extra></extra>",
                )
    held = [
        (rank, f.holdout_score, f.holdout_score - f.holdout_low, f.holdout_high - f.holdout_score)
        for rank, f in enumerate(shown, 1)
        if f.holdout_score is not None and f.holdout_low is not None and f.holdout_high is not None
    ]
    if held:
        ranks, scores, below, above = zip(*held, strict=True)
        figure.add_scatter(
            x=scores,
            y=ranks,
            mode="markers",
            name="On rows kept aside (95% interval)",
            marker={"symbol": "diamond", "size": 9, "color": "white", "line": {"width": 1.5}},
            error_x={"array": above, "arrayminus": below, "color": MUTED},
            hovertemplate="%{x:.3f} on rows kept aside<extra></extra>",
        )
    if found.chance_level is not None:
        for index, sign in enumerate(sorted({1 if f.score >= 0 else -1 for f in shown})):
            figure.add_scatter(
                x=[sign * found.chance_level] * 2,
                y=[0.5, len(shown) + 0.5],
                mode="lines",
                name="Chance level",
                showlegend=index == 0,
                line={"color": CONTRAST, "dash": "dash"},
                hovertemplate="chance level %{x:.3f}<extra></extra>",
            )
    styled(figure, x=title, height=120 + 30 * len(shown))
    return figure.update_layout(
        barmode="overlay",
        showlegend=True,
        yaxis={
            "tickvals": list(range(1, len(shown) + 1)),
            "ticktext": [f"{n}. {literal(f.formula, 64)}" for n, f in enumerate(shown, 1)],
            "range": [len(shown) + 0.5, 0.5],
            "showgrid": False,
        },
    )
