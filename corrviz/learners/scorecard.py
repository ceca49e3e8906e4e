"""What every learner fits: formulas with weights. It scores raw rows, with no search attached."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from corrviz.bits import Floats, Words, pack, unpack
from corrviz.cells.text import TEXT
from corrviz.encoding import ColumnPlan
from corrviz.export.features import FeatureSet
from corrviz.formula import Formula

# What a formula's weight is multiplied by. "points": 1 if true, else 0. "votes": +1 or -1.
# "paper": as votes, but a parity is +1 where it is even, so where its XOR is false (Eq. 1).
Coding = Literal["points", "votes", "paper"]

CELLS_AT_ONCE = 2**23  # rows x terms unpacked to floats at a time


class Term(NamedTuple):
    """A formula and its weight: one number, or with three or more classes, one for each."""

    formula: Formula
    weight: float | tuple[float, ...]

    def __str__(self) -> str:
        weights = " ".join(f"{weight:+.4g}" for weight in np.atleast_1d(self.weight))
        return f"{weights}  {self.formula}"


class Scale(NamedTuple):
    """What whole points stand for: the score is ``offset + unit * total``."""

    unit: float
    offset: float


@dataclass(frozen=True, eq=False)
class Scorecard:
    """A sum of weighted formulas.

    Attributes
    ----------
    weights
        ``(1 + terms, scores)``; row 0 is the starting value. There is one score for a number or
        for two classes, and otherwise one per class.
    stages
        The same for the shorter models met on the way, shortest first, where a shorter model
        has weights of its own. Without any, a shorter model is the first terms as they stand.
    coverage
        The share of the training rows on which each formula was true, if that is known.
    scale
        Set if the weights are whole points.
    """

    features: FeatureSet
    weights: Floats
    coding: Coding
    stages: tuple[Floats, ...] = ()
    coverage: Floats | None = None
    scale: Scale | None = None

    @classmethod
    def of(
        cls,
        formulas: Sequence[Formula],
        columns: Sequence[ColumnPlan],
        weights: Floats,
        coding: Coding,
        coverage: Floats,
        stages: Sequence[Floats] = (),
    ) -> "Scorecard":
        """Return the scorecard of these formulas, which may repeat."""
        named = {f"term_{number}": formula for number, formula in enumerate(formulas, 1)}
        features = FeatureSet.from_formulas(named, columns)
        return cls(features, weights, coding, tuple(stages), coverage)

    @property
    def formulas(self) -> list[Formula]:
        """The terms' formulas, in the order they were added."""
        return list(self.features.formulas.values())

    @property
    def terms(self) -> list[Term]:
        """Each formula with its weight."""
        return [
            Term(formula, row[0] if len(row) == 1 else tuple(row))
            for formula, row in zip(self.formulas, self.weights[1:].tolist(), strict=True)
        ]

    @property
    def sizes(self) -> list[int]:
        """How many terms each model of `staged_scores` has."""
        count = len(self.features)
        if self.stages:
            return [*(len(stage) - 1 for stage in self.stages), count]
        return list(range(min(1, count), count + 1))

    def shares(self) -> Floats:
        """Return `coverage`, or a half for each term where that is not known."""
        return np.full(len(self.features), 0.5) if self.coverage is None else self.coverage

    def merged(self) -> "Scorecard":
        """Return the same scores as a card is read: a vote has each formula once, and no constant.

        Each weight is then what its formula adds where it is true.
        """
        if self.coding == "points":
            return self
        start, places, sums = self.weights[0], dict[Formula, int](), dict[int, Floats]()
        for at, (formula, weight) in enumerate(
            zip(self.formulas, self.contributions()[0], strict=True)
        ):
            if formula.order == 0:
                start = start + (weight if 0 in formula.accepted else -weight)
                continue
            if ~formula in places:
                formula, weight = ~formula, -weight
            first = places.setdefault(formula, at)
            sums[first] = sums.get(first, 0) + weight
        features = self.features.select(np.array(self.features.names, object)[list(sums)])
        weights = np.vstack([start, *sums.values()])
        return Scorecard(features, weights, "votes", (), self.shares()[list(sums)])

    def as_points(self) -> "Scorecard":
        """Return the same scores from terms that add nothing where they are false."""
        true, false = self.contributions()
        weights = np.vstack([self.weights[0] + false.sum(axis=0), true - false])
        return replace(self, weights=weights, coding="points", stages=())

    def unscaled(self) -> "Scorecard":
        """Return the card with whole points turned into what they stand for."""
        if self.scale is None:
            return self
        weights = self.weights * self.scale.unit
        weights[0] += self.scale.offset
        return replace(self, weights=weights, scale=None)

    def scores(self, table: pd.DataFrame) -> Floats:
        """Return the total of the weights, as ``(rows, scores)``."""
        return self._total(self._truth(table), self.weights, len(table))

    def staged_scores(self, table: pd.DataFrame) -> Iterator[Floats]:
        """Yield the scores of ever longer models, ending with this one."""
        truth = self._truth(table)
        if self.stages:
            for weights in self.stages:
                yield self._total(truth, weights, len(table))
        else:
            running = np.tile(self.weights[0], (len(table), 1))
            for words, true, false in zip(truth[:-1], *self.contributions(), strict=False):
                running = running + np.where(unpack(words, len(table))[:, None], true, false)
                yield running
        yield self._total(truth, self.weights, len(table))

    def contributions(self, weights: Floats | None = None) -> tuple[Floats, Floats]:
        """Return what each term adds where its formula is true, and where it is false."""
        true = (self.weights if weights is None else weights)[1:]
        if self.coding == "points":
            return true, np.zeros_like(true)
        if self.coding == "paper":
            parity = np.array([f.type == "xor" for f in self.formulas[: len(true)]], bool)
            true = np.where(parity[:, None], -true, true)
        return true, -true

    def to_frame(self, classes: Sequence[Any] = ()) -> pd.DataFrame:
        """Return a row per term, with what it adds where it is true; `classes` name the scores."""
        many = self.weights.shape[1] > 1
        names = [f"points for {label}" for label in classes] if many else ["points"]
        card = self.merged()
        formulas, points = card.formulas, card.weights[1:]
        if any(formula.order == 0 for formula in self.formulas):  # merging moved it to the start
            constant = card.weights[0] - self.weights[0]
            formulas, points = [*formulas, Formula("and")], np.vstack([points, constant])
        frame = pd.DataFrame(points, columns=names).astype(int if self.scale else float)
        frame.insert(0, "formula", pd.array([str(f) for f in formulas], dtype=TEXT))
        frame.insert(1, "type", pd.array([f.type for f in formulas], dtype=TEXT))
        frame.insert(2, "order", np.array([f.order for f in formulas], int))
        return frame

    def _truth(self, table: pd.DataFrame) -> Words:
        names, step = self.features.names, max(1, 8 * CELLS_AT_ONCE // max(len(table), 1))
        truth = np.empty((len(names), -(-len(table) // 64)), np.uint64)
        for start in range(0, len(names), step):
            some = self.features.select(names[start : start + step])
            truth[start : start + step] = pack(some.transform(table, warn=False).to_numpy(bool).T)
        return truth

    def _total(self, truth: Words, weights: Floats, n_rows: int) -> Floats:
        true, false = self.contributions(weights)
        total = np.tile(weights[0] + false.sum(axis=0), (n_rows, 1))
        step = max(1, CELLS_AT_ONCE // max(n_rows, 1))
        for start in range(0, len(true), step):
            some = slice(start, min(start + step, len(true)))
            total += unpack(truth[some], n_rows).T @ (true[some] - false[some])
        return total
