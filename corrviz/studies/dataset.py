"""A table made ready for learners: its inputs, its target as classes or numbers, its weights."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from corrviz.bits import Floats, Ints
from corrviz.cells import values
from corrviz.cells.clock import clock_of
from corrviz.cells.dates import to_stamps
from corrviz.cells.text import TEXT, spell
from corrviz.discovery.problem import Problem, prepare
from corrviz.encoding import ColumnPlan
from corrviz.encoding.read_column import Column
from corrviz.errors import CorrvizError, Mention, Message
from corrviz.formula import ITEM_KINDS
from corrviz.options.search import Options
from corrviz.questions import Question
from corrviz.questions.asking import design_options

_MOST_CASES = 50_000  # copies of counted rows that are laid out one by one
_BETWEEN_TAGS = "\u241f"  # when lists become text; no real tag holds it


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
        The learners' parameters that say how to read `inputs` and `sample_weight`.
    groups
        A number for each row, shared by rows that must stay in one fold; None if all may part.
    n_cases
        How many rows the table stands for. Under `counts` its rows are repeated here, or, if that
        would make too many, cut into parts of equal weight.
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
    groups: Ints | None
    n_cases: int
    sources: tuple[str, ...] = ()  # of derived columns

    @classmethod
    def of(cls, table: pd.DataFrame, target: str, **options: Any) -> "Dataset":
        """Read `target` as `discover` does, given those of its options that describe the data."""
        checked = Options(**options)
        cells = table[target] if isinstance(target, str) and target in table else None
        if cells is not None and values.kind_of(cells) == "category" and not clock_of(cells):
            checked = replace(checked, nominal=(*checked.nominal, target))  # classes, even in order
        if asked := design_options(checked):
            fault = " changes what a search asks, but models predict the target itself. "
            raise CorrvizError(Message(Mention(asked[0]), fault, "Leave it out to compare them."))
        # Of this encoding only the usable columns are kept: each fold chooses its own thresholds.
        problem = prepare(table, target, checked)
        used = [plan.name for plan in problem.encoded.columns if plan.reason is None]
        needed = set(problem.encoded.encoder.sources(used))
        columns = tuple(plan for plan in problem.encoded.columns if plan.name in needed)
        sources = problem.encoded.encoder.sources(name for name in used if name not in needed)
        names = [plan.name for plan in columns]
        y, classes = _target(problem)
        question = problem.questions[0]
        rows, weight = _cases(question)
        y, groups = y[rows], question.units.groups
        mean = np.average(y, weights=weight)
        shared = checked.for_encoding(without={*map(str, problem.table.columns)} - {*names})
        if "encoding" not in options:  # each learner then keeps its own
            del shared["encoding"]
        if weight is not None:
            shared["weight_type"] = "counts" if checked.weights is None else "importance"
        inputs = problem.encoded.inputs.rename(columns=str)[names].iloc[rows]
        return cls(
            target=problem.target,
            inputs=inputs.reset_index(drop=True),
            y=y,
            classes=classes,
            sample_weight=weight,
            variance=float(np.average((y - mean) ** 2, weights=weight)),
            columns=columns,
            options=shared,
            warnings=[*problem.warnings, *problem.row_notes],
            groups=None if groups is None else groups[rows],
            n_cases=question.n_rows,
            sources=tuple(sources),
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
        typed = {
            plan.name: _typed(self.inputs[plan.name], plan, plan.name in self.sources)
            for plan in self.columns
        }
        options = {name: value for name, value in self.options.items() if name != "missing_codes"}
        if items := {
            plan.name: _item_choice(plan) for plan in self.columns if plan.kind in ITEM_KINDS
        }:
            encoding = options.get("encoding", "auto")
            options["encoding"] = (
                {"*": encoding} if isinstance(encoding, str) else encoding
            ) | items
        return replace(self, inputs=pd.DataFrame(typed), options=options)

    def take(self, rows: Ints) -> "Dataset":
        """Return some of the rows."""
        return replace(self.take_target(rows), inputs=self.inputs.iloc[rows])

    def take_target(self, rows: Ints) -> "Dataset":
        """Return some of the rows without their inputs, which scoring does not need."""
        sample_weight = None if self.sample_weight is None else self.sample_weight[rows]
        groups = None if self.groups is None else self.groups[rows]
        return replace(
            self, inputs=pd.DataFrame(), y=self.y[rows], sample_weight=sample_weight, groups=groups
        )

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


def _cases(question: Question) -> tuple[Ints | slice, Floats | None]:
    """Return the rows, each once for each of its copies or batch of them, and their weights.

    A counted row must reach several folds: held out whole, its kind would be missing from training.
    """
    if question.counts is None:
        return slice(None), question.sample_weight
    parts = np.ceil(question.counts / math.ceil(question.n_rows / _MOST_CASES)).astype(np.int64)
    weight = np.repeat(question.weight / parts, parts)
    return np.repeat(np.arange(len(parts)), parts), None if (weight == 1).all() else weight


def _target(problem: Problem) -> tuple[np.ndarray, tuple[Any, ...]]:
    first, *others = problem.questions
    if first.numeric:
        return first.values, ()
    if others:
        membership = np.array([target.values for target in problem.questions])
        return membership.argmax(axis=0), tuple(target.positive for target in problem.questions)
    y = first.values.astype(np.int64)
    if first.other is not None:
        return y, (first.other, first.positive)
    return y, (f"not {spell(first.positive)}", spell(first.positive))


def _item_choice(plan: ColumnPlan) -> str:
    assert plan.reader
    return "words" if plan.kind == "words" else f"tags:{plan.reader.separator or _BETWEEN_TAGS}"


def _typed(cells: pd.Series, plan: ColumnPlan, is_source: bool) -> Any:
    assert plan.reader
    column = Column(plan.reader, cells)
    if is_source and (plan.kind == "category" or cells.dtype.kind == "M"):
        return column.series  # what is derived from it needs its own spelling, or its time zone
    if plan.kind in ITEM_KINDS:
        return column.series.map(_joined).astype(TEXT)
    if plan.order:
        ranks = np.nan_to_num(column.points, nan=-1).astype(np.int64)
        return pd.Categorical.from_codes(ranks, pd.Index(plan.order), ordered=True)
    if plan.kind == "category" or (plan.kind == "number" and plan.categories):
        if plan.kind == "number":
            codes, _ = pd.factorize(column.points, sort=True)
        else:
            found = values.categories(column.cells)
            codes = np.append(np.argsort(np.argsort(found.keys)), -1)[found.codes]
        # Text that sorts as the categories do, and cannot be taken for a number.
        return pd.Series(codes).map("c{:07d}".format).where(codes >= 0).astype(TEXT)
    if plan.kind == "boolean" and cells.dtype.kind == "O":
        return pd.Series(column.points).map({0: "no", 1: "yes"}).astype(TEXT)
    return to_stamps(column.points) if plan.kind == "date" else column.points


def _joined(cell: Any) -> Any:
    """Return a list of tags as text, which the baselines can at least tell from other lists."""
    is_list = isinstance(cell, list | tuple | set | frozenset | np.ndarray)
    return (
        _BETWEEN_TAGS.join(sorted(spell(tag) for tag in cell if pd.notna(tag))) if is_list else cell
    )
