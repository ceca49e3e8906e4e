"""Take one finding apart: its 2x2 table, what each condition adds, and its truth table."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from corrviz.bits import Floats, Ints, Mask, combine, truth_of
from corrviz.discovery.result import Discovery, Finding
from corrviz.encoding import as_table
from corrviz.errors import CorrvizError, suggest
from corrviz.objectives import Objective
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

    `parts` is (conditions, rows); `rows` holds positions in the table;
    `other` is the target's other value, if it has just two.
    """

    finding: Finding
    target: str
    score: Score
    parts: Mask
    objective: Objective
    rows: Ints
    other: object = None

    @property
    def values(self) -> Floats:
        """The target: 0/1 for a class."""
        return self.objective.values

    @property
    def sample_weight(self) -> Floats:
        """Each row's weight."""
        return self.objective.weight

    @property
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
        return [[int(np.sum(side & h)) for h in (hit, ~hit)] for side in (truth, ~truth)]

    def alone(self) -> list[Group]:
        """Return what each condition selects by itself."""
        return [self.side(part) for part in self.parts]

    def without(self) -> list[Group]:
        """Return what the formula selects with each condition dropped in turn."""
        type, order = self.finding.formula.type, len(self.parts)
        return [self.side(combine(type, np.delete(self.parts, i, axis=0))) for i in range(order)]

    def cells(self) -> list[Cell]:
        """Return each combination of answers that occurs, commonest first."""
        # Relabelling after each condition keeps the codes small, whatever the order.
        group = np.zeros(len(self.values), np.int64)
        for part in self.parts:
            group = pd.factorize(2 * group + part)[0]
        _, first, rows = np.unique(group, return_index=True, return_counts=True)
        rates, truth = self._rates(group), self.truth
        cells = [
            Cell(tuple(self.parts[:, row].tolist()), bool(truth[row]), int(n), float(rate))
            for row, n, rate in zip(first, rows, rates, strict=True)
        ]
        return sorted(cells, key=lambda cell: (-cell.rows, cell.answers))

    def tallies(self) -> dict[int, Cell]:
        """Group the rows by how many conditions hold, which alone decides the formula."""
        held, first, group, rows = np.unique(
            self.parts.sum(axis=0), return_index=True, return_inverse=True, return_counts=True
        )
        truth = self.truth
        return {
            int(k): Cell((), bool(truth[row]), int(n), float(rate))
            for k, row, n, rate in zip(held, first, rows, self._rates(group), strict=True)
        }

    def side(self, truth: Mask) -> Group:
        """Measure the rows where `truth` holds."""
        measures = self.objective.measure(truth, self.score)
        return Group(measures.n_true, measures.rate_true, measures.score)

    def _rates(self, group: Ints) -> Floats:
        return np.bincount(group, self.sample_weight * self.values) / np.bincount(
            group, self.sample_weight
        )


def explain(found: Discovery, table: pd.DataFrame, name: str | None = None) -> Explanation:
    """Return the explanation of the finding `name`, or of the first, on the table searched."""
    findings = {finding.name: finding for finding in found.findings}
    if not findings:
        raise CorrvizError("There are no findings to explain.")
    if name is not None and name not in findings:
        raise CorrvizError(f"There is no finding {name!r}. {suggest(name, findings)}")
    finding = found.findings[0] if name is None else findings[name]
    wrong = CorrvizError("This is not the table that was searched. Pass the one given to discover.")
    table = as_table(table)
    names = [str(column) for column in table.columns]
    if found.rows.max() >= len(table) or found.target not in names:
        raise wrong
    values = found.outcomes[finding.positive]
    others = table.iloc[found.rows[values == 0], names.index(found.target)].unique()
    explanation = Explanation(
        finding=finding,
        target=found.target,
        score=found.options.score,
        parts=found.features.encoder.evaluate(finding.formula.conditions, table)[:, found.rows],
        objective=found.objectives[finding.positive],
        rows=found.rows,
        other=others[0] if len(others) == 1 else None,
    )
    if explanation.truth.sum() != finding.n_true:
        raise wrong
    return explanation
