"""Does the default selection tell a combination from effects that only add up?

Run ``python -m benchmarks.combinations separate``, ``planted``, ``power``, or ``real FOLDER``. The
counts repeat exactly. ``power`` needs interpret-core, and ``real`` takes the folder
of `benchmarks.findings`.
"""

import argparse
from collections import Counter
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import norm
from sklearn.linear_model import LogisticRegression

from benchmarks.findings import SEARCHED, tables
from benchmarks.separate_effects import ACTING, PLANTED, TARGETS, planted, separate
from benchmarks.speed.timing import header, row
from corrviz import discover
from corrviz.search.workers import run_each

STRONG, SHRINKING = 2.5, (1.5, 1.0)  # what a planted formula adds to the log-odds
_EBM_PAIRS = 5


def verdicts(target: str, seed: int) -> tuple[bool, bool, bool]:
    """Return whether there is any combination, each acting column once, and any other column."""
    table, options = separate(target, seed)
    found = discover(table, "y", n_jobs=1, **options)
    columns = Counter(each.formula.columns[0] for each in found if each.kind == "column")
    once = all(columns[name] == 1 for name in ACTING)
    return any(each.kind == "combination" for each in found), once, bool(columns.keys() - {*ACTING})


def comes_out_whole(name: str, log_odds: float, seed: int) -> bool:
    """Tell whether a combination has the planted conditions, and all but the planted rows."""
    table = planted(name, log_odds, seed).table
    columns, rule = PLANTED[name]
    found = discover(table, "y", n_jobs=1)
    truths = found.features.transform(table)
    return any(
        sorted(c.column for c in each.formula.conditions) == sorted(columns)
        and abs(np.corrcoef(truths[each.name], rule(table))[0, 1]) > 0.8
        for each in found
        if each.kind == "combination"
    )


def peers(name: str, log_odds: float, seed: int) -> tuple[bool, bool]:
    """Tell whether each peer names any pair of the planted columns, which is all that it can do."""
    from interpret.glassbox import ExplainableBoostingClassifier

    table, members = planted(name, log_odds, seed).table, set(PLANTED[name][0])
    inputs, y = table.drop(columns="y"), table.y
    machine = ExplainableBoostingClassifier(interactions=_EBM_PAIRS, outer_bags=1, n_jobs=1)
    terms = machine.fit(inputs, y).term_features_
    by_size = sorted(zip(machine.term_importances(), terms, strict=True), reverse=True)
    first_pair = next({inputs.columns[at] for at in term} for _, term in by_size if len(term) > 1)

    x = pd.get_dummies(inputs, drop_first=True, prefix_sep=" ").astype(float)
    x = (x.fillna(x.median()) - x.mean()) / x.std()
    source = {column: column.split()[0] for column in x}
    pairs = [(a, b) for a, b in combinations(x, 2) if source[a] != source[b]]
    design = np.column_stack([np.ones(len(x)), x, *(x[a] * x[b] for a, b in pairs)])
    fit = LogisticRegression(C=100, solver="newton-cholesky", fit_intercept=False).fit(design, y)
    information = (design.T * fit.predict_proba(design).prod(axis=1)) @ design
    errors = np.sqrt(np.linalg.inv(information + np.eye(len(information)) / 100).diagonal())
    passing = np.abs(fit.coef_[0] / errors)[-len(pairs) :] > norm.isf(0.025 / len(pairs))
    named = [{source[a], source[b]} for (a, b), ok in zip(pairs, passing, strict=True) if ok]
    return first_pair <= members, any(pair <= members for pair in named)


def excess_on(rows: pd.DataFrame, y: np.ndarray, parts: np.ndarray, truth: np.ndarray) -> float:
    """Return a formula's least-squares slope beside its conditions and its columns' deciles."""
    bands = [
        pd.qcut(c, 10, duplicates="drop") if c.nunique() > 20 and c.dtype.kind in "iuf" else c
        for _, c in rows.items()
    ]
    dummies = [pd.get_dummies(band, dummy_na=True) for band in bands]
    design = np.column_stack([truth, np.ones(len(y)), *parts, *dummies]).astype(float)
    return float(np.linalg.lstsq(design, y)[0][0])


def real(folder: Path) -> None:
    """Print whether the excesses found on some rows have the same sign on the others."""
    twice, holds, n_tables = 0, {}, 0
    for name, inputs, y in tables(folder):
        seen = np.random.default_rng(0).permutation(len(y)) < SEARCHED * len(y)
        found, n_tables = discover(inputs.assign(_y=y)[seen], "_y"), n_tables + 1
        columns = [each.formula.columns[0] for each in found if each.kind == "column"]
        twice += len(columns) - len(set(columns))
        rest, truths = inputs[~seen], found.features.transform(inputs[~seen])
        for each in (each for each in found if each.excess):
            parts = found.features.encoder.evaluate(each.formula.conditions, rest)
            again = excess_on(rest[each.formula.columns], y[~seen], parts, truths[each.name])
            holds[name, str(each.formula)] = again * each.excess.value > 0
    header("Tables", "Columns listed twice", "Combinations with an excess", "Same sign on the rest")
    row(n_tables, twice, len(holds), sum(holds.values()))
    print("\nBy table:", dict(Counter(name for name, _ in holds)))
    print("Other sign:", [key for key, same in holds.items() if not same])


def main(section: str, runs: int | None, folder: Path | None) -> None:
    def count(check: partial, n_runs: int) -> list[str]:
        results = np.array(list(run_each(check, range(n_runs), n_jobs=-1))).reshape(n_runs, -1)
        return [f"{total} of {n_runs}" for total in results.sum(axis=0)]

    if section == "separate":
        header("Target", "Any combination", "Each acting column once", "Any idle column")
        for target in TARGETS:
            row(target, *count(partial(verdicts, target), runs or 200))
    elif section == "planted":
        header("Planted", f"Whole, at {STRONG} log-odds")
        for name in PLANTED:
            row(name, *count(partial(comes_out_whole, name, STRONG), runs or 10))
    elif section == "power":
        header("Planted", "Log-odds", "corrviz: whole", "EBM: its first pair", "Logistic: any pair")
        for name, size in ((name, size) for name in PLANTED for size in SHRINKING):
            checks = partial(comes_out_whole, name, size), partial(peers, name, size)
            row(name, size, *(cell for check in checks for cell in count(check, runs or 10)))
    else:
        assert folder, "Name the folder of tables."
        real(folder)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("section", choices=["separate", "planted", "power", "real"])
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--runs", type=int, help="default: 200 tables, or 10 seeds")
    main(**vars(parser.parse_args()))
