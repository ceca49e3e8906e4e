"""Fill the report's template. It shows counts and rates, and never a row of the table."""

import json
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

import jinja2
import pandas as pd
import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from corrviz.discovery import wording
from corrviz.discovery.explain import explain
from corrviz.discovery.result import Discovery, Finding
from corrviz.export.repeat import command_line
from corrviz.plots import cells, parts, ranking, shared_columns, split
from corrviz.plots.theme import TYPE_COLOURS

MOST_EXPLAINED = 10  # every finding is listed; this many also get figures of their own


def render_report(
    found: Discovery,
    table: pd.DataFrame,
    *,
    name: str = "",
    read_options: Mapping[str, Any] | None = None,
    sample: str | None = None,
) -> str:
    """Return the findings, their evidence and their figures as one HTML document.

    `table` is the one that was searched. The file's `name`, or the `sample`'s, goes into the
    heading and, with `read_options`, into the command that repeats the search.
    """
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    source = files("corrviz.report").joinpath("page.html").read_text(encoding="utf-8")
    page = environment.from_string(source).render(
        found=found,
        source=sample or name,
        wording=wording,
        colours=TYPE_COLOURS,
        several_classes=len({finding.positive for finding in found.findings}) > 1,
        scores=_data(ranking.findings(found)),
        overlap=_data(shared_columns.overlap(found)) if len(found.findings) > 1 else None,
        explained=[(f, _figures(found, table, f)) for f in found.findings[:MOST_EXPLAINED]],
        left_out=[plan for plan in found.columns if plan.reason],
        command=command_line(
            name or "FILE", found.target, vars(found.options), read_options, sample=sample
        ),
        plotly=get_plotlyjs(),
    )
    return page.encode(errors="backslashreplace").decode()


def _figures(found: Discovery, table: pd.DataFrame, finding: Finding) -> list[dict[str, Any]]:
    explanation = explain(found, table, finding.name)
    order = finding.formula.order
    figures = [("The target on each side", split.draw(explanation), order < 2)]
    if order > 1:
        figures.append(("What each condition adds", parts.draw(explanation), False))
        if order <= cells.WHOLE_UP_TO:
            figures.append(("Every combination of answers", cells.draw(explanation), True))
        else:
            figures.append(("By how many conditions hold", cells.draw_tallies(explanation), True))
    return [{"title": title, "data": _data(fig), "wide": wide} for title, fig, wide in figures]


def _data(figure: go.Figure) -> Any:
    return json.loads(figure.to_json())
