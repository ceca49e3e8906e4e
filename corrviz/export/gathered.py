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
from corrviz.options import ReadOptions
from corrviz.tables.events import find_cases, find_column, gathering_of
from corrviz.tables.read import read_table


@dataclass(frozen=True)
class Gathered:
    """The cases of a file of events.

    Attributes
    ----------
    table
        A row for each case, typed for a search. It ends with the columns `added`.
    key, added
        The column of ids, and those made from the events.
    doubts
        Those about reading the files, and about joining them.
    """

    table: pd.DataFrame
    key: str
    added: list[str]
    doubts: list[str]
    _source: FilePath | bytes
    _reading: Mapping[str, Any]
    _rows: dict[Any, Ints] | None
    _is_from_csv: bool

    def with_columns(self, new_columns: pd.DataFrame | None, *, format: FileFormat) -> bytes:
        """Return a file of the cases' own cells, their tags, and then `new_columns`."""
        added = self.table[self.added].convert_dtypes()  # 9 days, and not 9.0
        if new_columns is not None:
            added = pd.concat([added, new_columns.set_axis(added.index)], axis=1)
        return with_columns(
            self._source,
            added,
            format=format,
            rows=self._rows,
            as_typed=self.added if self._is_from_csv else [],
            gathering=facts_of(self.table).gathering,
            **self._reading,
        )


def gather_files(
    events: FilePath | bytes,
    *,
    reading: Mapping[str, Any] | None = None,
    outcomes: FilePath | bytes | None = None,
    outcomes_reading: Mapping[str, Any] | None = None,
    **options: Any,
) -> Gathered:
    """Do as `corrviz.gather` does, with its `options`, on two files or two sheets of a workbook.

    `reading` and `outcomes_reading` are their options for `corrviz.read_table`. Messages name those
    of the outcomes as ``outcomes_sheet``, ``outcomes_header`` and so on.
    """
    how, reading = gathering_of(**options), reading or {}
    log, _ = _read(events, reading, {"by": how.by, "item": how.item}, "events")
    if outcomes is None:
        cases = find_cases(log, how)
        table, doubts, own = cases.table, list[str](), (events, reading)
    else:
        own = outcomes, {"dayfirst": reading.get("dayfirst"), **(outcomes_reading or {})}
        try:
            known, typed = _read(*own, {"outcomes_by": how.outcomes_by or how.by}, "outcomes")
        except CorrvizError as error:
            raise CorrvizError(_of_outcomes(error.args[0])) from None
        cases = find_cases(log, how, known)
        table = cases.table.assign(**{cases.key: typed[cases.key]})
        doubts = [Message("In the outcomes: ", _of_outcomes(it)) for it in facts_of(known).doubts]
    doubts = [*facts_of(log).doubts, *doubts, *cases.doubts]
    table = with_facts(table, replace(facts_of(cases.table), doubts=doubts))
    is_from_csv = facts_of(log).decisions["format"] == "csv"
    return Gathered(table, cases.key, cases.how.columns, doubts, *own, cases.rows, is_from_csv)


def _read(
    source: FilePath | bytes, reading: Mapping[str, Any], codes: Mapping[str, str], what: str
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return a table with its ids and codes as typed, since 2.5 and 2.50 differ; and without."""
    typed, text = read_table(source, **reading), read_table(source, as_text=True, **reading)
    names = [find_column(text, name, option, what) for option, name in codes.items()]
    return typed.assign(**{name: text[name] for name in names}), typed


def _of_outcomes(message: Any) -> Any:
    """Let a message name the options for reading the outcomes."""
    if not isinstance(message, Message):
        return message
    return Message(
        *(
            Mention(f"outcomes_{it.option}", it.value)
            if isinstance(it, Mention) and it.option in ReadOptions.declared()
            else _of_outcomes(it)
            for it in message.parts
        )
    )
