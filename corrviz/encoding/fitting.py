"""Decide how a column is read, from its own cells and the encoding chosen for it."""

from dataclasses import replace
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow.types import is_dictionary

from corrviz.bits import Floats
from corrviz.cells import values
from corrviz.cells.clock import clock_of
from corrviz.cells.gathering import Gathering
from corrviz.cells.items import holds_lists
from corrviz.cells.missing import without_codes
from corrviz.cells.text import distinct, quote, spell, tidy
from corrviz.encoding import recognition
from corrviz.encoding.choices import Choice
from corrviz.encoding.orders import order_of
from corrviz.encoding.read_column import Column
from corrviz.encoding.reader import ColumnReader
from corrviz.encoding.scales import scale_of
from corrviz.errors import CorrvizError
from corrviz.formula import ITEM_KINDS, Kind, Value

_MATCHING = ("categories", "bits")


def fit_column(
    name: str,
    series: pd.Series,
    choice: Choice,
    missing_codes: tuple[Value, ...] = (),
    counts: Floats | None = None,
    *,
    nominal: bool = False,
    named: bool = False,
) -> Column:
    """Return the column with a reader of its own.

    A `named` column must be read as its choice says. For the others, the choice is a default that
    applies where it suits. `counts` says how many cases each row stands for.
    """
    if isinstance(series.dtype, pd.ArrowDtype) and is_dictionary(series.dtype.pyarrow_dtype):
        series = pa.array(series).to_pandas().rename(series.name)
    series = without_codes(series, missing_codes)
    column = _with_kind(name, series, choice, counts, nominal=nominal, named=named)
    decided: dict[str, Any] = {"header": values.spelling_of(series).get("header")}
    decided["gathering"] = Gathering.of(series)
    dtype = series.cat.categories.dtype if series.dtype == "category" else series.dtype
    is_narrow = dtype.kind == "f" and getattr(dtype, "itemsize", 8) < 8
    decided["float32"] = is_narrow and column.kind != "boolean"
    if column.kind in ITEM_KINDS:
        decided["categories"] = tuple(column.items.names)
    else:
        decided |= {"blanks": bool(column.blank.any()), "any_case": True}
    if column.kind == "tags":
        uses = np.bincount(column.items.codes)
        coverage = uses[uses > 1].sum() / max(uses.sum(), 1)
        decided |= {"any_case": True, "coverage": round(float(coverage), 2)}
        decided["several"] = bool((np.diff(column.items.rows) == 0).any())
    if column.kind in ("number", "date"):
        decided[column.reader.option] = column.reading.style
    if column.kind == "category" and not nominal and choice.method not in (*_MATCHING, "paper"):
        decided["order"] = _order(column, choice, named=named)
    column.reader = replace(column.reader, missing_codes=missing_codes, **decided)
    return column


def _with_kind(
    name: str,
    series: pd.Series,
    choice: Choice,
    counts: Floats | None,
    *,
    nominal: bool,
    named: bool,
) -> Column:
    def read_as(kind: Kind, **decided: Any) -> Column:
        return Column(ColumnReader(name, kind, **decided), series)

    method, is_categorical = choice.method, isinstance(series.dtype, pd.CategoricalDtype)
    if holds_lists(series) and method not in (*_MATCHING, "words"):
        return read_as("tags")
    if method == "ordinal" and choice.labels and named:
        return read_as("category")
    column = _as_spelt(name, series)
    is_free = not (nominal or is_categorical) and method not in (*_MATCHING, *ITEM_KINDS)
    if column.kind == "category" and is_free and (clock := clock_of(series, column.cells)):
        return read_as("number", clock=clock)
    is_text = column.kind == "category" and series.dtype.kind in "OSU"
    if method == "words" and (named or is_text):
        return read_as("words")
    if method == "tags" and (named or is_text):
        return read_as(
            "tags", separator=choice.separator or recognition.commonest_separator(column)
        )
    is_category = column.kind == "category"
    if method == "number" and (
        named or (is_category and recognition.number_doubt(name, column.cells))
    ):
        column = read_as("number", lenient=True)
        if column.blank.all():
            raise CorrvizError(
                f"Column {name!r} holds no numbers, so 'number' cannot encode it. Choose 'auto'."
            )
        return column
    if is_category:
        is_free = is_text and not nominal and method not in _MATCHING
        if is_free and recognition.is_list_text(column):
            return read_as("tags")
        if is_free and (separator := recognition.tag_separator(column)):
            return read_as("tags", separator=separator)
        return read_as("words") if is_free and recognition.is_prose(column, counts) else column
    if column.kind == "boolean":
        is_cut = named and method == "cuts" and series.dtype.kind in "iuf"
        return read_as("number") if is_cut else column  # these rows happen to hold only 0 and 1
    is_matched = nominal or is_categorical or method in _MATCHING
    is_ranked = is_categorical and series.cat.ordered and method == "auto" and not nominal
    return read_as("category") if is_ranked or (is_matched and _keeps_spelling(series)) else column


