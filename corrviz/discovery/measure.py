"""From questions and formulas to the record's values. Searches and assessments share this."""

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from corrviz.bits import Mask, truth_of
from corrviz.discovery.blanks import blank_cells, undecided
from corrviz.discovery.class_search import Pick, bonferroni
from corrviz.discovery.problem import Problem
from corrviz.discovery.size import size_of
from corrviz.encoding import Encoder
from corrviz.errors import Message
from corrviz.formula import Formula
from corrviz.options import DECLARED, Options
from corrviz.options.domains import Domain
from corrviz.questions import Question
from corrviz.questions.survival import Survival
from corrviz.questions.treatment import Treatment
from corrviz.record import Analysis, Finding, Subject
from corrviz.record.subject import label, outcome
from corrviz.statistics.scores import Score

BY_ROW = "NAME_OF_COLUMN"  # stands for an option that was given as a value for each row
_TRIFLE = 0.02  # blanks that touch a smaller share of the rows and of the effect go unmentioned


def analysis_of(
    problem: Problem, warnings: Iterable[str], notes: Iterable[str], **fields: Any
) -> Analysis:
    """Return an analysis of `problem` with these remarks and further fields."""
    return Analysis(
        options=Options(**_literals(vars(problem.options))),
        n_rows=problem.questions[0].n_rows,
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


def subjects_of(problem: Problem) -> tuple[Subject, ...]:
    """Describe each of a problem's questions."""
    by_row = {name: it for name, it in _literals(vars(problem.options)).items() if it == BY_ROW}
    asked = json.loads(json.dumps(_literals(problem.asked) | by_row))  # as a file gives it back
    return tuple(_subject(problem, question, asked) for question in problem.questions)


def _subject(problem: Problem, question: Question, asked: dict[str, Any]) -> Subject:
    target, positive, literal = problem.target, question.positive, Domain().literal
    others = []
    if positive is not None:
        column = problem.table.iloc[:, list(map(str, problem.table.columns)).index(target)]
        others = column[question.values == 0].unique()
    named = f"{target} = {label(positive)}"
    subject = Subject(
        target=target,
        positive=positive,
        arm=question.arm,
        outcome=named if len(others) > 1 else outcome(target, positive),
        other=label(others[0]) if len(others) == 1 else f"not {label(positive)}",
        overall=question.overall,
        effect_name=question.effect_name,
        in_points=positive is not None,
        is_plain=question.is_plain,
        is_weighted=question.is_weighted,
        asked={
            "target": target,
            "class": literal(positive),
            "arm": literal(question.arm),
            "options": asked,
        },
    )
    if isinstance(question, Treatment):
        return replace(subject, arms=question.arms, sides="effect")
    if isinstance(question, Survival):
        time = asked["duration"]
        return replace(subject, outcome=named, time=time, ratio="hazard_ratio", in_points=False)
    if known := ", ".join(problem.options.adjust_for):
        return replace(subject, caveat=f"These are plain rates, before allowing for {known}.")
    return subject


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
        **pick.measures._asdict() | pick.size._asdict() | more,
    )


def measure(
    formula: Formula, truth: Mask, question: Question, score: Score, n_formulas: int = 1
) -> Pick:
    """Measure and test a formula that is one of so many."""
    measures = question.measure(truth, score)
    log_p = question.test().log_p(truth) + math.log(n_formulas)
    return Pick(formula, measures, size_of(question, truth, measures), log_p)


def apart_from_blanks(
    findings: Sequence[Finding], problem: Problem, encoder: Encoder, n_formulas: int = 1
) -> Iterator[Finding]:
    """Yield the findings, each with its figures on the rows that blanks do not leave open."""
    blanks = blank_cells([finding.formula for finding in findings], encoder, problem.table)
    questions = {question.key: question for question in problem.questions}
    for finding in findings:
        formula = finding.formula
        if not blanks.keys().isdisjoint(formula.columns):
            truths = encoder.evaluate(formula.conditions, problem.table)
            rows = np.flatnonzero(~undecided(formula, truths, blanks))
            truth = truth_of(formula, truths)[rows]
            # With one side left, the formula only asks whether cells are blank, as of a tick box.
            if len(rows) < len(problem.table) and truth.any() and not truth.all():
                question = questions[finding.subject.key].take(rows)
                pick = measure(formula, truth, question, problem.options.score, n_formulas)
                decided = finding_of(finding.name, pick, question, finding.subject, encoder)
                is_few = question.n_rows > (1 - _TRIFLE) * (finding.n_true + finding.n_false)
                if not (is_few and math.isclose(decided.effect, finding.effect, rel_tol=_TRIFLE)):
                    finding = replace(finding, decided=decided)
        yield finding
