"""Count a lazy table's classes, and draw a sample in which the rare ones are whole."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from operator import and_
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa

from corrviz.bits import Floats, Ints
from corrviz.cells.missing import as_codes
from corrviz.cells.text import tidy
from corrviz.encoding import ColumnReader, Encoder
from corrviz.encoding.blanks import blank_conditions
from corrviz.encoding.frames import from_engine
from corrviz.errors import CorrvizError, Mention, Message, folded
from corrviz.export.lazy import HEAD, Translation
from corrviz.formula import ITEM_KINDS, Condition, Formula, show_value
from corrviz.formula.builder import Unbound
from corrviz.lazy import LazyTable
from corrviz.lazy.expressions import Frame, among, balanced, first_of
from corrviz.options import Options
from corrviz.questions.roles import DRAWN, Roles
from corrviz.questions.rule_target import fitted_column, read_rule, rule_in, target_name

STRATUM = "stratum"  # a column of `Sample.source`: 0 for the rarest
_MOST_STRATA = 128
_MOST_KEYS = 100_000  # different values of the target that are counted
_CODES = -1, 20  # the whole numbers that are taken for classes, even if the first rows lack them
_OTHER = -0.5  # stands for every other number
_FEWEST_GROUPS = 100  # in a sample of whole groups
_LARGEST_GROUP = 0.05  # as a share of such a sample


@dataclass(frozen=True, eq=False)
class Sample:
    """Some rows of a lazy table.

    Attributes
    ----------
    table
        The rows, with the column `DRAWN`: how many rows of the source each stands for.
    source
        The lazy table, with the column `STRATUM`.
    strata, sizes
        Each drawn row's stratum, and each stratum's rows in the source.
    is_of_groups
        Whether whole groups were drawn, and not rows.
    n_named
        How many of the rows were not drawn, but fetched for a category that a rule names.
    """

    table: pd.DataFrame
    source: LazyTable
    strata: Ints
    sizes: Ints
    is_of_groups: bool
    n_named: int

    @property
    def effective_rows(self) -> float:
        """How many rows of equal weight would tell a share as precisely (Kish's number)."""
        weights = self.table[DRAWN].to_numpy()
        return float(weights.sum() ** 2 / (weights @ weights))


def draw(
    table: LazyTable, target: Any, options: Options, size: int, rules: Iterable[Any] = ()
) -> Sample:
    """Return about `size` rows, among which is each category that the `rules` name."""
    head = table.head(HEAD)
    rules = [*rules, rule_in(from_engine(table, head), target)]
    with table.errors():
        frame, keys, roles = _with_keys(table, head, target, options)
        frame, sizes, is_blank = _with_strata(table, frame, keys, options)
        source, seed = table.on(frame), options.random_state % 2**63
        group = roles.columns.get("groups")
        of_groups = group and _draw_groups(source, str(group[0].name), size, seed)
        rows, weights = of_groups or _draw_rows(source, sizes, is_blank, size, seed)
        drawn = rows.select(list(table.labels.values())).rename_columns(list(table.labels))
        more = _witnesses(source, drawn, rules, options)
    strata = [rows[STRATUM].to_numpy(), *(it[STRATUM].to_numpy() for it in more)]
    cells = from_engine(table, _joined(drawn, more))
    cells[DRAWN] = np.append(weights, np.ones(len(more)))
    by_row = np.concatenate(strata).astype(np.int64)
    return Sample(cells, source, by_row, sizes, bool(of_groups), len(more))


def reader_of(name: str, options: Options) -> ColumnReader:
    """Return the reader of a column of numbers that has a role."""
    codes = as_codes((options.missing_codes or {}).get(name, ()))
    return ColumnReader(name, "number", missing_codes=codes)


def _with_keys(
    table: LazyTable, head: pa.Table, target: Any, options: Options
) -> tuple[Frame, list[str], Roles]:
    """Add the columns whose values make the strata: the target's class, and any arm or period."""
    first = from_engine(table, head)
    keys: list[nw.Expr] = []
    if (rule := rule_in(first, target)) is not None:
        source = table.on(table.frame.with_columns(nw.lit(0).alias(STRATUM)))
        known = from_engine(table, _joined(head, _witnesses(source, head, [rule], options)))
        target = target_name(target)
        rule, encoder = read_rule(known, target, options)
        asked = Translation(table, encoder, rule.conditions)
        keys.append(asked.truth(rule))
        first[target] = False  # only so that the role has a column
    else:
        asked = Translation(table, Encoder(), [])
    roles = Roles(first, target, options)
    _refuse_text(table, roles)
    for role in ("target", "treatment", "compare")[rule is not None :]:
        for cells in roles.columns.get(role, ()):
            keys.append(_key(asked, cells, options))
    names = [f"key{at}" for at in range(len(keys))]
    return asked.frame.with_columns(**dict(zip(names, keys, strict=True))), names, roles


def _refuse_text(table: LazyTable, roles: Roles) -> None:
    """Refuse amounts that the engine would have to add up, if it does not hold them as numbers."""
    for role in ("target", "weights", "counts", "exposure"):
        for cells in roles.columns.get(role, ()):
            dtype = table.types.get(str(cells.name))
            if dtype is None or dtype.is_numeric():
                continue
            if role != "target" or cells.nunique() > HEAD / 2:
                called = "The target" if role == "target" else Mention(role)
                raise CorrvizError(
                    Message(
                        called,
                        f" needs {'classes or ' * (role == 'target')}numbers that the engine can "
                        f"add up, but column {cells.name!r} has the type {dtype}. Cast it to a "
                        "number first.",
                    )
                )


def _key(asked: Translation, cells: pd.Series, options: Options) -> nw.Expr:
    """Return a column's classes. Of numbers, those are the values that look like codes."""
    name = str(cells.name)
    column, dtype = nw.col(asked.table.labels[name]), asked.table.types[name]
    if not dtype.is_numeric():
        return column if dtype in (nw.Boolean, nw.String) else column.cast(nw.String)
    number = asked.number(reader_of(name, options))
    seen = pd.to_numeric(pd.concat([cells, pd.Series([options.positive])]), errors="coerce")
    common = seen.astype(float).value_counts().index[: _MOST_STRATA // 2]
    common = common if seen.nunique() == len(common) else seen.tail(1).dropna().astype(float)
    others = [it for it in common.tolist() if it not in range(*_CODES) and np.isfinite(it)]
    is_code = (number >= _CODES[0]) & (number < _CODES[1])
    if not dtype.is_integer():
        is_code &= number == number.floor()
    is_other = ~(is_code | among(number, others)) & ~number.is_null()
    return nw.when(is_other).then(_OTHER).otherwise(number)


def _with_strata(
    table: LazyTable, frame: Frame, keys: list[str], options: Options
) -> tuple[Frame, Ints, Any]:
    """Add the column `STRATUM`. Also return each one's rows, and whether it has no target."""
    query = frame.group_by(keys).agg(nw.len().alias("n")).head(_MOST_KEYS + 1)
    found = table.fetch(query).to_pylist()
    total = sum(it["n"] for it in found) if len(found) <= _MOST_KEYS else table.count()
    found.sort(key=lambda it: (it["n"], str(it)))
    if len(found) > _MOST_STRATA:  # too many for classes, unless one of them is named
        named = (it for it in found if folded(it[keys[0]]) == folded(options.positive))
        found = [*named, dict.fromkeys(keys, _OTHER)][-_MOST_STRATA:]

    def test(values: dict[str, Any]) -> nw.Expr:
        tests = [
            nw.col(k).is_null() if values[k] is None else among(nw.col(k), [values[k]])
            for k in keys
        ]
        return balanced(and_, tests)

    stratum = first_of([(test(it), at) for at, it in enumerate(found[:-1])], len(found) - 1)
    sizes = [int(it["n"]) for it in found[:-1]]
    is_blank = np.array([it[keys[0]] in (None, "") for it in found])
    frame = frame.with_columns(stratum.cast(nw.Int32).alias(STRATUM))
    return frame, np.array([*sizes, total - sum(sizes)]), is_blank


def chances(sizes: Ints, size: float) -> Floats:
    """Return each stratum's chance, such that about `size` rows are drawn.

    All get as many rows, or as many as they have; but none less than half its fair share.

    >>> chances(np.array([100, 5_000, 1_000_000]), 4_100) * [100, 5_000, 1_000_000]
    array([ 100.        , 1960.40195005, 2039.59804995])
    """
    sizes = np.maximum(sizes, 1)
    least, low, high = size / 2 / sizes.sum(), 0.0, float(size)
    for _ in range(60):
        level = (low + high) / 2
        found = np.minimum(np.maximum(level / sizes, least), 1)
        low, high = (level, high) if found @ sizes < size else (low, level)
    return found


def _draw_rows(
    source: LazyTable, sizes: Ints, is_blank: Any, size: int, seed: int
) -> tuple[pa.Table, Floats]:
    """Return the rows that were drawn, and how many each stands for."""
    wanted = chances(sizes * ~is_blank, size)
    wanted[is_blank] = np.minimum(size / 100 / sizes[is_blank], 1)  # they are never searched
    kept = _kept(source, source.frame, STRATUM, wanted, seed)
    rows = source.fetch(kept.select(*source.labels.values(), STRATUM, "uniform")).sort_by("uniform")
    return rows, _weights(rows[STRATUM].to_numpy(), sizes)


def _draw_groups(
    source: LazyTable, name: str, size: int, seed: int
) -> tuple[pa.Table, Floats] | None:
    """Draw whole groups, each with the chance of its rarest row. None if they are too large."""
    label = source.labels[name]
    frame = source.frame.filter(~nw.col(label).is_null())
    groups = frame.group_by(label).agg(nw.col(STRATUM).min().alias("rarest"), nw.len().alias("n"))
    n = nw.col("n")
    query = groups.group_by("rarest").agg(rows=n.sum(), largest=n.max(), groups=nw.len())
    found = source.fetch(query).to_pandas().astype(np.int64)
    sizes = np.bincount(found.rarest, found.rows).astype(np.int64)
    if found.empty or found.largest.max() > _LARGEST_GROUP * size:
        return None
    wanted = chances(sizes, size)
    if wanted[found.rarest] @ found.groups < _FEWEST_GROUPS:
        return None
    kept = _kept(source, groups.sort(label), "rarest", wanted, seed).drop("n")
    joined = frame.join(kept, on=label).select(
        *source.labels.values(), STRATUM, "rarest", "uniform"
    )
    rows = source.fetch(joined).sort_by("uniform")
    return rows, _weights(rows["rarest"].to_numpy(), sizes)


def _kept(source: LazyTable, frame: Frame, stratum: str, wanted: Floats, seed: int) -> Frame:
    cases = [(nw.col(stratum) == at, chance) for at, chance in enumerate(wanted.tolist())]
    frame = nw.from_native(source.engine.with_uniform(frame.to_native(), "uniform", seed))
    return frame.filter(nw.col("uniform") <= first_of(cases[:-1], cases[-1][1]))


def _weights(strata: Ints, sizes: Ints) -> Floats:
    """Share each stratum's rows among those that were drawn, so that its total is exact."""
    drawn = np.bincount(strata, minlength=len(sizes))
    if len(drawn) > len(sizes) or (drawn > sizes).any() or not len(strata):
        raise changed()
    return np.asarray(sizes[strata] / drawn[strata], float)


def changed() -> CorrvizError:
    """Return the error for a source whose queries contradict one another."""
    return CorrvizError(
        "The table changed while it was being read, so its figures would not agree. Use a copy or "
        "a snapshot of it, or a query that always gives the same rows."
    )


def _witnesses(
    source: LazyTable, rows: pa.Table, rules: Iterable[Any], options: Options
) -> list[pa.Table]:
    """Return a row of the source for each category or tag that rules name and `rows` lack.

    Likewise for a blank, in the column of a condition with NOT, which then takes in blanks.
    """
    found, names = [], {folded(name): name for name in source.labels}
    formulas = (it for it in rules if isinstance(it, Formula | Condition))
    for asked in {c for it in formulas for c in getattr(it, "conditions", [it])}:
        name = names.get(folded(asked.column))
        is_named = isinstance(asked, Unbound) and asked.test in ("in", "has")
        if name is None or not (is_named or asked.negated):
            continue
        cells = from_engine(source, rows.select([name]))
        reader = fitted_column(cells[name], options).reader
        wanted = blank_conditions([Condition(name, reader.kind, "missing")] * asked.negated)
        if is_named and reader.kind in ("category", *ITEM_KINDS):
            test = "in" if reader.kind == "category" else "has"
            texts = (tidy(show_value(value)) for value in asked.values)
            wanted += [Condition(name, reader.kind, test, (text,)) for text in texts]
        encoder = Encoder([replace(reader, prefixes=reader.kind == "tags")])
        for condition in wanted:
            if not encoder.evaluate([condition], cells).any():
                where = Translation(source, encoder, [condition])
                query = where.frame.filter(where.truth(condition)).head(1)
                row = source.fetch(query.select(*source.labels.values(), STRATUM))
                found += [row] if len(row) else []
    return sorted(found, key=str)


def _joined(rows: pa.Table, more: list[pa.Table]) -> pa.Table:
    alike = (it.drop_columns(STRATUM).rename_columns(rows.column_names) for it in more)
    return pa.concat_tables([rows, *alike], promote_options="permissive")
