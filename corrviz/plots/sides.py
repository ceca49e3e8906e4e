"""One picture of all findings: the target on both sides of each, and the size of its group."""

import numpy as np
import plotly.graph_objects as go

from corrviz.plots import theme
from corrviz.plots.estimates import Estimate, scale_of
from corrviz.plots.gains import gains_curve
from corrviz.plots.moves import waterfall
from corrviz.plots.theme import ACCENT, CONTRAST, MUTED, literal
from corrviz.record import Analysis, Finding
from corrviz.record.analysis import LEADING
from corrviz.views import kinds, wording

_TEXT_WIDTH = 72  # characters that fit across the dashboard in a window of 900 pixels
_LINE, _MARKS = 19, 42  # pixels for a line of the formula, and for the marks below it


def effects(found: Analysis, *, most: int = LEADING) -> go.Figure:
    """Draw the target's rate, or mean, where each finding is true and where it is false.

    Lines through the dots are 95% intervals, which are optimistic on rows that were searched. A
    tick marks the rate on all rows, and a bar at the right the size of the group. The dot
    of a finding that may be chance is hollow. A skewed target's medians are diamonds.

    Under `treatment` the dots are its effect on each side. Under `adjust_for` and `duration` one
    dot compares the sides: the adjusted difference, or a ratio. Under `compare` it is `waterfall`,
    and under `capacity` `gains_curve`.

    Parameters
    ----------
    found : Discovery
        The result of `corrviz.discover` or `corrviz.assess`.
    most : int, default=12
        How many findings to draw. With several classes, the first few of each are drawn.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> import corrviz, pandas as pd
    >>> table = pd.DataFrame({"a": [0, 0, 1, 1] * 20, "b": [0, 1] * 40, "y": [0, 0, 0, 1] * 20})
    >>> figure = effects(corrviz.discover(table, "y"))
    >>> [(trace.name, trace.x) for trace in figure.data[:3]]
    [('All rows: 25%', (0.25,)), ('Otherwise', (0.0,)), ('Where true', (1.0,))]
    """
    if found.options.capacity:
        return gains_curve(found, most=most)
    if found.move:
        return waterfall(found, most=most)
    shown = found.leading(most)
    if not shown:
        return theme.empty("No findings", x=found.target)
    findings = list(shown.values())
    headings = [_heading(found, rank, finding) for rank, finding in shown.items()]
    # The y axis counts pixels, so that each finding is as tall as its formula needs.
    tops = np.cumsum([0, *(_LINE * len(lines) + _MARKS for lines in headings)])
    rows = (tops[1:] - 0.55 * _MARKS).tolist()
    figure = go.Figure()
    for top, lines in zip(tops.tolist(), headings, strict=False):
        place = {"x": 0, "xref": "paper", "xanchor": "left", "y": top, "yanchor": "top"}
        figure.add_annotation(
            text="<br>".join(lines), align="left", showarrow=False, font_size=14, **place
        )

    scale = scale_of(found, findings)
    tick = {"symbol": "line-ns-open", "size": 16, "color": CONTRAST, "line_width": 1.5}
    theme.add_markers(figure, scale.reference, rows, literal(scale.reference_name), tick)
    figure.update_traces(hovertemplate="%{x:.3~r}")
    if scale.outside:
        _add_dots(figure, scale.outside, rows, "Otherwise", MUTED)
    _add_dots(figure, scale.inside, rows, "Where true", ACCENT)
    figure.data[-1].marker.symbol = [
        "circle" if wording.holds(f) else "circle-open" for f in findings
    ]
    medians = _add_medians(figure, findings, rows) if scale.outside else [[]] * len(rows)
    _add_sizes(figure, findings, rows)

    reaches = []
    for at, row in enumerate(rows):
        sides = [scale.inside[at], *scale.outside[at : at + 1]]
        reach = [scale.reference[at], *medians[at], *(x for side in sides for x in side[:3])]
        reaches += [np.nanmin(reach), np.nanmax(reach)]
        _add_numbers(figure, sides, scale.reference[at], reaches[-2:], row)
    low, high = 0 if scale.axis.get("rangemode") else min(reaches), max(reaches)
    longest = max(len(side.text) for side in (*scale.inside, *scale.outside))
    room = (0.05 + 0.035 * longest) * (high - low) or 1  # for the numbers beside the dots
    title = theme.wrapped(f"{scale.title[0].upper()}{scale.title[1:]}", 64, most=3)
    theme.styled(figure, height=100 + _LINE * len(title) + int(tops[-1]))
    return figure.update_layout(
        xaxis={
            "domain": [0, 0.76],
            "range": [low - room, high + room],
            "title_text": "<br>".join(title),
            "showgrid": False,
            "zeroline": False,
            "showline": True,
            "linecolor": MUTED,
            "ticks": "outside",
            **scale.axis,
        },
        xaxis2={"domain": [0.8, 1], "range": [0, 1], "showticklabels": False, "showgrid": False},
        yaxis={"range": [int(tops[-1]), 0], "visible": False},
        barmode="overlay",
        legend_traceorder="reversed",
    )


