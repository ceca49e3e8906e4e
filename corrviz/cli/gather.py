"""`corrviz gather`: turn a file with a row per event into one with a row per case."""

from typing import Any

import click

from corrviz.cli.common import check_outputs, rereadable
from corrviz.cli.flags import reading_options
from corrviz.cli.terminal import Bar, note, warn


@click.command()
@click.argument("events")
@click.option("--by", required=True, metavar="COLUMN", help="Whose event it is: a patient's id.")
@click.option("--item", required=True, metavar="COLUMN", help="What happened: a code.")
@click.option(
    "--outcomes", metavar="FILE", help="A row for each case, with its id and the target, to join."
)
@click.option(
    "--output", required=True, metavar="FILE", help="Where to write: .csv, .tsv, .xlsx or .parquet."
)
@reading_options
def gather(
    events: str, by: str, item: str, outcomes: str | None, output: str, reading: dict[str, Any]
) -> None:
    """Turn EVENTS into a row per case, with a column of tags.

    With --outcomes, the output is that file with the tags added; a case with no events has none.
    Otherwise it has the columns of EVENTS that never vary within a case. The options on how to
    read a file apply to EVENTS.
    """
    inputs = [events] if outcomes is None else [events, outcomes]
    source, *joined = map(rereadable, inputs)

    from corrviz.export.append import format_of, with_columns
    from corrviz.files.write import write_whole
    from corrviz.tables.events import find_column, gather_cases
    from corrviz.tables.read import read_table

    check_outputs({"--output": output}, inputs)
    format = format_of(output)
    with Bar(f"Reading {events}") as bar:
        # Ids and codes are taken as typed: as numbers, 250.1 and 250.10 would be one code.
        table = read_table(source, as_text=True, **reading)
        doubts = []
        if joined:
            doubts = table.attrs["corrviz"]["doubts"]
            known = read_table(joined[0], as_text=True)
        else:
            text, table, known = table, read_table(source, **reading), None
            for option, name in (("by", by), ("item", item)):
                label = find_column(text, name, option, "events")
                table[label] = text[label]
        cases = gather_cases(table, by=by, item=item, outcomes=known)
        bar.show(f"Writing {output}")
        own = joined[0] if joined else cases.iloc[:, :-1]
        write_whole(output, with_columns(own, cases.iloc[:, -1:], format=format), inputs=inputs)
    for doubt in doubts + cases.attrs["corrviz"]["doubts"]:
        warn(doubt)
    n_empty = sum(not tags for tags in cases.iloc[:, -1])
    note(f"Wrote {output} (cases: {len(cases):,}, of which without tags: {n_empty:,})")
