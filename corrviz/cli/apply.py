"""`corrviz apply`: add saved features, or a saved model's predictions, to another file."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from corrviz.cli.common import check_outputs, load_table, require_file, rereadable
from corrviz.cli.flags import reading_options
from corrviz.cli.terminal import Bar, note, warn

if TYPE_CHECKING:
    import pandas as pd


@click.command()
@click.argument("saved")
@click.argument("file")
@click.option(
    "--output", required=True, metavar="FILE", help="Where to write: .csv, .tsv, .xlsx or .parquet."
)
@reading_options
def apply(saved: str, file: str, output: str, reading: dict[str, Any]) -> None:
    """Add SAVED features, those of an analysis, or a model's predictions, to FILE.

    SAVED is the JSON file from `corrviz search --save` or `corrviz evaluate --save`. Columns are
    matched by name. FILE is not changed: its cells go to the output as they were typed, with the
    new columns after them.
    """
    require_file(saved)
    require_file(file)

    from corrviz.export.append import format_of, with_columns
    from corrviz.files.write import write_whole

    check_outputs({"--output": output}, [saved, file])
    format = format_of(output)
    make_columns = _load(saved)
    with Bar(f"Reading {file}") as bar:
        source = rereadable(file)
        columns, warnings = make_columns(load_table(source, reading))
        bar.show(f"Writing {output}")
        data = with_columns(source, columns, format=format, **reading)
        write_whole(output, data, inputs=[saved, file])
    for warning in warnings:
        warn(warning)
    note(f"Wrote {output} (rows: {len(columns):,}, new columns: {columns.shape[1]:,})")


def _load(path: str) -> Callable[[pd.DataFrame], tuple[pd.DataFrame, list[str]]]:
    """Return a function that gives a table's new columns, and the warnings about them."""
    from corrviz.export.schema import read_document
    from corrviz.record import saving

    document = read_document(path)
    if isinstance(document, dict) and document.get("format") == "corrviz-model":
        from corrviz.learners import load_model
        from corrviz.learners.predictions import prediction_columns

        return partial(prediction_columns, load_model(path))
    features = saving.features_in(document)
    return lambda table: (
        features.transform(table, warn=False),
        [*features.encoder.file_doubts(table), *features.check(table)],
    )
