"""Encode a whole table, one column at a time."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from corrviz import limits
from corrviz.bits import Floats, Mask, Words, pack, pack_lists
from corrviz.cells import values
from corrviz.cells.missing import as_codes, holds_code
from corrviz.cells.text import quote, require_unicode
from corrviz.encoding import sparse
from corrviz.encoding.choices import CUTTING, Choice, split_encoding
from corrviz.encoding.columns import plan_column
from corrviz.encoding.deriving import Deriving, notes_on, notes_on_dates
from corrviz.encoding.encoder import Encoder
from corrviz.encoding.fitting import fit_column
from corrviz.encoding.frames import as_table, require_distinct
from corrviz.encoding.plan import ColumnPlan, Context, Encoded, require_room
from corrviz.encoding.read_column import Column
from corrviz.errors import CorrvizError, Mention, Message, suggest
from corrviz.formula import ITEM_KINDS, Condition, Value, show_value
from corrviz.search.task import RowLists

EXCLUDED = "it is excluded"
POOLED = "it is pooled as"
STOPPED = "it was not reached before the stop"


def encode(
    inputs: Any,
    *,
    encoding: object = "auto",
    nominal: Iterable[str] = (),
    exclude: Iterable[str] = (),
    negation: bool = True,
    weights: Floats | None = None,
    labels: Mask | None = None,
    counts: Floats | None = None,
    missing_codes: Mapping[str, Any] | None = None,
    pool: Mapping[str, Sequence[str]] | None = None,
    hierarchy: Mapping[str, Any] | None = None,
    encoder: Encoder | None = None,
    stop: Callable[[], bool] | None = None,
) -> Encoded:
    """Turn the columns of a table into conditions and their packed bits.

    Parameters
    ----------
    inputs
        The table, without its target: pandas, polars or Arrow.
    encoding
        One choice (see `parse_choice`) for all columns, or a dict of choices by column, in which
        ``"*"`` stands for the columns not named.
    nominal, exclude
        Number columns to treat as categories, and columns to leave out.
    negation
        Whether the search may use NOT. If not, the other side of each cut is a condition too.
    weights
        Positive row weights. Weight 2 acts as a repeated row in cut points.
    labels
        The two-class target, read only by the choices ``"paper"`` and ``"best"``.
    counts
        How many cases each row stands for, wherever rows are counted. `weights` must include them.
    missing_codes
        For each column named, a value or a list of values that count as missing.
    pool, hierarchy
        Columns to take as one set of tags, by its name; and each item's group, by column.
    encoder
        That of a larger table, if `inputs` holds some of its rows. The columns are then read as
        they were there, and only the conditions are chosen afresh.
    stop
        Asked before each column, once there is a condition. If true, the rest are left out.

    Returns
    -------
    Encoded
        The conditions, their bits, and the encoder that evaluates them on other tables.

    Examples
    --------
    >>> table = pd.DataFrame({"term": [12, 24, 36], "plan": ["basic", "pro", "pro"]})
    >>> [str(condition) for condition in encode(table).conditions]
    ['term > 12', 'term > 24', 'plan = pro']
    """
    inputs = as_table(inputs)
    names = _column_names(inputs)
    default, named = split_encoding(encoding)
    nominal, exclude = _known("nominal", nominal, names), _as_set(exclude)
    deriving = Deriving(inputs, default, named, nominal, exclude, pool, hierarchy, encoder)
    _known("exclude", deriving.not_derived(exclude), names)
    _known("encoding", deriving.not_derived(named), names)
    _known("hierarchy", set(hierarchy or ()).difference(deriving.pools), names)
    codes = _missing_codes(missing_codes, names)
    readers = encoder.readers if encoder else {}
    context, found = Context(negation, weights, labels, counts), _Found(len(inputs))
    is_wide = len(names) >= sparse.WIDE
    for name, (_, series) in zip(names, inputs.items(), strict=True):
        if stop and found.n_conditions and stop():
            break
        choice, fitted = named.get(name, default), readers.get(name)
        if name in exclude or choice.method == "skip":
            found.add(ColumnPlan(name, values.kind_of(series.head(1000)), "skip", reason=EXCLUDED))
            continue
        pooled_as = deriving.pool_of.get(name)
        is_plain = is_wide and name not in named and name not in codes and not pooled_as
        if is_plain and (flag := sparse.plan_rare_flag(name, series, str(choice), fitted)):
            found.add(*flag)
            continue
        if name in codes and not holds_code(series, codes[name]).any() and not fitted:
            listed = quote(list(map(show_value, codes[name])))
            context.warnings.append(f"Column {name!r} has no {listed} to count as missing.")
        roles = {"nominal": name in nominal, "named": name in named}
        column = (
            Column(fitted, series)
            if fitted
            else fit_column(name, series, choice, codes.get(name, ()), counts, **roles)
        )
        deriving.meet(column)
        if pooled_as:
            reason = f"{POOLED} {pooled_as!r}"
            found.add(
                ColumnPlan(name, column.kind, str(choice), reason=reason, reader=column.reader)
            )
        else:
            found.add(*_plan(column, choice, context, **roles))
    unreached = [
        ColumnPlan(n, "category", "skip", reason=STOPPED) for n in names[len(found.plans) :]
    ]
    for column, choice in () if unreached else deriving.columns():
        if choice.method == "skip":
            found.add(
                ColumnPlan(column.name, column.kind, "skip", reason=EXCLUDED, reader=column.reader)
            )
        else:  # its own note says all there is to say
            plan, lists, bits = _plan(
                column, choice, replace(context, notes=[]), nominal=False, named=False
            )
            found.add(plan, lists, bits)
            context.notes.extend(notes_on(plan))
    plans = (*found.plans, *unreached)
    context.notes.extend(notes_on_dates(plans))
    left_out = _left_out(plans)
    if not found.n_conditions:
        advice = " A search needs a column, besides the target, whose values vary and recur."
        reasons = [part for reason in left_out + context.warnings for part in (" ", reason)]
        raise CorrvizError(Message("No column can be used.", *reasons, advice))
    conditions, words, rare = found.arranged()
    warnings = left_out + context.warnings
    return Encoded(
        conditions,
        words,
        len(inputs),
        plans,
        warnings,
        inputs,
        context.notes,
        rare,
        bool(unreached),
    )


class _Found:
    """The plans so far, with the true rows of their conditions as bits or as lists."""

    def __init__(self, n_rows: int) -> None:
        self.n_rows, self.n_conditions = n_rows, 0
        self.plans: list[ColumnPlan] = []
        self._truths: list[tuple[RowLists | None, Sequence[Words]]] = []
        self._n_bytes = 0

    def add(
        self, plan: ColumnPlan, lists: RowLists | None = None, bits: Sequence[Words] = ()
    ) -> None:
        self.n_conditions += len(plan.conditions)
        self._n_bytes += sum(row.nbytes for row in bits)
        require_room(plan.name, self.n_conditions, self._n_bytes)
        if (reader := plan.reader) and (reader.sources or reader.clock or reader.groups):
            marked, pair = (
                tuple(map(reader.marked, each)) for each in (plan.conditions, plan.pair)
            )
            plan = replace(plan, conditions=marked, pair=pair)
        self.plans.append(plan)
        self._truths.append((lists, bits))

    def arranged(self) -> tuple[tuple[Condition, ...], Words, RowLists | None]:
        """Return the conditions, those with bits first, then their bits and their lists."""
        dense: list[Condition] = []
        listed: list[Condition] = []
        rows: list[Words] = []
        parts = []
        has_lists = sum(plan.n_rare for plan in self.plans) > sparse.FEW_LISTS
        for plan, (lists, bits) in zip(self.plans, self._truths, strict=True):
            rows += bits
            dense += plan.conditions[: len(bits) if has_lists else None]
            if lists is not None and has_lists:
                listed += plan.conditions[len(bits) :]
                parts.append(lists)
            elif lists is not None:
                rows.extend(pack_lists(*lists, np.arange(plan.n_rare), self.n_rows))
        words = np.array(rows, np.uint64).reshape(len(rows), -(-self.n_rows // 64))
        return (*dense, *listed), words, sparse.join_lists(parts) if parts else None


def _plan(
    column: Column, choice: Choice, context: Context, *, nominal: bool, named: bool
) -> tuple[ColumnPlan, RowLists | None, list[Words]]:
    """Return a column's plan, the rows of its rare conditions, and the bits of the others."""
    if column.kind in ITEM_KINDS and not (named and choice.method in CUTTING):
        plan, lists = sparse.plan_items(column, str(choice), context.counts)
        if plan.conditions and choice.method not in ITEM_KINDS:
            commonest = plan.conditions[np.diff(lists.starts).argmax()]
            parted = f" parted by {mark!r}" if (mark := column.reader.separator) else ""
            context.notes.append(
                f"Column {plan.name!r} is read as {plan.kind}{parted}, with a condition for each "
                f"of {len(plan.conditions):,}, such as {commonest}."
            )
        context.notes.extend(notes_on(plan))
        return plan, lists, []
    nominal = nominal or isinstance(column.series.dtype, pd.CategoricalDtype)
    plan = plan_column(column, choice, context, nominal=nominal, named=named)
    n_dense = len(plan.conditions) - plan.n_rare
    bits = [pack(column.holds(condition)) for condition in plan.conditions[:n_dense]]
    rare = plan.conditions[n_dense:]
    return plan, sparse.rows_of_categories(column, rare) if rare else None, bits


