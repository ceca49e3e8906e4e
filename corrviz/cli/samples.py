"""`corrviz samples`: list the tables that come with corrviz, or write one out."""

import click

from corrviz.cli.common import check_outputs
from corrviz.cli.terminal import note
from corrviz.errors import CorrvizError


@click.command()
@click.argument("name", required=False)
@click.option("--output", metavar="FILE", help="Write sample NAME as .csv, .xlsx or .parquet.")
def samples(name: str | None, output: str | None) -> None:
    """List the sample tables, or describe the one called NAME."""
    from rich.console import Console
    from rich.table import Column, Table

    from corrviz.tables.samples import SAMPLES, find_sample

    console = Console(markup=False, emoji=False, highlight=False)
    if name is None:
        if output is not None:
            raise CorrvizError("Name the sample to write: corrviz samples spect --output spect.csv")
        headings = (Column("Name", no_wrap=True), Column("Target", no_wrap=True), "What it is")
        table = Table(*headings, box=None, pad_edge=False)
        for key, sample in SAMPLES.items():
            table.add_row(key, sample.target, sample.title)
        console.print(table, "\nSearch one with: corrviz search --sample NAME")
        return
    sample = find_sample(name)
    console.print(sample.title, style="bold")
    console.print(sample.description, f"Target: {sample.target}", sample.credit, sep="\n")
    if output is not None:
        _write(name, output)


def _write(name: str, output: str) -> None:
    from corrviz.export.append import format_of, with_columns
    from corrviz.files.write import write_whole
    from corrviz.tables.samples import SAMPLES, load_sample

    path = SAMPLES[name].path
    check_outputs({"--output": output}, [str(path)] if path else [])
    write_whole(output, with_columns(path or load_sample(name), None, format=format_of(output)))
    note(f"Wrote {output}")
