"""Choose one column's conditions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from corrviz.bits import Floats, Mask
from corrviz.cells import values
from corrviz.cells.values import to_point, to_value
from corrviz.encoding import screening, thresholds
from corrviz.encoding.choices import Choice
from corrviz.encoding.plan import ColumnPlan
from corrviz.encoding.reader import Column
from corrviz.errors import CorrvizError, Message
from corrviz.formula import Condition, Kind, Value

FEW_VALUES = 20  # up to here, "auto" cuts a number between all of its values
AUTO_BINS = 12
MOST_CATEGORIES = 50
CONSTANT = "it is constant"
EMPTY = "it is empty"
_CUTTING = ("best", "quantiles", "cuts")
_SPARE = ("paper", "best", "bits")  # one condition a bit: no other side, and none for missing


@dataclass(frozen=True)
class Context:
    """What the planning of every column shares. Planning appends to `warnings`."""

    negation: bool
    weights: Floats | None
    labels: Mask | None
    warnings: list[str]


def fit_column(
    name: str, series: pd.Series, choice: Choice, *, nominal: bool, named: bool
) -> Column:
    """Decide how a column is read."""
    column = Column.fit(name, series)
    if (nominal or choice.method in ("categories", "bits")) and _keeps_spelling(column):
        return Column.fit(name, series, "category")
    if (
        named
        and choice.method == "cuts"
        and column.kind == "boolean"
        and series.dtype.kind in "iuf"
    ):
        return Column.fit(name, series, "number")  # these rows happen to hold only 0 and 1
    return column


def plan_column(
    column: Column, choice: Choice, context: Context, *, nominal: bool, named: bool
) -> ColumnPlan:
    """Return a column's plan, and complete its reader with the categories found.

    A `named` column must suit its choice. For the others, an unsuitable default means "auto".
    """
    name, series = column.name, column.series
    if series.dtype.kind in "mc":
        what = "durations" if series.dtype.kind == "m" else "complex numbers"
        reason = f"it holds {what}; convert them to plain numbers"
        return ColumnPlan(name, column.kind, str(choice), reason=reason)
    if not _suits(choice, column.kind) or (nominal and not named and choice.method in _CUTTING):
        if named:
            raise CorrvizError(
                f"Column {name!r} is read as {column.kind}, so '{choice}' cannot encode it. "
                "Choose 'auto', or cut numbers at numbers and dates at dates."
            )
        choice = Choice("auto")
    plan = ColumnPlan(name, column.kind, str(choice))
    if column.kind != "category" and column.flags is None and column.reading.doubt:
        context.warnings.append(Message(f"Column {name!r}: ", column.reading.doubt))
    screen = not named or choice.method in ("auto", "paper")
    if column.kind == "boolean":
        plan = _plan_boolean(plan, column, choice, context)
    elif (
        column.kind == "category"
        or choice.method in ("categories", "bits")
        or (nominal and choice.method not in _CUTTING)
    ):
        plan = _plan_categories(plan, column, choice, context, screen)
    else:
        plan = _plan_thresholds(plan, column, choice, context, screen)
    column.reader = replace(column.reader, categories=column.reader.categories or plan.categories)
    n_candidates = max(plan.n_candidates, len(plan.conditions))
    return replace(plan, n_candidates=n_candidates, reader=column.reader)


def _keeps_spelling(column: Column) -> bool:
    """As categories, the texts 1.1 and 1.10 differ, and so do codes too long for a float."""
    if column.kind in ("boolean", "category"):
        return False
    cells = column.series
    if isinstance(cells.dtype, pd.CategoricalDtype):
        cells = cells.cat.categories
    if cells.dtype.kind in "iu":
        return max(int(cells.max()), -int(cells.min())) >= 2**53
    return cells.dtype.kind not in "fM"


def _suits(choice: Choice, kind: Kind) -> bool:
    if choice.method == "cuts":
        return kind == ("date" if isinstance(choice.cuts[0], str) else "number")
    return kind != "category" or choice.method not in _CUTTING


def _plan_boolean(plan: ColumnPlan, column: Column, choice: Choice, context: Context) -> ColumnPlan:
    sides = [truth for truth in (True, False) if column.among([truth]).any()]
    blanks = bool(column.reader.blanks)
    if len(sides) + blanks < 2:
        return replace(plan, reason=CONSTANT if sides else EMPTY)
    labels = {} if column.series.dtype.kind in "biuf" else values.commonest_words(column.cells)
    each = [
        Condition(plan.name, "boolean", "in", (truth,), blanks=blanks, label=labels.get(truth, ""))
        for truth in sides
    ]
    wants_both = blanks or (not context.negation and (labels or choice.method == "categories"))
    conditions = each if wants_both and choice.method not in _SPARE else each[:1]
    pair = tuple(each) if labels and not blanks else ()
    return replace(plan, conditions=_with_missing(conditions, choice), pair=pair)


def _plan_categories(
    plan: ColumnPlan, column: Column, choice: Choice, context: Context, screen: bool
) -> ColumnPlan:
    keys: Sequence[Value]
    if column.kind == "category":
        read = values.categories(column.cells)
        codes, keys = read.codes, read.keys
    else:
        codes, points = pd.factorize(column.reading.values)
        keys = [to_value(point, column.kind) for point in points]
    counts = np.bincount(codes + 1, minlength=len(keys) + 1)[1:]
    blanks = bool(column.reader.blanks)
    if len(keys) + blanks < 2:
        return replace(plan, reason=CONSTANT if keys else EMPTY)
    strays = screening.strays(read.keys) if column.kind == "category" and screen else ""
    kept = np.flatnonzero(screening.worth_keeping(counts) | (not screen))
    if not len(kept):
        return replace(plan, reason=strays or screening.why_unique(list(map(str, keys[:1000]))))
    if strays:
        context.warnings.append(f"Column {plan.name!r} is read as categories: {strays}.")
    if any(isinstance(key, float) and np.isinf(key) for key in keys):
        raise CorrvizError(f"Column {plan.name!r} holds infinity, which cannot be a category.")
    ordered = tuple(sorted(keys))

    def matching(*members: Value) -> Condition:
        return Condition(plan.name, column.kind, "in", members, blanks=blanks)

    if choice.method in _SPARE:
        conditions = [matching(*members) for members in _bit_members(ordered)]
    elif len(keys) == 2 and context.negation and not blanks:
        conditions = [matching(ordered[1])]
    else:
        if screen and len(keys) > min(len(kept), MOST_CATEGORIES):
            weights = context.weights
            sizes = counts if weights is None else np.bincount(codes + 1, weights)[1:]
            share = np.round(sizes / sizes.sum(), 12)  # rescaled weights keep their ties
            kept = np.array(sorted(kept, key=lambda at: (-share[at], keys[at]))[:MOST_CATEGORIES])
            context.warnings.append(
                f"Column {plan.name!r} has {len(keys):,} categories. The {len(kept)} commonest "
                f"have a condition each; the other {len(keys) - len(kept):,} "
                f"({counts.sum() - counts[kept].sum():,} rows) have none."
            )
        conditions = [matching(key) for key in sorted(keys[at] for at in kept)]
    pair = tuple(map(matching, ordered)) if len(keys) == 2 and not blanks else ()
    return replace(
        plan, conditions=_with_missing(conditions, choice), categories=ordered, pair=pair
    )


def _bit_members(ordered: tuple[Value, ...]) -> list[tuple[Value, ...]]:
    """Number the categories from 0, and return those that have each bit set."""
    if len(ordered) == 1:
        return [ordered]
    return [
        tuple(key for code, key in enumerate(ordered) if code >> bit & 1)
        for bit in range((len(ordered) - 1).bit_length())
    ]


def _plan_thresholds(
    plan: ColumnPlan, column: Column, choice: Choice, context: Context, screen: bool
) -> ColumnPlan:
    kind, blanks = column.kind, bool(column.reader.blanks)
    levels, sizes = thresholds.tally(column.reading.values, context.weights)
    if len(levels) + blanks < 2 or (len(levels) == 1 and choice.method in _SPARE):
        return replace(plan, reason=CONSTANT if len(levels) else EMPTY)
    n_present = int((~column.blank).sum())
    if screen and kind == "number" and screening.is_numbered_id(plan.name, levels, n_present):
        return replace(plan, reason=screening.IDENTIFIER)
    if choice.method == "cuts":
        points = [to_point(cut, kind) for cut in choice.cuts]
    else:
        cuts = _cuts(column, levels, sizes, choice, context)
        points = [thresholds.between(levels[cut], levels[cut + 1], kind) for cut in cuts]
    timed = kind == "date" and thresholds.has_times(levels)
    wants_both = not context.negation or (blanks and len(levels) == 2)
    n_sides = 2 if wants_both and choice.method not in _SPARE else 1
    sides = [
        (above, replace(above, test="<="))
        for point in points
        for above in [
            Condition(plan.name, kind, ">", (to_value(point, kind, timed),), blanks=blanks)
        ]
    ]
    conditions = [condition for both in sides for condition in both[:n_sides]]
    if blanks and choice.method not in _SPARE:
        conditions.append(Condition(plan.name, kind, "missing", blanks=True))
        if len(levels) == 1 and not context.negation and not points and np.isfinite(levels[0]):
            only = to_value(levels[0], kind, timed)
            conditions.insert(0, Condition(plan.name, kind, "in", (only,), blanks=True))
    is_free = choice.method in ("auto", "paper", "best")
    return replace(
        plan,
        conditions=tuple(conditions),
        n_candidates=len(conditions) + is_free * n_sides * (len(levels) - 1 - len(points)),
        movable=choice.method == "auto" and len(levels) > FEW_VALUES,
        pair=sides[0] if len(levels) == 2 and len(sides) == 1 and not blanks else (),
        timed=timed,
    )


def _cuts(
    column: Column, levels: Floats, sizes: Floats, choice: Choice, context: Context
) -> Sequence[int]:
    if len(levels) <= (FEW_VALUES if choice.method == "auto" else 2):
        return range(len(levels) - 1)
    if choice.method == "auto":
        return thresholds.round_cuts(levels, sizes, AUTO_BINS, column.kind).tolist()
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
    return [thresholds.best_cut(column.reading.values, signed)]


def _with_missing(conditions: list[Condition], choice: Choice) -> tuple[Condition, ...]:
    first = conditions[0]
    if first.blanks and choice.method not in _SPARE:
        return (*conditions, Condition(first.column, first.kind, "missing", blanks=True))
    return tuple(conditions)
