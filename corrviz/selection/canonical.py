"""How to show a formula: as itself or as its complement, and with as few NOTs as can be."""

from collections.abc import Iterator
from dataclasses import replace

from corrviz.encoding import Encoded
from corrviz.formula import Condition, Formula, simplify
from corrviz.options.search import Options
from corrviz.selection.candidate import with_conditions
from corrviz.selection.price import shown_types


def canonical_form(
    formula: Formula, score: float, encoded: Encoded, options: Options, support: float | None = None
) -> tuple[Formula, bool] | None:
    """Choose between a formula and its complement; None if the options allow neither.

    The one with the fewest NOTs wins, then the one with a positive score, then "at least" before
    "at most". Only NOTs that a reader sees count: ``age <= 40`` and ``sex = female`` have none.
    Given the formula's `support`, a negative score wins only on the smaller side.
    Returns whether it is the complement.
    """
    types = shown_types(options.types)
    if formula.counts and options.negates:  # "none of" is an AND of the opposite conditions
        formula = simplify(formula)
    if formula.order < 2 and options.engine != "paper":
        formula = replace(formula, type=types[0])
    forms = (
        list(_forms(formula, encoded)) if options.negates and formula.order else [(formula, False)]
    )
    # A checklist says the same of the opposite conditions, counted from the other end.
    for form, is_complement in forms[:] if formula.counts and options.negates else ():
        assert form.counts
        n, (low, high) = form.order, form.counts
        opposites = [~condition for condition in form.conditions]
        forms.append((Formula(form.type, opposites, (n - high, n - low)), is_complement))
    allowed: list[tuple[bool, int, bool, bool, bool, int, Formula]] = []
    for form, is_complement in forms:
        signed = -score if is_complement else score
        wanted = {"both": True, "positive": signed > 0, "negative": signed < 0}[options.direction]
        if wanted and form.type in types:
            nots = sum(_shows_not(condition, encoded) for condition in form.conditions)
            is_at_most = form.counts is not None and form.counts[0] == 0
            is_most = support is not None and (1 - support if is_complement else support) >= 0.5
            rank = is_most and signed < 0, nots, signed < 0, is_at_most
            allowed.append((*rank, is_complement, len(allowed), form))
    if not allowed:
        return None
    *_, is_complement, _, form = min(allowed)
    return without_nots(form, encoded), is_complement


def in_table_order(formula: Formula, encoded: Encoded) -> Formula:
    """Return a flat formula with its conditions in the order of their columns."""
    if not formula.is_flat or len(formula.variables) < 2:
        return formula
    wanted = set(formula.variables)
    places = [plan.name for plan in encoded.columns if plan.name in wanted]
    return with_conditions(
        formula, sorted(formula.conditions, key=lambda c: places.index(c.column))
    )


def without_nots(formula: Formula, encoded: Encoded) -> Formula:
    """Say each negated condition as it is printed: ``sex = female``, ``age <= 40``."""
    others = [encoded.opposite(c) if c.negated else None for c in formula.conditions]
    pairs = zip(formula.conditions, others, strict=True)
    return with_conditions(
        formula, [c.as_printed() if other is None else other for c, other in pairs]
    )


def _forms(formula: Formula, encoded: Encoded) -> Iterator[tuple[Formula, bool]]:
    """Yield the formula and, if it has one, its complement, each with whether it is that."""
    conditions, operator = formula.conditions, formula.operator
    if operator.is_parity or formula.order == 1:
        # Two NOTs cancel, so a parity needs one at most: best where it does not show.
        odd = sum(condition.negated for condition in conditions) % 2 == 1
        plain = [replace(condition, negated=False) for condition in conditions]
        yield with_conditions(formula, plain), odd
        at = min(reversed(range(len(plain))), key=lambda i: _shows_not(~plain[i], encoded))
        plain[at] = ~plain[at]
        yield with_conditions(formula, plain), not odd
    else:
        yield formula, False
        if (complement := formula.complement()) is not None:
            yield complement, True


def _shows_not(condition: Condition, encoded: Encoded) -> bool:
    reads_as_other_sign = condition.is_threshold and not condition.blanks
    return condition.negated and not reads_as_other_sign and encoded.opposite(condition) is None
