"""`corrviz sql`: print saved features, or a saved model, as one SELECT."""

import click

from corrviz.cli.common import require_file
from corrviz.cli.source import load_saved
from corrviz.cli.terminal import warn
from corrviz.errors import CorrvizError, suggest


@click.command()
@click.argument("saved")
@click.option("--table", required=True, metavar="NAME", help="The table to select from.")
@click.option("--schema", metavar="NAME", help="The schema that holds it.")
@click.option(
    "--dialect",
    metavar="NAME",
    help="sqlite, duckdb, postgres, mysql, spark, databricks, redshift or snowflake. By default, "
    "that of the database searched, or else sqlite.",
)
@click.option("--keep", multiple=True, metavar="COLUMN", help="Select this too, such as a key.")
@click.option(
    "--type",
    "declared",
    multiple=True,
    metavar="COLUMN=TYPE",
    help="A column's type in the database, as in age=INTEGER, so that it is compared plainly.",
)
@click.option("--any-type", is_flag=True, help="Do not rely on the types of the table searched.")
@click.option("--no-check", is_flag=True, help="Leave out the check of types and spellings.")
def sql(
    saved: str,
    table: str,
    schema: str | None,
    dialect: str | None,
    keep: tuple[str, ...],
    declared: tuple[str, ...],
    any_type: bool,
    no_check: bool,
) -> None:
    """Print the SQL of SAVED features, of those of an analysis, or of a model.

    A column whose type is known is compared plainly. The others are read whatever their type, even
    numbers stored as text. Without --type, the types are those of the table that was searched, if
    that was in a database of the same dialect.
    """
    require_file(saved)
    loaded = load_saved(saved)
    features = getattr(loaded, "features_", loaded)
    types = _types(declared, features.columns) if declared or any_type else None
    parts = [schema, table] if schema else table
    click.echo(loaded.to_sql(parts, dialect=dialect, keep=keep, types=types, check=not no_check))
    for sentence in features.sql_notes(dialect, types=types):
        warn(sentence)


def _types(declared: tuple[str, ...], columns: list[str]) -> dict[str, str]:
    types = {}
    for text in declared:
        column, sign, type = text.rpartition("=")
        if not sign:
            raise CorrvizError(f"--type cannot be {text!r}. Write it as in --type age=INTEGER.")
        if column not in columns:
            raise CorrvizError(f"The SQL reads no column {column!r}. {suggest(column, columns)}")
        types[column] = type
    return types
