"""`discover`: from a table and a target to ranked findings."""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from corrviz.discovery import caveats, resampling
from corrviz.discovery.class_search import AdjustP
from corrviz.discovery.fragments import suggestions
from corrviz.discovery.monitor import Monitor, StopToken
from corrviz.discovery.problem import Problem, prepare
from corrviz.discovery.procedure import Listings, bonferroni, carry_on, search_classes
from corrviz.discovery.proof import proof
from corrviz.discovery.result import Discovery, Finding, Progress
from corrviz.encoding import as_table
from corrviz.errors import CorrvizError
from corrviz.options import Options, takes

FEWEST_SHUFFLES = 19  # with fewer, nothing can be seen to happen only one time in twenty


@takes(Options.declared())
def discover(
    table: Any, target: Any, *, progress: Callable[[Progress], object] | None = None, **options: Any
) -> Discovery:
    """Find the OR, AND and XOR combinations of columns that correlate most with a target.

    Parameters
    ----------
    table
        The data: a pandas, polars or Arrow table.
    target
        The name of the column to explain.
    **options
    progress
        Called about ten times a second with an update, whose ``stop()`` ends the search.

    Returns
    -------
    Discovery
        The findings with their evidence, and their formulas as `features` to export.

    Examples
    --------
    >>> import pandas as pd
    >>> table = pd.DataFrame({"a": [0, 0, 1, 1] * 20, "b": [0, 1, 0, 1] * 20})
    >>> table["y"] = table.a ^ table.b
    >>> discover(table, "y").to_frame()[["formula", "score"]]
       formula  score
    0  a XOR b    1.0
    """
    checked = Options(**options)
    if progress is not None and not callable(progress):
        raise CorrvizError(f"progress must be a function or None, not {progress!r}.")
    return _discover(as_table(table), target, checked, progress)


def _discover(
    table: Any, target: Any, options: Options, progress: Callable[[Progress], object] | None
) -> Discovery:
    monitor = Monitor(StopToken(time.time() + (options.time_limit or math.inf)), progress)
    problem, kept = prepare(table, target, options, stop=monitor.tick), None
    # Shuffles and resamples run on other threads or machines, which only the token may reach.
    is_encoded = not problem.encoded.stopped
    problem = replace(problem, stop=monitor.stop)
    if options.holdout:
        problem, kept = resampling.split(problem)
    listings = search_classes(problem, monitor)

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

    findings = _findings(listings, adjust_p, kept, resamples)
    unfinished = [f"Only {n:,} of {of:,} {what} were run." for n, of, what in shortfalls if n < of]
    searched = all(outcome.exact for each in listings.values() for outcome in each.outcomes)
    cut_short = any(listing.interrupted for listing in listings.values()) or not is_encoded
    stopped = cut_short or bool(unfinished)
    if stopped:
        cause = "The time limit was reached" if monitor.stop.expired else "The search was stopped"
        unfinished.insert(0, f"{cause}: these are the best findings so far.")
    if 0 < n_shuffles == options.permutations < FEWEST_SHUFFLES:
        unfinished.append(
            f"A chance level takes at least {FEWEST_SHUFFLES} shuffles, so there is none, and the "
            "p-values do not use the shuffles."
        )
    return Discovery(
        findings=findings,
        exact=searched and not cut_short,
        proof=proof(listings),
        nodes=monitor.nodes,
        warnings=problem.warnings + caveats.warnings(listings, findings) + unfinished,
        notes=[*problem.notes, *caveats.endings(listings, findings), *suggestions(listings)],
        stopped=stopped,
        target=problem.target,
        options=options,
        rows=problem.rows,
        questions={each.positive: each for each in problem.questions},
        table=table,
        encoded=problem.encoded,
        n_shuffles=n_shuffles,
        chance_level=chance_level,
        steps=next(iter(listings.values())).steps,
    )


def _findings(
    listings: Listings,
    adjust_p: AdjustP,
    kept: Problem | None,
    resamples: list[resampling.ColumnSets] | None,
) -> tuple[Finding, ...]:
    findings: list[Finding] = []
    n_findings = sum(len(listing.picks) for listing in listings.values())
    for index, (search, listing) in enumerate(listings.items()):
        positive = search.question.positive
        confirmed = resampling.confirm(listing, kept, index, n_findings) if kept else None
        for rank, pick in enumerate(listing.picks):
            checks: dict[str, Any] = confirmed[rank] if confirmed else {}
            if resamples is not None:
                checks["stability"] = resampling.stability(
                    positive, pick.formula.columns, resamples
                )
            findings.append(
                Finding(
                    name=f"feature_{len(findings) + 1}",
                    formula=pick.formula,
                    positive=positive,
                    p_adjusted=adjust_p(pick.log_p),
                    proven=pick.proven,
                    **pick.measures._asdict() | pick.size._asdict() | checks,
                )
            )
    return tuple(findings)
