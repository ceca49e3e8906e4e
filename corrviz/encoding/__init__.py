"""From a table's columns to conditions and their bits, and from conditions back to any table."""

from corrviz.encoding.choices import METHODS, Choice, parse_choice, parse_encoding, uses_target
from corrviz.encoding.encoder import Encoder, evaluate
from corrviz.encoding.frames import as_table
from corrviz.encoding.plan import ColumnPlan, Encoded
from corrviz.encoding.reader import ColumnReader
from corrviz.encoding.table import encode

__all__ = [
    "METHODS",
    "Choice",
    "ColumnPlan",
    "ColumnReader",
    "Encoded",
    "Encoder",
    "as_table",
    "encode",
    "evaluate",
    "parse_choice",
    "parse_encoding",
    "uses_target",
]
