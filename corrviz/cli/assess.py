"""`corrviz assess`: check saved findings on a file that has the outcome."""

from typing import Any

import click

from corrviz.cli.common import check_outputs, require_file
from corrviz.cli.flags import flags
from corrviz.cli.source import TableSource, table_source
from corrviz.cli.terminal import Bar, note
from corrviz.options import DECLARED, Options
from corrviz.options.domains import NO_COLUMN, Column, Columns, as_names


@click.command()
@click.argument("saved")
@table_source
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object in place of a table.")
@click.option("--report", metavar="FILE", help="Write an HTML report that opens offline.")
@flags(
    "options",
    Options.declared("question", "encoding")
    | {it: DECLARED[it] for it in ("score", "sample_size")},
)
def assess(
    saved: str, source: TableSource, as_json: bool, report: str | None, options: dict[str, Any]
) -> None:
    """Measure and test SAVED features, or a saved analysis, on FILE, with no search.

    The target, its class and the study's design are those of the search, unless flags say
    otherwise. Use rows that the search never saw: on its own, findings look better than they are.

    \b
    corrviz assess features.json next_month.csv
    """
    require_file(saved)
    inputs = [saved, *source.paths]
    check_outputs({"--report": report}, inputs, source.file)

    from corrviz import api
    from corrviz.cli import findings
    from corrviz.discovery.same_question import searched_target
    from corrviz.export.features import FeatureSet
    from corrviz.export.schema import read_document
    from corrviz.files.write import write_whole
    from corrviz.record import saving

    document = read_document(saved)
    analysis = saving.from_document(document) if saving.is_analysis(document) else None
    features = FeatureSet.from_dict(document) if analysis is None else analysis.features
    if (target := searched_target(features)) is not None:
        source.target, source.usual = source.target or target, {}  # not a sample's own design
    with Bar(f"Reading {source.name}") as bar:
        table, target, options = source.load(options, bar)
        for name in Options.declared("question").keys() & options.keys() - {"groups"}:
            is_role = isinstance(DECLARED[name].domain, Column | Columns)
            if (
                is_role
                and as_names(options[name]) == (NO_COLUMN,)
                and NO_COLUMN not in table.columns
            ):
                options[name] = None  # the search's own column is declined
        bar.show("Measuring the findings")
        found = source.named(api.assess(table, target, analysis or features, **options))
    if report:
        write_whole(report, str(found.report()), inputs=inputs)
        note(f"Wrote {report}")
    findings.show(found, as_json)
