"""Which conditions each kind of column yields, and that their bits are true to their text."""

import json
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from corrviz import CorrvizError, discover, limits
from corrviz.bits import pack, unpack
from corrviz.encoding import encode, parse_choice, parse_encoding, uses_target
from tests.encoding import naive


def texts(cells, **options):
    return [str(c) for c in encode(pd.DataFrame({"x": cells}), **options).conditions]


def plan_of(cells, name="x", **options):
    table = pd.DataFrame({name: cells})
    encoded = encode(table.assign(other=np.arange(len(table)) % 2), **options)
    return encoded.columns[0], " ".join(encoded.warnings)


@pytest.mark.parametrize("n_rows", [63, 64, 65, 200])
@pytest.mark.parametrize("encoding", ["auto", "paper", "quantiles:3", {"count": "categories"}])
@pytest.mark.parametrize("negation", [True, False])
def test_bits_agree_with_a_reading_cell_by_cell(n_rows, encoding, negation):
    table = naive.mixed_table(n_rows + negation, n_rows)
    labels = np.random.default_rng(0).random(n_rows) < 0.4
    encoded = encode(table, encoding=encoding, negation=negation, labels=labels)
    assert set(encoded.encoder.sources(c.column for c in encoded.conditions)) == set(table)
    assert np.array_equal(encoded.bits, pack(naive.truth(encoded.conditions, table)))
    assert encoded.bits.flags.c_contiguous and encoded.bits.flags.writeable
    negated = [~condition for condition in encoded.conditions]
    assert np.array_equal(encoded.encoder.evaluate(negated, table), naive.truth(negated, table))


@pytest.mark.parametrize(
    ("cells", "with_not", "without_not"),
    [
        ([0, 1], ["x"], ["x"]),
        ([True, False], ["x"], ["x"]),
        (["1", "0"], ["x"], ["x"]),
        (["t", "f"], ["x = t"], ["x = t", "x = f"]),
        (["Yes", "no", "Yes", "YES"], ["x = Yes"], ["x = Yes", "x = no"]),
        (["T", "N"], ["x = T"], ["x = N", "x = T"]),
        (["pro", "basic"], ["x = pro"], ["x = basic", "x = pro"]),
        ([12, 24, 36], ["x > 12", "x > 24"], ["x > 12", "x <= 12", "x > 24", "x <= 24"]),
        ([1, 2, None], ["x > 1", "x <= 1", "x is missing"], None),
        ([0, 1, None], ["x = 1", "x = 0", "x is missing"], None),
        (["y", "n", "?"], ["x = y", "x = n", "x is missing"], None),
        (["a", "b", " "], ["x = a", "x = b", "x is missing"], None),
        (["NA", "None", "007"], ["x = 007", "x = NA", "x = None"], None),
        (["a", None], ["x = a", "x is missing"], None),
        ([5, None], ["x is missing"], ["x = 5", "x is missing"]),
        (pd.Categorical([10, 2, 3]), ["x = 2", "x = 3", "x = 10"], None),
        ([{"a": 1}, [1], [2]], ["x = [1]", "x = [2]", "x = {'a': 1}"], None),
    ],
)
def test_auto_on_small_columns(cells, with_not, without_not):
    assert texts(cells) == with_not
    assert texts(cells, negation=False) == (without_not or with_not)


@pytest.mark.parametrize("dtype", ["Int8", "uint64", "float32", "Float32", "int64[pyarrow]", "str"])
def test_the_dtype_does_not_matter(dtype):
    assert texts(pd.Series([3, 1, 2]).astype(dtype)) == ["x > 1", "x > 2", "x = 2"]


def test_decimals_and_infinities_are_numbers():
    assert texts([Decimal("0.5"), Decimal("0.6")]) == ["x > 0.5"]
    assert texts([-np.inf, 3, 4, np.inf]) == ["x > 0", "x > 3", "x > 4"]


