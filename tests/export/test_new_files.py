"""Features found on one table, applied to another."""

import pandas as pd
import pytest

from corrviz import CorrvizError, load_features
from corrviz.encoding import ColumnReader, Encoder, encode
from corrviz.export.features import FeatureSet
from corrviz.formula import Condition, Formula

FITTED = pd.DataFrame(
    {"age": [30, 40, 50] * 9, "plan": ["basic", "pro", "max"] * 9, "zone": [1, 2, 3] * 9}
)
FORMULAS = {
    "old": Formula("or", (Condition("age", "number", ">", (40.0,)),)),
    "not_pro": Formula("or", (~Condition("plan", "category", "in", ("pro",)),)),
    "zone_2": Formula("or", (Condition("zone", "number", "in", (2.0,)),)),
}


@pytest.fixture(scope="module")
def features():
    fresh = FeatureSet.from_formulas(FORMULAS, encode(FITTED, nominal=["zone"]).columns)
    return load_features(fresh.to_json().encode())


def test_columns_are_matched_by_name_and_the_table_is_left_alone(features):
    table = pd.DataFrame(
        {"extra": [0, 0], "zone": [2, 1], "plan": ["pro", "max"], "age": [41, 2]}, index=["b", "a"]
    )
    before = table.copy()
    result = features.transform(table)
    assert result.to_dict("split") == {
        "index": ["b", "a"],
        "columns": ["old", "not_pro", "zone_2"],
        "data": [[1, 0, 1], [0, 1, 0]],
    }
    assert table.equals(before)


def test_missing_columns_are_named_unless_no_selected_feature_needs_them(features):
    with pytest.raises(CorrvizError, match="'plan', 'zone'"):
        features.transform(FITTED[["age"]])
    assert features.select("old").transform(FITTED[["age"]])["old"].sum() == 9


def test_values_on_a_threshold_or_beyond_the_old_range_follow_the_stated_rule(features):
    table = pd.DataFrame({"age": [-1e9, 40, 40.000001, 1e9]})
    assert features.select("old").transform(table)["old"].tolist() == [0, 0, 1, 1]


def test_unseen_categories_are_counted_in_a_warning(features):
    table = pd.DataFrame({"age": 1, "plan": ["gold", "gold", None, "pro"], "zone": [1, 2, 3, 9]})
    with pytest.warns(UserWarning) as caught:
        result = features.rename({"old": "senior"}).transform(table)
    plan, blank, zone = (str(warning.message) for warning in caught)
    assert "'plan' has 2 rows" in plan and "'gold'" in plan
    assert "'plan' has a blank in 1 row" in blank
    assert "'zone' has 1 row " in zone and "'9'" in zone
    assert result["not_pro"].tolist() == [1, 1, 1, 0]
    assert features.check(FITTED) == []


def test_a_number_is_not_two_categories_at_once():
    formulas = {
        key: Formula("or", (Condition("code", "category", "in", (key,)),)) for key in ("007", "7")
    }
    features = FeatureSet(
        formulas, encoder=Encoder([ColumnReader("code", "category", categories=("007", "7"))])
    )
    assert features.transform(pd.DataFrame({"code": [7]})).to_dict("list") == {"007": [0], "7": [1]}
