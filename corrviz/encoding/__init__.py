"""From a table's columns to conditions and their bits, and from conditions back to any table."""

from corrviz.encoding.binding import bind
from corrviz.encoding.choices import parse_choice, parse_encoding, uses_target
from corrviz.encoding.encoder import Encoder
from corrviz.encoding.frames import as_table
from corrviz.encoding.plan import ColumnPlan, Encoded
from corrviz.encoding.reader import ColumnReader
from corrviz.encoding.recognition import code_doubt
from corrviz.encoding.table import encode

__all__ = [
    "ColumnPlan",
    "ColumnReader",
    "Encoded",
    "Encoder",
    "as_table",
    "bind",
    "code_doubt",
    "encode",
    "parse_choice",
    "parse_encoding",
    "uses_target",
]
