"""Give the findings of a sample the figures of all rows."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from corrviz.bits import Mask
from corrviz.cells.text import quote
from corrviz.discovery.breakdown import break_down
from corrviz.discovery.class_search import bonferroni
from corrviz.discovery.coverage import items_of
from corrviz.discovery.flagging import with_catches
from corrviz.discovery.measure import OwnTests, apart_from_blanks, finding_of, measure
from corrviz.discovery.monitor import StopToken
from corrviz.discovery.problem import Problem
from corrviz.discovery.stand_ins import find_stand_ins
from corrviz.encoding import Encoder
from corrviz.errors import Mention, Message
from corrviz.export.lazy import Untranslatable
from corrviz.formula import Condition, Formula
from corrviz.lazy import Stopped
from corrviz.questions import Question
from corrviz.questions.asking import Study
from corrviz.questions.roles import DRAWN
from corrviz.record import Analysis, Breakdown, Finding, Subject
from corrviz.record.breakdown import Rate
from corrviz.record.gains import Gains
from corrviz.record.kinds import Excess, Label, Layer, Step
from corrviz.record.subject import label
from corrviz.sampled.cells import FEW_CELLS, Cells, Counter, Rule, rules_of
from corrviz.sampled.draw import Sample, changed

Figures = TypeVar("Figures", Finding, Rate)

_COUNTED = "support", "n_true", "n_false", "rate_true", "rate_false"
_MOST_ANSWERS = 240  # in one query


class Census:
    """Measures a sample's findings on all rows, and keeps the cells for their pictures."""

    def __init__(self, sample: Sample, stop: StopToken) -> None:
        self._sample, self._stop, self._deadline = sample, stop, stop.deadline
        self._shortfall: str | None = None  # why all figures are estimates, if they are
        self._by_sample: str | None = None  # why the tests are of the sample, if they are
        self._cells: dict[Formula, Cells] = {}
        self._uncounted: list[str] = []  # findings whose pictures are estimates
        self._originals: dict[object, Finding] = {}
        self._breakdowns: dict[object, Breakdown] = {}
        self._gains: Gains | None = None
        self._stopped = False

    def recount(
        self,
        findings: Sequence[Finding],
        study: Study,
        encoder: Encoder,
        tests: OwnTests,
        n_formulas: int = 1,
    ) -> tuple[Finding, ...]:
        """Return the findings of a study of the sample, with the figures of all rows."""
        self._stop.deadline = self._deadline  # the search may have had an earlier one
        self._study, self._encoder = study, encoder
        self._counter = counter = Counter(self._sample, study, encoder)
        shown = [replace(it, formula=encoder.as_printed(it.formula)) for it in findings]
        wanted = {it.formula: self._rules_behind(it) for it in shown}
        counter.read(rule for rules in wanted.values() for rule in rules)
        # A long XOR, say, has as many combinations of answers as there are rows.
        simple = {it for it in wanted if counter.expected(wanted[it]) <= FEW_CELLS}
        wanted = {it: rules if it in simple else [it] for it, rules in wanted.items()}
        together = [[*wanted]] if study.options.capacity else []
        queries = self._in_few_queries([*together, *wanted.values()])
        try:
            counted = list(counter.count(queries))
            self._by_sample = self._reason_for_sample(counted[0], findings)
            self._uncounted = [it.name for it in shown if it.formula not in simple]
        except (Stopped, Untranslatable) as error:
            counted = list(map(counter.estimate, queries))
            self._stopped = isinstance(error, Stopped)
            self._by_sample = self._shortfall = "" if self._stopped else f"{error} "
        self._first = counted[0]
        for formula, rules in wanted.items():
            self._cells[formula] = next(it for it in counted if it.answers.names.keys() >= {*rules})
        recounted = []
        for finding, printed in zip(findings, shown, strict=True):
            test = tests.get((finding.formula, finding.subject.key))
            recounted.append(self._recounted(printed, test, n_formulas))
            self._originals[printed.formula, finding.subject.key] = printed
        flags = [replace(it, encoder=self._first.answers) for it in recounted]
        caught, self._gains = with_catches(flags, self._first.study)
        return tuple(replace(it, encoder=encoder) for it in caught)

    @property
    def listed(self) -> Mapping[str, pd.Series]:
        """All the different cells of the columns of text that the engine listed."""
        return self._counter.listed

    def mark(self, analysis: Analysis) -> Analysis:
        """Return the analysis of the sample as one of all rows, which says what is of which."""
        study, n_drawn = self._first.study, len(self._study.table)
        warnings, notes = [*study.row_warnings, *analysis.warnings], list(analysis.notes)
        if self._shortfall is None:
            notes.insert(0, Message(self._note(analysis, n_drawn)))
        else:
            cause = self._shortfall or "The engine was stopped before it had counted all rows. "
            warnings.append(f"{cause}So all figures are estimates from {n_drawn:,} weighted rows.")
        move, first = analysis.move, self._question(study, analysis.subjects[0].key)
        if move is not None:
            whole = first.details(np.ones(len(first.values), bool))
            move = move._replace(before=whole["before"], after=whole["after"])
        capacity, gains = analysis.options.capacity, self._gains
        if analysis.searched and capacity and gains and gains.support > capacity:
            over = f"On all rows the rules flag {gains.support:.2%}, a little over the "
            warnings.append(Message(over, Mention("capacity"), "."))
        return replace(
            analysis,
            n_rows=first.n_rows,
            sampled=min(n_drawn, first.n_rows),
            subjects=tuple(map(self._subject, analysis.subjects)),
            warnings=list(map(Message, warnings)),
            notes=list(map(Message, notes)),
            move=move,
            gains=analysis.gains if analysis.searched else gains,
            exact=False,
            proof=f"On the sample: {analysis.proof}" if analysis.searched else analysis.proof,
            stopped=analysis.stopped or self._stopped,
        )

    def breakdown(self, finding: Finding) -> Breakdown:
        """Return the figures behind a finding's pictures."""
        key = finding.formula, finding.subject.key
        if key not in self._breakdowns:
            self._breakdowns[key] = self._break_down(
                replace(self._originals[key], decided=finding.decided)
            )
        return self._breakdowns[key]

    def _break_down(self, finding: Finding) -> Breakdown:
        cells, study = self._in_detail(finding), self._study
        question = self._question(cells.study, finding.subject.key)
        counted = break_down(replace(finding, encoder=cells.answers), cells.study, question)
        own = self._question(study, finding.subject.key)
        if not isinstance(study, Problem):
            study = self._study = Problem.of(study)
        repeats, parts = study.table[DRAWN].to_numpy(), list(counted.parts)
        conditions = Formula("or", items_of(finding.formula)).conditions
        truths = dict(zip(conditions, self._encoder.evaluate(conditions, study.table), strict=True))
        for at, part in enumerate(parts):
            if isinstance(rule := part.rule, Condition):
                others = find_stand_ins(study.encoded, rule, truths[rule], repeats, conditions)
                parts[at] = part._replace(stand_ins=others)
        pictures = own.pictures(self._encoder.truth(finding.formula, study.table))
        counted = replace(counted, parts=tuple(parts), curves=pictures.get("curves", ()))
        if not cells.has_values:
            counted = replace(counted, boxes=pictures.get("boxes", ()))
        if self._by_sample is not None and counted.arms:
            arms = zip(counted.arms, pictures["arms"], strict=True)
            counted = replace(counted, arms=tuple(tuple(map(_spanning, *arm)) for arm in arms))
        if self._is_modelled or finding.subject.ratio:
            scored = break_down(finding, Study(**study.parts()), own)
            groups = {
                name: tuple(
                    mine._replace(score=theirs.score)
                    for mine, theirs in zip(
                        getattr(counted, name), getattr(scored, name), strict=True
                    )
                )
                for name in ("alone", "without")
            }
            counted = replace(
                counted, whole=scored.whole, alone=groups["alone"], without=groups["without"]
            )
        return counted

    def _rules_behind(self, finding: Finding) -> list[Rule]:
        """Return the rules whose answers give all of a finding's figures and pictures."""
        names = [it.label for it in finding.steps] + [it.label for it in finding.layers]
        bands = [self._encoder.as_printed(it.rule) for it in names if isinstance(it, Label)]
        parts = Formula("or", (finding.formula, *items_of(finding.formula), *bands))
        return rules_of(parts.conditions)

    def _in_few_queries(self, wanted: list[list[Any]]) -> list[list[Rule]]:
        """Put lists of rules together, as far as their cells stay few. Usually all go into one."""
        queries: list[list[Rule]] = [[]]
        for rules in wanted:
            self._counter.read(rules)
            for query in queries[-3:]:
                both = list(dict.fromkeys([*query, *rules]))
                fits = len(both) <= _MOST_ANSWERS and self._counter.expected(both) <= FEW_CELLS
                if fits or not query:
                    query[:] = both
                    break
            else:
                queries.append(list(rules))
        return queries

    @property
    def _is_modelled(self) -> bool:
        """Whether the effects take a model of each row, which no cell can stand in for."""
        options = self._study.options
        return bool(options.adjust_for) or (options.duration, options.compare) != (None, None)

    def _reason_for_sample(self, cells: Cells, findings: Sequence[Finding]) -> str | None:
        """Say why tests cannot be made of counts and sums, if they cannot."""
        study = self._study
        if self._is_modelled:
            return "they take a model"
        if study.questions[0].groups is not None:
            return "they allow for groups"
        if not self._counter.are_exact(cells):
            return "they take each row's own weight or exposure"
        # Days may differ by too little to show in the sample, and still sway a test of all rows.
        readers = self._encoder.readers.values() if study.options.groups is None else ()
        dated = {
            it.sources[0]: it for it in readers if it.derivation in ("weekday", "hour", "month")
        }
        for name, reader in dated.items() if findings else ():
            if self._counter.days_differ(reader):
                return f"the days of {name!r} may differ, which all rows would take for a pattern"
        return None

    def _recounted(
        self, finding: Finding, test: Callable[[float], float] | None, n_formulas: int
    ) -> Finding:
        cells = self._cells[finding.formula]
        question, options = self._question(cells.study, finding.subject.key), self._study.options
        truth = cells.answers.truth(finding.formula, cells.study.table)
        pick = measure(finding.formula, truth, question, options.score)
        subject = self._subject(finding.subject)
        counted = finding_of(finding.name, pick, question, subject, self._encoder)
        whole = self._merged(finding, counted, cells)
        if self._by_sample is None and not finding.hidden_by:
            if test is not None:
                whole = replace(whole, p_adjusted=test(pick.log_p))
            elif options.selects.stands_alone:  # its own effect must hold too
                agrees = counted.effect * finding.effect > 0
                own = bonferroni(pick.log_p) if agrees else 1.0
                whole = replace(whole, p_adjusted=max(finding.p_adjusted, own))
        detail = self._in_detail(finding)
        question = self._question(detail.study, finding.subject.key)
        [apart] = apart_from_blanks(
            [replace(whole, decided=None)], detail.study, detail.answers, n_formulas
        )
        decided = apart.decided
        if decided and (self._by_sample is not None or detail is not cells):
            decided = finding.decided and self._merged(finding.decided, decided, cells, False)
        return replace(
            whole,
            proven=False,
            decided=decided and replace(decided, encoder=self._encoder),
            steps=self._steps(finding, detail, question),
            layers=self._layers(finding, detail, question),
            excess=finding.excess and _excess(finding, detail, question, self._is_modelled),
        )

    def _merged(
        self, sampled: Finding, counted: Finding, cells: Cells, exact: bool = True
    ) -> Finding:
        """Return a finding of the sample with each figure that the cells know better."""
        names, details = [*_COUNTED, "subject"], sampled.details
        has_effect = not (self._is_modelled or sampled.hidden_by)
        names += ["lift", "recall"] * (not self._is_modelled)
        # With an exposure, the scores take the spread of each row's own rate.
        names += ["score", "phi"] * (not self._is_modelled and not sampled.subject.ratio)
        names += ["effect", "effect_low", "effect_high"] * has_effect
        names += ["rate_true_interval", "rate_false_interval"]
        if sampled.subject.periods or not self._is_modelled:
            details = (details if sampled.subject.periods else {}) | counted.details
        if not cells.has_values and sampled.subject.is_plain:  # quantiles are no sums
            details = details if sampled.subject.ratio else sampled.details
        merged = replace(sampled, **{name: getattr(counted, name) for name in names})
        if self._by_sample is not None or not exact:
            merged, details = _with_intervals_of(sampled, merged, details)
        sentence = self._question(self._study, sampled.subject.key).sentence(details)
        return replace(merged, details=details, sentence=sentence)

    def _in_detail(self, finding: Finding) -> Cells:
        """Return cells that answer each of a finding's conditions, and not only the whole."""
        cells, rules = self._cells[finding.formula], self._rules_behind(finding)
        return cells if cells.answers.names.keys() >= {*rules} else self._counter.estimate(rules)

    def _bands(self, labels: list[str], cells: Cells) -> list[Mask]:
        """Return each label's cells, and last those that are left over."""
        table, rest = cells.study.table, np.ones(len(cells.study.table), bool)
        bands = {}
        for at, name in enumerate(labels):
            if isinstance(name, Label):
                bands[at] = cells.answers.truth(self._encoder.as_printed(name.rule), table)
                rest &= ~bands[at]
        return [
            *(bands.get(at, rest) for at in range(len(labels))),
            rest & (len(bands) == len(labels)),
        ]

    def _steps(self, finding: Finding, cells: Cells, question: Question) -> tuple[Step, ...]:
        if not finding.steps:
            return ()
        # All rows may have a category or a blank that the sample lacks.
        other = Step(f"any other {finding.formula.variables[0]}", 0, math.nan, math.nan)
        bands = self._bands([it.label for it in finding.steps], cells)
        return tuple(
            Step(step.label, *question.rows_and_rate(rows), step.adjusted)
            for step, rows in zip((*finding.steps, other), bands, strict=True)
            if rows.any()
        )

    def _layers(self, finding: Finding, cells: Cells, question: Question) -> tuple[Layer, ...]:
        truth = cells.answers.truth(finding.formula, cells.study.table)
        bands = self._bands([it.label for it in finding.layers], cells)
        return tuple(
            Layer(
                it.label,
                *question.rows_and_rate(rows & truth),
                *question.rows_and_rate(rows & ~truth),
            )
            for it, rows in zip(finding.layers, bands, strict=False)
        )

    def _subject(self, subject: Subject) -> Subject:
        question = self._question(self._first.study, subject.key)
        is_weighted = self._study.options.weights is not None and question.subject.is_weighted
        return replace(subject, overall=question.overall, is_weighted=is_weighted)

    def _question(self, study: Study, key: tuple[Any, Any]) -> Question:
        """Return the question of this class and arm, whichever row its spelling was taken from."""
        for question in study.questions:
            if [label(it).strip() for it in question.key] == [label(it).strip() for it in key]:
                return question
        raise changed()

    def _note(self, analysis: Analysis, n_drawn: int) -> str:
        how = ", in whole groups," * self._sample.is_of_groups
        said = f"A random sample of {n_drawn:,} rows{how} that favours any rare class was "
        said += "searched. " if analysis.searched else "read to learn how the columns are spelt. "
        exact = "Rates, row counts and tests" if self._by_sample is None else "Rates and row counts"
        said += f"{exact} are of all {self._first.study.questions[0].n_rows:,} rows."
        options, others = analysis.options, []
        if self._by_sample is not None:
            what = "Effects, tests" if self._is_modelled else "Tests"
            said += f" {what} and intervals are of the weighted sample, as {self._by_sample}."
        is_beside = options.selects.tests_beside_others
        for applies, what in (
            (
                analysis.searched and is_beside and len(analysis) > 1,
                "the test of what each later finding adds",
            ),
            (
                any(it.hidden_by or it.excess or it.steps for it in analysis),
                "what allows for other columns",
            ),
            (analysis.searched and is_beside, "where the list ends"),
            (options.exposure is not None, "the scores"),
            (not self._first.has_values, "quantiles"),
            (options.capacity and analysis.searched, "the cross-validation"),
            (options.permutations, "the shuffles"),
            (options.bootstrap, "the resamples"),
            (options.holdout, "the rows kept aside"),
            (self._uncounted, f"the pictures of {quote(self._uncounted)}"),
            (True, "stand-ins and remarks on columns"),
        ):
            others += [what] * bool(applies)
        return f"{said} These are of the sample: {'; '.join(others)}."


