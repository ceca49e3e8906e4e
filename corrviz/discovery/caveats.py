"""What a result says about itself: warnings of trouble, and notes on what is normal."""

from collections.abc import Iterator, Sequence

import numpy as np

from corrviz.bits import truth_of
from corrviz.cells.text import quote, spell
from corrviz.discovery.class_search import ClassSearch, Listing, Pick
from corrviz.discovery.procedure import Listings
from corrviz.errors import Mention, Message
from corrviz.formula import Formula
from corrviz.questions.base import Measures
from corrviz.record import Finding
from corrviz.selection.candidate import with_conditions
from corrviz.statistics.scores import rank_correlation
from corrviz.views.wording import counted

_NEAR_PERFECT = 0.95  # a correlation, or a gap between two rates, that honest columns rarely reach
_SAME_RANKS = 0.98  # the same for the ranks of two numbers, which are often close in honest ways
_PURE, _FEWEST_PURE = 0.99, 20  # the share and the number of a label's rows that make it suspect
_CHECKED = 10  # findings of each class that are examined for leaks


def warnings(listings: Listings, findings: Sequence[Finding]) -> list[str]:
    """Return warnings about leaks, chance, and searches that could not do their work."""
    said = [leak for search, listing in listings.items() for leak in _leaks(search, listing)]
    if not all(search.question.is_fitted for search in listings):
        said.append("The search ended while what is known was being fitted. Allow it more time.")
    elif not findings and next(iter(listings)).options.capacity:
        fault = "No rule was found that catches cases and flags so few rows. Try a larger "
        said.append(Message(fault, Mention("capacity"), "."))
    elif not (findings or any(listing.ending for listing in listings.values())):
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
            # Name the class and the arm only where the lists differ in them.
            parts = zip(search.question.key, *(each.question.key for each in listings), strict=True)
            key = " in ".join(quote([spell(part[0])]) for part in parts if len(set(part)) > 1)
            which = f" for {key}" if key else ""
            length = counted(len(listing.picks), "finding")
            yield f"The list{which} ends after {length}: {listing.ending}."


def _leaks(search: ClassSearch, listing: Listing) -> Iterator[str]:
    """Warn of each column that all but decides the target, or else of such a finding."""
    picks = [pick for pick in listing.picks[:_CHECKED] if _is_strong(pick.measures)]
    question, numeric = search.question, search.question.numeric
    advice = "if it would not be known beforehand."
    parts = list(_parts_alone(search, picks))
    restating = [part.columns[0] for part, alone in parts if _decides(alone, numeric)]
    if numeric and listing.picks:
        # No single cut restates a number, so look at the columns behind the first finding.
        for condition in listing.picks[0].formula.conditions:
            if search.encoded.plan(condition).has_cuts:
                numbers = search.encoded.numbers(condition.column)
                if abs(rank_correlation(numbers, question.values)) >= _SAME_RANKS:
                    restating.append(condition.column)
    for column in restating:
        yield (
            f"Column {column!r} alone all but restates the target, so it may be a leak. "
            f"Exclude it {advice}"
        )
    if restating or not picks:
        return
    # The kinds of an outcome, such as its causes, add up to it as an OR; never as an XOR.
    if picks[0].formula.type in ("or", "and") and _decides(picks[0].measures, numeric):
        yield (
            f"Together, {quote(picks[0].formula.columns, 8)} all but restate the target, so they "
            f"may be a leak. Exclude each {advice}"
        )
    elif not numeric:
        for part, alone in parts:  # the far end of a number is often pure in an honest way
            is_label = part.order == 1 and part.conditions[0].kind not in ("number", "date")
            if is_label and _is_pure(alone, question.overall):
                yield f"{part} all but settles the target, and may be a leak. Exclude it {advice}"


def _is_strong(measures: Measures) -> bool:
    """Tell whether a finding is worth taking apart in search of a leak."""
    is_rate = 0 <= measures.rate_true <= 1 and 0 <= measures.rate_false <= 1
    return abs(measures.phi) > 0.5 or (is_rate and _gap(measures) > 0.3)


def _gap(measures: Measures) -> float:
    return abs(measures.rate_true - measures.rate_false)


def _decides(measures: Measures, numeric: bool) -> bool:
    # A rare outcome keeps the correlation down, however sure the rows that show it are.
    is_sure = not numeric and _gap(measures) >= _NEAR_PERFECT and abs(measures.phi) > 0.6
    return is_sure or abs(measures.phi) >= _NEAR_PERFECT


def _is_pure(measures: Measures, overall: float) -> bool:
    """Tell whether one side holds nothing but a class that is a minority on the other."""
    sides = (measures.n_true, measures.rate_true), (measures.n_false, measures.rate_false)
    return any(
        rows >= _FEWEST_PURE
        and (rate >= _PURE if other <= 0.5 else rate <= 1 - _PURE and overall > 0.5)
        for (rows, rate), (_, other) in (sides, sides[::-1])
    )


def _parts_alone(search: ClassSearch, picks: list[Pick]) -> Iterator[tuple[Formula, Measures]]:
    """Yield each column's own part of some findings, and each condition, with its measures."""
    measures = {pick.formula: pick.measures for pick in picks}
    compound = [formula for formula in measures if formula.order > 1]
    conditions = list(dict.fromkeys(each for formula in compound for each in formula.conditions))
    truths = np.array([search.encoded.holds(condition) for condition in conditions])
    for formula in list(measures):
        own = formula.conditions
        by_column = [[c if c.column == name else None for c in own] for name in formula.variables]
        for kept in (*by_column, *([c if c == one else None for c in own] for one in own)):
            part = with_conditions(formula, kept) if None in kept else formula
            if part not in measures:
                truth = truth_of(part, truths[[conditions.index(c) for c in part.conditions]])
                measures[part] = search.question.measure(truth, "phi")
            yield part, measures[part]
