"""Wherever features travel, they select the rows that their text says, or refuse by name.

To add a kind of column or a test, extend `naive.STORES` or `naive.TESTS`; a kind of table or a
route, `routes.TABLES` or `routes.ROUTES`.
"""

from functools import cache
from typing import get_args

import numpy as np
import pandas as pd
import pytest

import corrviz
from corrviz.encoding import encode
from corrviz.formula import OPERATORS, TESTS, Condition, Formula, Kind, Operator
from tests.export import naive
from tests.export.routes import (
    ROUTES,
    SQL_ROUTES,
    TABLES,
    by_python,
    by_sqlite,
    by_transform,
    by_typed_sqlite,
    in_memory,
)

# The only columns that may be refused: tags with another separator than the searched one, and in
# SQLite, lists that Python printed with a double quote in an item.
REFUSED = {(it, route): ["rejoined"] for it in TABLES for route in (by_python, *SQL_ROUTES)}
REFUSED["CSV", by_sqlite] = REFUSED["CSV", by_typed_sqlite] = ["rejoined", "list"]


@cache
def case_for(kind):
    """Return a case with a target whose mean tells which rows were selected."""
    case = naive.draw_case(list(TABLES).index(kind), every_test=True)
    case.table["y"] = np.random.default_rng(0).random(len(case.table)).round(9)
    return case


@pytest.mark.thorough
def test_the_cases_hold_every_kind_test_and_function_type():
    assert {store.kind for store in naive.STORES.values()} == set(get_args(Kind))
    assert (set(naive.TESTS), set(naive.TYPES)) == (set(TESTS), set(OPERATORS))
    possible = {(kind, name) for name, test in TESTS.items() for kind in test.kinds}
    for case in map(case_for, TABLES):
        formulas = case.features.formulas.values()
        assert {(it.kind, it.test) for rule in formulas for it in rule.conditions} == possible


@pytest.mark.parametrize("route", [*ROUTES, corrviz.assess])
@pytest.mark.parametrize("kind", TABLES)
def test_every_condition_selects_the_same_rows_of_every_table_by_every_route(kind, route, tmp_path):
    case = case_for(kind)
    table, features = TABLES[kind](case.table, tmp_path), case.features
    for key in REFUSED.get((kind, route), ()):
        column = case.column(key)
        using = [name for name, formula in features.formulas.items() if column in formula.columns]
        alone = [name for name in using if features.formulas[name].columns == [column]]
        with pytest.raises(Exception, match=r"cannot read|must have") as refusal:
            route(features.select(alone), table)
        assert letters(column) in letters(refusal.value)
        features = features.select(name for name in features.names if name not in using)

    expected = {name: case.expected(name) for name in features.names}
    if route is corrviz.assess:
        y, found = case.table["y"].to_numpy(), corrviz.assess(in_memory(table), "y", features)
        expected = {name: (sum(it), round(y @ it, 6)) for name, it in expected.items()}
        result = {
            it.name: (it.n_true, round(it.n_true and it.n_true * it.rate_true, 6)) for it in found
        }
    else:
        result = route(features, table)
    assert list(result) == list(expected)
    assert [describe(case, name) for name in expected if result[name] != expected[name]] == []


@cache
def gathered():
    """Return gathered cases, findings for a rule as the target, and each finding's rows by hand."""
    random, start = np.random.default_rng(0), pd.Timestamp("2024-03-10", tz="Europe/Berlin")
    codes = [f"{family}.{n}" for family in ("E11", "I10", "J45") for n in range(3)]
    log = pd.DataFrame({"id": random.integers(0, 60, 300), "code": random.choice(codes, 300)})
    log["at"] = start + pd.to_timedelta(random.integers(0, 40 * 24, 300) * 60 + 30, "min")
    cases = pd.DataFrame({"id": range(60), "stay": random.integers(0, 15, 60)})
    cases["left"] = start + pd.to_timedelta(random.integers(15, 35, 60), "D")
    how = {"by": "id", "item": "code", "time": "at", "before": "left", "windows": [7]}
    table = corrviz.gather(log, outcomes=cases, **how)
    rules = {
        "ever": corrviz.col("code").has("I10.1"),
        "lately": corrviz.col("code_7d").has("E11*"),
        "often": corrviz.col("n_events") > 3,
        "just now": corrviz.col("days_since_last") <= 2,
    }
    expected = {name: [] for name in rules}
    for id, left in zip(cases["id"], cases["left"], strict=True):
        own = log[(log["id"] == id) & (log["at"] < left)]
        age = (left - own["at"]) / pd.Timedelta(days=1)
        lately = own["code"][age <= 7].str.startswith("E11").any()
        truths = "I10.1" in set(own["code"]), lately, len(own) > 3, (age <= 2).any()
        for name, truth in zip(rules, truths, strict=True):
            expected[name].append(int(truth))
    return table, corrviz.assess(table, corrviz.col("stay") > 7, rules), expected


