"""Open a table where it lives, without reading it into memory."""

import os
from collections.abc import Mapping
from typing import Any

from corrviz import limits
from corrviz.errors import CorrvizError, Mention, Message
from corrviz.files.address import scheme_of, shown
from corrviz.files.headers import Header
from corrviz.files.memory import memory_bytes, size_once_read
from corrviz.files.parts import Watcher, find_parts, has_parts
from corrviz.files.source import DATABASES, Readable, format_of, open_source
from corrviz.options.reading import ReadOptions
from corrviz.tables.read import read_table

_SURE_TO_FIT = 2**27  # bytes of memory
_USUAL_WIDTH = 100  # columns
_SHARE = 0.5  # of the memory, that reading may take. The search and other programs need the rest.


def scan_table(
    source: str | os.PathLike[str],
    *,
    table: str | None = None,
    query: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    charset: str | None = None,
    header: Header = "auto",
    dayfirst: bool | None = None,
    progress: Watcher | None = None,
) -> Any:
    """Open a file, a folder, a file pattern or a database as a lazy table, of any size.

    CSV gets the same cells as from `read_table`. For that it is read through, and typed into a
    Parquet file in the temporary folder, which is removed when the program ends.

    Parameters
    ----------
    source : str or path
        A Parquet or CSV file. Or a folder of them, where ``year=2024/`` gives a column, or a
        pattern such as ``"logs/*.csv.gz"``. Or an SQLite or DuckDB file, or a URL such as
        ``"postgres://user@host/database"``. An account that can only read is enough.
    table : str, optional
        A database's table or view, as ``name`` or ``schema.name``.
    query : str, optional
        One SELECT, in place of `table`.
    separator, decimal, charset, header, dayfirst
        As for `read_table`. They apply to CSV.
    progress : callable, optional
        Is given the work in hand and the share of it that is done, while CSV is read. An
        exception that it raises ends the reading.

    Returns
    -------
    duckdb.DuckDBPyRelation or ibis.Table
        For `discover`, `assess` and `transform`.

    Raises
    ------
    CorrvizError
        If the source cannot be reached or read, or its parts' columns differ. No message holds
        a password.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> folder = pathlib.Path(tempfile.mkdtemp())
    >>> _ = (folder / "may.csv").write_text("zip;price\\n01067;1.234,50\\n80331;n/a\\n")
    >>> scan_table(folder).fetchall()
    [('01067', 1234.5), ('80331', None)]
    """
    if not isinstance(source, str | os.PathLike):
        raise CorrvizError(f"scan_table takes a path or a URL, not {type(source).__name__}.")
    options = ReadOptions(
        separator=separator, decimal=decimal, charset=charset, header=header, dayfirst=dayfirst
    )
    # DuckDB and Ibis load only now, since start-up time counts.
    if kind := database_kind(source):
        from corrviz.tables.databases import open_database

        for name, declared in ReadOptions.declared().items():
            if getattr(options, name) != declared.default:
                raise CorrvizError(Message(Mention(name), " applies to files. Leave it out."))
        return open_database(source, kind, table, query)
    from corrviz.tables.embedded import scan_parquet, scan_text

    file_options(source, {"table": table, "query": query})
    parts, format = find_parts(source)
    if format == "parquet":
        return scan_parquet(parts, options)
    return scan_text(parts, options, progress or (lambda stage, done: None))


def open_table(
    source: Readable, *, compact: bool = False, progress: Watcher | None = None, **reading: Any
) -> Any:
    """Return `read_table`'s DataFrame, or a lazy table if the source `needs_scan`.

    `reading` holds the options of either function.
    """
    if not needs_scan(source):
        return read_table(source, compact=compact, **file_options(source, reading))
    assert isinstance(source, str | os.PathLike)
    return scan_table(source, progress=progress, **without_sheet(source, reading))


def needs_scan(source: Readable, *, is_streamed: bool = False) -> bool:
    """Return whether a source is a database, has parts, or is a file too large for the memory.

    That is judged by what it takes once it is read. For work that `is_streamed`, any file that is
    not small is too large.
    """
    if not isinstance(source, str | os.PathLike):
        return False
    if has_parts(source) or database_kind(source):
        return True
    if not os.path.isfile(os.path.expanduser(source)):  # a pipe can be read only once
        return False
    unpacked, needed, width = size_once_read(open_source(source, any_size=True))
    most_bytes = _SHARE * memory_bytes() if needed > _SURE_TO_FIT else _SURE_TO_FIT
    if is_streamed:  # each column costs time in each batch, so a wide table needs many rows to gain
        most_bytes = min(most_bytes, _SURE_TO_FIT * max(1, width / _USUAL_WIDTH))
    # The size of a packed file is a guess, so it must not come near the limit.
    return needed > most_bytes or unpacked > 0.8 * limits.MAX_FILE_BYTES


def database_kind(source: str | os.PathLike[str]) -> str | None:
    """Return a URL's scheme, or the format of a database's file. Else None."""
    if scheme_of(source) or not os.path.isfile(os.path.expanduser(source)):
        return scheme_of(source)
    format = format_of(open_source(source, any_size=True))
    return format if format in DATABASES else None


def file_options(source: Readable, reading: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options that apply to files, and refuse those of a database."""
    for name in ("table", "query"):
        if reading.get(name) is not None:
            what = repr(shown(source)) if isinstance(source, str | os.PathLike) else "The file"
            raise CorrvizError(Message(f"{what} is no database. Leave out ", Mention(name), "."))
    return {name: it for name, it in reading.items() if name not in ("table", "query")}


def without_sheet(source: str | os.PathLike[str], reading: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options of a source that is scanned, and so is no workbook."""
    if reading.get("sheet") is not None:
        fault = f"{shown(source)!r} is not a workbook. Leave out "
        raise CorrvizError(Message(fault, Mention("sheet"), "."))
    return {name: it for name, it in reading.items() if name != "sheet"}
