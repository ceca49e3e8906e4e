"""Tables that stay in their engine: DuckDB, polars, Dask, Spark, or a database through Ibis."""

from corrviz.lazy.engines import interruptible
from corrviz.lazy.table import LazyTable, Stopped, engine_errors, explained, is_lazy, with_places

__all__ = [
    "LazyTable",
    "Stopped",
    "engine_errors",
    "explained",
    "interruptible",
    "is_lazy",
    "with_places",
]
