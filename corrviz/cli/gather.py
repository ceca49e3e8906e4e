"""`corrviz gather`: turn a file with a row per event into one with a row per case."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

import click

from corrviz.cli.common import check_outputs, files_of, rereadable
from corrviz.cli.flags import Command, reading_options
from corrviz.cli.source import load_saved
from corrviz.cli.terminal import Bar, note, warn
from corrviz.errors import CorrvizError
from corrviz.files.address import shown

if TYPE_CHECKING:
    from corrviz.export.gathered import Gathered

_CASE_FLAGS = {
    "--outcomes": ("FILE", "A row for each case, with its id and the target, to join."),
    "--outcomes-by": ("COLUMN", "The id's name there, if it is another."),
    "--outcomes-sheet": ("NAME", "Their sheet, which may be one of the events' workbook."),
    "--before": ("COLUMN|DATE", "The cut-off. Only earlier events count."),
}


def case_flags(command: Command) -> Command:
    """Give a command the flags that say which cases a log is gathered into."""
    flags = (click.option(n, metavar=it, help=help) for n, (it, help) in _CASE_FLAGS.items())
    return functools.reduce(lambda flagged, flag: flag(flagged), reversed(list(flags)), command)


@click.command()
@click.argument("events")
@click.option("--by", metavar="COLUMN", help="Whose event it is: a patient's id.")
@click.option("--item", metavar="COLUMN", help="What happened: a code.")
@click.option("--time", metavar="COLUMN", help="When it happened: a date, or a number of days.")
@click.option("--windows", metavar="DAYS", help="Also the items of the last so many days: 30,365.")
@case_flags
@click.option("--like", metavar="SAVED", help="Gather as was done for these features.")
@click.option(
    "--output", required=True, metavar="FILE", help="Where to write: .csv, .tsv, .xlsx or .parquet."
)
@reading_options
def gather(
    events: str,
    windows: str | None,
    like: str | None,
    output: str,
    reading: dict[str, Any],
    **options: str | None,
) -> None:
    """Turn EVENTS into a row per case, with a column of tags.

    With --outcomes, the output is that file with the tags added; a case with no events has none.
    Otherwise it has the columns of EVENTS that never vary within a case. The options on how to
    read a file apply to EVENTS. Features that are found in a .parquet output remember how it was
    gathered, so that `corrviz apply` can take a new log.
    """
    inputs = list(filter(None, [events, options["outcomes"], like]))
    files_of(events)
    source = rereadable(events)

    from corrviz.export.append import format_of
    from corrviz.files.write import write_whole

    check_outputs({"--output": output}, inputs)
    format = format_of(output)
    days = windows and [int(it) if it.strip().isdecimal() else it for it in windows.split(",")]
    with Bar(f"Reading {shown(events)}") as bar:
        cases = gathered(source, reading, windows=days, like=like and load_saved(like), **options)
        bar.show(f"Writing {output}")
        write_whole(output, cases.with_columns(None, format=format), inputs=inputs)
    for doubt in cases.doubts:
        warn(doubt)
    n_empty = sum(not tags for tags in cases.table[cases.added[0]])
    note(f"Wrote {output} (cases: {len(cases.table):,}, of which without tags: {n_empty:,})")


def gathered(events: str | bytes, reading: dict[str, Any], **options: Any) -> Gathered:
    """Gather a log by the `case_flags` and any further options of `corrviz.gather`."""
    from corrviz.export.gathered import gather_files
    from corrviz.tables.scan import file_options, needs_scan

    path, sheet = options.pop("outcomes"), options.pop("outcomes_sheet")
    outcomes = rereadable(path) if path else None if sheet is None else events
    if outcomes is None and options["outcomes_by"] is not None:
        raise CorrvizError("--outcomes-by names a column of the outcomes. Give --outcomes too.")
    if large := next((it for it in (events, outcomes) if it and needs_scan(it)), None):
        raise CorrvizError(
            f"Events are gathered in memory, so {shown(large)} must be one file that fits in it. "
            "Or make a row for each case, with a list of its items, where the table lives."
        )
    return gather_files(
        events,
        reading=file_options(events, reading),
        outcomes=outcomes,
        outcomes_reading={"sheet": sheet},
        **options,
    )
