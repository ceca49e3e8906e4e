"""`discover`: from a table and a target to ranked findings."""

import math
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal

import pandas as pd

from corrviz.discovery import resampling
from corrviz.discovery.caveats import caveats, proof
from corrviz.discovery.inquiry import Inquiry, Judge
from corrviz.discovery.monitor import Brake, Monitor
from corrviz.discovery.problem import Problem, prepare
from corrviz.discovery.procedure import bonferroni, inquire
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
    monitor = Monitor(Brake(time.time() + (time_limit or math.inf)), progress)
    problem, kept = prepare(table, target, options), None
    if holdout:
        problem, kept = resampling.split(problem)
    inquiries = inquire(problem, monitor)

    judge: Judge = bonferroni
    chance_level, resamples, shortfalls = None, None, []
    if permutations:
        chance = resampling.shuffle(problem, inquiries, monitor)
        judge, chance_level = chance.judge, chance.level
        shortfalls.append((len(chance.log_ps), permutations, "shuffles"))
        for inquiry in inquiries:
            inquiry.run(judge)
    if bootstrap:
        resamples = resampling.resample(problem, inquiries, monitor)
        shortfalls.append((len(resamples), bootstrap, "resamples"))

    findings = _findings(inquiries, judge, kept, resamples)
    unfinished = [f"Only {n:,} of {of:,} {what} were run." for n, of, what in shortfalls if n < of]
    searched = all(outcome.exact for inquiry in inquiries for outcome in inquiry.outcomes)
    cut_short = any(inquiry.interrupted for inquiry in inquiries)
    stopped = cut_short or bool(unfinished)
    if stopped:
        cause = "The time limit was reached" if monitor.brake.expired else "The search was stopped"
        unfinished.insert(0, f"{cause}: these are the best findings so far.")
    return Discovery(
        findings=findings,
        exact=searched and not cut_short,
        proof=proof(inquiries),
        nodes=monitor.nodes,
        warnings=problem.warnings + caveats(inquiries, findings) + unfinished,
        stopped=stopped,
        target=str(target),
        options=options,
        n_rows=len(problem.rows),
        rows=problem.rows,
        mass=problem.mass,
        outcomes={each.positive: each.values for each in problem.targets},
        columns=problem.encoded.columns,
        conditions=problem.encoded.conditions,
        chance_level=chance_level,
        steps=inquiries[0].steps,
    )


def _findings(
    inquiries: Sequence[Inquiry],
    judge: Judge,
    kept: Problem | None,
    resamples: list[resampling.ColumnSets] | None,
) -> tuple[Finding, ...]:
    findings: list[Finding] = []
    n_findings = sum(len(inquiry.picks) for inquiry in inquiries)
    for index, inquiry in enumerate(inquiries):
        positive = inquiry.target.positive
        confirmed = resampling.confirm(inquiry, kept, index, n_findings) if kept else None
        for rank, pick in enumerate(inquiry.picks):
            checks = confirmed[rank] if confirmed else {}
            if resamples is not None:
                checks["stability"] = resampling.stability(
                    positive, pick.formula.columns, resamples
                )
            findings.append(
                Finding(
                    name=f"feature_{len(findings) + 1}",
                    formula=pick.formula,
                    positive=positive,
                    score=pick.score,
                    support=pick.support,
                    n_true=pick.n_true,
                    n_false=len(inquiry.y) - pick.n_true,
                    rate_true=pick.rate_true,
                    rate_false=pick.rate_false,
                    p_adjusted=judge(pick.log_p),
                    proven=pick.proven,
                    **checks,
                )
            )
    return tuple(findings)
