"""The selection ``"standalone"``: each finding is true as it reads, to one who sees no other.

It is significant against the target itself, and adds significantly, in the same direction, to
those above it. `corrviz.selection.growth` sees to it that each condition earns its place.
"""

import math
from dataclasses import replace

from corrviz.discovery.class_search import AdjustP, ClassSearch, Listing
from corrviz.discovery.rounds import Found, least_p, passes
from corrviz.selection.candidate import Candidate
from corrviz.selection.canonical import in_table_order
from corrviz.selection.gain import Gain
from corrviz.selection.growth import Grower

# Shares of the budget that is left. Most later findings are easy, so a round looks quickly, and
# hard only before the list would end.
_FIRST_LOOK = 0.4
_QUICK_LOOK = 0.01
_LAST_CHANCE = 0.5
_GROWING = 0.08
_LEAST_GROWING = 2e8  # operations, however small the budget: enough for a small table


def look(search: ClassSearch, listing: Listing, adjust_p: AdjustP) -> Listing:
    """Look quickly for the next finding, and harder if that brings none."""
    if not listing.picks:
        return _round(search, listing, _FIRST_LOOK if search.options.top > 1 else 0.9, adjust_p)
    quick = _round(search, listing, _QUICK_LOOK, adjust_p)
    if passes(quick.runner_up, adjust_p) or search.monitor.stop():
        return quick
    hard = _round(search, replace(listing, work=quick.work), _LAST_CHANCE, adjust_p, hard=True)
    return replace(hard, runner_up=least_p([quick.runner_up, hard.runner_up]))


def _round(
    search: ClassSearch, listing: Listing, share: float, adjust_p: AdjustP, hard: bool = False
) -> Listing:
    question, options, strata = search.question, search.options, listing.strata
    signal = residual = question.signal("balanced", strata)
    if hard:  # see what lies beneath the interactions of the earlier findings
        signal = question.signal("balanced", strata, interactions=True)
    # Correlation finds the small, sharp groups. Covariance is quicker to prove, and suits parities.
    by_correlation = bool(strata) and not hard and search.budget is not None
    outcome, scale = search.run(signal, share, listing, phi=by_correlation)

    tests = (question.test(), question.test(strata)) if strata else (question.test(),)
    own = question.signal("balanced")[0] if strata else signal[0]
    gain = Gain(own, residual[0], question.weight, question.n_rows, options.min_support)
    grower = Grower(search.encoded, options, tests, gain, search.price, search.thresholds)
    allowance = max(search.allowance(_GROWING, listing) or math.inf, _LEAST_GROWING)
    grown = grower.best(
        [Candidate.of(subset, search.encoded) for subset in outcome.subsets],
        spent=lambda: search.monitor.tick() or grower.work > allowance,
    )
    search.monitor.work += grower.work
    work = listing.work + outcome.work + grower.work
    listing = replace(listing, outcomes=(*listing.outcomes, outcome), work=work)

    tried: list[Found] = []
    for candidate in grown:
        # The test within strata and the additive fit must both see the effect's own direction.
        truth = candidate.truth
        effects = [*(gain.amounts[:2] @ truth), *(test.evidence(truth) for test in tests)]
        if strata and not (min(effects) > 0 or max(effects) < 0):
            continue
        if pick := search.pick(candidate, tests, strata):
            is_best = not strata and search.tops(pick, outcome, scale, "balanced")
            formula = in_table_order(pick.formula, search.encoded)
            tried.append((replace(pick, formula=formula, proven=is_best), truth))
            if passes(tried[-1], adjust_p):
                return replace(listing, runner_up=tried[-1])
    return replace(listing, runner_up=least_p(tried))
