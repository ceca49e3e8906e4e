"""A formula as a tree of conditions, and the one fold by which it is rendered and evaluated."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from operator import index

from corrviz.errors import CorrvizError
from corrviz.formula.conditions import Condition, Result, Value
from corrviz.formula.connectives import Connectives
from corrviz.formula.operators import (
    TYPES,
    Counts,
    FormulaType,
    Operator,
    count_variants,
    operator_of,
)
from corrviz.limits import MAX_DEPTH


@dataclass(frozen=True)
class Formula(Connectives):
    """A combination of conditions, or of further formulas.

    ``&``, ``|`` and ``^`` combine formulas and conditions, and ``~`` gives the opposite rows.

    Attributes
    ----------
    type
        The function type: ``"or"``, ``"and"``, ``"xor"``, ``"m_of_n"``, or ``"or_of_ands"``,
        whose parts are ANDs of conditions, or single conditions.
    parts
        What is combined. With none, an AND is true and an OR or XOR is false.
    counts
        For ``"m_of_n"`` only: the fewest and the most parts that may be true.

    Examples
    --------
    >>> old = Condition("age", "number", ">", (40.0,), blanks=True)
    >>> basic = Condition("plan", "category", "in", ("basic",))
    >>> print(Formula("and", (~old, basic)))
    (age <= 40 or missing) AND plan = basic
    >>> print(Formula("m_of_n", (old, basic, Condition("fee", "number", "missing")), (2, 3)))
    at least 2 of (age > 40, plan = basic, fee is missing)
    """

    type: FormulaType
    parts: tuple["Condition | Formula", ...]
    counts: Counts | None = None

    def __init__(
        self,
        type: FormulaType,
        parts: Iterable["Condition | Formula"] = (),
        counts: Counts | None = None,
    ) -> None:
        object.__setattr__(self, "type", type)
        object.__setattr__(self, "parts", tuple(parts))
        object.__setattr__(self, "counts", None if counts is None else tuple(map(index, counts)))
        self.operator.accepted(len(self.parts), self.counts)
        inner = [part for part in self.parts if not isinstance(part, Condition)]
        for part in inner:
            _check_part(part, self.operator)
        if not inner:  # a climb makes thousands, and asks each for these
            vars(self).update(is_flat=True, conditions=self.parts)

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[object, ...]:
        return Formula, (self.type, self.parts, self.counts)  # as a hash holds for one process only

    @cached_property
    def _hash(self) -> int:
        return hash((self.type, self.parts, self.counts))

    @cached_property
    def depth(self) -> int:
        """How many formulas lie one within another: 1 for a flat one."""
        return 1 + max((it.depth for it in self.parts if isinstance(it, Formula)), default=0)

    @property
    def operator(self) -> Operator:
        """The record of the function type."""
        return operator_of(self.type)

    @property
    def accepted(self) -> range:
        """The counts of true parts at which the formula is true."""
        return self.operator.accepted(len(self.parts), self.counts)

    @cached_property
    def is_flat(self) -> bool:
        """Whether every part is a condition."""
        return all(isinstance(part, Condition) for part in self.parts)

    @cached_property
    def conditions(self) -> tuple[Condition, ...]:
        """Every condition, from left to right."""
        nested = (it.conditions if isinstance(it, Formula) else (it,) for it in self.parts)
        return tuple(chain.from_iterable(nested))

    @cached_property
    def distinct_conditions(self) -> tuple[Condition, ...]:
        """Every condition once, without its NOT."""
        return tuple(dict.fromkeys(~it if it.negated else it for it in self.conditions))

    @property
    def order(self) -> int:
        """How many conditions the formula has, counting one each time that it appears."""
        return len(self.conditions)

    @property
    def columns(self) -> list[str]:
        """The table's columns that it reads, each once, in the order of the conditions."""
        return list(
            dict.fromkeys(name for c in self.conditions for name in c.sources or [c.column])
        )

    @property
    def variables(self) -> list[str]:
        """As `columns`, but with a derived column under its own name, such as ``hour of sent``."""
        return list(dict.fromkeys(condition.column for condition in self.conditions))

    @property
    def meaning(self) -> str:
        """A sentence that says when the formula is true, for a reader who sees its text."""
        if self.order == 0:
            return "This formula has no condition: it gives every row the same answer."
        if self.order == 1 and self.is_flat and self.accepted == range(1, 2):
            return "True on the rows that meet this condition."
        nodes: list[Formula] = self.fold(lambda _: [], lambda node, below: [node, *chain(*below)])
        inner = nodes[1:]
        if all(part.type == "and" for part in inner):
            details = ["A part in brackets holds where all of its conditions do."] if inner else []
        else:
            details = [f"The part ({part}) is true where {_when(part)}." for part in inner]
        return " ".join([f"True where {_when(self)}.", *details])

    def fold(
        self,
        leaf: Callable[[Condition], Result],
        branch: Callable[["Formula", list[Result]], Result],
    ) -> Result:
        """Reduce the tree to one value, from the conditions upwards.

        Parameters
        ----------
        leaf
            Gives the value of a condition. It is called in the order of `conditions`.
        branch
            Gives the value of a formula from those of its parts.

        Returns
        -------
        The value of the whole formula.
        """
        values = [
            part.fold(leaf, branch) if isinstance(part, Formula) else leaf(part)
            for part in self.parts
        ]
        return branch(self, values)

    def complement(self) -> "Formula | None":
        """Return the formula of the opposite rows, if this type or its dual can say it.

        Returns
        -------
        Formula or None
            None for "exactly m of n" and for an OR of ANDs, whose opposites only ``~`` gives.

        Examples
        --------
        >>> signs = [Condition(name, "boolean", "in", (True,)) for name in "abc"]
        >>> print(Formula("m_of_n", signs, (2, 3)).complement())
        at most 1 of (a, b, c)
        """
        operator, n = self.operator, len(self.parts)
        if n == 1 and self.accepted == range(1, 2) and not operator.part_type:
            return replace(self, parts=(~self.parts[0],))
        if operator.dual:
            return Formula(operator.dual, (~part for part in self.parts))
        if operator.is_parity and n:
            return Formula(self.type, (~self.parts[0], *self.parts[1:]))
        if self.counts is None or (self.counts[0] == 0) == (self.counts[1] == n):
            return None
        low, high = self.counts
        return replace(self, counts=(0, low - 1) if low else (high + 1, n))

    def variants(self, types: Iterable[FormulaType], negation: bool) -> int:
        """Return the factor that a p-value pays for the formula's type, signs and shape.

        The choice of `distinct_conditions` is paid for apart. Over all the formulas that a search
        can make of one set of conditions, the reciprocals add up to at most 1. ORs, ANDs and XORs
        together get one share of that, and each other type gets another, so that allowing ORs of
        ANDs does not make a plain OR pay for all their groupings.

        Parameters
        ----------
        types, negation
            What the search allowed.

        Returns
        -------
        int
            With the default types, simply `count_variants`.

        Examples
        --------
        >>> signs = [Condition(name, "boolean", "in", (True,)) for name in "abc"]
        >>> Formula("or", signs).variants(["or", "and", "xor", "m_of_n"], negation=True)
        18
        """
        types = set(types)
        rules = {type for type in types if operator_of(type).count}
        order = len(self.distinct_conditions)
        if not rules or order < 2:
            return count_variants(types, negation, order)
        if not self.operator.count:  # any of the three can come of simplifying a rule
            return (1 + len(rules)) * count_variants(types - rules | {*TYPES}, negation, order)
        repeats = self.order - order
        share = (repeats + 1) * (repeats + 2) if self.operator.part_type else 1
        ways = count_variants([self.type], negation, order, repeats)
        return (1 + len(rules)) * share * max(ways, 1)

    def __invert__(self) -> "Formula":
        if self.counts == (0, 0) and len(self.parts) == 1:
            return as_formula(self.parts[0])
        if self.operator.part_type:
            return ~Formula("or", self.parts)
        opposite = self.complement()
        return Formula("m_of_n", (self,), (0, 0)) if opposite is None else opposite

    def __str__(self) -> str:
        return self.fold(str, _join_words)


