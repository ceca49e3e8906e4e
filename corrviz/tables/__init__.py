"""Tables for users: a file read and typed, events gathered into cases, or a sample."""

from corrviz.tables.events import gather
from corrviz.tables.read import read_table

__all__ = ["gather", "read_table"]
