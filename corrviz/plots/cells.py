"""A finding's truth table, with the target's rate in each cell."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import plotly.graph_objects as go

from corrviz.bits import truth_of
from corrviz.plots import theme
from corrviz.plots.theme import CONTRAST, MUTED, TYPE_COLOURS, literal
from corrviz.record import Analysis, Breakdown, Cell, Finding
from corrviz.views import wording

WHOLE_UP_TO = 4  # conditions; a longer formula shows its commonest cells
FEW_ROWS = 10  # a bar on fewer is drawn pale, since its height means little


def truth_table(found: Analysis, table: Any = None, name: str | None = None) -> go.Figure:
    """Draw a finding's truth table.

    Each column is one combination of answers to the conditions, under a bar for the target's rate
    on the rows that give those answers. Bars on fewer than ten rows are pale. Past four conditions,
    the 16 commonest combinations are shown.

    The parameters and the result are as for `two_by_two`.

    Examples
    --------
    >>> import corrviz, pandas as pd
    >>> table = pd.DataFrame({"a": [0, 0, 1, 1] * 20, "b": [0, 1] * 40, "y": [0, 0, 0, 1] * 20})
    >>> figure = truth_table(corrviz.discover(table, "y"))
    >>> figure.layout.xaxis.ticktext
    ('20', '20', '20', '20')
    """
    finding, breakdown = found.explain(name, table)
    return theme.with_caveat(draw(finding, breakdown), finding)


def draw(finding: Finding, breakdown: Breakdown) -> go.Figure:
    """Return `truth_table` of a finding already explained."""
    formula, cells, title = finding.formula, list(breakdown.cells), "Rows with these answers"
    if formula.order <= WHOLE_UP_TO:
        for answers in set(product((False, True), repeat=formula.order)) - {c[0] for c in cells}:
            cells.append(Cell(answers, truth_of(formula, np.c_[list(answers)]).item(), 0, np.nan))
    elif breakdown.n_cells > len(cells):
        share = wording.percent(
            sum(cell.rows for cell in cells) / (finding.n_true + finding.n_false)
        )
        title += (
            f" (the {len(cells)} commonest of {breakdown.n_cells:,} combinations: {share} of rows)"
        )
    cells.sort(key=lambda cell: (sum(cell.answers), [not answer for answer in cell.answers]))

    figure = _bars(finding, cells, range(len(cells)))
    holds = np.array([cell.answers for cell in cells], bool)
    x, y = np.nonzero(holds)
    dot = {"size": 14, "color": [TYPE_COLOURS[formula.type] if cells[i].true else MUTED for i in x]}
    theme.add_markers(figure, x, y, "Condition holds", dot, yaxis="y2", hoverinfo="skip")
    x, y = np.nonzero(~holds)
    ring = {"symbol": "circle-open", "size": 7, "color": MUTED}
    theme.add_markers(figure, x, y, "Does not hold", ring, yaxis="y2", hoverinfo="skip")
    theme.label_rows(figure, [literal(condition, 44) for condition in formula.conditions], "yaxis2")
    below = 24 * max(formula.order, 1)
    split = below / (below + 200)
    return figure.update_layout(
        height=below + 300,
        xaxis={
            "anchor": "y2",
            "title_text": literal(title),
            "tickvals": list(range(len(cells))),
            "ticktext": [f"{cell.rows:,}" for cell in cells],
        },
        yaxis_domain=[split + 0.03, 1],
        yaxis2={"domain": [0, split]},
    )


def conditions_met(found: Analysis, table: Any = None, name: str | None = None) -> go.Figure:
    """Draw the target's rate against how many of a finding's conditions are met.

    This is the picture of a checklist ("at least 3 of these 7"), and it sums up any long formula.
    Bars on fewer than ten rows are pale.

    The parameters and the result are as for `two_by_two`.

    Examples
    --------
    >>> import corrviz, pandas as pd
    >>> table = pd.DataFrame({"a": [0, 0, 1, 1] * 20, "b": [0, 1] * 40, "y": [0, 0, 0, 1] * 20})
    >>> [(bars.x, bars.y) for bars in conditions_met(corrviz.discover(table, "y")).data[:2]]
    [((2,), (1.0,)), ((0, 1), (0.0, 0.0))]
    """
    finding, breakdown = found.explain(name, table)
    return theme.with_caveat(draw_tallies(finding, breakdown), finding)


def draw_tallies(finding: Finding, breakdown: Breakdown) -> go.Figure:
    """Return `conditions_met` of a finding already explained."""
    tallies, formula = breakdown.tallies, finding.formula
    noun = "conditions" if formula.is_flat else "parts"
    return _bars(finding, list(tallies.values()), list(tallies)).update_xaxes(
        title_text=f"How many of the {len(formula.parts)} {noun} hold (and on how many rows)",
        tickvals=list(tallies),
        ticktext=[f"<b>{held}</b><br>({cell.rows:,})" for held, cell in tallies.items()],
    )


def _bars(finding: Finding, cells: Sequence[Cell], places: Sequence[int]) -> go.Figure:
    overall, figure = finding.subject.overall, go.Figure()
    for true, colour in ((True, TYPE_COLOURS[finding.formula.type]), (False, MUTED)):
        own = {x: c for x, c in zip(places, cells, strict=True) if c.true == true and c.rows}
        figure.add_bar(
            x=list(own),
            y=[cell.rate for cell in own.values()],
            width=0.75,
            name=f"Formula {str(true).lower()}",
            marker_color=colour,
            marker_opacity=[1 if cell.rows >= FEW_ROWS else 0.3 for cell in own.values()],
            text=[literal(wording.rate(cell.rate, finding.positive)) for cell in own.values()],
            textposition="outside",
            cliponaxis=False,
            customdata=[wording.counted(cell.rows, "row") for cell in own.values()],
            hovertemplate="%{text} on %{customdata}<extra></extra>",
        )
    ends = [min(places) - 0.6, max(places) + 0.6]
    name = literal(f"All rows: {wording.rate(overall, finding.positive)}")
    theme.add_line(figure, ends, [overall] * 2, name, CONTRAST, "dot", hoverinfo="skip")
    theme.styled(figure, height=300)
    return figure.update_layout(
        barmode="overlay",
        margin_t=50,
        legend_y=1.06,
        xaxis={"range": ends, "showgrid": False, "zeroline": False},
        yaxis={
            "title_text": literal(finding.subject.outcome, 28),
            "tickformat": "" if finding.positive is None else ".0%",
        },
    )
