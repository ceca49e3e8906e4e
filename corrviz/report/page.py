"""Fill the report's template. It shows counts and rates, and never a row of the table."""

import json
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

import jinja2
from plotly.offline import get_plotlyjs

from corrviz.discovery import wording
from corrviz.discovery.coverage import coverage
from corrviz.discovery.result import Discovery
from corrviz.export.repeat import command_line
from corrviz.plots import panels, ranking, shared_columns, sides
from corrviz.plots.theme import TYPE_COLOURS, counted
from corrviz.report import tables

MOST_EXPLAINED = 10  # every finding is listed; this many also get figures of their own


def render_report(
    found: Discovery,
    table: Any = None,
    *,
    name: str = "",
    read_options: Mapping[str, Any] | None = None,
    sample: str | None = None,
    own: Discovery | None = None,
) -> str:
    """Return the findings, their evidence and their figures as one HTML document.

    Parameters
    ----------
    found
        The result of `corrviz.discover` or `corrviz.assess`.
    table
        The table that was searched. By default, ``found.table``.
    name, sample, read_options
        The file's name, or the sample's, goes into the heading and, with the options that it was
        read with, into the command that repeats the search.
    own
        The analyst's own rules, from `corrviz.assess`, for a section after the findings.

    Returns
    -------
    str
        A page that needs no network.
    """
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["data"] = lambda figure: json.loads(figure.to_json())
    source = files("corrviz.report").joinpath("page.html").read_text(encoding="utf-8")
    explained = sides.leading(found, MOST_EXPLAINED)
    options = vars(found.options)
    page = environment.from_string(source).render(
        found=found,
        own=own,
        source=sample or name,
        wording=wording,
        tables=tables,
        panels=panels,
        sides=sides,
        counted=counted,
        colours=TYPE_COLOURS,
        scores=ranking.findings(found),
        overlap=shared_columns.overlap(found),
        explained={n: coverage(found, table, finding.name) for n, finding in explained.items()},
        left_out=_left_out(found),
        command=command_line(name or "FILE", found.target, options, read_options, sample=sample),
        plotly=get_plotlyjs(),
    )
    return page.encode(errors="backslashreplace").decode()


def _left_out(found: Discovery) -> dict[str, list[str]]:
    """Return the columns left out by reason, since a wide table may have thousands for one."""
    by_reason: dict[str, list[str]] = {}
    for plan in found.columns:
        if plan.reason:
            by_reason.setdefault(plan.reason, []).append(plan.name)
    return by_reason
