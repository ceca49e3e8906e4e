"""Tables as the bytes of a file, and files that are written whole or not at all."""

import contextlib
import io
import json
import os
import re
import secrets
import shutil
from collections.abc import Container, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from corrviz.errors import CorrvizError, suggest
from corrviz.files.address import scheme_of, shown

Format = Literal["csv", "xlsx", "parquet"]
FilePath = str | os.PathLike[str]
ATTRS = b"PANDAS_ATTRS"  # where pandas keeps a table's `attrs` in a Parquet file

# What a spreadsheet would evaluate when it opens a CSV file. A sign alone, or a number, is data.
_FORMULA = re.compile(r"\s*(?:[=@]|[+-](?!-*$|[$€£]?[\d.,]*(?:[eE][+-]?\d+)? ?[%€]?\s*$))")


def table_bytes(
    table: pd.DataFrame,
    format: Format,
    *,
    verbatim: Container[int] = (),
    separator: str = ",",
    header: bool = True,
) -> bytes:
    """Return a table, without its index, as a CSV (UTF-8), Excel or Parquet file.

    CSV cannot mark a cell as text, so a name or cell that a spreadsheet would take for a formula
    gets an apostrophe in front. The columns at the positions `verbatim` are left alone.

    >>> table_bytes(pd.DataFrame({"rule": ["=1+1 > 2", "-3"]}), "csv")
    b"rule\\r\\n'=1+1 > 2\\r\\n-3\\r\\n"
    """
    with _only_characters(table):
        if format == "csv":
            return _csv(table, verbatim, separator, header)
        if format == "xlsx":
            from corrviz.files.write_excel import excel_bytes

            return excel_bytes(table)
    if format == "parquet":
        import pyarrow.parquet as pq

        pq.write_table(arrow_table(table), out := io.BytesIO())
        return out.getvalue()
    raise CorrvizError(
        f"format cannot be {format!r}. {suggest(format, ('csv', 'xlsx', 'parquet'))}"
    )


def arrow_table(
    table: pd.DataFrame,
    *,
    after: pa.Table | None = None,
    gathering: Mapping[str, Any] | None = None,
) -> pa.Table:
    """Return the table as Parquet holds it, with its columns after those of `after`, if given."""
    with _only_characters(table):
        names = [str(name).encode() for name in table.columns]
        arrays = [_arrow(column) for _, column in table.items()]
    if after is None:
        joined = pa.table(arrays, names=names)
    else:
        fields = [pa.field(name, array.type) for name, array in zip(names, arrays, strict=True)]
        schema = pa.schema([*after.schema, *fields], after.schema.metadata)
        joined = pa.table([*after.columns, *arrays], schema=schema)
    if gathering:
        attrs = {ATTRS: json.dumps({"corrviz": {"gathering": gathering}})}
        joined = joined.replace_schema_metadata((joined.schema.metadata or {}) | attrs)
    return joined


def check_output(path: FilePath, *, inputs: Iterable[FilePath] = ()) -> None:
    """Raise now if `write_whole` would refuse this path later."""
    if scheme_of(path) or shown(path) != os.fspath(path):
        raise CorrvizError(f"Cannot write {shown(path)}: it is not a file's name.")
    real = Path(os.path.realpath(path))
    if os.path.isdir(real) or os.fspath(path).endswith(("/", os.sep)):
        raise CorrvizError(f"Cannot write {path}: it is a folder. Give a file name.")
    for source in inputs:
        if os.path.exists(real) and os.path.exists(source) and real.samefile(source):
            raise CorrvizError(
                f"{path} is an input, and is never overwritten. Choose another name."
            )
    if is_stream(path):
        return
    if not os.path.isdir(real.parent):
        raise CorrvizError(
            f"Cannot write {path}: there is no folder {real.parent}. Create it first."
        )
    if not all(os.access(p, os.W_OK) for p in (real.parent, real) if os.path.exists(p)):
        raise CorrvizError(f"Cannot write {path}: permission denied. Choose another place.")


def write_whole(path: FilePath, data: bytes | str, *, inputs: Iterable[FilePath] = ()) -> None:
    """Write a file so that it holds either all of `data` or what it held before.

    Text is written as UTF-8. A path that is one of `inputs`, under any name, is refused.
    """
    with writing_whole(path, inputs=inputs) as file, _only_characters(pd.DataFrame()):
        file.write(data.encode() if isinstance(data, str) else data)


@contextlib.contextmanager
def writing_whole(path: FilePath, *, inputs: Iterable[FilePath] = ()) -> Iterator[BinaryIO]:
    """Give a draft beside the path, which takes its place unless an exception is raised."""
    check_output(path, inputs=inputs)
    try:
        with open(path, "wb") if is_stream(path) else _draft(Path(os.path.realpath(path))) as file:
            yield file
    except OSError as error:
        raise CorrvizError(
            f"Cannot write {path}: {error.strerror}. Check that the disk has room and that no "
            "other program has the file open."
        ) from None


