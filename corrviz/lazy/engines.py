"""What narwhals cannot say to every engine: random numbers, times, batches and interruption.

Each adapter takes and returns its engine's own tables, and imports that engine only when used.
"""

import threading
import uuid
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import closing, suppress
from datetime import time, timedelta
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa

from corrviz.cells.dates import from_stamps

PLACE = "place"  # a column that numbers the rows in their order, perhaps with gaps
UNCAST = "_uncast"
_CONNECTIONS: weakref.WeakSet[Any] = weakref.WeakSet()
_BY_CURSOR = "sqlite", "mysql"  # of which Ibis's own batches hold all the rows at once
_OWN_STREAM = 0x5A3B1E  # or a table that was simulated with the same seed would choose its sample
_PRIME = 2**31 - 1  # so that the square of a remainder fits in 64 bits


def interruptible(connection: Any) -> Any:
    """Return a DuckDB connection, whose queries can from now on be stopped.

    A relation does not say which connection it belongs to, so that has to be known beforehand.
    """
    _CONNECTIONS.add(connection)
    return connection


class Engine(ABC):
    """The adapter of one `native` table, and of those that are made from it."""

    name: str
    splits_text = True  # whether it has lists
    has_nan = True  # whether a float or a decimal can be NaN, apart from null
    is_deaf = False  # whether a query may miss Ctrl-C, so that it has to be interrupted
    counts_spans = False  # whether `with_microseconds` takes time spans too
    tells_text_apart = True  # whether, by default, case and padding make another group

    def __init__(self, native: Any) -> None:
        self.native = native

    def columns(self) -> list[str]:
        """Return the table's column names."""
        return list(map(str, self.native.columns))

    @abstractmethod
    def renamed(self, native: Any, names: Sequence[str]) -> Any:
        """Return a table with a new name for each column."""

    @abstractmethod
    def with_uniform(self, native: Any, name: str, seed: int) -> Any:
        """Add a random number from 0 to 1, which depends on a row's place and not on its cells."""

    @abstractmethod
    def with_microseconds(self, native: Any, source: str, name: str) -> Any:
        """Add a column of dates as microseconds since 1970: in UTC if it has a time zone."""

    def readable(self, native: Any) -> Any:
        """Cast the columns that could not be fetched, or not be compared with what is fetched.

        Each is kept too, under its name and `UNCAST`.
        """
        return native

    def split(self, native: Any, name: str, mark: str) -> Any:
        """Return one column of text as lists of the pieces between marks."""
        return nw.from_native(native).select(nw.col(name).str.split(mark)).to_native()

    def settled(self, native: Any) -> Any:
        """Have the columns worked out once, and their expressions not copied into each use."""
        return native

    def numbered(self, native: Any) -> Any:
        """Add what `in_order` needs."""
        return native

    def in_order(self, native: Any) -> Any:
        """Return the rows as they were `numbered`, if they have an order and have lost it since."""
        return native

    @abstractmethod
    def fetch(self, native: Any) -> pa.Table:
        """Run a query."""

    @abstractmethod
    def batches(self, native: Any, size: int) -> Iterator[pa.RecordBatch]:
        """Run a query, and yield its rows in order."""

    @abstractmethod
    def interrupt(self) -> None:
        """End the running query, from another thread."""

    def polls(self, tick: Callable[[], bool] | None) -> bool:
        """Have queries call `tick` themselves, if they cannot run on another thread; say if so."""
        return False


class DuckDB(Engine):
    name, counts_spans = "DuckDB", True

    def __init__(self, native: Any) -> None:
        import duckdb

        super().__init__(native)
        self._connection = None
        for connection in (*_CONNECTIONS, duckdb.default_connection()):
            with suppress(duckdb.Error):  # only the relations of one connection can be joined
                connection.values([1]).set_alias(uuid.uuid4().hex).cross(native)
                self._connection, self.is_deaf = connection, True

    def renamed(self, native: Any, names: Sequence[str]) -> Any:
        quoted = ('"' + name.replace('"', '""') + '"' for name in names)
        return native.project(", ".join(f"#{at} AS {name}" for at, name in enumerate(quoted, 1)))

    def with_uniform(self, native: Any, name: str, seed: int) -> Any:
        place = PLACE if PLACE in native.columns else "row_number() OVER ()"
        return native.project(f"*, hash(xor(hash({place}), hash({seed}))) / pow(2, 64) AS {name}")

    def with_microseconds(self, native: Any, source: str, name: str) -> Any:
        return native.project(f"*, epoch_us({source}) AS {name}")

    def numbered(self, native: Any) -> Any:
        if PLACE in native.columns:
            return native
        return native.project(f"*, row_number() OVER () AS {PLACE}")

    def in_order(self, native: Any) -> Any:
        # DuckDB makes a join of a long list of values, and a join shuffles the rows.
        before, after = (it.explain().upper().count("JOIN") for it in (self.native, native))
        return native.order(PLACE) if after > before else native

    def fetch(self, native: Any) -> pa.Table:
        rows = pa.table(native)
        for at, field in enumerate(rows.schema):
            if pa.types.is_interval(field.type):  # of which pandas would make no time span
                spans = [it and _span(*it) for it in rows[at].to_pylist()]
                rows = rows.set_column(at, field.name, pa.array(spans, pa.duration("us")))
        return rows

    def batches(self, native: Any, size: int) -> Iterator[pa.RecordBatch]:
        read = getattr(native, "to_arrow_reader", None) or native.fetch_arrow_reader
        with read(size) as reader:
            yield from reader

    def interrupt(self) -> None:
        if self._connection is not None:
            self._connection.interrupt()


