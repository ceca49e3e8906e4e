"""`corrviz assess`: check saved findings on a file that has the outcome."""

from contextlib import suppress
from typing import Any

import click

from corrviz.cli.common import check_outputs, require_file
from corrviz.cli.flags import flags
from corrviz.cli.source import TableSource, table_source
from corrviz.cli.terminal import Bar, note
from corrviz.options import DECLARED, Options


@click.command()
@click.argument("saved")
@table_source
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object in place of a table.")
@click.option("--report", metavar="FILE", help="Write an HTML report that opens offline.")
@flags("options", Options.declared("question", "encoding") | {"score": DECLARED["score"]})
def assess(
    saved: str, source: TableSource, as_json: bool, report: str | None, options: dict[str, Any]
) -> None:
    """Measure and test SAVED features on FILE, with no search.

    SAVED is the JSON file from `corrviz search --save` or from the dashboard. Use rows that the
    search never saw: on its own rows, findings look better than they are.

    \b
    corrviz assess features.json next_month.csv --target churn
    """
    require_file(saved)
    inputs = [saved, *source.paths]
    check_outputs({"--report": report}, inputs)

    from corrviz.cli import findings
    from corrviz.discovery.assessment import assess as measure
    from corrviz.export import load_features
    from corrviz.files.write import write_whole

    features = load_features(saved)
    with Bar(f"Reading {source.sample or source.file}"):
        table, target, options = source.load(options)
        found = measure(table, target, features, **options)
    with suppress(BrokenPipeError, SystemExit):  # as in `corrviz search`
        findings.show(found, as_json)
    if report:
        write_whole(report, source.report(found), inputs=inputs)
        note(f"Wrote {report}")
