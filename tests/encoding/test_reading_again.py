"""A column is read in every later table as it was in the one searched."""

import sqlite3
import warnings
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from click.testing import CliRunner

import corrviz
from corrviz import CorrvizError, FormulaClassifier, discover, load_features, read_table
from corrviz.cli import main
from corrviz.encoding import as_table, encode
from corrviz.errors import AmbiguityError
from corrviz.export.features import FeatureSet
from corrviz.formula import Condition, Formula

INPUTS = Path(__file__).parents[1] / "inputs"
LATE = Condition("Signup Date", "date", ">", ("2024-06-01",))
BIG = 2**53


def saved(table, *conditions, **options):
    """Return a feature for each condition, or for all of the table's, by way of a saved file."""
    encoded = encode(table, **options)
    chosen = conditions or [*encoded.conditions, *(~c for c in encoded.conditions)]
    formulas = {f"f{at}": Formula("or", (c,)) for at, c in enumerate(chosen)}
    return load_features(FeatureSet.from_formulas(formulas, encoded.columns).to_json().encode())


def late_in_next_file():
    texts = pd.read_csv(INPUTS / "day_first_next.csv")["Signup Date"]
    return (pd.to_datetime(texts, format="%d/%m/%Y") > "2024-06-01").astype(int).tolist()


@pytest.mark.parametrize("searched_as_text", [False, True])
@pytest.mark.parametrize("as_text", [False, True])
def test_dates_are_read_in_the_searched_order(searched_as_text, as_text):
    features = saved(read_table(INPUTS / "day_first.csv", as_text=searched_as_text), LATE)
    new = read_table(INPUTS / "day_first_next.csv", as_text=as_text)
    assert features.transform(new)["f0"].tolist() == late_in_next_file()
    assert features.check(new) == features.encoder.file_doubts(new) == []


def test_apply_and_predict_read_dates_in_the_searched_order(tmp_path):
    table = read_table(INPUTS / "day_first.csv")
    model = FormulaClassifier(max_terms=1, encoding={"Signup Date": "cuts:2024-06-01"})
    model.fit(table[["Signup Date"]], (table["Signup Date"] > "2024-06-01").astype(int))
    assert model.predict(read_table(INPUTS / "day_first_next.csv")).tolist() == late_in_next_file()
    for column, thing in (("f0", saved(table, LATE)), ("prediction", model)):
        thing.save(tmp_path / "saved.json")
        paths = [tmp_path / "saved.json", INPUTS / "day_first_next.csv"]
        output = tmp_path / f"{column}.csv"
        result = CliRunner().invoke(main, ["apply", *map(str, paths), "--output", str(output)])
        assert pd.read_csv(output)[column].tolist() == late_in_next_file()
        assert "month first" not in result.output


@pytest.mark.parametrize("as_text", [False, True])
def test_a_file_that_contradicts_the_order_gets_a_message(as_text):
    features = saved(read_table(INPUTS / "day_first.csv"), LATE)
    new = read_table(b"Signup Date,x\n02/10/2024,1\n07/25/2024,2\n", as_text=as_text)
    with pytest.warns(UserWarning, match="month first, unlike the table that was searched"):
        assert features.transform(new)["f0"].tolist() == [0, 1]


def test_an_order_that_neither_table_shows_is_asked_for():
    features = saved(pd.DataFrame({"Signup Date": ["2024-01-15", "2024-08-15"]}), LATE)
    file = b"Signup Date,x\n02/10/2024,1\n07/03/2024,2\n"
    for as_text in (False, True):
        with pytest.raises(AmbiguityError, match="dayfirst=True"):
            features.transform(read_table(file, as_text=as_text))
    assert features.transform(read_table(file, dayfirst=True))["f0"].tolist() == [1, 0]


def test_numbers_are_read_with_the_searched_decimal_mark():
    high = Condition("x", "number", ">", (2.0,))
    features = saved(read_table(b"x;y\n0,5;1\n3,25;2\n"), high)
    for new in (pd.DataFrame({"x": ["1,234", "2,500"]}), read_table(b"x\ty\n1,234\t1\n2,500\t2\n")):
        assert features.transform(new)["f0"].tolist() == [0, 1]
        assert features.check(new) == []


def test_whole_numbers_with_blanks_contradict_no_decimal_mark():
    features = saved(read_table(b"x;y\n0,5;1\n;1\n3,25;2\n"), Condition("x", "number", ">", (2.0,)))
    assert features.check(read_table(b"x,y\n1,1\n,2\n3,3\n")) == []
    assert "a decimal point, unlike" in features.check(read_table(b"x,y\n1.250,1\n"))[0]


def test_categories_that_a_new_file_merges_into_one_number_are_refused():
    features = saved(pd.DataFrame({"version": ["1.1", "1.10", "beta"] * 5}))
    with pytest.raises(CorrvizError, match=r"cannot tell '1.1', '1.10' apart"):
        features.transform(pd.DataFrame({"version": [1.1]}))
    assert features.check(read_table(b"version,y\n1.10,1\n", as_text=True)) == []


