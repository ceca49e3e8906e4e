"""`corrviz apply`: add saved features to another file."""

from typing import Any

import click

from corrviz.cli.common import check_outputs, load_table, reading_options, require_file, rereadable
from corrviz.cli.terminal import Bar, note, warn


@click.command()
@click.argument("saved", metavar="FEATURES")
@click.argument("file")
@click.option(
    "--output", required=True, metavar="FILE", help="Where to write: .csv, .tsv, .xlsx or .parquet."
)
@reading_options
def apply(saved: str, file: str, output: str, reading: dict[str, Any]) -> None:
    """Add saved FEATURES to FILE as 0/1 columns.

    FEATURES is a file from `corrviz search --save`. Columns are matched by name. FILE is not
    changed: its cells go to the output as they were typed, with the new columns after them.
    """
    require_file(saved)
    require_file(file)

    from corrviz.export import load_features
    from corrviz.export.append import check_new_names, format_of, with_columns
    from corrviz.tables.write import write_whole

    check_outputs({"--output": output}, [saved, file])
    format = format_of(output)
    features = load_features(saved)
    with Bar(f"Reading {file}") as bar:
        source = rereadable(file)
        table = load_table(source, reading)
        check_new_names(list(table.columns), features.names)
        columns = features.transform(table, warn=False)
        warnings = [*table.attrs["corrviz"]["doubts"], *features.check(table)]
        del table  # the file is read again, as typed
        bar.show(f"Writing {output}")
        data = with_columns(source, columns, format=format, **reading)
        write_whole(output, data, inputs=[saved, file])
    for warning in warnings:
        warn(warning)
    note(f"Wrote {output}: {len(columns):,} rows, {len(features):,} columns added")
