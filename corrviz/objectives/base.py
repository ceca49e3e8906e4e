"""What every objective provides. The layers above ask it, and never look at the kind of target."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np

from corrviz.bits import Floats, Ints, Mask
from corrviz.statistics.scores import Score, score_from_sums, score_interval
from corrviz.statistics.strata import Strata


class AssociationTest(Protocol):
    """A test of whether a formula goes with the target, within some strata."""

    def evidence(self, truth: Mask, among: Mask | None = None) -> float:
        """Return about -log p with the effect's sign: quick, and only for choosing."""

    def log_p(self, truth: Mask) -> float:
        """Return the log of the two-sided p-value."""


class Measures(NamedTuple):
    """A formula against the target. Counts are of rows; the rest is weighted."""

    score: float
    phi: float
    support: float
    n_true: int
    n_false: int
    rate_true: float
    rate_false: float


@dataclass(frozen=True, eq=False)
class Objective(ABC):
    """One target on a fixed set of rows.

    Attributes
    ----------
    positive
        The class that is searched for, or None for a numeric target.
    values
        1 on the rows of that class and 0 elsewhere, or the numbers.
    sample_weight
        A positive weight for each row, or None if all count alike.
    """

    positive: Any
    values: Floats
    sample_weight: Floats | None = None
    numeric: ClassVar[bool]

    @cached_property
    def weight(self) -> Floats:
        """`sample_weight`, with ones for None."""
        return np.ones(len(self.values)) if self.sample_weight is None else self.sample_weight

    @property
    def y(self) -> Floats:
        """The values on the scale on which they are searched and tested."""
        return self.values

    @property
    def varies(self) -> bool:
        """Whether there is anything to explain."""
        return len(self.values) > 0 and bool(self.values.min() < self.values.max())

    @abstractmethod
    def test(self, strata: Strata | None = None) -> AssociationTest:
        """Return the test of a formula's effect, beyond the formulas of `strata` if given."""

    @abstractmethod
    def fit(self, strata: Strata) -> Floats:
        """Return each stratum's prediction by an additive model of the formulas."""

    def explained(self, strata: Strata) -> bool:
        """Tell whether the formulas of `strata` leave nothing to explain."""
        return strata.explain(self.y)

    def signal(
        self, score: Score, strata: Strata | None = None, *, interactions: bool = False
    ) -> tuple[Floats, float]:
        """Return row weights for the search, and the factor that makes their value the score.

        The factor stays apart so that whole numbers stay whole, and ties exact. With `strata`,
        the weights are the residuals of a fit on its formulas, with or without `interactions`,
        in the units of the balanced score.
        """
        weight, y = self.weight, self.y
        total = weight.sum()
        if score == "coefficient" and strata is None:
            return weight * (2 * y - 1), 1 / total
        spread = total * (weight @ y**2) - (weight @ y) ** 2
        scale = 1 / (2 * total * math.sqrt(spread)) if self.numeric else 1 / (2 * spread)
        if strata is not None:
            y = y - (strata.means(y, weight) if interactions else self.fit(strata))[strata.rows]
        return weight * (y * total - weight @ y), scale

    def measure(self, truth: Mask, score: Score) -> Measures:
        """Score a formula, and give the target's rate or mean on each side of it."""
        terms, sums, squares = self._sums
        n_true = int(np.count_nonzero(truth))
        inside = terms @ truth if n_true < len(truth) else sums
        moments = np.array([sums[0], inside[0], sums[1], inside[1], squares])
        return Measures(
            score=float(score_from_sums(moments, score, self.numeric)),
            phi=float(score_from_sums(moments, "phi", self.numeric)),
            support=float(inside[0] / sums[0]),
            n_true=n_true,
            n_false=len(truth) - n_true,
            rate_true=self._rate(inside),
            rate_false=self._rate(sums - inside),
        )

    def score_interval(self, truth: Mask, score: Score, seed: int) -> tuple[float, float, float]:
        """Return the score and its 95% interval."""
        return score_interval(truth, self.values, self.weight, score, self.numeric, seed)

    def take(self, rows: Ints, repeats: Ints | None = None) -> Self:
        """Return the objective on some rows; `repeats` multiplies their weights."""
        weight = None if self.sample_weight is None else self.sample_weight[rows]
        if repeats is not None:
            weight = self.weight[rows] * repeats
        return replace(self, values=self.values[rows], sample_weight=weight)

    def shuffled(self, random: np.random.Generator) -> Self:
        """Return the objective with the target, and the weights with it, in a random order.

        Weights often depend on the class. Left in place they would make the search on a shuffle
        clumsier than the real one, and the p-values too small.
        """
        return self.take(random.permutation(len(self.values)))

    def resample(self, random: np.random.Generator) -> tuple[Ints, Ints]:
        """Draw rows with replacement; return those drawn, and how often each was."""
        n = len(self.values)
        return np.unique(random.integers(n, size=n), return_counts=True)

    def hold_out(
        self, share: float, random: np.random.Generator, classes: Sequence["Objective"]
    ) -> Mask:
        """Return which rows to keep aside: that share of each of the `classes` searched."""
        n = len(self.values)
        order = random.permutation(n)
        order = order[np.lexsort([objective.values[order] for objective in classes])]
        aside = np.empty(n, bool)
        aside[order] = np.diff(np.floor(np.arange(n + 1) * share + 0.5)) > 0
        return aside

    @cached_property
    def _sums(self) -> tuple[Floats, Floats, float]:
        """The weighted 1, `y` and `values` of each row, their totals, and that of ``y**2``."""
        terms = self.weight * np.array([np.ones(len(self.values)), self.y, self.values])
        return terms, terms.sum(axis=1), terms[1] @ self.y

    def _rate(self, sums: Floats) -> float:
        rate = float(sums[2] / sums[0]) if sums[0] > 0 else math.nan
        return rate if self.numeric or math.isnan(rate) else min(max(rate, 0.0), 1.0)
