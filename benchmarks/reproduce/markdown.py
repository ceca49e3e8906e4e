"""Tables and paragraphs for benchmarks/reproduction.md."""

import os
import platform
import re
import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from benchmarks.reproduce.store import Record


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Return a table whose first column is names and whose others are figures."""
    lines = [header, ["---", *["---:"] * (len(header) - 1)], *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def paragraph(text: str) -> str:
    """Return the text refilled to 100 columns."""
    return textwrap.fill(" ".join(text.split()), 100, break_on_hyphens=False)


def bullets(*items: str) -> str:
    """Return a list, refilled likewise."""
    return "\n".join(
        textwrap.fill(
            f"- {' '.join(item.split())}", 100, subsequent_indent="  ", break_on_hyphens=False
        )
        for item in items
    )


def accuracy(records: Sequence[Record]) -> float:
    """Return the mean over all folds, in percent."""
    return 100 * float(np.mean([record["accuracy"] for record in records]))


def standard_error(records: Sequence[Record]) -> float:
    """Return that of one repeat's mean, in points. Repeats reuse the rows and do not shrink it."""
    folds = np.array([record["accuracy"] for record in records])
    return 100 * float(folds.std(ddof=1) / np.sqrt(folds.shape[1]))


def hardware() -> str:
    """Return the processor, its cores and the Python in use."""
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", info.read_text()) if info.exists() else None
    processor = named[1] if named else platform.processor() or platform.machine()
    return f"{processor}, {os.cpu_count()} cores, Python {platform.python_version()}"
