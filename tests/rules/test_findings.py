"""Checklists and ORs of ANDs as a user meets them: as findings, in a note, and as terms.

Two tables are from the UCI Machine Learning Repository: tic-tac-toe, by David Aha, and mushroom,
from the Audubon Society Field Guide, donated by Jeff Schlimmer. The MONK's problems are those of
Thrun and others (1991), made here from their definitions.
"""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import corrviz
from corrviz.learners import BoostedFormulaClassifier, FormulaClassifier

DATASETS = Path(__file__).parents[1] / "datasets"
FIVE = ("or", "and", "xor", "m_of_n", "or_of_ands")
PLANTED = {
    "at least 3 of (x0, x1, x2, x3, x4, x5, x6)": lambda x: x[:7].sum(axis=0) >= 3,
    "(x0 AND x1) OR (x8 AND x9) OR (x2 AND x3 AND x4) OR (x5 AND x6 AND x7)": lambda x: (
        x[0] & x[1] | x[8] & x[9] | x[2] & x[3] & x[4] | x[5] & x[6] & x[7]
    ),
    "x0 OR x1 OR x2": lambda x: x[0] | x[1] | x[2],
    "x0 AND x1 AND x2": lambda x: x[0] & x[1] & x[2],
    "x0 XOR x1 XOR x2": lambda x: x[0] ^ x[1] ^ x[2],
}
CHECKLIST, RULE_SET, PLAIN_OR, *_ = PLANTED


def flags(rule, n_rows=3000, n_columns=20, noise=0.1):
    random = np.random.default_rng(0)
    x = random.random((n_columns, n_rows)) < 0.5
    return pd.DataFrame(x.T).add_prefix("x").assign(y=rule(x) ^ (random.random(n_rows) < noise))


def first(table, budget=6e8, **options):
    options = {"types": FIVE, "top": 1, "budget": budget} | options
    return corrviz.discover(table, table.columns[-1], **options)[0]


@pytest.mark.thorough
@pytest.mark.parametrize("text", PLANTED)
def test_a_planted_formula_comes_first_as_its_own_type(text):
    assert str(first(flags(PLANTED[text])).formula) == text


def test_an_xor_does_not_lose_to_itself_written_out_with_a_noise_term():
    random = np.random.default_rng([3, 3])
    x = random.random((50, 5000)) < 0.5
    y = np.logical_xor.reduce(random.permutation(x)[:3]) ^ (random.random(5000) < 0.1)
    formula = first(pd.DataFrame(x.T).add_prefix("x").assign(y=y), 1e9).formula
    assert (formula.type, formula.order) == ("xor", 3)


@pytest.mark.parametrize(
    ("rule", "type", "order"),
    [
        (lambda t: (t.a1 == t.a2) | (t.a5 == 1), "or_of_ands", 7),
        (lambda t: (t == 1).sum(axis=1) == 2, "m_of_n", 6),
        (lambda t: (t.a5 == 3) & (t.a4 == 1) | (t.a5 != 4) & (t.a2 != 3), "or_of_ands", 4),
    ],
)
def test_the_monks_problems(rule, type, order):
    table = pd.DataFrame(product(*(range(1, size + 1) for size in (3, 3, 2, 3, 4, 2))))
    table.columns = inputs = [f"a{number}" for number in range(1, 7)]
    finding = first(table.assign(y=rule(table)), nominal=inputs)
    assert (finding.formula.type, finding.formula.order) == (type, order)
    assert abs(finding.score) == pytest.approx(1)


def test_tic_tac_toe_is_the_eight_lines_of_x():
    table = pd.read_csv(DATASETS / "tic_tac_toe.csv")
    formula, squares = first(table, 2e9).formula, list(table.columns)
    lines = {"".join(str(squares.index(name)) for name in part.columns) for part in formula.parts}
    assert lines == {"012", "345", "678", "036", "147", "258", "048", "246"}
    assert all(str(condition).endswith(" = x") for condition in formula.conditions)


@pytest.mark.thorough
def test_mushrooms_are_told_apart_by_a_few_conditions():
    finding = first(pd.read_csv(DATASETS / "mushroom.csv.gz"), 2e9)
    assert abs(finding.score) == pytest.approx(1) and finding.formula.order <= 12


@pytest.mark.thorough
def test_the_multiplexer_of_11_inputs():
    table = flags(lambda x: np.choose(4 * x[0] + 2 * x[1] + x[2], x[3:]), 1500, 11, noise=0)
    finding = first(table, 2e9)
    assert abs(finding.score) == pytest.approx(1)
    assert [part.order for part in finding.formula.parts] == [4] * 8


@pytest.mark.parametrize("negation", [False, True])
def test_a_checklist_that_lowers_the_rate(negation):
    table = flags(lambda x: x[:5].sum(axis=0) <= 2)
    finding = first(table, types=["m_of_n"], negation=negation, direction="positive", positive=True)
    assert str(finding.formula) == "at most 2 of (x0, x1, x2, x3, x4)"


def suggested(table):
    notes = corrviz.discover(table, table.columns[-1], budget=1e9).notes
    return [type for type in FIVE[3:] for note in notes if "fragments" in note and type in note]


@pytest.mark.parametrize(
    ("text", "types"), [(CHECKLIST, ["m_of_n"]), (RULE_SET, ["or_of_ands"]), (PLAIN_OR, [])]
)
def test_fragments_bring_a_note(text, types):
    assert suggested(flags(PLANTED[text])) == types


def test_a_long_xor_brings_a_note_unless_it_is_a_true_parity():
    notes = corrviz.discover(pd.read_csv(DATASETS / "tic_tac_toe.csv"), "class").notes
    assert "though middle-middle-square = o goes with" in notes[-1] and "or_of_ands" in notes[-1]
    found = corrviz.discover(flags(lambda x: x[:5].sum(axis=0) % 2 == 1), "y", budget=1e9)
    assert found[0].formula.order == 5 and not any("or_of_ands" in note for note in found.notes)


def test_an_ordinary_table_brings_no_note():
    assert suggested(corrviz.load_sample("telco_churn")) == []


@pytest.mark.thorough
@pytest.mark.parametrize("text", [CHECKLIST, RULE_SET])
@pytest.mark.parametrize("learner", [FormulaClassifier, BoostedFormulaClassifier])
def test_the_learners_take_them_as_terms(learner, text, tmp_path):
    X = flags(PLANTED[text], noise=0.02)
    y = X.pop("y")
    X["x0"] = X["x0"] * 10 + np.arange(len(X)) % 5  # a number, so that a threshold is refined too
    size = {"n_rounds": 1} if learner is BoostedFormulaClassifier else {"max_terms": 2}
    model = learner(types=FIVE, max_order=10, budget=4e8, **size).fit(X, y)
    assert model.terms_[0].formula.type == ("m_of_n" if text == CHECKLIST else "or_of_ands")
    assert model.score(X, y) > 0.9
    model.save(tmp_path / "model.json")
    assert (corrviz.load_model(tmp_path / "model.json").predict(X) == model.predict(X)).all()
