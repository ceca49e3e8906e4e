"""Every function type: its text, complement, simplest form and count, against truth tables."""

import random
from collections import Counter
from dataclasses import replace
from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pytest

from corrviz import CorrvizError, col
from corrviz.bits import pack, truth_of, unpack
from corrviz.formula import OPERATORS, TYPES, Condition, Formula, simplify
from corrviz.formula.operators import count_variants

A, B, C, D = SIGNS = [Condition(name, "boolean", "in", (True,)) for name in "abcd"]
ROWS = [dict(zip("abcd", row, strict=True)) for row in product([False, True], repeat=4)]


def holds(rule, row):
    if isinstance(rule, Condition):
        return row[rule.column] != rule.negated
    parts = [holds(part, row) for part in rule.parts]
    if rule.type == "m_of_n":
        return rule.counts[0] <= sum(parts) <= rule.counts[1]
    return {"and": all(parts), "xor": sum(parts) % 2 == 1}.get(rule.type, any(parts))


def table(rule):
    return tuple(holds(rule, row) for row in ROWS)


def random_formula(rng, depth=0, types=tuple(OPERATORS), signs=(False, True)):
    type = rng.choice(types)
    inner = (2, ["and"]) if type == "or_of_ands" else (depth + 1, types)
    parts = [
        random_formula(rng, *inner, signs)
        if depth < 2 and rng.random() < 0.4
        else replace(rng.choice(SIGNS), negated=rng.choice(signs))
        for _ in range(rng.randint(0, 4))
    ]
    counts = sorted(rng.choices(range(len(parts) + 1), k=2)) if type == "m_of_n" else None
    return Formula(type, parts, counts)


def test_bits_complements_and_simplest_forms_agree_with_truth_tables():
    for seed in range(600):
        formula = random_formula(random.Random(seed))
        truth = table(formula)
        leaves = np.array([table(leaf) for leaf in formula.conditions], bool).reshape(-1, 16)
        assert tuple(truth_of(formula, leaves)) == truth
        assert tuple(unpack(truth_of(formula, pack(leaves)), 16)) == truth
        assert table(~formula) == tuple(not it for it in truth)
        assert formula.complement() is None or table(formula.complement()) == table(~formula)
        simplest = simplify(formula)
        assert table(simplest) == truth, seed
        assert simplest.order <= formula.order
        assert formula.meaning.endswith(".")


def test_simplifying_keeps_to_the_options():
    for seed in range(300):
        formula = random_formula(random.Random(seed), signs=[False])
        simplest = simplify(formula, negation=False)
        assert table(simplest) == table(formula)
        assert not any(condition.negated for condition in simplest.conditions), seed
    majority = (A & B) | (A & C) | (B & C)
    assert simplify(majority, types=["or_of_ands"]) == majority


@pytest.mark.parametrize(
    ("formula", "type", "text"),
    [
        (Formula("m_of_n", (A, B, C), (1, 3)), "or", "a OR b OR c"),
        (Formula("m_of_n", (A, B, C), (3, 3)), "and", "a AND b AND c"),
        (Formula("m_of_n", (A, B, C), (0, 0)), "and", "NOT a AND NOT b AND NOT c"),
        (Formula("m_of_n", (A, B), (1, 1)), "xor", "a XOR b"),
        (Formula("m_of_n", (A, B, C), (2, 3)), "m_of_n", "at least 2 of (a, b, c)"),
        (Formula("m_of_n", (A, B, C), (0, 1)), "m_of_n", "at most 1 of (a, b, c)"),
        (Formula("m_of_n", (A, B, C), (2, 2)), "m_of_n", "exactly 2 of (a, b, c)"),
        (Formula("or_of_ands", (A & B,)), "and", "a AND b"),
        (Formula("or_of_ands", (A, Formula("and", (B,)))), "or", "a OR b"),
        (Formula("or", (A, Formula("or", (B, C & D)))), "or_of_ands", "a OR b OR (c AND d)"),
        ((A & B) | (A & B & C) | (C & D), "or_of_ands", "(a AND b) OR (c AND d)"),
        ((A & ~B) | (~A & B), "xor", "a XOR b"),
        ((A & ~B) | (A & C) | (~B & C), "m_of_n", "at least 2 of (a, NOT b, c)"),
        (Formula("and", (A, Formula("and", (B, C | D)))), "and", "a AND b AND (c OR d)"),
    ],
)
def test_a_formula_is_shown_as_the_simplest_type_that_says_it(formula, type, text):
    assert (simplify(formula).type, str(simplify(formula))) == (type, text)


