"""Sum up rare conditions whose effects are alike as one OR: "any of these".

Such conditions seldom meet, so their OR has no excess to show. It is a combination because one
coefficient then does the work of many.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from corrviz.bits import Floats, Mask
from corrviz.formula import Formula
from corrviz.selection.additive import AdditiveModel, Source
from corrviz.selection.candidate import Candidate
from corrviz.selection.price import Price

_RARE = 1 / 6  # of the rows
_ALIKE = 1.5  # the factor by which an effect may differ from the others', beyond its own doubt
_LOST = 0.1  # of what the members explain, by giving them one coefficient, or one step each
_CAPTURED = 0.8  # of a column's effect, for one condition to stand for the column
_HOPEFUL = 0.5  # of it, for that condition to be looked for


class Member(NamedTuple):
    """A source's rare rows, and their effect with its standard error."""

    source: Source
    candidate: Candidate
    effect: float
    error: float


def rare_side(model: AdditiveModel, candidate: Candidate) -> Candidate | None:
    """Return a formula or its complement, if that is an OR whose conditions are all rare."""
    formula, weight = candidate.formula, model.question.weight
    if formula.type not in ("or", "and") and formula.order > 1:
        return None
    shares = [weight @ candidate.holds(at) / weight.sum() for at in range(formula.order)]
    if (formula.type == "or" or formula.order == 1) and max(shares) <= _RARE:
        return Candidate(Formula("or", formula.conditions), candidate.bits, candidate.n_rows)
    if (formula.type == "and" or formula.order == 1) and min(shares) >= 1 - _RARE:
        opposite = Formula("or", [~condition for condition in formula.conditions])
        return Candidate(opposite, ~candidate.bits, candidate.n_rows)
    return None


def sums_up(model: AdditiveModel, candidate: Candidate) -> list[int] | None:
    """Return the positions of the terms that a given formula can replace as "any of these"."""
    if (rare := rare_side(model, candidate)) is None:
        return None
    fit, truths = model.best_fit, [rare.holds(at) for at in range(rare.formula.order)]
    sources = [model.source_of(condition) for condition in rare.formula.conditions]
    own = model.positions([candidate.formula, *sources])
    for source in set(sources) & set(model.sources):
        rows = np.any([t for s, t in zip(sources, truths, strict=True) if s == source], axis=0)
        if _step_for(model, source, rows) is None:
            return None
    neither = fit.changed(minus=own)
    each, one = neither.changed(truths), neither.changed([rare.truth])
    # No member may be a mere bystander, and one coefficient must do nearly the work of them all.
    effects = each.coefficients[-len(truths) :] * np.sign(one.coefficients[-1])
    errors = np.sqrt(each.covariance().diagonal()[-len(truths) :])
    takes_part = (
        effects + 2 * errors >= np.median(effects) / _ALIKE**2
    ).all() and effects.min() > 0
    by_chance = len(truths) * fit.dispersion
    lost = one.loss - each.loss - by_chance
    return own if takes_part and lost <= _LOST * (neither.loss - each.loss) else None


def groups(
    model: AdditiveModel, price: Price, best: Callable[[Source], Candidate | None], most: float
) -> Iterator[tuple[Candidate, list[Source], int]]:
    """Yield each OR that would sum up some sources of the model, with those sources and its sign.

    `best` gives a source's best condition, and `most` is the longest that an OR may be.
    """
    # What a member of one OR has left is only a correction to that, and joins no other.
    taken = model.kept | {
        model.source_of(condition)
        for formula, candidate in model.formulas.items()
        if rare_side(model, candidate)
        for condition in formula.conditions
    }
    free = [s for s in dict.fromkeys(model.sources) if s not in taken and model.leader(s) == s]
    hopeful = [source for source in free if _is_hopeful(model, source)]
    if len(hopeful) < 2:
        return
    found = ((s, model.formulas[s] if isinstance(s, Formula) else best(s)) for s in hopeful)
    members = [
        member
        for source, candidate in found
        if candidate and (member := _member(model, price, source, candidate))
    ]
    for sign in (1, -1):
        left = [member for member in members if sign * member.effect > 0]
        while len(left) > 1:
            left.sort(key=lambda member: -abs(member.effect) / member.error)
            alike = _are_alike(*np.array([(each.effect, each.error) for each in left]).T)
            chosen = [member for member, is_alike in zip(left, alike, strict=True) if is_alike]
            orders = np.cumsum([member.candidate.formula.order for member in chosen])
            chosen = chosen[: np.count_nonzero(orders <= most)]
            if len(chosen) > 1:
                parts = (member.candidate for member in chosen)
                yield (
                    reduce(lambda a, b: a.joined("or", b), parts),
                    [m.source for m in chosen],
                    sign,
                )
            left = [member for member in left if member not in chosen] if chosen else left[1:]


def _is_hopeful(model: AdditiveModel, source: Source) -> bool:
    """Tell whether much of a source's part of the fit lies on a few rows."""
    if isinstance(source, Formula):
        return rare_side(model, model.formulas[source]) is not None
    part, weight = model.best_fit.contribution(model.positions([source])), model.question.weight
    far = np.abs(part) > np.abs(part).max() / 2
    return bool(weight @ far <= _RARE * weight.sum()) and _captures(model, part, far, _HOPEFUL)


def _captures(model: AdditiveModel, part: Floats, rows: Mask, least: float) -> bool:
    """Tell whether a step on some rows has this share of the variance of a part with mean 0."""
    weight = model.question.weight
    share = weight @ rows / weight.sum()
    step = (weight * part @ rows) ** 2 / max(weight.sum() * share * (1 - share), 1e-300)
    return bool(step >= least * (weight @ part**2))


def _step_for(model: AdditiveModel, source: Source, rows: Mask) -> float | None:
    """Return the height of a step on some rows, if that can take the place of a source's terms."""
    fit, weight, own = model.best_fit, model.question.weight, model.positions([source])
    if _captures(model, part := fit.contribution(own), rows, _CAPTURED):
        inside, outside = (np.average(part[at], weights=weight[at]) for at in (rows, ~rows))
        return float(inside - outside)
    # A curve blurs a step that falls inside one of its bins, so the two are also compared by fit.
    step = fit.changed([rows], own)
    is_as_good = step.loss - fit.loss <= _LOST * fit.variance_of(own) * fit.dispersion
    return float(step.coefficients[-1]) if is_as_good else None


def _member(model: AdditiveModel, price: Price, source: Source, best: Candidate) -> Member | None:
    """Return a source as a member, if it is rare and significant as the best of all conditions."""
    fit, rare, weight = model.best_fit, rare_side(model, best), model.question.weight
    if rare is None or (effect := _step_for(model, source, rows := rare.truth)) is None:
        return None
    pull, information = (each @ rows for each in fit.pull_without(effect * rows.astype(float)))
    evidence = fit.evidence(pull, information / (1 - weight @ rows / weight.sum()))
    if evidence < min(map(price.of_condition, rare.formula.conditions)):
        return None
    return Member(source, rare, effect, math.sqrt(fit.dispersion / (fit.information @ rows + 1e-9)))


def _are_alike(effects: Sequence[float] | Floats, errors: Sequence[float] | Floats) -> Mask:
    """Tell which effects could, within two standard errors, be near the middle one."""
    middle = np.quantile(effects, 0.5, method="lower")
    sizes, doubt = np.multiply(effects, np.sign(middle)), 2 * np.asarray(errors)
    return (
        (sizes > 0)
        & (sizes + doubt >= abs(middle) / _ALIKE)
        & (sizes - doubt <= abs(middle) * _ALIKE)
    )
