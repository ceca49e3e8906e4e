"""The whole search of a problem, which runs on the real target and on every shuffle alike."""

import math
from collections.abc import Sequence

from corrviz.discovery.diverse import Diverse
from corrviz.discovery.inquiry import Inquiry, Ranking
from corrviz.discovery.monitor import Monitor
from corrviz.discovery.problem import Problem
from corrviz.options.search import auto_budget


def bonferroni(log_p: float) -> float:
    """Return the p-value that needs no shuffles."""
    return math.exp(min(log_p, 0.0))


def inquire(problem: Problem, monitor: Monitor, *, first_only: bool = False) -> Sequence[Inquiry]:
    """Search for each class, sharing the budget evenly.

    With `first_only`, ``"diverse"`` ends after one round, which is the same round as without.
    """
    budget = problem.options.budget
    if isinstance(budget, str):
        n_conditions = len(problem.encoded.conditions)
        budget = auto_budget(len(problem.rows), n_conditions, len(problem.targets))
    monitor.budget = budget
    kind = Diverse if problem.options.selects == "diverse" else Ranking
    inquiries = []
    for target in problem.targets:
        inquiries.append(kind(problem, target, budget and budget / len(problem.targets), monitor))
        inquiries[-1].run((lambda log_p: 1.0) if first_only else bonferroni)
    return inquiries
