"""The selections ``"all"`` and ``"distinct"``: one search, and its top formulas."""

from corrviz.discovery.class_search import AdjustP, ClassSearch, Listing
from corrviz.search.task import Step
from corrviz.selection.candidate import Candidate


def select(search: ClassSearch, listing: Listing, adjust_p: AdjustP) -> Listing:
    """List the top scores, whatever their p-values."""
    if listing.outcomes:
        return listing
    objective = search.objective
    outcome, scale = search.run(objective.signal(search.options.score), search.budget, listing)
    test = objective.test()
    picks = (
        search.pick(Candidate.of(subset, search.encoded), test, rank < outcome.proven)
        for rank, subset in enumerate(outcome.subsets)
    )
    steps = tuple(_scaled(step, scale) for step in outcome.steps)
    return Listing(tuple(filter(None, picks)), (outcome,), steps=steps)


def _scaled(step: Step, scale: float) -> Step:
    return step._replace(
        bound=step.bound * scale,
        running_count=step.running_count * scale,
        children=(step.children[0] * scale, step.children[1] * scale),
    )
