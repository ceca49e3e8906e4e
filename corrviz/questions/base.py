"""What every question provides. The layers above ask it, and never look at the kind of target."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np

from corrviz.bits import Floats, Ints, Mask
from corrviz.encoding import Encoded
from corrviz.questions.labels import Labels
from corrviz.questions.roles import Roles
from corrviz.record import Box, Subject
from corrviz.record.subject import label, outcome
from corrviz.statistics.intervals import mean_interval
from corrviz.statistics.regression import Known
from corrviz.statistics.robust import Effect
from corrviz.statistics.scales import Logarithm, LogMean, LogOdds, Scale
from corrviz.statistics.scores import Score, score_from_sums, score_interval
from corrviz.statistics.strata import Strata
from corrviz.statistics.units import Units, renumber


class AssociationTest(Protocol):
    """A test of whether a formula goes with the target, within some strata."""

    def evidence(self, truth: Mask, among: Mask | None = None) -> float:
        """Return about -log p with the effect's sign: quick, and only for choosing."""

    def log_p(self, truth: Mask) -> float:
        """Return the log of the two-sided p-value."""


class Measures(NamedTuple):
    """A formula against the target. Counts are of rows and their copies; the rest is weighted."""

    score: float
    phi: float
    support: float
    n_true: int
    n_false: int
    rate_true: float
    rate_false: float


