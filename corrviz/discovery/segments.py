"""From the default selection's two lists under `compare` to the segments that explain the move."""

import heapq
import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from corrviz.bits import Mask
from corrviz.discovery.class_search import AdjustP, ClassSearch, Listing, Pick
from corrviz.discovery.contributions import share_out
from corrviz.discovery.procedure import Listings
from corrviz.discovery.size import size_of
from corrviz.questions.comparison import Comparison
from corrviz.record.kinds import Account, Kind
from corrviz.selection.candidate import Candidate
from corrviz.selection.canonical import canonical_form
from corrviz.selection.excess import spans_columns
from corrviz.statistics.multiplicity import ALPHA
from corrviz.statistics.strata import Strata

_HOLDS = math.log(0.001)  # the log p-value of a further check on what is already significant
_SMALL = 1 / 3  # of the rows: such a side is the segment, and the other side is the rest
_INSIDE = 0.9  # of a segment's rows, for it to be a part of another
_LEFT = 0.1  # of a segment's contribution, which it must keep beside those before it
_BY_CHANCE = 0.1  # of a union's effect, by which it may outrun its parts
_ENDINGS = {
    "rate": "no other segment's own move is significant",
    "mix": "no other change of share is significant and bears on the target",
}


class _Segment(NamedTuple):
    pick: Pick
    truth: Mask
    cause: str
    contribution: float  # if it stood alone


def explaining(listings: Listings, adjust_p: AdjustP) -> Listings:
    """Keep the `top` segments that contribute most; or else the likeliest, not significant."""
    first = next(iter(listings))
    if not isinstance(first.question, Comparison) or not first.options.selects.stands_alone:
        return listings
    lists = [_segments(search, listing, adjust_p) for search, listing in listings.items()]
    ranked = list(heapq.merge(*lists, key=lambda segment: -abs(segment.contribution)))
    top, kept = first.options.top, {}
    for (search, listing), own in zip(listings.items(), lists, strict=True):
        cause = search.question.arm
        picks = [segment.pick for segment in ranked[:top] if segment.cause == cause]
        has_more = len(picks) < len(own) or len(listing.picks) == top
        ending = "there may be more that explain less" if has_more else _ENDINGS[cause]
        if not ranked and search is first:
            weak = (pick for pick in listing.picks if adjust_p(pick.log_p) >= ALPHA)
            picks = [_segment(search, pick).pick for pick in weak]
        ended = None if listing.is_open else ending
        kept[search] = replace(listing, picks=tuple(picks), ending=ended, n_combinations=None)
    return kept


def _segments(search: ClassSearch, listing: Listing, adjust_p: AdjustP) -> list[_Segment]:
    """Return one cause's segments, the largest first, but each before any that it is a part of."""
    question = search.question
    assert isinstance(question, Comparison)

    def adds(segment: _Segment, others: list[_Segment]) -> bool:
        strata = Strata.single(len(segment.truth))
        for other in others:
            strata = strata.split(other.truth)
        return question.test(strata).log_p(segment.truth) <= _HOLDS

    plain = (_segment(search, pick) for pick in listing.picks if not pick.account.hidden_by)
    found = [part for segment in plain for part in _whole_or_parts(search, segment)]
    found = [segment for segment in found if adjust_p(segment.pick.log_p) < ALPHA]
    if found and found[0].pick.account.kind == "summary":
        # A summary would take its parts' rows, so it stays only if they add nothing to it.
        columns = set(found[0].pick.formula.columns)
        parts = [it for it in found[1:] if columns.issuperset(it.pick.formula.columns)]
        found = found[any(adds(part, found[:1]) for part in parts) :]
    kept: list[_Segment] = []
    for segment in found:
        if not kept or adds(segment, kept):
            kept.append(segment)
    if question.arm == "mix":  # more rows of an average kind explain nothing
        differs = question.level_test()
        kept = [segment for segment in kept if differs.log_p(segment.truth) <= _HOLDS]
    ordered: list[_Segment] = []
    for segment in sorted(kept, key=lambda segment: -abs(segment.contribution)):
        wholes = (at for at, it in enumerate(ordered) if it.truth[segment.truth].mean() >= _INSIDE)
        ordered.insert(next(wholes, len(ordered)), segment)
    listed: list[_Segment] = []
    for segment in ordered:  # the earlier ones may have left it only rows that tell another story
        truths = [it.truth for it in (*listed, segment)]
        left = share_out(question, [segment.cause] * len(truths), truths)[0][-1]
        if segment.contribution and left / segment.contribution >= _LEFT:
            listed.append(segment)
    return listed


def _segment(search: ClassSearch, pick: Pick) -> _Segment:
    """Return a finding by the side that a reader would call the segment."""
    question, options = search.question, search.options
    assert isinstance(question, Comparison)
    truth, phi = Candidate.read(pick.formula, search.encoded).truth, pick.measures.phi
    if options.direction == "both" and _is_the_rest(question, pick, truth):
        opposite = replace(options, direction="negative" if phi > 0 else "positive")
        if form := canonical_form(pick.formula, phi, search.encoded, opposite):
            truth = ~truth
            measures = question.measure(truth, options.score)
            size = size_of(question, truth, measures)
            pick = replace(pick, formula=form[0], measures=measures, size=size, sign=-pick.sign)
    # Steps and excesses would be of the residuals or of the period, and not of the target.
    pick = replace(pick, size=pick.size._replace(adds=None), account=Account(pick.account.kind))
    [contribution], _ = share_out(question, [question.arm], [truth])
    return _Segment(pick, truth, question.arm, contribution)


def _whole_or_parts(search: ClassSearch, segment: _Segment) -> list[_Segment]:
    """Take apart a union that moved further than all its parts, by a shift of rows among them."""
    formula, size, question = segment.pick.formula, segment.pick.size, search.question
    rules = list(formula.parts) if formula.type == "or" else []
    if formula.order == 1 and (only := formula.conditions[0]).is_match and not only.negated:
        rules = [replace(only, values=(value,)) for value in only.values]
    if segment.cause == "mix" or len(rules) < 2 or not size.effect:
        return [segment]
    parts = [Candidate.read(rule, search.encoded) for rule in rules]
    whole, *own = (
        (details["after"] - details["before"]) / size.effect
        for details in (size.details, *(question.details(part.truth) for part in parts))
    )
    if any(whole <= move + _BY_CHANCE for move in own):
        return [segment]
    picks = []
    for part in parts:
        if pick := search.pick(part, question.test().log_p(part.truth)):
            kind: Kind = "combination" if spans_columns(part.formula) else "column"
            picks.append(replace(pick, account=Account(kind)))
    return [_segment(search, pick) for pick in picks]


def _is_the_rest(question: Comparison, pick: Pick, truth: Mask) -> bool:
    """Prefer a small side, then an AND, then the side that grew or moved more."""
    share = pick.size.details["share_before"]
    if min(share, 1 - share) < _SMALL:
        return share > 0.5
    if pick.formula.order > 1 and pick.formula.type in ("and", "or"):
        return pick.formula.type == "or"
    if question.arm == "mix":
        return pick.size.effect < 0
    moves = question.moves(truth.astype(float))
    inside, outside = (np.mean(moves.shared[rows]) for rows in (truth, ~truth))
    return bool(abs(inside + moves.own[0]) < abs(outside))
