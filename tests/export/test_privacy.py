"""What is saved or exported holds no value of the table but those that its formulas need."""

import json

import numpy as np
import pandas as pd
import pytest

import corrviz
from corrviz.export.sql import DIALECTS_RUN
from tests.released.record import HERE

ADDRESSES = [f"person{n}@example.org" for n in range(120)]


@pytest.fixture(scope="module", params=["category", "tags", "ordered"])
def fitted(request):
    """Return features and a model whose only rule is about the value ``walk-in``."""
    rng = np.random.default_rng(0)
    cells = pd.Series(rng.permutation(["walk-in"] * 400 + ADDRESSES * 4))
    y, encoding = cells == "walk-in", "auto"
    if request.param == "tags":
        cells, encoding = cells + "|" + rng.choice(ADDRESSES, len(cells)), {"referrer": "tags"}
    if request.param == "ordered":
        cells = pd.Categorical(cells, [*ADDRESSES[:60], "walk-in", *ADDRESSES[60:]], ordered=True)
        rule = corrviz.col("referrer") == "walk-in"
        return [corrviz.assess(pd.DataFrame({"referrer": cells, "y": y}), "y", rule).features]
    X = pd.DataFrame({"referrer": cells})
    found = corrviz.discover(X.assign(y=y), "y", top=1, max_order=1, encoding=encoding)
    return [found.features, corrviz.FormulaClassifier(max_terms=1, encoding=encoding).fit(X, y)]


def test_no_unrelated_value_is_saved_or_exported(fitted):
    for it in fitted:
        queries = [it.to_sql("t", dialect=dialect) for dialect in DIALECTS_RUN]
        assert "walk-in" in it.to_json()
        for text in (it.to_json(), it.to_python(), *queries):
            assert "example" not in text and "[eE][xX][aA]" not in text


def test_a_released_file_loses_its_unrelated_values_when_it_is_saved_again():
    saved = json.loads((HERE / "format_2" / "rules.json").read_text())
    saved["categories"]["plan"] += ADDRESSES
    features = corrviz.load_features(json.dumps(saved).encode()).select(
        saved["features"][0]["name"]
    )
    assert "example" not in features.to_json()
    (doubt,) = features.check(pd.DataFrame({"plan": [*ADDRESSES, "Gold"]}))
    assert "1 row" in doubt and "'Gold'" in doubt
