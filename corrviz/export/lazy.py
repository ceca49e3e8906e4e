"""Conditions and formulas as further columns of a lazy table, which its engine works out.

Numbers and dates are compared in the engine. Text is never interpreted there: the engine lists a
column's distinct cells, or the distinct items in them, the ordinary encoder decides each, and the
engine is asked only whether a cell is one of those that passed. So every spelling means what it
means in memory.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from operator import and_
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa

from corrviz.bits import Mask
from corrviz.cells.dates import DAY
from corrviz.cells.items import OTHER_SEPARATORS, holds_printed_lists
from corrviz.cells.missing import code_points
from corrviz.cells.text import distinct
from corrviz.cells.values import to_point
from corrviz.encoding import ColumnReader, Encoder, as_table
from corrviz.encoding.frames import from_engine, locate
from corrviz.errors import CorrvizError
from corrviz.formula import ITEM_KINDS, Condition, Formula, Value
from corrviz.formula.conditions import MONTHS, SIGNS, WEEKDAYS
from corrviz.lazy import LazyTable
from corrviz.lazy.engines import Dask
from corrviz.lazy.expressions import (
    among,
    any_of,
    balanced,
    count_true,
    escaped,
    is_moment,
    stepwise,
)

HEAD = 1_000  # rows that show how a column is spelt, and on which the engine's answers are checked
_MOST_LISTED = 1_000_000  # distinct cells of one column that are fetched
_MOST_SENT = 50_000  # of them, in one condition
_PLAIN_NUMBER = r"^-?(0|[1-9][0-9]{0,14})([%s][0-9]+)?$"
_PLAIN_TIME = (
    r"^[12][0-9]{3}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])"
    r"[ T]([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9]([.][0-9]{1,6})?Z?$"
)
_DATE_PARTS: dict[str, Sequence[Any]] = {"weekday": WEEKDAYS, "hour": range(24), "month": MONTHS}


class Untranslatable(CorrvizError):
    """The engine cannot be made to read a column as the encoder does."""


class Translation:
    """A lazy table that gains a column, never null, for each of some conditions.

    Making one may read the distinct cells of the conditions' text columns, and raises what the
    encoder would raise for them.

    Attributes
    ----------
    listed
        All the different cells, or items of lists, of each column for which they were read.

    Examples
    --------
    >>> import duckdb
    >>> table = LazyTable(duckdb.sql("SELECT unnest(['$1,200', '7', 'n/a']) AS fee"))
    >>> dear = Condition("fee", "number", ">", (100.0,))
    >>> asked = Translation(table, Encoder(), [dear])
    >>> table.fetch(asked.frame.select(asked.truth(~dear)))[0].to_pylist()
    [False, True, True]
    """

    def __init__(self, table: LazyTable, encoder: Encoder, conditions: Iterable[Condition]) -> None:
        self.table, self._frame, self._width = table, table.frame, len(table.frame.columns)
        # The columns that are yet to be added, in layers that each may use those before.
        self._layers: list[dict[str, nw.Expr]] = []
        self._depth = 0  # the layer of the next one
        # Whether most tags are known cannot be judged on a few rows, or on distinct cells.
        self._encoder = Encoder(
            replace(it, coverage=it.coverage and 0.0) for it in encoder.readers.values()
        )
        self._conditions = list(dict.fromkeys(map(plain, conditions)))
        self._flags: dict[Condition, str] = {}
        self.listed: dict[str, pd.Series] = {}
        own, names = list(table.labels), encoder.sources(it.column for it in self._conditions)
        places = locate(names, pd.DataFrame(columns=own))
        self._names = {name: own[at] for name, at in places.items()}
        if not self._conditions:
            return
        with table.errors():
            if isinstance(table.engine, Dask):
                self._add_by_partition()
            else:
                self._add_by_column()
                self._check()

    @property
    def frame(self) -> nw.LazyFrame[Any]:
        """The table's own, with the conditions' columns and others that they are made of."""
        frame = self._frame
        for layer in self._layers:
            frame = nw.from_native(
                self.table.engine.settled(frame.with_columns(**layer).to_native())
            )
        return frame

    def truth(self, rule: Condition | Formula) -> nw.Expr:
        """Return where a rule of these conditions is true."""
        if isinstance(rule, Condition):
            flag = nw.col(self._flags[plain(rule)])
            return ~flag if rule.negated else flag
        return rule.fold(self.truth, _combine)

    def number(self, reader: ColumnReader) -> nw.Expr:
        """Return a column of numbers, dates or time spans as floats, null where it is missing."""
        name = self._names.get(reader.name, reader.name)
        label, dtype = self.table.labels[name], self.table.types[name]
        if is_moment(dtype) or dtype == nw.Duration:
            source, label = label, self._new_name()
            with_times = self.table.engine.with_microseconds(self._frame.to_native(), source, label)
            self._frame = nw.from_native(with_times)
        number = nw.col(label).cast(nw.Float64)
        if dtype == nw.Duration:
            number /= 1e6
        if (dtype.is_float() or dtype.is_decimal()) and self.table.engine.has_nan:
            number = number.fill_nan(None)
        numbers, moments = code_points(reader.missing_codes)
        codes = moments if is_moment(dtype) else numbers
        if codes := [_as_stored(it, dtype) for it in codes]:
            number = nw.when(~among(number, codes)).then(number)
        return self.add(number) if is_moment(dtype) else number

    def local_seconds(self, microseconds: nw.Expr, zone: str | None) -> nw.Expr:
        """Return moments as the seconds since 1970 that the clocks of a time zone show."""
        from corrviz.export.sql.zones import offsets_of

        seconds = self.add((microseconds / 1e6).floor())
        if zone is None:
            return seconds
        starts, offsets = zip(*offsets_of(zone), strict=True)
        return self.add(seconds + stepwise(seconds, starts[1:], offsets))

    def add(self, values: nw.Expr) -> nw.Expr:
        """Make an expression a column, so that its text is not repeated wherever it is used."""
        if self._depth == len(self._layers):
            self._layers.append({})
        self._layers[self._depth][name := self._new_name()] = values
        self._depth += 1
        return nw.col(name)

    def _new_name(self) -> str:
        self._width += 1
        return f"added{self._width}"

    def _add_by_partition(self) -> None:
        """Let the encoder itself read each of Dask's partitions, which are pandas tables."""
        self._flags = flags = {condition: self._new_name() for condition in self._conditions}
        encoder, names = self._encoder, list(self._names)
        labels = [self.table.labels[name] for name in self._names.values()]

        def with_flags(part: pd.DataFrame) -> pd.DataFrame:
            cells = pa.Table.from_pandas(part[labels], preserve_index=False).rename_columns(names)
            truths = encoder.evaluate(list(flags), cells.replace_schema_metadata())
            return pd.concat([part, pd.DataFrame(truths.T, part.index, [*flags.values()])], axis=1)

        native = self.frame.to_native()
        none = pd.DataFrame(False, native._meta.index, [*flags.values()])
        types = pd.concat([native._meta, none], axis=1)
        self._frame = nw.from_native(native.map_partitions(with_flags, meta=types))

    def _add_by_column(self) -> None:
        by_column: dict[ColumnReader, list[Condition]] = {}
        for it in self._conditions:
            by_column.setdefault(self._encoder.reader(it.column, it.kind), []).append(it)
        tests = {}
        for reader, conditions in by_column.items():
            self._depth = 0  # side by side, or the query would be nested too deeply for Ibis
            for condition, test in zip(conditions, self._tests(reader, conditions), strict=True):
                name = self._flags[condition] = self._new_name()
                tests[name] = test.fill_null(False)
        self._frame, self._layers, self._depth = self.frame.with_columns(**tests), [], 0

    def _tests(self, reader: ColumnReader, conditions: list[Condition]) -> list[nw.Expr]:
        """Return where each of one column's conditions is true. Null stands for false."""
        if reader.sources and reader.derivation not in _DATE_PARTS:
            by_source = [self._by_cell(name, reader, conditions) for name in reader.sources]
            return [
                balanced(and_, tests) if condition.test == "missing" else any_of(tests)
                for condition, *tests in zip(conditions, *by_source, strict=True)
            ]
        source = self._encoder.reader(reader.sources[0], "date") if reader.sources else reader
        dtype = self.table.types[self._names[source.name]]
        if source.kind in ITEM_KINDS and (tests := self._by_item(reader, conditions)):
            return tests
        is_typed = is_moment(dtype) if source.kind == "date" else dtype.is_numeric()
        is_quantity = source.kind in ("number", "boolean", "date") and not source.clock
        is_span = dtype == nw.Duration and source.kind == "number"
        if (is_typed and is_quantity) or (is_span and self.table.engine.counts_spans):
            return self._by_number(self.number(source), dtype, reader, conditions)
        is_blank_test = all(it.test == "missing" for it in conditions) and not source.missing_codes
        if is_blank_test and source.kind == "category" and dtype in (nw.String, nw.Unknown):
            # An id may have too many cells to list, and only those without a letter can be blank.
            is_bare = ~self._column(source.name).cast(nw.String).str.contains("[0-9A-Za-z]")
            return self._by_cell(source.name, reader, conditions, where=is_bare)
        if not (is_quantity and dtype == nw.String and source.kind != "boolean"):
            return self._by_cell(source.name, reader, conditions)
        # There may be as many distinct cells as rows, so the engine reads the plainest itself.
        number = self._parsed(source)
        parsed = self._by_number(number, nw.Float64(), reader, conditions)
        listed = self._by_cell(source.name, reader, conditions, where=number.is_null())
        pairs = zip(listed, parsed, strict=True)
        return [nw.when(number.is_null()).then(odd).otherwise(usual) for odd, usual in pairs]

    def _parsed(self, reader: ColumnReader) -> nw.Expr:
        """Return the plain numbers or ISO times in a column of text; null for any other cell."""
        mark, is_date = reader.decimal or ".", reader.kind == "date"
        cells, pattern = self._column(reader.name), _PLAIN_TIME if is_date else _PLAIN_NUMBER % mark
        text = self.add(nw.when(cells.str.contains(pattern)).then(cells))
        if is_date:
            number = self._microseconds(text)
        else:
            number = (text if mark == "." else text.str.replace_all(mark, ".")).cast(nw.Float64)
        number, codes = self.add(number), code_points(reader.missing_codes)[is_date]
        return self.add(nw.when(~among(number, codes)).then(number)) if codes else number

    def _microseconds(self, text: nw.Expr) -> nw.Expr:
        """Read ISO times by arithmetic, as engines' own parsers differ. Years start in March."""
        year, month, day, hour, minute = (
            text.str.slice(*place).cast(nw.Float64)
            for place in ((0, 4), (5, 2), (8, 2), (11, 2), (14, 2))
        )
        second = text.str.slice(17, 9).str.replace_all("Z", "", literal=True).cast(nw.Float64)
        months = self.add(year * 12 + month - 3)
        years = self.add((months / 12).floor())
        days = years * 365 + (years / 4).floor() - (years / 100).floor() + (years / 400).floor()
        days += (((months - years * 12) * 153 + 2) / 5).floor() + day - 719_469
        return days * float(DAY) + (hour * 60 + minute) * 6e7 + (second * 1e6 + 0.5).floor()

    def _by_number(
        self, number: nw.Expr, dtype: Any, reader: ColumnReader, conditions: list[Condition]
    ) -> list[nw.Expr]:
        if not reader.sources:
            return [it.apply(_Numbers(number, dtype, reader)) for it in conditions]
        part = self._date_part(self.local_seconds(number, reader.zone), reader.derivation)
        names = _DATE_PARTS[reader.derivation]
        cells = pd.DataFrame({reader.name: [*names, None]})
        alone = Encoder([replace(reader, sources=(), derivation="")])
        numbers = [*map(float, range(len(names))), None]
        return [_listed(part, numbers, it) for it in alone.evaluate(conditions, cells)]

    def _date_part(self, seconds: nw.Expr, part: str) -> nw.Expr:
        """Return the hour, the weekday from Monday or the month, each counted from 0."""

        def remainder(number: nw.Expr, divisor: int) -> nw.Expr:
            number = self.add(number)  # the engines' own differ on negative numbers and on floats
            return self.add(number - (number / divisor).floor() * divisor)

        if part == "hour":
            return remainder((seconds / 3600).floor(), 24)
        days = (seconds / 86_400).floor()
        if part == "weekday":
            return remainder(days + 3, 7)
        # The calendar repeats every 400 years. Years that start in March have the leap day last.
        day = remainder(days + 719_468, 146_097)
        leap_days = (day / 1460).floor() - (day / 36_524).floor() + (day / 146_096).floor()
        year = self.add(((day - leap_days) / 365).floor())
        day -= year * 365 + (year / 4).floor() - (year / 100).floor()
        return remainder(((day * 5 + 2) / 153).floor() + 2, 12)

    def _by_cell(
        self,
        source: str,
        reader: ColumnReader,
        conditions: list[Condition],
        where: nw.Expr | None = None,
    ) -> list[nw.Expr]:
        """Decide each distinct cell of a column. Any other source of `reader` is left blank."""
        column, dtype = self._column(source), self.table.types[self._names[source]]
        if isinstance(dtype, nw.Categorical | nw.Enum):
            column = column.cast(nw.String)
        elif dtype.is_float() and self.table.engine.has_nan:
            column = column.fill_nan(None)
        if dtype == nw.Boolean:
            cells = pa.array([False, True, None])
        else:
            rows = self.table.frame if where is None else self.frame.filter(where)
            cells = self._distinct(rows.select(cell=column), source, is_all=where is None)
        if pa.types.is_map(cells.type):
            raise Untranslatable(
                f"Column {source!r} holds maps, which cannot be compared where they are. Give "
                "each key a column, or leave it out."
            )
        columns = dict.fromkeys(reader.sources, pa.nulls(len(cells), pa.string())) | {source: cells}
        truths = self._encoder.evaluate(conditions, from_engine(self.table, pa.table(columns)))
        if max(min(it.sum(), (~it).sum()) for it in truths) > _MOST_SENT:
            raise _too_varied(source)
        values = cells.to_pylist()
        if dtype == nw.Float32:
            column = column.cast(nw.Float64)
        return [_listed(column, values, it) for it in truths]

    def _by_item(self, reader: ColumnReader, conditions: list[Condition]) -> list[nw.Expr]:
        """Decide each distinct tag or word. Return nothing if the engine cannot split the cells."""
        column, dtype = self._column(reader.name), self.table.types[self._names[reader.name]]
        is_list = isinstance(dtype, nw.List | nw.Array) and reader.kind == "tags"
        mark = None if is_list else self._separator(reader)
        # A code for missing is a whole cell, and "nothing but separators" is no blank.
        if not (is_list or mark) or (is_list and reader.missing_codes):
            return []
        lists = self.table.frame.select(cell=column)
        if mark:
            lists = nw.from_native(self.table.engine.split(lists.to_native(), "cell", mark))
        items = self._distinct(lists.explode("cell"), reader.name)[:-1]
        alone = items if reader.kind == "words" else pa.array([[it] for it in items.to_pylist()])
        uncoded = Encoder([replace(reader, missing_codes=())])
        cells = as_table(pa.table({reader.name: alone}))
        truths = uncoded.evaluate(conditions, cells) if len(items) else [items] * len(conditions)
        values, tests = items.to_pylist(), []
        for condition, truth in zip(conditions, truths, strict=True):
            is_blank = condition.test == "missing"
            wanted = list(compress(values, truth))
            if is_blank and not is_list:
                tests.append(_only(column, [it for it in wanted if it], mark or ""))
            elif is_blank:
                tests.append(_without_items(column, wanted))
            elif len(wanted) > _MOST_SENT:
                raise _too_varied(reader.name)
            elif is_list:
                tests.append(any_of([column.list.contains(item) for item in wanted]))
            else:
                tests.append(_holding(column, wanted, mark or ""))
        return tests

    def _separator(self, reader: ColumnReader) -> str | None:
        """Return what stands between the items of a column of text, if splitting there will do."""
        name = self._names[reader.name]
        can_split = self.table.engine.splits_text and self.table.types[name] == nw.String
        if not can_split or reader.missing_codes:
            return None
        if reader.kind == "words":
            return " "
        cells = distinct(as_table(self.table.head(HEAD, [name]))[name])
        marks = [reader.separator, *OTHER_SEPARATORS]
        met = next((it for it in marks if it and any(it in text for text in cells.texts)), None)
        is_as_searched = met in (None, reader.separator) and not holds_printed_lists(cells)
        return reader.separator if is_as_searched else None

    def _distinct(self, cells: nw.LazyFrame[Any], name: str, is_all: bool = True) -> pa.Array:
        """Return the values of a table's one column, with a null at the end."""
        # Not `unique`, which narwhals gives to SQL engines as a window, ten times as slow.
        query = cells.group_by("cell").agg(nw.len()).head(_MOST_LISTED + 1)
        found = self.table.fetch(query)["cell"].combine_chunks()
        if len(found) > _MOST_LISTED:
            raise _too_varied(name)
        if found.type == pa.string_view():
            found = found.cast(pa.large_string())
        if is_all:
            self.listed[name] = found.to_pandas()
        return pa.concat_arrays([found.drop_null(), pa.nulls(1, found.type)])

    def _column(self, name: str) -> nw.Expr:
        return nw.col(self.table.labels[self._names[name]])

    def _check(self) -> None:
        """Refuse an engine that answers the first rows otherwise than the encoder does."""
        labels = [self.table.labels[name] for name in self._names.values()]
        head = self.table.fetch(self.frame.select(*labels, *self._flags.values()).head(HEAD))
        cells = from_engine(self.table, head.select(labels).rename_columns(list(self._names)))
        truths = self._encoder.evaluate(self._conditions, cells)
        for condition, truth in zip(self._conditions, truths, strict=True):
            if head[self._flags[condition]].to_pylist() != truth.tolist():
                raise Untranslatable(
                    f"{self.table.engine.name} selects other rows for '{condition}' than corrviz "
                    "does, perhaps because it ignores case or padding in that column."
                )