def test_a_holdout_reads_dates_in_the_order_of_the_whole_table():
    random = np.random.default_rng(0)
    days, months = random.integers(1, 13, (2, 120))
    days[0] = 25  # the only cell that shows the order
    texts = [f"{day:02}/{month:02}/2024" for day, month in zip(days, months, strict=True)]
    table = pd.DataFrame({"day": texts, "y": months > 6})
    for seed in range(3):
        options = {"encoding": "cuts:2024-06-30", "holdout": 0.4, "random_state": seed}
        assert discover(table, "y", **options).to_frame()["holdout_score"][0] == pytest.approx(1)


def test_a_rare_count_of_two_is_yes_everywhere():
    table = pd.DataFrame({"claims": [0, 1] * 50 + [2]})
    for seed in range(10):
        found = discover(table.assign(y=table.claims > 0), "y", holdout=0.3, random_state=seed)
        assert found.to_frame()["holdout_score"][0] == pytest.approx(1)
    model = FormulaClassifier().fit(table[:100], table.claims[:100])
    new = pd.DataFrame({"claims": [0, 1, 2]})
    with pytest.warns(UserWarning, match="other numbers in 1 row"):
        assert model.predict(new).tolist() == [0, 1, 1]
        transformed = model.features_.transform(new).iloc[:, 0].tolist()
    with closing(sqlite3.connect(":memory:")) as database:
        new.to_sql("t", database)
        in_sql = [row[0] for row in database.execute(model.features_.to_sql("t"))]
    assert transformed == in_sql and transformed[0] != transformed[1] == transformed[2]


def test_a_code_and_a_number_in_one_column_stay_apart_in_a_holdout():
    codes = ["007", 7, "a", "b"] * 30
    table = pd.DataFrame({"code": codes, "y": [code == "007" for code in codes]})
    found = discover(table, "y", holdout=0.3)
    assert found.to_frame()["holdout_score"][0] == pytest.approx(1)
    assert sum(c.rows for c in found.explain()[1].cells if c.true) == found.findings[0].n_true


def test_new_blanks_are_treated_as_the_scorecard_prints_and_are_counted():
    ages = pd.DataFrame({"age": range(18, 78)})
    young = saved(ages, ~Condition("age", "number", ">", (40.0,)))
    model = FormulaClassifier().fit(ages, ages.age <= 40)
    new = pd.DataFrame({"age": [30, None, None, 50]})
    with pytest.warns(UserWarning, match="'age' has a blank in 2 rows, and had none"):
        assert young.transform(new)["f0"].tolist() == [1, 0, 0, 0]
        totals = model.decision_function(new)
    assert repr(young) == "f0: age <= 40"
    by_hand = sum(term.weight * new.eval(str(term.formula)) for term in model.terms_)
    np.testing.assert_allclose(totals, model.intercept_ + by_hand)


def test_a_wholly_empty_column_is_reported_even_if_it_had_blanks():
    features = saved(pd.DataFrame({"age": [30, 50, None] * 5}))
    assert features.check(pd.DataFrame({"age": [30, None]})) == []
    (doubt,) = features.check(pd.DataFrame({"age": [None, None]}))
    assert "nothing but blanks in 2 rows" in doubt


def test_another_case_matches_where_only_one_category_fits():
    plus, pro = (Condition("plan", "category", "in", (key,)) for key in ("Plus", "Pro"))
    features = saved(pd.DataFrame({"plan": ["Plus", "Pro", "PRO"] * 5}), plus, pro)
    new = pd.DataFrame({"plan": ["plus", "pro", "PRO", "Pro"]})
    assert features.transform(new, warn=False).to_numpy().T.tolist() == [[1, 0, 0, 0], [0, 0, 0, 1]]
    taken, unseen = features.check(new)
    assert "('pro')" in unseen and "'plus', which is taken for the category 'Plus'" in taken


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas])
def test_polars_and_arrow_columns_are_matched_by_name(convert):
    table = pd.read_csv(INPUTS / "named_columns.csv")
    inputs = table.drop(columns="y")
    model = FormulaClassifier().fit(convert(inputs), table.y)
    assert model.feature_names_in_.tolist() == list(inputs)
    wanted = FormulaClassifier().fit(inputs, table.y).predict(inputs)
    assert model.predict(convert(inputs.iloc[:, ::-1])).tolist() == wanted.tolist()
    found = discover(convert(table), "y")
    assert found.features == discover(table, "y").features
    assert found.features.transform(convert(table)).equals(found.features.transform(table))


@pytest.mark.parametrize("order", [["who", "age", "kids"], ["kids", "who", "age"], ["age", "kids"]])
def test_an_arrow_table_of_an_indexed_frame_keeps_each_columns_values(order):
    columns = {"who": ["a", "b"], "age": pd.array([30, None]), "kids": pd.array([None, 2])}
    arrow = pa.Table.from_pandas(pd.DataFrame(columns).set_index("who")).select(order)
    table = as_table(arrow)
    assert (table["age"].fillna(-1).tolist(), table["kids"].fillna(-1).tolist()) == (
        [30, -1],
        [-1, 2],
    )
    assert "who" not in table


