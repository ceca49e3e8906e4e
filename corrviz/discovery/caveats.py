"""What a result says about itself: warnings of trouble, and notes on what is normal."""

from collections.abc import Iterator, Sequence

import pandas as pd

from corrviz.bits import truth_of
from corrviz.discovery.class_search import ClassSearch, Listing, Pick
from corrviz.discovery.finding import Finding
from corrviz.discovery.procedure import Listings
from corrviz.errors import Mention, Message
from corrviz.questions.base import Measures
from corrviz.selection.candidate import with_conditions

_ALL_BUT = 0.95  # a correlation, or a gap between two rates, that one honest column rarely reaches
_RESTATES = 0.98  # the same for the ranks of two numbers, which are often close in honest ways
_CHECKED = 10  # findings of each class that are examined for leaks


def warnings(listings: Listings, findings: Sequence[Finding]) -> list[str]:
    """Return warnings about leaks, chance, and searches that could not do their work."""
    said: list[str] = [
        f"Column {column!r} alone all but restates the target, so it may be a leak. "
        "Exclude it if it would not be known beforehand."
        for search, listing in listings.items()
        for column in _leaks(search, listing)
    ]
    if not findings:
        advice = Mention("direction"), " or a lower ", Mention("min_support"), "."
        said.append(Message("No formula meets the options. Try another ", *advice))
    elif not any(finding.significant for finding in findings):
        said.append(
            "No finding is significant: a search this large turns up as much by chance alone."
        )
    if any(each.stopped == "memory" for listing in listings.values() for each in listing.outcomes):
        tuned = Mention("engine", "auto")
        said.append(Message("The paper's engine reached its memory cap. Try ", tuned, "."))
    return list(dict.fromkeys(said))


def endings(listings: Listings, findings: Sequence[Finding]) -> Iterator[str]:
    """Yield why each list is shorter than asked."""
    for search, listing in listings.items():
        if listing.ending and any(finding.significant for finding in findings):
            key = " and ".join(repr(part) for part in search.question.key if part is not None)
            which = f" for {key}" if len(listings) > 1 else ""
            count = len(listing.picks)
            length = f"{count} finding{'s' * (count > 1)}"
            yield f"The list{which} ends after {length}: {listing.ending}."


def _leaks(search: ClassSearch, listing: Listing) -> Iterator[str]:
    """Yield the columns whose own part of a finding all but decides the target."""
    question, encoded = search.question, search.encoded
    strong = [pick for pick in listing.picks[:_CHECKED] if abs(pick.measures.phi) > 0.5]
    for column, alone in _each_column_alone(search, strong):
        # A rare outcome keeps the correlation down, however sure the rows that show it are.
        is_sure = abs(alone.rate_true - alone.rate_false) >= _ALL_BUT and abs(alone.phi) > 0.6
        if abs(alone.phi) >= _ALL_BUT or (is_sure and not question.numeric):
            yield column
    if question.numeric and listing.picks:
        # No single cut restates a number, so look at the columns behind the first finding.
        target = pd.Series(question.values).rank()
        for condition in listing.picks[0].formula.conditions:
            if any(c.is_threshold for c in encoded.plan(condition).conditions[:2]):
                ranks = pd.Series(encoded.numbers(condition.column)).rank()
                if target[ranks.notna()].nunique() > 1 and abs(ranks.corr(target)) >= _RESTATES:
                    yield condition.column


def _each_column_alone(search: ClassSearch, picks: list[Pick]) -> Iterator[tuple[str, Measures]]:
    """Yield each column of some findings, with the measures of its own part of the formula."""
    encoded = search.encoded
    mixed = [pick.formula for pick in picks if len(pick.formula.columns) > 1]
    conditions = list(dict.fromkeys(each for formula in mixed for each in formula.conditions))
    truths = encoded.encoder.evaluate(conditions, encoded.inputs)
    measures = {pick.formula: pick.measures for pick in picks}
    for formula in [pick.formula for pick in picks]:
        for column in formula.columns:
            kept = [c if c.column == column else None for c in formula.conditions]
            own = with_conditions(formula, kept) if None in kept else formula
            if own not in measures:
                truth = truth_of(own, truths[[conditions.index(c) for c in own.conditions]])
                measures[own] = search.question.measure(truth, "phi")
            yield column, measures[own]
