"""The fitted encoder: the one way from any table to the truth of conditions."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from corrviz.bits import Mask, truth_of
from corrviz.cells.facts import facts_of
from corrviz.cells.gathering import Gathering
from corrviz.encoding.derived import derive
from corrviz.encoding.doubts import doubts_of
from corrviz.encoding.frames import as_table, locate
from corrviz.encoding.read_column import Column
from corrviz.encoding.reader import ColumnReader
from corrviz.errors import CorrvizError, Mention, Message
from corrviz.formula import Condition, Formula, Kind, as_formula


class Encoder:
    """The readers of a table's columns, which read every other table as that one was read.

    Parameters
    ----------
    readers
        One for each column. A column without one is read as its conditions' kind, and whatever
        else is open about it is settled by its own cells.

    Examples
    --------
    >>> encoder = Encoder([ColumnReader("day", "date", dayfirst=True)])
    >>> late = Condition("day", "date", ">", ("2024-06-30",))
    >>> encoder.evaluate([late], pd.DataFrame({"day": ["01/12/2024", "12/01/2024"]})).tolist()
    [[True, False]]
    """

    def __init__(self, readers: Iterable[ColumnReader] = ()) -> None:
        self.readers = {reader.name: reader for reader in readers}

    @property
    def gathering(self) -> Gathering | None:
        """How the table was made from a log of events, if it was."""
        return next(filter(None, (reader.gathering for reader in self.readers.values())), None)

    def reader(self, column: str, kind: Kind) -> ColumnReader:
        """Return how a column is read by conditions of this kind."""
        fitted = self.readers.get(column)
        return (
            fitted
            if fitted and fitted.kind == kind
            else ColumnReader(column, kind, prefixes=kind == "tags")
        )

    def for_conditions(self, conditions: Iterable[Condition]) -> "Encoder":
        """Return the encoder of their columns, with no value of the table that they do not need."""
        by_column: dict[str, list[Condition]] = {}
        for condition in conditions:
            by_column.setdefault(condition.column, []).append(condition)
            reader = self.reader(condition.column, condition.kind)
            if condition.is_group and not reader.marked(condition).is_group:
                fault = f"'{condition}' names a group. Use the features of its search, or give its "
                raise CorrvizError(Message(fault, Mention("hierarchy"), " again."))
        known = [name for name in (*by_column, *self.sources(by_column)) if name in self.readers]
        return Encoder(
            self.readers[it].only_for(by_column.get(it, ())) for it in dict.fromkeys(known)
        )

    def as_printed(self, rule: Formula | Condition) -> Formula:
        """Return a rule that selects what its text says, even on a column's first blanks."""

        def leaf(condition: Condition) -> Condition | Formula:
            had_none = self.reader(condition.column, condition.kind).blanks is False
            return condition.as_printed() if had_none else condition

        whole = as_formula(rule).fold(leaf, lambda node, parts: replace(node, parts=(*parts,)))
        return as_formula(whole)

    def sources(self, columns: Iterable[str]) -> list[str]:
        """Return the table's columns behind these, some of which may be derived."""
        behind = (getattr(self.readers.get(name), "sources", ()) or [name] for name in columns)
        return list(dict.fromkeys(chain.from_iterable(behind)))

    def evaluate(
        self, conditions: Sequence[Condition], table: Any, doubts: list[str] | None = None
    ) -> Mask:
        """Return each condition's truth on each row of a table, as (conditions, rows).

        Columns are matched by name. Missing columns and unreadable cells raise `CorrvizError`.
        If `doubts` is given, what `check` would return is appended to it.
        """
        table = as_table(table)
        truth = np.empty((len(conditions), len(table)), bool)
        for column, positions in self._read(conditions, table):
            for position in positions:
                truth[position] = column.holds(conditions[position])
            if doubts is not None:
                doubts += doubts_of(column)
        return truth

    def truth(self, formula: Formula, table: Any) -> Mask:
        """Return the rows of a table on which a formula is true."""
        return truth_of(formula, self.evaluate(formula.conditions, table))

    def check(self, conditions: Sequence[Condition], table: Any) -> list[str]:
        """Return sentences on how the conditions' columns differ from those searched."""
        columns = self._read(conditions, as_table(table))
        return [doubt for column, _ in columns for doubt in doubts_of(column)]

    def file_doubts(self, table: pd.DataFrame) -> list[str]:
        """Return `read_table`'s doubts about a table, less those that the encoder settles."""
        facts = facts_of(table)
        settled = {
            record.get("doubt")
            for name, record in facts.spellings.items()
            if name in self.readers and self.readers[name].style is not None
        }
        settled.update(record.get("doubt of clocks") for record in facts.spellings.values())
        return [doubt for doubt in facts.doubts if doubt not in settled]

    def _read(
        self, conditions: Sequence[Condition], table: pd.DataFrame
    ) -> Iterator[tuple[Column, list[int]]]:
        """Yield each column with the positions of its conditions."""
        groups: dict[tuple[str, Kind], list[int]] = {}
        for position, condition in enumerate(conditions):
            groups.setdefault((condition.column, condition.kind), []).append(position)
        if (how := self.gathering) and not facts_of(table).gathering and how.is_log(table):
            raise CorrvizError(
                f"This table has a row per event, but the search had a row per {how.by!r}. Gather "
                "it first: corrviz.gather(events, like=features), or corrviz gather --like SAVED."
            )
        places = locate(self.sources(name for name, _ in groups), table)
        for (name, kind), positions in groups.items():
            named = (
                value for at in positions for value in conditions[at].order or conditions[at].values
            )
            if sources := getattr(self.readers.get(name), "sources", ()):
                readers = (self.readers.get(it) or ColumnReader(it, "category") for it in sources)
                own = [Column(reader, table.iloc[:, places[reader.name]]) for reader in readers]
                cells = derive(self.readers[name], own)
            else:
                cells = table.iloc[:, places[name]]
            yield Column(self.reader(name, kind), cells, named), positions
