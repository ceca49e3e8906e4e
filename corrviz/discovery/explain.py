"""Take one finding apart: its 2x2 table, what each condition adds, and its truth table."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from corrviz.bits import Floats, Ints, Mask, truth_of
from corrviz.discovery import wording
from corrviz.discovery.result import Discovery, Finding
from corrviz.encoding import as_table
from corrviz.errors import CorrvizError, suggest
from corrviz.formula import Formula
from corrviz.options import Options
from corrviz.questions import Question
from corrviz.statistics.scores import Score


class Group(NamedTuple):
    """The rows that a formula selects: how many, their rate or mean, and the formula's score."""

    rows: int
    rate: float
    score: float


class Cell(NamedTuple):
    """The rows that give the same answers to a formula's conditions."""

    answers: tuple[bool, ...]
    true: bool
    rows: int
    rate: float


@dataclass(frozen=True)
class Explanation:
    """A finding on the rows that were searched. Rates are weighted; counts are of rows.

    `parts` is (conditions, rows); `rows` holds positions in `table`; `other`
    is the target's other value, if it has just two.
    """

    finding: Finding
    target: str
    options: Options
    parts: Mask
    question: Question
    table: pd.DataFrame
    rows: Ints
    other: object = None

    @property
    def values(self) -> Floats:
        """The target: 0/1 for a class."""
        return self.question.values

    @property
    def sample_weight(self) -> Floats:
        """Each row's weight."""
        return self.question.weight

    @property
    def score(self) -> Score:
        """What the parts are measured by. Each part of a standalone finding raises its phi."""
        return "phi" if self.options.selects == "standalone" else self.options.score

    @property
    def repeats(self) -> Ints:
        """How many cases each row stands for."""
        counts = self.question.counts
        return np.ones(len(self.rows), np.int64) if counts is None else counts.astype(np.int64)

    @property
    def measured(self) -> str:
        """What a rate is of, such as "rate of churn" or "mean price"."""
        what = wording.outcome(self.target, self.finding.positive)
        return what if self.finding.positive is None else f"rate of {what}"

    @property
    def other_label(self) -> str:
        """What to call the rows that are not of the finding's class."""
        if self.other is None:
            return f"not {wording.label(self.finding.positive)}"
        return wording.label(self.other)

    @cached_property
    def truth(self) -> Mask:
        """Where the formula is true."""
        return truth_of(self.finding.formula, self.parts)

    @property
    def overall(self) -> float:
        """The target's rate or mean on all the rows."""
        return float(np.average(self.values, weights=self.sample_weight))

    def two_by_two(self) -> list[list[int]]:
        """Count rows: formula true then false, by target positive then not."""
        truth, hit = self.truth, self.values > 0
        return [
            [int(self.repeats[side & h].sum()) for h in (hit, ~hit)] for side in (truth, ~truth)
        ]

    def alone(self) -> list[Group]:
        """Return what each condition selects by itself."""
        return [self.group(part) for part in self.parts]

    def without(self) -> list[Group]:
        """Return what the formula selects with each condition dropped in turn."""
        formula, parts = self.finding.formula, self.parts
        return [self.group(_truth_without(formula, parts, at)) for at in range(len(parts))]

    def cells(self) -> list[Cell]:
        """Return each combination of answers that occurs, commonest first."""
        # Relabelling after each condition keeps the codes small, whatever the order.
        group = np.zeros(len(self.values), np.int64)
        for part in self.parts:
            group = pd.factorize(2 * group + part)[0]
        cells = self._cells(group).values()
        return sorted(cells, key=lambda cell: (-cell.rows, cell.answers))

    def tallies(self) -> dict[int, Cell]:
        """Group the rows by how many of the formula's parts hold, which alone decides it."""
        held, start = np.zeros(len(self.values), np.int64), 0
        for part in self.finding.formula.parts:
            whole = Formula("or", (part,))
            held += truth_of(whole, self.parts[start : start + whole.order])
            start += whole.order
        return self._cells(held)

    def group(self, truth: Mask) -> Group:
        """Measure the rows where `truth` holds."""
        measures = self.question.measure(truth, self.score)
        return Group(measures.n_true, measures.rate_true, measures.score)

    def _cells(self, codes: Ints) -> dict[int, Cell]:
        """Return a cell for the rows of each code; its answers are those of its first row."""
        weight, repeats = self.sample_weight, self.repeats
        rows, sums, totals = (
            np.bincount(codes, w) for w in (repeats, weight * self.values, weight)
        )
        cells = {}
        for code, row in np.column_stack(np.unique(codes, return_index=True)).tolist():
            answers, rate = tuple(self.parts[:, row].tolist()), float(sums[code] / totals[code])
            cells[code] = Cell(answers, bool(self.truth[row]), int(rows[code]), rate)
        return cells


def _truth_without(formula: Formula, conditions: Mask, dropped: int) -> Mask:
    """Evaluate a formula less one condition. A part that is left empty goes as well."""
    rows = (None if at == dropped else row for at, row in enumerate(conditions))

    def branch(node: Formula, parts: list[Mask | None]) -> Mask | None:
        kept = [part for part in parts if part is not None]
        if not kept and node is not formula:
            return None
        n = len(kept)
        counts = None if node.counts is None else (min(node.counts[0], n), min(node.counts[1], n))
        held = sum(kept, np.zeros(conditions.shape[1], np.int64))
        return np.isin(held, node.operator.accepted(n, counts))

    return np.asarray(formula.fold(lambda _: next(rows), branch))


def explain(found: Discovery, table: Any = None, name: str | None = None) -> Explanation:
    """Return the explanation of the finding `name`, or of the first, on the table searched."""
    findings = {finding.name: finding for finding in found.findings}
    if not findings:
        raise CorrvizError("There are no findings to explain.")
    if name is not None and name not in findings:
        raise CorrvizError(f"There is no finding {name!r}. {suggest(name, findings)}")
    finding = found.findings[0] if name is None else findings[name]
    wrong = CorrvizError("This is not the table that was searched. Pass the one given to discover.")
    table = as_table(found.table if table is None else table)
    names = [str(column) for column in table.columns]
    if found.rows.max() >= len(table) or found.target not in names:
        raise wrong
    values = found.outcomes[finding.positive]
    others = table.iloc[found.rows[values == 0], names.index(found.target)].unique()
    explanation = Explanation(
        finding=finding,
        target=found.target,
        options=found.options,
        parts=found.features.encoder.evaluate(finding.formula.conditions, table)[:, found.rows],
        question=found.questions[finding.positive],
        table=table,
        rows=found.rows,
        other=others[0] if len(others) == 1 else None,
    )
    if explanation.repeats[explanation.truth].sum() != finding.n_true:
        raise wrong
    return explanation
