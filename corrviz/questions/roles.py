"""Find the columns that have a role in the question, read them, and keep the rows that count."""

import math
from collections.abc import Collection, Hashable, Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from corrviz.bits import Floats, Ints, Mask
from corrviz.cells import values
from corrviz.cells.items import holds_lists
from corrviz.cells.missing import without_codes
from corrviz.encoding import code_doubt
from corrviz.errors import CorrvizError, Mention, Message, folded, suggest
from corrviz.options.domains import NO_COLUMN, Column, Columns
from corrviz.options.search import Options

MOST_CASES = 10**12  # beyond this, the exact tests' logarithms lose their digits
_MOST_UNEVEN = 1e9  # a weight over the median one; beyond this, sums lose the other rows
_FEW_GROUPS = 20
# A table made from a larger one has one of these columns. In a sample, it says how many rows each
# stands for, and acts as a weight. In a table of counted cells, it says how many were merged.
DRAWN, MERGED = "(rows sampled from)", "(rows merged)"


class Roles:
    """A table while its columns are given their roles, and its rows are sorted out.

    Attributes
    ----------
    labels
        The names of all the table's columns.
    columns
        By ``"target"`` or the option's name: the columns, with their missing codes blanked.
    usable
        The rows that still count. Everything is read on those alone.
    chosen
        The columns that the user has said how to read, of which nothing is presumed.
    left_out
        The inputs that are not to be searched.
    decided
        The options that were left open and have been settled, such as the baseline.
    warnings, notes
        What has turned up so far: trouble, and normal remarks.
    """

    def __init__(
        self, table: pd.DataFrame, target: Any, options: Options, inputs: Collection[str] = ()
    ) -> None:
        self.table, self.options, self.usable = table, options, np.ones(len(table), bool)
        encoded = () if isinstance(options.encoding, str) else options.encoding
        self.chosen = {*options.nominal, *encoded, *inputs}
        self.columns: dict[str, list[pd.Series]] = {}
        self._others: dict[int, pd.Series] = {}
        self.left_out: list[str] = []
        self.decided: dict[str, Any] = {}
        self.warnings: list[str] = []
        self.notes: list[str] = []
        self.labels = list(map(str, table.columns.tolist()))
        taken: dict[str, str] = {}
        for role, name in self._named(target):
            column = _find(table, self.labels, name, role)
            if (other := taken.setdefault(str(column.name), role)) != role:
                both = _called(other), " and ", _called(role)
                raise CorrvizError(Message(f"{column.name!r} cannot be both ", *both, "."))
            self.columns.setdefault(role, []).append(self._blanked(column))
        self.names = tuple(taken)  # the target first

    def column(self, role: str) -> pd.Series:
        """Return the usable cells of the column with this role."""
        return self.columns[role][0][self.usable]

    def others(self, among: Iterable[int] | None = None) -> Iterator[tuple[str, int]]:
        """Yield the name and the position of each column that has no role, `among` some places."""
        for at in range(len(self.labels)) if among is None else among:
            if (name := self.labels[at]) not in self.names:
                yield name, at

    def other(self, at: int) -> pd.Series:
        """Return the usable cells of one of the `others`."""
        if (column := self._others.get(at)) is None:
            column = self._others[at] = self._blanked(self.table.iloc[:, at])
        return column if self.usable.all() else column[self.usable]

    def require(self, role: str, lost: Mask | None = None) -> None:
        """Leave out the rows that have no value for a role, or else the usable ones `lost`."""
        column = self.column(role)
        lost, what = values.missing(column) if lost is None else lost, f"{role} {column.name!r}"
        if lost.all():
            raise CorrvizError(f"The {what} is empty in every row. Choose another.")
        self.leave_out(lost, f"no value for the {what}")

    def leave_out(self, lost: Mask, what: str) -> None:
        """`drop` some rows, with a warning that says `what` they have."""
        n = self.column(MERGED)[lost].sum() if MERGED in self.columns else lost.sum()
        if n and DRAWN not in self.columns:  # those of a sample are counted later, on all rows
            self.warnings.append(left_out(int(n), what))
        self.drop(lost)

    def drop(self, lost: Mask) -> None:
        """Leave out some of the usable rows."""
        self.usable[np.flatnonzero(self.usable)[lost]] = False

    def doubt_codes(self, column: pd.Series) -> None:
        """Warn of numbers in a role's column that look like codes for missing."""
        if doubt := code_doubt(str(column.name), column):
            self.warnings.append(doubt)

    def cells(self, option: str) -> pd.Series:
        """Return the usable cells of an option that names a column, or has a value for each row."""
        if option in self.columns:
            return self.column(option)
        given, index = getattr(self.options, option), self.table.index
        if np.shape(given) != (len(index),):
            fault = f" has the shape {np.shape(given)}, but the table has {len(index):,} rows. "
            remedy = "Give one number per row, or a column's name."
            raise CorrvizError(Message(Mention(option), fault, remedy))
        is_labelled = isinstance(given, pd.Series) and given.index.is_unique and index.is_unique
        if is_labelled and given.index.isin(index).all():
            given = given.reindex(index)
        return pd.Series(given)[self.usable]

    def check(self, option: str, good: Mask, wanted: str, remedy: str) -> None:
        """Refuse an option, naming the first usable row whose cell is not `good`."""
        if not good.all():
            at = int(np.argmin(good))
            row, cell = np.flatnonzero(self.usable)[at], self.cells(option).iloc[[at]].tolist()[0]
            where = "a row" if self.columns.keys() & {DRAWN, MERGED} else f"row {row + 1:,}"
            fault = f" must be {wanted}, but {where} has {cell!r}. "
            raise CorrvizError(Message(Mention(option), fault, remedy))

    def amounts(self, option: str) -> Floats:
        """Read the weights or the counts for every row: 1 if not given, and 0 if not usable."""
        amounts = self.usable.astype(float)
        if getattr(self.options, option) is None:
            return amounts
        read = values.read(self.cells(option), "number").values
        good, wanted = np.isfinite(read) & (read >= 0), "finite and not negative"
        if option == "counts":
            good, wanted = good & (read == np.floor(read)), "whole numbers, 0 or more"
        self.check(option, good, wanted, "Give 0 to leave a row out.")
        if not read.any():
            raise CorrvizError(f"All {option} are 0. Give some rows a positive value.")
        if option == "counts" and read.sum() > MOST_CASES:
            raise CorrvizError(Message(Mention(option), f" may add up to {MOST_CASES:,} at most."))
        amounts[self.usable] = read
        return amounts

    def groups(self) -> Ints | None:
        """Number the groups, if a column of them was named."""
        if "groups" not in self.columns:
            return None
        column = self.column("groups")
        groups = codes_of(column)
        if (n := int(groups.max()) + 1) < 2:
            fault = " puts every row in one group, which leaves nothing to compare."
            raise CorrvizError(Message(Mention("groups", column.name), fault))
        if n < _FEW_GROUPS:
            doubt = f"{column.name!r} has only {n} groups, and the tests rest on their number. "
            remedy = Mention("adjust_for"), " in place of ", Mention("groups"), "."
            self.warnings.append(Message(doubt, "To compare rows within each, use ", *remedy))
        return groups

    def _named(self, target: Any) -> Iterator[tuple[str, Any]]:
        """Yield each role with the name of a column that has it."""
        yield "target", target
        yield from ((name, name) for name in (DRAWN, MERGED) if name in self.table)
        for role, option in Options.declared("question").items():
            given, domain = getattr(self.options, role), option.domain
            if isinstance(domain, Columns):
                yield from ((role, name) for name in given)
            elif isinstance(domain, Column) and given is not None:
                declined = domain.automatic and str(given) == NO_COLUMN and given not in self.table
                if not declined and not (domain.numbers and np.ndim(given)):
                    yield role, given

    def _blanked(self, column: pd.Series) -> pd.Series:
        return without_codes(column, (self.options.missing_codes or {}).get(str(column.name), ()))


