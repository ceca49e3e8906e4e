"""Rewriting a formula as the simplest type that says it.

Conditions are treated as unrelated: nothing here knows that ``age > 50`` implies ``age > 40``.
"""

from collections.abc import Collection, Sequence
from functools import partial

from corrviz.formula.conditions import Condition
from corrviz.formula.operators import OPERATORS, FormulaType
from corrviz.formula.tree import Formula, as_formula, join, unwrap

Rule = Condition | Formula
ALWAYS, NEVER = Formula("and"), Formula("or")
MAX_TABULATED = 14  # different conditions, whose truth table has 2**14 bits


def simplify(
    formula: Formula, *, negation: bool = True, types: Collection[FormulaType] = OPERATORS
) -> Formula:
    """Return the simplest formula found that is true on the same rows of any table.

    1 of n becomes an OR and n of n an AND; nested formulas of one type are flattened; repeated
    parts, and ANDs that a shorter AND covers, are dropped. A formula of up to `MAX_TABULATED`
    different conditions that only counts how many of them hold becomes a flat one.

    Parameters
    ----------
    formula
        Any formula.
    negation
        Whether conditions may be negated to that end, as in "none of (a, b)".
    types
        Unless ``"m_of_n"`` is among them, no other type is rewritten as one.

    Returns
    -------
    Formula
        Equal to `formula` if nothing is simpler.

    Examples
    --------
    >>> a, b, c = (Condition(name, "boolean", "in", (True,)) for name in "abc")
    >>> print(simplify(Formula("m_of_n", (a, b, c), (1, 3))))
    a OR b OR c
    >>> print(simplify((a & b) | (a & c) | (b & c)))
    at least 2 of (a, b, c)
    """
    if formula.is_flat and not formula.operator.count and formula.order < 2:
        return formula
    reduced = as_formula(formula.fold(_as_rule, partial(_reduce, negation=negation)))
    conditions = reduced.distinct_conditions
    if (reduced.is_flat and len(conditions) == reduced.order) or len(conditions) > MAX_TABULATED:
        return reduced
    flat = _flat_form(reduced, negation)
    if flat is None or (as_formula(flat).counts is not None and "m_of_n" not in types):
        return reduced
    return as_formula(flat)


def _as_rule(condition: Condition) -> Rule:
    return condition


def _reduce(formula: Formula, parts: list[Rule], negation: bool) -> Rule:
    """Simplify one level of the tree, whose parts have been simplified."""
    n_always = parts.count(ALWAYS)
    varying = [part for part in parts if part not in (ALWAYS, NEVER)]
    counts = [count for count in range(len(varying) + 1) if count + n_always in formula.accepted]
    simplest = _counting(varying, counts, negation)
    return Formula(formula.type, parts, formula.counts) if simplest is None else simplest


def _counting(parts: Sequence[Rule], counts: list[int], negation: bool) -> Rule | None:
    """Return the simplest rule that is true where the number of true parts is one of `counts`."""
    n = len(parts)
    if len(counts) in (0, n + 1):
        return ALWAYS if counts else NEVER
    spellings = [(parts, counts)]
    if negation:
        spellings.append(([~part for part in parts], [n - count for count in counts[::-1]]))
        if counts == list(range(0, n + 1, 2)):
            spellings.append(([~parts[0], *parts[1:]], list(range(1, n + 1, 2))))
    for signed, accepted in spellings:
        for type in ("or", "and", "xor"):
            if accepted == list(OPERATORS[type].accepted(n)):
                return _without_idle_parts(join(type, *signed))
    if counts[-1] - counts[0] + 1 == len(counts):
        return Formula("m_of_n", parts, (counts[0], counts[-1]))
    return None


def _without_idle_parts(formula: Formula) -> Rule:
    """Drop repeats from an OR or AND, and parts such as ``a AND b`` beside ``a`` in an OR."""
    type = "or" if formula.operator.part_type else formula.type
    if (dual := OPERATORS[type].dual) is None:
        return unwrap(formula)
    members: dict[frozenset[Rule], Rule] = {}
    for part in formula.parts:
        inner = part.parts if isinstance(part, Formula) and part.type == dual else [part]
        members.setdefault(frozenset(inner), part)
    needed = [part for own, part in members.items() if not any(other < own for other in members)]
    return needed[0] if len(needed) == 1 else join(type, *needed)


def _flat_form(formula: Formula, negation: bool) -> Rule | None:
    """Return a flat equivalent, if the formula only counts its conditions under some signs."""
    conditions = formula.distinct_conditions
    table = _TruthTable(conditions)
    truth = table.of(formula)
    signed: list[Condition] = []
    for condition in (it for it in conditions if table.depends_on(truth, it)):
        written = next(it for it in formula.conditions if it in (condition, ~condition))
        options = [condition, ~condition] if negation else [written]
        fitting = [it for it in options if not signed or table.swaps(truth, signed[0], it)]
        if not fitting:
            return None
        signed.append(fitting[0])
    counts = [count for count, rows in enumerate(table.by_count(signed)) if rows & truth]
    return _counting(signed, counts, negation)


class _TruthTable:
    """Every way to answer some conditions, each way being one bit of a Python integer."""

    def __init__(self, conditions: Sequence[Condition]) -> None:
        self.all = (1 << 2 ** len(conditions)) - 1
        self._step = {condition: 2**place for place, condition in enumerate(conditions)}

    def of(self, formula: Formula) -> int:
        def branch(node: Formula, parts: list[int]) -> int:
            return sum(self._tally(parts)[count] for count in node.accepted)

        return formula.fold(self._rows, branch)

    def by_count(self, conditions: Sequence[Condition]) -> list[int]:
        """Return the rows where none of the conditions holds, where one does, and so on."""
        return self._tally(list(map(self._rows, conditions)))

    def depends_on(self, truth: int, condition: Condition) -> bool:
        return self._given(truth, condition) != self._given(truth, ~condition)

    def swaps(self, truth: int, a: Condition, b: Condition) -> bool:
        """Return whether it makes no difference which of two conditions is the true one."""
        return self._given(self._given(truth, a), ~b) == self._given(self._given(truth, ~a), b)

    def _rows(self, condition: Condition) -> int:
        step = self._step[~condition if condition.negated else condition]
        false = self.all // ((1 << step) + 1)  # `step` ones, `step` zeros, and so on
        return false if condition.negated else false << step

    def _given(self, truth: int, condition: Condition) -> int:
        """Return the truth table with the condition held true."""
        step, kept = self._step[~condition if condition.negated else condition], truth
        kept &= self._rows(condition)
        return kept | (kept << step if condition.negated else kept >> step)

    def _tally(self, parts: list[int]) -> list[int]:
        exactly = [self.all]
        for part in parts:
            exactly = [
                (same & ~part) | (fewer & part)
                for same, fewer in zip([*exactly, 0], [0, *exactly], strict=True)
            ]
        return exactly
