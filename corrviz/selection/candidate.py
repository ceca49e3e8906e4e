"""A formula together with the rows on which each of its conditions holds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count, islice

import numpy as np

from corrviz.bits import Mask, Words, pack, truth_of, unpack
from corrviz.encoding import Encoded
from corrviz.formula import TYPES, Condition, Formula, FormulaType
from corrviz.formula.simplest import simplify
from corrviz.formula.tree import unwrap
from corrviz.search.task import Subset

_ALL = ~np.uint64(0)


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
        bits = encoded.packed(subset.members)
        for row, is_negated in zip(bits, subset.negated, strict=True):
            if is_negated:
                np.invert(row, out=row)
        return cls(formula_of(subset, encoded), bits, encoded.n_rows)

    @classmethod
    def single(cls, index: int, encoded: Encoded, negated: bool = False) -> "Candidate":
        """Return the candidate of one of the encoding's conditions."""
        return cls.of(Subset("and", (index,), (negated,), 0.0), encoded)

    @classmethod
    def read(cls, rule: Formula | Condition, encoded: Encoded) -> "Candidate":
        """Return the candidate of any rule on the encoding's columns."""
        formula = rule if isinstance(rule, Formula) else Formula("and", (rule,))
        truths = np.array([encoded.holds(condition) for condition in formula.conditions])
        return cls(formula, pack(truths), encoded.n_rows)

    @cached_property
    def packed(self) -> Words:
        """The packed rows on which the formula is true."""
        return truth_of(self.formula, self.bits)

    @cached_property
    def truth(self) -> Mask:
        """The rows on which the formula is true."""
        return unpack(self.packed, self.n_rows)

    def holds(self, position: int) -> Mask:
        """Return the rows on which one condition holds."""
        return unpack(self.bits[position], self.n_rows)

    def given(self, position: int, answer: bool) -> Words:
        """Return `packed` as it would be if one condition had this answer on every row."""
        bits = self.bits.copy()
        bits[position] = _ALL if answer else 0
        return truth_of(self.formula, bits)

    def decided_by(self, position: int) -> Mask:
        """Return the rows on which the formula's answer turns on one condition."""
        return unpack(self.given(position, True) ^ self.given(position, False), self.n_rows)

    def without(self, *positions: int) -> "Candidate":
        """Drop conditions. A checklist goes on asking for as many, if it has that many left."""
        kept = [None if at in positions else c for at, c in enumerate(self.formula.conditions)]
        bits = self.bits[[at for at in range(len(kept)) if at not in positions]]
        return Candidate(with_conditions(self.formula, kept), bits, self.n_rows)

    def shortened(self, position: int) -> Iterator["Candidate"]:
        """Yield each way to do without a condition, as the simplest type that says it."""
        shorter = self.without(position)
        if self.formula.type in TYPES:
            yield shorter
            return
        yield shorter.simplified()
        if counts := self.formula.counts:
            fewer = replace(shorter.formula, counts=(max(counts[0] - 1, 0), max(counts[1] - 1, 0)))
            yield replace(shorter, formula=fewer).simplified()
        for group in self._siblings()[:-1]:
            if position in group and len(group) < len(self.bits):
                yield self.without(*group).simplified()

    def simplified(self) -> "Candidate":
        """Return the candidate as the simplest type that says it."""
        formula = simplify(self.formula, negation=False, types=[self.formula.type])
        if formula.order == 1 and formula.counts:  # "none of one": its opposite splits rows alike
            formula = Formula("or", formula.parts)
        bits = dict(zip(self.formula.conditions, self.bits, strict=True))
        rows = [bits[c] if c in bits else ~bits[~c] for c in formula.conditions]
        return Candidate(formula, np.array(rows) if rows else self.bits[:0], self.n_rows)

    def joined(self, type: FormulaType, other: "Candidate") -> "Candidate":
        """Return one flat formula of the conditions of both."""
        formula = Formula(type, self.formula.conditions + other.formula.conditions)
        return Candidate(formula, np.concatenate([self.bits, other.bits]), self.n_rows)

    def on_one_column(self) -> Iterator[list[int]]:
        """Yield the positions of two or more conditions on a column that one AND or OR joins."""
        conditions, operator = self.formula.conditions, self.formula.operator
        for group in self._siblings() if operator.join and not operator.is_parity else ():
            by_column: dict[str, list[int]] = {}
            for position in group:
                by_column.setdefault(conditions[position].column, []).append(position)
            yield from (positions for positions in by_column.values() if len(positions) > 1)

    def _siblings(self) -> list[list[int]]:
        """Return the positions of each part's own conditions, and last the whole formula's."""
        positions, groups = count(), []

        def note(_: Formula, parts: list[list[int]]) -> list[int]:
            groups.append([position for part in parts for position in part])
            return []

        self.formula.fold(lambda _: [next(positions)], note)
        return groups

    def swapped(self, position: int, condition: Condition, truth: Mask) -> "Candidate":
        """Replace a condition."""
        conditions, bits = list(self.formula.conditions), self.bits.copy()
        conditions[position], bits[position] = condition, pack(truth)
        return Candidate(with_conditions(self.formula, conditions), bits, self.n_rows)


def is_xor(formula: Formula) -> bool:
    """Tell whether a formula is a parity of two or more conditions."""
    return formula.operator.is_parity and formula.order > 1


def formula_of(subset: Subset, encoded: Encoded) -> Formula:
    """Put conditions in place of a subset's numbers."""
    members = (encoded.conditions[member] for member in subset.members)
    pairs = zip(members, subset.negated, strict=True)
    conditions = (~member if flip else member for member, flip in pairs)
    if subset.groups:
        ands = (Formula("and", islice(conditions, size)) for size in subset.groups)
        return Formula(subset.type, map(unwrap, ands))
    return Formula(subset.type, conditions, subset.counts)


def with_conditions(formula: Formula, conditions: Sequence[Condition | None]) -> Formula:
    """Return the same tree over other conditions. None leaves one out, and any part left empty."""
    remaining = iter(conditions)

    def rebuild(node: Formula, parts: list[Condition | Formula | None]) -> Formula | None:
        kept = [part for part in parts if part is not None]
        counts = node.counts and (min(node.counts[0], len(kept)), min(node.counts[1], len(kept)))
        return Formula(node.type, kept, counts) if kept or node is formula else None

    rebuilt = formula.fold(lambda _: next(remaining), rebuild)
    assert isinstance(rebuilt, Formula)
    return rebuilt
