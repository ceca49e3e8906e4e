"""A finding part by part, as tables and sentences."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from corrviz.record import Analysis, Breakdown, Finding, Part
from corrviz.record.breakdown import is_union
from corrviz.views import wording
from corrviz.views.table import Column, Entry

MOST_STAND_INS = 3  # named in a table; the rest are counted
LONG_OR = 3  # parts; a shorter OR is told in full by its truth table


@dataclass(frozen=True, repr=False)
class Coverage:
    """A finding part by part, on the rows that were searched. `coverage` makes one.

    Attributes
    ----------
    parts : tuple of Part
        In order of size. Each has its ``rule``; its ``rows`` and their ``rate``; the
        ``only_rows`` that meet no other part and their ``only_rate``; and its ``stand_ins``, each
        with a ``condition``, its ``rows``, the ``shared_rows`` and a ``similarity``.
    """

    parts: tuple[Part, ...]

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each part, with its rule and its stand-ins as text."""
        rows = [
            (str(part.rule), *part[1:-1], [str(other.condition) for other in part.stand_ins])
            for part in self.parts
        ]
        return pd.DataFrame(rows, columns=list(Part._fields))

    def __repr__(self) -> str:
        table = self.to_frame().assign(stand_ins=list(map(_stand_ins, self.parts)))
        return table.to_string(index=False, float_format="{:.4g}".format)


def coverage(found: Analysis, table: Any = None, name: str | None = None) -> Coverage:
    """Return what each part of a finding covers, and the conditions that could stand in for it.

    The parts are an OR's conditions, with a set such as ``codes has any of {A, B}`` taken item by
    item, or the ANDs of an OR of ANDs. Any other formula's parts are measured in the same way.

    A stand-in is another of the search's conditions that selects nearly the same rows, such as a
    neighbouring gene. The closer the two, the less the data can tell which of them matters.

    Parameters
    ----------
    found : Discovery
        The result of `corrviz.discover` or `corrviz.assess`.
    table : DataFrame, optional
        The table that was searched. By default, ``found.table``.
    name : str, optional
        The finding's name, such as ``"feature_2"``. By default, the first finding.

    Returns
    -------
    Coverage
        Print it, or call ``to_frame()``.

    Examples
    --------
    >>> import corrviz
    >>> table = pd.DataFrame({"a": [1, 1, 0, 0, 0] * 20, "b": [0, 1, 1, 0, 0] * 20})
    >>> table["y"] = table["a"] | table["b"]
    >>> coverage(corrviz.discover(table, "y")).to_frame()[["rule", "rows", "only_rows"]]
      rule  rows  only_rows
    0    a    40         20
    1    b    40         20
    """
    return Coverage(found.explain(name, table)[1].parts)


def reads_by_part(finding: Finding, breakdown: Breakdown) -> bool:
    """Tell whether a finding is an OR that is best read part by part, with the rate of each."""
    is_long = len(breakdown.parts) >= LONG_OR or not finding.formula.is_flat
    return is_union(finding.formula) and is_long and finding.subject.rates_matter


def parts_table(finding: Finding, breakdown: Breakdown) -> dict[str, Column]:
    """Return the columns of a table with a row for each part of an OR."""
    positive, parts = finding.positive, breakdown.parts
    measure = "Mean" if positive is None else "Rate"
    entries = {
        "Part": [Entry(str(part.rule)) for part in parts],
        "Rows": [Entry.of_count(part.rows) for part in parts],
        measure: [Entry(wording.rate(part.rate, positive)) for part in parts],
        "Only this": [Entry.of_count(part.only_rows) for part in parts],
        f"{measure} there": [Entry(wording.rate(part.only_rate, positive)) for part in parts],
        "Stand-ins": [Entry(_stand_ins(part)) for part in parts],
    }
    return {
        heading: Column(heading, cells, heading in ("Part", "Stand-ins"))
        for heading, cells in entries.items()
        if any(cell.text for cell in cells)
    }


def parts_legend(breakdown: Breakdown) -> str:
    """Say what the columns of `parts_table` are."""
    said = "“Only this” counts the rows that no other part covers."
    if any(part.stand_ins for part in breakdown.parts):
        said += (
            " A stand-in selects nearly the same rows. The larger the overlap, the less the data "
            "can tell which of the two matters."
        )
    return said


def stand_in_sentences(finding: Finding, breakdown: Breakdown) -> list[str]:
    """Name the stand-ins of a finding that gets no `parts_table`."""
    return [
        f"Much the same rows as “{part.rule}” also meet: {_stand_ins(part)}."
        for part in breakdown.parts
        if part.stand_ins and not reads_by_part(finding, breakdown)
    ]


def _stand_ins(part: Part) -> str:
    closest = part.stand_ins[:MOST_STAND_INS]
    named = [f"{other.condition} ({other.similarity:.0%} overlap)" for other in closest]
    more = len(part.stand_ins) - len(named)
    return "; ".join(named) + (f"; and {more:,} more" if more else "")
