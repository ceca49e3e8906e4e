"""A path, bytes or file object as bytes that can be read several times, within the size limit."""

import gzip
import io
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import IO, cast

from corrviz import limits
from corrviz.cells.text import quote
from corrviz.errors import AmbiguityError, CorrvizError, Mention, Message, suggest
from corrviz.files.address import scheme_of, shown

Readable = str | os.PathLike[str] | bytes | IO[bytes] | IO[str]
BLOCK = 2**20
_MOST_OFFERED = 12  # files of an archive that a question lists
_WORKBOOK_PART = re.compile(r"^xl[/\\]|^content\.xml$|\bworkbook\.(xml|bin)$", re.IGNORECASE)
NO_TABLE = re.compile(
    r"(^|/)(\.|__MACOSX/|readme|licen[cs]e)|(/|\.(md|pdf|docx?|names|sas7bcat))$", re.I
)
# How each format's files start, since extensions are often wrong. Any other is taken for CSV.
_STARTS = {
    "parquet": rb"PAR1\x15",
    "xlsx": rb"PK\x03\x04|\xd0\xcf\x11\xe0",  # and the older .xls
    "jsonl": rb'(\xef\xbb\xbf)?\s*\{\s*"[^"]*"\s*:',
    "spss": rb"\$FL[23]",
    "stata": rb"<stata_dta>|[h-s][\x01\x02]\x01\x00",
    "sas": rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}LIB",
    "sqlite": rb"SQLite format 3\0",
    "duckdb": rb"(?s).{8}DUCK..\0\0",
}
DATABASES = "sqlite", "duckdb"


@dataclass(frozen=True)
class InputFile:
    """A file on disk or in memory. `name` is how messages refer to it.

    If it was taken out of a zip archive, `member` is its name there, and one of `members`.
    """

    name: str
    content: Path | bytes
    is_gzip: bool = False
    member: str | None = None
    members: tuple[str, ...] = ()

    def open(self) -> IO[bytes]:
        """Return the bytes from their start, decompressed."""
        where = self.content if isinstance(self.content, Path) else io.BytesIO(self.content)
        if self.is_gzip:
            return cast(IO[bytes], gzip.open(where))
        return where.open("rb") if isinstance(where, Path) else where

    def head(self, n: int) -> bytes:
        """Return the first `n` bytes, or all for -1."""
        with self.unpacking() as (stream, _):
            return stream.read(n)

    @property
    def size(self) -> int:
        """How many bytes are stored."""
        return self.content.stat().st_size if isinstance(self.content, Path) else len(self.content)

    @contextmanager
    def unpacking(self) -> Iterator[tuple[IO[bytes], Callable[[], float]]]:
        """Do as `open`, and name any damage. The function tells which share has been read."""
        try:
            with replace(self, is_gzip=False).open() as stored:
                stream, size = (
                    gzip.GzipFile(fileobj=stored) if self.is_gzip else stored,
                    max(self.size, 1),
                )
                yield cast(IO[bytes], stream), lambda: stored.tell() / size
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise self.error("is a damaged or incomplete gzip file. Get a new copy.") from None
        except OSError as error:
            raise self.error(f"cannot be read: {error.strerror}.") from None

    def error(self, *parts: str | Mention) -> CorrvizError:
        """Return an error whose message goes on from the file's name."""
        return CorrvizError(Message(f"{self.name} ", *parts))

    @contextmanager
    def parsed_as(self, format: str, remedy: str = "Get a new copy.") -> Iterator[None]:
        """Turn whatever a parser raises on a damaged file into an error that names the file."""
        try:
            yield
        except (CorrvizError, KeyboardInterrupt, SystemExit, GeneratorExit):
            raise
        except MemoryError:
            raise self.error("is too large for the memory. Keep fewer rows or columns.") from None
        except BaseException as error:  # a panic in calamine's Rust code is no Exception
            raise self.error(f"cannot be read as {format} ({error}). {remedy}") from error

    def check_size(self, size: int, when: str = "") -> None:
        """Refuse a size in bytes that is past the limit."""
        if size > limits.MAX_FILE_BYTES:
            raise self.error(
                f"is larger than the limit of {limits.MAX_FILE_BYTES / 2**30:g} GiB{when}. "
                "Keep fewer rows or columns. Or open it with corrviz.scan_table, which takes a CSV "
                "or Parquet file of any size, but not in a zip archive."
            )

    def check_width(self, n_columns: int) -> None:
        """Refuse a number of columns that is past the limit."""
        if n_columns > limits.MAX_COLUMNS:
            raise self.error(
                f"has {n_columns:,} columns, and the limit is {limits.MAX_COLUMNS:,}. "
                "Keep fewer columns, or check ",
                Mention("separator"),
                ".",
            )


