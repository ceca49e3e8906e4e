"""The sentence on what a search covered: which types, up to which order, and on which cuts."""

from corrviz.discovery.procedure import Listings
from corrviz.formula import OPERATORS, FormulaType
from corrviz.options.search import Options
from corrviz.search.task import Outcome
from corrviz.views.wording import listed


def proof(listings: Listings) -> str:
    """Return what is proven, and what is only the best found."""
    search = next(iter(listings))
    options, plans = search.options, search.encoded.columns
    if options.capacity:
        return "The rules are the best found: others may catch more within the capacity."
    outcomes = [outcome for listing in listings.values() for outcome in listing.outcomes]
    firsts = [listing.outcomes[0] for listing in listings.values()]
    has_cuts = any(plan.has_cuts for plan in plans)
    scope = ", with the encoding's cuts as thresholds" if has_cuts else ""
    if all(outcome.exact for outcome in outcomes):
        said = f"Proven: all {_reach(outcomes, options)} were searched or safely ruled out{scope}."
        if any(listing.interrupted for listing in listings.values()):
            said += " The search ended before the list did."
        if options.selects.stands_alone:
            said += " The findings were then chosen and refined on their evidence, not their score."
        return said
    if options.engine == "paper":
        certain = sum(pick.proven for listing in listings.values() for pick in listing.picks)
        return (
            f"The search ended early. Findings proven: {certain:,}; any others are the best seen."
        )
    first, overall = _reach(firsts, options), _reach(outcomes, options)
    covered = f"{first}, for the first finding" if first != overall else overall
    if first != overall and options.selects.tests_what_it_adds:
        covered += f", and {overall} after it"
    return f"The search covered all {covered}{scope}. Beyond that, these are only the best found."


def _reach(outcomes: list[Outcome], options: Options) -> str:
    """Say up to which order all these searches are proven, type by type."""
    orders: dict[FormulaType, int | None] = dict.fromkeys(options.types, options.max_order)
    for outcome in outcomes:
        for type, order in outcome.proven_orders.items():
            orders[type] = min(orders.get(type) or order, order)
    names: dict[int | None, list[str]] = {}
    for type in options.types:
        names.setdefault(orders[type], []).append(_plural(type))
    return ", and ".join(f"{listed(words)} {_up_to(order)}" for order, words in names.items())


def _plural(type: FormulaType) -> str:
    word = OPERATORS[type].word
    return f"{word}s" if word.isalpha() else f"{word.replace(' ', '-')} formulas"


def _up_to(order: int | None) -> str:
    return "of any order" if order is None else f"up to order {order}"
