"""Why a mean or a rate moved between two periods: the waterfall, and one segment of it."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from corrviz.plots import theme
from corrviz.plots.theme import ACCENT, CONTRAST, MUTED, literal
from corrviz.record import Analysis, Finding
from corrviz.record.analysis import LEADING
from corrviz.views import moves, wording

_CAUSES = {
    "rate": ("Own rate moved", ACCENT),
    "mix": ("Share moved", CONTRAST),
    "shared": ("All rows", "#56B4E9"),
    "rest": ("The rest", MUTED),
}
_LABEL_WIDTH, _MOST_LINES = 38, 3


def waterfall(found: Analysis, *, most: int = LEADING) -> go.Figure:
    """Draw the steps that lead from the earlier period's rate or mean to the later one's.

    Parameters
    ----------
    found : Discovery
        The result of `corrviz.discover` or `corrviz.assess` with `compare`.
    most : int, default=12
        How many findings get a step of their own.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> import corrviz, pandas as pd
    >>> table = pd.DataFrame({"year": [1] * 80 + [2] * 80, "dear": [0] * 60 + [1] * 100})
    >>> table["price"] = 10 + 20 * table.dear + table.index % 2
    >>> table.loc[140:, ["dear", "price"]] -= [1, 20]
    >>> found = corrviz.discover(table, "price", compare="year")
    >>> round(sum(sum(bars.x) for bars in waterfall(found).data if bars.type == "bar"), 6)
    10.0
    """
    if (move := found.move) is None:
        raise theme.needs("compare")
    subject, steps = found.subjects[0], moves.steps(found, most)
    assert subject.periods
    levels = move.before + np.cumsum([0, *(step.amount for step in steps)])
    figure, last = go.Figure(), len(steps) + 1
    thin: dict[str, Any] = {"showlegend": False, "hoverinfo": "skip", "line_width": 1}
    x, y = [], []
    for row, level in enumerate(levels.tolist()):
        x += [level, level, None]
        y += [row, row + 1, None]
    theme.add_line(figure, x, y, "", MUTED, **thin)
    for cause, (name, colour) in _CAUSES.items():
        if rows := [at for at, step in enumerate(steps) if step.cause == cause]:
            amounts = [steps[at].amount for at in rows]
            texts = [literal(moves.change(amount, subject)) for amount in amounts]
            look = {"base": levels[rows].tolist(), "text": texts, "width": 0.62}
            hover = {"hovertemplate": "%{text}", "showlegend": cause in ("rate", "mix")}
            theme.add_row_bars(
                figure, amounts, [at + 1 for at in rows], name, colour, **look | hover
            )
    ends = [f"<b>{literal(wording.rate(it, subject.positive))}</b>" for it in move[:2]]
    look = {
        "mode": "markers+text",
        "text": ends,
        "textposition": "middle right",
        "hoverinfo": "skip",
    }
    marker = {"symbol": "diamond", "size": 13, "color": MUTED}
    theme.add_markers(figure, list(move[:2]), [0, last], "", marker, showlegend=False, **look)
    lines = [theme.wrapped(step.label, _LABEL_WIDTH, most=_MOST_LINES) for step in steps]
    first, second = (f"<b>{literal(it, _LABEL_WIDTH)}</b>" for it in subject.periods)
    pitch = 16 + 18 * max(map(len, lines))
    theme.styled(figure, x=subject.measured, height=100 + pitch * (last + 1))
    theme.label_rows(figure, [first, *map("<br>".join, lines), second])
    room = 0.22 * np.ptp(levels) or 0.01 * abs(move.before) or 1  # for the numbers beside the bars
    axis = {"range": [levels.min() - room, levels.max() + room], "zeroline": False}
    axis |= {} if subject.positive is None else {"tickformat": ".3~%"}
    return figure.update_layout(barmode="overlay", xaxis=axis, showlegend=True)


def draw_periods(finding: Finding) -> go.Figure:
    """Draw a segment's rate or mean in each period, beside its share of the rows."""
    subject, details, figure = finding.subject, finding.details, go.Figure()
    assert subject.periods
    rates, shares = ([details[it + end] for end in ("before", "after")] for it in ("", "share_"))
    for axis, cause, amounts, texts in (
        ("x", "rate", rates, [wording.rate(it, subject.positive) for it in rates]),
        ("x2", "mix", shares, list(map(wording.percent, shares))),
    ):
        colour = _CAUSES[cause][1] if cause == finding.cause else MUTED
        look = {"xaxis": axis, "text": list(map(literal, texts)), "textposition": "auto"}
        theme.add_row_bars(figure, amounts, [0, 1], "", theme.faded(colour, 0.55), **look)
    theme.styled(figure, height=200).update_traces(hoverinfo="skip")
    theme.label_rows(figure, [literal(it, _LABEL_WIDTH) for it in subject.periods])
    title, form = literal(subject.measured, 36), "" if subject.positive is None else ".3~%"
    return figure.update_layout(
        xaxis={"domain": [0, 0.47], "title_text": title, "tickformat": form},
        xaxis2={"domain": [0.53, 1], "title_text": "share of the rows", "tickformat": ".3~%"},
        showlegend=False,
        margin_t=10,
    )
