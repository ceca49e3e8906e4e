"""The whole search of a problem, which runs on the real target and on every shuffle alike."""

import math

from corrviz.discovery import diverse, ranking
from corrviz.discovery.class_search import AdjustP, ClassSearch, Listing
from corrviz.discovery.monitor import Monitor
from corrviz.discovery.problem import Problem
from corrviz.options.search import auto_budget

Listings = dict[ClassSearch, Listing]

_SELECTIONS = {"diverse": diverse.select, "distinct": ranking.select, "all": ranking.select}


def bonferroni(log_p: float) -> float:
    """Return the p-value that needs no shuffles."""
    return math.exp(min(log_p, 0.0))


def search_classes(problem: Problem, monitor: Monitor, adjust_p: AdjustP = bonferroni) -> Listings:
    """Search for each class, sharing the budget evenly."""
    budget, n_classes = problem.options.budget, len(problem.objectives)
    if isinstance(budget, str):
        budget = auto_budget(len(problem.rows), len(problem.encoded.conditions), n_classes)
    monitor.budget = budget
    share = budget and budget / n_classes
    searches = (ClassSearch(problem, objective, share, monitor) for objective in problem.objectives)
    return carry_on(dict.fromkeys(searches, Listing()), adjust_p)


def carry_on(listings: Listings, adjust_p: AdjustP) -> Listings:
    """Lengthen each list as far as these p-values allow."""
    return {
        search: _SELECTIONS[search.options.selects](search, listing, adjust_p)
        for search, listing in listings.items()
    }
