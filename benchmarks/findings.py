"""Are findings true as they read? The default selection beside three other ways to list subgroups.

Run ``python -m benchmarks.findings FOLDER`` with pysubgroup installed. Every CSV in the folder has
its target last. Each method sees 60% of the rows, and is checked on the others. The checks use
plain arrays, and no code of corrviz's.
"""

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.tree import DecisionTreeRegressor

from benchmarks.speed.timing import header, row
from corrviz import discover, read_table

SEARCHED = 0.6
FEWEST_FOR_LIFT = 20  # rows of the 40%
MADE_UP = ("monks", "tic_tac_toe")  # generated from a rule, so not real tables
JOINS = {"and": np.logical_and, "or": np.logical_or, "xor": np.logical_xor}


class Rule(NamedTuple):
    """A type, and each condition's truth on all the table's rows."""

    type: str
    parts: np.ndarray

    def truth(self, without: int | None = None) -> np.ndarray:
        parts = self.parts if without is None else np.delete(self.parts, without, axis=0)
        return JOINS[self.type].reduce(parts)


def with_corrviz(selection: str) -> Callable[..., Iterator[Rule]]:
    def method(inputs: pd.DataFrame, y: np.ndarray, seen: np.ndarray) -> Iterator[Rule]:
        found = discover(inputs.assign(_y=y)[seen], "_y", selection=selection, n_jobs=1)
        for finding in found:
            if finding.significant:
                parts = found.features.encoder.evaluate(finding.formula.conditions, inputs)
                yield Rule(finding.formula.type, parts)

    return method


def with_pysubgroup(inputs: pd.DataFrame, y: np.ndarray, seen: np.ndarray) -> Iterator[Rule]:
    """Its top 10 by beam search to depth 3, on its own intervals, by WRAcc or its like."""
    import pysubgroup as ps

    table = inputs.astype(dict.fromkeys(inputs.select_dtypes(exclude="number"), object))
    selectors = ps.create_selectors(table[seen])
    if len(set(y)) > 2:
        target, quality = ps.NumericTarget("_y"), ps.StandardQFNumeric(1.0)
    else:
        target, quality = ps.BinaryTarget("_y", 1), ps.WRAccQF()
    task = ps.SubgroupDiscoveryTask(table.assign(_y=y)[seen], target, selectors, quality, 10, 3)
    for _, subgroup, _ in ps.BeamSearch().execute(task).results:
        if subgroup.selectors:
            yield Rule("and", np.array([s.covers(table) for s in subgroup.selectors], bool))


def with_tree(inputs: pd.DataFrame, y: np.ndarray, seen: np.ndarray) -> Iterator[Rule]:
    """The leaves of a tree of depth 3, the most correlated first."""
    x = pd.get_dummies(inputs).astype(np.float32)
    x = x.fillna(x[seen].median()).to_numpy(np.float32)
    tree = DecisionTreeRegressor(max_depth=3, min_samples_leaf=10, random_state=0)
    nodes = tree.fit(x[seen], y[seen]).tree_

    def leaves(node: int, path: list[np.ndarray]) -> Iterator[Rule]:
        if nodes.children_left[node] < 0:
            yield Rule("and", np.array(path))
            return
        left = x[:, nodes.feature[node]] <= nodes.threshold[node]
        yield from leaves(nodes.children_left[node], [*path, left])
        yield from leaves(nodes.children_right[node], [*path, ~left])

    yield from sorted(leaves(0, []), key=lambda rule: -abs(_phi(rule.truth()[seen], y[seen])))


METHODS = {
    '`"standalone"`, the default': with_corrviz("standalone"),
    '`"diverse"`': with_corrviz("diverse"),
    "pysubgroup's top 10": with_pysubgroup,
    "Leaves of a depth-3 tree": with_tree,
}


def _phi(a: np.ndarray, b: np.ndarray) -> float:
    return float(np.corrcoef(a, b)[0, 1]) if a.min() != a.max() and b.min() != b.max() else 0.0


def _z(truth: np.ndarray, y: np.ndarray) -> float:
    """The difference in means over its standard error, pooled."""
    return _phi(truth, y) * np.sqrt(len(y))


def check(rules: list[Rule], y: np.ndarray, seen: np.ndarray) -> Iterator[dict[str, float]]:
    """Yield each rule's faults and figures."""
    truths = np.array([rule.truth() for rule in rules])
    is_numeric = len(set(y)) > 2
    for rank, (rule, truth) in enumerate(zip(rules, truths, strict=True)):
        own = _phi(truth[seen], y[seen])
        positions = range(len(rule.parts)) if rule.type != "xor" and len(rule.parts) > 1 else ()
        shorter = [abs(_phi(rule.truth(at)[seen], y[seen])) for at in positions]
        model = LinearRegression() if is_numeric else LogisticRegression(C=100, max_iter=5000)
        added = model.fit(truths[: rank + 1, seen].T, y[seen]).coef_.ravel()[-1]
        high = truth if own > 0 else ~truth  # the side with more of the outcome
        is_large = (high & ~seen).sum() >= FEWEST_FOR_LIFT
        yield {
            "conditions": len(rule.parts),
            "idle": max(shorter, default=0) >= abs(own),
            "reversed": added * own < 0,
            "holds": _z(truth[~seen], y[~seen]) * np.sign(own) >= 2,
            "lift": y[high & ~seen].mean() / y[~seen].mean() if is_large else np.nan,
            "overlap": max((abs(_phi(truth, other)) for other in truths[:rank]), default=np.nan),
        }


def tables(folder: Path) -> Iterator[tuple[str, pd.DataFrame, np.ndarray]]:
    """Yield each real table's inputs and target: a number, or the rarer of the two main classes."""
    for path in sorted(folder.glob("*.csv*")):
        if not path.name.startswith(MADE_UP):
            table = read_table(path)
            target = table.iloc[:, -1]
            if target.dtype.kind != "f":
                target = target == target.value_counts().index[1]
            yield path.name.split(".")[0], table.iloc[:, :-1], target.to_numpy(float)


def main(folder: Path) -> None:
    records = []
    for name, inputs, y in tables(folder):
        seen = np.random.default_rng(0).permutation(len(y)) < SEARCHED * len(y)
        for method, find in METHODS.items():
            checked = check(list(find(inputs, y, seen)), y, seen)
            records += [{"table": name, "method": method, **figures} for figures in checked]
    results = pd.DataFrame(records)
    print(f"{results.table.nunique()} tables")
    header(
        *("Method", "Findings", "As correlated with a condition dropped"),
        *("Adds in the other direction", "Holds on the other rows"),
        *("Conditions", "Best lift", "Overlap"),
    )
    for method, own in results.groupby("method", sort=False):
        row(
            *(method, len(own), own.idle.sum(), own.reversed.sum(), f"{own.holds.mean():.1%}"),
            f"{own.conditions.mean():.1f}",
            f"{own.groupby('table').lift.max().median():.2f}",
            f"{own.overlap.mean():.2f}",
        )
    default = results[results.method == next(iter(METHODS))]
    faults = default[default.idle | default.reversed | ~default.holds]
    print("\nThe default's exceptions, by table:", faults.table.value_counts().to_dict())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    main(parser.parse_args().folder)
