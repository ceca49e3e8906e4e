"""One search, from a table and a target to its analysis."""

from dataclasses import replace
from typing import Any

import pandas as pd

from corrviz.discovery import caveats, flagging, resampling
from corrviz.discovery.class_search import AdjustP, bonferroni
from corrviz.discovery.contributions import with_contributions
from corrviz.discovery.expectations import with_expectations
from corrviz.discovery.fragments import suggestions
from corrviz.discovery.measure import (
    OwnTests,
    Recount,
    analysis_of,
    apart_from_blanks,
    corrected,
    finding_of,
    subjects_of,
)
from corrviz.discovery.monitor import Monitor
from corrviz.discovery.problem import Problem, prepare
from corrviz.discovery.procedure import Listings, carry_on, search_classes
from corrviz.discovery.proof import proof
from corrviz.discovery.segments import explaining
from corrviz.discovery.tracing import Recorder
from corrviz.discovery.within import Segment
from corrviz.options import Options
from corrviz.questions.asking import Study
from corrviz.record import Analysis, Finding, Subject
from corrviz.record.analysis import LEADING
from corrviz.search.warming import compile_ahead
from corrviz.selection.warming import warm_up
from corrviz.statistics.blas import one_blas_thread

FEWEST_SHUFFLES = 19  # with fewer, nothing can be seen to happen only one time in twenty


@one_blas_thread()
def run_search(
    table: pd.DataFrame,
    target: Any,
    options: Options,
    monitor: Monitor,
    segment: Segment | None = None,
    recount: Recount | None = None,
) -> tuple[Analysis, Problem]:
    """Return the analysis of a table or of a `segment` of it, and the rows that were searched."""
    if options.engine != "paper":
        compile_ahead(options.types, options.n_jobs, *[warm_up] * options.selects.stands_alone)
    put = prepare if segment is None else segment.prepare
    problem, kept = put(table, target, options, stop=monitor.tick), None
    is_encoded = not problem.encoded.stopped
    if options.holdout:
        problem, kept = resampling.split(problem, monitor.stop)
    monitor.recorder = recorder = Recorder(problem.questions)
    listings = search_classes(problem, monitor)
    problem = next(iter(listings)).problem  # with whatever the search has fitted
    for search, listing in listings.items():
        if not search.question.is_fitted:
            listings[search] = replace(listing, picks=(), is_open=True)

    adjust_p: AdjustP = bonferroni
    n_shuffles, chance_level, resamples, shortfalls = 0, None, None, []
    if options.permutations:
        chance = resampling.shuffle(problem, listings, monitor)
        n_shuffles = len(chance.log_ps)
        shortfalls.append((n_shuffles, options.permutations, "shuffles"))
        if n_shuffles >= FEWEST_SHUFFLES:
            adjust_p, chance_level = chance.adjust_p, chance.level
            listings = carry_on(listings, adjust_p)
    if options.bootstrap:
        resamples = resampling.resample(problem, listings, monitor)
        shortfalls.append((len(resamples), options.bootstrap, "resamples"))

    subjects = subjects_of(problem)
    listings, kept = explaining(listings, adjust_p), kept and with_expectations(kept)
    findings = _findings(problem, subjects, listings, adjust_p, kept, resamples)
    findings, move = with_contributions(findings, problem, searched=True)
    findings, _ = flagging.with_catches(findings, problem)
    gains = flagging.cross_validate(problem, monitor) if findings else None
    unfinished = [f"Only {n:,} of {of:,} {what} were run." for n, of, what in shortfalls if n < of]
    if options.capacity and not gains and monitor.stop():
        unfinished.append("The cross-validation was not finished.")
    searched = not options.capacity and all(
        outcome.exact for each in listings.values() for outcome in each.outcomes
    )
    cut_short = any(listing.interrupted for listing in listings.values()) or not is_encoded
    stopped = cut_short or bool(unfinished)
    if stopped:
        unfinished.insert(0, f"{monitor.stop.cause}: these are the best findings so far.")
    if 0 < n_shuffles == options.permutations < FEWEST_SHUFFLES:
        unfinished.append(
            f"A chance level takes at least {FEWEST_SHUFFLES} shuffles, so there is none, and the "
            "p-values do not use the shuffles."
        )
    encoded = problem.encoded
    if recount:
        findings = recount(findings, problem, encoded.encoder, _own_tests(listings, adjust_p))
    # By reason, since a wide table may have thousands of columns for one.
    left_out: dict[str, list[str]] = {}
    for plan in encoded.columns:
        if plan.reason:
            left_out.setdefault(plan.reason, []).append(plan.name)
    counts = [listing.n_combinations for listing in listings.values()]
    analysis = analysis_of(
        problem,
        [*problem.warnings, *caveats.warnings(listings, findings), *unfinished],
        [*problem.notes, *caveats.endings(listings, findings), *suggestions(listings)],
        findings=findings,
        subjects=subjects,
        move=move,
        gains=gains,
        encoder=encoded.encoder,
        exact=searched and not cut_short,
        proof=proof(listings),
        nodes=monitor.nodes,
        stopped=stopped,
        conditions=encoded.conditions,
        n_conditions=len(encoded.conditions),
        n_columns=sum(not plan.reason for plan in encoded.columns),
        left_out=left_out,
        n_combinations=sum(filter(None, counts)) or (None if None in counts else 0),
        n_shuffles=n_shuffles,
        chance_level=chance_level,
        trace=recorder.trace(findings, monitor.nodes),
        steps=next(iter(listings.values())).steps,
    )
    return analysis if segment is None else segment.mark(analysis), problem


def _own_tests(listings: Listings, adjust_p: AdjustP) -> OwnTests:
    """Return the corrections of the findings that are not tested for what they add to others."""
    return {
        (pick.formula, search.question.key): corrected(
            adjust_p, search.price.of_formula(pick.formula)
        )
        for search, listing in listings.items()
        for pick in listing.picks[: 1 if search.options.selects.tests_beside_others else None]
    }


def _findings(
    problem: Problem,
    subjects: tuple[Subject, ...],
    listings: Listings,
    adjust_p: AdjustP,
    kept: Study | None,
    resamples: list[resampling.ColumnSets] | None,
) -> tuple[Finding, ...]:
    encoder = problem.encoded.encoder
    findings: list[Finding] = []
    n_findings = sum(len(listing.picks) for listing in listings.values())
    for index, (search, listing) in enumerate(listings.items()):
        question, own = search.question, []
        confirmed = kept and resampling.confirm(listing, encoder, kept, index, n_findings)
        for rank, pick in enumerate(listing.picks):
            more = {"p_adjusted": adjust_p(pick.log_p), **(confirmed[rank] if confirmed else {})}
            if resamples is not None:
                columns = pick.formula.columns
                more["stability"] = resampling.stability(question.key, columns, resamples)
            name = f"feature_{len(findings) + rank + 1}"
            own.append(finding_of(name, pick, question, subjects[index], encoder, **more))
        # Only where the encoding saw blanks, so that a full table is not read again.
        if any(encoder.readers[name].blanks for it in own[:LEADING] for name in it.formula.columns):
            own[:LEADING] = apart_from_blanks(own[:LEADING], problem, encoder)
        findings += own
    return tuple(findings)
