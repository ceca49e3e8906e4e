"""`corrviz search`: from a file to findings, and to the files that are made of them."""

from __future__ import annotations

import os
import threading
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, Any

import click

from corrviz.cli.common import check_outputs, load_table, require_file, rereadable
from corrviz.cli.flags import flags, reading_options, split_columns
from corrviz.cli.terminal import (
    INTERRUPTED,
    Bar,
    announcing_compile,
    catching_interrupt,
    note,
    warn,
)
from corrviz.errors import CorrvizError, suggest
from corrviz.options import Options

if TYPE_CHECKING:
    import pandas as pd

    from corrviz.discovery.result import Discovery, Progress


@click.command()
@click.argument("file", required=False)
@click.option("--target", metavar="COLUMN", help="The column to explain.")
@click.option("--sample", metavar="NAME", help="Search a sample, in place of FILE and --target.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object in place of a table.")
@click.option("--save", metavar="FILE", help="Save the features as JSON, for `corrviz apply`.")
@click.option(
    "--output",
    metavar="FILE",
    help="Write the table with a 0/1 column per finding: .csv, .tsv, .xlsx or .parquet.",
)
@click.option("--report", metavar="FILE", help="Write an HTML report that opens offline.")
@flags("options", Options.declared())
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
@reading_options
def search(
    file: str | None,
    target: str | None,
    sample: str | None,
    as_json: bool,
    save: str | None,
    output: str | None,
    report: str | None,
    scheduler: str | None,
    reading: dict[str, Any],
    options: dict[str, Any],
) -> None:
    """Find the formulas in FILE that correlate most with a column.

    FILE is CSV, TSV, gzip, Excel or Parquet. Ctrl-C ends the search and prints the best so far.

    \b
    corrviz search customers.csv --target churn --output with_features.csv
    corrviz search --sample spect --types or --no-negation --max-order 8
    """
    file, target = locate_table(file, target, sample, options)
    top = Options(**options).top  # a bad combination is refused before any reading
    inputs = [file] if file else []

    from corrviz.export.append import format_of, with_columns
    from corrviz.files.write import write_whole
    from corrviz.tables.samples import load_sample

    check_outputs({"--save": save, "--output": output, "--report": report}, inputs)
    if output:
        format_of(output)
    with Bar(f"Reading {sample or file}") as bar, ExitStack() as stack:
        if scheduler is not None:
            from corrviz.search.workers import cluster

            stack.enter_context(cluster(scheduler))
        source = rereadable(file) if file else None
        table = load_sample(str(sample)) if source is None else load_table(source, reading)
        target = choose_target(target, table)
        split_columns(options, table.columns)
        if output:
            _check_room(table, output, top)
        with announcing_compile(bar), catching_interrupt() as interrupted:
            found = _discover(table, target, options, bar, interrupted)

    # A reader that leaves early, as `| head` does, must not cost the files. rich exits on it.
    with suppress(BrokenPipeError, SystemExit):
        _show(found, as_json)
    if interrupted.is_set() and not found.findings:
        raise KeyboardInterrupt  # an earlier run's files are worth more than empty ones

    def write(path: str, data: bytes | str) -> None:
        write_whole(path, data, inputs=inputs)

    with Bar("Writing") as bar:
        if save:
            write(save, found.features.to_json())
            bar.note(f"Wrote {save}")
        if report:
            from corrviz.report import render_report

            name = os.path.basename(file or "")
            write(
                report, render_report(found, table, name=name, read_options=reading, sample=sample)
            )
            bar.note(f"Wrote {report}")
        if output:
            columns = found.features.transform(table, warn=False)
            cells = source or table
            del table  # a file is read again, as typed
            write(output, with_columns(cells, columns, format=format_of(output), **reading))
            bar.note(f"Wrote {output}")
    if interrupted.is_set():
        click.get_current_context().exit(INTERRUPTED)


def locate_table(
    file: str | None, target: str | None, sample: str | None, options: dict[str, Any]
) -> tuple[str | None, str | None]:
    """Return the file (None for a generated sample) and the target, which a sample may supply."""
    if (file is None) == (sample is None):
        raise CorrvizError("Give either a FILE, or --sample with a name from `corrviz samples`.")
    if file is not None:
        require_file(file)
        return file, target

    from corrviz.tables.samples import find_sample

    chosen = find_sample(str(sample))
    if target in (None, chosen.target):
        target = chosen.target
        options.setdefault("positive", chosen.positive)
    return (str(chosen.path) if chosen.path else None), target


def choose_target(target: str | None, table: pd.DataFrame) -> str:
    """Return the target, or list the columns if none was named."""
    if target is None:
        choices = suggest("", table.columns, most=30)
        raise CorrvizError(f"Name the column to explain with --target. {choices}")
    return target


def _check_room(table: pd.DataFrame, output: str, top: int) -> None:
    """Refuse a table that could not take the new columns, while that still costs nothing."""
    from corrviz.export.append import check_new_names, format_of

    likely = [f"feature_{number}" for number in range(1, top + 1)]
    check_new_names(list(table.columns), likely)
    if format_of(output) == "xlsx":
        from corrviz.files.write_excel import check_size

        check_size(len(table), table.shape[1] + 1)


def _discover(
    table: pd.DataFrame,
    target: str,
    options: dict[str, Any],
    bar: Bar,
    interrupted: threading.Event,
) -> Discovery:
    from corrviz.discovery import discover

    def watch(update: Progress) -> None:
        if interrupted.is_set():
            update.stop()
        bar.show(update.stage, update.fraction, f"best {update.best:.3f}")

    bar.show("Encoding the columns")
    return discover(table, target, progress=watch, **options)


def _show(found: Discovery, as_json: bool) -> None:
    from corrviz.cli import findings

    for warning in found.warnings:
        warn(warning)
    if as_json:
        click.echo(findings.as_json(found))
        return
    if found.warnings:
        note("")
    findings.print_findings(found)
