"""What the SQL expects of each column, and what a user may have to convert before running it."""

from corrviz.encoding import ColumnReader
from corrviz.export.sql.databases import DIALECTS_RUN, TITLES
from corrviz.export.sql.dialect import Dialect


def untried(dialect: Dialect) -> list[str]:
    """Return a warning if the dialect's SQL has never been run."""
    if dialect.key in DIALECTS_RUN:
        return []
    return [
        f"This SQL has not been run on {TITLES[dialect.key]}. "
        "Compare a sample of its rows with those that corrviz gives."
    ]


def expectation(reader: ColumnReader, dialect: Dialect, has_words: bool) -> str:
    """Say what a column must hold."""
    if reader.kind == "date":
        return dialect.holds_dates
    if reader.clock:
        return "intervals, or text such as 1:04:35"
    if reader.kind == "number":
        return "numbers, or text such as 1234.5" if dialect.converts_text else "numbers"
    if reader.kind == "boolean":
        if dialect.converts_text:
            return "Booleans, 0 and 1, or yes and no"
        return "text such as yes and no" if has_words else "Booleans, or 0 and 1"
    return dialect.holds_lists if reader.kind == "tags" and not reader.separator else "text"


def origins(reader: ColumnReader) -> list[str]:
    """Return sentences, to follow the column's name, on where it and its name came from."""
    said = []
    if reader.gathering and reader.name in reader.gathering.columns:
        said.append(
            "was gathered from events. Run the SQL on the cases that corrviz gather writes."
        )
    if reader.header is not None:
        said.append(
            "had spaces around its name in the file. If the database kept them, rename the column."
        )
    return said


def conversions(reader: ColumnReader, dialect: Dialect) -> list[str]:
    """Return `origins`, and sentences on how the file spelt the cells."""
    said = origins(reader)
    if reader.kind == "number" and reader.decimal == ",":
        said.append(_respelt("a decimal comma", "1.234,5", "numbers", dialect))
    if reader.kind == "date" and reader.dayfirst is not None:
        first, example = ("day", "31/12/2024") if reader.dayfirst else ("month", "12/31/2024")
        said.append(
            _respelt(f"the {first} first", f"{example} or {example} 14:30", "dates", dialect)
        )
    if reader.lenient and not dialect.converts_text:
        said.append("counts cells that are not numbers as missing. Convert them to NULL first.")
    return said


def _respelt(style: str, example: str, type: str, dialect: Dialect) -> str:
    if not dialect.converts_text:
        return f"was written with {style}, as in {example}. Convert it to {type} first."
    return (
        f"was written with {style}. The SQL reads text such as {example} in that way, so load the "
        f"column as text or convert it to {type} yourself. Other spellings must be converted first."
    )
