"""`corrviz gather`: turn a file with a row per event into one with a row per case."""

from typing import Any

import click

from corrviz.cli.common import check_outputs, rereadable
from corrviz.cli.flags import reading_options
from corrviz.cli.terminal import Bar, note, warn
from corrviz.errors import CorrvizError


@click.command()
@click.argument("events")
@click.option("--by", required=True, metavar="COLUMN", help="Whose event it is: a patient's id.")
@click.option("--item", required=True, metavar="COLUMN", help="What happened: a code.")
@click.option(
    "--outcomes", metavar="FILE", help="A row for each case, with its id and the target, to join."
)
@click.option("--outcomes-by", metavar="COLUMN", help="The id's name there, if it is another.")
@click.option("--outcomes-sheet", metavar="NAME", help="Their sheet, which may be one of EVENTS.")
@click.option(
    "--output", required=True, metavar="FILE", help="Where to write: .csv, .tsv, .xlsx or .parquet."
)
@reading_options
def gather(
    events: str,
    by: str,
    item: str,
    outcomes: str | None,
    outcomes_by: str | None,
    outcomes_sheet: str | None,
    output: str,
    reading: dict[str, Any],
) -> None:
    """Turn EVENTS into a row per case, with a column of tags.

    With --outcomes, the output is that file with the tags added; a case with no events has none.
    Otherwise it has the columns of EVENTS that never vary within a case. The options on how to
    read a file apply to EVENTS.
    """
    if outcomes is None and outcomes_sheet is not None:
        outcomes = events
    if outcomes is None and outcomes_by is not None:
        raise CorrvizError("--outcomes-by names a column of the outcomes. Give --outcomes too.")
    sources = {path: rereadable(path) for path in dict.fromkeys([events, outcomes or events])}

    from corrviz.export.append import format_of
    from corrviz.export.gathered import gather_files
    from corrviz.files.write import write_whole

    check_outputs({"--output": output}, sources)
    format = format_of(output)
    with Bar(f"Reading {events}") as bar:
        cases = gather_files(
            sources[events],
            by=by,
            item=item,
            reading=reading,
            outcomes=sources[outcomes] if outcomes else None,
            outcomes_by=outcomes_by,
            outcomes_reading={"sheet": outcomes_sheet},
        )
        bar.show(f"Writing {output}")
        write_whole(output, cases.with_columns(None, format=format), inputs=sources)
    for doubt in cases.doubts:
        warn(doubt)
    n_empty = sum(not tags for tags in cases.table.iloc[:, -1])
    note(f"Wrote {output} (cases: {len(cases.table):,}, of which without tags: {n_empty:,})")
