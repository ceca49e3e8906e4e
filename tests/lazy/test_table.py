"""The adapter of each engine."""

import threading
import time

import duckdb
import numpy as np
import pyarrow as pa
import pytest

from corrviz.lazy import LazyTable, Stopped, interruptible, is_lazy
from tests.servers import require


def test_rows_come_in_order_under_their_own_names(lazily):
    table = pa.table({'a "b".c': range(250), "^Text$": [None, *map(str, range(249))]})
    native = lazily(table)
    lazy = LazyTable(native, tick=bool)
    assert is_lazy(native) and lazy.count() == 250
    assert list(map(str, lazy.types.values())) == ["Int64", "String"]
    halves = table[:3].to_pydict(), table[125:128].to_pydict()
    assert lazy.head(3).to_pydict() in halves[: 1 + (lazy.engine.name == "Spark")]  # any partition
    batches = list(lazy.batches(100))
    assert max(map(len, batches)) <= 100
    assert pa.Table.from_batches(batches).to_pydict() == table.to_pydict()


def test_random_numbers_repeat_by_seed_and_ignore_the_cells(lazily):
    lazy = LazyTable(lazily(pa.table({"same": [1] * 4000})))

    def draw(seed):
        native = lazy.engine.with_uniform(lazy.frame.to_native(), "u", seed)
        return lazy.engine.fetch(native)["u"].to_numpy()

    first, other = draw(0), draw(1)
    assert np.array_equal(first, draw(0))
    assert np.abs(np.sort(first) - np.linspace(0, 1, 4000)).max() < 0.035
    assert abs(np.corrcoef(first, other)[0, 1]) < 0.06
    assert abs(np.corrcoef(first[1:], first[:-1])[0, 1]) < 0.06


def endless(engine, request):
    """Return a table whose rows would take hours to count."""
    if engine == "duckdb":
        return interruptible(duckdb.connect()).sql("FROM range(10000000000000) WHERE range % 7 < 0")
    if engine == "spark":
        return request.getfixturevalue("spark").range(10**14).where("hash(id) % 7 > 7")
    require("ibis")
    import ibis

    if engine == "sqlite":
        query = "WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t) SELECT n FROM t"
        return ibis.sqlite.connect().sql(query, schema={"n": "int64"})
    database = ibis.connect(request.getfixturevalue("postgres").url)
    request.addfinalizer(database.disconnect)
    return database.sql("SELECT 1 AS n FROM pg_sleep(9999)", schema={"n": "int32"})


@pytest.mark.thorough
@pytest.mark.parametrize(
    "engine", ["duckdb", "sqlite", "postgres", pytest.param("spark", marks=pytest.mark.slow)]
)
def test_stop_ends_the_query_itself(engine, request):
    native = endless(engine, request)
    end = time.monotonic() + 0.5
    with pytest.raises(Stopped):
        LazyTable(native, lambda: time.monotonic() > end).count()
    for thread in threading.enumerate():
        if thread.name == "corrviz-query":
            thread.join(60)
            assert not thread.is_alive()
