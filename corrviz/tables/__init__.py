"""Tables for users: a file read and typed, or a sample."""

from corrviz.tables.read import read_table

__all__ = ["read_table"]
