"""LightGBM, EBM, RuleFit and FIGS on one thread, with their defaults but for EBM's effort.

Run by the Python of an environment that has ``lightgbm interpret-core imodels pandas six``:
``python -m benchmarks.reproduce.peers DATA_FOLDER LEARNER REPEATS``.
"""

import sys
import warnings
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

from benchmarks.reproduce import store, tables

PACKAGES = {
    "LightGBM": "lightgbm",
    "EBM": "interpret-core",
    "RuleFit": "imodels",
    "FIGS": "imodels",
}


def make(learner: str, table: str) -> Any:
    """Return an unfitted peer. The two that refuse blanks get the training median."""
    if learner == "LightGBM":
        from lightgbm import LGBMClassifier

        return LGBMClassifier(n_jobs=1, random_state=0, verbose=-1)
    if learner == "EBM":
        from interpret.glassbox import ExplainableBoostingClassifier

        # The default of 14 bags takes about an hour for one repeat on the nine tables.
        model = ExplainableBoostingClassifier(outer_bags=4, n_jobs=1, random_state=0)
        # On this table, one fit with the default 50,000 rounds ran for over a quarter of an hour.
        return model.set_params(max_rounds=500) if table == "wdbc" else model
    from imodels import FIGSClassifier, RuleFitClassifier

    peer = {"RuleFit": RuleFitClassifier, "FIGS": FIGSClassifier}[learner]
    return make_pipeline(SimpleImputer(strategy="median"), peer(random_state=0))


def size(learner: str, model: Any) -> dict[str, float]:
    """Count the comparisons that the fitted model is written with."""
    if learner == "LightGBM":
        trees = model.booster_.dump_model()["tree_info"]
        count = sum(tree["num_leaves"] - 1 for tree in trees)
    elif learner == "EBM":
        # A look-up table needs a cut wherever neighbouring bins differ. The first and last bin
        # of each axis are for blanks and unseen values.
        inner = [scores[(slice(1, -1),) * scores.ndim] for scores in model.term_scores_]
        count = sum(
            np.moveaxis(np.diff(scores, axis=axis) != 0, axis, 0)
            .any(axis=tuple(range(1, scores.ndim)))
            .sum()
            for scores in inner
            for axis in range(scores.ndim)
        )
    elif learner == "RuleFit":
        rules = model[-1]._get_rules(exclude_zero_coef=True)["rule"]
        count = sum(rule.count(" and ") + 1 for rule in rules)
    else:
        count = model[-1].complexity_
    return {"conditions": int(count)}


def measure(folder: Path, learner: str, name: str, seed: int) -> store.Record:
    """Return one repeat on one table."""
    X, y, splits = tables.trial(folder, name, seed)
    record = store.score(
        partial(make, learner, name), tables.as_numbers(X), y, splits, partial(size, learner)
    )
    return record | {"version": f"{PACKAGES[learner]} {version(PACKAGES[learner])}"}


def main(folder: Path, learner: str, repeats: int) -> None:
    """Keep every missing result of one peer."""
    warnings.simplefilter("ignore")
    for seed in range(repeats):
        for name in (*tables.NINE, tables.PLANTED):
            store.ensure(
                "peers", learner, name, seed, partial(measure, folder, learner, name, seed)
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
