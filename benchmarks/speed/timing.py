"""Clocks, and Markdown rows."""

import subprocess
import sys
import time
import timeit
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

CACHE = Path(__file__).parents[1] / ".cache"

Result = TypeVar("Result")

# A child inherits its parent's peak memory, so a small process in between does the measuring.
_MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def fastest(work: Callable[[], Result], seconds: float = 1.0) -> tuple[float, Result]:
    """Return the least wall time of the runs that fit in `seconds` (two or more), and a result."""
    times: list[float] = []
    while len(times) < 2 or sum(times) < seconds:
        started = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - started)
    return min(times), result


def in_turns(*works: Callable[[], object], rounds: int = 5) -> list[float]:
    """Return each work's least wall time. They take turns, so a slow spell hits them all."""
    taken = [[timeit.timeit(work, number=1) for work in works] for _ in range(rounds)]
    return [min(seconds) for seconds in zip(*taken, strict=True)]


def run_process(
    command: Sequence[object], runs: int = 1, env: Mapping[str, str] | None = None
) -> tuple[float, float, str]:
    """Return a command's least wall time, that run's peak memory in MB (on Linux), and output."""
    results = []
    for _ in range(runs):
        wrapped = [sys.executable, "-c", _MEASURE, *map(str, command)]
        ended = subprocess.run(wrapped, check=True, stdout=subprocess.PIPE, text=True, env=env)
        output, _, figures = ended.stdout.rstrip().rpartition("\n")
        seconds, kilobytes = map(float, figures.split())
        results.append((seconds, kilobytes / 1024, output))
    return min(results)


def duration(seconds: float) -> str:
    """Return three figures and a unit."""
    return f"{seconds:.3g} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"


def times(ratio: float) -> str:
    """Return a ratio, to the figures that it deserves."""
    return f"{ratio:,.0f}x" if ratio >= 20 else f"{ratio:.1f}x" if ratio >= 3 else f"{ratio:.2f}x"


def header(*names: str) -> None:
    """Begin a table."""
    row(*names)
    print("|---" * len(names) + "|")


def row(*cells: object) -> None:
    """Print one row of a table."""
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
