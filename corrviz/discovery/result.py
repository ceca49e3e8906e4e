"""What `discover` returns, and what it shows a progress callback."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from corrviz.bits import Floats, Ints
from corrviz.encoding import ColumnPlan, Encoded
from corrviz.export.features import FeatureSet
from corrviz.formula import Condition, Formula
from corrviz.objectives import Objective
from corrviz.options.search import Options
from corrviz.search.task import Node, Step
from corrviz.statistics.multiplicity import ALPHA

_EVIDENCE = (
    "positive",
    "score",
    "support",
    "n_true",
    "n_false",
    "rate_true",
    "rate_false",
    "p_adjusted",
    "proven",
)
_HOLDOUT = ("holdout_score", "holdout_low", "holdout_high", "holdout_p")


@dataclass(frozen=True)
class Finding:
    """A formula with its evidence.

    Attributes
    ----------
    name, formula
        Its column in every export, and the rule.
    positive
        The target value that the rates are of, or None for a numeric target, whose rates are means.
    score, phi
        The score asked for, and Pearson's correlation with the target.
    support, n_true, n_false
        The weighted share of rows on which the formula is true, and the rows on each side.
    rate_true, rate_false
        The target's weighted rate or mean on each side.
    p_adjusted, proven
        How easily the whole search finds as much by chance; whether anything better is ruled out.
    holdout_score, holdout_low, holdout_high, holdout_p, stability
        With `holdout`, the score, its 95% interval and the test on the rows kept aside. With
        `bootstrap`, the share of resamples in which the finding's columns came back.

    Examples
    --------
    >>> import corrviz
    >>> table = pd.DataFrame({"age": range(100), "ill": [0] * 60 + [1] * 40})
    >>> [finding] = corrviz.discover(table, "ill").findings
    >>> str(finding.formula), finding.n_true, finding.rate_true
    ('age > 59', 40, 1.0)
    """

    name: str
    formula: Formula
    positive: Any
    score: float
    phi: float
    support: float
    n_true: int
    n_false: int
    rate_true: float
    rate_false: float
    p_adjusted: float
    proven: bool
    holdout_score: float | None = None
    holdout_low: float | None = None
    holdout_high: float | None = None
    holdout_p: float | None = None
    stability: float | None = None

    @property
    def significant(self) -> bool:
        """Whether chance is an unlikely explanation, allowing for the whole search."""
        return self.p_adjusted < ALPHA


@dataclass(frozen=True, repr=False, eq=False)
class Discovery:
    """The result of `corrviz.discover`.

    Attributes
    ----------
    findings
        In rank order; with several classes, class by class.
    exact
        Whether everything asked for was searched or safely pruned.
    proof
        A sentence on what is proven and what is only the best found.
    nodes
        Nodes expanded by the paper's engine, or formulas scored by the tuned one.
    warnings
        Everything that the analyst should know: doubts about the file, rows and columns left
        out, possible leaks, why the list ends.
    stopped
        Whether the caller or `time_limit` ended the search early.
    rows
        The positions in the table of the rows that were searched.
    objectives
        The target on those rows and the question asked of it, by `Finding.positive`.
    table, encoded
        The table as it was given, and the rows searched as conditions and bits.
    chance_level
        With `permutations`, the absolute score that the best finding on a shuffled target
        exceeds one time in twenty.
    steps
        The first steps of the paper's engine, with bounds in units of the score.

    Examples
    --------
    >>> import corrviz
    >>> table = pd.DataFrame({"age": range(100), "ill": [0] * 60 + [1] * 40})
    >>> corrviz.discover(table, "ill").features
    feature_1: age > 59
    """

    findings: tuple[Finding, ...]
    exact: bool
    proof: str
    nodes: int
    warnings: list[str]
    stopped: bool
    target: str
    options: Options
    rows: Ints
    objectives: Mapping[Any, Objective]
    table: pd.DataFrame
    encoded: Encoded
    chance_level: float | None = None
    steps: tuple[Step, ...] = ()

    @property
    def n_rows(self) -> int:
        """How many rows were searched."""
        return len(self.rows)

    @property
    def mass(self) -> Floats | None:
        """The weights of those rows, or None."""
        return next(iter(self.objectives.values())).sample_weight

    @property
    def outcomes(self) -> dict[Any, Floats]:
        """The target on those rows, by `Finding.positive`: 1 and 0, or a numeric target."""
        return {positive: objective.values for positive, objective in self.objectives.items()}

    @property
    def columns(self) -> tuple[ColumnPlan, ...]:
        """How each input column was encoded."""
        return self.encoded.columns

    @property
    def conditions(self) -> tuple[Condition, ...]:
        """The conditions that the search saw."""
        return self.encoded.conditions

    @cached_property
    def features(self) -> FeatureSet:
        """The findings' formulas, ready to add to a table, save or export."""
        formulas = {finding.name: finding.formula for finding in self.findings}
        return FeatureSet.from_formulas(formulas, self.columns)

    def to_frame(self) -> pd.DataFrame:
        """Return a row per finding, in rank order."""
        evidence = [
            *_EVIDENCE,
            *(_HOLDOUT if self.options.holdout else ()),
            *(("stability",) if self.options.bootstrap else ()),
        ]
        rows = [
            (
                finding.name,
                str(finding.formula),
                finding.formula.type,
                finding.formula.order,
                finding.formula.columns,
                *(getattr(finding, name) for name in evidence),
            )
            for finding in self.findings
        ]
        return pd.DataFrame(
            rows, columns=["name", "formula", "type", "order", "columns", *evidence]
        )

    def __repr__(self) -> str:
        shown = self.to_frame()[["name", "formula", "positive", "score", "n_true", "p_adjusted"]]
        table = shown.to_string(index=False, max_rows=20) if self.findings else "No findings."
        return "\n".join([table, self.proof, *self.warnings])


@dataclass(frozen=True)
class Progress:
    """What a `progress` callback receives, about ten times a second.

    Call `findings`, `tree` and `stop` inside the callback.

    Attributes
    ----------
    stage
        What is being done, in words.
    fraction
        Share of the work allowed that is spent; None without a budget.
    best, bound
        The best absolute score of the running search, and the most that a formula not yet ruled
        out could reach. After the first round of ``"diverse"`` they are scores against what the
        earlier findings leave unexplained.
    ruled_out
        Share of the running search's formulas that are scored or safely pruned.
    round
        Counts the searches of this call from 0; `best`, `bound` and `ruled_out` restart with each.
    findings
        Returns the best so far, as (formula, score) pairs.
    tree
        Returns the nodes being explored. Their `condition` is a position in `conditions`.
    stop
        Ends the search, which returns the best so far.
    """

    stage: str
    fraction: float | None
    nodes: int
    best: float
    bound: float
    ruled_out: float
    round: int
    conditions: tuple[Condition, ...]
    findings: Callable[[], list[tuple[Formula, float]]]
    tree: Callable[[], list[Node]]
    stop: Callable[[], None]
