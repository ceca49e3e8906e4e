"""DuckDB on this machine's files: Parquet as it is, and text by way of a typed copy."""

import functools
import glob
import os
import secrets
import tempfile
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from corrviz.cells.facts import FileFacts, keep_facts
from corrviz.cells.text import quote
from corrviz.errors import CorrvizError, Mention, Message
from corrviz.files.headers import Grid
from corrviz.files.memory import memory_bytes
from corrviz.files.parquet import gathering_in, index_first
from corrviz.files.parquet_parts import ParquetParts
from corrviz.files.parts import Part, Watcher
from corrviz.files.trimming import name_columns
from corrviz.lazy import engine_errors, explained, interruptible, with_places
from corrviz.options.reading import ReadOptions
from corrviz.tables.large_csv import LargeCsv, versions

_MOST_MEMORY = 2**30  # bytes for each processor. What does not fit goes to the temporary folder.
_KEY_TYPES = {pa.int64(): "BIGINT", pa.date32(): "DATE", pa.string(): "VARCHAR"}
_copies: dict[str, tuple[Path, FileFacts]] = {}  # by the files and the options that they are of


def connect() -> duckdb.DuckDBPyConnection:
    """Return a DuckDB that downloads nothing, leaves memory for the search, and works in UTC."""
    limit = min(memory_bytes() // 3, _MOST_MEMORY * (os.cpu_count() or 1))
    settings: dict[str, Any] = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "memory_limit": f"{limit >> 20}MiB",
        "temp_directory": str(_scratch("spill")),
    }
    connection = duckdb.connect(config=settings)
    # A query's names are those of tables, and never of Python's variables.
    connection.execute("SET python_enable_replacements = false; SET enable_progress_bar = false")
    with suppress(duckdb.Error):  # a build without time zones is in UTC
        connection.execute("SET TimeZone = 'UTC'")
    return interruptible(connection)


def scan_parquet(parts: list[Part], options: ReadOptions) -> duckdb.DuckDBPyRelation:
    """Return the parts' rows, with their columns named as `read_table` names them."""
    for option in ("decimal", "dayfirst"):
        if getattr(options, option) is not None:
            fault = " does not apply to Parquet that is searched where it is. Leave it out."
            raise CorrvizError(Message(Mention(option), fault))
    for part in parts:
        if part.file.is_gzip or not isinstance(part.file.content, Path):
            raise part.file.error("is Parquet in an archive or a pipe. Save it as a plain file.")
    found = ParquetParts(parts)
    schema = pa.schema([*found.schema, *found.keys], found.schema.metadata)
    places = index_first(schema)
    grid = Grid(pd.DataFrame(columns=places), schema.names, {"format": "parquet"})
    names = name_columns(grid)
    _require_apart(names)
    # DuckDB puts the folders' columns in its own order, and those above the table's among them.
    n_own, paths = len(found.schema), [Path(str(it.file.content)) for it in parts]
    sources = [f"#{at + 1}" if at < n_own else quoted(schema.names[at]) for at in places]
    columns = ", ".join(map("{} AS {}".format, sources, map(quoted, names)))
    with engine_errors("DuckDB"):
        rows = _read(paths, found.keys, found.is_uniform, columns)
    headers = [schema.names[at] for at in places]
    facts = FileFacts(grid.decisions, grid.doubts, headers, gathering=gathering_in(schema))

    def name_damaged_part(reason: str) -> str:
        """DuckDB does not always say in which file it failed."""
        if not any(word in reason for word in ("INTERRUPT", "Out of Memory", "Binder", "Conver")):
            try:
                deque(ParquetParts(parts).batches(), 0)
            except CorrvizError as error:
                return str(error)
        return f"DuckDB could not read the table: {reason}"

    return explained(keep_facts(rows, facts), name_damaged_part)


def scan_text(parts: list[Part], options: ReadOptions, watch: Watcher) -> duckdb.DuckDBPyRelation:
    """Return the parts' rows from a Parquet copy, since DuckDB would read the cells its own way."""
    known = versions(parts)
    key = repr([known, [part.keys for part in parts], options]) if len(known) == len(parts) else ""
    if not key or key not in _copies or not _copies[key][0].exists():
        _copies[key] = _copy(LargeCsv(parts, options, watch))
    path, facts = _copies[key]
    return keep_facts(_read([path], pa.schema([]), True), facts)


def quoted(name: str) -> str:
    """Return a name as SQL."""
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    """Return text as SQL."""
    return "'" + text.replace("'", "''") + "'"


def _read(
    paths: list[Path], keys: pa.Schema, is_uniform: bool, columns: str = "*"
) -> duckdb.DuckDBPyRelation:
    files = ", ".join(literal(glob.escape(os.path.abspath(path))) for path in paths)
    types = ", ".join(f"{literal(key.name)}: '{_KEY_TYPES[key.type]}'" for key in keys)
    hive = f"true, hive_types = {{{types}}}" if types else "false"
    settings = f"union_by_name = {not is_uniform}, hive_partitioning = {hive}"
    connection, source = connect(), f"FROM read_parquet([{files}], {settings})"
    rows = connection.sql(f"{source} SELECT {columns}")
    if {"file_index", "file_row_number"} & {
        name.lower() for name in connection.sql(source).columns
    }:
        return rows  # whose own columns hide DuckDB's
    place = "(file_index::BIGINT << 40) + file_row_number"
    return with_places(rows, connection.sql(f"{source} SELECT {columns}, {place}"))


def _copy(table: LargeCsv) -> tuple[Path, FileFacts]:
    _require_apart(table.names)
    path = _scratch("copy")

    def write(stretches: Iterator[pa.Table]) -> None:
        with ExitStack() as stack:
            writer = None
            for rows in stretches:
                writer = writer or stack.enter_context(pq.ParquetWriter(path, rows.schema))
                writer.write_table(rows)

    with ExitStack() as unless_whole:
        unless_whole.callback(path.unlink, missing_ok=True)
        try:
            table.learn(write)
        except OSError as error:
            raise CorrvizError(
                f"Cannot write a typed copy of the table in {tempfile.gettempdir()}: "
                f"{error.strerror}. Make room, or name another folder in the variable TMPDIR."
            ) from None
        unless_whole.pop_all()
    return path, table.facts()


def _require_apart(names: list[str]) -> None:
    uses = Counter(name.encode().lower() for name in names)
    if alike := [name for name in names if uses[name.encode().lower()] > 1]:
        raise CorrvizError(
            f"The columns {quote(alike)} differ only in case, which DuckDB cannot tell apart. "
            "Rename one."
        )


def _scratch(stem: str) -> Path:
    """Return a new name in a private folder, which is removed when the program ends."""
    return Path(_folder().name, f"{stem}-{secrets.token_hex(8)}")


@functools.cache
def _folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="corrviz-", ignore_cleanup_errors=True)
