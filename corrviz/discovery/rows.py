"""The rows behind an analysis, from which its findings' pictures are worked out when asked for."""

from functools import cached_property

import pandas as pd

from corrviz.discovery import resampling
from corrviz.discovery.breakdown import break_down
from corrviz.discovery.expectations import with_expectations
from corrviz.discovery.problem import Problem
from corrviz.discovery.within import Segment
from corrviz.errors import CorrvizError
from corrviz.options.domains import BY_ROW
from corrviz.questions.asking import Study, ask
from corrviz.record import Analysis, Breakdown, Finding, NeedsTable
from corrviz.record.fingerprint import Fingerprint
from corrviz.record.subject import label


class Rows:
    """A table, and the study that was made of it or else can be made again."""

    def __init__(self, analysis: Analysis, table: pd.DataFrame, study: Study | None = None):
        # A shallow copy is not touched when the caller adds or replaces a column.
        self.table, self._analysis, self._study = table.copy(deep=False), analysis, study
        self._breakdowns: dict[object, Breakdown] = {}

    @cached_property
    def fingerprint(self) -> Fingerprint:
        """What tells the table from any other."""
        return self._analysis.fingerprint or Fingerprint.of(self.table)

    @cached_property
    def study(self) -> Study:
        """The rows that the figures are of, with their questions."""
        if self._study is not None:
            return self._study
        analysis, options = self._analysis, self._analysis.options
        if BY_ROW in vars(options).values():
            raise NeedsTable(
                "The search was given a number for each row, which is not saved. To come back to "
                "its rows, put those numbers in a column, and search with that column's name."
            )
        known = [str(name) in self.fingerprint.digests for name in self.table.columns]
        inputs = {name for finding in analysis for name in finding.formula.columns}
        put = ask if analysis.within is None else Segment(analysis.within, analysis.encoder).ask
        problem = Problem.of(put(self.table.loc[:, known], analysis.target, options, inputs))
        return with_expectations(resampling.split(problem)[0] if options.holdout else problem)

    @cached_property
    def problem(self) -> Problem:
        """The study with its bits, which an assessment did not need."""
        return self.study if isinstance(self.study, Problem) else Problem.of(self.study)

    def breakdown(self, finding: Finding) -> Breakdown:
        """Return the figures behind a finding's pictures."""
        key = finding.formula, finding.subject.key
        if key not in self._breakdowns:
            wanted = list(map(label, finding.subject.key))  # a saved date comes back as text
            asked = [it for it in self.problem.questions if list(map(label, it.key)) == wanted]
            worked = break_down(finding, self.problem, asked[0]) if asked else None
            true = worked and sum(cell.rows for cell in worked.tallies.values() if cell.true)
            if worked is None or true != finding.n_true:
                raise CorrvizError("The table has changed since it was searched. Search it again.")
            self._breakdowns[key] = worked
        return self._breakdowns[key]