@pytest.mark.parametrize("route", [*ROUTES, corrviz.assess])
@pytest.mark.parametrize("kind", TABLES)
def test_a_gathered_table_and_a_rule_as_the_target_go_every_route(kind, route, tmp_path):
    cases, found, expected = gathered()
    table = TABLES[kind](cases, tmp_path)
    if route is corrviz.assess:
        saved, y = corrviz.load_analysis(found.to_json().encode()), cases["stay"] > 7
        again = corrviz.assess(in_memory(table), saved.target, saved)
        rates = [y[np.array(rows, bool)].mean() for rows in expected.values()]
        assert [it.rate_true for it in again] == pytest.approx(rates)
    else:
        assert route(found.features, table) == expected


def letters(text):
    """Leave out the quotes and escapes, which differ from route to route."""
    return "".join(filter(str.isalnum, str(text).replace("\\n", "")))


def describe(case, name):
    formula = case.features.formulas[name]
    stores = [case.stores[it.column] for it in formula.conditions]
    return f"{formula} on {[key for key, store in naive.STORES.items() if store in stores]}"


@pytest.mark.parametrize("route", ROUTES)
def test_a_new_function_type_needs_only_its_record(route, monkeypatch):
    majority = Operator("VOTES WITH", lambda n: range(n // 2 + 1, n + 1), "most of {} hold", "")
    monkeypatch.setitem(OPERATORS, "majority", majority)
    case = naive.random_case(0, types=("majority", "and"), leave_out=list(naive.STORES)[2:])
    assert route(case[1], case[0]) == case[2]


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("kind", "encoding"), [("pandas", "bits"), ("polars", "auto"), ("CSV", "auto")]
)
def test_the_rows_selected_are_the_rows_that_the_search_scored(kind, encoding, tmp_path):
    case = case_for(kind)
    # A file's reader puts a name on one line, which a database does not.
    searched = case.searched.drop(columns=case.column("list"))
    if encoding == "bits":  # which makes categories of whole lists, and SQL stops at those
        searched = searched.drop(columns=[case.column("printed"), case.column("paths")])
    searched = searched.rename(columns={"two\nlines": "one"})
    table = TABLES[kind](searched, tmp_path)
    encoded = encode(in_memory(table), encoding=encoding, negation=False)
    some = range(0, len(encoded.bits), 7)
    formulas = {f"f{n}": Formula("or", (encoded.conditions[n],)) for n in some}
    features = corrviz.FeatureSet.from_formulas(formulas, encoded.columns)
    scored = {f"f{n}": [int(encoded.bits[n][0]) >> row & 1 for row in range(60)] for n in some}
    for route in (by_transform, by_python, by_sqlite):
        result = route(features, table)
        wrong = [str(formulas[name]) for name in scored if result[name] != scored[name]]
        assert wrong == [], route.__name__


def test_whole_lists_as_categories_match_in_python_and_stop_the_sql():
    table = pd.DataFrame({"x": [["a", "b"], ["b"], None] * 5})
    encoded = encode(table, encoding="categories")
    formula = Formula("or", [Condition("x", "category", "in", ("['b']",))])
    features = corrviz.FeatureSet.from_formulas({"f": formula}, encoded.columns)
    assert by_transform(features, table) == by_python(features, table) == {"f": [0, 1, 0] * 5}
    for route in SQL_ROUTES:
        with pytest.raises(Exception, match=r'cannot read t\."x"'):
            route(features, table)


@pytest.mark.thorough
@pytest.mark.parametrize("route", ROUTES[:-1])
def test_a_table_with_no_rows_gives_empty_columns(route):
    case = case_for("pandas")
    empty = TABLES["Arrow"](case.table, None).slice(0, 0)
    features = case.features.select(case.features.names[12::3])
    assert route(features, empty) == {name: [] for name in features.names}
