"""The gains curve of a `capacity`, and what each of its rules adds."""

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

from corrviz.plots import theme
from corrviz.plots.theme import ACCENT, CONTRAST, MUTED, literal
from corrviz.record import Analysis, Catch
from corrviz.record.analysis import LEADING
from corrviz.views import gains
from corrviz.views.wording import percent

_OWN = "#1F83C6"  # whatever is of the rows searched
_LABEL_WIDTH, _MOST_LINES = 46, 3
_CURVE, _GAP = 290, 70  # pixels


def gains_curve(found: Analysis, *, most: int = LEADING) -> go.Figure:
    """Draw the share of cases caught against the share of rows flagged, rule after rule.

    Below it are the rules, each with the share of all cases that it adds.

    Parameters
    ----------
    found : Discovery
        The result of `corrviz.discover` or `corrviz.assess` with `capacity`.
    most : int, default=12
        How many rules get a bar.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> import corrviz, pandas as pd
    >>> table = pd.DataFrame({"age": [20, 40, 60, 80] * 25, "ill": [0, 0, 0, 1] * 25})
    >>> curve = gains_curve(corrviz.discover(table, "ill", capacity=0.3)).data[2]
    >>> curve.name, curve.x, curve.y
    ('Cross-validated', (0, 0.25), (0, 1.0))
    """
    if not (capacity := found.options.capacity):
        raise theme.needs("capacity")
    if not found.findings:
        return theme.empty("No findings", x=found.target)
    own, figure = gains.curve(found), go.Figure()
    unseen = found.gains.curve if found.gains and found.searched else ()
    right = min(1.06 * max(capacity, *(it.support for it in (*own, *unseen))), 1.01)
    theme.add_line(figure, [0, right], [0, right], "At random", MUTED, "dot", hoverinfo="skip")
    numbers = {"text": ["", *map(str, range(1, len(own) + 1))], "textposition": "top left"}
    name = "Rows searched" if found.searched else "These rows"
    _add_curve(figure, own, name, _OWN, mode="lines+markers+text", textfont_color=_OWN, **numbers)
    if unseen:
        _add_curve(figure, unseen, "Cross-validated", ACCENT, mode="lines+markers", line_width=3.5)
    limit = {"annotation_text": "Capacity", "annotation_position": "top"}
    figure.add_vline(capacity, line={"color": CONTRAST, "dash": "dash", "width": 1.5}, **limit)

    added = gains.added(found)[:most]
    texts = [literal(f"+{percent(share)}") for share in added]
    look = {"xaxis": "x2", "yaxis": "y2", "showlegend": False, "hoverinfo": "skip", "width": 0.6}
    theme.add_row_bars(figure, added, range(len(added)), "Adds", _OWN, text=texts, **look)
    rules = (f"{number}. {it.formula}" for number, it in enumerate(found[:most], 1))
    lines = [theme.wrapped(rule, _LABEL_WIDTH, most=_MOST_LINES) for rule in rules]
    bars = (12 + 17 * max(map(len, lines))) * len(lines)
    whole = _CURVE + _GAP + bars
    theme.styled(figure, height=whole + 100)
    theme.label_rows(figure, list(map("<br>".join, lines)), "yaxis2")
    shares = {"tickformat": ".3~%", "rangemode": "tozero"}
    return figure.update_layout(
        xaxis={"range": [0, right], "title_text": "Share of rows flagged", **shares},
        yaxis={"domain": [1 - _CURVE / whole, 1], "title_text": "Cases caught (recall)", **shares},
        xaxis2={
            "anchor": "y2",
            "domain": [0.45, 1],
            "range": [0, 1.2 * max(added) or 1],
            "title_text": f"Cases that each rule adds, on {name.lower()}",
            **shares,
        },
        yaxis2={"domain": [0, bars / whole], "anchor": "x2", "automargin": False},
        legend_traceorder="reversed",
    )


def _add_curve(
    figure: go.Figure, curve: Sequence[Catch], name: str, colour: str, **more: Any
) -> None:
    said = (
        f"Down to rule {number}: flags {percent(it.support)}, precision {percent(it.precision)}, "
        f"recall {percent(it.recall)}"
        for number, it in enumerate(curve, 1)
    )
    x, y = [0, *(it.support for it in curve)], [0, *(it.recall for it in curve)]
    hover = {"hovertext": ["", *map(literal, said)], "hoverinfo": "text+name", "cliponaxis": False}
    theme.add_line(figure, x, y, name, colour, "solid", **hover | more)
