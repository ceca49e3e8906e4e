"""`corrviz show`: print a saved analysis, or make files of it, without its table."""

import click

from corrviz.cli.common import check_outputs, require_file
from corrviz.cli.terminal import note


@click.command()
@click.argument("analysis")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object in place of a table.")
@click.option("--save", metavar="FILE", help="Save its features alone as JSON.")
@click.option("--report", metavar="FILE", help="Write an HTML report that opens offline.")
def show(analysis: str, as_json: bool, save: str | None, report: str | None) -> None:
    """Print a saved ANALYSIS again, or write its report.

    ANALYSIS is the file from `corrviz search --save-analysis` or from the dashboard. The table is
    not needed.

    \b
    corrviz show churn.json --report churn.html
    """
    require_file(analysis)
    check_outputs({"--save": save, "--report": report}, [analysis])

    from corrviz.api import load_analysis
    from corrviz.cli import findings

    found = load_analysis(analysis)
    for path, write in ((save, found.features.save), (report, found.report)):
        if path:
            write(path)
            note(f"Wrote {path}")
    findings.show(found, as_json)
