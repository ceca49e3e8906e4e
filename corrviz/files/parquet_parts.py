"""Parquet files that are one table: checked against each other, and read a batch at a time."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import pyarrow as pa
import pyarrow.parquet as pq

from corrviz.files.parquet import counted_index
from corrviz.files.parts import Part, require_same_columns
from corrviz.files.source import InputFile

BATCH_BYTES = 16 * 2**20
_TRIAL_ROWS = 1000


class ParquetParts:
    """Parts whose columns agree.

    Attributes
    ----------
    schema
        The columns of the files. Where a part's type is narrower than another's, it has the wider.
    keys
        The further columns that the folders' names give.
    """

    def __init__(self, parts: list[Part]) -> None:
        self.parts, self.n_rows = parts, 0
        self.is_uniform = True
        with opened(parts[0].file) as file:
            self.schema = file.schema_arrow
        owners = dict.fromkeys(self.schema.names, parts[0])  # of each column's type so far
        for part in parts:
            with opened(part.file) as file:
                schema, self.n_rows = file.schema_arrow, self.n_rows + file.metadata.num_rows
            part.file.check_width(len(schema))
            if not schema.equals(self.schema):
                self.is_uniform = False
                self._take_in(part, schema, owners)
        if not self.n_rows:
            raise parts[0].file.error("has a header but no rows. Check how it was exported.")
        named = [key for key in parts[0].keys if key not in self.schema.names]
        self.keys = pa.schema({key: _key_type([it.keys[key] for it in parts]) for key in named})

    def batches(self) -> Iterator[tuple[Part, pa.Table]]:
        """Yield all rows, in order, with the part that they are from."""
        for part in self.parts:
            with opened(part.file) as file:
                n_rows, start = max(1, int(BATCH_BYTES / row_bytes(file))), 0
                index = counted_index(file.schema_arrow, file.metadata.num_rows)
                # One reader for all groups of rows would keep what it has read.
                for group in range(file.num_row_groups):
                    for batch in file.iter_batches(n_rows, [group], use_threads=False):
                        rows = self._completed(pa.table(batch), part)
                        for name, numbers in index.items():
                            own = pa.array(numbers[start : start + len(rows)], pa.int64())
                            rows = rows.add_column(0, name, own)
                        start += len(rows)
                        yield part, rows

    def _completed(self, rows: pa.Table, part: Part) -> pa.Table:
        if not self.is_uniform:
            rows = rows.select(self.schema.names).cast(self.schema)
        for key in self.keys:
            value = pa.scalar(part.keys[key.name], pa.string()).cast(key.type)
            rows = rows.append_column(key, pa.repeat(value, len(rows)))
        return rows

    def _take_in(self, part: Part, schema: pa.Schema, owners: dict[str, Part]) -> None:
        require_same_columns(part.file, schema.names, self.parts[0], self.schema.names)
        for at, known in enumerate(self.schema):
            own = schema.field(known.name).type
            if (shared := _shared_type(known.type, own)) is None:
                raise part.file.error(
                    f"holds the column {known.name!r} as {own}, but {owners[known.name].file.name} "
                    f"holds it as {known.type}. Write all parts with the same types."
                )
            if shared != known.type:
                owners[known.name] = part
            self.schema = self.schema.set(at, pa.field(known.name, shared))


def row_bytes(file: pq.ParquetFile) -> float:
    """Return about how much memory a row takes once it is read, to judge by the first rows."""
    about = file.metadata
    stored = sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups))
    first = next(file.iter_batches(_TRIAL_ROWS, use_threads=False), None)
    if not first:
        return 1
    # Text that repeats is stored once, so the stored size can be far too low.
    return max(first.nbytes / len(first), stored / about.num_rows, 8 * about.num_columns)


@contextmanager
def opened(file: InputFile) -> Iterator[pq.ParquetFile]:
    """Open a Parquet file, and name it in any error."""
    with file.parsed_as("Parquet"), file.open() as stream:
        yield pq.ParquetFile(
            stream, coerce_int96_timestamp_unit="us", buffer_size=2**16, pre_buffer=False
        )


def _shared_type(one: pa.DataType, other: pa.DataType) -> pa.DataType | None:
    """Return a type that holds both, if they differ only as one writer's parts may.

    pandas gives a column with only blanks no type, and makes floats of whole numbers with a blank.
    """
    if one == other:
        return one
    plain = [it.value_type if pa.types.is_dictionary(it) else it for it in (one, other)]
    if any(map(pa.types.is_binary, plain)) or {*plain} == {pa.float32(), pa.float64()}:
        return None  # widened, 0.1 would no longer equal the other parts' 0.1
    with suppress(pa.ArrowException):
        schemas = [pa.schema({"cells": it}) for it in plain]
        return pa.unify_schemas(schemas, promote_options="permissive").types[0]
    return None


def _key_type(values: list[str | None]) -> pa.DataType:
    """Whole numbers and ISO dates are read as such. A code such as 007 stays text."""
    for type, shape in ((pa.int64(), r"0|-?[1-9]\d{0,14}"), (pa.date32(), r"\d{4}-\d\d-\d\d")):
        if all(it is None or re.fullmatch(shape, it) for it in values):
            with suppress(pa.ArrowInvalid):
                return pa.array(values, pa.string()).cast(type).type
    return pa.string()
