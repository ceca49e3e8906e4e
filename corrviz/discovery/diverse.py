"""The selection ``"diverse"``: each finding is the best for what the earlier ones leave."""

from dataclasses import replace

from corrviz.discovery.class_search import AdjustP, ClassSearch, Listing
from corrviz.discovery.rounds import Found, least_p, passes
from corrviz.selection.candidate import Candidate
from corrviz.selection.refine import Refiner

# Shares of the budget that is left. Most later findings are easy, so a round looks quickly, and
# hard only before the list would end.
_FIRST_ROUND = 0.4
_QUICK_ROUND = 0.06
_LAST_CHANCE = 0.5
_LEAST_MOVING = 2e9  # operations for moving thresholds in all rounds, however small the budget


def look(search: ClassSearch, listing: Listing, adjust_p: AdjustP) -> Listing:
    """Look quickly for the next finding, and harder if that brings none."""
    if not listing.strata:
        return _round(search, listing, _FIRST_ROUND if search.options.top > 1 else 1.0, adjust_p)
    quick = _round(search, listing, _QUICK_ROUND, adjust_p)
    if passes(quick.runner_up, adjust_p) or search.monitor.stop():
        return quick
    # The fit's residuals can be mostly interactions of earlier findings, which the test rightly
    # ignores. The strata's own means leave none, and so uncover what lies beneath.
    if len(listing.strata.patterns) <= len(listing.picks) + 1 and quick.outcomes[-1].exact:
        return quick
    # What is proven is what the harder look proves.
    hard = _round(search, replace(listing, work=quick.work), _LAST_CHANCE, adjust_p, hard=True)
    return replace(hard, runner_up=least_p([quick.runner_up, hard.runner_up]))


def _round(
    search: ClassSearch, listing: Listing, share: float, adjust_p: AdjustP, hard: bool = False
) -> Listing:
    """Search what the findings leave, and return the listing with the best as its runner-up."""
    question, options = search.question, search.options
    signal = question.signal(options.score, listing.strata, interactions=hard)
    outcome, scale = search.run(signal, share, listing)
    listing = replace(
        listing, outcomes=(*listing.outcomes, outcome), work=listing.work + outcome.work
    )

    def spent() -> bool:
        allowed = search.budget and max(search.budget, _LEAST_MOVING)
        return search.monitor.tick() or (allowed is not None and search.thresholds.work > allowed)

    test = question.test(listing.strata)
    weights = signal[0], question.weight
    refiner = Refiner(test, *weights, search.price, search.thresholds, options, spent)
    tried: list[Found] = []
    for candidate in refiner.best([Candidate.of(s, search.encoded) for s in outcome.subsets]):
        if pick := search.pick(candidate, [test], listing.strata, test.evidence(candidate.truth)):
            keeps_direction = listing.picks and options.direction != "both"
            if keeps_direction and pick.sign * pick.measures.score <= 0:
                continue
            is_best = not listing.picks and search.tops(pick, outcome, scale, options.score)
            tried.append((replace(pick, proven=is_best), candidate.truth))
            if passes(tried[-1], adjust_p):
                return replace(listing, runner_up=tried[-1])
    return replace(listing, runner_up=least_p(tried))
