"""The files of a folder or a pattern, which together are one table."""

import glob
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path
from urllib.parse import unquote

from corrviz.cells.text import quote
from corrviz.errors import CorrvizError
from corrviz.files.address import scheme_of, shown
from corrviz.files.source import NO_TABLE, InputFile, format_of, open_source, unzipped

# Is told the work in hand, and how much of it is done if that is known. It stops it by raising.
Watcher = Callable[[str, float | None], object]

_WILDCARD = re.compile(r"[*?[]")
_BOOKKEEPING = re.compile(r"[._][^=]*|.*\.(crc|tmp)|.*_\$folder\$|thumbs\.db|desktop\.ini", re.I)
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class Part:
    """One file of a table. `keys` are the columns that its folders give, as in ``year=2024/``."""

    file: InputFile
    keys: dict[str, str | None] = field(default_factory=dict)


def has_parts(source: object) -> bool:
    """Return whether this names a folder or a pattern, and not one file."""
    if not isinstance(source, str | os.PathLike) or scheme_of(source):
        return False
    path = os.path.expanduser(source)
    return os.path.isdir(path) or (not os.path.exists(path) and bool(_WILDCARD.search(path)))


def source_name(source: str | os.PathLike[str]) -> str:
    """Return how a report names a table: with no password, and none of the folders above it.

    >>> source_name("/home/me/sales/*/part-*.csv"), source_name("postgres://me:secret@db/shop")
    ('sales/*/part-*.csv', 'postgres://me@db/shop')
    """
    if (scheme := scheme_of(source)) in ("sqlite", "duckdb"):
        return os.path.basename(shown(source).partition("://")[2])
    if scheme:
        return shown(source)
    if not has_parts(source):
        return os.path.basename(source)
    root, pattern = _split(source)
    return f"{root.name and Path(os.path.abspath(root)).name}/{pattern}".lstrip("/") or "./"


def part_paths(source: str | os.PathLike[str]) -> list[Path]:
    """Return the files of a folder or a pattern, in order, without those that hold no rows.

    Spark and its kin leave files such as ``_SUCCESS`` and ``.part-0.crc`` beside the parts.
    """
    root, pattern = _split(source)
    matches = [root / it for it in glob.glob(pattern or ".", root_dir=root, recursive=True)]
    found = {path for match in matches for path in _files_in(match)}
    paths = [
        path
        for path in found
        if not any(map(_BOOKKEEPING.fullmatch, path.relative_to(root).parts))
        and not NO_TABLE.search(path.name)
    ]
    if not paths:
        what = "matches no file" if pattern else "is a folder with no table in it"
        raise CorrvizError(f"{shown(source)!r} {what}. Check the path.")
    for log, format in (("_delta_log", "Delta"), (".hoodie", "Hudi")):
        if (root / log).is_dir():
            raise CorrvizError(
                f"{str(root)!r} is a {format} table, whose files also hold deleted and outdated "
                "rows. Export it as Parquet, or open it with Spark and pass that table."
            )
    return sorted(paths, key=_natural)


def partition_columns(source: str | os.PathLike[str]) -> tuple[str, ...]:
    """Return the columns that a table's folders give, as in ``year=2024/``."""
    if not has_parts(source):
        return ()
    return tuple(_keys(part_paths(source)[0].relative_to(_split(source)[0])))


def would_be_part(path: str, source: str) -> bool:
    """Return whether a new file would be read with the others of a folder or a pattern."""
    root, pattern = _split(source)
    inner = Path(os.path.relpath(os.path.realpath(path), os.path.realpath(root)))
    if any(map(_BOOKKEEPING.fullmatch, inner.parts)):  # which includes ..
        return False
    if "**" in pattern:
        return fnmatch(inner.as_posix(), pattern.replace("**/", "*"))
    wanted = Path(pattern).parts
    return len(inner.parts) >= len(wanted) and all(map(fnmatch, inner.parts, wanted))


def find_parts(source: str | os.PathLike[str]) -> tuple[list[Part], str]:
    """Return the parts of a file, a folder or a pattern, and their format: CSV or Parquet."""
    if has_parts(source):
        root = _split(source)[0]
        parts = [Part(_opened(path), _keys(path.relative_to(root))) for path in part_paths(source)]
    else:
        parts = [Part(_opened(source))]
    # Spark writes no bytes for a part of CSV that has no rows.
    parts = [it for it in parts if it.file.head(1) or _format(it.file) != "csv"] or parts
    first, format = parts[0], _format(parts[0].file)
    for part in parts:
        if (own := _format(part.file)) not in ("csv", "parquet"):
            raise part.file.error(
                f"is in the format {own}, but only CSV and Parquet are read in parts or past the "
                "size of the memory. Save it as one of those."
            )
        if own != format:
            raise part.file.error(
                f"is a {own} file, but {first.file.name} is a {format} file. Choose one kind with "
                "a pattern, such as 'folder/**/*.parquet'."
            )
        if part.keys.keys() != first.keys.keys():
            raise part.file.error(
                f"is in folders that name the columns {quote(list(part.keys)) or 'of no kind'}, "
                f"unlike {first.file.name}. Move it, or leave it out with a pattern."
            )
    return parts, format


def require_same_columns(file: InputFile, names: list[str], first: Part, known: list[str]) -> None:
    """Refuse a part whose columns are not those of the `first`. Their order may differ."""
    lacking, extra = (sorted({*a} - {*b}) for a, b in ((known, names), (names, known)))
    if lacking or extra:
        faults = [f"has no column {quote(lacking)}"] * bool(lacking)
        faults += [f"has the column {quote(extra)}"] * bool(extra)
        raise file.error(
            f"{' and '.join(faults)}, unlike {first.file.name}. Give all parts the same columns, "
            "or leave some out with a pattern."
        )


def _opened(path: str | os.PathLike[str]) -> InputFile:
    return unzipped(open_source(path, any_size=True))


def _format(file: InputFile) -> str:
    """A part that is named as Parquet and does not start so is damaged, and no CSV file."""
    is_named = isinstance(file.content, Path) and file.content.suffix.lower() == ".parquet"
    return "parquet" if is_named else format_of(file)


def _split(source: str | os.PathLike[str]) -> tuple[Path, str]:
    """Return the folder above the first wildcard, and the pattern from there on."""
    path = root = Path(os.path.expanduser(source))
    while not root.is_dir() and _WILDCARD.search(str(root)):
        root = root.parent
    return root, "/".join(path.parts[len(root.parts) :])


def _files_in(path: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise CorrvizError(f"The folder {error.filename!r} cannot be opened: {error.strerror}.")

    if not path.is_dir():
        yield path
        return
    for folder, inner, names in os.walk(path, onerror=refuse, followlinks=True):
        inner[:] = [name for name in inner if not _BOOKKEEPING.fullmatch(name)]
        yield from (Path(folder, name) for name in names)


def _keys(path: Path) -> dict[str, str | None]:
    pairs = (folder.split("=") for folder in path.parent.parts if folder.count("=") == 1)
    return {unquote(key): None if it == _NO_VALUE else unquote(it) for key, it in pairs if key}


def _natural(path: Path) -> list[str | int]:
    """Put part.2 before part.10."""
    pieces = re.split("([0-9]+)", path.as_posix())
    return [*(int(it) if at % 2 else it for at, it in enumerate(pieces)), -1, str(path)]