class Polars(Engine):
    name = "polars"
    _running: Any = None

    def columns(self) -> list[str]:
        return list(self.native.collect_schema())

    def renamed(self, native: Any, names: Sequence[str]) -> Any:
        return native.rename(dict(zip(native.collect_schema(), names, strict=True)))

    def with_uniform(self, native: Any, name: str, seed: int) -> Any:
        import polars as pl

        mixed = pl.col(name).hash(seed).hash(seed)  # one round leaves neighbours in step
        return native.with_row_index(name).with_columns(mixed.cast(pl.Float64) / 2.0**64)

    def with_microseconds(self, native: Any, source: str, name: str) -> Any:
        import polars as pl

        return native.with_columns(pl.col(source).dt.epoch("us").alias(name))

    def fetch(self, native: Any) -> pa.Table:
        self._running = self._for_arrow(native).collect(engine="streaming", background=True)
        return self._running.fetch_blocking().to_arrow()

    def batches(self, native: Any, size: int) -> Iterator[pa.RecordBatch]:
        for frame in self._for_arrow(native).collect_batches(chunk_size=size):
            yield from frame.to_arrow().to_batches()

    def interrupt(self) -> None:
        if self._running is not None:
            self._running.cancel()

    def _for_arrow(self, native: Any) -> Any:
        import polars as pl

        return native.cast({pl.Int128: pl.String})  # Arrow has no such integers


class Dask(Engine):
    name = "Dask"

    def __init__(self, native: Any) -> None:
        super().__init__(native)
        self._interrupted = threading.Event()

    def renamed(self, native: Any, names: Sequence[str]) -> Any:
        return native.rename(columns=dict(zip(native.columns, names, strict=True)))

    def with_uniform(self, native: Any, name: str, seed: int) -> Any:
        def draw(part: pd.DataFrame, partition_info: Any = None) -> pd.DataFrame:
            random = np.random.default_rng([seed, _OWN_STREAM, partition_info["number"]])
            return part.assign(**{name: random.random(len(part))})

        return native.map_partitions(draw, meta=native._meta.assign(**{name: 0.0}))

    def with_microseconds(self, native: Any, source: str, name: str) -> Any:
        def count(part: pd.DataFrame) -> pd.DataFrame:
            return part.assign(**{name: from_stamps(part[source]) if len(part) else 0.0})

        return native.map_partitions(count, meta=count(native._meta))

    def fetch(self, native: Any) -> pa.Table:
        from dask.base import get_scheduler

        def check(*task: object) -> None:
            if self._interrupted.is_set():
                raise CancelledError

        self._interrupted.clear()
        client = getattr(get_scheduler(), "__self__", None)
        if not hasattr(client, "compute"):
            frame = native.compute(callbacks=[(None, None, check, None, None)])
        else:
            future = client.compute(native)  # type: ignore[union-attr]
            while not future.done():
                if self._interrupted.wait(0.02):
                    future.cancel()
            frame = future.result()
        return pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata()

    def batches(self, native: Any, size: int) -> Iterator[pa.RecordBatch]:
        for part in native.partitions:
            yield from self.fetch(part).to_batches(size)

    def interrupt(self) -> None:
        self._interrupted.set()