def test_meanings():
    assert (A | B).meaning == "True where either condition holds, or both."
    assert (A & B & C).meaning == "True where all of these 3 conditions hold."
    checklist = Formula("m_of_n", (A, B, C), (1, 1))
    assert checklist.meaning == "True where exactly 1 of these 3 conditions holds."
    assert ((A & B) | C | D).meaning == (
        "True where at least one of these 3 parts holds. "
        "A part in brackets holds where all of its conditions do."
    )
    assert (A & (B | C)).meaning == (
        "True where both parts hold. "
        "The part (b OR c) is true where either condition holds, or both."
    )
    assert str(~checklist) == "NOT (exactly 1 of (a, b, c))"


def checklists(conditions, negation):
    n = len(conditions)
    counts = {*((m, n) for m in range(1, n + 1)), *((0, m) for m in range(n))}
    counts |= {(m, m) for m in range(n + 1)}
    signs = product(*([it, ~it] if negation else [it] for it in conditions))
    return [Formula("m_of_n", signed, pair) for signed in signs for pair in counts]


def groupings(conditions, negation, most):
    choices = product(*([None, it, ~it] if negation else [None, it] for it in conditions))
    ands = [Formula("and", [it for it in chosen if it is not None]) for chosen in choices][1:]
    sets = (chosen for size in range(1, most + 1) for chosen in combinations(ands, size))
    short = (chosen for chosen in sets if sum(len(part.parts) for part in chosen) <= most)
    formulas = (Formula("or_of_ands", chosen) for chosen in short)
    return [formula for formula in formulas if len(formula.columns) == len(conditions)]


@pytest.mark.parametrize("negation", [False, True])
def test_counts_equal_those_of_an_enumeration(negation):
    for n in (3, 4):
        tables = {table(formula) for formula in checklists(SIGNS[:n], negation)}
        if negation:
            tables = {min(truth, tuple(not it for it in truth)) for truth in tables}
        assert count_variants(["m_of_n"], negation, n) == len(tables)
    most = 5 if negation else 7
    by_order = Counter(formula.order for formula in groupings(SIGNS[:3], negation, most))
    assert by_order == {
        order: count_variants(["or_of_ands"], negation, 3, order - 3)
        for order in range(3, most + 1)
    }


def test_the_shares_of_all_formulas_on_a_set_of_conditions_add_up_to_at_most_one():
    formulas = [Formula(type, SIGNS[:3]) for type in TYPES]
    formulas += checklists(SIGNS[:3], False) + groupings(SIGNS[:3], False, 12)
    total = sum(Fraction(1, formula.variants(OPERATORS, False)) for formula in formulas)
    assert 0.95 < total <= 1
    assert (A | B | C).variants(TYPES, True) == count_variants(TYPES, True, 3)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Formula("nand", (A, B)), "no function type 'nand'"),
        (lambda: Formula("m_of_n", (A, B)), "needs counts"),
        (lambda: Formula("or", (A, B), (1, 2)), "takes no counts"),
        (lambda: Formula("m_of_n", (A, B), (1, 3)), "counts from 0 to 2"),
        (lambda: Formula("or_of_ands", (A ^ B, C)), "cannot have the part 'a XOR b'"),
        (lambda: A & 3, "not 3"),
        (lambda: ((col("a") > 1) | A) and B, "Use &"),
    ],
)
def test_impossible_formulas_are_refused(make, message):
    with pytest.raises(CorrvizError, match=message):
        make()
