"""Files to DataFrames and back, and the typed reading of single columns."""

from corrviz.tables.read import read_table

__all__ = ["read_table"]
