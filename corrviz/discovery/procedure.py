"""The whole search of a problem, which runs on the real target and on every shuffle alike."""

from corrviz.discovery import flagging, ranking, rounds, standalone
from corrviz.discovery.class_search import AdjustP, ClassSearch, Listing, bonferroni
from corrviz.discovery.expectations import with_expectations
from corrviz.discovery.monitor import Monitor
from corrviz.discovery.problem import Problem
from corrviz.options.search import auto_budget
from corrviz.statistics.blas import one_blas_thread

Listings = dict[ClassSearch, Listing]

_SELECTIONS = {
    "standalone": standalone.select,
    "diverse": rounds.select,
    "distinct": ranking.select,
    "all": ranking.select,
    "flag": flagging.select,
}


@one_blas_thread()
def search_classes(problem: Problem, monitor: Monitor, adjust_p: AdjustP = bonferroni) -> Listings:
    """Search for each class, sharing the budget evenly."""
    problem = with_expectations(problem, monitor.tick)
    budget, n_classes = problem.options.budget, len(problem.questions)
    if isinstance(budget, str):
        budget = auto_budget(problem.encoded.one_pass, n_classes)
    monitor.budget = budget
    share = budget and budget / n_classes
    searches = (ClassSearch(problem, question, share, monitor) for question in problem.questions)
    return carry_on(dict.fromkeys(searches, Listing()), adjust_p)


def carry_on(listings: Listings, adjust_p: AdjustP) -> Listings:
    """Lengthen each list as far as these p-values allow."""
    return {
        search: _SELECTIONS[search.options.selects.name](search, listing, adjust_p)
        for search, listing in listings.items()
    }
