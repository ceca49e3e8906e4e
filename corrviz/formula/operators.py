"""The function types: one record for each, which holds all that the other layers ask of it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from operator import and_, or_, xor
from typing import Any

from corrviz.errors import CorrvizError, suggest

FormulaType = str  # a key of OPERATORS


@dataclass(frozen=True)
class Operator:
    """One way to combine the parts of a formula.

    Attributes
    ----------
    word
        What a reader sees between the parts.
    accepts
        Given the number of parts, the counts of true parts at which the formula is true. This
        defines the type: evaluation and the exports fall back on it where `join` is None.
    meaning, meaning_of_two
        When the formula is true, in words; the first has a place for "these 3 conditions".
    join, symbol
        The bitwise operation that combines two parts, and its sign in Python.
    dual
        The type that gives the complement when every part is negated (De Morgan).
    is_parity
        Whether negating any one part gives the complement.
    """

    word: str
    accepts: Callable[[int], range]
    meaning: str
    meaning_of_two: str
    join: Callable[[Any, Any], Any] | None = None
    symbol: str = ""
    dual: FormulaType | None = None
    is_parity: bool = False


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
}

TYPES: tuple[FormulaType, ...] = ("or", "and", "xor")  # Drake & Ventura's three, the default


def operator_of(type: object) -> Operator:
    """Return the record of a function type, which must be a known one."""
    if not isinstance(type, str) or type not in OPERATORS:
        raise CorrvizError(f"There is no function type {type!r}. {suggest(type, OPERATORS)}")
    return OPERATORS[type]


def count_variants(types: Iterable[FormulaType], negation: bool, order: int) -> int:
    """Return how many formulas one set of `order` conditions makes.

    With negation a formula and its complement count once. So a type adds nothing to its dual,
    and all the ways to negate the conditions of a parity are one.

    >>> count_variants(TYPES, True, 3), count_variants(TYPES, False, 3)
    (9, 3)
    """
    if order < 2 or not negation:
        return 1 if order < 2 else len(set(types))
    families = {min(type, operator_of(type).dual or type) for type in types}
    return sum(1 if operator_of(type).is_parity else 2**order for type in families)