def _heading(found: Analysis, number: int, finding: Finding) -> list[str]:
    classes, arms = found.several
    which = [wording.label(finding.positive)] * classes + [finding.subject.comparison] * arms
    text = f"{number}. " + f"For {', '.join(which)}: " * bool(which) + str(finding.formula)
    marks = [kinds.name(finding), "" if wording.holds(finding) else wording.verdict(finding)]
    lines = theme.wrapped(text + f" ({', '.join(filter(None, marks))})" * any(marks), _TEXT_WIDTH)
    if finding.hidden_by:
        is_drawn = finding.subject.rates_matter and not finding.subject.is_plain
        said = wording.adjusted_effect(finding) + "; the plain figures hide it" * (not is_drawn)
        lines += [f"<b>{line}</b>" for line in theme.wrapped(said, _TEXT_WIDTH)]
    if finding.decided:
        lines += theme.wrapped(f"Without blanks: {wording.rates(finding.decided)}", _TEXT_WIDTH)
    return [lines[0], *(f"\u2003{line}" for line in lines[1:])]


def _add_dots(
    figure: go.Figure, estimates: list[Estimate], rows: list[float], name: str, colour: str
) -> None:
    values, lows, highs = np.array([estimate[:3] for estimate in estimates]).T
    dots = {"color": colour, "size": 11, "line": {"color": colour, "width": 2}}
    bars = {"array": highs - values, "arrayminus": values - lows, "color": colour, "width": 4}
    hover = {"hovertext": [literal(each.text) for each in estimates], "hoverinfo": "text+name"}
    theme.add_markers(figure, values.tolist(), rows, name, dots, error_x=bars, **hover)


def _add_medians(
    figure: go.Figure, findings: list[Finding], rows: list[float]
) -> list[list[float]]:
    """Add the medians that a skewed target comes with, and return each finding's."""
    names = [name for name in ("median_false", "median_true") if name in findings[0].details]
    medians = [[finding.details[name] for name in names] for finding in findings]
    if names:
        diamonds = {"symbol": "diamond-open", "size": 8, "color": [MUTED, ACCENT] * len(rows)}
        x, y = np.ravel(medians).tolist(), np.repeat(rows, 2).tolist()
        theme.add_markers(figure, x, y, "Medians", diamonds, hovertemplate="%{x:.4~r}")
    return medians


def _add_numbers(
    figure: go.Figure, sides: list[Estimate], reference: float, reach: list[float], row: float
) -> None:
    """Write one finding's numbers past the ends of its marks, each on the side of its dot."""
    is_higher = not sides[0].value < (sides[1].value if sides[1:] else reference)
    for side, colour, right in zip(
        sides, (ACCENT, MUTED), (is_higher, not is_higher), strict=False
    ):
        figure.add_annotation(
            x=reach[right],
            y=row,
            text=f"<b>{literal(side.text)}</b>",
            font={"color": colour, "size": 13},
            xanchor="left" if right else "right",
            xshift=7 if right else -7,
            showarrow=False,
        )


def _add_sizes(figure: go.Figure, findings: list[Finding], rows: list[float]) -> None:
    """Add a bar for the share of the rows that each finding selects, on a track for all rows."""
    shares = [finding.n_true / (finding.n_true + finding.n_false) for finding in findings]
    look = {"xaxis": "x2", "width": 18, "showlegend": False, "hoverinfo": "skip"}
    theme.add_row_bars(figure, [1] * len(rows), rows, "All", theme.faded(MUTED, 0.12), **look)
    theme.add_row_bars(figure, shares, rows, "Rows", theme.faded(ACCENT, 0.35), **look)
    for finding, row in zip(findings, rows, strict=True):
        text = wording.counted(finding.n_true, "row")
        figure.add_annotation(x=0, xref="x2", xanchor="left", y=row, text=text, showarrow=False)
    figure.update_layout(xaxis2={"title_text": "Group size", "zeroline": False})
