"""`corrviz search`: from a file to findings, and to the files that are made of them."""

from __future__ import annotations

import os
import threading
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import click

from corrviz.cli.common import check_outputs
from corrviz.cli.flags import flags
from corrviz.cli.source import TableSource, table_source
from corrviz.cli.terminal import INTERRUPTED, Bar, announcing_compile, catching_interrupt
from corrviz.errors import CorrvizError
from corrviz.options import Options

if TYPE_CHECKING:
    import pandas as pd

    from corrviz.api import Discovery
    from corrviz.discovery.progress import Progress


@click.command()
@table_source
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object in place of a table.")
@click.option("--save", metavar="FILE", help="Save the features as JSON, for `corrviz apply`.")
@click.option("--save-analysis", metavar="FILE", help="Save it all as JSON, for `corrviz show`.")
@click.option(
    "--output",
    metavar="FILE",
    help="Write the table with a 0/1 column per finding: .csv, .tsv, .xlsx or .parquet.",
)
@click.option("--report", metavar="FILE", help="Write an HTML report that opens offline.")
@click.option(
    "--within",
    metavar="SAVED:NAME|COLUMN=VALUE",
    help="Search only the rows of a saved finding, such as churn.json:2, or of one value.",
)
@flags("options", Options.declared())
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
def search(
    source: TableSource,
    as_json: bool,
    save: str | None,
    save_analysis: str | None,
    output: str | None,
    report: str | None,
    within: str | None,
    scheduler: str | None,
    options: dict[str, Any],
) -> None:
    """Find the formulas in FILE that correlate most with a column.

    FILE is CSV, Excel, Parquet or any other table that corrviz reads. It may also be a folder, a
    pattern in quotes, or a database's URL. Ctrl-C ends the search and prints the best so far.

    \b
    corrviz search customers.csv --target churn --output with_features.csv
    corrviz search --sample spect --types or --no-negation --max-order 8
    corrviz search postgres://me@host/shop --table sales.orders --target returned
    """
    top = Options(**options).top  # a bad combination is refused before any reading

    from corrviz.cli import findings
    from corrviz.export.append import format_of
    from corrviz.files.write import write_whole

    outputs = {"--save": save, "--save-analysis": save_analysis, "--report": report}
    saved, rule = _rule(within) if within is not None else ([], None)
    check_outputs(outputs | {"--output": output}, [*source.paths, *saved], source.file)
    if output:
        format_of(output)
    with Bar(f"Reading {source.name}") as bar, ExitStack() as stack:
        if scheduler is not None:
            from corrviz.search.workers import cluster

            stack.enter_context(cluster(scheduler))
        table, target, options = source.load(options, bar)
        options |= {} if rule is None else {"within": rule}
        if output:
            _check_room(table, output, top)
        with announcing_compile(bar), catching_interrupt() as interrupted:
            found = source.named(_discover(table, target, options, bar, interrupted))

    if interrupted.is_set() and not found.findings:
        findings.show(found, as_json)
        raise KeyboardInterrupt  # an earlier run's files are worth more than empty ones

    # The files come first, so that a reader who leaves early cannot cost them. A file that cannot
    # be written does not cost the findings either.
    with ExitStack() as last, Bar("Writing") as bar:
        last.callback(findings.show, found, as_json)

        def write(path: str, data: bytes | str) -> None:
            write_whole(path, data, inputs=source.paths)
            bar.note(f"Wrote {path}")

        if save:
            write(save, found.features.to_json())
        if save_analysis:
            write(save_analysis, found.to_json())
        if report:
            write(report, str(found.report()))
        if output:
            _write_rows(found, source, table, output, bar)
    if interrupted.is_set():
        click.get_current_context().exit(INTERRUPTED)


def _write_rows(found: Discovery, source: TableSource, table: Any, output: str, bar: Bar) -> None:
    """Write the table with the findings. Its source is read again, for the cells as typed."""
    from corrviz.export.applying import write_with
    from corrviz.tables.batches import batches_of, whole

    def new_columns(rows: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
        columns = found.features.transform(rows, warn=False)
        if found.options.capacity:
            names = (f"flag{'_' * n}" for n in range(rows.shape[1] + 1))
            free = next(name for name in names if name not in rows)
            columns[free] = columns.any(axis=1).astype("int8")
        return columns, []

    if source.cells is None:
        write_with(output, lambda: iter([whole(table)]), new_columns)
    else:
        batches = batches_of(source.cells, bar.show, **source.reading)
        write_with(output, batches, new_columns, inputs=source.paths)
    bar.note(f"Wrote {output}")


def _rule(text: str) -> tuple[list[str], Any]:
    """Return the rule that ``--within`` names, after the file that holds it, if one does."""
    from corrviz.export.schema import read_document
    from corrviz.formula import col
    from corrviz.record.saving import features_in

    path, _, name = (text, "", "") if os.path.isfile(text) else text.rpartition(":")
    if not os.path.isfile(path):
        column, equals, value = text.partition("=")
        if not equals:
            raise CorrvizError(
                f"--within {text} names no saved file. Give a file and a finding, as in "
                "churn.json:2, or a column and its value, as in plan=basic."
            )
        return [], col(column.strip()) == value.strip()
    features = features_in(read_document(path))
    if name.isdigit() and name not in features.names:
        name = f"feature_{name}"
    return [path], features.select(name) if name else features


def _check_room(table: Any, output: str, top: int) -> None:
    """Refuse a table that could not take the new columns, while that still costs nothing."""
    from corrviz.export.append import check_new_names, format_of

    likely = [f"feature_{number}" for number in range(1, top + 1)]
    check_new_names(list(table.columns), likely)
    if format_of(output) == "xlsx":
        from corrviz.files.write_excel import check_size
        from corrviz.lazy import LazyTable, is_lazy

        n_rows = LazyTable(table).count() if is_lazy(table) else len(table)
        check_size(n_rows, len(table.columns) + 1)


def _discover(
    table: Any,
    target: str,
    options: dict[str, Any],
    bar: Bar,
    interrupted: threading.Event,
) -> Discovery:
    from corrviz.api import discover
    from corrviz.lazy import Stopped

    def watch(update: Progress) -> None:
        if interrupted.is_set():
            update.stop()
        bar.show(update.stage, update.fraction, f"best {update.best:.3f}")

    bar.show("Encoding the columns")
    try:
        return discover(table, target, progress=watch, **options)
    except Stopped:  # before a lazy table's rows were read
        if interrupted.is_set():
            raise KeyboardInterrupt from None
        raise