def _excess(finding: Finding, cells: Cells, question: Question, is_modelled: bool) -> Excess:
    """Return a combination's excess with its cells' rows and rates. What is expected stays."""
    assert finding.excess
    table, formula = cells.study.table, finding.formula
    truths, truth = (
        cells.answers.evaluate(formula.conditions, table),
        cells.answers.truth(formula, table),
    )
    observed, counted = question.scales()[0].observed(), []
    for cell in finding.excess.cells:
        rows = (truths.sum(axis=0) == cell.n_met) & (truth == cell.true)
        if cell.answers:
            rows &= (np.array(cell.answers) == truths.T).all(axis=1)
        is_own = rows.any() and not is_modelled
        rate = np.average(observed[rows], weights=question.weight[rows]) if is_own else cell.rate
        counted.append(cell._replace(rows=question.rows_and_rate(rows)[0], rate=float(rate)))
    return finding.excess._replace(cells=tuple(counted))


def _with_intervals_of(
    sampled: Finding, merged: Finding, details: dict[str, float]
) -> tuple[Finding, dict[str, float]]:
    """Give the figures of all rows the sample's intervals, widened if need be to hold them."""
    low, high = _span(merged.effect, sampled.effect_low, sampled.effect_high)
    merged = replace(
        merged,
        effect_low=low,
        effect_high=high,
        rate_true_interval=_span(merged.rate_true, *sampled.rate_true_interval),
        rate_false_interval=_span(merged.rate_false, *sampled.rate_false_interval),
    )
    details = dict(details)
    for name in [it for it in details if f"{it}_low" in sampled.details]:
        ends = f"{name}_low", f"{name}_high"
        details |= zip(
            ends, _span(details[name], *map(sampled.details.__getitem__, ends)), strict=True
        )
    return merged, details


def _spanning(counted: Rate, sampled: Rate) -> Rate:
    return Rate(counted.rows, counted.rate, *_span(counted.rate, sampled.low, sampled.high))


def _span(value: float, low: float, high: float) -> tuple[float, float]:
    return min(low, value), max(high, value)  # an end that is unknown stays so
