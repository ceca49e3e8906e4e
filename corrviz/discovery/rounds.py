"""Add a finding a round, for as long as they are significant."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from corrviz.bits import Mask
from corrviz.discovery.class_search import AdjustP, ClassSearch, Listing, Pick
from corrviz.statistics.multiplicity import ALPHA
from corrviz.statistics.strata import Strata

Found = tuple[Pick, Mask]  # with the rows on which the formula, or its complement, is true
# Returns the listing with the best next finding, significant or not, as its runner-up.
Look = Callable[[ClassSearch, Listing, AdjustP], Listing]


def select(look: Look, search: ClassSearch, listing: Listing, adjust_p: AdjustP) -> Listing:
    """Lengthen a listing. Called again with a sharper `adjust_p`, it may carry on.

    The first finding is listed even if it is not significant.
    """
    top, stop, n_before = search.options.top, search.monitor.stop, len(listing.picks)
    if not listing.outcomes:
        listing = _accept(look(search, listing, adjust_p))
    while listing.strata and len(listing.picks) < top and not stop():
        if adjust_p(listing.picks[0].log_p) >= ALPHA:
            return replace(listing, ending="nothing is significant")
        if search.question.explained(listing.strata):
            return replace(listing, ending="nothing is left to explain")
        listing = replace(listing, ending=None)
        if not listing.runner_up:
            listing = look(search, listing, adjust_p)
        if passes(listing.runner_up, adjust_p):
            listing = _accept(listing)
        elif not stop():
            return replace(listing, ending="nothing more is significant")
    # Even a full list is unfinished if its last finding was cut short.
    was_working = n_before < top and not listing.ending
    return replace(listing, is_open=listing.is_open or (was_working and stop()))


def passes(found: Found | None, adjust_p: AdjustP) -> bool:
    """Tell whether something was found, and is significant."""
    return found is not None and adjust_p(found[0].log_p) < ALPHA


def least_p(tried: Iterable[Found | None]) -> Found | None:
    """Return the most significant."""
    return min(filter(None, tried), key=lambda found: found[0].log_p, default=None)


def _accept(listing: Listing) -> Listing:
    """Make the runner-up, if there is one, the next finding."""
    if not listing.runner_up:
        return listing
    pick, truth = listing.runner_up
    strata = (listing.strata or Strata.single(len(truth))).split(truth)
    return replace(listing, picks=(*listing.picks, pick), strata=strata, runner_up=None)
