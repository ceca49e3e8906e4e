"""A formula together with the rows on which each of its conditions holds, and how to spell it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from corrviz.bits import Mask, Words, pack, unpack
from corrviz.encoding import Encoded
from corrviz.formula import Condition, Formula
from corrviz.options.search import Options
from corrviz.search.task import Subset


@dataclass(frozen=True, eq=False)
class Draft:
    """``parts[i]`` is the packed truth of ``formula.conditions[i]``, its NOT included.

    A NOT also sets the padding bits, which unpacking ignores.
    """

    formula: Formula
    parts: Words
    n_rows: int

    @classmethod
    def of(cls, subset: Subset, encoded: Encoded) -> "Draft":
        """Return the draft of a subset that a search found."""
        parts = encoded.bits[list(subset.members)]
        parts[np.flatnonzero(subset.negated)] ^= ~np.uint64(0)
        return cls(formula_of(subset, encoded), parts, encoded.n_rows)

    @cached_property
    def truth(self) -> Mask:
        """The rows on which the formula is true."""
        operator = {"or": np.bitwise_or, "and": np.bitwise_and, "xor": np.bitwise_xor}
        return unpack(operator[self.formula.type].reduce(self.parts, axis=0), self.n_rows)

    def part(self, position: int) -> Mask:
        """Return the rows on which one condition holds."""
        return unpack(self.parts[position], self.n_rows)

    def without(self, position: int) -> "Draft":
        """Drop a condition."""
        conditions = self.formula.conditions
        formula = Formula(self.formula.type, conditions[:position] + conditions[position + 1 :])
        return Draft(formula, np.delete(self.parts, position, axis=0), self.n_rows)

    def swapped(self, position: int, condition: Condition, truth: Mask) -> "Draft":
        """Replace a condition."""
        conditions, parts = list(self.formula.conditions), self.parts.copy()
        conditions[position], parts[position] = condition, pack(truth)
        return Draft(Formula(self.formula.type, tuple(conditions)), parts, self.n_rows)


def formula_of(subset: Subset, encoded: Encoded) -> Formula:
    """Put conditions in place of a subset's numbers."""
    members = (encoded.conditions[member] for member in subset.members)
    pairs = zip(members, subset.negated, strict=True)
    return Formula(subset.type, tuple(~member if flip else member for member, flip in pairs))


def spell(
    formula: Formula, score: float, encoded: Encoded, options: Options
) -> tuple[Formula, bool] | None:
    """Choose between a formula and its complement; None if the options allow neither.

    The one with the fewest NOTs wins, then the one with a positive score. Only NOTs that a reader
    sees count: ``age <= 40`` and ``sex = female`` have none. Returns whether it is the complement.
    """
    type, conditions = formula.type, formula.conditions
    if formula.order < 2 and options.engine != "paper":
        type = options.types[0]
    spellings = [(type, conditions, False)]
    if options.negates and conditions:
        if type != "xor" and formula.order > 1:
            spellings.append(
                ("or" if type == "and" else "and", tuple(~c for c in conditions), True)
            )
        else:
            # Two NOTs cancel, so an XOR needs one at most: best where it does not show.
            odd = sum(condition.negated for condition in conditions) % 2 == 1
            plain = tuple(~c if c.negated else c for c in conditions)
            at = min(reversed(range(len(plain))), key=lambda i: _shows_not(~plain[i], encoded))
            flipped = (*plain[:at], ~plain[at], *plain[at + 1 :])
            spellings = [(type, plain, odd), (type, flipped, not odd)]
    allowed = []
    for type, conditions, complement in spellings:
        signed = -score if complement else score
        wanted = {"both": True, "positive": signed > 0, "negative": signed < 0}[options.direction]
        if wanted and type in options.types:
            nots = sum(_shows_not(condition, encoded) for condition in conditions)
            allowed.append((nots, signed < 0, complement, type, conditions))
    if not allowed:
        return None
    *_, complement, type, conditions = min(allowed)
    shown = tuple((encoded.opposite(c) or c) if c.negated else c for c in conditions)
    return Formula(type, shown), complement


def _shows_not(condition: Condition, encoded: Encoded) -> bool:
    is_cut = condition.test in (">", "<=") and not condition.blanks
    return condition.negated and not is_cut and encoded.opposite(condition) is None
