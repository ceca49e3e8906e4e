"""What a cross-validation measured, and how it reads as a table."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from corrviz.bits import Floats
from corrviz.statistics.multiplicity import ALPHA

WITH_FEATURES = "+features"  # ends the name of a baseline that was given found features as well


class Curve(NamedTuple):
    """The mean score of the models with at most so many terms."""

    sizes: list[int]
    scores: list[float]


@dataclass(frozen=True)
class ModelResult:
    """One learner's results on rows that it was not fitted to.

    Attributes
    ----------
    score, error
        Mean accuracy (for a number, R squared) over the folds, and the standard error of one
        repeat's mean. Repeats reuse the rows, so they do not shrink it.
    balanced
        The mean of the classes' accuracies; None for a number.
    against, difference, p_value
        The name of the learner that it is compared with, its own score less that one's, and the
        paired permutation test of that. None for the first learner.
    terms, conditions, curve, margins
        Only for corrviz's learners: mean model size, and the first repeat's margins.
    """

    name: str
    title: str
    score: float
    error: float
    balanced: float | None
    seconds: float
    against: str | None = None
    difference: float | None = None
    p_value: float | None = None
    terms: float | None = None
    conditions: float | None = None
    curve: Curve | None = None
    margins: Floats | None = None

    @property
    def verdict(self) -> str:
        """The comparison in a word."""
        if self.p_value is None or self.difference is None:
            return ""
        if self.p_value >= ALPHA:
            return "unclear"
        return "better" if self.difference > 0 else "worse"


@dataclass(frozen=True)
class Comparison:
    """Learners and baselines on the same folds.

    `folds_done` is less than ``folds * repeats`` if the run was stopped. Every result is then
    of the folds that all had finished.
    """

    target: str
    numeric: bool
    n_rows: int
    folds: int
    repeats: int
    folds_done: int
    results: dict[str, ModelResult]
    warnings: list[str]

    @property
    def stopped(self) -> bool:
        """Whether some folds were not run."""
        return self.folds_done < self.folds * self.repeats

    @property
    def metric(self) -> str:
        """What a score is."""
        return "R²" if self.numeric else "Accuracy"

    def show(self, value: float, sign: str = "") -> str:
        """Return a score, an error or a difference as text."""
        return f"{value:{sign}z.3f}" if self.numeric else f"{value:{sign}z.1%}"

    def describe(self) -> str:
        """Return a sentence on what was run."""
        kind = "" if self.numeric else "stratified "
        times = f", {self.repeats} times" if self.repeats > 1 else ""
        text = f"{self.folds}-fold {kind}cross-validation{times}, on {self.n_rows:,} rows."
        if self.stopped:
            text += f" Stopped after {self.folds_done} of {self.folds * self.repeats} folds."
        return text

    def legend(self) -> str:
        """Return how to read the table of `to_text`."""
        first = next(iter(self.results.values())).title
        balanced = "" if self.numeric else " Balanced: the mean of the classes' accuracies."
        return (
            f"± is one standard error.{balanced} Gap is to {first}, and p is from a paired "
            "permutation test."
        )

    def models(self) -> list[ModelResult]:
        """Return the learners and baselines, without those given found features."""
        return [s for s in self.results.values() if not s.name.endswith(WITH_FEATURES)]

    def to_frame(self) -> pd.DataFrame:
        """Return a row of figures per learner."""
        fields = ["name", "title", "score", "error", "balanced", "terms", "conditions", "seconds"]
        fields += ["against", "difference", "p_value"]
        rows = [[getattr(s, field) for field in fields] for s in self.results.values()]
        return pd.DataFrame(rows, columns=fields)

    def to_text(self, *, features: bool = False) -> pd.DataFrame:
        """Return the learners, or else the baselines given found features, as cells to show."""
        first = next(iter(self.results), None)
        rows = []
        for result in self.results.values():
            if result.name.endswith(WITH_FEATURES) != features:
                continue
            score = f"{self.show(result.score)} ±{self.show(result.error).rstrip('%')}"
            if features:
                without = self.results[str(result.against)]
                row = {"Model": without.title, "Alone": self.show(without.score), "With": score}
            else:
                row = {"Model": result.title, self.metric: score}
                if result.balanced is not None:
                    row["Balanced"] = self.show(result.balanced)
                row["Terms"] = "" if result.terms is None else f"{result.terms:,.0f}"
                row["Fit"] = f"{result.seconds:.2f}s"
            compared = result.name != first
            row["Gap"] = self.show(result.difference or 0, "+") if compared else ""
            row["p"] = _p_text(result.p_value)
            rows.append(row | {"Verdict": result.verdict})
        return pd.DataFrame(rows)


def _p_text(p: float | None) -> str:
    if p is None:
        return ""
    return (
        "<0.001" if p < 0.001 else str(np.format_float_positional(p, 2, fractional=False, trim="-"))
    )
