"""What a result says about itself: how much is proven, and what to beware of."""

from collections.abc import Sequence

import pandas as pd

from corrviz.discovery.inquiry import Inquiry
from corrviz.discovery.result import Finding
from corrviz.formula import FormulaType
from corrviz.search.task import Outcome

_LEAK = 0.98  # a correlation that one honest column rarely reaches


def proof(inquiries: Sequence[Inquiry]) -> str:
    """Return a sentence on what is proven and what is only the best found."""
    options = inquiries[0].options
    outcomes = [outcome for inquiry in inquiries for outcome in inquiry.outcomes]
    if all(outcome.exact for outcome in outcomes):
        if any(inquiry.interrupted for inquiry in inquiries):
            return "The findings shown are proven, but the search ended before the list did."
        return (
            f"Proven: every formula {_up_to(options.max_order)} was searched or safely ruled out."
        )
    if options.engine == "paper":
        certain = sum(pick.proven for inquiry in inquiries for pick in inquiry.picks)
        return (
            f"The search ended early. Findings proven: {certain:,}; any others are the best seen."
        )
    overall = _reach(outcomes, options.types)
    first = _reach([inquiry.outcomes[0] for inquiry in inquiries], options.types)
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
        names.setdefault(orders.get(type), []).append(f"{type.upper()}s")
    further = [f"{' and '.join(names[order])} {_up_to(order)}" for order in names if order != least]
    return _up_to(least) + (f" ({', '.join(further)})" if further else "")


def _up_to(order: int | None) -> str:
    return f"up to order {order}" if order else "of any order"


def caveats(inquiries: Sequence[Inquiry], findings: Sequence[Finding]) -> list[str]:
    """Return warnings about leaks, chance, and lists that are shorter than asked."""
    said = [warning for inquiry in inquiries for warning in _leaks(inquiry)]
    if not findings:
        said.append("No formula meets the options. Try another direction or a lower min_support.")
    elif not any(finding.significant for finding in findings):
        said.append(
            "No finding is significant: a search this large turns up as much by chance alone."
        )
    for inquiry in inquiries:
        if inquiry.ending and any(finding.significant for finding in findings):
            which = f" for {inquiry.target.positive!r}" if len(inquiries) > 1 else ""
            count = len(inquiry.picks)
            said.append(
                f"The list{which} ends after {count} finding{'s' * (count > 1)}: {inquiry.ending}."
            )
        if any(outcome.stopped == "memory" for outcome in inquiry.outcomes):
            said.append("The paper's engine reached its memory cap. Try engine='auto'.")
    return list(dict.fromkeys(said))


def _leaks(inquiry: Inquiry) -> list[str]:
    columns = [
        pick.formula.columns[0]
        for pick in inquiry.picks
        if len(pick.formula.columns) == 1 and abs(pick.phi) >= _LEAK
    ]
    if inquiry.target.numeric and inquiry.picks:
        # No single cut restates a number, so look at the columns behind the first finding.
        target = pd.Series(inquiry.target.values).rank()
        for condition in inquiry.picks[0].formula.conditions:
            if condition.test in (">", "<="):
                ranks = pd.Series(inquiry.encoded.numbers(condition.column)).rank()
                both = ranks.notna()
                if target[both].nunique() > 1 and abs(ranks.corr(target)) >= _LEAK:
                    columns.append(condition.column)
    return [
        f"Column {column!r} alone all but restates the target, so it may be a leak. "
        "Exclude it if it would not be known beforehand."
        for column in columns
    ]
