"""The selection ``"diverse"``: each finding is the best for what the earlier ones leave."""

from dataclasses import replace

from corrviz.bits import Mask
from corrviz.discovery.class_search import AdjustP, ClassSearch, Listing, Pick
from corrviz.selection.candidate import Candidate
from corrviz.selection.refine import Refiner
from corrviz.statistics.multiplicity import ALPHA
from corrviz.statistics.strata import Strata

# Shares of the budget that is left. Most later findings are easy, so a round looks quickly, and
# hard only before the list would end.
_FIRST_ROUND = 0.4
_QUICK_ROUND = 0.06
_LAST_CHANCE = 0.5


def select(search: ClassSearch, listing: Listing, adjust_p: AdjustP) -> Listing:
    """Add a finding a round while they are significant. A sharper `adjust_p` may carry on."""
    top, stop = search.options.top, search.monitor.stop
    if not listing.outcomes:
        listing = _accept(_round(search, listing, _FIRST_ROUND if top > 1 else 1.0, adjust_p))
    while listing.strata and len(listing.picks) < top and not stop():
        if adjust_p(listing.picks[0].log_p) >= ALPHA:
            return replace(listing, ending="nothing is significant")
        if search.objective.explained(listing.strata):
            return replace(listing, ending="nothing is left to explain")
        listing = replace(listing, ending=None)
        if not listing.runner_up:
            listing = _look(search, listing, adjust_p)
        if _passes(listing.runner_up, adjust_p):
            listing = _accept(listing)
        elif not stop():
            return replace(listing, ending="nothing more is significant")
    return replace(listing, is_open=0 < len(listing.picks) < top and not listing.ending)


def _look(search: ClassSearch, listing: Listing, adjust_p: AdjustP) -> Listing:
    """Look quickly for the next finding, and harder if that brings none."""
    quick = _round(search, listing, _QUICK_ROUND, adjust_p)
    if _passes(quick.runner_up, adjust_p) or search.monitor.stop():
        return quick
    # The fit's residuals can be mostly interactions of earlier findings, which the test rightly
    # ignores. The strata's own means leave none, and so uncover what lies beneath.
    assert listing.strata
    if len(listing.strata.patterns) <= len(listing.picks) + 1 and quick.outcomes[-1].exact:
        return quick
    # What is proven is what the harder look proves.
    hard = _round(search, replace(listing, work=quick.work), _LAST_CHANCE, adjust_p, True)
    return replace(hard, runner_up=_least_p([quick.runner_up, hard.runner_up]))


def _round(
    search: ClassSearch,
    listing: Listing,
    share: float,
    adjust_p: AdjustP,
    interactions: bool = False,
) -> Listing:
    """Search what the findings leave, and return the listing with the best as its runner-up."""
    objective, options = search.objective, search.options
    signal = objective.signal(options.score, listing.strata, interactions=interactions)
    budget = search.budget and max((search.budget - listing.work) * share, 1)
    outcome, _ = search.run(signal, budget, listing, f"Finding {len(listing.picks) + 1}: ")
    listing = replace(
        listing, outcomes=(*listing.outcomes, outcome), work=listing.work + outcome.work
    )
    test = objective.test(listing.strata)
    refiner = Refiner(test, signal[0], objective.weight, search.price, search.thresholds, options)
    tried = []
    for candidate in refiner.best([Candidate.of(s, search.encoded) for s in outcome.subsets]):
        if pick := search.pick(candidate, test, outcome.exact, test.evidence(candidate.truth)):
            keeps_direction = listing.picks and options.direction != "both"
            if keeps_direction and pick.sign * pick.measures.score <= 0:
                continue
            tried.append((pick, candidate.truth))
            if _passes(tried[-1], adjust_p):
                return replace(listing, runner_up=tried[-1])
    return replace(listing, runner_up=_least_p([*tried]))


def _accept(listing: Listing) -> Listing:
    """Make the runner-up, if there is one, the next finding."""
    if not listing.runner_up:
        return listing
    pick, truth = listing.runner_up
    strata = (listing.strata or Strata.single(len(truth))).split(truth)
    return replace(listing, picks=(*listing.picks, pick), strata=strata, runner_up=None)


def _passes(found: tuple[Pick, Mask] | None, adjust_p: AdjustP) -> bool:
    return found is not None and adjust_p(found[0].log_p) < ALPHA


def _least_p(tried: list[tuple[Pick, Mask] | None]) -> tuple[Pick, Mask] | None:
    return min(filter(None, tried), key=lambda found: found[0].log_p, default=None)
