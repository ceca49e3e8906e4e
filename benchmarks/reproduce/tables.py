"""The benchmark's tables and splits. The peers' Python imports this too, so it has no corrviz."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

Split = tuple[np.ndarray, np.ndarray]

REYZIN_TRAINING_ROWS = 1_000


@dataclass(frozen=True)
class Source:
    """A table whose target is its last column; `positive` lists the values that count as 1."""

    title: str
    positive: tuple[object, ...]
    nominal: tuple[str, ...] = ()


_CELL_MEASURES = (
    "clump_thickness",
    "cell_size_uniformity",
    "cell_shape_uniformity",
    "marginal_adhesion",
    "single_epithelial_cell_size",
    "bare_nuclei",
    "bland_chromatin",
    "normal_nucleoli",
    "mitoses",
)

# `nominal` is what Drake & Ventura's bit counts imply; only their learners and J48 are given it.
NINE = {
    "chess": Source("Chess", ("won",)),
    "german_numeric": Source("German", ("bad",)),
    "heart_statlog": Source("Heart", ("present",), ("chest_pain_type", "resting_ecg", "thal")),
    "pima": Source("Pima", ("tested_positive",)),
    "spect": Source("SPECT", (1,)),
    "voting": Source("Voting", ("republican",)),
    "wisconsin_original": Source("Wisc 1", ("malignant",), _CELL_MEASURES),
    "wpbc": Source("Wisc 2", ("R",)),
    "wdbc": Source("Wisc 3", ("M",)),
}

REYZIN = {
    "ocr17": Source("ocr17", (7,)),
    "ocr49": Source("ocr49", (9,)),
    "splice": Source("splice", ("EI", "IE")),
    "adult": Source("census", (">50K",)),
    "wisconsin_original": Source("cancer", ("malignant",)),
    "ecoli": Source("ecoli", ("cp",)),
    "heart_statlog": Source("heart", ("present",)),
}

PLANTED = "planted_xor"


def find(folder: Path, name: str) -> Path | None:
    """Return the table's file, plain or gzipped, or None."""
    paths = (folder / f"{name}.csv", folder / f"{name}.csv.gz")
    return next((path for path in paths if path.exists()), None)


def load(folder: Path, name: str) -> tuple[pd.DataFrame, np.ndarray]:
    """Return the inputs and the 0/1 target."""
    path = find(folder, name)
    if path is None:
        raise SystemExit(f"{folder} has no {name}.csv or {name}.csv.gz.")
    table = pd.read_csv(path, keep_default_na=False, na_values=[""])
    positive = (NINE | REYZIN)[name].positive
    return table.iloc[:, :-1], table.iloc[:, -1].isin(positive).to_numpy(int)


def folds(y: np.ndarray, seed: int, count: int = 10) -> list[Split]:
    """Return stratified folds."""
    return list(StratifiedKFold(count, shuffle=True, random_state=seed).split(y, y))


def reyzin_splits(y: np.ndarray, seed: int) -> list[Split]:
    """Return five stratified folds, each training on a sample of the other four."""
    random = np.random.default_rng(seed)
    return [
        (np.sort(random.permutation(train)[:REYZIN_TRAINING_ROWS]), test)
        for train, test in folds(y, seed, 5)
    ]


def trial(
    folder: Path, name: str, seed: int, *, reyzin: bool = False
) -> tuple[pd.DataFrame, np.ndarray, list[Split]]:
    """Return a table with one repeat's splits. `PLANTED` has 2,000 old and 10,000 new rows."""
    if name == PLANTED:
        random = np.random.default_rng(seed)
        bits = random.integers(0, 2, (12_000, 30))
        y = (bits[:, random.choice(30, 3, replace=False)].sum(axis=1) % 2) ^ (
            random.random(len(bits)) < 0.1
        )
        rows = np.arange(len(bits))
        return pd.DataFrame(bits).add_prefix("x"), y, [(rows[:2_000], rows[2_000:])]
    X, y = load(folder, name)
    return X, y, reyzin_splits(y, seed) if reyzin else folds(y, seed)


def as_numbers(X: pd.DataFrame) -> pd.DataFrame:
    """One-hot the text columns, with one column where there are two values and no blanks."""
    parts = []
    for _, column in X.items():
        if pd.api.types.is_numeric_dtype(column):
            parts.append(column)
        else:
            two = column.nunique(dropna=False) == 2
            parts.append(pd.get_dummies(column, drop_first=two))
    numbers = pd.concat(parts, axis=1).astype(float)
    return numbers.set_axis([f"x{i}" for i in range(numbers.shape[1])], axis=1)