def as_formula(rule: "Condition | Formula") -> Formula:
    """Return a formula as it is, and a condition as a formula of one part."""
    return rule if isinstance(rule, Formula) else Formula("or", (rule,))


def join(type: FormulaType, *rules: "Condition | Formula") -> Formula:
    """Return the OR, AND or XOR of some rules, with no more nesting than it needs."""
    parts: list[Condition | Formula] = []
    for rule in map(unwrap, rules):
        alike = isinstance(rule, Formula) and rule.operator.join is operator_of(type).join
        parts += rule.parts if isinstance(rule, Formula) and alike else [rule]
    inner = [part for part in parts if isinstance(part, Formula)]
    if type == "or" and inner and all(part.type == "and" and part.is_flat for part in inner):
        type = "or_of_ands"
    return Formula(type, parts)


def unwrap(rule: "Condition | Formula") -> "Condition | Formula":
    """Return the only part of a formula that just passes on that part's answer."""
    while isinstance(rule, Formula) and len(rule.parts) == 1 and rule.accepted == range(1, 2):
        rule = rule.parts[0]
    return rule


Connectives.join = join


def _check_part(part: object, operator: Operator) -> None:
    if not isinstance(part, Formula):
        raise CorrvizError(
            f"A formula combines conditions, not {part!r}. Put each comparison in brackets, "
            "as in (col('age') > 40) & (col('member') == True)."
        )
    if part.depth >= MAX_DEPTH:
        raise CorrvizError(
            f"A rule can be nested at most {MAX_DEPTH} deep. Write it as an OR of ANDs, or as "
            "several rules."
        )
    if operator.part_type and not (part.type == operator.part_type and part.is_flat):
        raise CorrvizError(f"An {operator.word} cannot have the part '{part}'. Use the type 'or'.")


