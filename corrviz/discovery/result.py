"""What `discover` and `assess` return."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from typing import Any, overload

import pandas as pd

from corrviz.bits import Floats, Ints
from corrviz.discovery.finding import Finding as Finding
from corrviz.discovery.progress import Progress as Progress
from corrviz.encoding import ColumnPlan, Encoded
from corrviz.errors import CorrvizError, suggest
from corrviz.export.features import FeatureSet
from corrviz.files.write import write_whole
from corrviz.formula import Condition
from corrviz.options.search import Options
from corrviz.questions import Question
from corrviz.search.task import Step

_EVIDENCE = (
    *("positive", "score", "support", "n_true", "n_false", "rate_true", "rate_false"),
    *("p_adjusted", "proven"),
)
_HOLDOUT = ("holdout_score", "holdout_low", "holdout_high", "holdout_p")
_SIZE = ("effect", "effect_low", "effect_high", "lift", "recall", "adds")


@dataclass(frozen=True, repr=False, eq=False)
class Discovery:
    """The findings of `corrviz.discover` or `corrviz.assess`, as a sequence.

    Attributes
    ----------
    findings
        In rank order; with several classes, class by class.
    exact
        Whether every formula of the encoding's conditions was searched or safely pruned.
    proof
        A sentence on what the search covered, and what is only the best found.
    nodes
        Nodes expanded by the paper's engine, or formulas scored by the tuned one.
    warnings
        Trouble: doubts about the file, rows and columns left out, possible leaks.
    notes
        Normal remarks, such as why the list ends.
    stopped
        Whether the caller or `time_limit` ended the search early.
    searched
        False if the formulas were given to `corrviz.assess`.
    rows
        The positions in the table of the rows that were searched.
    questions
        The target on those rows and the question asked of it, by `Finding.positive`.
    table, encoded
        The table as it was given, and the rows searched as conditions and bits.
    n_shuffles, chance_level
        With `permutations`, how many were run, and the absolute score that the first finding on
        a shuffled target exceeds one time in twenty; None if too few were run to tell.
    steps
        The first steps of the paper's engine, with bounds in units of the score.

    Examples
    --------
    >>> import corrviz
    >>> table = pd.DataFrame({"age": range(100), "ill": [0] * 60 + [1] * 40})
    >>> found = corrviz.discover(table, "ill")
    >>> len(found), found[0].rate_true, found.notes
    (1, 1.0, ['The list ends after 1 finding: nothing is left to explain.'])
    >>> found.features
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
    questions: Mapping[Any, Question]
    table: pd.DataFrame
    encoded: Encoded
    notes: list[str] = field(default_factory=list)
    searched: bool = True
    n_shuffles: int = 0
    chance_level: float | None = None
    steps: tuple[Step, ...] = ()

    @property
    def n_rows(self) -> int:
        """How many rows were searched; with `counts`, how many they stand for."""
        return next(iter(self.questions.values())).n_rows

    @property
    def mass(self) -> Floats | None:
        """The weights of `rows`, or None."""
        return next(iter(self.questions.values())).sample_weight

    @property
    def outcomes(self) -> dict[Any, Floats]:
        """The target on `rows`, by `Finding.positive`: 1 and 0, or a numeric target."""
        return {positive: question.values for positive, question in self.questions.items()}

    @property
    def overall(self) -> dict[Any, float]:
        """The target's rate or mean on all of `rows`, by `Finding.positive`."""
        return {positive: question.overall for positive, question in self.questions.items()}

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

    def __len__(self) -> int:
        return len(self.findings)

    def __iter__(self) -> Iterator[Finding]:
        return iter(self.findings)

    @overload
    def __getitem__(self, key: int | str) -> Finding: ...
    @overload
    def __getitem__(self, key: slice) -> tuple[Finding, ...]: ...
    def __getitem__(self, key: int | str | slice) -> Finding | tuple[Finding, ...]:
        """Return a finding by its position or its name, or several by a slice."""
        if not isinstance(key, str):
            return self.findings[key]
        named = {finding.name: finding for finding in self.findings}
        if key not in named:
            raise CorrvizError(f"There is no finding {key!r}. {suggest(key, named)}")
        return named[key]

    def to_frame(self) -> pd.DataFrame:
        """Return the findings as a table.

        Returns
        -------
        DataFrame
            A row per finding, in rank order. The columns are the figures of `Finding`.
        """
        figures = [
            *_EVIDENCE,
            *(_HOLDOUT if self.options.holdout else ()),
            *(("stability",) if self.options.bootstrap else ()),
            *_SIZE,
        ]
        rows = [
            (
                finding.name,
                str(finding.formula),
                finding.formula.type,
                finding.formula.order,
                finding.formula.columns,
                *(getattr(finding, name) for name in figures),
            )
            for finding in self.findings
        ]
        frame = pd.DataFrame(
            rows, columns=["name", "formula", "type", "order", "columns", *figures]
        )
        details = pd.DataFrame([finding.details for finding in self.findings])
        return frame.astype({"adds": float}).join(details)

    # What draws a result lies in the layers above it, and is loaded by name when first asked for.

    def plot(self) -> Any:
        """Draw all the findings: the rates on both sides, the overall rate, and the groups' sizes.

        Returns
        -------
        plotly.graph_objects.Figure
            A notebook shows it; elsewhere, call its ``show`` or ``write_html``.
        """
        return import_module("corrviz.plots").effects(self)

    def report(self, path: str | os.PathLike[str] | None = None) -> str | None:
        """Make an HTML report, which opens offline.

        Parameters
        ----------
        path
            Where to write it.

        Returns
        -------
        str or None
            The report's text, if there is no `path`.
        """
        page: str = import_module("corrviz.report").render_report(self, self.table)
        if path is None:
            return page
        write_whole(path, page)
        return None

    def __repr__(self) -> str:
        return str(import_module("corrviz.discovery.display").as_text(self))

    def _repr_html_(self) -> str:
        return str(import_module("corrviz.discovery.display").as_html(self))
