"""`corrviz apply`: add saved features, or a saved model's predictions, to another file."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from corrviz.cli.common import check_outputs, load_table, require_file, rereadable
from corrviz.cli.flags import reading_options
from corrviz.cli.gather import case_flags, gathered
from corrviz.cli.source import load_saved
from corrviz.cli.terminal import Bar, note, warn
from corrviz.errors import CorrvizError

if TYPE_CHECKING:
    import pandas as pd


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
@reading_options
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
    """
    require_file(saved)
    require_file(file)

    from corrviz.export.append import format_of, with_columns
    from corrviz.files.write import write_whole

    inputs = list(filter(None, [saved, file, cases["outcomes"]]))
    check_outputs({"--output": output}, inputs)
    format, loaded = format_of(output), load_saved(saved)
    if flag is not None and hasattr(loaded, "features_"):
        raise CorrvizError(f"--flag joins features, but {saved} holds a model. Leave it out.")
    loaded = loaded if flag is None else loaded.union(flag)
    how = getattr(loaded, "features_", loaded).encoder.gathering
    with Bar(f"Reading {file}") as bar:
        source = rereadable(file)
        table = load_table(source, reading)
        write: Callable[..., bytes] = partial(with_columns, source, **reading)
        if how and (how.is_log(table) or any(cases.values())):
            found = gathered(source, reading, like=loaded, **cases)
            table, write = found.table, found.with_columns
            cut_off = cases["before"] or how.before
            bar.note(f"Gathered into a row per {how.by}{f', before {cut_off}' * bool(cut_off)}")
        elif any(cases.values()):
            raise CorrvizError(
                f"{saved} does not say how a log was gathered. Use `corrviz gather`."
            )
        columns, warnings = _new_columns(loaded, table)
        bar.show(f"Writing {output}")
        write_whole(output, write(columns, format=format), inputs=inputs)
    for warning in warnings:
        warn(warning)
    note(f"Wrote {output} (rows: {len(columns):,}, new columns: {columns.shape[1]:,})")


def _new_columns(saved: Any, table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Return the columns that features or a model give, and the warnings about them."""
    if hasattr(saved, "features_"):
        from corrviz.learners.predictions import prediction_columns

        return prediction_columns(saved, table)
    columns = saved.transform(table, warn=False)
    return columns, [*saved.encoder.file_doubts(table), *saved.check(table)]
