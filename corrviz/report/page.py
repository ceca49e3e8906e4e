"""Fill the report's template. It shows counts and rates, and never a row of the table."""

import json
from importlib.resources import files

import jinja2
from plotly.offline import get_plotlyjs

from corrviz.export.repeat import command_line, password_note
from corrviz.plots import panels, ranking, shared_columns, sides
from corrviz.plots.theme import TYPE_COLOURS
from corrviz.record import Analysis
from corrviz.record.analysis import LEADING
from corrviz.views import evidence, kinds, parts, table, wording

MOST_EXPLAINED = 10  # every finding is listed; this many also get figures of their own


def render_report(found: Analysis) -> str:
    """Return the findings, their evidence and their figures as one page that needs no network.

    The analysis's `source` goes into the heading and into the command that repeats the search.
    The user's own rules, if its `choices` have their figures, follow the findings.
    """
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["data"] = lambda figure: json.loads(figure.to_json())
    template = files("corrviz.report").joinpath("page.html").read_text(encoding="utf-8")
    source, options = found.source, vars(found.options)
    page = environment.from_string(template).render(
        found=found,
        own=found.choices.own,
        source=source.sample or source.title,
        wording=wording,
        evidence=evidence,
        table=table,
        kinds=kinds,
        parts=parts,
        panels=panels.panels,
        effects=sides.effects,
        most_drawn=LEADING,
        colours=TYPE_COLOURS,
        scores=ranking.findings(found),
        overlap=shared_columns.overlap(found),
        explained={n: found.explain(it.name) for n, it in found.leading(MOST_EXPLAINED).items()},
        command=command_line(
            source.name or "FILE",
            found.target,
            options,
            source.reading,
            sample=source.sample,
            within=found.within is not None,
        ),
        password_note=password_note(source.name),
        plotly=get_plotlyjs(),
    )
    return page.encode(errors="backslashreplace").decode()
