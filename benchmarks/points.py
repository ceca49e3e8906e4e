"""What rounding a `FormulaClassifier` to whole points costs in AUC on held-out rows.

python -m benchmarks.points FOLDER, where FOLDER has the tables of `benchmarks.reproduce`.
"""

import argparse
from pathlib import Path

import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks.reproduce.tables import NINE, REYZIN, find, folds, load
from corrviz import FormulaClassifier

TARGET = 0.005  # the most mean AUC that the default may lose
LIMITS = (3, 5, 10)  # for the points of a term; the last is the default


def measure(folder: Path, name: str, n_folds: int, most_rows: int) -> dict[str, float]:
    """Return the exact model's mean AUC over the folds, and what each rounding loses of it."""
    X, y = load(folder, name)
    rows = X.sample(min(len(X), most_rows), random_state=0).index
    X, y = X.loc[rows], y[rows]
    results = []
    for train, test in folds(y, seed=0, count=n_folds):
        model = FormulaClassifier().fit(X.iloc[train], y[train])
        exact, *whole = (
            roc_auc_score(y[test], it.decision_function(X.iloc[test]).round(10))
            for it in (model, *map(model.to_points, LIMITS))
        )
        lost = {f"lost at {most}": exact - auc for most, auc in zip(LIMITS, whole, strict=True)}
        results.append({"terms": len(model.terms_), "AUC": exact, **lost})
    return pd.DataFrame(results).mean().to_dict()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--folds", type=int, default=3)
    parser.add_argument("--rows", type=int, default=2_000, help="taken at most from each table")
    given = parser.parse_args()
    names = [name for name in NINE | REYZIN if find(given.folder, name)]
    if not names:
        raise SystemExit(f"{given.folder} has none of the tables.")
    table = pd.DataFrame({n: measure(given.folder, n, given.folds, given.rows) for n in names}).T
    table.loc["mean"] = table.mean()
    print(table.to_string(float_format="{:.4f}".format))
    if table.iloc[-1, -1] > TARGET:
        raise SystemExit(f"Whole points lose more than {TARGET} of mean AUC.")


if __name__ == "__main__":
    main()