@dataclass(frozen=True, eq=False)
class Question(ABC):
    """One question about one target, on a fixed set of rows.

    Every field that is an array, in subclasses too, has an entry for each row.

    Attributes
    ----------
    positive
        The class that is searched for, or None for a numeric target.
    values
        1 on the rows of that class and 0 elsewhere, or the numbers.
    sample_weight
        A positive weight for each row, times its count; None if all rows count alike.
    counts
        How many copies each row stands for; None for one.
    groups
        A number for each row, shared by rows that are not independent; None if all are.
    target, other
        The column's name, and its other class if it has just two.
    arm
        The arm that is set against the baseline, or under `compare` the cause; else None.
    is_plain
        Whether `y` is the target itself, and the effect sets the two rates against each other.
    is_of_events
        Whether the target marks or counts events, so that its labels are never read as a scale.
    needs, accepts
        The options that together ask this kind of question, and those that may be added.
    of_outcome
        Those whose columns are part of the outcome, and so not known beforehand.
    """

    positive: Any
    values: Floats
    sample_weight: Floats | None = None
    counts: Floats | None = None
    groups: Ints | None = None
    target: str = ""
    other: Any = None
    arm: Any = None
    is_plain: ClassVar[bool] = False
    is_of_events: ClassVar[bool] = False
    needs: ClassVar[tuple[str, ...]] = ()
    accepts: ClassVar[tuple[str, ...]] = ()
    of_outcome: ClassVar[tuple[str, ...]] = ()

    @classmethod  # noqa: B027
    def keep_rows(cls, roles: Roles) -> None:
        """Leave out the rows of which this kind of question cannot be asked."""

    @classmethod
    def usual_class(cls, target: Labels) -> Any:
        """Return the class to ask about if the user names none; None to choose as usual."""
        return None

    @classmethod
    def pose(cls, roles: Roles, plain: list["Question"]) -> list["Question"]:
        """Read this kind's columns, and return its questions in place of the plain ones."""
        return plain

    @classmethod
    def like(cls, plain: "Question", **more: Any) -> Self:
        """Return a question of this kind about the target and the rows of another."""
        return cls(**{field.name: getattr(plain, field.name) for field in fields(Question)} | more)

    def fit(self, stop: Callable[[], bool]) -> None:  # noqa: B027
        """Do now, as far as `stop` allows, any slow fit that would be done when first needed."""

    @property
    def is_fitted(self) -> bool:
        """False if `fit` was cut short, so that no figure can be trusted."""
        return True

    def doubts(self, encoded: Encoded) -> list[str]:
        """Return what in the inputs speaks against this kind of question."""
        return []

    @property
    def key(self) -> tuple[Any, Any]:
        """What tells this question from the others of its search: its class and its arm."""
        return self.positive, self.arm

    @property
    def numeric(self) -> bool:
        """Whether the target is a quantity."""
        return self.positive is None

    @cached_property
    def weight(self) -> Floats:
        """`sample_weight`, with ones for None."""
        return np.ones(len(self.values)) if self.sample_weight is None else self.sample_weight

    @cached_property
    def copies(self) -> Floats:
        """`counts`, with ones for None."""
        return np.ones(len(self.values)) if self.counts is None else self.counts

    @cached_property
    def is_weighted(self) -> bool:
        """Whether some rows weigh more than others, apart from having more copies."""
        return not _is_constant(self._own_weight)

    @cached_property
    def units(self) -> Units:
        """The independent units behind the rows."""
        if self.groups is None:
            return Units(self.weight, self.counts)
        groups = renumber(self.groups)
        ties_nothing = groups.max(initial=-1) + 1 == self.n_rows
        return Units(self.weight, self.counts, None if ties_nothing else groups)

    @cached_property
    def n_rows(self) -> int:
        """How many rows there are, their copies included."""
        return len(self.values) if self.counts is None else int(self.counts.sum())

    @property
    def y(self) -> Floats:
        """What the search correlates formulas with."""
        return self.values

    @property
    def varies(self) -> bool:
        """Whether there is anything to explain."""
        return len(self.values) > 0 and bool(self.values.min() < self.values.max())

    @cached_property
    def overall(self) -> float:
        """The target's rate or mean on all the rows."""
        return self._rate(self._sums[1])

    @cached_property
    def has_ratios(self) -> bool:
        """Whether lift means anything: it would ignore a design, and needs values of one sign."""
        return bool(self.is_plain and self.overall > 0 and self.values.min() >= 0)

    @property
    @abstractmethod
    def effect_name(self) -> str:
        """What `effect` is, such as "difference in rates"."""

    @abstractmethod
    def test(self, strata: Strata | None = None) -> AssociationTest:
        """Return the test of a formula's effect, beyond the formulas of `strata` if given."""

    @abstractmethod
    def effect(self, truth: Mask, strata: Strata | None = None) -> Effect:
        """Return what `test` tests, with its 95% interval; NaN where the rows cannot tell."""

    def unexplained(self, strata: Strata, interactions: bool) -> Floats:
        """Return what is left of `y` by a fit on the formulas of `strata`."""
        fit = strata.means if interactions else strata.linear_fit
        return self.y - fit(self.y, self.weight)[strata.rows]

    def explained(self, strata: Strata) -> bool:
        """Tell whether the formulas of `strata` leave nothing to explain."""
        return strata.explain(self.y)

    @property
    def subject(self) -> Subject:
        """The question in the terms that a view needs."""
        name, what = label(self.positive), outcome(self.target, self.positive)
        is_one_of_many = not self.numeric and self.other is None
        return Subject(
            target=self.target,
            positive=self.positive,
            arm=self.arm,
            outcome=f"{self.target} = {name}" if is_one_of_many else what,
            other=f"not {name}" if self.other is None else label(self.other),
            overall=self.overall,
            effect_name=self.effect_name,
            in_points=not self.numeric,
            is_plain=self.is_plain,
            is_weighted=self.is_weighted,
        )

    @property
    def scored(self) -> str:
        """What `y` is, such as "churn" or "the hazard of churn"."""
        return outcome(self.target, self.positive)

    def pictures(self, truth: Mask) -> dict[str, Any]:
        """Return the fields of a `Breakdown` that set a formula's two sides against each other."""
        sides = truth, ~truth
        if self.numeric:
            return {"boxes": tuple(self._box(rows) if rows.any() else None for rows in sides)}
        cases = self.values * self.copies
        return {"cases": tuple(int(cases @ rows) for rows in sides)}

    def scales(self) -> tuple[Scale, ...]:
        """Return the scales on which separate effects may add; first that of `effect`."""
        if not self.numeric:
            return Scale(self.values), LogOdds(self.values)
        (values, unit), least = self._standard, self.values.min()
        own = Scale(values, float(self.values[0] - unit * values[0]), unit)
        if least > 0:
            return own, Logarithm(np.log(self.values))
        return (
            (own,) if least < 0 else (own, LogMean(self.values / self.overall, unit=self.overall))
        )

    def known(self) -> Known:
        """Return what a fit of separate effects has to allow for."""
        return Known(self._cells(None))

    def rows_and_rate(self, rows: Mask) -> tuple[int, float]:
        """Return how many some rows are, and the target's rate or mean on them."""
        count = np.count_nonzero(rows) if self.counts is None else self.counts @ rows
        return int(count), self._rate(self._sums[0] @ rows)

    def details(self, truth: Mask) -> dict[str, float]:
        """Return the further figures to show beside a finding. All findings have the same keys."""
        return {}

    def sentence(self, details: dict[str, float]) -> str | None:
        """Say a finding's `details` in plain words; None if there are none."""
        return None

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
        if spread <= 0:
            return np.zeros(len(y)), 1.0
        scale = 1 / (2 * spread) if self._y_is_class else 1 / (2 * total * math.sqrt(spread))
        if strata is not None:
            y = self.unexplained(strata, interactions)
        return weight * (y * total - weight @ y), scale

    def measure(self, truth: Mask, score: Score) -> Measures:
        """Score a formula against `y`, and give the target's rate or mean on each side of it."""
        terms, sums, squares = self._sums
        n_true = int(np.count_nonzero(truth) if self.counts is None else self.counts @ truth)
        inside = terms @ truth if n_true < self.n_rows else sums
        moments = np.array([sums[0], inside[0], sums[1], inside[1], squares])
        return Measures(
            score=float(score_from_sums(moments, score, not self._y_is_class)),
            phi=float(score_from_sums(moments, "phi", not self._y_is_class)),
            support=float(inside[0] / sums[0]),
            n_true=n_true,
            n_false=self.n_rows - n_true,
            rate_true=self._rate(inside),
            rate_false=self._rate(sums - inside),
        )

    def rate_interval(self, rows: Mask) -> tuple[float, float]:
        """Return the 95% interval of the target's rate or mean on some rows; NaN on too few."""
        _, low, high = self._estimate(rows)
        return low, high

    def score_interval(self, truth: Mask, score: Score, seed: int) -> tuple[float, float, float]:
        """Return the score and its 95% interval; NaN if there is nothing to explain."""
        if not self.varies:
            return math.nan, math.nan, math.nan
        return score_interval(truth, self.y, self.units, score, not self._y_is_class, seed)

    def take(self, rows: Ints, repeats: Ints | None = None, counts: Floats | None = None) -> Self:
        """Return the question on some rows.

        `repeats` multiplies their weights, and `counts` replaces their numbers of copies.
        """
        taken: dict[str, Any] = {name: each[rows] for name, each in self._by_row().items()}
        if counts is not None:
            taken |= {"counts": counts, "sample_weight": self._own_weight[rows] * counts}
        if repeats is not None:
            taken["sample_weight"] = taken.get("sample_weight", np.ones(len(rows))) * repeats
        return replace(self, **taken)

    @property
    def blocks(self) -> Ints | None:
        """A number for each row, such that a shuffle keeps rows among those of their number."""
        return None

    @property
    def kinds(self) -> Ints:
        """A number for each row, shared by rows whose copies are alike in all but their inputs."""
        arrays = self._by_row() | {"sample_weight": self._own_weight}
        columns = np.column_stack([each for name, each in arrays.items() if name != "counts"])
        _, codes = np.unique(np.nan_to_num(columns, nan=math.inf), axis=0, return_inverse=True)
        return codes.ravel()  # NumPy 2.0.0 gives a column

    def _estimate(self, rows: Mask) -> Effect:
        """Return the target's rate or mean on some rows, with its interval."""
        at = np.flatnonzero(rows)
        return mean_interval(self.values[at], self.units.take(at), not self.numeric)

    def _box(self, rows: Mask) -> Box:
        shares, weights = [0.05, 0.25, 0.5, 0.75, 0.95], self.weight[rows]
        cuts = np.quantile(self.values[rows], shares, weights=weights, method="inverted_cdf")
        return Box(*cuts.tolist())

    def _by_row(self) -> dict[str, np.ndarray]:
        given = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: each for name, each in given.items() if isinstance(each, np.ndarray)}

    @property
    def _y_is_class(self) -> bool:
        return self.is_plain and not self.numeric

    @cached_property
    def _own_weight(self) -> Floats:
        """The weight of one copy of each row."""
        return self.weight if self.counts is None else self.weight / self.counts

    @cached_property
    def _sums(self) -> tuple[Floats, Floats, float]:
        """The weighted 1, `y` and `values` of each row, their totals, and that of ``y**2``."""
        terms = self.weight * np.array([np.ones(len(self.values)), self.y, self.values])
        return terms, terms.sum(axis=1), terms[1] @ self.y

    def _rate(self, sums: Floats) -> float:
        rate = float(sums[2] / sums[0]) if sums[0] > 0 else math.nan
        return rate if self.numeric or math.isnan(rate) else min(max(rate, 0.0), 1.0)

    def _cells(self, strata: Strata | None) -> Ints:
        return np.zeros(len(self.values), np.int64) if strata is None else strata.rows

    @cached_property
    def _standard(self) -> tuple[Floats, float]:
        """The values less one of them and within 1, so that squares keep precision; their unit."""
        if not self.numeric or not len(self.values):
            return self.values, 1.0
        shifted = self.values - np.quantile(self.values, 0.5, method="lower")
        exponent = math.frexp(np.abs(shifted).max())[1]
        return np.ldexp(shifted, -exponent), math.ldexp(1.0, exponent)

    def _is_countable(self, cells: Ints) -> bool:
        """Tell whether an exact test of counts is a test of the weighted difference in rates.

        Weights that depend only on the class leave the odds ratio as it is.
        """
        if self.numeric or self.units.groups is not None:
            return False
        by_class = (self._own_weight[self.values == label] for label in (0, 1))
        return not self.is_weighted or (not cells.any() and all(map(_is_constant, by_class)))


def _is_constant(weight: Floats) -> bool:
    return not len(weight) or bool(np.ptp(weight) <= 1e-12 * weight[0])