class _Numbers:
    """The `Comparisons` of a column of numbers or dates, which is null where it is missing."""

    def __init__(self, number: nw.Expr, dtype: Any, reader: ColumnReader) -> None:
        self._number, self._dtype, self._kind = number, dtype, reader.kind

    def compare(self, sign: str, value: Value) -> nw.Expr:
        return SIGNS[sign](self._number, self._point(value))

    def between(self, low: Value, high: Value) -> nw.Expr:
        return self.compare(">", low) & self.compare("<=", high)

    def outside(self, low: Value, high: Value) -> nw.Expr:
        return self.compare("<=", low) | self.compare(">", high)

    def among(self, values: tuple[Value, ...]) -> nw.Expr:
        if self._kind == "boolean":  # any other number counts as the nearer of 0 and 1
            return any_of([self.compare(">" if value else "<=", 0.5) for value in values])
        return among(self._number, list(map(self._point, values)))

    def has(self, items: tuple[Value, ...]) -> nw.Expr:
        raise AssertionError("Numbers have no items.")

    def missing(self) -> nw.Expr:
        return self._number.is_null()

    def _point(self, value: Value) -> float:
        return _as_stored(to_point(value, self._kind), self._dtype)


def with_features(
    native: Any, formulas: Mapping[str, Formula], encoder: Encoder, keep: Sequence[str]
) -> Any:
    """Return a table of the same engine: the columns to `keep`, then 0 or 1 for each formula."""
    names = list((table := LazyTable(native)).labels)
    kept = [names[at] for at in locate(keep, pd.DataFrame(columns=names)).values()]
    with table.errors():
        table = table.on(nw.from_native(table.engine.numbered(table.frame.to_native())))
        asked = Translation(table, encoder, (c for it in formulas.values() for c in it.conditions))
        bits = {
            f"feature{at}": asked.truth(formula).cast(nw.Int32).cast(nw.Int8)
            for at, formula in enumerate(formulas.values())
        }
        frame = nw.from_native(table.engine.in_order(asked.frame.with_columns(**bits).to_native()))
        frame = frame.select(*map(table.uncast, kept), *bits)
        return table.engine.renamed(frame.to_native(), [*dict.fromkeys(keep), *formulas])


