"""What its columns tell of each row, so that `compare` can set like rows against like."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from corrviz.discovery.problem import Problem
from corrviz.questions import Question
from corrviz.questions.adjusted import Adjusted
from corrviz.questions.asking import Study
from corrviz.questions.comparison import Comparison
from corrviz.search import search
from corrviz.selection.additive import AdditiveModel
from corrviz.selection.candidate import Candidate
from corrviz.selection.price import Price
from corrviz.statistics.regression import Fit

Rows = TypeVar("Rows", bound=Study)

_ROUNDS, _EACH_ROUND, _ORDER = 6, 3, 3  # searches, ANDs taken from each, and their conditions
_PASSES, _LEAST_BUDGET = 100, 5e7  # of one search, in passes over the conditions and in operations
_ENTERS = math.log(0.5)  # a corrected log p-value; it is high, as a needless term does no harm


def with_expectations(study: Rows, stop: Callable[[], bool] = bool) -> Rows:
    """Return a study of two periods with each row's expected value and chance; any other as is."""
    first = study.questions[0]
    if not (isinstance(first, Comparison) and first.varies):
        return study
    problem = study if isinstance(study, Problem) else Problem.of(study)
    weight, no_numbers = first.weight, np.empty((len(first.later), 0))
    by_period = Adjusted.like(first, numbers=no_numbers, categories=first.later[:, None] * 1)
    levels = _fit(problem, by_period, lambda model: model.best_fit, stop)
    own = range(len(levels.coefficients))
    # Dear rows may move more. Unless the fit allows that, the columns that tell the period take it.
    steeper = (first.later - first.period.overall) * levels.contribution(own)
    levels = Fit(levels.regression.knowing(steeper), levels.terms)
    without_period = levels.contribution(own) + np.average(levels.eta, weights=weight)
    # Only log-odds take in a new segment without bending the other rows' chances.
    odds = _fit(problem, first.period, lambda model: model.fits[-1], stop)
    fitted: dict[str, Any] = {
        "expected": levels.scale.expected(without_period, weight),
        "chance": odds.scale.expected(odds.eta, weight),
        "is_cut_short": stop(),
    }
    return replace(study, questions=tuple(replace(it, **fitted) for it in study.questions))


def _fit(
    problem: Problem,
    question: Question,
    wanted: Callable[[AdditiveModel], Fit],
    stop: Callable[[], bool],
) -> Fit:
    """Fit the columns' separate effects, and then the ANDs that those leave.

    The user's limits on formulas are for the findings, and do not hold here.
    """
    encoded, weight = problem.encoded, question.weight
    model, price = AdditiveModel(question, encoded, stop), Price(encoded, ("and",), True, 1)
    model.select()
    task = replace(problem.task(question), types=("and",), max_order=_ORDER, top=1, negation=True)
    task = replace(task, direction="both", keep="by_order", phi=True, min_support=0.0)
    budget = max(_PASSES * encoded.one_pass, _LEAST_BUDGET)

    def log_p(candidate: Candidate) -> float:
        estimate = wanted(model).estimate(candidate.truth)
        return estimate.log_p() + price.of_formula(candidate.formula) if estimate else math.inf

    for _ in range(_ROUNDS):
        if stop() or model.is_full or (fit := wanted(model)).is_exact:
            break
        pull = fit.pull - weight * (fit.pull.sum() / weight.sum())
        jobs = problem.options.n_jobs
        outcome = search(replace(task, weights=pull), budget=budget, n_jobs=jobs, seed=0)
        found = sorted((Candidate.of(subset, encoded) for subset in outcome.subsets), key=log_p)
        for candidate in found[:_EACH_ROUND]:
            if log_p(candidate) <= _ENTERS:
                model.combine(candidate)
        if wanted(model) is fit:
            break
    return wanted(model)
