"""Tall tables: against LightGBM, and growth with the rows."""

import tracemalloc
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.speed.timing import duration, fastest, header, in_turns, row, times
from corrviz import discover
from corrviz.tables.samples import planted_or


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
