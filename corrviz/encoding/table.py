"""Encode a whole table, one column at a time."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from corrviz import limits
from corrviz.bits import Floats, Mask, Words, pack
from corrviz.cells import values
from corrviz.cells.missing import as_codes, holds_code
from corrviz.cells.text import quote, require_unicode
from corrviz.encoding import sparse
from corrviz.encoding.assembly import Assembly, runs
from corrviz.encoding.choices import CUTTING, SUPERVISED, Choice, split_encoding
from corrviz.encoding.columns import plan_column
from corrviz.encoding.deriving import Deriving, notes_on, notes_on_dates
from corrviz.encoding.encoder import Encoder
from corrviz.encoding.fitting import fit_column
from corrviz.encoding.frames import as_table, require_distinct
from corrviz.encoding.plan import ColumnPlan, Context, Encoded, Settings
from corrviz.encoding.read_column import Column
from corrviz.errors import CorrvizError, Mention, Message, suggest
from corrviz.formula import ITEM_KINDS, Value, show_value
from corrviz.search.task import RowLists
from corrviz.search.workers import map_on_threads

EXCLUDED = "it is excluded"
POOLED = "it is pooled as"
STOPPED = "it was not reached before the stop"
_KEPT_CELLS = 1_000_000  # of a table whose parsed columns are kept for the search, at 8 bytes each
_TALL = 50_000  # rows; a shorter column's time goes to Python, where threads only take turns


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
    earlier: Encoded | None = None,
    n_jobs: int = 1,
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
    earlier
        An encoding of the same rows and cells, with no `encoder`. The result is the same as
        without it, but the columns whose options have not changed are not read again.
    n_jobs
        The threads that read a tall table's columns. The result does not depend on them.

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
    context, found = Context(negation, weights, labels, counts), Assembly(len(inputs))
    is_wide, threads = len(names) >= sparse.WIDE, n_jobs if len(inputs) >= _TALL else 1

    kept: dict[str, Column] = {}

    def read(at: int, flags: Any) -> tuple[Any, ...]:
        """Return what `Assembly.add` takes. Several columns may be read at once."""
        name = names[at]
        choice, fitted = named.get(name, default), readers.get(name)
        if name in exclude or choice.method == "skip":
            kind = values.kind_of(inputs.iloc[:1000, at])
            return (ColumnPlan(name, kind, "skip", reason=EXCLUDED),)
        pooled_as = deriving.pool_of.get(name)
        is_plain = is_wide and name not in named and name not in codes and not pooled_as
        if is_plain and (flag := sparse.plan_rare_flag(name, flags, str(choice), fitted)):
            return flag
        series = inputs.iloc[:, at]
        own = Context(negation, weights, labels, counts)
        if name in codes and not holds_code(series, codes[name]).any() and not fitted:
            listed = quote(list(map(show_value, codes[name])))
            own.warnings.append(f"Column {name!r} has no {listed} to count as missing.")
        roles = {"nominal": name in nominal, "named": name in named}
        column = (
            Column(fitted, series)
            if fitted
            else fit_column(name, series, choice, codes.get(name, ()), counts, **roles)
        )
        deriving.meet(column)
        if pooled_as:
            reason = f"{POOLED} {pooled_as!r}"
            plan = ColumnPlan(name, column.kind, str(choice), reason=reason, reader=column.reader)
            return (_with_remarks(plan, own.warnings, own.notes),)
        plan, lists, bits = _plan(column, choice, own, **roles)
        if plan.reader and inputs.size <= _KEPT_CELLS and not is_wide:
            kept[name] = column.with_reader(plan.reader)
        return _with_remarks(plan, own.warnings, own.notes), lists, bits

    spelt = {name: str(choice) for name, choice in named.items()}
    mappings = spelt, codes, deriving.pool_of, hierarchy or {}
    supervised = {name for name, choice in named.items() if choice.method in SUPERVISED}
    settings = Settings(
        context,
        shared=(str(default), is_wide),
        own={
            name: (name in nominal, name in exclude, *(each.get(name) for each in mappings))
            for name in nominal.union(exclude, *mappings)
        },
        supervised=None if default.method in SUPERVISED else supervised,
        sources=deriving.sources,
    )
    for run, start in runs(names, settings, earlier):
        if earlier and start is not None:
            found.add_from(earlier, start, start + run.stop - run.start)
            continue
        places = range(run.start, run.stop)
        arrays = sparse.possible_flags(inputs.iloc[:, run]) if is_wide else [None] * len(places)
        with closing(map_on_threads(read, places, arrays, n_jobs=threads)) as results:
            for _ in places:
                if stop and found.n_conditions and stop():
                    break
                found.add(*next(results))
        if len(found.plans) < run.stop:
            break
    unreached = [
        ColumnPlan(n, "category", "skip", reason=STOPPED) for n in names[len(found.plans) :]
    ]
    for column, choice in () if unreached else deriving.columns():
        if choice.method == "skip":
            found.add(
                ColumnPlan(column.name, column.kind, "skip", reason=EXCLUDED, reader=column.reader)
            )
        else:  # its own note says all there is to say
            own = Context(negation, weights, labels, counts)
            plan, lists, bits = _plan(column, choice, own, nominal=False, named=False)
            found.add(_with_remarks(plan, own.warnings, list(notes_on(plan))), lists, bits)
    plans = (*found.plans, *unreached)
    warnings = _left_out(plans) + [warning for plan in plans for warning in plan.warnings]
    if not found.n_conditions:
        advice = " A search needs a column, besides the target, whose values vary and recur."
        reasons = [part for reason in warnings for part in (" ", reason)]
        raise CorrvizError(Message("No column can be used.", *reasons, advice))
    notes = [note for plan in plans for note in plan.notes]
    notes += notes_on_dates(plans[len(names) :])
    conditions, words, rare = found.arranged()
    encoded = Encoded(
        conditions,
        words,
        len(inputs),
        plans,
        warnings,
        inputs,
        settings,
        notes,
        rare,
        bool(unreached),
    )
    encoded.keep(kept)
    return encoded


def _with_remarks(plan: ColumnPlan, warnings: Sequence[str], notes: Sequence[str]) -> ColumnPlan:
    return replace(plan, warnings=(*warnings,), notes=(*notes,)) if warnings or notes else plan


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
    names = list(map(str, inputs.columns.tolist()))
    require_unicode(names, "The header")
    require_distinct(names)
    return names


def _as_set(given: Iterable[str]) -> set[str]:
    return {given} if isinstance(given, str) else set(map(str, given))


def _known(option: str, given: Iterable[str], names: Sequence[str]) -> set[str]:
    wanted = _as_set(given)
    if unknown := wanted and sorted(wanted.difference(names)):
        fault = f" names {unknown[0]!r}, which is not an input column. "
        raise CorrvizError(Message(Mention(option), fault, suggest(unknown[0], names)))
    return wanted


def _left_out(plans: Sequence[ColumnPlan]) -> list[str]:
    """Return one sentence for each reason, since a table may have hundreds of constant columns."""
    by_reason: dict[str, list[str]] = {}
    for plan in plans:
        if not plan.reason or plan.reason.startswith((EXCLUDED, POOLED)):
            continue
        if not (plan.reader and plan.reader.sources):  # else it is derived
            by_reason.setdefault(plan.reason, []).append(plan.name)
    return [
        f"Column {names[0]!r} is left out: {reason}."
        if len(names) == 1
        else f"Columns {quote(names, 8)} are left out: each {reason.removeprefix('it ')}."
        for reason, names in by_reason.items()
    ]