def plain(condition: Condition) -> Condition:
    """Return a condition without its NOT, and without what changes only its text."""
    return replace(condition, negated=False, blanks=False, label="")


def _combine(formula: Formula, parts: list[nw.Expr]) -> nw.Expr:
    accepted, n_parts = formula.accepted, len(parts)
    if accepted == range(1, n_parts + 1):
        return any_of(parts)
    if parts and accepted == range(n_parts, n_parts + 1):
        return balanced(and_, parts)
    return among(count_true(parts), accepted)


def _as_stored(point: float, dtype: Any) -> float:
    """Return the number to compare with, in a column of 32-bit floats that are read as they print.

    >>> _as_stored(0.1, nw.Float32()), _as_stored(0.1, nw.Float64())
    (0.10000000149011612, 0.1)
    """
    if dtype != nw.Float32 or not abs(point) < float(np.finfo(np.float32).max):
        return point
    stored, printed = float(np.float32(point)), float(str(np.float32(point)))
    if point in (stored, printed):
        return stored
    beyond = np.nextafter(np.float32(point), np.float32(np.inf if point > printed else -np.inf))
    return (stored + float(beyond)) / 2


def _listed(column: nw.Expr, values: list[Any], passed: Mask) -> nw.Expr:
    """Return where a column has a value that passed, by the shorter list. The last one is null.

    The answer may be null for false.
    """
    filled, is_most = passed[:-1], passed[:-1].sum() > _MOST_SENT
    listed = list(compress(values, filled != is_most))
    test = ~among(column, listed) & ~column.is_null() if is_most else among(column, listed)
    if not passed[-1]:
        return test
    return test | column.is_null() if filled.any() else column.is_null()


