"""A table made ready for learners: its inputs, its target as classes or numbers, its weights."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from corrviz.bits import Floats, Ints
from corrviz.cells import values
from corrviz.cells.dates import to_stamps
from corrviz.cells.text import spell
from corrviz.discovery.problem import Problem, prepare
from corrviz.encoding import ColumnPlan
from corrviz.objectives.target import classes
from corrviz.options.search import Options


@dataclass(frozen=True, eq=False)
class Dataset:
    """The rows that `corrviz.discover` would search.

    Attributes
    ----------
    y
        Positions in `classes`; if there are none, the numbers to predict.
    variance
        Of a numeric target over all rows, which every fold's R squared is taken against.
    options
        The learners' parameters that say how to encode `inputs`.
    """

    target: str
    inputs: pd.DataFrame
    y: np.ndarray
    classes: tuple[Any, ...]
    sample_weight: Floats | None
    variance: float
    columns: tuple[ColumnPlan, ...]
    options: dict[str, Any]
    warnings: list[str]

    @classmethod
    def of(cls, table: pd.DataFrame, target: str, **options: Any) -> "Dataset":
        """Read `target` as `discover` does, given those of its options that describe the data."""
        checked = Options(**options)
        # Of this encoding only the usable columns are kept: each fold chooses its own thresholds.
        problem = prepare(table, target, checked)
        columns = tuple(plan for plan in problem.encoded.columns if plan.reason is None)
        names = [plan.name for plan in columns]
        y, classes = _target(problem, problem.table.rename(columns=str)[str(target)])
        weight = problem.objectives[0].sample_weight
        mean = np.average(y, weights=weight)
        encoding = checked.encoding
        if not isinstance(encoding, str):
            encoding = {name: how for name, how in encoding.items() if name in ("*", *names)}
        shared: dict[str, Any] = {"nominal": tuple(n for n in checked.nominal if n in names)}
        if "encoding" in options:
            shared["encoding"] = encoding
        return cls(
            target=str(target),
            inputs=problem.encoded.inputs.rename(columns=str)[names].reset_index(drop=True),
            y=y,
            classes=classes,
            sample_weight=weight,
            variance=float(np.average((y - mean) ** 2, weights=weight)),
            columns=columns,
            options=shared,
            warnings=list(problem.warnings),
        )

    @property
    def numeric(self) -> bool:
        """Whether the target is a quantity."""
        return not self.classes

    @property
    def labels(self) -> np.ndarray:
        """The target in the table's own words."""
        return self.y if self.numeric else pd.Series(self.classes).to_numpy()[self.y]

    def class_name(self, position: int | np.integer) -> str:
        """Return a class as a message quotes it."""
        return repr(spell(self.classes[position]))

    def for_folds(self) -> "Dataset":
        """Return the same with every column parsed, so that no fold reads one as another kind."""
        typed = {plan.name: _typed(self.inputs[plan.name], plan) for plan in self.columns}
        return replace(self, inputs=pd.DataFrame(typed))

    def take(self, rows: Ints) -> "Dataset":
        """Return some of the rows."""
        return replace(self.take_target(rows), inputs=self.inputs.iloc[rows])

    def take_target(self, rows: Ints) -> "Dataset":
        """Return some of the rows without their inputs, which scoring does not need."""
        sample_weight = None if self.sample_weight is None else self.sample_weight[rows]
        return replace(self, inputs=pd.DataFrame(), y=self.y[rows], sample_weight=sample_weight)

    def credits(self, predicted: np.ndarray) -> Floats:
        """Return each row's weighted part in the accuracy, or in R squared."""
        if self.numeric:
            credit = 1 - (predicted - self.y) ** 2 / self.variance
        else:
            credit = (predicted == self.y).astype(float)
        return credit if self.sample_weight is None else credit * self.sample_weight

    def score(self, predicted: np.ndarray) -> float:
        """Return the accuracy, or R squared."""
        total = len(self.y) if self.sample_weight is None else self.sample_weight.sum()
        return float(self.credits(predicted).sum() / total)

    def balanced(self, predicted: np.ndarray) -> float | None:
        """Return the mean of the accuracies of the classes that are present."""
        if self.numeric:
            return None
        right, total = (
            np.bincount(self.y, self.credits(predicted)),
            np.bincount(self.y, self.sample_weight),
        )
        return float(np.mean(right[total > 0] / total[total > 0]))


def _target(problem: Problem, column: pd.Series) -> tuple[np.ndarray, tuple[Any, ...]]:
    first, *others = problem.objectives
    if first.numeric:
        return first.values, ()
    if others:
        membership = np.array([target.values for target in problem.objectives])
        return membership.argmax(axis=0), tuple(target.positive for target in problem.objectives)
    rest = column[first.values == 0]
    y = first.values.astype(np.int64)
    if len(classes(rest)) == 1:
        return y, (classes(rest).index[0], first.positive)
    return y, (f"not {spell(first.positive)}", spell(first.positive))


def _typed(column: pd.Series, plan: ColumnPlan) -> Any:
    if plan.kind == "category" or (plan.kind == "number" and plan.categories):
        if plan.kind == "number":
            codes, _ = pd.factorize(values.read(column, "number").values, sort=True)
        else:
            found = values.categories(column)
            codes = np.append(np.argsort(np.argsort(found.keys)), -1)[found.codes]
        # Text that sorts as the categories do, and cannot be taken for a number.
        return pd.Series(codes).map("c{:07d}".format).where(codes >= 0).astype("str")
    numbers = values.read(column, plan.kind).values
    if plan.kind == "boolean" and column.dtype.kind == "O":
        return pd.Series(numbers).map({0: "no", 1: "yes"}).astype("str")
    return to_stamps(numbers) if plan.kind == "date" else numbers
