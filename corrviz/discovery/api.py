"""`discover`: from a table and a target to ranked findings."""

import math
import time
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal

import pandas as pd

from corrviz.discovery import resampling
from corrviz.discovery.caveats import caveats, proof
from corrviz.discovery.class_search import AdjustP
from corrviz.discovery.monitor import Monitor, StopToken
from corrviz.discovery.problem import Problem, prepare
from corrviz.discovery.procedure import Listings, bonferroni, carry_on, search_classes
from corrviz.discovery.result import Discovery, Finding, Progress
from corrviz.errors import CorrvizError
from corrviz.formula import TYPES, FormulaType
from corrviz.options.search import Options, Selection
from corrviz.search.task import Direction
from corrviz.statistics.scores import Score


def discover(
    table: pd.DataFrame,
    target: Any,
    *,
    positive: Any = None,
    types: Iterable[FormulaType] = TYPES,
    top: int = 10,
    max_order: int | None = None,
    score: Score = "balanced",
    direction: Direction = "both",
    selection: Selection | None = None,
    encoding: str | Mapping[str, Any] = "auto",
    nominal: Iterable[str] = (),
    exclude: Iterable[str] = (),
    negation: bool | None = None,
    min_support: float = 0,
    weights: Any = None,
    engine: Literal["auto", "paper"] = "auto",
    budget: float | Literal["auto"] | None = "auto",
    time_limit: float | None = None,
    permutations: int = 0,
    holdout: float = 0,
    bootstrap: int = 0,
    n_jobs: int = -1,
    random_state: int = 0,
    progress: Callable[[Progress], object] | None = None,
) -> Discovery:
    """Find the OR, AND and XOR combinations of columns that correlate most with a target.

    Parameters
    ----------
    table, target
        The data, and the name of the column to explain.
    positive
        The class of interest. Of two, the default is true, yes or the larger number, else the
        rarer. Without it, three or more classes are each searched against the rest, and three or
        more numbers are a numeric target.
    types, max_order, negation
        The formulas allowed: their types, their most conditions, and whether NOT may appear.
    top
        Findings wanted, for each class.
    score
        ``"balanced"`` (true-positive rate minus false-positive rate), ``"coefficient"`` (the
        paper's) or ``"phi"`` (Pearson correlation).
    direction
        Rank by absolute score, or only ``"positive"`` or ``"negative"`` scores.
    selection
        ``"diverse"`` (the default: each finding adds to the earlier ones), ``"distinct"`` (the
        top scores without repeats) or ``"all"`` (the raw top scores).
    encoding, nominal, exclude
        How columns become conditions; number columns that are categories; columns to leave out.
    min_support
        Least share of rows on either side of a formula.
    weights
        A column's name, or a weight per row.
    engine
        ``"auto"``, or ``"paper"`` for Drake & Ventura's best-first search.
    budget, time_limit
        Operations allowed (None runs until proven), and a stop in seconds on top.
    permutations, holdout, bootstrap
        Shuffles for sharper p-values; share of rows kept aside; resamples for stability.
    n_jobs, random_state
        Threads, on which the answer does not depend, and the seed.
    progress
        Called about ten times a second with an update, whose ``stop()`` ends the search.

    Examples
    --------
    >>> table = pd.DataFrame({"a": [0, 0, 1, 1] * 20, "b": [0, 1, 0, 1] * 20})
    >>> table["y"] = table.a ^ table.b
    >>> discover(table, "y").to_frame()[["formula", "score"]]
       formula  score
    0  a XOR b    1.0
    """
    given = dict(locals())
    options = Options(**{name: given[name] for name in Options.__dataclass_fields__})
    if progress is not None and not callable(progress):
        raise CorrvizError(f"progress must be a function or None, not {progress!r}.")
    monitor = Monitor(StopToken(time.time() + (time_limit or math.inf)), progress)
    problem, kept = prepare(table, target, options), None
    if holdout:
        problem, kept = resampling.split(problem)
    listings = search_classes(problem, monitor)

    adjust_p: AdjustP = bonferroni
    chance_level, resamples, shortfalls = None, None, []
    if permutations:
        chance = resampling.shuffle(problem, listings, monitor)
        adjust_p, chance_level = chance.adjust_p, chance.level
        shortfalls.append((len(chance.log_ps), permutations, "shuffles"))
        listings = carry_on(listings, adjust_p)
    if bootstrap:
        resamples = resampling.resample(problem, listings, monitor)
        shortfalls.append((len(resamples), bootstrap, "resamples"))

    findings = _findings(listings, adjust_p, kept, resamples)
    unfinished = [f"Only {n:,} of {of:,} {what} were run." for n, of, what in shortfalls if n < of]
    searched = all(outcome.exact for each in listings.values() for outcome in each.outcomes)
    cut_short = any(listing.interrupted for listing in listings.values())
    stopped = cut_short or bool(unfinished)
    if stopped:
        cause = "The time limit was reached" if monitor.stop.expired else "The search was stopped"
        unfinished.insert(0, f"{cause}: these are the best findings so far.")
    return Discovery(
        findings=findings,
        exact=searched and not cut_short,
        proof=proof(listings),
        nodes=monitor.nodes,
        warnings=problem.warnings + caveats(listings, findings) + unfinished,
        stopped=stopped,
        target=str(target),
        options=options,
        rows=problem.rows,
        objectives={each.positive: each for each in problem.objectives},
        columns=problem.encoded.columns,
        conditions=problem.encoded.conditions,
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
        positive = search.objective.positive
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
                    **pick.measures._asdict() | checks,
                )
            )
    return tuple(findings)