def _holding(text: nw.Expr, items: list[str], mark: str) -> nw.Expr:
    """Return where a text has one of these items, between two marks or an end."""
    if not items:
        return nw.lit(False)
    closed = nw.concat_str(nw.lit(mark), text, nw.lit(mark))
    if len(items) == 1:
        return closed.str.contains(mark + items[0] + mark, literal=True)
    return closed.str.contains(f"{escaped(mark)}({'|'.join(map(escaped, items))}){escaped(mark)}")


def _only(text: nw.Expr, blanks: list[str], mark: str) -> nw.Expr:
    """Return where a text is empty, or nothing but these `blanks` and padding."""
    padding = [*blanks, mark] if mark.isspace() else [it for it in blanks if it.isspace()]
    pattern = f"^({'|'.join(map(escaped, padding))})*$" if padding else "^$"
    return text.is_null() | text.str.contains(pattern)


def _without_items(lists: nw.Expr, blanks: list[Any]) -> nw.Expr:
    """Return where a list is null, or has nothing but these `blanks`."""
    n_blanks = count_true([lists.list.contains(it).fill_null(False) for it in blanks])
    return lists.is_null() | (lists.list.len() == n_blanks)


def _too_varied(name: str) -> Untranslatable:
    return Untranslatable(
        f"Column {name!r} has too many different cells to be read where it is. Give it the type of "
        "what it holds, such as numbers, timestamps or lists."
    )