def _as_spelt(name: str, series: pd.Series) -> Column:
    """Return the column as the kind that its cells spell, keeping what was parsed to find that."""
    if values.has_own_type(series):
        return Column(ColumnReader(name, values.kind_of(series)), series)
    kind, reading = values.infer(cells := distinct(series), values.spelling_of(series))
    column = Column(ColumnReader(name, kind), series)
    column.cells = cells
    if reading is not None:
        column.reading = reading
    return column


def _keeps_spelling(series: pd.Series) -> bool:
    """As categories, the texts 1.1 and 1.10 differ, and so do codes too long for a float."""
    cells = series.cat.categories if isinstance(series.dtype, pd.CategoricalDtype) else series
    if cells.dtype.kind in "iu":
        return max(int(cells.max()), -int(cells.min())) >= 2**53
    return cells.dtype.kind not in "fM"


def _order(column: Column, choice: Choice, *, named: bool) -> tuple[str, ...]:
    """Return the categories from lowest to highest, or nothing if they have no order."""
    seen, dtype = values.categories(column.cells).keys, column.series.dtype
    if choice.labels:
        folded = {key.lower(): key for key in seen}
        order = [it if it in seen else folded.get(it.lower(), it) for it in choice.labels]
    elif isinstance(dtype, pd.CategoricalDtype) and dtype.ordered and len(seen) > 2:
        order = [tidy(spell(category)) for category in dtype.categories]
        if _counts_down(dtype.categories, order):  # or else "v <= 3" would select 3, 4 and 5
            order.reverse()
    else:
        order = list(order_of(seen) or scale_of(seen))
    if len(set(order).intersection(seen)) > 1:
        if named and choice.labels:
            _refuse_typos(column.name, order, seen)
        return tuple(dict.fromkeys(order))
    if named and choice.method == "ordinal":
        raise CorrvizError(
            f"Column {column.name!r} has the categories {quote(sorted(seen), 8)}. List them from "
            "lowest to highest, as in 'ordinal:low,mid,high'."
        )
    return ()


def _counts_down(categories: pd.Index, labels: list[str]) -> bool:
    """Return whether the labels are numbers, dates or bands from the highest to the lowest."""
    if categories.dtype.kind in "iufM":
        return bool(categories.is_monotonic_decreasing)
    return order_of(labels) == tuple(labels[::-1])


def _refuse_typos(name: str, order: list[str], seen: list[str]) -> None:
    """A label may be absent from this table, but not beside a near match that the order omits."""
    unlisted = {key.lower(): key for key in sorted(set(seen).difference(order))}
    for label in (it for it in order if unlisted and it not in seen):
        if near := get_close_matches(label.lower(), unlisted, n=1, cutoff=0.7):
            raise CorrvizError(
                f"Column {name!r} has no category {label!r}. Did you mean {unlisted[near[0]]!r}?"
            )
