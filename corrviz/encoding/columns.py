"""Choose one column's conditions."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from corrviz.cells import values
from corrviz.cells.text import quote
from corrviz.cells.values import to_value
from corrviz.encoding import screening
from corrviz.encoding.choices import CUTTING, SPARE, Choice
from corrviz.encoding.doubts import count_rows
from corrviz.encoding.ordered import plan_ranks, plan_thresholds
from corrviz.encoding.plan import CONSTANT, EMPTY, ColumnPlan, Context, require_room
from corrviz.encoding.read_column import Column
from corrviz.encoding.recognition import number_doubt
from corrviz.errors import CorrvizError, Message
from corrviz.formula import ITEM_KINDS, Condition, Value


def plan_column(
    column: Column, choice: Choice, context: Context, *, nominal: bool, named: bool
) -> ColumnPlan:
    """Return a column's plan, and complete its reader with the categories found.

    A `named` column must suit its choice. For the others, an unsuitable default means "auto".
    """
    name, series = column.name, column.series
    if series.dtype.kind == "c":
        reason = "it holds complex numbers; convert them to plain numbers"
        return ColumnPlan(name, column.kind, str(choice), reason=reason)
    if not _suits(choice, column) or (nominal and not named and choice.method in CUTTING):
        if named:
            raise CorrvizError(
                f"Column {name!r} is read as {column.kind}, so '{choice}' cannot encode it. "
                "Choose 'auto', or cut numbers at numbers and dates at dates."
            )
        choice = Choice("auto")
    plan = ColumnPlan(name, column.kind, str(choice), reader=column.reader)
    if column.kind != "category" and column.flags is None:
        _remark_on_reading(column, context)
    screen = not named or choice.method in ("auto", "paper")
    if column.kind == "boolean":
        plan = _plan_boolean(plan, column, choice, context)
    elif plan.order:
        plan = plan_ranks(plan, column, context)
    elif (
        column.kind == "category"
        or choice.method in ("categories", "bits")
        or (nominal and choice.method not in (*CUTTING, "number", "ordinal"))
    ):
        plan = _plan_categories(plan, column, choice, context, screen)
    else:
        plan = plan_thresholds(plan, column, choice, context, screen)
    if plan.categories and not (column.reader.categories or column.reader.digests):
        column.reader = replace(column.reader, categories=plan.categories)
    n_candidates = max(plan.n_candidates, len(plan.conditions))
    return replace(plan, n_candidates=n_candidates, reader=column.reader)


def _suits(choice: Choice, column: Column) -> bool:
    if choice.method == "cuts":
        return column.kind == ("date" if isinstance(choice.cuts[0], str) else "number")
    if choice.method in ("number", "tags", "words"):  # a column that these suit is read otherwise
        return column.reader.lenient
    return column.kind not in ("category", *ITEM_KINDS) or choice.method not in CUTTING


def _remark_on_reading(column: Column, context: Context) -> None:
    name, reading = column.name, column.reading
    if reading.doubt:
        context.warnings.append(Message(f"Column {name!r}: ", reading.doubt))
    if reading.unread:
        lost = count_rows(context.count(column.cells.rows(column.cells.among(reading.unread))))
        context.notes.append(
            f"Column {name!r} is read as numbers, so {quote(reading.unread)} in {lost} counts as "
            "missing."
        )


def _plan_boolean(plan: ColumnPlan, column: Column, choice: Choice, context: Context) -> ColumnPlan:
    sides = [truth for truth in (True, False) if column.among([truth]).any()]
    blanks = bool(column.reader.blanks)
    if len(sides) + blanks < 2:
        return replace(plan, reason=CONSTANT if sides else EMPTY)
    is_text = column.series.dtype.kind not in "biuf"
    labels = values.commonest_words(column.cells, context.counts) if is_text else {}
    each = [
        Condition(plan.name, "boolean", "in", (truth,), blanks=blanks, label=labels.get(truth, ""))
        for truth in sides
    ]
    wants_both = blanks or (not context.negation and (labels or choice.method == "categories"))
    conditions = each if wants_both and choice.method not in SPARE else each[:1]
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
    counts = np.bincount(codes + 1, context.counts, len(keys) + 1)[1:].astype(np.int64)
    blanks = bool(column.reader.blanks)
    if len(keys) + blanks < 2:
        return replace(plan, reason=CONSTANT if keys else EMPTY)
    kept = np.flatnonzero(screening.worth_keeping(counts) | (not screen))
    reason = None
    if column.kind == "category" and screen:
        reason = _doubt_strays(column, read.keys, context, is_kept=bool(len(kept)))
    if not len(kept):
        return replace(plan, reason=reason or screening.why_unique(keys))
    if any(isinstance(key, float) and np.isinf(key) for key in keys):
        raise CorrvizError(f"Column {plan.name!r} holds infinity, which cannot be a category.")
    require_room(plan.name, len(kept))
    ordered = tuple(sorted(keys))

    def matching(*members: Value) -> Condition:
        return Condition(plan.name, column.kind, "in", members, blanks=blanks)

    rare: list[Condition] = []
    if choice.method in SPARE:
        conditions = [matching(*members) for members in _bit_members(ordered)]
    elif len(keys) == 2 and context.negation and not blanks:
        conditions = [matching(ordered[1])]
    else:
        if len(kept) < len(keys):
            context.warnings.append(
                f"Column {plan.name!r} has {len(keys):,} values, nearly one for each row. Only the "
                f"{len(kept)} that recur most can be searched; "
                f"{count_rows(counts.sum() - counts[kept].sum())} have the others."
            )
        weights = context.weights
        sizes = counts if weights is None else np.bincount(codes + 1, weights)[1:]
        share = np.round(sizes / sizes.sum(), 12)  # rescaled weights keep their ties
        by_size = [keys[at] for at in sorted(kept, key=lambda at: (-share[at], keys[at]))]
        n_dense = screening.MANY_CATEGORIES if screen else len(keys)  # the others are rare
        conditions = list(map(matching, sorted(by_size[:n_dense])))
        rare = list(map(matching, sorted(by_size[n_dense:])))
    pair = tuple(map(matching, ordered)) if len(keys) == 2 and not blanks else ()
    listed = (*_with_missing(conditions, choice), *rare)
    return replace(plan, conditions=listed, n_rare=len(rare), categories=ordered, pair=pair)


def _doubt_strays(
    column: Column, keys: list[str], context: Context, *, is_kept: bool
) -> str | None:
    """Warn of a few cells that keep a column from being numbers or dates, and name them."""
    if doubt := number_doubt(column.name, column.cells):
        context.warnings.append(doubt)
        unread = screening.strays(keys, "numbers")
        return f"it holds numbers, but also {quote(unread)}" if unread else None
    if not (unread := screening.strays(keys, "dates")):
        return None
    reason = f"it holds dates, but also {quote(unread)}"
    if is_kept:
        context.warnings.append(f"Column {column.name!r} is read as categories: {reason}.")
    return reason


def _bit_members(ordered: tuple[Value, ...]) -> list[tuple[Value, ...]]:
    """Number the categories from 0, and return those that have each bit set."""
    if len(ordered) == 1:
        return [ordered]
    return [
        tuple(key for code, key in enumerate(ordered) if code >> bit & 1)
        for bit in range((len(ordered) - 1).bit_length())
    ]


def _with_missing(conditions: list[Condition], choice: Choice) -> tuple[Condition, ...]:
    first = conditions[0]
    if first.blanks and choice.method not in SPARE:
        return (*conditions, Condition(first.column, first.kind, "missing", blanks=True))
    return tuple(conditions)
