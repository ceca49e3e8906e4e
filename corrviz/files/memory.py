"""How much memory a file would take once it is read, and how much there is."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from corrviz.files.source import BLOCK, InputFile, format_of

# At its peak, reading holds a text file's bytes about twice, and each cell as text and as a value.
_PER_BYTE, _PER_CELL = 2, 12
_CGROUPS = Path("/sys/fs/cgroup")


class Size(NamedTuple):
    """A file's bytes once `unpacked`, the memory `needed` to read it, and its number of columns."""

    unpacked: float
    needed: float
    width: float


def memory_bytes() -> int:
    """Return the machine's memory, or less if this container or job is held to less."""
    import psutil

    limits, groups = [int(psutil.virtual_memory().total)], [Path()]
    with suppress(OSError):
        lines = Path("/proc/self/cgroup").read_text().splitlines()
        groups += [Path(line.split(":", 2)[2].lstrip("/")) for line in lines]
    for group in {above for own in groups for above in (own, *own.parents)}:
        for limit in (group / "memory.max", "memory" / group / "memory.limit_in_bytes"):
            with suppress(OSError, ValueError):  # "max" is no limit
                limits.append(int((_CGROUPS / limit).read_text()))
    return min(limits)


def size_once_read(file: InputFile) -> Size:
    """Estimate a CSV or Parquet file's size. It is 0 for other formats, which are read whole."""
    if file.head(2) == b"PK" or (format := format_of(file)) not in ("csv", "parquet"):
        return Size(0, 0, 0)
    if format == "csv":
        with file.unpacking() as (stream, done):
            start = stream.read(4 * BLOCK if file.is_gzip else BLOCK // 8)
            size = len(start) / (done() or 1) if file.is_gzip else file.size
        n_lines = max(map(start.count, b"\r\n"))
        n_cells = max(map(start.count, b",;\t| " if b"," not in start else b",;\t|")) + n_lines
        needed = size * (_PER_BYTE + _PER_CELL * n_cells / max(len(start), 1))
        return Size(size, needed, n_cells / max(n_lines, 1))
    from corrviz.files.parquet_parts import opened, row_bytes

    with opened(file) as parquet:
        size = row_bytes(parquet) * parquet.metadata.num_rows
        return Size(size, 2 * size, parquet.metadata.num_columns)  # Arrow's table, and pandas' copy
