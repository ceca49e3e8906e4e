"""From the target column to what is searched for: one or more classes, or numbers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from corrviz.bits import Floats, Ints
from corrviz.cells import values
from corrviz.errors import CorrvizError, suggest
from corrviz.formula import Kind
from corrviz.limits import MAX_CLASSES
from corrviz.objectives.base import Objective
from corrviz.objectives.plain import ClassRate, Mean


@dataclass(frozen=True)
class _Classes:
    """Row ``i`` is in class ``codes[i]``, or -1 if missing. Classes are in sorted order."""

    kind: Kind
    codes: Ints
    keys: list[Any]  # numbers, or text for categories
    cells: pd.Series

    def label(self, code: int) -> Any:
        """Return the class as the table has it."""
        cell = self.cells.iloc[int(np.argmax(self.codes == code))]
        return cell.strip() if isinstance(cell, str) else getattr(cell, "item", lambda: cell)()

    def sizes(self, weight: Floats | None = None) -> Floats:
        return np.bincount(self.codes + 1, weight, len(self.keys) + 1)[1:].astype(np.float64)

    def default(self, weight: Floats | None = None) -> int:
        """Of two classes: true, yes or the larger number, else the rarer, else the last."""
        first, second = self.sizes(weight)
        return 0 if self.kind == "category" and first < second else 1

    def find(self, positive: Any, name: str) -> int:
        """Match a class by value, however it is spelt."""
        asked = pd.Series([positive])
        if self.kind == "category":
            key = next(iter(values.categories(asked).keys), None)
        else:
            key = _points(asked, self.kind)[0].item()
        if key not in self.keys:
            known = [self.label(code) for code in range(min(len(self.keys), 1000))]
            raise CorrvizError(
                f"The target {name!r} has no value {positive!r}. {suggest(positive, known)}"
            )
        return self.keys.index(key)


def _classify(column: pd.Series) -> _Classes:
    kind = values.kind_of(column)
    if kind == "category":
        found = values.categories(column)
        keys = sorted(found.keys)
        codes = np.append(pd.Index(keys).get_indexer(found.keys), -1)[found.codes]
        return _Classes(kind, codes, keys, column)
    codes, points = pd.factorize(_points(column, kind), sort=True)
    return _Classes(kind, codes, points.tolist(), column)


def _points(column: pd.Series, kind: Kind) -> np.ndarray:
    """Return the cells as numbers. Whole ones stay whole, since floats merge those past 2**53."""
    if column.dtype.kind in "iu" and not column.hasnans:
        return np.asarray(column.to_numpy(getattr(column.dtype, "numpy_dtype", None)))
    return values.read(column, kind).values


def classes(column: pd.Series) -> pd.Series:
    """Return how many rows have each value, in sorted order."""
    found = _classify(column)
    codes, first = np.unique(found.codes, return_index=True)
    cells = column.iloc[first[codes >= 0]].tolist()
    labels = [cell.strip() if isinstance(cell, str) else cell for cell in cells]
    return pd.Series(found.sizes().astype(np.int64), index=pd.Index(labels, dtype=object))


def default_positive(column: pd.Series) -> Any:
    """Return the class that is searched for unless another is named; None if there are not two."""
    found = _classify(column)
    return found.label(found.default()) if len(found.keys) == 2 else None


def read_objectives(
    column: pd.Series, positive: Any, nominal: bool, weight: Floats | None
) -> tuple[Objective, ...]:
    """Return what to search for, given a target column without missing cells."""
    name, found = str(column.name), _classify(column)
    n_classes = len(found.keys)
    if n_classes < 2:
        raise CorrvizError(
            f"The target {name!r} has only one value, {found.label(0)!r}, so nothing can "
            "correlate with it. Choose a target that varies."
        )
    if positive is not None:
        chosen = [found.find(positive, name)]
    elif n_classes == 2:
        chosen = [found.default(weight)]
    elif found.kind == "number" and not nominal:
        numbers = np.array(found.keys, float)[found.codes]
        if not np.isfinite(numbers).all():
            raise CorrvizError(f"The target {name!r} holds infinity. Blank or replace those cells.")
        return (Mean(None, numbers, weight),)
    elif n_classes > MAX_CLASSES:
        raise CorrvizError(
            f"The target {name!r} has {n_classes:,} classes, and the limit is {MAX_CLASSES}. "
            "Name the one of interest as positive, or choose another target."
        )
    else:
        chosen = list(range(n_classes))
    return tuple(
        ClassRate(found.label(code), (found.codes == code) * 1.0, weight) for code in chosen
    )
