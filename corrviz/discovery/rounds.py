"""The selection ``"diverse"``: each finding is the best for what the earlier ones leave.

Its first round is also that of ``"standalone"``.
"""

from collections.abc import Iterable
from dataclasses import replace

from corrviz.bits import Mask
from corrviz.discovery.class_search import AdjustP, ClassSearch, Listing, Pick
from corrviz.selection.canonical import in_table_order
from corrviz.selection.gain import Gain
from corrviz.selection.judge import Judge
from corrviz.statistics.multiplicity import ALPHA
from corrviz.statistics.strata import Strata

Found = tuple[Pick, Mask]  # with the rows on which the formula, or its complement, is true

# Shares of the budget that is left. Most later findings are easy, so a round looks quickly, and
# hard only before the list would end.
_ONLY_LOOK, _FIRST_LOOK, QUICK_LOOK, LAST_LOOK = 0.9, 0.4, 0.01, 0.5


def select(search: ClassSearch, listing: Listing, adjust_p: AdjustP) -> Listing:
    """Lengthen a listing. Called again with a sharper `adjust_p`, it may carry on.

    The first finding is listed even if it is not significant.
    """
    top, stop, n_before = search.options.top, search.monitor.stop, len(listing.picks)
    if not listing.outcomes:
        listing = first_round(search, adjust_p)
    while listing.strata and len(listing.picks) < top and not stop():
        if adjust_p(listing.picks[0].log_p) >= ALPHA:
            return replace(listing, ending="nothing is significant")
        if search.question.explained(listing.strata):
            return replace(listing, ending="nothing is left to explain")
        listing = replace(listing, ending=None)
        if not listing.runner_up:
            listing = _look(search, listing, adjust_p)
        if _passes(listing.runner_up, adjust_p):
            listing = _accept(listing)
        elif not stop():
            return replace(listing, ending="nothing more is significant")
    # Even a full list is unfinished if its last finding was cut short.
    was_working = n_before < top and not listing.ending
    return replace(listing, is_open=listing.is_open or (was_working and stop()))


def first_round(search: ClassSearch, adjust_p: AdjustP) -> Listing:
    """Return the listing of the best single formula, significant or not."""
    share = _FIRST_LOOK if search.options.top > 1 else _ONLY_LOOK
    return _accept(_round(search, Listing(), share, adjust_p))


def _look(search: ClassSearch, listing: Listing, adjust_p: AdjustP) -> Listing:
    """Return the listing with the best next finding, significant or not, as its runner-up."""
    quick = _round(search, listing, QUICK_LOOK, adjust_p)
    if _passes(quick.runner_up, adjust_p) or search.monitor.stop():
        return quick
    hard = _round(search, listing, LAST_LOOK, adjust_p, hard=True)
    return replace(hard, runner_up=_least_p([quick.runner_up, hard.runner_up]))


def _round(
    search: ClassSearch, listing: Listing, share: float, adjust_p: AdjustP, hard: bool = False
) -> Listing:
    question, options, strata = search.question, search.options, listing.strata
    score = "balanced" if options.selects.stands_alone else options.score
    # A fit's residuals can be mostly interactions of the earlier findings, which the test rightly
    # ignores. The hard look takes those out too, and so uncovers what lies beneath.
    signal = question.signal(score, strata, interactions=hard)
    outcome, scale = search.run(signal, share, listing, phi=score == "phi")
    listing = replace(listing, outcomes=(*listing.outcomes, outcome))

    test, residual = question.test(strata), question.signal("balanced", strata)[0]
    gain = Gain(residual, residual, question.weight, question.n_rows, options.min_support)
    judge = Judge([test], gain, search.price, options, of_groups=question.groups is not None)
    tried: list[Found] = []
    for candidate in search.grow(judge, search.proposals(outcome)):
        truth = candidate.truth
        sign = test.evidence(truth) if strata else 0.0
        if pick := search.pick(candidate, test.log_p(truth), strata, sign):
            if strata and options.direction != "both" and pick.sign * pick.measures.score <= 0:
                continue
            is_best = not strata and search.is_proven_best(pick, outcome, scale, score)
            formula = in_table_order(pick.formula, search.encoded)
            tried.append((replace(pick, formula=formula, proven=is_best), truth))
            if _passes(tried[-1], adjust_p):
                return replace(listing, runner_up=tried[-1])
    return replace(listing, runner_up=_least_p(tried))


def _passes(found: Found | None, adjust_p: AdjustP) -> bool:
    """Tell whether something was found, and is significant."""
    return found is not None and adjust_p(found[0].log_p) < ALPHA


def _least_p(tried: Iterable[Found | None]) -> Found | None:
    """Return the most significant."""
    return min(filter(None, tried), key=lambda found: found[0].log_p, default=None)


def _accept(listing: Listing) -> Listing:
    """Make the runner-up, if there is one, the next finding."""
    if not listing.runner_up:
        return listing
    pick, truth = listing.runner_up
    strata = (listing.strata or Strata.single(len(truth))).split(truth)
    return replace(listing, picks=(*listing.picks, pick), strata=strata, runner_up=None)
