"""What is known of the file that a table came from, and the one place where `attrs` holds it."""

import weakref
from dataclasses import dataclass, field
from typing import Any

import pandas as pd


@dataclass(frozen=True)
class FileFacts:
    """All are empty for a table that came from no file.

    Attributes
    ----------
    decisions
        How the file was read: its format, separator, header line and so on.
    doubts
        A sentence for each thing that could be read another way.
    headers
        The columns' names as they were typed.
    sheets
        The names of a workbook's sheets.
    spellings
        For each column, the style in which its numbers or dates were read.
    gathering
        If the table was gathered from events, the fields of `corrviz.cells.gathering.Gathering`.
    """

    decisions: dict[str, Any] = field(default_factory=dict)
    doubts: list[str] = field(default_factory=list)
    headers: list[Any] | None = None
    sheets: list[str] = field(default_factory=list)
    spellings: dict[Any, dict[str, Any]] = field(default_factory=dict)
    gathering: dict[str, Any] | None = None


_of_lazy: dict[int, FileFacts] = {}  # by the id of a lazy table, which has no `attrs`


class _Shared(dict[str, Any]):
    """A dict that copies share, since pandas deep-copies `attrs` each time a column is taken."""

    def __deepcopy__(self, memo: object) -> "_Shared":
        return self


def facts_of(data: Any) -> FileFacts:
    """Return the facts that a user's table, lazy or not, or one of its columns, carries."""
    if not isinstance(data, pd.DataFrame | pd.Series):
        return _of_lazy.get(id(data)) or FileFacts()
    carried = data.attrs.get("corrviz", {})
    return FileFacts(
        **{name: carried[name] for name in FileFacts.__match_args__ if name in carried}
    )


def with_facts(table: pd.DataFrame, facts: FileFacts) -> pd.DataFrame:
    """Return the table, sharing its cells, with these facts as its only `attrs`."""
    table = table.copy(deep=False)
    table.attrs = {"corrviz": _Shared(vars(facts))}
    return table


def keep_facts(lazy: Any, facts: FileFacts) -> Any:
    """Return a lazy table, for which `facts_of` gives these facts as long as it lives."""
    _of_lazy[id(lazy)] = facts
    weakref.finalize(lazy, _of_lazy.pop, id(lazy))
    return lazy
