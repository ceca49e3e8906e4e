"""A formula over literals, the other ways to write it, and the formulas one step shorter."""

from collections.abc import Iterable, Iterator
from functools import cache, reduce
from itertools import accumulate, chain, pairwise, product
from operator import and_, or_, xor
from typing import NamedTuple

from corrviz.formula import FormulaType

Literals = tuple[int, ...]
Terms = tuple[Literals, ...]

# An OR of ANDs of more conditions than this needs over 40 literals to be a checklist or a parity.
_MAX_TABULATED = 6


class Rule(NamedTuple):
    """A `Subset` without its value, and with each member and its NOT as one literal."""

    type: FormulaType
    literals: Literals
    counts: tuple[int, int] | None = None
    groups: tuple[int, ...] = ()

    @property
    def terms(self) -> Terms:
        """The ANDs of an OR of ANDs."""
        ends = pairwise(accumulate(self.groups, initial=0))
        return tuple(self.literals[start:stop] for start, stop in ends)

    @property
    def window(self) -> tuple[int, int] | None:
        """The fewest and most true literals that make an OR, an AND or a checklist true."""
        n = len(self.literals)
        return {"or": (1, n), "and": (n, n)}.get(self.type, self.counts)


def checklist(literals: Iterable[int], low: int, high: int) -> Rule:
    """Return "from `low` to `high` of these", as an OR, an AND or an XOR if it is one."""
    members = tuple(sorted(literals))
    n = len(members)
    simple = {(1, n): "or", (n, n): "and"} | ({(1, 1): "xor"} if n == 2 else {})
    if (low, high) in simple:
        return Rule(simple[low, high], members)
    return Rule("m_of_n", members, (low, high))


def or_of_ands(terms: Iterable[Iterable[int]]) -> Rule:
    """Return the OR of these terms, shortest first, without those that a shorter one covers."""
    kept: list[frozenset[int]] = []
    for term in sorted(map(frozenset, terms), key=len):
        if not any(map(term.issuperset, kept)):
            kept.append(term)
    ordered = sorted((len(term), sorted(term)) for term in kept)
    literals = tuple(chain.from_iterable(term for _, term in ordered))
    return Rule("or_of_ands", literals, None, tuple(size for size, _ in ordered))


def without(items: tuple, place: int) -> tuple:
    """Return a tuple with one item left out."""
    return items[:place] + items[place + 1 :]


def simplest(rule: Rule, *, checklists: bool) -> Rule:
    """Return an OR of ANDs as a flat formula, if one says the same on any table.

    The result is a checklist only if `checklists` allows it. A constant has no literals.
    """
    if not rule.groups:
        return rule
    conditions = sorted({literal >> 1 for literal in rule.literals})
    if len(rule.groups) == 1:
        return Rule("and", rule.literals)
    if len(conditions) == len(rule.literals):
        return Rule("or", rule.literals) if rule.groups[-1] == 1 else rule
    if len(conditions) > _MAX_TABULATED:
        return rule
    tables = _literal_tables(len(conditions))
    own = {x: tables[2 * conditions.index(x >> 1) + (x & 1)] for x in rule.literals}
    table = reduce(or_, (reduce(and_, map(own.__getitem__, term)) for term in rule.terms))
    flat = _flat_formulas(len(conditions)).get(table)
    if flat is None or (flat.counts and not checklists):
        return rule
    return flat._replace(literals=tuple(2 * conditions[x >> 1] + (x & 1) for x in flat.literals))


def spellings(rule: Rule) -> Iterator[tuple[Rule, bool]]:
    """Yield the ways to write a formula or its complement, and whether each is the complement."""
    literals, n = rule.literals, len(rule.literals)
    if rule.type == "xor":
        plain, is_odd = tuple(x & ~1 for x in literals), sum(x & 1 for x in literals) % 2 == 1
        yield Rule("xor", plain), is_odd
        yield Rule("xor", (*plain[:-1], plain[-1] ^ 1)), not is_odd
    elif rule.window is None:
        yield rule, False
    else:
        low, high = rule.window
        windows = [(low, high, False)]
        windows += [(0, low - 1, True)] * (high == n) + [(high + 1, n, True)] * (low == 0)
        for low, high, is_complement in windows:
            yield checklist(literals, low, high), is_complement
            yield checklist((x ^ 1 for x in literals), n - high, n - low), is_complement


def shorter(rule: Rule) -> Iterator[Rule]:
    """Yield the formula without each one of its conditions or ANDs. A parity has no such parts."""
    terms = rule.terms
    for place, term in enumerate(terms):
        others = without(terms, place)
        yield or_of_ands(others)
        for dropped in range(len(term) if len(term) > 1 else 0):
            yield or_of_ands((*others, without(term, dropped)))
    if rule.window:
        n = len(rule.literals) - 1
        # The dropped condition is taken as false, and then as true.
        windows = {(max(rule.window[0] - x, 0), min(rule.window[1] - x, n)) for x in (0, 1)}
        for place, (low, high) in product(range(n + 1), sorted(windows)):
            if low <= high and (low, high) != (0, n):
                yield checklist(without(rule.literals, place), low, high)


@cache
def _literal_tables(n_conditions: int) -> list[int]:
    """Return each literal's truth table, with one bit for each assignment."""
    return [
        sum(1 << row for row in range(2**n_conditions) if row >> (literal >> 1) & 1 != literal & 1)
        for literal in range(2 * n_conditions)
    ]


@cache
def _flat_formulas(n_conditions: int) -> dict[int, Rule]:
    """Return, by truth table, a flat formula for everything that one can say of few conditions."""
    tables, everything = _literal_tables(n_conditions), 2**2**n_conditions - 1
    found = {everything: Rule("and", ())}
    for choice in product(*((None, 2 * at, 2 * at + 1) for at in range(n_conditions))):
        literals = tuple(literal for literal in choice if literal is not None)
        levels = [everything]  # levels[m] is where exactly m of the literals are true
        for table in map(tables.__getitem__, literals):
            levels = [same & ~table | less & table for less, same in pairwise([0, *levels, 0])]
        for m in range(1, len(levels)):
            found.setdefault(sum(levels[m:]), checklist(literals, m, len(literals)))
            found.setdefault(levels[m], checklist(literals, m, m))
        if len(literals) > 1:
            found[reduce(xor, map(tables.__getitem__, literals))] = Rule("xor", literals)
    return found
