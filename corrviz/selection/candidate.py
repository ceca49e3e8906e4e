"""A formula together with the rows on which each of its conditions holds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from corrviz.bits import Mask, Words, pack, truth_of, unpack
from corrviz.encoding import Encoded
from corrviz.formula import Condition, Formula
from corrviz.search.task import Subset


@dataclass(frozen=True, eq=False)
class Candidate:
    """``bits[i]`` is the packed truth of ``formula.conditions[i]``, its NOT included.

    A NOT also sets the padding bits, which unpacking ignores.
    """

    formula: Formula
    bits: Words
    n_rows: int

    @classmethod
    def of(cls, subset: Subset, encoded: Encoded) -> "Candidate":
        """Return the candidate for a subset that a search found."""
        bits = encoded.bits[list(subset.members)]
        bits[np.flatnonzero(subset.negated)] ^= ~np.uint64(0)
        return cls(formula_of(subset, encoded), bits, encoded.n_rows)

    @cached_property
    def truth(self) -> Mask:
        """The rows on which the formula is true."""
        return unpack(truth_of(self.formula, self.bits), self.n_rows)

    def holds(self, position: int) -> Mask:
        """Return the rows on which one condition holds."""
        return unpack(self.bits[position], self.n_rows)

    def given(self, position: int, answer: bool) -> Mask:
        """Return where the formula would be true if one condition had this answer on every row."""
        bits = self.bits.copy()
        bits[position] = ~np.uint64(0) * answer
        return unpack(truth_of(self.formula, bits), self.n_rows)

    def decided_by(self, position: int) -> Mask:
        """Return the rows on which the formula's answer turns on one condition."""
        return self.given(position, True) != self.given(position, False)

    def without(self, position: int) -> "Candidate":
        """Drop a condition."""
        conditions: list[Condition | None] = [*self.formula.conditions]
        conditions[position] = None
        bits = np.delete(self.bits, position, axis=0)
        return Candidate(with_conditions(self.formula, conditions), bits, self.n_rows)

    def swapped(self, position: int, condition: Condition, truth: Mask) -> "Candidate":
        """Replace a condition."""
        conditions, bits = list(self.formula.conditions), self.bits.copy()
        conditions[position], bits[position] = condition, pack(truth)
        return Candidate(with_conditions(self.formula, conditions), bits, self.n_rows)


def formula_of(subset: Subset, encoded: Encoded) -> Formula:
    """Put conditions in place of a subset's numbers."""
    members = (encoded.conditions[member] for member in subset.members)
    pairs = zip(members, subset.negated, strict=True)
    return Formula(subset.type, tuple(~member if flip else member for member, flip in pairs))


def with_conditions(formula: Formula, conditions: Sequence[Condition | None]) -> Formula:
    """Return the same tree over other conditions; None leaves one out."""
    remaining = iter(conditions)
    rebuilt: Formula | Condition | None = formula.fold(
        lambda _: next(remaining),
        lambda node, parts: replace(node, parts=tuple(p for p in parts if p is not None)),
    )
    assert isinstance(rebuilt, Formula)
    return rebuilt
