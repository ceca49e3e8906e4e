"""Tables that stay in their engine: DuckDB, polars, Dask, Spark, or a database through Ibis."""

from corrviz.lazy.engines import interruptible
from corrviz.lazy.table import LazyTable, Stopped, engine_errors, is_lazy

__all__ = ["LazyTable", "Stopped", "engine_errors", "interruptible", "is_lazy"]
