"""Choose the conditions of an ordered column: numbers, dates, or categories that have an order."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from corrviz.bits import Floats
from corrviz.cells import values
from corrviz.cells.text import quote
from corrviz.cells.values import to_point, to_value
from corrviz.encoding import recognition, screening, thresholds
from corrviz.encoding.choices import SPARE, Choice
from corrviz.encoding.cut_points import USUAL_PAIR
from corrviz.encoding.plan import CONSTANT, EMPTY, ColumnPlan, Context
from corrviz.encoding.read_column import Column
from corrviz.errors import AmbiguityError, CorrvizError, Mention
from corrviz.formula import Condition, Value, show_value

FEW_VALUES = 20  # up to here, "auto" cuts a number between all of its values
FEW_RANKS = 100  # and up to here, ordered categories
FEW_CODES = 12  # whole numbers with so few values may be codes, so each is a condition too
AUTO_BINS = 12
_ROWS_A_DATE = 5  # from which a few dates are occasions, such as the ends of quarters
_AUTOMATIC = ("auto", "number", "ordinal")


def plan_thresholds(
    plan: ColumnPlan, column: Column, choice: Choice, context: Context, screen: bool
) -> ColumnPlan:
    """Return the plan of a column of numbers or dates."""
    kind, blanks = column.kind, bool(column.reader.blanks)
    is_auto, is_spare = choice.method in _AUTOMATIC, choice.method in SPARE
    levels, sizes = thresholds.tally(column.points, context.weights)
    if len(levels) + blanks < 2 or (len(levels) == 1 and is_spare):
        return replace(plan, reason=CONSTANT if len(levels) else EMPTY)
    n_present = context.count(~column.blank)
    if screen and plan.scale == "number" and screening.is_numbered_id(plan.name, levels, n_present):
        return replace(plan, reason=screening.IDENTIFIER)
    plan = replace(plan, timed=kind == "date" and thresholds.has_times(levels))

    def ask(test: str, *asked: Value) -> Condition:
        return Condition(plan.name, kind, test, asked, blanks=blanks)

    n_low, n_high = _count_apart(column, levels, sizes, context) if is_auto else (0, 0)
    ordinary = slice(n_low, len(levels) - n_high)
    if choice.method == "cuts":
        meant = _cuts_meant(plan.name, choice, levels)
        points = [to_value(to_point(cut, kind), kind, plan.timed) for cut in meant]
        _point_out_idle_cuts(plan, points, levels, context)
    else:
        cuts = _cuts(plan, column, levels[ordinary], sizes[ordinary], choice, context)
        points = [plan.threshold(levels[n_low + cut], levels[n_low + cut + 1]) for cut in cuts]

    # A threshold takes in the codes on one side of it, so a range offers that side without them.
    floor = [plan.threshold(*levels[n_low - 1 : n_low + 1])] if n_low else []
    ceiling = [plan.threshold(*levels[-n_high - 1 :][:2])] if n_high else []
    extras = [ask("between", low, point) for low in floor for point in points]
    extras += [ask("between", point, high) for high in ceiling for point in points]
    points = [*floor, *points, *ceiling]
    apart = [*levels[:n_low].tolist(), *levels[ordinary.stop :].tolist()]
    codes = (
        levels[ordinary][1:-1].tolist() if is_auto and _are_codes(column, levels[ordinary]) else []
    )
    if is_auto and kind == "date" and 2 < len(levels) <= min(FEW_CODES, n_present / _ROWS_A_DATE):
        codes = levels[1:-1].tolist()
        context.notes.append(
            f"Column {plan.name!r} has only {len(levels)} dates, so its findings are about those "
            "dates, and not about the calendar."
        )
    extras += [ask("in", to_value(value, kind, plan.timed)) for value in sorted([*apart, *codes])]

    wants_both = not context.negation or (blanks and len(levels) == 2)
    tests = (">", "<=") if wants_both and not is_spare else (">",)
    conditions = [*(ask(test, point) for point in points for test in tests), *extras]
    if blanks and not is_spare:
        conditions.append(ask("missing"))
        if len(levels) == 1 and not context.negation and not points and np.isfinite(levels[0]):
            conditions.insert(0, ask("in", to_value(levels[0], kind, plan.timed)))
    is_free = is_auto or choice.method in ("paper", "best")
    pair: tuple[Condition, ...] = ()
    if not blanks and is_auto and levels[0] == 0 and _are_codes(column, levels):
        pair = (ask(">", 0.0), ask("in", 0.0))
    elif not blanks and len(levels) == 2 and len(points) == 1:
        pair = (ask(">", points[0]), ask("<=", points[0]))
    return replace(
        plan,
        conditions=tuple(conditions),
        n_candidates=len(conditions) + is_free * len(tests) * (len(levels) - 1 - len(points)),
        movable=is_auto and len(levels[ordinary]) > FEW_VALUES,
        pair=pair,
        apart=tuple(apart),
    )


def plan_ranks(plan: ColumnPlan, column: Column, context: Context) -> ColumnPlan:
    """Return the plan of ordered categories, and complete the reader with those found.

    A category outside the order, such as ``Unknown``, is a condition of its own. To a threshold it
    is as a blank.
    """
    order, seen = plan.order, values.categories(column.cells).keys
    known = column.reader.categories or tuple(sorted({*seen, *order}))
    column.reader = replace(column.reader, categories=known)
    unranked = sorted(set(seen).difference(order))
    blanks = bool(column.reader.blanks) or len(known) > len(order)
    ranks, sizes = thresholds.tally(column.points, context.weights)
    movable = len(ranks) > FEW_RANKS
    cuts = ranks[thresholds.quantile_cuts(sizes, FEW_RANKS)] if movable else ranks[:-1]
    tests = (">",) if context.negation else (">", "<=")
    conditions = [
        Condition(plan.name, "category", test, (order[int(cut)],), blanks=blanks, order=order)
        for cut in cuts
        for test in tests
    ]
    singles = [order[int(rank)] for rank in ranks[1:-1]] if len(ranks) <= FEW_CODES else []
    matching = Condition(plan.name, "category", "missing", blanks=bool(column.reader.blanks))
    conditions += [replace(matching, test="in", values=(key,)) for key in (*singles, *unranked)]
    conditions += [matching] if matching.blanks else []
    others = f" {quote(unranked)} stays outside that order." if unranked else ""
    context.notes.append(
        f"Column {plan.name!r} is read as ordered, from {quote([order[0]])} to "
        f"{quote([order[-1]])}.{others}"
    )
    return replace(
        plan,
        conditions=tuple(conditions),
        reason=None if conditions else CONSTANT,
        n_candidates=len(conditions) + len(tests) * max(0, len(ranks) - 1 - len(cuts)),
        movable=movable,
    )


def _count_apart(
    column: Column, levels: Floats, sizes: Floats, context: Context
) -> tuple[int, int]:
    """Return how many of the lowest and highest values are codes, and remark on them."""
    if column.kind != "number" or column.reader.clock:
        return 0, 0
    counts = (
        sizes if context.weights is None else thresholds.tally(column.points, context.counts)[1]
    )
    if not (offer := recognition.offer_codes(column.name, levels, counts)):
        return 0, 0
    context.notes.append(offer)
    return recognition.count_apart(levels, counts)


def _are_codes(column: Column, levels: Floats) -> bool:
    """Return whether the values may number categories: a few whole numbers, close together."""
    if column.kind != "number" or column.reader.clock or len(levels) > FEW_CODES:
        return False
    return bool((levels == levels.round()).all() and levels[-1] - levels[0] < 2 * len(levels))


def _cuts_meant(name: str, choice: Choice, levels: Floats) -> tuple[float | str, ...]:
    """Let the column's range say whether ``12,500`` is one cut or two, or else ask."""
    if choice.as_one is None or not levels[0] <= choice.as_one < levels[-1]:
        return choice.cuts
    if not any(levels[0] <= float(cut) < levels[-1] for cut in choice.cuts):
        return (choice.as_one,)
    is_odd_cut = choice.as_one % 0.5 and np.array_equal(levels, levels.round())  # 2.3 of a count
    if is_odd_cut or USUAL_PAIR.fullmatch(choice.typed):
        return choice.cuts
    one, several = show_value(choice.as_one), list(map(show_value, choice.cuts))
    parted = "; ".join(several)
    raise AmbiguityError(
        f"Is {choice.typed!r} one cut point of {name!r}, or several?",
        {
            f"one cut at {one}": Mention("encoding", {name: f"cuts:{one}"}),
            f"cuts at {' and '.join(several)}": Mention("encoding", {name: f"cuts:{parted}"}),
        },
    )