def test_values_at_the_edge_of_their_type():
    assert texts([2**60, 2**60 + 1]) == [f"x = {2**60 + 1}"]
    assert texts([0, 1], encoding={"x": [0.5]}) == ["x > 0.5"]
    ends = np.array(["2024-01-01", "9999-12-31T23:59:59.999999"], "datetime64[us]")
    assert texts(ends, nominal=["x"]) == ["x = 9999-12-31 23:59:59"]


def test_a_date_column_with_a_blank():
    signup = pd.to_datetime(["2024-02-20", "2024-03-05", "2024-03-06", None])
    assert texts(signup) == ["x after 2024-03-01", "x after 2024-03-05", "x is missing"]
    condition = encode(pd.DataFrame({"x": signup})).conditions[0]
    assert str(~condition) == "x on or before 2024-03-01 or missing"
    assert texts(["2024-03-01 09:10", "2024-03-01 10:30"]) == ["x after 2024-03-01 10:00:00"]
    assert "month first" in plan_of(["01/02/2024", "03/04/2024"])[1]


def test_copies_and_complements_stay_but_constants_go():
    encoded = encode(pd.DataFrame({"a": [0, 1], "b": [0, 1], "c": [1, 0], "d": 7, "e": None}))
    assert [str(condition) for condition in encoded.conditions] == ["a", "b", "c"]
    assert encoded.warnings == [
        "Column 'd' is left out: it is constant.",
        "Column 'e' is left out: it is empty.",
    ]


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("customer_id", np.arange(200) * 7, "identifier"),
        ("PassengerId", np.arange(200), "identifier"),
        ("Unnamed: 0", np.arange(200), "identifier"),
        ("who", [f"C-{n}" for n in range(200)], "identifier"),
        ("who", [f"{n:05}" for n in range(200)], "identifier"),
        ("note", [f"called on day {n}" for n in range(200)], "free text"),
        ("price", [*map(str, range(199)), "about 5"], "numbers, but also 'about 5'"),
    ],
)
def test_columns_left_out_with_a_reason(name, cells, reason):
    plan, warnings = plan_of(cells, name)
    assert not plan.conditions
    assert reason in plan.reason
    assert f"{name!r} is left out" in warnings


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("age", np.arange(200)),
        ("paid", np.arange(200) * 131),
        ("number_of_visits", np.arange(200)),
        ("price_index", np.arange(200)),
        ("index", np.arange(200) / 7),
        ("store_id", np.arange(200) % 9),
    ],
)
def test_real_numbers_are_not_taken_for_identifiers(name, cells):
    assert len(plan_of(cells, name)[0].conditions) >= 8


def test_a_named_choice_overrides_the_screening():
    plan, _ = plan_of(np.arange(200), "id", encoding={"id": 4})
    assert [str(c) for c in plan.conditions] == ["id > 49", "id > 99", "id > 149"]


@pytest.mark.parametrize("n_values", [60, 200])
@pytest.mark.parametrize("spell", ["c{:03}".format, float])
def test_every_category_has_a_condition_and_the_rarer_ones_are_lists(n_values, spell):
    cells = [spell(n) for n in range(n_values) for _ in range(4 if n % 4 else 3)]
    table = pd.DataFrame({"x": [*cells, None]}).sample(frac=1, random_state=0)
    encoded = encode(table, nominal=["x"])
    assert len(encoded.conditions) == n_values + 1 and encoded.warnings == []
    assert len(encoded.bits) == (61 if n_values == 60 else 51)
    truth = unpack(encoded.packed(range(n_values + 1)), len(table))
    assert np.array_equal(truth, naive.truth(encoded.conditions, table))


@pytest.mark.thorough
@pytest.mark.parametrize("n_shops", [55, 300])
def test_the_smallest_of_many_shops_is_found(n_shops):
    shops = [f"s{n}" for n in range(n_shops) for _ in range(20)] + ["tiny"] * 18
    fails = np.random.default_rng(0).random(len(shops)) < 0.1
    table = pd.DataFrame({"shop": shops, "fails": fails | (np.array(shops) == "tiny")})
    assert str(discover(table, "fails").findings[0].formula) == "shop = tiny"