@contextlib.contextmanager
def _only_characters(table: pd.DataFrame) -> Iterator[None]:
    """Name the column that holds half of a surrogate pair, which no file can hold."""
    try:
        yield
    except UnicodeEncodeError as error:
        half = error.object[error.start]
        columns = (
            name for name, cells in table.items() if half in "".join(map(str, [name, *cells]))
        )
        where = next((f"The column {name!r}" for name in columns), None)
        near = error.object[max(0, error.start - 30) : error.start + 1]
        raise CorrvizError(
            f"{where or f'The text {near!r}'} holds {half!r}, which is half of a character and "
            "cannot be written. Correct it, or read its file again in the right character set."
        ) from None


def is_stream(path: FilePath) -> bool:
    """Whether the path is a pipe or a device, which must be written to and never replaced."""
    return os.path.exists(path) and not os.path.isfile(path)


@contextlib.contextmanager
def _draft(path: Path) -> Iterator[BinaryIO]:
    draft = path.with_name(f".corrviz-{secrets.token_hex(8)}.tmp")
    try:
        with open(draft, "xb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def _defuse(cell: object) -> object:
    if isinstance(cell, list | tuple):
        cell = ", ".join(map(str, cell))
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _csv(table: pd.DataFrame, verbatim: Container[int], separator: str, header: bool) -> bytes:
    """Write what `DataFrame.to_csv` would, several times as fast. Arrow's own quotes all text."""
    names = [it if at in verbatim else _defuse(it) for at, it in enumerate(table.columns)]
    # With RFC 4180's line end, the writer quotes a name that holds either of its characters.
    top = pd.DataFrame(columns=names).to_csv(sep=separator, index=False, lineterminator="\r\n")
    if table.empty:
        return top.encode() * header
    quote, end, mark, nothing = pa.array(['"', "\r\n", separator, ""], pa.large_string())
    special = f'[\\x{ord(separator):02x}"\r\n]' + "|^$" * (len(names) == 1)  # no empty lines
    columns = []
    for at, (_, column) in enumerate(table.items()):
        cells = _spelt(column, is_defused=at not in verbatim).fill_null("")
        if (is_special := pc.match_substring_regex(cells, special)).true_count:
            escaped = pc.replace_substring(cells, '"', '""')
            quoted = pc.binary_join_element_wise(quote, escaped, quote, nothing)
            cells = pc.if_else(is_special, quoted, cells)
        columns.append(cells)
    lines = pc.binary_join_element_wise(pc.binary_join_element_wise(*columns, mark), end, nothing)
    text = lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()]
    return b"".join([top.encode() * header, text])


def _spelt(column: pd.Series, *, is_defused: bool) -> pa.Array:
    """Return a column's cells as text, with null for missing."""
    if column.dtype.kind in "iu" and not isinstance(column.dtype, pd.SparseDtype):
        return as_strings(column, pa.large_string())
    if isinstance(column.dtype, pd.StringDtype):
        cells = as_strings(column, pa.large_string())
        is_odd = pc.match_substring_regex(cells, "^[^A-Za-z0-9]").fill_null(False)
        if not (is_defused and is_odd.true_count):
            return cells
        defused = pa.array(map(_defuse, cells.filter(is_odd).to_pylist()), cells.type)
        return pc.replace_with_mask(cells, is_odd, defused)
    if column.dtype.kind in "Mm":
        texts = column.astype(str).tolist()
    elif column.dtype == np.float32:  # which has its own shortest spelling
        texts = column.to_numpy().astype(str).tolist()
    else:
        is_text = is_defused and column.dtype.kind in "OU"
        texts = list(map(str, map(_defuse, column.tolist()) if is_text else column.tolist()))
    return pa.array(np.array(texts, object), pa.large_string(), mask=column.isna().to_numpy(bool))


def as_strings(column: pd.Series, type: pa.DataType) -> pa.Array:
    """Return text or whole numbers as one array of this type of string."""
    cells = pa.array(column, from_pandas=True).cast(type)
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells


def _arrow(column: pd.Series) -> pa.Array:
    """A Parquet column has one type, so a sheet's column of several becomes text."""
    types = set(map(type, column.dropna())) if column.dtype == object else set()
    if len(types) < 2 or types == {int, float}:
        with contextlib.suppress(pa.ArrowException, OverflowError):
            return pa.array(column, from_pandas=True)
    return pa.array(column.map(str, na_action="ignore"), pa.large_string(), from_pandas=True)
