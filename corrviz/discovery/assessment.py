"""The figures of formulas that are given, with no search."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import chain
from typing import Any

import pandas as pd

from corrviz.cells.facts import facts_of
from corrviz.cells.missing import as_codes
from corrviz.discovery import hidden
from corrviz.discovery.class_search import bonferroni
from corrviz.discovery.contributions import with_contributions
from corrviz.discovery.expectations import with_expectations
from corrviz.discovery.flagging import with_catches
from corrviz.discovery.measure import (
    Recount,
    analysis_of,
    apart_from_blanks,
    corrected,
    finding_of,
    measure,
    subjects_of,
)
from corrviz.discovery.problem import Problem
from corrviz.discovery.same_question import ask_again, hiding_columns, options_again, segment_of
from corrviz.discovery.within import Segment
from corrviz.encoding import Encoder, bind
from corrviz.errors import CorrvizError
from corrviz.export.features import FeatureSet
from corrviz.formula import Condition, Formula, as_formula
from corrviz.options import Options
from corrviz.questions.asking import Study
from corrviz.record import Analysis, Finding
from corrviz.record.analysis import features_of
from corrviz.record.subject import label
from corrviz.statistics.blas import one_blas_thread

_RULE = Condition, Formula
_NO_SEARCH = "These formulas were given, not searched for."
_SAME_ROWS = (
    "The p-values allow only for the number of formulas given. Formulas that were found or tuned "
    "on these same rows look better here than they are: check them on new rows."
)


def planned(
    columns: list[str], target: Any, formulas: Any, options: dict[str, Any]
) -> tuple[Options, Segment | None, list[Any]]:
    """Return what an assessment of a table will ask, of which rows, and about which rules."""
    known, rules, _ = _given(formulas)
    return options_again(columns, target, known, options)[0], segment_of(known), [*rules.values()]


@one_blas_thread()
def run_assessment(
    table: pd.DataFrame,
    target: Any,
    formulas: Any,
    options: dict[str, Any],
    recount: Recount | None = None,
) -> tuple[Analysis, Study]:
    """Return the analysis, and the rows that its figures are of."""
    known, rules, before = _given(formulas)
    own = [rule for name, rule in rules.items() if name not in known.formulas]
    named = [name for it in own if isinstance(it, _RULE) for name in as_formula(it).columns]
    hiding = hiding_columns(known)
    study, places = ask_again(
        table, target, known, options, [*known.columns, *named, *chain(*hiding.values())]
    )
    features = _features(known, rules, study)
    if taken := [name for name in features.columns if name in study.not_inputs]:
        raise CorrvizError(f"A formula uses the column {taken[0]!r}, which is not an input here.")

    study = with_expectations(study)
    subjects, encoder = subjects_of(study), features.encoder
    segment = segment_of(known)
    asked = [
        (name, formula if segment is None else segment.without(formula), at)
        for at in range(len(subjects))
        for name, formula in features.formulas.items()
        if at in places.get(name, [at])
    ]
    if subjects[0].periods:  # the two causes make one list
        order = {name: place for place, name in enumerate(features.formulas)}
        asked.sort(key=lambda each: order[each[0]])
    findings = []
    for name, formula, at in asked:
        question, subject = study.questions[at], subjects[at]
        truth = encoder.truth(formula, study.table)
        pick = measure(formula, truth, question, study.options.score, len(asked))
        if name in hiding and name in places:
            pick = hidden.measured_again(pick, study, question, hiding[name], truth, len(asked))
        earlier = before.get(name) if name in places else None
        is_comparable = earlier and earlier.subject.effect_name == subject.effect_name
        was = earlier.effect if earlier and is_comparable else None
        if len(places.get(name, subjects)) > 1:
            varied = (i for i in (0, 1) if len({each.key[i] for each in subjects}) > 1)
            name = f"{name} ({', '.join(label(subject.key[i]) for i in varied)})"
        findings.append(finding_of(name, pick, question, subject, encoder, before=was))

    settled = set() if own else set(facts_of(table).doubts) - set(encoder.file_doubts(table))
    warnings = [doubt for doubt in study.row_warnings if doubt not in settled]
    if lost := [name for name, at in places.items() if not at]:
        warnings.append(f"Not checked, as this table lacks its class or arm: {', '.join(lost)}.")
    findings = [*apart_from_blanks(findings, study, encoder, len(asked))]
    if recount:
        test = corrected(bonferroni, math.log(len(asked) or 1))
        tests = {(it.formula, it.subject.key): test for it in findings}
        findings = [*recount(findings, study, encoder, tests, len(asked))]
    whole, move = with_contributions([*map(_credited, findings)], study, searched=False)
    whole, gains = (whole, None) if recount else with_catches(whole, study)
    analysis = analysis_of(
        study,
        warnings + features.check(study.table),
        [*study.row_notes, _SAME_ROWS],
        findings=whole,
        move=move,
        gains=gains,
        subjects=subjects,
        encoder=encoder,
        proof=_NO_SEARCH,
        searched=False,
    )
    return analysis if segment is None else segment.mark(analysis), study


def _given(formulas: Any) -> tuple[FeatureSet, dict[str, Any], dict[str, Finding]]:
    known, rules, before = _sorted_out(formulas)
    if not rules:
        raise CorrvizError("There are no formulas to assess. Give at least one.")
    return known, rules, before


def _sorted_out(formulas: Any) -> tuple[FeatureSet, dict[str, Any], dict[str, Finding]]:
    """Return the formulas that remember a search, all of them by name, and any findings."""
    if isinstance(formulas, FeatureSet):
        return formulas, formulas.formulas, {}
    if isinstance(formulas, Analysis):
        features, names = formulas.features, formulas.choices.names
        return features, features.formulas, {names.get(it.name, it.name): it for it in formulas}
    if isinstance(formulas, Mapping):
        listed = list(formulas.items())
    else:
        is_one = isinstance(formulas, Formula | str) or not isinstance(formulas, Iterable)
        listed = [
            (rule.name if isinstance(rule, Finding) else f"rule_{number}", rule)
            for number, rule in enumerate([formulas] if is_one else formulas, 1)
        ]
    findings = [replace(it, name=name) for name, it in listed if isinstance(it, Finding)]
    return features_of(findings, {}, Encoder()), dict(listed), {it.name: it for it in findings}


def _features(known: FeatureSet, rules: dict[str, Any], study: Study) -> FeatureSet:
    """Return all the formulas, with columns read as in their search and with any further codes."""
    readers, formulas = dict(known.encoder.readers), known.formulas
    codes = study.options.missing_codes or {}
    for column, kind in {c.column: c.kind for f in formulas.values() for c in f.conditions}.items():
        if column in codes:
            reader = known.encoder.reader(column, kind)
            all_codes = dict.fromkeys((*reader.missing_codes, *as_codes(codes[column])))
            readers[column] = replace(reader, missing_codes=tuple(all_codes))
    if len(formulas) == len(rules):
        return FeatureSet(formulas, encoder=Encoder(readers.values()))
    fresh = Problem.of(study).encoded.encoder
    bound = {
        name: formulas[name] if name in formulas else bind(rules[name], fresh) for name in rules
    }
    return FeatureSet.from_formulas(bound, Encoder((fresh.readers | readers).values()))


def _credited(finding: Finding) -> Finding:
    """Let a rule claim only what also holds on the rows that it decides."""
    if (decided := finding.decided) is None:
        return finding
    p = max(finding.p_adjusted, decided.p_adjusted if decided.effect * finding.effect > 0 else 1.0)
    credited = replace(finding, p_adjusted=p)
    # Fewer rows alone can cost significance; the blanks are to blame if the effect itself shrinks.
    shrinks = not decided.effect_low <= finding.effect <= decided.effect_high
    return replace(
        credited, about_blanks=finding.significant and not credited.significant and shrinks
    )
