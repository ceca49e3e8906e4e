"""One face for every engine's lazy table: queries that can be watched and stopped, and errors."""

import copy
import threading
import weakref
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from typing import Any, Self, TypeVar

import narwhals as nw
import pyarrow as pa

from corrviz.errors import CorrvizError
from corrviz.lazy.engines import ENGINES, PLACE, UNCAST
from corrviz.lazy.expressions import Frame

Result = TypeVar("Result")

_TICK_SECONDS = 0.1
_GRACE_SECONDS = 2.0  # for a query to end, after which it is left to finish unheard
_LONGEST_REASON = 600  # characters
_ENDINGS = KeyboardInterrupt, SystemExit  # what a signal raises
_EXPLAINERS: dict[int, Callable[[str], str]] = {}  # by the id of a native table
_PLACED: dict[int, Any] = {}  # likewise


class Stopped(CorrvizError):
    """The caller or the time limit ended a query."""


def is_lazy(table: object) -> bool:
    """Tell whether this is a DuckDB relation, a polars LazyFrame, or a Dask, Spark or Ibis table.

    >>> import duckdb
    >>> is_lazy(duckdb.sql("SELECT 1")), is_lazy(pa.table({"a": [1]}))
    (True, False)
    """
    if type(table).__module__.partition(".")[0] not in ENGINES:
        return False
    return isinstance(nw.from_native(table, pass_through=True), nw.LazyFrame)


@contextmanager
def engine_errors(engine: str, explain: Callable[[str], str] | None = None) -> Iterator[None]:
    """Turn whatever an engine or its driver raises into a `CorrvizError` that quotes the reason."""
    try:
        yield
    except CorrvizError:
        raise
    except Exception as error:  # the engines and their drivers share no narrower class
        if isinstance(ending := error.__cause__, _ENDINGS):  # DuckDB may make an error of Ctrl-C
            raise ending from None
        # A query that fails in PostgreSQL takes its cursor along, and closing that fails too.
        is_masked = type(error).__name__ == "InvalidCursorName"
        cause = error.__context__ if is_masked and error.__context__ else error
        reason = " ".join(str(cause).split("\n\tat ")[0].split()) or type(cause).__name__
        # Cut only now, or half of a password might be missed.
        said = explain(reason) if explain else f"{engine} could not read the table: {reason}"
        raise CorrvizError(said[:_LONGEST_REASON]) from None


def explained(native: Any, explain: Callable[[str], str]) -> Any:
    """Return a lazy table whose errors are worded by `explain`, from the engine's reason.

    Whoever opened the table knows its files' names, and the password that must not be shown.
    """
    _EXPLAINERS[id(native)] = explain
    weakref.finalize(native, _EXPLAINERS.pop, id(native))
    return native


def with_places(native: Any, placed: Any) -> Any:
    """Return a DuckDB relation, for which queries use `placed`: the same, and each row's place.

    That last column rises from row to row. Without it DuckDB numbers the rows, on one thread only.
    """
    _PLACED[id(native)] = placed
    weakref.finalize(native, _PLACED.pop, id(native))
    return native


