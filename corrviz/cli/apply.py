"""`corrviz apply`: add saved features, or a saved model's predictions, to another file."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import click

from corrviz.cli.common import check_outputs, files_of, require_file, rereadable
from corrviz.cli.flags import source_options
from corrviz.cli.gather import case_flags, gathered
from corrviz.cli.source import load_saved
from corrviz.cli.terminal import Bar, note, warn
from corrviz.errors import CorrvizError
from corrviz.files.address import shown

if TYPE_CHECKING:
    import pandas as pd

    from corrviz.cells.gathering import Gathering


@click.command()
@click.argument("saved")
@click.argument("file")
@click.option(
    "--output", required=True, metavar="FILE", help="Where to write: .csv, .tsv, .xlsx or .parquet."
)
@click.option(
    "--flag", metavar="NAME", help="Add just this column, which is 1 where any feature is."
)
@case_flags
@source_options
def apply(
    saved: str,
    file: str,
    output: str,
    flag: str | None,
    reading: dict[str, Any],
    **cases: str | None,
) -> None:
    """Add SAVED features, those of an analysis, or a model's predictions, to FILE.

    SAVED is the JSON file from `corrviz search --save` or `corrviz evaluate --save`. Columns are
    matched by name. FILE is not changed: its cells go to the output as they were typed, with the
    new columns after them. If SAVED comes from gathered events and FILE is such a log, it is
    gathered in the same way first.

    FILE may also be a folder, a pattern in quotes, or a database's URL, of any size.
    """
    require_file(saved)
    inputs = list(filter(None, [saved, *files_of(file), cases["outcomes"]]))

    from corrviz.export.append import format_of
    from corrviz.export.applying import write_with
    from corrviz.files.write import write_whole
    from corrviz.tables.batches import batches_of

    check_outputs({"--output": output}, inputs, file)
    format, loaded = format_of(output), load_saved(saved)
    if flag is not None and hasattr(loaded, "features_"):
        raise CorrvizError(f"--flag joins features, but {saved} holds a model. Leave it out.")
    loaded = loaded if flag is None else loaded.union(flag)
    how = getattr(loaded, "features_", loaded).encoder.gathering
    if any(cases.values()) and not how:
        raise CorrvizError(f"{saved} does not say how a log was gathered. Use `corrviz gather`.")
    with Bar(f"Reading {shown(file)}") as bar:
        source = rereadable(file)
        if how and (any(cases.values()) or _is_log(how, source, reading, bar)):
            found = gathered(source, reading, like=loaded, **cases)
            cut_off = cases["before"] or how.before
            bar.note(f"Gathered into a row per {how.by}{f', before {cut_off}' * bool(cut_off)}")
            columns, warnings = _new_columns(loaded, found.table)
            write_whole(output, found.with_columns(columns, format=format), inputs=inputs)
            n_rows, n_columns = columns.shape
        else:
            n_rows, n_columns, warnings = write_with(
                output,
                batches_of(source, bar.show, **reading),
                partial(_new_columns, loaded),
                inputs=inputs,
                is_style_given=bool(reading.keys() & {"decimal", "dayfirst"}),
            )
    for warning in warnings:
        warn(warning)
    note(f"Wrote {output} (rows: {n_rows:,}, new columns: {n_columns:,})")


def _is_log(how: Gathering, source: str | bytes, reading: dict[str, Any], bar: Bar) -> bool:
    from corrviz.tables.scan import needs_scan, open_table

    table = open_table(source, compact=True, progress=bar.show, **reading)
    if needs_scan(source):
        from corrviz.encoding import as_table
        from corrviz.lazy import LazyTable

        table = as_table(LazyTable(table).head(100_000))
    return how.is_log(table)


def _new_columns(saved: Any, table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Return the columns that features or a model give, and the warnings about them."""
    if hasattr(saved, "features_"):
        from corrviz.learners.predictions import prediction_columns

        return prediction_columns(saved, table)
    columns = saved.transform(table, warn=False)
    return columns, [*saved.encoder.file_doubts(table), *saved.check(table)]
