"""Results kept between runs, a small JSON file each, so that a stopped benchmark resumes."""

import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.reproduce.tables import Split

CACHE = Path(__file__).parents[1] / ".cache" / "reproduce"

Record = dict[str, Any]


def _path(section: str, learner: str, table: str, seed: int) -> Path:
    return CACHE / section / learner / f"{table}.{seed}.json"


def ensure(section: str, learner: str, table: str, seed: int, run: Callable[[], Record]) -> None:
    """Keep the result of `run`, unless there is one already."""
    path = _path(section, learner, table, seed)
    if path.exists():
        return
    started = time.perf_counter()
    text = json.dumps(run())
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    partial.write_text(text)
    partial.replace(path)
    seconds = time.perf_counter() - started
    print(f"{section}: {learner} on {table}, seed {seed}: {seconds:.1f} s", flush=True)


def records(section: str, learner: str, table: str) -> list[Record]:
    """Return the kept results for seeds 0, 1, ... up to the first that is missing."""
    found: list[Record] = []
    while (path := _path(section, learner, table, len(found))).exists():
        found.append(json.loads(path.read_text()))
    return found


def score(
    make: Callable[[], Any],
    X: pd.DataFrame,
    y: np.ndarray,
    splits: list[Split],
    describe: Callable[[Any], dict[str, float]] = lambda model: {},
) -> Record:
    """Fit a new model on each split; return lists of accuracy, CPU seconds and `describe`."""
    rows = []
    for train, test in splits:
        started = time.process_time()
        model = make().fit(X.iloc[train], y[train])
        seconds = time.process_time() - started
        accuracy = float(np.mean(model.predict(X.iloc[test]) == y[test]))
        rows.append({"accuracy": accuracy, "seconds": seconds, **describe(model)})
    return pd.DataFrame(rows).to_dict("list")
