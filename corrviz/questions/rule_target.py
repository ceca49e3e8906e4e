"""A rule as the target: a column that says where it holds, and inputs that cannot give it away."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from corrviz.bits import truth_of
from corrviz.cells.gathering import COUNT, RECENCY, of_same_events
from corrviz.cells.items import holds_lists, holds_printed_lists
from corrviz.cells.missing import as_codes
from corrviz.cells.text import TEXT
from corrviz.cells.values import categories
from corrviz.encoding import Encoder, bind
from corrviz.encoding.blanks import blank_cells, undecided
from corrviz.encoding.choices import split_encoding
from corrviz.encoding.derived import sources_behind
from corrviz.encoding.deriving import Deriving
from corrviz.encoding.fitting import fit_column
from corrviz.encoding.read_column import Column
from corrviz.errors import CorrvizError, folded, suggest
from corrviz.formula import ITEM_KINDS, Condition, Formula
from corrviz.formula.builder import ColumnRef
from corrviz.formula.text import is_rule_text, parse_rule, write_rule
from corrviz.options.search import Options


def target_name(target: Any) -> Any:
    """Return a rule's text, which stands for it from here on; any other target as it is."""
    if isinstance(target, ColumnRef):
        return target.name
    return write_rule(target) if isinstance(target, Formula | Condition) else target


def rule_in(table: pd.DataFrame, target: Any) -> Formula | None:
    """Return the rule that a target is, as it was written; None if it names a column."""
    name = target_name(target)
    if not isinstance(name, str) or not is_rule_text(name):
        return None
    return None if folded(name) in map(folded, table.columns.tolist()) else parse_rule(name)


def read_rule(table: pd.DataFrame, text: str, options: Options) -> tuple[Formula, Encoder]:
    """Return a rule as it suits a table's columns, and their encoder."""
    rule = parse_rule(text)
    encoder = Encoder(it.reader for it in _read_for(table, rule, text, options).values())
    return bind(rule, encoder), encoder


def rule_column(rule: Formula, encoder: Encoder, table: pd.DataFrame) -> pd.arrays.BooleanArray:
    """Return where a rule holds, with a blank where blanks leave it open."""
    truths = encoder.evaluate(rule.conditions, table)
    is_open = undecided(rule, truths, blank_cells([rule], encoder, table))
    return pd.arrays.BooleanArray(np.asarray(truth_of(rule, truths), bool), is_open)


def with_rule(
    table: pd.DataFrame, target: Any, options: Options
) -> tuple[pd.DataFrame, Any, tuple[str, ...]]:
    """Return the table with a rule's column, the target's name, and the columns that it uses up.

    A table's own column of tags or words stays an input for its other items. If the target is a
    column, nothing changes.
    """
    name = target_name(target)
    if (rule := rule_in(table, name)) is None:
        return table, name, ()
    columns = _read_for(table, rule, name, options)
    encoder = Encoder(column.reader for column in columns.values())
    rule = bind(rule, encoder)
    outcome = rule_column(rule, encoder, table)
    table = table.copy(deep=False)
    used, labels = list[str](), list(map(str, table.columns.tolist()))
    for column in (columns[variable] for variable in rule.variables):
        if column.kind not in ITEM_KINDS or column.reader.sources:
            used += column.reader.sources or [column.name]
            continue
        alike = of_same_events(column.name, labels)
        if COUNT in labels and RECENCY in labels:  # they count and date the rule's own events too
            used += [COUNT, RECENCY]
        items = _items_named(column, rule)
        for label in (label for label in table.columns if str(label) in alike):
            table[label] = _with_items(fitted_column(table[label], options), items)
    table[name] = outcome
    return table, name, tuple(dict.fromkeys(used))


def _read_for(table: pd.DataFrame, rule: Formula, text: str, options: Options) -> dict[str, Column]:
    """Return the columns that a rule may mean, derived ones too, as a search would read them."""
    usual, named = split_encoding(options.encoding)
    deriving = Deriving(
        table, usual, named, options.nominal, (), options.pool, options.hierarchy, None
    )
    wanted = {folded(name): name for name in rule.variables}
    columns = {}
    behind = set(wanted).union(*map(sources_behind, wanted))
    for at, label in enumerate(map(str, table.columns.tolist())):
        if label in deriving.sources or label.casefold() in behind:
            columns[label] = fitted_column(table.iloc[:, at], options)
            deriving.meet(columns[label])
    columns |= {column.name: column for column, _ in deriving.columns()}
    for name in wanted.keys() - map(str.casefold, columns):
        raise CorrvizError(
            f"The table has no target column {text!r}, and no column {wanted[name]!r} for that "
            f"rule. {suggest(wanted[name], table.columns)}"
        )
    return columns


def fitted_column(cells: pd.Series, options: Options) -> Column:
    """Return one column as a search with these options would read it."""
    name, (usual, named) = str(cells.name), split_encoding(options.encoding)
    codes = as_codes((options.missing_codes or {}).get(name, ()))
    column = fit_column(name, cells, named.get(name, usual), codes, named=name in named)
    if column.kind == "category":
        column.reader = replace(column.reader, categories=tuple(categories(column.cells).keys))
    return column


def _items_named(column: Column, rule: Formula) -> list[str]:
    """Return the column's items that, each by itself, meet one of the rule's conditions."""
    names = column.items.names
    alone = Column(
        column.reader, pd.Series(names if column.kind == "words" else [[it] for it in names])
    )
    asked = (it for it in rule.distinct_conditions if it.column == column.name and it.values)
    is_named = np.any([np.zeros(len(names), bool), *map(alone.holds, asked)], axis=0)
    return [names[at] for at in np.flatnonzero(is_named)]


def _with_items(column: Column, items: Collection[str]) -> pd.Series:
    """Give every row these items, so that they tell nothing.

    Taking them out would not do: a basket of nothing but milk would then be the empty one.
    """
    cells = column.series
    if column.kind not in ITEM_KINDS:
        return cells
    if column.kind == "tags" and (holds_lists(cells) or holds_printed_lists(column.cells)):
        found = column.items
        ends = np.searchsorted(found.rows, np.arange(1, len(cells)))
        owned = np.split(np.array(found.names, object)[found.codes], ends)
        return pd.Series([[*own, *items] for own in owned], cells.index, object)
    mark = column.reader.separator or " "
    return (cells.astype(TEXT) + mark).fillna("") + mark.join(items)
