"""No table, however odd, gives a traceback on any page."""

import numpy as np
import pandas as pd
import pytest

from tests.dashboard.tables import as_csv


def odd_columns(n_rows=60):
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "flag": random.choice(["true", "false", ""], n_rows),
            "day": pd.Timestamp("2024-01-13") + pd.to_timedelta(random.integers(0, 3, n_rows), "D"),
            "stamp": pd.Timestamp("2024-01-13") + pd.to_timedelta(random.random(n_rows), "D"),
            "blank": np.nan,
            "huge": random.choice([-1e308, 0, 1e308, np.inf], n_rows),
            "close": 1e15 + random.integers(0, 4, n_rows),
            "*": random.choice(["NA", "None", "007"], n_rows),
        }
    )


@pytest.mark.thorough
@pytest.mark.parametrize("target", ["flag", "day", "blank", "close"])
def test_odd_columns_as_inputs_and_as_the_target(visitor, target):
    visitor.upload("upload", "odd.csv", as_csv(odd_columns())).set("target", target)
    visitor.open("encoding")
    if target == "blank":
        assert "empty in every row" in visitor.text
        assert visitor.open("search").at.error
        return
    if target == "flag":
        for column in visitor.at.selectbox(key="histogram_column").options:
            assert visitor.set("histogram_column", column).figure("histogram")
    visitor.search(max_order=2).open("findings")
    matching = visitor.found.features.transform(visitor.found.table)["feature_1"]
    assert len(visitor.table("Matching rows")) == matching.sum()  # rows without a target too
    assert visitor.open("export").download("download_csv").startswith(b"flag,day,")


@pytest.mark.parametrize(
    "data", [b"y\n1\n0\n1\n", b"a,y\n", b"a,y\n1,0\n", b"\x89PNG\r\n\x1a\n\0\0"]
)
def test_a_table_with_nothing_to_search_is_explained(visitor, data):
    assert visitor.upload("upload", "odd.csv", data).at.error
    for page in ("encoding", "search"):
        assert visitor.open(page).at.error or visitor.at.info


def test_row_weights_reach_the_search(visitor):
    table = odd_columns()[["flag", "*"]].assign(weight=[0, 1, 2] * 20, negative=-1)
    visitor.load(table, "*").set("weights", "negative")
    assert "not negative" in visitor.text
    visitor.set("weights", "weight").search()
    assert visitor.found.n_rows == 40
