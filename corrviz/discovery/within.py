"""Look inside a rule or a finding: ask the question of only the rows where it holds."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from corrviz.discovery.problem import Problem, Stop
from corrviz.encoding import Encoder
from corrviz.errors import AmbiguityError, CorrvizError, Mention, Message
from corrviz.formula import Formula, as_formula
from corrviz.formula.tree import join
from corrviz.options import Options
from corrviz.questions.asking import Study, ask
from corrviz.record import Analysis


@dataclass(frozen=True)
class Segment:
    """The rows where a formula holds. `encoder` reads columns as on the whole table."""

    formula: Formula
    encoder: Encoder

    def ask(
        self,
        table: pd.DataFrame,
        target: Any,
        options: Options,
        inputs: Collection[str] = (),
        stop: Stop = None,
    ) -> Study:
        """Put the questions about these rows of a table."""
        rows = self.encoder.truth(self.formula, table)
        if not rows.any():
            fault = f" leaves no row: {self.formula} is never true in this table."
            raise CorrvizError(Message(Mention("within"), fault))
        try:
            study = ask(table, target, options, inputs, among=rows, stop=stop)
        except AmbiguityError:
            raise
        except CorrvizError as error:
            where = f"On the {rows.sum():,} rows where {self.formula}: "
            raise CorrvizError(Message(where, error.args[0])) from None
        # It is no news that a column of the rule is constant where the rule holds.
        columns = {str(name): study.table[name] for name in study.table}
        own = (name for name in self.formula.columns if name in columns)
        fixed = [name for name in own if columns[name].astype(str).nunique(dropna=False) == 1]
        return replace(study, left_out=(*study.left_out, *fixed))

    def prepare(self, table: pd.DataFrame, target: Any, options: Options, stop: Stop) -> Problem:
        """Put the questions, and encode these rows."""
        return Problem.of(self.ask(table, target, options, stop=stop), stop, self.encoder)

    def without(self, feature: Formula) -> Formula:
        """Return the finding of which `Finding.feature` is this one."""
        rule = join("and", self.formula).parts
        if feature.type != "and" or feature.parts[: len(rule)] != rule:
            return feature
        rest = feature.parts[len(rule) :]
        return as_formula(rest[0]) if len(rest) == 1 else Formula("and", rest)

    def mark(self, analysis: Analysis) -> Analysis:
        """Return an analysis of these rows as one that knows them for a part of the table."""
        encoder = Encoder((self.encoder.readers | analysis.encoder.readers).values())
        subjects = {it.key: replace(it, within=self.formula) for it in analysis.subjects}
        findings = (
            replace(finding, subject=subjects[finding.subject.key], encoder=encoder)
            for finding in analysis
        )
        return replace(
            analysis, findings=tuple(findings), subjects=(*subjects.values(),), encoder=encoder
        )