def open_source(given: Readable, *, any_size: bool = False) -> InputFile:
    """Find the file, and check its size before anything parses it."""
    source = _from_path(given) if isinstance(given, str | os.PathLike) else _in_memory(given)
    if not (any_size and isinstance(source.content, Path)):
        source.check_size(source.size)
    if source.head(2) == b"\x1f\x8b":
        source = InputFile(source.name, source.content, is_gzip=True)
        if not any_size:
            _check_gzip(source)
    return source


def format_of(source: InputFile) -> str:
    """Tell the format from the first bytes."""
    head = source.head(512)
    return next((format for format, start in _STARTS.items() if re.match(start, head)), "csv")


def unzipped(source: InputFile, wanted: object = None) -> InputFile:
    """Return the table in a zip archive: its only one, or the one `wanted`. Else the file."""
    if source.head(4) != b"PK\x03\x04":
        return source
    with (
        source.parsed_as("a workbook or a zip archive", "Remove any password, or get a new copy."),
        source.open() as stream,
        zipfile.ZipFile(stream) as archive,
    ):
        sizes = {item.filename: item.file_size for item in archive.infolist()}
        if any(map(_WORKBOOK_PART.search, sizes)):
            source.check_size(sum(sizes.values()), " once decompressed")
            return source
        if source.member is not None:
            raise source.error("is an archive within an archive. Unpack it first.")
        members = [name for name in sizes if not NO_TABLE.search(name)]
        if not members:
            raise source.error(f"is a zip archive with no table in it, only {quote(list(sizes))}.")
        if len(members) > 1 and wanted not in members:
            answers = {name: Mention("sheet", name) for name in members[:_MOST_OFFERED]}
            raise AmbiguityError(f"{source.name} holds {len(members):,} files. Which one?", answers)
        member = str(wanted) if wanted in members else members[0]
        source.check_size(sizes[member], " once decompressed")
        inner = open_source(archive.read(member))
    name = f"{source.name} ({member})"
    return unzipped(replace(inner, name=name, member=member, members=tuple(members)))


def _from_path(given: str | os.PathLike[str]) -> InputFile:
    path = Path(os.path.expanduser(given))
    if scheme_of(given) or shown(given) != os.fspath(given):  # the system's errors would repeat it
        raise CorrvizError(
            f"{shown(given)!r} is not a file. Open a database with corrviz.scan_table, and a URL "
            "such as 'postgres://user@host/database'. Download a file first."
        )
    name = repr(str(path))
    try:
        if path.is_dir():
            raise CorrvizError(f"{name} is a folder. Name a file in it, or use corrviz.scan_table.")
        with path.open("rb") as stream:
            # A pipe can be read only once.
            return InputFile(name, path if path.is_file() else _read_all(stream))
    except FileNotFoundError:
        beside = os.listdir(path.parent) if os.access(path.parent, os.R_OK) else []
        near = get_close_matches(path.name, beside)
        hint = suggest(path.name, near) if near else "Check the path."
        raise CorrvizError(f"The file {name} does not exist. {hint}") from None
    except OSError as error:
        raise CorrvizError(
            f"The file {name[:200]} cannot be opened: {error.strerror}. Check the path."
        ) from None


def _in_memory(given: bytes | IO[bytes] | IO[str]) -> InputFile:
    if isinstance(given, bytes | bytearray | memoryview):
        return InputFile("The file", bytes(given))
    if not hasattr(given, "read"):
        raise CorrvizError(
            f"read_table takes a path, bytes or a file object, not {type(given).__name__}."
        )
    name = getattr(given, "name", None)
    return InputFile(repr(name) if isinstance(name, str) else "The file", _read_all(given))


def _read_all(stream: IO[bytes] | IO[str]) -> bytes:
    held = io.BytesIO()
    while held.tell() <= limits.MAX_FILE_BYTES and (block := stream.read(BLOCK)):
        held.write(block.encode(errors="surrogateescape") if isinstance(block, str) else block)
    return held.getvalue()


def _check_gzip(source: InputFile) -> None:
    size = 0
    with source.unpacking() as (stream, _):
        while block := stream.read(BLOCK):
            size += len(block)
            source.check_size(size, " once decompressed")
