"""A file of events gathered into cases, and written with the user's cells as they were typed."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from corrviz.bits import Ints
from corrviz.cells.facts import facts_of, with_facts
from corrviz.errors import CorrvizError, Mention, Message
from corrviz.export.append import FileFormat, with_columns
from corrviz.files.write import FilePath
from corrviz.tables.events import find_cases, find_column
from corrviz.tables.read import read_table


@dataclass(frozen=True)
class Gathered:
    """The cases of a file of events.

    Attributes
    ----------
    table
        A row for each case, typed for a search. The last column has the tags.
    key
        The column of ids.
    doubts
        Those about reading the files, and about joining them.
    """

    table: pd.DataFrame
    key: str
    doubts: list[str]
    _source: FilePath | bytes
    _reading: Mapping[str, Any]
    _rows: dict[Any, Ints] | None
    _is_from_csv: bool

    def with_columns(self, new_columns: pd.DataFrame | None, *, format: FileFormat) -> bytes:
        """Return a file of the cases' own cells, their tags, and then `new_columns`."""
        added = self.table.iloc[:, -1:]
        if new_columns is not None:
            added = pd.concat([added, new_columns.set_axis(added.index)], axis=1)
        return with_columns(
            self._source,
            added,
            format=format,
            rows=self._rows,
            as_typed=list(added.columns[:1]) if self._is_from_csv else [],
            **self._reading,
        )


def gather_files(
    events: FilePath | bytes,
    *,
    by: str,
    item: str,
    reading: Mapping[str, Any] | None = None,
    outcomes: FilePath | bytes | None = None,
    outcomes_by: str | None = None,
    outcomes_reading: Mapping[str, Any] | None = None,
) -> Gathered:
    """Do as `corrviz.gather` does with two files, which may be sheets of one workbook.

    `reading` and `outcomes_reading` are their options for `corrviz.read_table`. Messages name those
    of the outcomes as ``outcomes_sheet``, ``outcomes_header`` and so on.
    """
    # Ids and codes are taken as typed: as numbers, 2.5 and 2.50 would be one code.
    reading, outcomes_reading = reading or {}, outcomes_reading or {}
    text = read_table(events, as_text=True, **reading)
    if outcomes is None:
        names = [find_column(text, by, "by", "events"), find_column(text, item, "item", "events")]
        typed = read_table(events, **reading)
        cases = find_cases(typed.assign(**{name: text[name] for name in names}), by=by, item=item)
        table, doubts = cases.table, facts_of(typed).doubts
    else:
        try:
            known = read_table(outcomes, as_text=True, **outcomes_reading)
            table = read_table(outcomes, **outcomes_reading)
        except CorrvizError as error:
            raise CorrvizError(_of_outcomes(error.args[0])) from None
        cases = find_cases(text, by=by, item=item, outcomes=known, outcomes_by=outcomes_by)
        table[cases.table.columns[-1]] = cases.table.iloc[:, -1]
        theirs = [Message("In the outcomes: ", _of_outcomes(it)) for it in facts_of(table).doubts]
        doubts = facts_of(text).doubts + theirs
    doubts = doubts + cases.doubts
    table = with_facts(table, replace(facts_of(table), headers=None, doubts=doubts))
    own = (events, reading) if outcomes is None else (outcomes, outcomes_reading)
    is_from_csv = facts_of(text).decisions["format"] == "csv"
    return Gathered(table, cases.key, doubts, *own, cases.rows, is_from_csv)


def _of_outcomes(message: str) -> str:
    """Let a message name the options for reading the outcomes."""
    if not isinstance(message, Message):
        return message
    return Message(
        *(
            Mention(f"outcomes_{it.option}", it.value)
            if isinstance(it, Mention)
            else _of_outcomes(it)
            for it in message.parts
        )
    )