def _missing_codes(given: object, names: Sequence[str]) -> dict[str, tuple[Value, ...]]:
    if not isinstance(given, Mapping | None):
        example = " must give each column's codes by its name, as in {'age': [999]}."
        raise CorrvizError(Message(Mention("missing_codes"), example))
    _known("missing_codes", given or (), names)
    return {str(name): as_codes(codes) for name, codes in (given or {}).items()}


def _column_names(inputs: pd.DataFrame) -> list[str]:
    if inputs.shape[1] > limits.MAX_COLUMNS:
        raise CorrvizError(
            f"The table has {inputs.shape[1]:,} columns, and the limit is {limits.MAX_COLUMNS:,}. "
            "Keep fewer columns."
        )
    names = [str(name) for name in inputs.columns]
    require_unicode(names, "The header")
    require_distinct(names)
    return names


def _as_set(given: Iterable[str]) -> set[str]:
    return {given} if isinstance(given, str) else set(map(str, given))


def _known(option: str, given: Iterable[str], names: Sequence[str]) -> set[str]:
    wanted = _as_set(given)
    if unknown := sorted(wanted.difference(names)):
        fault = f" names {unknown[0]!r}, which is not an input column. "
        raise CorrvizError(Message(Mention(option), fault, suggest(unknown[0], names)))
    return wanted


def _left_out(plans: Sequence[ColumnPlan]) -> list[str]:
    """Return one sentence for each reason, since a table may have hundreds of constant columns."""
    by_reason: dict[str, list[str]] = {}
    for plan in plans:
        is_derived = plan.reader and plan.reader.sources
        if plan.reason and not (is_derived or plan.reason.startswith((EXCLUDED, POOLED))):
            by_reason.setdefault(plan.reason, []).append(plan.name)
    return [
        f"Column {names[0]!r} is left out: {reason}."
        if len(names) == 1
        else f"Columns {quote(names, 8)} are left out: each {reason.removeprefix('it ')}."
        for reason, names in by_reason.items()
    ]
