"""Run ``python -m benchmarks.rules --data FOLDER``; it prints Markdown, and resumes if stopped.

It needs ``wittgenstein`` and ``highspy``. Install them in an environment of their own:
``wittgenstein`` brings a top-level package named ``tests``, which hides this project's.
"""

import argparse
import json
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedKFold
from threadpoolctl import threadpool_limits

from benchmarks.reproduce import markdown
from benchmarks.reproduce.tables import find
from benchmarks.rules import planted
from benchmarks.rules.integer_program import race
from benchmarks.rules.models import MODELS
from corrviz.search import warm_up

CACHE = Path(__file__).parents[1] / ".cache" / "rules"
FOLDS = 5
# Table -> its positive classes. The target is the last column.
TABLES = {
    "chess": ["won"],
    "ecoli": ["cp"],
    "german_numeric": ["bad"],
    "heart_statlog": ["present"],
    "monks1": [1],
    "monks2": [1],
    "monks3": [1],
    "mushroom": ["poisonous"],
    "pima": ["tested_positive"],
    "spect": [1],
    "splice": ["EI", "IE"],
    "telco_churn": ["Yes"],
    "tic_tac_toe": ["positive"],
    "titanic": ["survived"],
    "voting": ["republican"],
    "wdbc": ["M"],
    "wisconsin_original": ["malignant"],
    "wpbc": ["R"],
}
RACED = ("heart_statlog", "pima", "spect", "chess")  # on their first fold


def load(path: Path, name: str) -> tuple[pd.DataFrame, np.ndarray, list[Any]]:
    """Return a table's inputs, its 0/1 target and its folds. MONK's codes are categories."""
    X = pd.read_csv(path)
    y = X.pop(X.columns[-1]).isin(TABLES[name]).to_numpy(int)
    X = "v" + X.astype(str) if name.startswith("monks") else X
    return X, y, list(StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(X, y))


def cached(name: str, run: Callable[[], Any]) -> Any:
    """Return the kept result of `run`, running it if there is none."""
    path = CACHE / f"{name}.json"
    if not path.exists():
        text = json.dumps(run())
        CACHE.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return json.loads(path.read_text())


def cross_validate(model: str, X: pd.DataFrame, y: np.ndarray, folds: list[Any]) -> list[Any]:
    """Return each fold's balanced accuracy, conditions and CPU seconds to fit."""
    results = []
    for train, test in folds:
        started = time.process_time()
        fitted = MODELS[model](X.iloc[train], y[train])
        seconds = time.process_time() - started
        accuracy = balanced_accuracy_score(y[test], fitted.predict(X.iloc[test]))
        results.append((100 * accuracy, fitted.conditions, seconds))
    return results


def print_accuracy(tables: dict[str, Any]) -> None:
    """Print balanced accuracy / conditions / seconds for each table and model."""
    means = {
        name: [np.mean(cached(f"{name}.{x}", partial(cross_validate, x, *data)), 0) for x in MODELS]
        for name, data in tables.items()
    }
    means["Mean"] = list(np.mean(list(means.values()), axis=0))
    rows = [
        [name, *("{:.1f} / {:.1f} / {:.2f}".format(*x) for x in own)] for name, own in means.items()
    ]
    print(markdown.table(["Table", *MODELS], rows), end="\n\n", flush=True)


def print_races(tables: dict[str, Any]) -> None:
    """Print what HiGHS found, and how soon the search did as well."""
    rows = []
    for name in (name for name in RACED if name in tables):
        X, y, folds = tables[name]
        highs, ours = cached(f"{name}.HiGHS", partial(race, X, y, *folds[0])).values()
        is_matched = ours["train"] >= highs["train"] - 1e-12
        rows.append(
            [
                name,
                f"{100 * highs['train']:.1f} / {100 * highs['test']:.1f} / {len(highs['items'])}",
                f"{highs['found_after']:.1f} of {highs['seconds']:.0f}"
                + ", optimal" * highs["optimal"],
                f"{100 * ours['train']:.1f} / {100 * ours['test']:.1f} / {ours['conditions']}",
                f"{ours['seconds']:.3f}",
                f"{highs['found_after'] / ours['seconds']:.0f}x" if is_matched else "not reached",
            ]
        )
    print(
        markdown.table(["Table", "HiGHS", "Found after, s", "Search", "Seconds", "Sooner"], rows),
        end="\n\n",
        flush=True,
    )


def print_planted() -> None:
    """Print how often each planted formula is found, and how often noise is."""
    rows = []
    for name in planted.PLANTED:
        exact, seconds = zip(*cached(name, partial(planted.recovered, name)), strict=True)
        rows.append([name, f"{sum(exact)} of {len(exact)}", f"{np.mean(seconds):.1f}"])
    print(markdown.table(["Planted", "First, exactly", "Seconds"], rows))
    alarms = cached("noise", planted.false_alarms)
    print(f"\nFalse alarms: {sum(alarms)} of {len(alarms)}.\n", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("sample_data"), help="a folder of tables")
    folder = parser.parse_args().data
    tables = {name: load(path, name) for name in TABLES if (path := find(folder, name))}
    if not tables:
        parser.error(f"{folder} has none of: {', '.join(TABLES)}")
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        warm_up()
        X, y, _ = next(iter(tables.values()))
        for fit in MODELS.values():  # so that no fold is charged for imports or compiling
            fit(X.iloc[::10], y[::10])
        print_accuracy(tables)
        print_races(tables)
        print_planted()
    print(markdown.hardware())
