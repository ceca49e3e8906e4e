"""What is saved or exported holds no value of the table that its formulas do not need."""

import numpy as np
import pandas as pd
import pytest

from corrviz import FormulaClassifier, assess, col, load_features
from corrviz.encoding.digests import among_digests, digests_of

MAILS = [f"person{n}@example.org" for n in range(120)]
CELLS = {
    "category": [*MAILS * 3, *["walk-in"] * 120],
    "ordered": pd.Categorical([*MAILS * 3, *["walk-in"] * 120], ["walk-in", *MAILS], ordered=True),
    "tags": [*([mail, "web"] for mail in MAILS * 3), *[["walk-in"]] * 120],
    "words": [*(f"would you please write back to {mail}" for mail in MAILS * 3), *["a walk"] * 120],
}
Y = np.arange(480) >= 360


def features_of(cells, rule, **options):
    table = pd.DataFrame({"x": cells, "y": np.arange(len(cells)) % 2})
    return load_features(assess(table, "y", {"f": rule}, **options).features.to_json().encode())


@pytest.mark.parametrize("kind", CELLS)
def test_features_and_their_code_hold_no_other_value(kind):
    has = col("x").has
    rule = {"tags": has("walk-in"), "words": has("walk")}.get(kind, col("x") == "walk-in")
    features = features_of(CELLS[kind], rule)
    assert features.transform(pd.DataFrame({"x": CELLS[kind]}))["f"].tolist() == Y.tolist()
    for text in (features.to_json(), features.to_python(), features.to_sql("t")):
        assert "walk" in text and "person" not in text


def test_a_model_holds_no_other_value():
    model = FormulaClassifier(max_terms=1).fit(pd.DataFrame({"x": CELLS["category"]}), Y)
    assert "walk-in" in model.to_json() and "person" not in model.to_json()


@pytest.mark.parametrize(
    ("known", "same", "new"),
    [
        (["a", "b", "c"], ["a", "b"], "d"),
        (["01067", "01069", "10115"], [1067, 1069], 1070),
        ([1.5, 2.5, 3.5], ["1.50", "2.5"], "4.5"),
    ],
)
def test_an_unseen_category_is_still_told_from_one_that_is_not_saved(known, same, new):
    features = features_of(known * 4, col("x") == known[0], nominal=["x"])
    assert features.encoder.readers["x"].categories == (known[0],)
    assert features.check(pd.DataFrame({"x": same})) == []
    (doubt,) = features.select("f").check(pd.DataFrame({"x": [*same, new]}))
    assert f"1 row in a category that was not seen before ('{new}')" in doubt


def test_a_category_that_must_be_told_from_the_named_one_is_kept():
    features = features_of(["Pro", "PRO", "basic"] * 4, col("x") == "Pro")
    assert features.transform(pd.DataFrame({"x": ["Pro", "PRO"]}))["f"].tolist() == [1, 0]


@pytest.mark.parametrize("n_known", [100, 20_000])
def test_few_new_categories_pass_for_known_ones(n_known):
    known = [f"code {n}" for n in range(n_known)]
    digests = digests_of(known)
    assert among_digests(known, digests).all()
    assert (
        among_digests([f"code {n}" for n in range(n_known, n_known + 5000)], digests).mean() < 0.01
    )