def _point_out_idle_cuts(
    plan: ColumnPlan, cuts: Sequence[Value], levels: Floats, context: Context
) -> None:
    idle = [cut for cut in cuts if not levels[0] <= to_point(cut, plan.kind) < levels[-1]]
    if idle:
        low, high = (show_value(to_value(end, plan.kind)) for end in levels[[0, -1]])
        context.warnings.append(
            f"Column {plan.name!r} runs from {low} to {high}, so the cut at "
            f"{' and '.join(map(show_value, idle))} parts no rows. Check the cut points."
        )


def _cuts(
    plan: ColumnPlan,
    column: Column,
    levels: Floats,
    sizes: Floats,
    choice: Choice,
    context: Context,
) -> Sequence[int]:
    if len(levels) <= (FEW_VALUES if choice.method in _AUTOMATIC else 2):
        return range(len(levels) - 1)
    if choice.method in _AUTOMATIC:
        return thresholds.round_cuts(levels, sizes, AUTO_BINS, plan.scale).tolist()
    if choice.method == "quantiles":
        return thresholds.quantile_cuts(sizes, choice.bins).tolist()
    if context.labels is None:
        raise CorrvizError(
            f"The encoding '{choice}' picks a threshold for {column.name!r} from a target with two "
            "classes. Name the positive class, or use 'auto' or quantiles."
        )
    signed = np.where(context.labels, 1.0, -1.0)
    if context.weights is not None:
        signed *= context.weights
    return [thresholds.best_cut(column.points, signed)]