def test_polars_widest_integers_are_read():
    table = pl.DataFrame(
        {"n": [1, 5, 9], "code": [2**70, 2**70 + 1, 3]}, dict.fromkeys(["n", "code"], pl.Int128)
    )
    assert {"n > 1", f"code = {2**70 + 1}"} <= set(map(str, encode(table).conditions))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (pa.table([[1, 2], [3, 4]], names=["x", "x"]), "several columns named 'x'"),
        (pl.DataFrame({"x": [object(), object()]}), "'x' holds Python objects"),
        (pd.DataFrame({"x": ["a", "b\ud800"]}, dtype=object), "'x' has .* half of a Unicode"),
        (pd.DataFrame({"x": [["a"], ["b\ud800"]]}), "'x' has .* half of a Unicode"),
        (pd.DataFrame([1, 2], columns=pd.Index(["\ud800"], object)), "header has .* half of a"),
    ],
)
def test_a_column_that_cannot_be_read_is_named(table, message):
    with pytest.raises(CorrvizError, match=message):
        encode(table)


def test_a_number_or_date_saved_as_text_is_still_its_category():
    one, day = (Condition("x", "category", "in", (key,)) for key in ("1", "2024-03-01"))
    features = saved(pd.DataFrame({"x": ["1", "2024-03-01", "other"]}), one, day)
    new = pd.DataFrame({"x": ["1.0", "2024-03-01 00:00:00"]})
    assert features.transform(new).to_numpy().tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize("table", [[[1]], np.ones((2, 2)), pl.Series("a", [1]), None])
def test_what_is_no_table_is_refused(table):
    with pytest.raises(CorrvizError, match="must be a pandas DataFrame, or a polars or Arrow"):
        as_table(table)


@pytest.mark.parametrize("sign", [1, -1])
def test_long_integers_stay_apart_wherever_they_stand(sign):
    ids = [1, 2] * 60 + [sign * BIG, sign * (BIG + 1)] * 20
    hit = [value == sign * (BIG + 1) for value in ids]
    table = pd.DataFrame({"code": ids, "y": hit})
    with_blank = pl.DataFrame({"code": [*ids, None], "y": [*hit, False]})
    for given in (table, table[::-1], with_blank, read_table(table.to_csv(index=False).encode())):
        assert str(discover(given, "y").findings[0].formula) == f"code = {sign * (BIG + 1)}"


def test_long_integers_stay_apart_as_classes():
    table = pd.DataFrame({"x": [0, 1] * 30, "y": [BIG, BIG + 1] * 30})
    finding = discover(table, "y", positive=BIG + 1).findings[0]
    assert (finding.positive, finding.n_true, abs(finding.score)) == (BIG + 1, 30, 1)


def spelt_table(random, n_rows):
    """Return text in which most cells, taken alone, could be read in two ways."""
    day, month = random.integers(1, 14, n_rows), random.integers(1, 13, n_rows)
    amounts = [f"{a},{b:03}" for a, b in random.integers(1, [9, 999], (n_rows, 2))]
    return pd.DataFrame(
        {
            "day": ["13/01/2024", *map("{:02}/{:02}/2024".format, day[1:], month[1:])],
            "amount": ["0,5", *amounts[1:]],
            "code": random.choice(np.array(["007", 7, "1.1", "1.10", "NA", "F"], object), n_rows),
            "answer": random.choice(["yes", "No", "n/a"], n_rows),
            "count": random.choice([0, 1], n_rows),
        }
    )


@pytest.mark.thorough
@pytest.mark.parametrize("seed", range(4))
def test_a_rows_features_and_prediction_do_not_depend_on_the_rows_beside_it(seed):
    random = np.random.default_rng(seed)
    table, new = spelt_table(random, 120), spelt_table(random, 24)
    new.loc[3, "count"], new.loc[4, "amount"], new.loc[5, "code"] = 2, None, "f"
    y = (table.day.str[3:5] > "06") ^ (table.amount > "4") ^ (table.code == "007")
    model = FormulaClassifier(max_terms=4, max_order=3, budget=1e6).fit(table, y)
    model, features = corrviz.load_model(model.to_json().encode()), saved(table)
    assert {"day", "amount"} <= set(model.features_.columns)
    with warnings.catch_warnings(action="ignore"):
        together, totals = features.transform(new), model.decision_function(new)
        batches = [[row] for row in range(8)] + [random.permutation(24)[:n] for n in (2, 3, 9)]
        for rows in batches:
            batch = new.iloc[rows].infer_objects()
            assert features.transform(batch).equals(together.iloc[rows])
            np.testing.assert_allclose(model.decision_function(batch), totals[rows])
