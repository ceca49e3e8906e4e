"""A column as a few labelled bands, or groups of categories."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from corrviz.bits import Floats, Ints, Mask
from corrviz.encoding import ColumnPlan, Encoded
from corrviz.formula import ITEM_KINDS, Condition, Value
from corrviz.record.kinds import Label
from corrviz.selection.additive import AdditiveModel
from corrviz.selection.candidate import Candidate
from corrviz.selection.levels import Levels
from corrviz.statistics.regression import Fit

Band = tuple[str, Mask]  # a label, and its rows

MOST_STEPS = 5  # blanks aside
_STEP_EVIDENCE = 4.0  # about what the best of a few cuts reaches by chance one time in twenty
_STEP_SHARE = 0.02  # of the evidence that the steps have so far
_SORTING = 0.5  # evidence that each category lends a cut, just by being sorted on its own noise
_MOST_NAMED = 6  # categories in a label; a larger group outside the formula is only counted


def steps_of(
    model: AdditiveModel, encoded: Encoded, candidate: Candidate, amounts: Floats
) -> list[Band]:
    """Return a column's few bands, or groups of categories. None straddles the formula's edge.

    `amounts` are each row's pull and information, with the column taken out of the fit.
    """
    plan, fit = encoded.plan(candidate.formula.conditions[0]), model.best_fit
    if plan.kind in ITEM_KINDS:
        return _tag_steps(model, encoded, candidate)
    if plan.is_ordered:
        own_ends = [
            v for c in candidate.formula.conditions if c.test != "missing" for v in c.values
        ]
        ends, codes = _bins(encoded, plan, own_ends)
        order = np.arange(len(ends) + 1)
        groups = _merge(fit, order, _sums(codes, amounts, candidate.truth, len(order)))
        bands = _ranges(encoded, plan, ends, codes, groups)
    elif plan.set_members:
        bands = _category_steps(fit, plan, Levels.of(encoded, plan), amounts, candidate.truth)
    else:
        bands = _plain_steps(encoded, plan)
    return _with_the_rest(encoded, plan, bands)


def layers_of(encoded: Encoded, plan: ColumnPlan, weight: Floats) -> list[Band]:
    """Return a few bands of like size, or the commonest categories, whatever the target is."""
    if plan.is_ordered:
        ends, codes = _bins(encoded, plan)
        sizes = np.bincount(codes, weight, len(ends) + 1)[: len(ends) + 1]
        places = ((np.cumsum(sizes) - sizes / 2) / sizes.sum() * MOST_STEPS).astype(int)
        places = np.arange(len(sizes)) if len(sizes) <= MOST_STEPS else places
        bands = _ranges(
            encoded, plan, ends, codes, [np.flatnonzero(places == at) for at in set(places)]
        )
    elif plan.set_members:
        levels = Levels.of(encoded, plan)
        sizes = np.bincount(levels.codes, weight, levels.count)[: levels.count]
        largest = sorted(np.argsort(-sizes, kind="stable")[:MOST_STEPS].tolist())
        bands = [(_set_label(plan, levels, [at]), levels.rows([at])) for at in largest]
    else:
        bands = _plain_steps(encoded, plan)
    return _with_the_rest(encoded, plan, bands)


def _ranges(
    encoded: Encoded, plan: ColumnPlan, ends: list[Value], codes: Ints, groups: list[Ints]
) -> list[Band]:
    return [
        (
            _range_label(encoded, plan, ends, bins[0], bins[-1]),
            (codes >= bins[0]) & (codes <= bins[-1]),
        )
        for bins in groups
    ]


def _set_label(plan: ColumnPlan, levels: Levels, group: Sequence[int]) -> Label:
    names = tuple(levels.members[at] for at in sorted(group))
    return Label.of(replace(plan.conditions[0], values=names, blanks=False))


def _with_the_rest(encoded: Encoded, plan: ColumnPlan, bands: list[Band]) -> list[Band]:
    rest = ~np.any([rows for _, rows in bands], axis=0)
    blank = Condition(plan.name, plan.kind, "missing")
    is_blank = encoded.holds(blank) if rest.any() else rest
    bands += [(f"any other {plan.name}", rest & ~is_blank), (Label.of(blank), rest & is_blank)]
    return [band for band in bands if band[1].any()]


def _bins(
    encoded: Encoded, plan: ColumnPlan, more: Sequence[Value] = ()
) -> tuple[list[Value], Ints]:
    """Return the encoding's thresholds and `more`, in order, and each row's bin, blanks last."""
    values = [*(c.values[0] for c in plan.conditions if c.is_threshold), *more]
    ends = dict(sorted({encoded.point(plan.name, value): value for value in values}.items()))
    numbers = encoded.numbers(plan.name)
    codes = np.where(np.isnan(numbers), len(ends) + 1, np.searchsorted(list(ends), numbers))
    return list(ends.values()), codes


def _range_label(encoded: Encoded, plan: ColumnPlan, ends: list[Value], low: int, high: int) -> str:
    """Name the bins of `_bins` from `low` to `high`, both included."""
    like = next(c for c in plan.conditions if c.is_threshold)
    like = replace(like, negated=False, blanks=False)
    if not low and high == len(ends):
        return Label.of(~Condition(plan.name, plan.kind, "missing"))
    if not low:
        return Label.of(replace(like, test="<=", values=(ends[high],)))
    if high == len(ends):
        return Label.of(replace(like, test=">", values=(ends[low - 1],)))
    return Label.of(encoded.span(plan.name, ends[low - 1], ends[high]))


def _sums(codes: Ints, amounts: Floats, truth: Mask, n_levels: int) -> Floats:
    """Return (4, levels): the pull, the information, whether the formula holds, and the rows."""
    sums = np.array([np.bincount(codes, each, n_levels) for each in (*amounts, truth, None)], float)
    sums[2] = sums[2] > 0
    return sums[:, :n_levels]


def _merge(fit: Fit, order: Ints, sums: Floats, per_level: float = 0.0) -> list[Ints]:
    """Cut levels that are in order into runs: where the formula changes, and where it pays most.

    A cut gives up `per_level` of its evidence for each level in its run.
    """
    order = order[sums[3, order] > 0]
    pull, information = np.pad(np.cumsum(sums[:2, order], axis=1), ((0, 0), (1, 0)))
    edges = [0, *(1 + np.flatnonzero(np.diff(sums[2, order]))).tolist(), len(order)]

    def gains(low: int, high: int) -> Floats:
        whole = information[high] - information[low]
        share = (information[low + 1 : high] - information[low]) / max(whole, 1e-300)
        excess = pull[low + 1 : high] - pull[low] - share * (pull[high] - pull[low])
        variance = whole * share * (1 - share) * fit.dispersion
        return np.asarray(
            excess**2 / np.where(variance > 1e-9 * whole * fit.dispersion, 2 * variance, np.inf)
        )

    least = max(_STEP_EVIDENCE, _STEP_SHARE * gains(0, len(order)).max(initial=0))
    while len(edges) <= MOST_STEPS:
        splits = [
            (round(gain - per_level * (high - low), 6), -at)
            for low, high in pairwise(edges)
            for at, gain in enumerate(gains(low, high).tolist(), low + 1)
        ]
        if not splits or max(splits)[0] < least:
            break
        edges = sorted([*edges, -max(splits)[1]])
    return [order[low:high] for low, high in pairwise(edges) if low < high]


def _category_steps(
    fit: Fit, plan: ColumnPlan, levels: Levels, amounts: Floats, truth: Mask
) -> list[Band]:
    sums = _sums(levels.codes, amounts, truth, levels.count)
    # Shrunk a little, so that the ends of the order are not just the smallest categories.
    effects = (sums[0] / (sums[1] + np.median(sums[1]) / 10 + 1e-300)).round(9)
    holds = sums[2] > 0
    is_high = holds == (sums[0, holds].sum() > 0)
    groups = _merge(fit, np.lexsort((-effects, ~is_high)), sums, _SORTING)
    bands: list[Band] = []
    is_named = holds.sum() <= (~holds).sum()  # the side whose categories the formula lists
    for group in groups:
        label = _set_label(plan, levels, group.tolist())
        if len(group) > _MOST_NAMED and holds[group[0]] != is_named:
            further = "further " * bool(bands)
            label = Label.of(label.rule, f"{len(group):,} {further}values of {plan.name}")
        bands.append((label, levels.rows(group.tolist())))
    return bands


def _plain_steps(encoded: Encoded, plan: ColumnPlan) -> list[Band]:
    """Return the values of a column of two, or the two sides of a column's first condition."""
    conditions = [c for c in plan.pair or plan.conditions if c.test != "missing"]
    if not conditions:
        conditions = [~plan.conditions[0]]
    elif len(conditions) == 1 and plan.kind == "boolean" and conditions[0].blanks:
        conditions += [replace(conditions[0], values=(not conditions[0].values[0],), label="")]
    elif not plan.pair and (len(conditions) != 2 or len(plan.categories) > 2):
        conditions = [conditions[0], ~conditions[0]]
    return [(Label.of(condition), encoded.holds(condition)) for condition in conditions]


def _tag_steps(model: AdditiveModel, encoded: Encoded, candidate: Candidate) -> list[Band]:
    """Return the formula's tag and the column's other strongest, which may share rows."""
    first, fit = candidate.formula.distinct_conditions[0], model.best_fit
    others = [s for s in model.sources if isinstance(s, Condition) and s.column == first.column]
    least = math.log(len(model.encoded.plan(first).conditions)) + _STEP_EVIDENCE
    sizes = {tag: fit.variance_of(model.positions([tag])) for tag in others if tag != first}
    strong = sorted((tag for tag in sizes if sizes[tag] >= least), key=lambda tag: -sizes[tag])
    own = candidate.holds(0) != candidate.formula.conditions[0].negated
    bands: list[Band] = [(Label.of(first), own)]
    bands += [(Label.of(tag), encoded.holds(tag)) for tag in strong[: MOST_STEPS - 1]]
    none = f"{first.column} has none of these" if strong else str(~first)
    return [*bands, (none, ~np.any([rows for _, rows in bands], axis=0))]
