"""What a table's rows stand for: how much each weighs, and which of them are independent."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from corrviz.bits import Floats, Ints


@dataclass(frozen=True, eq=False)
class Units:
    """The independent units behind some rows: their groups, or else each copy of each row.

    Attributes
    ----------
    weight
        Of each row, all its copies together.
    counts
        How many copies each row stands for; None for one.
    groups
        Each row's group, numbered from 0 without gaps; None if all rows are independent.
    are_totals
        Whether the rows are a few totals of many events each, which weigh as their exposure.
    """

    weight: Floats
    counts: Floats | None = None
    groups: Ints | None = None
    are_totals: bool = False

    @property
    def copies(self) -> Floats | None:
        """How many units each entry of `each` stands for; None for one."""
        return self.counts if self.groups is None else None

    @cached_property
    def size(self) -> float:
        """The number of units."""
        if self.groups is not None:
            return float(self.groups.max(initial=-1) + 1)
        return float(len(self.weight) if self.counts is None else self.counts.sum())

    def each(self, by_row: Floats) -> Floats:
        """Turn an amount for each row into one for each unit."""
        if self.groups is not None:
            return np.asarray(np.bincount(self.groups, by_row), float)
        return by_row if self.counts is None else by_row / self.counts

    def total(self, by_unit: Floats) -> float:
        """Add up an amount over the units."""
        return float(by_unit.sum() if self.copies is None else by_unit @ self.copies)

    def squares(self, by_unit: Floats) -> float:
        """Add up the squares of an amount over the units."""
        return float(by_unit @ (by_unit if self.copies is None else by_unit * self.copies))

    def take(self, rows: Ints) -> "Units":
        """Return the units behind some of the rows."""
        return Units(
            self.weight[rows],
            None if self.counts is None else self.counts[rows],
            None if self.groups is None else renumber(self.groups[rows]),
            self.are_totals,
        )


def renumber(codes: Ints) -> Ints:
    """Close the gaps in some numbers from 0, keeping their order."""
    return (np.cumsum(np.bincount(codes) > 0) - 1)[codes]


def cross(first: Ints, second: Ints) -> Ints:
    """Number the pairs that occur."""
    return np.unique(first * (int(second.max()) + 1) + second, return_inverse=True)[1]
