"""From questions and formulas to the record's values. Searches and assessments share this."""

import json
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Protocol

import numpy as np

from corrviz.bits import Mask, truth_of
from corrviz.discovery.class_search import AdjustP, Pick, bonferroni
from corrviz.discovery.size import size_of
from corrviz.encoding import Encoder
from corrviz.encoding.blanks import blank_cells, undecided
from corrviz.errors import Message
from corrviz.formula import Formula
from corrviz.options import DECLARED, Options
from corrviz.options.domains import BY_ROW, Domain
from corrviz.questions import Question
from corrviz.questions.asking import Study
from corrviz.record import Analysis, Finding, Subject
from corrviz.statistics.scores import Score

_TRIFLE = 0.02  # blanks that touch a smaller share of the rows and of the effect go unmentioned

# By formula and subject, for each finding whose `p_adjusted` tests just its own effect: the way
# from that test's log p-value to it.
OwnTests = dict[tuple[Formula, Any], Callable[[float], float]]


class Recount(Protocol):
    """Gives findings on a sample, each one of `n_formulas`, the figures of all rows."""

    def __call__(
        self,
        findings: Sequence[Finding],
        study: Study,
        encoder: Encoder,
        tests: OwnTests,
        n_formulas: int = 1,
    ) -> tuple[Finding, ...]: ...


def corrected(adjust_p: AdjustP, price: float) -> Callable[[float], float]:
    """Return the way from a log p-value to `p_adjusted`, given the log of the number of choices."""
    return lambda log_p: adjust_p(log_p + price)


def analysis_of(
    study: Study, warnings: Iterable[str], notes: Iterable[str], **fields: Any
) -> Analysis:
    """Return an analysis of `study` with these remarks and further fields."""
    return Analysis(
        options=Options(**_literals(vars(study.options))),
        n_rows=study.questions[0].n_rows,
        sampled=study.questions[0].n_rows,
        warnings=list(map(Message, warnings)),
        notes=list(map(Message, notes)),
        **fields,
    )


def _literals(options: dict[str, Any]) -> dict[str, Any]:
    """Return options as plain values, with `BY_ROW` in place of a value for each row."""
    literals = {name: DECLARED[name].domain.literal(value) for name, value in options.items()}
    # A column's label, such as the number 3, is matched as text.
    labels = (name for name, it in literals.items() if it == BY_ROW and not np.ndim(options[name]))
    return literals | {name: str(options[name]) for name in labels}


def subjects_of(study: Study) -> tuple[Subject, ...]:
    """Describe each of a study's questions."""
    by_row = {name: it for name, it in _literals(vars(study.options)).items() if it == BY_ROW}
    asked = json.loads(json.dumps(_literals(study.asked) | by_row))  # as a file gives it back
    literal = Domain().literal
    return tuple(
        replace(
            each.subject,
            asked={
                "target": study.target,
                "class": literal(each.positive),
                "arm": literal(each.arm),
                "options": asked,
            },
        )
        for each in study.questions
    )


def finding_of(
    name: str, pick: Pick, question: Question, subject: Subject, encoder: Encoder, **more: Any
) -> Finding:
    """Return a pick as a finding; `more` holds further fields, or other values for these."""
    more.setdefault("p_adjusted", bonferroni(pick.log_p))
    return Finding(
        name=name,
        formula=pick.formula,
        positive=subject.positive,
        arm=subject.arm,
        proven=pick.proven,
        sentence=question.sentence(pick.size.details),
        subject=subject,
        encoder=encoder,
        **pick.measures._asdict() | pick.size._asdict() | pick.account._asdict() | more,
    )


def measure(
    formula: Formula, truth: Mask, question: Question, score: Score, n_formulas: int = 1
) -> Pick:
    """Measure and test a formula that is one of so many."""
    measures = question.measure(truth, score)
    log_p = question.test().log_p(truth) + math.log(n_formulas)
    return Pick(formula, measures, size_of(question, truth, measures), log_p)


def apart_from_blanks(
    findings: Sequence[Finding], study: Study, encoder: Encoder, n_formulas: int = 1
) -> Iterator[Finding]:
    """Yield the findings, each with its figures on the rows that blanks do not leave open."""
    blanks = blank_cells([finding.formula for finding in findings], encoder, study.table)
    questions = {question.key: question for question in study.questions}
    for finding in findings:
        formula = finding.formula
        if not (finding.hidden_by or blanks.keys().isdisjoint(formula.variables)):
            truths = encoder.evaluate(formula.conditions, study.table)
            rows = np.flatnonzero(~undecided(formula, truths, blanks))
            truth = truth_of(formula, truths)[rows]
            # With one side left, the formula only asks whether cells are blank, as of a tick box.
            if len(rows) < len(study.table) and truth.any() and not truth.all():
                question = questions[finding.subject.key].take(rows)
                pick = measure(formula, truth, question, study.options.score, n_formulas)
                decided = finding_of(finding.name, pick, question, finding.subject, encoder)
                is_few = question.n_rows > (1 - _TRIFLE) * (finding.n_true + finding.n_false)
                if not (is_few and math.isclose(decided.effect, finding.effect, rel_tol=_TRIFLE)):
                    finding = replace(finding, decided=decided)
        yield finding
