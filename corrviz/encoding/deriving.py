"""Decide which columns to derive from a table's own, and which codes have families."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from corrviz.cells import values
from corrviz.cells.text import quote
from corrviz.encoding.choices import MAX_BINS, Choice
from corrviz.encoding.derived import (
    date_parts,
    derive,
    names_derived_from,
    pool_reader,
    sources_behind,
)
from corrviz.encoding.encoder import Encoder
from corrviz.encoding.families import groups_of, has_levels
from corrviz.encoding.fitting import fit_column
from corrviz.encoding.plan import ColumnPlan
from corrviz.encoding.pools import find_pools
from corrviz.encoding.read_column import Column
from corrviz.encoding.reader import ColumnReader
from corrviz.errors import CorrvizError, Mention, Message

_AUTO = Choice("auto")
_EVERY_CUT = Choice("quantiles", bins=MAX_BINS)


class Deriving:
    """Meets a table's columns as they are read, and then yields those that are derived from them.

    Unasked, it derives only from columns that are left to "auto". Given the `encoder` of more
    rows, it derives what that does.

    Attributes
    ----------
    pools, pool_of
        The columns of each pool; and the pool of each column that is not searched by itself.
    sources
        The columns from which something is derived, as far as is known yet.
    """

    def __init__(
        self,
        table: pd.DataFrame,
        default: Choice,
        named: Mapping[str, Choice],
        nominal: Collection[str],
        exclude: Collection[str],
        pool: Mapping[str, Sequence[str]] | None,
        hierarchy: Mapping[str, Any] | None,
        encoder: Encoder | None,
    ) -> None:
        self._labels = list(map(str, table.columns.tolist()))
        self._names, self._named, self._hierarchy = set(self._labels), named, hierarchy or {}
        self._off = {*exclude, *(name for name in named if named[name].method == "skip")}
        self._default = default
        self._is_fitted, self._met = encoder is not None, dict[str, Column]()
        self._offered: dict[str, list[ColumnReader]] = {}
        self._readers = [it for it in encoder.readers.values() if it.sources] if encoder else []
        if encoder:
            self.pools = {it.name: it.sources for it in self._readers if len(it.sources) > 1}
        else:
            given = {
                name: [it for it in own if it not in self._off]
                for name, own in (pool or {}).items()
            }
            spoken_for = {*nominal, *self._hierarchy}
            self.pools = find_pools(
                table, given, lambda name: self._is_auto(name) and name not in spoken_for
            )
        self.pool_of = {
            source: name
            for name, sources in self.pools.items()
            for source in sources
            if name not in self._off and len(sources) > 1
        }
        self.sources = {source for own in self.pools.values() for source in own}
        self.sources.update(source for reader in self._readers for source in reader.sources)

    def not_derived(self, names: Iterable[str]) -> set[str]:
        """Return those of the names that no derived column could have."""
        return {
            name
            for name in names
            if name in self._names
            or (name not in self.pools and self._names.isdisjoint(sources_behind(name)))
        }

    def meet(self, column: Column) -> None:
        """Note what is to be derived from a column. A column of tags gets its families."""
        name, is_auto = column.name, self._is_auto(column.name)
        readers: list[ColumnReader] = []
        if self._is_fitted or name in self.pool_of:
            pass
        elif column.kind == "tags":
            column.reader = self._with_families(column.reader, name, is_auto)
        elif name in self._hierarchy or (is_auto and self._has_levels(column)):
            if column.kind not in ("category", "number"):
                raise CorrvizError(f"Column {name!r} holds no codes, so it can have no hierarchy.")
            readers = [pool_reader(names_derived_from(name)[-1], [column])]
        elif column.kind == "date" and is_auto:
            readers = list(date_parts(column))
        if readers or name in self.sources:
            self.sources.add(name)
            self._met[name] = column
            self._offered[name] = [it for it in readers if it.name not in self._names]

    def columns(self) -> Iterator[tuple[Column, Choice]]:
        """Yield each derived column, with its encoding."""
        # In the table's order, in whatever order the columns were met.
        for name in filter(self._offered.__contains__, self._labels):
            self._readers += self._offered[name]
        if not self._is_fitted:
            for name, sources in self.pools.items():
                self._readers.append(pool_reader(name, [self._met[it] for it in sources]))
        for reader in self._readers:
            cells = derive(reader, [self._met[source] for source in reader.sources])
            column = Column(reader, cells) if self._is_fitted else self._fitted(reader, cells)
            choice = self._named.get(reader.name, _AUTO)
            if reader.name in self._off:
                choice = Choice("skip")
            yield column, _EVERY_CUT if choice == _AUTO and reader.derivation == "hour" else choice

    def _is_auto(self, name: str) -> bool:
        return name not in self._off and self._named.get(name, self._default) == _AUTO

    def _fitted(self, reader: ColumnReader, cells: pd.Series) -> Column:
        if reader.kind != "tags":
            return Column(replace(reader, blanks=bool(cells.isna().any())), cells)
        column, is_pool = fit_column(reader.name, cells, _AUTO), reader.name in self.pools
        read = replace(column.reader, sources=reader.sources, derivation=reader.derivation)
        is_auto = self._named.get(reader.name, _AUTO) == _AUTO
        read = self._with_families(read, reader.name if is_pool else reader.sources[0], is_auto)
        # Cells that hold one code each cannot be split wrongly, so new codes are no fault.
        column.reader = read if is_pool else replace(read, coverage=None)
        return column

    def _with_families(self, reader: ColumnReader, name: str, is_auto: bool) -> ColumnReader:
        tags = list(map(str, reader.categories))
        groups = groups_of(name, self._hierarchy[name], tags) if name in self._hierarchy else ()
        return replace(reader, groups=groups, prefixes=is_auto and has_levels(tags))

    @staticmethod
    def _has_levels(column: Column) -> bool:
        is_unordered = column.kind == "category" and not column.reader.order
        return is_unordered and has_levels(values.categories(column.cells).keys)


def with_derived(plans: Iterable[ColumnPlan]) -> list[ColumnPlan]:
    """Return the plans of the derived columns, and of those of tags, which may have families."""
    return [it for it in plans if it.reader and (it.reader.sources or it.kind == "tags")]


def notes_on_dates(plans: Sequence[ColumnPlan]) -> Iterator[Message]:
    """Yield one remark on all the parts of dates that are searched."""
    parts = [
        it.name for it in plans if it.conditions and it.kind != "tags" and it.conditions[0].sources
    ]
    if parts:
        remark = f"Parts of dates are searched too: {quote(parts, 6)}. To leave one out, use "
        yield Message(remark, Mention("encoding", {parts[0]: "skip"}), ".")


def notes_on(plan: ColumnPlan) -> Iterator[Message]:
    """Yield a remark on a pool, and on families, with the way to turn it off."""
    if not ((reader := plan.reader) and plan.conditions):
        return
    off = Mention("encoding", {plan.name: "skip"})
    if len(reader.sources) > 1:
        ends = f"{quote(reader.sources[:1])} to {quote(reader.sources[-1:])}"
        remark = f"Columns {ends} are pooled as one set of tags, {plan.name!r}. To keep them apart"
        yield Message(remark, ", use ", off, ".")
    families = [it for it in plan.conditions if reader.prefixes and str(it.values[0]).endswith("*")]
    if families:
        off = off if len(reader.sources) == 1 else Mention("encoding", {plan.name: "tags"})
        remark = f"Codes are also searched by family, as in {reader.marked(families[0])}. "
        yield Message(remark, "To take them only one by one, use ", off, ".")