def _join_words(formula: Formula, texts: list[str]) -> str:
    if not texts:
        return f"a constant (always {'true' if 0 in formula.accepted else 'false'})"
    if len(texts) == 1 and len(formula.accepted) == 1:
        return texts[0] if 1 in formula.accepted else f"NOT ({texts[0]})"
    if formula.counts is not None:
        return f"{_how_many(formula)} of ({', '.join(texts)})"
    shown = list(zip(formula.parts, texts, strict=True))
    if formula.operator.dual:
        shown = _gather_items(shown, negated=formula.accepted[0] > 1)
    bracketed = (
        f"({text})" if len(shown) > 1 and _needs_brackets(unwrap(part)) else text
        for part, text in shown
    )
    return f" {formula.operator.joint or formula.operator.word} ".join(bracketed)


def _gather_items(
    shown: list[tuple["Condition | Formula", str]], negated: bool
) -> list[tuple["Condition | Formula", str]]:
    """Print an OR's tags of one column as "has any of", and an AND's absent ones as "none of"."""
    gathered: dict[object, tuple[Condition | Formula, str]] = {}
    items: dict[str, tuple[Value, ...]] = {}
    for place, (part, text) in enumerate(shown):
        if isinstance(part, Condition) and (part.test, part.negated) == ("has", negated):
            items[part.column] = (*items.get(part.column, ()), *part.values)
            merged = replace(part, values=items[part.column])
            gathered[part.column] = merged, str(merged)
        else:
            gathered[place] = part, text
    return list(gathered.values())


def _needs_brackets(part: "Condition | Formula") -> bool:
    return part.needs_brackets if isinstance(part, Condition) else part.counts is None


def _how_many(formula: Formula) -> str:
    low, high = formula.accepted[0], formula.accepted[-1]
    if high == 0:
        return "none"
    if high == len(formula.parts):
        return f"at least {low}"
    if low == high:
        return f"exactly {low}"
    return f"{low} to {high}" if low else f"at most {high}"


def _when(formula: Formula) -> str:
    """Say how many of the formula's own parts must hold."""
    n, operator = len(formula.parts), formula.operator
    noun = "condition" if formula.is_flat else "part"
    if n < 2:
        outcomes = [
            word for count, word in enumerate(("fails", "holds")) if count in formula.accepted
        ]
        return f"its one {noun} {' or '.join(outcomes)}" if n and outcomes else f"it says {formula}"
    if n == 2 and operator.meaning_of_two:
        return operator.meaning_of_two.replace("condition", noun)
    words = operator.meaning.format(f"these {n} {noun}s")
    if formula.counts is None:
        return words
    how_many = _how_many(formula)
    is_singular = how_many == "none" or how_many.endswith(" 1")
    return f"{how_many} of {words}{'s' * is_singular}"
