"""One look for every figure, legible on a light and on a dark background."""

import html
import re
import textwrap
from collections.abc import Sequence
from itertools import cycle
from typing import Any

import plotly.graph_objects as go

from corrviz.errors import CorrvizError, Mention, Message
from corrviz.formula import OPERATORS, Formula
from corrviz.record import Finding
from corrviz.views import wording

# Hues from Okabe and Ito's colour-blind-safe palette; the blue is lightened to show on black.
_TYPE_HUES = ("#E69F00", "#1F83C6", "#CC79A7", "#9467BD", "#B5A800", "#A6761D")
TYPE_COLOURS = dict(zip(OPERATORS, cycle(_TYPE_HUES)))
ACCENT = "#009E73"  # the subject of a figure that is not about one function type
CONTRAST = "#D55E00"  # limits: bounds, chance levels, cut points
MUTED = "#8A8F98"  # whatever the subject is compared with
SERIES = (ACCENT, CONTRAST, "#56B4E9", MUTED, "#9467BD", "#B5A800", "#A6761D")

_JOINTS = "|".join(re.escape(operator.joint or operator.word) for operator in OPERATORS.values())
_BEFORE_OPERATOR = re.compile(f" (?=(?:{_JOINTS}) )|(?<=,) ")
_GRID = "rgba(138,143,152,0.25)"
_TITLE = {"standoff": 8, "font": {"size": 14}}
_AXIS = {"gridcolor": _GRID, "zerolinecolor": _GRID, "automargin": True, "title": _TITLE}

# Backgrounds are clear and text colour is unset, so both follow the page. The template is always
# named because importing Streamlit makes the default one black outside the dashboard.
_TEMPLATE = go.layout.Template(
    layout={
        "colorway": SERIES,
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "font": {"size": 13},
        "hoverlabel": {"align": "left"},
        "xaxis": _AXIS,
        "yaxis": _AXIS | {"ticklabelstandoff": 6},
    }
)


def look_of(formula: Formula) -> tuple[str, str]:
    """Return what a legend calls a formula's type, and its colour.

    A lone condition is no more an OR than an AND, whichever type it is stored as.
    """
    if formula.order < 2:
        return "One condition", ACCENT
    return formula.operator.word, TYPE_COLOURS[formula.type]


def styled(figure: go.Figure, *, x: str = "", y: str = "", height: int = 340) -> go.Figure:
    """Give `figure` the shared look and its axis titles, which are shown as typed."""
    figure.update_layout(
        template=_TEMPLATE,
        height=height,
        margin={"l": 10, "r": 10, "t": 36, "b": 10},
        legend={"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
    )
    if x:
        figure.update_xaxes(title_text=literal(x))
    if y:
        figure.update_yaxes(title_text=literal(y))
    return figure


def label_rows(figure: go.Figure, labels: Sequence[str], axis: str = "yaxis") -> go.Figure:
    """Make `axis` a list that reads downwards: `labels`, already escaped, at 0, 1, 2 and so on.

    Rows are numbered, since Plotly would merge categories that have the same text.
    """
    ticks = {"tickvals": list(range(len(labels))), "ticktext": list(labels)}
    bare = {"range": [len(labels) - 0.5, -0.5], "showgrid": False, "zeroline": False}
    return figure.update_layout({axis: ticks | bare})


def add_line(
    figure: go.Figure, x: Any, y: Any, name: str, colour: str, dash: str = "solid", **more: Any
) -> go.Figure:
    """Add a line; `more` holds further properties of a Plotly scatter trace."""
    line = {"mode": "lines", "line_color": colour, "line_dash": dash}
    return figure.add_scatter(x=x, y=y, name=name, **line | more)


def add_markers(
    figure: go.Figure, x: Any, y: Any, name: str, marker: dict[str, Any], **more: Any
) -> go.Figure:
    """Add unjoined points; `more` holds further properties of a Plotly scatter trace."""
    return figure.add_scatter(x=x, y=y, name=name, marker=marker, **{"mode": "markers"} | more)


def add_row_bars(
    figure: go.Figure, lengths: Any, rows: Any, name: str, colour: Any, **more: Any
) -> go.Figure:
    """Add horizontal bars on some of the rows of `label_rows`, with any text past their ends."""
    bars = {"orientation": "h", "textposition": "outside", "cliponaxis": False}
    return figure.add_bar(x=lengths, y=list(rows), name=name, marker_color=colour, **bars | more)


def empty(message: str, *, x: str = "", y: str = "", height: int = 340) -> go.Figure:
    """Return a labelled figure that says why it has nothing to show."""
    figure = styled(go.Figure(), x=x, y=y, height=height)
    blank = {"showticklabels": False, "showgrid": False, "zeroline": False}
    figure.update_layout(xaxis=blank, yaxis=blank)
    return figure.add_annotation(
        text=literal(message), x=0.5, y=0.5, xref="paper", yref="paper", showarrow=False
    )


def needs(option: str) -> CorrvizError:
    """Return the refusal to draw a figure of another study design."""
    return CorrvizError(Message("This figure needs findings made with ", Mention(option), "."))


def with_caveat(figure: go.Figure, finding: Finding) -> go.Figure:
    """Title a picture of plain figures with the effect that they hide, if they do."""
    if not finding.hidden_by:
        return figure
    text = literal(f"Plain figures. They hide the effect: {wording.adjusted_effect(finding)}")
    title = {
        "text": text,
        "font": {"size": 13, "color": CONTRAST},
        "x": 0,
        "y": 0.99,
        "yanchor": "top",
    }
    return figure.update_layout(title=title, margin_t=figure.layout.margin.t + 24)


def literal(text: object, most: int | None = None) -> str:
    """Escape text so that Plotly shows it as typed, cut to `most` characters.

    Hand the result to a hover through ``customdata`` or ``hovertext``, never ``hovertemplate``.

    >>> literal("<b>$x$")
    '&lt;b&gt;&#36;x&#36;'
    """
    shown = str(text)
    if most is not None and len(shown) > most:
        # Conditions on one column differ at the end, so the middle gives way.
        tail = most // 2
        shown = f"{shown[: most - tail - 1]}…{shown[-tail:]}"
    # Notebooks load MathJax, which would typeset whatever stands between two dollar signs.
    return html.escape(shown, quote=False).replace("$", "&#36;")


def wrapped(formula: object, width: int, most: int = 6) -> list[str]:
    """Return a formula's text in at most `most` escaped lines, broken between its conditions.

    >>> wrapped("plan = basic AND age > 40 AND visits <= 2", 26)
    ['plan = basic AND age &gt; 40', 'AND visits &lt;= 2']
    """
    lines: list[str] = []
    for part in _BEFORE_OPERATOR.split(str(formula)):
        if lines and len(lines[-1]) + 1 + len(part) <= width:
            lines[-1] += f" {part}"
        else:
            lines += textwrap.wrap(part, width, break_on_hyphens=False)
    if len(lines) > most:
        lines[most - 1 :] = [f"{lines[most - 1]} …"]
    return [literal(line) for line in lines]


def faded(colour: str, opacity: float) -> str:
    """Return a ``#RRGGBB`` colour made see-through.

    >>> faded("#009E73", 0.5)
    'rgba(0,158,115,0.5)'
    """
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"
