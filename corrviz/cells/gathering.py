"""How a log of events was gathered into cases, which features remember to do it again."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

import pandas as pd

from corrviz.cells.facts import facts_of
from corrviz.cells.items import holds_lists
from corrviz.cells.text import distinct

COUNT, RECENCY = "n_events", "days_since_last"


def of_same_events(name: str, names: Collection[str]) -> list[str]:
    """Return a column of tags with its other windows. Names tell, as a CSV file keeps no more."""
    windows = re.compile(re.escape(re.sub(r"_\d+d$", "", name)) + r"(_\d+d)?")
    return [it for it in names if it == name or windows.fullmatch(it)]


@dataclass(frozen=True)
class Gathering:
    """The options of `corrviz.gather`, with the columns' names as the tables spelt them."""

    by: str
    item: str
    time: str | None = None
    before: str | None = None
    windows: tuple[int, ...] = ()
    outcomes_by: str | None = None

    @classmethod
    def of(cls, data: pd.DataFrame | pd.Series) -> "Gathering | None":
        """Return how a table, or the one that a column is from, was gathered."""
        fields = facts_of(data).gathering
        return replace(cls(**fields), windows=tuple(fields["windows"])) if fields else None

    @property
    def tag_columns(self) -> list[str]:
        """The names of the columns of tags: of all events, then of each window."""
        return [self.item, *(f"{self.item}_{days}d" for days in self.windows)]

    @property
    def columns(self) -> list[str]:
        """The names of all the columns that are added to the cases."""
        return [*self.tag_columns, *((COUNT, RECENCY) if self.time else ())]

    def is_log(self, table: pd.DataFrame) -> bool:
        """Return whether a table has a row per event, like the one that was gathered."""
        columns = {str(name).casefold(): at for at, name in enumerate(table.columns)}
        places = [columns.get(name.casefold()) for name in (self.by, self.item)]
        if None in places or (self.time and COUNT in columns):
            return False
        if self.time:
            return self.time.casefold() in columns
        ids, items = (table.iloc[:, at] for at in places)
        if holds_lists(items) or any(set(text) & set(";|[") for text in distinct(items).texts):
            return False
        # Outcomes may repeat an id, but then with the same tags.
        pairs = pd.DataFrame({"id": distinct(ids).codes, "item": distinct(items).codes})
        return bool(pairs[pairs["id"] >= 0].drop_duplicates()["id"].duplicated().any())
