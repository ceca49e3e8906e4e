"""What is saved or exported holds no value of the table but those that its formulas need."""

import json

import pandas as pd
import pytest

import corrviz
from corrviz.export.sql import DIALECTS_RUN
from tests.released.record import HERE

ADDRESSES = [f"person{n}@example.org" for n in range(120)]


@pytest.mark.parametrize("tags", [False, True])
def test_a_model_exports_no_unrelated_value(tags):
    """`tests/encoding/test_privacy.py` has the same for features."""
    cells = pd.Series(["walk-in"] * 400 + ADDRESSES * 4)
    X = pd.DataFrame({"referrer": cells + "|web" * tags})
    encoding = "tags" if tags else "auto"
    model = corrviz.FormulaClassifier(max_terms=1, encoding=encoding).fit(X, cells == "walk-in")
    queries = [model.to_sql("t", dialect=dialect) for dialect in DIALECTS_RUN]
    for text in (model.to_json(), model.to_python(), *queries):
        assert "walk-in" in text and "person" not in text and "[Pp][Ee][Rr]" not in text


def test_a_group_in_a_pool_exports_its_own_members_and_no_other_value():
    cells = ["walk-in", "phone"] * 60 + ADDRESSES * 2
    table = pd.DataFrame({"first": cells, "second": cells[::-1], "y": [0, 1] * 180})
    groups = dict.fromkeys(ADDRESSES, "people") | dict.fromkeys(["walk-in", "phone"], "direct")
    options = {"pool": {"source": ["first", "second"]}, "hierarchy": {"source": groups}}
    features = corrviz.assess(table, "y", corrviz.col("source").has("direct"), **options).features
    for text in (features.to_json(), features.to_python(), features.to_sql("t")):
        assert "walk-in" in text and "person" not in text and "people" not in text


def test_a_released_file_loses_its_unrelated_values_when_it_is_saved_again():
    saved = json.loads((HERE / "format_2" / "rules.json").read_text())
    saved["categories"]["plan"] += ADDRESSES
    features = corrviz.load_features(json.dumps(saved).encode()).select(
        saved["features"][0]["name"]
    )
    assert "example" not in features.to_json()
    (doubt,) = features.check(pd.DataFrame({"plan": [*ADDRESSES, "Gold"]}))
    assert "1 row" in doubt and "'Gold'" in doubt