class Spark(Engine):
    name = "Spark"

    def __init__(self, native: Any) -> None:
        super().__init__(native)
        self._tag, session = f"corrviz-{uuid.uuid4().hex}", native.sparkSession
        if type(session).__module__.startswith("pyspark.sql.connect"):
            self._add, self._remove = session.addTag, session.removeTag
            self._cancel = session.interruptTag
        else:
            context = session.sparkContext
            self._add, self._remove = context.addJobTag, context.removeJobTag
            self._cancel = context.cancelJobsWithTag

    def renamed(self, native: Any, names: Sequence[str]) -> Any:
        return native.toDF(*names)

    def with_uniform(self, native: Any, name: str, seed: int) -> Any:
        # Spark adds each partition's number to the seed, so near seeds would share their draws.
        far = np.random.default_rng(seed).integers(2**62)
        return native.selectExpr("*", f"rand({far}) AS {name}")

    def with_microseconds(self, native: Any, source: str, name: str) -> Any:
        since = {
            "timestamp": f"unix_micros({source})",
            "timestamp_ntz": f"timestampdiff(MICROSECOND, TIMESTAMP_NTZ '1970-01-01', {source})",
            "date": f"unix_date({source}) * 86400000000",
        }[dict(native.dtypes)[source]]
        return native.selectExpr("*", f"{since} AS {name}")

    def fetch(self, native: Any) -> pa.Table:
        self._add(self._tag)
        try:
            return native.toArrow()
        finally:
            self._remove(self._tag)

    def batches(self, native: Any, size: int) -> Iterator[pa.RecordBatch]:
        def packed(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            for batch in batches:
                yield pa.record_batch({"batch": [batch.serialize().to_pybytes()]})

        schema = self.fetch(native.limit(0)).schema
        self._add(self._tag)
        try:
            for row in native.mapInArrow(packed, "batch binary").toLocalIterator():
                batch = pa.ipc.read_record_batch(pa.py_buffer(row.batch), schema)
                yield from pa.table(batch).to_batches(size)
        finally:
            self._remove(self._tag)

    def interrupt(self) -> None:
        self._cancel(self._tag)


class Ibis(Engine):
    name = "The database"

    def __init__(self, native: Any) -> None:
        import ibis

        super().__init__(native)
        self._backend = backend = ibis.get_backend(native)
        self.splits_text = backend.has_operation(ibis.expr.operations.Unnest)
        self.has_nan = backend.name not in ("sqlite", "mysql", "mssql")
        self.counts_spans = backend.name == "postgres"
        self.tells_text_apart = backend.name not in ("mysql", "mssql")

    def renamed(self, native: Any, names: Sequence[str]) -> Any:
        return native.rename(dict(zip(names, native.columns, strict=True)))

    def with_uniform(self, native: Any, name: str, seed: int) -> Any:
        import ibis

        # Databases share no hash function, but all can square and take a remainder.
        mixed = ibis.row_number().cast("float64").cast("int64") % _PRIME
        first, *others = np.random.default_rng(seed).integers(2**29, 2**30, 4).tolist()
        native = native.mutate(**{name: (mixed * first) % _PRIME})
        for added in others:
            native = native.mutate(**{name: (native[name] * native[name] + added) % _PRIME})
        return native.mutate(**{name: native[name].cast("float64") / _PRIME})

    def with_microseconds(self, native: Any, source: str, name: str) -> Any:
        if (at := native[source]).type().is_interval():
            return native.mutate(**{name: (_seconds_in(at) * 1e6).round(0).cast("float64")})
        # From the fields, since some databases' own count starts in 1970 or ends in 2038.
        # Ibis puts its sessions in UTC.
        past = at.year().cast("float64") - 1
        leap_days = (past / 4).floor() - (past / 100).floor() + (past / 400).floor()
        count = (past * 365 + leap_days + at.day_of_year() - 719_163) * 86_400e6
        if at.type().is_timestamp():
            is_coarse = self._backend.name == "sqlite"
            fraction = at.millisecond() * 1e3 if is_coarse else at.microsecond()
            count += (at.hour() * 3600.0 + at.minute() * 60.0 + at.second()) * 1e6 + fraction
        return native.mutate(**{name: count})

    def readable(self, native: Any) -> Any:
        cast = {}
        for name, type in native.schema().items():
            if type.is_interval() and self.counts_spans:
                cast[name] = _exact_span(native[name])
            elif to := self._cast_for(type):
                cast[name] = native[name].cast(to)
        uncast = {name + UNCAST: native[name] for name in cast}
        return native.mutate(**cast, **uncast) if cast else native

    def _cast_for(self, type: Any) -> str | None:
        if type.is_array():
            item = type.value_type
            if item.is_decimal():
                return "array<float64>"
            return "array<string>" if self._cast_for(item) == "string" else None
        if self._backend.name == "postgres":
            if type.is_decimal() and (type.precision, type.scale) == (19, 4):
                return "decimal(21, 4)"  # it may be money, which would come as text
            if type.is_map():
                return "string"
        kinds = "uuid", "json", "inet", "macaddr", "geospatial", "unknown"
        return "string" if any(getattr(type, f"is_{it}")() for it in kinds) else None

    def settled(self, native: Any) -> Any:
        # These two merge nested queries whatever it costs, but not across a LIMIT.
        return native.limit(2**62) if self._backend.name in ("postgres", "sqlite") else native

    def split(self, native: Any, name: str, mark: str) -> Any:
        import ibis

        if self._backend.name != "postgres":
            return native.select(native[name].split(mark).name(name))

        @ibis.udf.scalar.builtin  # by name, as Ibis's own split asks for one that it lacks
        def string_to_array(text: str, mark: str) -> list[str]:
            raise NotImplementedError

        return native.select(string_to_array(native[name], mark).name(name))

    def fetch(self, native: Any) -> pa.Table:
        if self._backend.name in _BY_CURSOR:
            schema = self._for_arrow(native).schema().to_pyarrow()
            return pa.Table.from_batches(self.batches(native, 50_000), schema)
        if self._backend.name != "postgres":
            return self._for_arrow(native).to_pyarrow()
        # Or else a scan starts where the last one was, and the same seed draws other rows.
        with self._backend.con.transaction(force_rollback=True):
            self._backend.con.execute("SET LOCAL synchronize_seqscans = off")
            return self._for_arrow(native).to_pyarrow()

    def batches(self, native: Any, size: int) -> Iterator[pa.RecordBatch]:
        native, backend = self._for_arrow(native), self._backend
        if backend.name not in _BY_CURSOR:
            with native.to_pyarrow_batches(chunk_size=size) as reader:
                yield from reader
            return
        unbuffered = []
        if backend.name == "mysql":
            from MySQLdb.cursors import SSCursor

            unbuffered = [SSCursor]
        schema = native.schema().to_pyarrow()
        with closing(backend.con.cursor(*unbuffered)) as cursor:
            cursor.execute(backend.compile(native))
            while rows := cursor.fetchmany(size):
                columns = zip(schema, zip(*rows, strict=True), strict=True)
                yield pa.record_batch([_typed(*column) for column in columns], schema=schema)

    def interrupt(self) -> None:
        connection = getattr(self._backend, "con", None)
        if end := getattr(connection, "interrupt", None) or getattr(connection, "cancel", None):
            end()

    def polls(self, tick: Callable[[], bool] | None) -> bool:
        if is_bound := self._backend.name == "sqlite":
            self._backend.con.set_progress_handler(tick, 100_000)
        return bool(is_bound)

    def _for_arrow(self, native: Any) -> Any:
        """Make floats of the decimals that are too long for Arrow."""
        types = native.schema().items()
        long = [name for name, it in types if it.is_decimal() and (it.precision or 99) > 38]
        return native.cast(dict.fromkeys(long, "float64")) if long else native


def _span(months: int, days: int, nanoseconds: int) -> timedelta:
    """Return an interval with months of 30 days, as DuckDB compares them."""
    return timedelta(30 * months + days, microseconds=nanoseconds // 1000)


def _seconds_in(span: Any) -> Any:
    """Return an interval of PostgreSQL's in seconds."""
    import ibis

    @ibis.udf.scalar.builtin(signature=((str, span.type()), float))
    def date_part(part: str, span: Any) -> float:
        raise NotImplementedError

    return date_part("epoch", span)


def _exact_span(span: Any) -> Any:
    """Return an interval of PostgreSQL's that is fetched as long as `_seconds_in` says it is.

    Otherwise Ibis would drop the parts of a second, and the driver would make a year shorter.
    """
    import ibis

    @ibis.udf.scalar.builtin(signature=((*[int] * 6, float), "interval('us')"))
    def make_interval(y: int, mo: int, w: int, d: int, h: int, mi: int, seconds: float) -> Any:
        raise NotImplementedError

    return make_interval(0, 0, 0, 0, 0, 0, _seconds_in(span))


def _typed(field: pa.Field, cells: Sequence[Any]) -> pa.Array:
    """Return a driver's cells as their declared type, which SQLite does not enforce."""
    if pa.types.is_time(field.type):  # text, or a length of time
        cells = [it if it is None else time.fromisoformat(str(it).zfill(8)) for it in cells]
    elif pa.types.is_string(field.type):
        cells = [it if it is None else str(it) for it in cells]
    else:  # as SQLite imports an empty cell of a CSV file
        cells = [None if it == "" else it for it in cells]
    return pa.array(cells).cast(field.type)


# By the package that defines a table's class.
ENGINES: dict[str, type[Engine]] = {
    "duckdb": DuckDB,
    "_duckdb": DuckDB,
    "polars": Polars,
    "dask": Dask,
    "dask_expr": Dask,
    "pyspark": Spark,
    "ibis": Ibis,
}