class LazyTable:
    """A table in its engine.

    Parameters
    ----------
    native
        Anything for which `is_lazy` holds.
    tick
        Called about ten times a second during a query. If it returns true, the query is ended and
        `Stopped` is raised.

    Attributes
    ----------
    frame, labels
        The table for narwhals; and by each column's own name, its plain one there. Engines differ
        in what they make of a dot, a quote or a capital in a name. The frame may have more columns.
    types
        Each column's narwhals type, by its own name.

    Examples
    --------
    >>> import duckdb
    >>> table = LazyTable(duckdb.sql('SELECT range AS "a.b" FROM range(5)'))
    >>> table.types, table.count(), table.head(2).to_pydict()
    ({'a.b': Int64}, 5, {'a.b': [0, 1]})
    """

    def __init__(self, native: Any, tick: Callable[[], bool] | None = None) -> None:
        adapter, self.tick = ENGINES[type(native).__module__.partition(".")[0]], tick
        self._explain = _EXPLAINERS.get(id(native))
        with engine_errors(adapter.name, self._explain):
            self.engine = adapter(native)
            names = self.engine.columns()
            if repeated := [name for name, count in Counter(names).items() if count > 1]:
                raise CorrvizError(
                    f"The table has several columns named {repeated[0]!r}. Rename them."
                )
            self.labels = {name: f"c{at}" for at, name in enumerate(names)}
            labels = [*self.labels.values()]
            if id(native) in _PLACED:
                native, labels = _PLACED[id(native)], [*labels, PLACE]
            native = self.engine.renamed(native, labels)
            schema = nw.from_native(native).collect_schema()
            self.frame: Frame = nw.from_native(self.engine.readable(native))
            self.types = {name: schema[label] for name, label in self.labels.items()}

    def uncast(self, name: str) -> str:
        """Return the label of a column in its own type, if the engine cast it to be read."""
        label = self.labels[name]
        return label + UNCAST if label + UNCAST in self.frame.columns else label

    def count(self) -> int:
        """Return the number of rows."""
        return int(self.fetch(self.frame.select(nw.len()))[0][0].as_py())

    def head(self, n: int, columns: Sequence[str] | None = None) -> pa.Table:
        """Return the first `n` rows."""
        names = list(self.labels if columns is None else columns)
        chosen = self.frame.select(self.labels[name] for name in names)
        return self.fetch(chosen.head(n)).rename_columns(names)

    def collect(self) -> pa.Table:
        """Return all the rows."""
        return self.fetch(self._own_columns()).rename_columns(list(self.labels))

    def batches(self, size: int = 50_000) -> Iterator[pa.RecordBatch]:
        """Yield the rows in order, at most `size` at a time. A table without rows may give none."""
        with self._here(None), self.errors():
            batches = self.engine.batches(self._own_columns().to_native(), size)
            step = partial(next, batches, None)
            while (batch := self._watch(step, None) if self.engine.is_deaf else step()) is not None:
                yield batch.rename_columns(list(self.labels))

    def interrupt(self) -> None:
        """End the running query, from another thread, if the engine has a way to."""
        with suppress(Exception):  # such as a connection that is lost already
            self.engine.interrupt()

    def errors(self) -> AbstractContextManager[None]:
        """Return the context in which to make or run this table's queries; see `engine_errors`."""
        return engine_errors(self.engine.name, self._explain)

    def on(self, frame: Frame) -> Self:
        """Return the table with another `frame`, which has the same columns and perhaps more."""
        other = copy.copy(self)
        other.frame = frame
        return other

    def fetch(self, frame: Frame) -> pa.Table:
        """Run a query that was made of `frame`."""
        if self.tick and self.tick():
            raise Stopped("The query was stopped.")
        if self.engine.is_deaf or (self.tick and not self.engine.polls(None)):
            return self._watch(partial(self._run, frame), self.tick)
        with self._here(self.tick):
            return self._run(frame)

    @contextmanager
    def _here(self, tick: Callable[[], bool] | None) -> Iterator[None]:
        """Let a signal end a query on the caller's thread; and `tick` too, if the engine polls."""
        raised: list[BaseException] = []

        def poll() -> Iterator[bool]:
            # SQLite drops what its callback raises. A signal is raised on entry, which only a
            # generator has inside the try.
            try:
                yield False
                while not (tick and tick()):
                    yield False
                raised.append(Stopped("The query was stopped."))
            except (Exception, *_ENDINGS) as error:
                raised.append(error)
            yield True

        next(polling := poll())
        self.engine.polls(polling.__next__)
        try:
            yield
        except CorrvizError:
            if raised:
                raise raised[0] from None
            raise
        finally:
            with suppress(Exception):  # such as a connection that is closed already
                self.engine.polls(None)

    def _own_columns(self) -> Frame:
        return self.frame.select(*self.labels.values())

    def _run(self, frame: Frame) -> pa.Table:
        with self.errors():
            return self.engine.fetch(frame.to_native())

    def _watch(self, query: Callable[[], Result], tick: Callable[[], bool] | None) -> Result:
        """Run a query on another thread, so that the caller's can call `tick` and take signals."""
        result: Future[Result] = Future()

        def work() -> None:
            try:
                result.set_result(query())
            except BaseException as error:
                result.set_exception(error)

        worker = threading.Thread(target=work, name="corrviz-query", daemon=True)
        worker.start()
        try:
            # Not by `join`: once a signal has broken into that, the thread passes for ended.
            while wait([result], _TICK_SECONDS).not_done:
                if tick and tick():
                    raise Stopped("The query was stopped.")
        finally:
            for _ in range(round(_GRACE_SECONDS / _TICK_SECONDS)):
                if not result.done():  # again and again, as the query may not have begun
                    self.interrupt()
                    wait([result], _TICK_SECONDS)
            worker.join(_TICK_SECONDS)  # DuckDB aborts the process if Python exits under it
        return result.result()
