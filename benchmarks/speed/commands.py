"""Whole processes: a large file, growth with the rows, and start-up."""

import json
import os
import sys
import tempfile
import tracemalloc
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from time import sleep

import numpy as np
import pandas as pd

from benchmarks.speed.timing import (
    CACHE,
    duration,
    fastest,
    header,
    in_turns,
    row,
    run_process,
    times,
)
from corrviz import discover
from corrviz.tables.samples import planted_or

CORRVIZ = Path(sys.executable).with_name("corrviz")


def against_lightgbm() -> None:
    """Default `discover` on 200,000 rows of 20 real numbers, and a default fit, on one thread."""
    try:
        from lightgbm import LGBMClassifier
    except ImportError:
        print("Skipped: it needs `pip install lightgbm`.")
        return

    random = np.random.default_rng(0)
    inputs = pd.DataFrame(random.normal(size=(200_000, 20))).add_prefix("x")
    planted = (inputs.x0 > -0.3) & (inputs.x1 <= 0.5) & (inputs.x2 > -1)
    linear = inputs.x0 - inputs.x1 + inputs.x2 / 2
    targets = {
        "An AND of three, 10% flipped": planted ^ (random.random(200_000) < 0.1),
        "Logistic in three columns": linear > random.logistic(size=200_000),
    }
    header("Target", "`discover`", "LightGBM", "Ratio")
    for name, y in targets.items():
        work = partial(discover, inputs.assign(y=y), "y", n_jobs=1)
        columns = {column for finding in work().findings for column in finding.formula.columns}
        assert columns >= {"x0", "x1", "x2"}
        fit = partial(LGBMClassifier(n_jobs=1, verbose=-1).fit, inputs, y)
        ours, theirs = in_turns(work, fit, rounds=3)
        row(name, duration(ours), duration(theirs), times(ours / theirs))


def against_read_csv() -> None:
    """`corrviz search` with its defaults, on a million rows with a planted OR of eight.

    A virtual machine may hand freed memory back to its host after a few seconds, and is slow to
    get it again. Back to back, that spares only the quicker command, so both cases are timed.
    """
    table, path = planted_or(1_000_000), CACHE / "planted_or.csv"
    if not path.exists():
        CACHE.mkdir(exist_ok=True)
        table.to_csv(path, index=False)
    commands = (
        [sys.executable, "-c", f"import pandas; pandas.read_csv({str(path)!r})"],
        [CORRVIZ, "search", path, "--target", "y", "--json"],
    )
    header("", "`corrviz search`", "`pandas.read_csv`", "Ratio")
    for name, rest in (("Time, back to back", 0), ("Time, each after 10 s idle", 10)):
        turns = [[_after(rest, command) for command in commands] for _ in range(5)]
        reading, ours = map(min, zip(*turns, strict=True))
        first = json.loads(ours[2])["findings"][0]
        assert (first["type"], first["columns"]) == ("or", table.attrs["planted"])
        row(name, duration(ours[0]), duration(reading[0]), times(ours[0] / reading[0]))
    row("Peak memory", f"{ours[1]:,.0f} MB", f"{reading[1]:,.0f} MB", times(ours[1] / reading[1]))


def _after(seconds: float, command: Sequence[object]) -> tuple[float, float, str]:
    sleep(seconds)
    return run_process(command)


def ten_times_the_rows() -> None:
    """One exact search, as a whole `discover` call."""
    options = {"selection": "distinct", "max_order": 3, "budget": None, "n_jobs": 1}
    figures = []
    for n_rows in (100_000, 1_000_000):
        work = partial(discover, planted_or(n_rows), "y", **options)
        seconds, found = fastest(work, n_rows / 1e5)  # about as many runs of each
        assert found.exact
        tracemalloc.start()
        work()
        figures.append((seconds, tracemalloc.get_traced_memory()[1] / 2**20))
        tracemalloc.stop()
    (time, memory), (more_time, more_memory) = figures
    header("", "100,000 rows", "1,000,000 rows", "Ratio")
    row("Time", duration(time), duration(more_time), times(more_time / time))
    row("Memory added", f"{memory:.0f} MB", f"{more_memory:.0f} MB", times(more_memory / memory))


def start_up() -> None:
    """`corrviz --help`, and the compile that only the first search pays for."""
    ours = run_process([CORRVIZ, "--help"], 10)[0]
    numpy = run_process([sys.executable, "-c", "import numpy"], 10)[0]
    header("Command", "Time", "")
    row("`corrviz --help`", duration(ours), f"{times(ours / numpy)} `import numpy`")
    for engine, module in (("tuned", "corrviz.search"), ("paper's", "corrviz.search.paper")):
        with tempfile.TemporaryDirectory() as empty:
            command = [sys.executable, "-c", f"from {module} import warm_up; warm_up()"]
            env = os.environ | {"NUMBA_CACHE_DIR": empty}
            cold, warm = (run_process(command, env=env)[0] for _ in range(2))
        row(f"First compile, {engine} engine", duration(cold), f"{duration(warm)} from then on")
