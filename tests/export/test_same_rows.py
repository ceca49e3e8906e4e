"""Wherever features travel, they select the rows that their text says."""

import pandas as pd
import pytest

from corrviz import load_features
from corrviz.encoding import encode
from corrviz.export.features import FeatureSet
from corrviz.formula import OPERATORS, Formula, Operator
from tests.export.naive import random_case
from tests.export.routes import ROUTES
from tests.export.test_saved_features import VERSION_1


@pytest.mark.parametrize("route", ROUTES)
def test_random_formulas_select_the_same_rows_everywhere(route):
    for seed in range(6):
        table, features, expected = random_case(seed)
        table.index = [seed % 3] * 10 + list(range(100, 70, -1))
        result = route(features, table)
        assert list(result) == list(expected)
        for name, formula in features.formulas.items():
            assert result[name] == expected[name], (seed, str(formula))


@pytest.mark.parametrize("route", ROUTES)
def test_a_new_function_type_needs_only_its_record(route, monkeypatch):
    majority = Operator("VOTES WITH", lambda n: range(n // 2 + 1, n + 1), "most of {} hold", "")
    monkeypatch.setitem(OPERATORS, "majority", majority)
    table, features, expected = random_case(0, types=("majority", "and"))
    assert route(features, table) == expected


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("encoding", ["auto", "bits"])
def test_the_rows_selected_are_the_rows_that_the_search_scored(route, encoding):
    table, _, _ = random_case(1, n_rows=130, leave_out=["list"])
    encoded = encode(table, encoding=encoding, negation=False)
    formulas = {f"f{n}": Formula("or", (c,)) for n, c in enumerate(encoded.conditions)}
    scored = {
        name: [int(words[row // 64]) >> row % 64 & 1 for row in range(len(table))]
        for name, words in zip(formulas, encoded.bits, strict=True)
    }
    assert route(FeatureSet.from_formulas(formulas, encoded.columns), table) == scored


@pytest.mark.parametrize("route", ROUTES)
def test_version_1_file_still_selects_the_same_rows(route):
    table = pd.DataFrame(
        {
            "age": [40, 41, None, 17.5],
            "plan": ["basic", "basic", "basic", "NA"],
            "signup": pd.to_datetime(["2024-03-01", "2024-03-02", None, "2020-01-01"]),
            "member": ["Yes", "No", "Yes", "No"],
            "größe": [1, 1, 0, 0],
        }
    )
    assert route(load_features(VERSION_1), table) == {
        "young_basic": [1, 0, 1, 0],
        "recent": [0, 1, 1, 1],
        "odd one": [1, 0, 0, 0],
        "always": [1, 1, 1, 1],
    }


@pytest.mark.parametrize("route", ROUTES)
def test_a_table_with_no_rows_gives_empty_columns(route):
    table, features, expected = random_case(0)
    assert route(features, table.iloc[:0]) == {name: [] for name in expected}