def left_out(n: int, what: str) -> str:
    """Return the warning that some rows are left out, for `what` they have."""
    rows, verb = ("1 row has", "is") if n == 1 else (f"{n:,} rows have", "are")
    return f"{rows} {what} and {verb} left out."


def row_weights(weight: Floats, counts: Floats | None) -> Floats | None:
    """Return each row's weight times its count; None if all rows count alike."""
    if weight.min() == weight.max():
        return counts
    if weight.max() / _MOST_UNEVEN > np.quantile(weight, 0.5, method="lower"):
        fault = f" are too uneven to compute with: {weight.max():.3g} is over a billion times "
        raise CorrvizError(Message(Mention("weights"), fault, "the median. Cap the largest."))
    exponent = math.frexp(weight.max())[1]
    if abs(exponent) > 60:  # into range by a power of two, which is exact
        weight = np.ldexp(weight, -exponent)
    weight = np.maximum(weight, weight.max() * 1e-100)  # so that no square vanishes
    return weight if counts is None else weight * counts


def read_times(cells: pd.Series) -> Floats:
    """Read lengths of time: numbers as they are, and time spans in days."""
    if cells.dtype.kind == "m":
        return np.asarray((cells / pd.Timedelta(days=1)).to_numpy(float, na_value=np.nan))
    return values.read(cells, "number").values


def codes_of(column: pd.Series) -> Ints:
    """Number a column's values from 0, as they come. Missing cells share a number."""
    cells = column if values.has_own_type(column) else values.categories(column).codes
    return np.asarray(pd.factorize(cells, use_na_sentinel=False)[0], np.int64)


def _called(role: str) -> str | Mention:
    return {"target": "the target", "weights": "the weights"}.get(role, Mention(role))


def _find(table: pd.DataFrame, names: list[str], name: Any, role: str) -> pd.Series:
    """Return the column of that name or, failing that, the only one that differs just in case."""
    if not isinstance(name, Hashable):
        raise CorrvizError(f"The {role} must be a column's name, not a {type(name).__name__}.")
    if (n_found := names.count(str(name))) > 1:
        raise CorrvizError(f"The table has several columns named {name!r}. Rename them.")
    alike = (at for at, each in enumerate(names) if folded(each) == folded(name))
    found = [names.index(str(name))] if n_found else list(alike)
    if len(found) != 1:
        hint = f"Did you mean {' or '.join(repr(names[at]) for at in found)}?"
        raise CorrvizError(
            f"The table has no {role} column {name!r}. {hint if found else suggest(name, names)}"
        )
    column = table.iloc[:, found[0]].rename(names[found[0]])
    if holds_lists(column):
        raise CorrvizError(
            f"The {role} column {column.name!r} holds lists, but needs one value in each row. "
            "Choose another, or make a column that says whether a row has one of the items."
        )
    if column.dtype.kind == "O" and any(isinstance(cell, dict) for cell in column.dropna().head(1)):
        raise CorrvizError(
            f"The {role} column {column.name!r} holds records, but needs one value in each row. "
            "Make a column of the field that you mean."
        )
    return column
