"""The papers' tree learners: C4.5 as Weka's J48, and AdaBoost on 16-leaf CART trees."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import AdaBoostClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.tree import DecisionTreeClassifier

from benchmarks.reproduce import store, tables

WEKA = Path("/usr/share/java/weka.jar")  # Debian's package "weka"


def has_weka() -> bool:
    """Whether J48 can run here."""
    return WEKA.exists() and shutil.which("java") is not None


def j48(folder: Path, name: str, seed: int) -> store.Record:
    """Return one repeat of J48 with its defaults, on the columns as they are."""
    X, y, splits = tables.trial(folder, name, seed)
    header, rows = _arff(X.assign(target=y), (*tables.NINE[name].nominal, "target"))
    accuracy = []
    with tempfile.TemporaryDirectory() as scratch:
        train_file, test_file = Path(scratch, "train.arff"), Path(scratch, "test.arff")
        for train, test in splits:
            train_file.write_text(header + "".join(rows[train]))
            test_file.write_text(header + "".join(rows[test]))
            command = ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", WEKA]
            command += ["weka.classifiers.trees.J48", "-o", "-v", "-t", train_file, "-T", test_file]
            printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
            (right,) = re.findall(r"Correctly Classified Instances\s+(\d+)", printed)
            accuracy.append(int(right) / len(test))
    return {"accuracy": accuracy}


def _arff(table: pd.DataFrame, nominal: tuple[str, ...]) -> tuple[str, np.ndarray]:
    """Return Weka's header and a line per row, with categories as their codes."""
    lines, cells = ["@relation table"], {}
    for position, (name, column) in enumerate(table.items()):
        if name in nominal or not pd.api.types.is_numeric_dtype(column):
            codes, values = pd.factorize(column, sort=True)
            cells[position] = np.where(codes < 0, "?", codes.astype(str))
            kind = f"{{{','.join(map(str, range(len(values))))}}}"
        else:
            cells[position], kind = column.to_numpy(float), "numeric"
        lines.append(f"@attribute c{position} {kind}")
    body = pd.DataFrame(cells).to_csv(header=False, index=False, na_rep="?", lineterminator="\n")
    return "\n".join([*lines, "@data\n"]), np.array(body.splitlines(keepends=True))


def cart16(folder: Path, name: str, seed: int) -> store.Record:
    """Return one repeat of 250 rounds of AdaBoost on trees of 16 leaves."""

    def make() -> Pipeline:
        tree = DecisionTreeClassifier(max_leaf_nodes=16)
        boosted = AdaBoostClassifier(tree, n_estimators=250, random_state=0)
        return make_pipeline(SimpleImputer(strategy="median"), boosted)

    X, y, splits = tables.trial(folder, name, seed, reyzin=True)
    return store.score(
        make, tables.as_numbers(X), y, splits, lambda model: {"rounds": len(model[-1])}
    )
