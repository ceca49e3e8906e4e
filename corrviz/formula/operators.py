"""The function types: one record for each, which holds all that the other layers ask of it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from operator import and_, or_, xor
from typing import Any

from corrviz.errors import CorrvizError, suggest
from corrviz.formula.variants import count_checklists, count_groupings

FormulaType = str  # a key of OPERATORS
Counts = tuple[int, int]  # the fewest and the most parts that may be true


@dataclass(frozen=True)
class Operator:
    """One way to combine the parts of a formula.

    Attributes
    ----------
    word
        The type's name for a reader, who also sees it between the parts unless there is a `joint`.
    accepts
        Given the number of parts, the counts of true parts at which the formula is true. This
        defines the type: evaluation and the exports fall back on it where `join` is None.
        None if each formula has `counts` of its own.
    meaning, meaning_of_two
        When the formula is true, in words; the first has a place for "these 3 conditions".
    join, symbol
        The bitwise operation that combines two parts, and its sign in Python.
    dual
        The type that gives the complement when every part is negated (De Morgan).
    is_parity
        Whether negating any one part gives the complement.
    joint
        What a reader sees between the parts, if not `word`.
    part_type
        The only type of formula that may be a part beside single conditions, if there is a limit.
    count
        The type's share of `count_variants`, if it has more to choose than its conditions' signs.
    """

    word: str
    accepts: Callable[[int], range] | None
    meaning: str
    meaning_of_two: str
    join: Callable[[Any, Any], Any] | None = None
    symbol: str = ""
    dual: FormulaType | None = None
    is_parity: bool = False
    joint: str = ""
    part_type: FormulaType | None = None
    count: Callable[[int, bool, int], int] | None = None

    def accepted(self, n_parts: int, counts: Counts | None = None) -> range:
        """Return the counts of true parts at which a formula of this type is true."""
        if self.accepts and counts is None:
            return self.accepts(n_parts)
        if self.accepts or counts is None:
            takes = "takes no" if self.accepts else "needs"
            raise CorrvizError(f"A formula of the type {self.word} {takes} counts=(low, high).")
        low, high = counts
        if not 0 <= low <= high <= n_parts:
            raise CorrvizError(
                f"Of {n_parts} parts, between {low} and {high} cannot be asked to hold. "
                f"Give counts from 0 to {n_parts}, the smaller first."
            )
        return range(low, high + 1)


OPERATORS: dict[FormulaType, Operator] = {
    "or": Operator(
        word="OR",
        accepts=lambda n: range(1, n + 1),
        meaning="at least one of {} holds",
        meaning_of_two="either condition holds, or both",
        join=or_,
        symbol="|",
        dual="and",
    ),
    "and": Operator(
        word="AND",
        accepts=lambda n: range(n, n + 1),
        meaning="all of {} hold",
        meaning_of_two="both conditions hold",
        join=and_,
        symbol="&",
        dual="or",
    ),
    "xor": Operator(
        word="XOR",
        accepts=lambda n: range(1, n + 1, 2),
        meaning="an odd number of {} hold: changing any one flips the answer",
        meaning_of_two="one condition holds but not the other",
        join=xor,
        symbol="^",
        is_parity=True,
    ),
    "m_of_n": Operator(
        word="m of n",
        accepts=None,
        meaning="{} hold",  # the formula puts "at least 3 of" in front
        meaning_of_two="",
        count=count_checklists,
    ),
    "or_of_ands": Operator(
        word="OR of ANDs",
        accepts=lambda n: range(1, n + 1),
        meaning="at least one of {} holds",
        meaning_of_two="either condition holds, or both",
        join=or_,
        symbol="|",
        joint="OR",
        part_type="and",
        count=count_groupings,
    ),
}

TYPES: tuple[FormulaType, ...] = ("or", "and", "xor")  # Drake & Ventura's three, the default


def operator_of(type: object) -> Operator:
    """Return the record of a function type, which must be a known one."""
    if not isinstance(type, str) or type not in OPERATORS:
        raise CorrvizError(f"There is no function type {type!r}. {suggest(type, OPERATORS)}")
    return OPERATORS[type]


def count_variants(
    types: Iterable[FormulaType], negation: bool, order: int, repeats: int = 0
) -> int:
    """Return how many formulas one set of `order` different conditions makes.

    With negation a formula and its complement count once. So a type adds nothing to its dual,
    and all the ways to negate the conditions of a parity are one. A checklist or an OR of ANDs
    that another type can also say counts under both, so with those this is an upper bound.

    Only in an OR of ANDs can a condition appear again, and `repeats` says how often that happens
    in all. To correct a p-value, use `Formula.variants`, which covers every number of repeats.

    >>> count_variants(TYPES, True, 3), count_variants(TYPES, False, 3)
    (9, 3)
    """
    if order < 2 and not repeats:
        return 1
    operators = {type: operator_of(type) for type in types}
    rules = sum(it.count(order, negation, repeats) for it in operators.values() if it.count)
    plain = {type: it for type, it in operators.items() if not (it.count or repeats)}
    if not negation:
        return rules + len(plain)
    families = {min(type, it.dual or type) for type, it in plain.items()}
    return rules + sum(1 if operator_of(type).is_parity else 2**order for type in families)
