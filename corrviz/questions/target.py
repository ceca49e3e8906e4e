"""From the target column to what is searched for: one or more classes, or numbers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import betaln

from corrviz.bits import Floats, Ints, Mask
from corrviz.cells import values
from corrviz.cells.text import quote, spell
from corrviz.errors import CorrvizError, Mention, Message, suggest
from corrviz.formula import Kind
from corrviz.limits import MAX_CLASSES
from corrviz.questions.base import Question
from corrviz.questions.plain import ClassRate, Mean
from corrviz.statistics.multiplicity import ALPHA

_LARGEST = 1e250  # of a numeric target, so that its weighted sums stay finite
_STRAYS = 0.1  # the largest share of the rows that stray labels can make up
_CONTROLS = ("control", "ctrl", "placebo", "untreated", "holdout")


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


def read_arms(column: pd.Series, weight: Floats | None) -> tuple[Mask, tuple[Any, Any]]:
    """Return which rows are treated, and the other arm's value and theirs.

    The treated value is chosen as the positive class is, but is never one called a control.
    """
    found = _classify(column)
    if len(found.keys) != 2:
        labels = [spell(found.label(code)) for code in range(min(len(found.keys), 10))]
        fault = f" needs two values, but has {len(found.keys):,}: {quote(labels)}. "
        remedy = "Keep the rows of the two arms that you want to compare."
        raise CorrvizError(Message(Mention("treatment", column.name), fault, remedy))
    code = found.default(weight)
    if str(found.keys[code]).casefold() in _CONTROLS:
        code = 1 - code
    return found.codes == code, (found.label(1 - code), found.label(code))


def stray_labels(column: pd.Series, nominal: bool, counts: Floats | None) -> tuple[Mask, list[Any]]:
    """Return the rows of the classes too small for any finding to be significant, and their names.

    There are none unless two classes, and nearly all the rows, would be left.
    """
    found = _classify(column)
    sizes, n_classes = found.sizes(counts), len(found.keys)
    is_stray = np.zeros(n_classes, bool)
    if n_classes > 2 and (nominal or found.kind != "number"):
        # A formula that picks out just its rows, paying the least that any search charges.
        log_ways = -betaln(sizes + 1, sizes.sum() - sizes + 1) - np.log(sizes.sum() + 1)
        is_stray = (sizes == 1) | (log_ways < np.log(4 * n_classes / ALPHA))
        is_stray &= np.count_nonzero(~is_stray) > 1 and sizes @ is_stray <= _STRAYS * sizes.sum()
    return is_stray[found.codes], [found.label(code) for code in np.flatnonzero(is_stray)[:100]]


def read_questions(
    column: pd.Series,
    positive: Any,
    nominal: bool,
    weight: Floats | None,
    counts: Floats | None = None,
    groups: Ints | None = None,
) -> tuple[Question, ...]:
    """Return the plain questions about a target column without missing cells."""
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
        if (largest := np.abs(numbers).max()) > _LARGEST:
            raise CorrvizError(
                f"The target {name!r} reaches {largest:.3g}, which is too large to add up. Blank "
                "such cells, or divide the column by a power of ten."
            )
        return (Mean(None, numbers, weight, counts, groups),)
    elif n_classes > MAX_CLASSES:
        raise CorrvizError(
            f"The target {name!r} has {n_classes:,} classes, and the limit is {MAX_CLASSES}. "
            "Name the one of interest as positive, or choose another target."
        )
    else:
        chosen = list(range(n_classes))
    return tuple(
        ClassRate(found.label(code), (found.codes == code) * 1.0, weight, counts, groups)
        for code in chosen
    )