def test_text_in_a_frame_is_read_as_a_files_cells_are():
    assert plan_of(["1.1", "1.10", "1.9"] * 3)[0].categories == ("1.1", "1.10", "1.9")
    assert [str(c) for c in plan_of(["1.234", "800"] * 3)[0].conditions] == ["x > 800"]


def test_a_common_value_among_free_text_is_kept():
    plan, _ = plan_of(["no complaint"] * 60 + [f"text number {n}" for n in range(140)])
    assert [str(c) for c in plan.conditions] == ["x = no complaint"]


@pytest.mark.parametrize(
    ("choice", "wanted"),
    [
        ("best", ["x > 1"]),
        (2, ["x > 2", "x is missing"]),
        ([3.5, 0], ["x > 0", "x > 3.5", "x is missing"]),
        ("categories", ["x = 1", "x = 2", "x = 3", "x = 4", "x is missing"]),
        ("bits", ["x in {2, 4}", "x in {3, 4}"]),
    ],
)
def test_each_choice_and_its_spelling(choice, wanted):
    labels = np.array([False, True, True, True, False])
    spelt = json.loads(json.dumps(parse_encoding([f"x={parse_choice(choice)}"])))
    for encoding in ({"x": choice}, {"*": choice}, spelt):
        assert texts([1, 2, 3, 4, None], encoding=encoding, labels=labels) == wanted
        assert uses_target(encoding) == (choice == "best")


def test_a_default_applies_where_it_suits():
    table = pd.DataFrame({"n": [1, 2, 3, 4], "t": list("abab"), 7: [1, 2, 3, 1], "s": [0, 1, 0, 1]})
    encoded = encode(table, encoding={"*": 2, "s": "skip"}, nominal=[7])
    assert list(map(str, encoded.conditions)) == ["n > 2", "t = b", "7 = 1", "7 = 2", "7 = 3"]
    assert [plan.choice for plan in encoded.columns] == ["quantiles:2", "auto", "auto", "skip"]
    assert not encoded.warnings


def test_opposite_spells_a_negation_without_not():
    table = pd.DataFrame({"sex": ["f", "m"], "vip": ["No", "Yes"], "n": [1, 2], "flag": [0, 1]})
    encoded = encode(table)
    opposites = [encoded.opposite(condition) for condition in encoded.conditions]
    assert list(map(str, opposites)) == ["sex = f", "vip = No", "n <= 1", "None"]
    blanks = encode(pd.DataFrame({"sex": ["f", "m", None]}))
    assert blanks.opposite(blanks.conditions[0]) is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"nominal": ["aeg"]}, "Did you mean 'age'"),
        ({"exclude": "plans"}, "Did you mean 'plan'"),
        ({"encoding": {"Age": 4}}, "Did you mean 'age'"),
        ({"encoding": "papper"}, "Did you mean 'paper'"),
        ({"encoding": {"age": 1}}, "Column 'age': The number of quantiles"),
        ({"encoding": {"age": []}}, "one or more numbers"),
        ({"encoding": {"age": "cuts:1,inf"}}, "neither a number nor a date"),
        ({"encoding": {"age": ["2024-01-01"]}}, "read as number"),
        ({"encoding": {"plan": "best"}}, "read as category"),
        ({"encoding": "paper"}, "target with two classes"),
        ({"exclude": ["age", "plan"]}, "No column can be used"),
    ],
)
def test_mistakes_name_their_cause(options, message):
    with pytest.raises(CorrvizError, match=message):
        encode(pd.DataFrame({"age": [1, 2, 3], "plan": list("abc")}), **options)


def test_repeated_names_and_limits(monkeypatch):
    with pytest.raises(CorrvizError, match="several columns named '1'"):
        encode(pd.DataFrame({1: [0, 1], "1": [0, 1]}))
    table = pd.DataFrame({"a": range(4), "b": range(4)})
    monkeypatch.setattr(limits, "MAX_CONDITIONS", 5)
    with pytest.raises(CorrvizError, match="limit of 5 conditions at column 'b'"):
        encode(table)
    monkeypatch.setattr(limits, "MAX_COLUMNS", 1)
    with pytest.raises(CorrvizError, match="2 columns, and the limit is 1"):
        encode(table)
