"""What a result says about itself: how much is proven, and what to beware of."""

from collections.abc import Sequence

import pandas as pd

from corrviz.discovery.class_search import ClassSearch, Listing
from corrviz.discovery.procedure import Listings
from corrviz.discovery.result import Finding
from corrviz.formula import OPERATORS, FormulaType
from corrviz.search.task import Outcome

_LEAK = 0.98  # a correlation that one honest column rarely reaches


def proof(listings: Listings) -> str:
    """Return a sentence on what is proven and what is only the best found."""
    options = next(iter(listings)).options
    outcomes = [outcome for listing in listings.values() for outcome in listing.outcomes]
    if all(outcome.exact for outcome in outcomes):
        if any(listing.interrupted for listing in listings.values()):
            return "The findings shown are proven, but the search ended before the list did."
        return (
            f"Proven: every formula {_up_to(options.max_order)} was searched or safely ruled out."
        )
    if options.engine == "paper":
        certain = sum(pick.proven for listing in listings.values() for pick in listing.picks)
        return (
            f"The search ended early. Findings proven: {certain:,}; any others are the best seen."
        )
    overall = _reach(outcomes, options.types)
    first = _reach([listing.outcomes[0] for listing in listings.values()], options.types)
    if first != overall:
        overall += f", and for the first finding {first}"
    return f"Proven for every formula {overall}. Beyond that, these are only the best found."


def _reach(outcomes: list[Outcome], types: tuple[FormulaType, ...]) -> str:
    """Say up to which order all these searches are proven."""
    orders: dict[FormulaType, int] = {}
    for outcome in outcomes:
        for type, order in outcome.proven_orders.items():
            orders[type] = min(orders.get(type, order), order)
    least = min(orders.values(), default=None)
    names: dict[int | None, list[str]] = {}
    for type in types:
        names.setdefault(orders.get(type), []).append(f"{OPERATORS[type].word}s")
    further = [f"{' and '.join(names[order])} {_up_to(order)}" for order in names if order != least]
    return _up_to(least) + (f" ({', '.join(further)})" if further else "")


def _up_to(order: int | None) -> str:
    return f"up to order {order}" if order else "of any order"


def caveats(listings: Listings, findings: Sequence[Finding]) -> list[str]:
    """Return warnings about leaks, chance, and lists that are shorter than asked."""
    said = [warning for each in listings.items() for warning in _leaks(*each)]
    if not findings:
        said.append("No formula meets the options. Try another direction or a lower min_support.")
    elif not any(finding.significant for finding in findings):
        said.append(
            "No finding is significant: a search this large turns up as much by chance alone."
        )
    for search, listing in listings.items():
        if listing.ending and any(finding.significant for finding in findings):
            which = f" for {search.objective.positive!r}" if len(listings) > 1 else ""
            count = len(listing.picks)
            said.append(
                f"The list{which} ends after {count} finding{'s' * (count > 1)}: {listing.ending}."
            )
        if any(outcome.stopped == "memory" for outcome in listing.outcomes):
            said.append("The paper's engine reached its memory cap. Try engine='auto'.")
    return list(dict.fromkeys(said))


def _leaks(search: ClassSearch, listing: Listing) -> list[str]:
    columns = [
        pick.formula.columns[0]
        for pick in listing.picks
        if len(pick.formula.columns) == 1 and abs(pick.measures.phi) >= _LEAK
    ]
    if search.objective.numeric and listing.picks:
        # No single cut restates a number, so look at the columns behind the first finding.
        target = pd.Series(search.objective.values).rank()
        for condition in listing.picks[0].formula.conditions:
            if condition.is_threshold:
                ranks = pd.Series(search.encoded.numbers(condition.column)).rank()
                both = ranks.notna()
                if target[both].nunique() > 1 and abs(ranks.corr(target)) >= _LEAK:
                    columns.append(condition.column)
    return [
        f"Column {column!r} alone all but restates the target, so it may be a leak. "
        "Exclude it if it would not be known beforehand."
        for column in columns
    ]
