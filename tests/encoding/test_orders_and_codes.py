"""Ordered categories, values that stand apart, missing codes, and columns of nearly numbers."""

import io
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from corrviz import CorrvizError, assess, col, discover, load_features, read_table
from corrviz.bits import unpack
from corrviz.cells.missing import without_codes
from corrviz.encoding import code_doubt, encode, parse_choice, parse_encoding
from corrviz.encoding.orders import order_of
from corrviz.errors import AmbiguityError, Mention
from corrviz.export.features import FeatureSet
from corrviz.formula import Condition, Formula

INPUTS = Path(__file__).parents[1] / "inputs"
SIZES = ["small", "medium", "large", "huge"]


def truths(encoded):
    """Return the rows of each condition, by its text."""
    rows = unpack(encoded.bits, encoded.n_rows).tolist()
    return dict(zip(map(str, encoded.conditions), rows, strict=True))


def of(cells, encoding="auto", **options):
    return encode(pd.DataFrame({"x": cells}), encoding={"x": encoding}, **options)


def applied(encoded, condition, cells):
    """Evaluate a condition on new cells, by way of a saved file."""
    features = FeatureSet.from_formulas({"f": Formula("or", (condition,))}, encoded.columns)
    loaded = load_features(features.to_json().encode())
    assert loaded == features
    return loaded.transform(pd.DataFrame({"x": cells}), warn=False)["f"].tolist()


def test_a_range_leaves_out_its_lower_end_and_reads_as_one():
    ages = Condition("x", "number", "between", (30.0, 50.0))
    days = Condition("x", "date", "between", ("2024-01-01", "2024-03-01"))
    assert applied(of([1, 2]), ages, [30, 31, 50, 51, None]) == [0, 1, 1, 0, 0]
    assert applied(of([1, 2]), days, ["2024-01-01", "2024-03-01", "2024-03-02"]) == [0, 1, 0]
    assert [str(c) for c in (ages, ~ages, days)] == [
        "30 < x <= 50",
        "x <= 30 or > 50",
        "x after 2024-01-01 up to 2024-03-01",
    ]


def test_the_other_two_comparisons_include_and_exclude_their_value():
    at_least = Condition("x", "number", ">=", (2.0,))
    assert applied(of([1, 2, 5]), at_least, [1, 2, None]) == [0, 1, 0]
    assert applied(of([1, 2, 5]), ~at_least, [1, 2, None]) == [1, 0, 0]
    assert str(~at_least) == "x < 2"


def test_codes_give_each_rows_category():
    table = pd.DataFrame({"city": ["b", None, "a", " b"], "zone": [7, 3, None, 7]})
    encoded = encode(table, nominal=["zone"])
    assert encoded.codes("city").tolist() == [1, -1, 0, 1]
    assert encoded.codes("zone").tolist() == [1, 0, -1, 1]


@pytest.mark.parametrize(
    ("cells", "encoding"),
    [
        (pd.Categorical(SIZES, SIZES, ordered=True), "auto"),
        (SIZES, "ordinal:small,medium,large,huge"),
        (SIZES, "ordinal: Small; Medium; Large; Huge"),
    ],
)
def test_ordered_categories_get_thresholds_in_their_own_labels(cells, encoding):
    encoded = of(cells, encoding)
    assert truths(encoded)["x >= large"] == [False, False, True, True]
    middle = encoded.conditions[1]
    assert str(~middle) == "x <= medium"
    assert applied(encoded, ~middle, ["huge", "Small", None, "tiny"]) == [0, 1, 0, 0]
    assert encoded.numbers("x").tolist() == [0, 1, 2, 3]
    assert encoded.point("x", middle.values[0]) == 1
    assert str(encoded.recut(middle, 2, 3)) == "x >= huge"
    span = encoded.span("x", "small", "large")
    assert (str(span), applied(encoded, span, SIZES)) == ("medium <= x <= large", [0, 1, 1, 0])
    assert str(encoded.span("x", "small", "medium")) == "x = medium"


@pytest.mark.parametrize(
    "labels",
    [
        ["Under 18", "18-24", "25-64", "65+"],
        ["5-9", "10-14", "100-104"],
        ["< $10,000", "$10,000 to $24,999", "$25,000 or more"],
        ["100-499", "500-999", "1.000-4.999"],
        ["0.125-0.250", "0.250-1.500", "1.500-3"],
        ["0-20k", "20-50k", "50k-1m"],
        ["(-1.5, 0.0]", "(0.0, 2.5]", "(2.5, 10.0]"],
        ["0", "1", "2", "3+"],
        ["Under 18", "18-24 years old", "25-64 years old", "65 years or older"],
        ["18-24", "25-64", "65 years or older"],
        ["less than 1 year", "1-2 years", "3–10 years", "10+ years"],
    ],
)
def test_bands_are_put_in_order(labels):
    assert order_of(sorted(labels)) == order_of([*labels[::-1], "Unknown"]) == tuple(labels)


@pytest.mark.parametrize(
    "labels",
    [
        ["1-5", "3-8", "9-12"],
        ["555-0101", "555-0102", "556-0101"],
        ["2-1", "3-0", "1-1"],
        ["01067", "10115", "80331"],
        ["A1", "A2", "B1"],
        ["100-500 thousand", "1-5 million", "6-10 million"],
        ["100-500", "1-5 million", "6-10 million"],
        ["9-11am", "1-3pm", "4-6pm"],
        ["3-6 days", "1-2 weeks", "7-9 weeks"],
        ["1-2 times a week", "3-4 times a month", "5-6 times a week"],
        ["100-500m", "1-2km", "3-5km"],
        ["$1-5", "€6-10", "$11-20"],
        [*map(str, range(18, 65)), "65+"],
    ],
)
def test_other_labels_are_not(labels):
    assert order_of(labels) == ()


def test_number_ranges_need_one_threshold():
    table = read_table(INPUTS / "number_ranges.csv")
    encoded = encode(table[["score_band"]])
    wanted = (table.score_band.str[:3].astype(int) >= 700).tolist()
    assert truths(encoded)["score_band >= 700-704"] == wanted
    assert all(condition.is_threshold for condition in encoded.conditions)
    assert encoded.warnings == [] and "ordered" in encoded.notes[0]


def test_a_category_outside_the_order_is_a_blank_to_thresholds():
    encoded = of(["1-2", "3-4", "5+", "Unknown"])
    assert str(~encoded.conditions[0]) == "x <= 1-2 or missing"
    assert truths(encoded)["x = Unknown"] == [False, False, False, True]


def test_an_order_that_does_not_fit_is_refused():
    for encoding in ("ordinal", "ordinal:low,high"):
        with pytest.raises(CorrvizError, match="has the categories 'huge', 'large'"):
            of(SIZES, encoding)
    with pytest.raises(CorrvizError, match="each once"):
        of(SIZES, "ordinal:small,small")
    with pytest.raises(CorrvizError, match="needs an order"):
        replace(of(SIZES).conditions[0], test=">")


def test_an_integer_code_is_one_condition():
    encoded = of([1, 2, 3, 4, 5, 6])
    assert truths(encoded)["x = 4"] == [False, False, False, True, False, False]
    assert [str(encoded.span("x", 3.0, high)) for high in (4.0, 5.0)] == ["x = 4", "3 < x <= 5"]


def test_special_codes_get_conditions_of_their_own_and_no_cut_among_them():
    table = read_table(INPUTS / "special_codes.csv")
    encoded, months = encode(table[["months"]]), table.months
    assert truths(encoded)["months = -8"] == (months == -8).tolist()
    assert min(c.values[0] for c in encoded.conditions if c.is_threshold) == -1
    assert np.unique(encoded.numbers("months"))[:2].tolist() == [-7, 0]
    assert Mention("missing_codes", {"months": [-9, -8, -7]}) in encoded.notes[0].parts


def test_a_threshold_can_be_had_without_a_high_code():
    ages = np.array([*range(20, 80)] * 2 + [999] * 5)
    assert truths(of(ages))["60 < x <= 79"] == ((ages > 60) & (ages < 999)).tolist()


@pytest.mark.parametrize(
    ("cells", "apart"),
    [
        ([1, 2, 3, 4, 5, 9] * 3, (9,)),
        ([*np.linspace(-5, 5, 50), -999, -999], (-999,)),
        ([*range(30)] + [-1] * 20, (-1,)),
        ([*range(14), 96, 96, 98, 98], (96, 98)),
        ([1, 2] * 30 + [-8, -8], (-8,)),
        ([*range(7), 9] * 2, ()),
        ([*range(100)] * 2, ()),
        ([*range(-3, 30)] * 2, ()),
        ([12, 24, 36] * 2, ()),
        ([*range(30), 999], ()),
    ],
)
def test_which_values_stand_apart(cells, apart):
    assert of(cells).columns[0].apart == apart


def test_a_coded_target_gets_an_offer_that_mends_it():
    target = pd.Series([1, 2] * 38 + [-9] * 4)
    assert Mention("missing_codes", {"y": [-9]}) in code_doubt("y", target).parts
    mended = without_codes(target, ["-9"])
    assert mended.isna().sum() == 4 and code_doubt("y", mended) is None


@pytest.mark.parametrize(
    ("cells", "codes", "kind"),
    [
        ([5, 7, -9, 8], -9, "number"),
        (["5", "7", "-9.0", "8"], ["-9"], "number"),
        (np.array([5, 7, 999.9, 8], np.float32), [999.9], "number"),
        (["5", "7", "refused", "8"], "refused", "number"),
        ([0, 1, 9, 1], [9], "boolean"),
        (["007", "b", "7", "c"], [7], "category"),
        (pd.Categorical(["a", "b", "?", "c"]), ["?"], "category"),
        (
            pd.to_datetime(["2024-01-02", "2024-02-03", "1900-01-01", "2024-03-01"]),
            "1900-01-01",
            "date",
        ),
        (["13/01/2024", "14/01/2024", "01/01/1900", "15/01/2024"], "1900-01-01", "date"),
    ],
)
def test_missing_codes_are_blanks_here_and_in_new_tables(cells, codes, kind):
    encoded = of(cells, missing_codes={"x": codes})
    assert encoded.columns[0].kind == kind
    assert truths(encoded)["x is missing"] == [False, False, True, False]
    assert applied(encoded, Condition("x", kind, "missing"), cells) == [0, 0, 1, 0]
    assert not any(rows[2] for text, rows in truths(encoded).items() if text != "x is missing")


def test_missing_codes_that_fit_nothing_are_pointed_out():
    assert "has no '99' to count" in of([1, 2], missing_codes={"x": 99}).warnings[0]
    with pytest.raises(CorrvizError, match="missing_codes names 'z'"):
        of([1, 2], missing_codes={"z": 99})
    with pytest.raises(CorrvizError, match="by its name"):
        of([1, 2], missing_codes=[99])


def test_nearly_numbers_are_noticed_and_mended_in_one_step():
    table = read_table(INPUTS / "nearly_numbers.csv")[["age", "month"]]
    offers = [part for warning in encode(table).warnings for part in getattr(warning, "parts", ())]
    for name in table:
        assert Mention("encoding", {name: "number"}) in offers
    mended = encode(table, encoding={"age": "number", "month": "number"})
    assert mended.warnings == [] and "'65+' in 1 row counts as missing" in mended.notes[0]
    assert truths(mended)["age is missing"] == (table.age == "65+").tolist()
    assert truths(mended)["month > 6"] == (table.month > "06").tolist()


def test_number_treats_stray_cells_alike_whatever_is_beside_them():
    encoded, high = of(["0.5", "2.5", "lots"], "number"), Condition("x", "number", ">", (1.0,))
    assert applied(encoded, high, ["1,5"]) == [0]
    assert applied(encoded, high, ["1,5", "1.5", "many"]) == [0, 1, 0]
    assert "'many'" in encoded.encoder.check([high], pd.DataFrame({"x": ["1", "many"]}))[0]
    with pytest.raises(CorrvizError, match="holds no numbers"):
        of(SIZES, "number")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("18,65", (18, 65)),
        ("50,100,200", (50, 100, 200)),
        ("-5,0,0.05", (-5, 0, 0.05)),
        ("65, 18", (18, 65)),
        ("25,000", (25000,)),
        ("1,000,000", (1e6,)),
        ("$42,500", (42500,)),
        ("2,5%", (0.025,)),
        ("-10, 0", (-10, 0)),
        ("-10, 0, 10", (-10, 0, 10)),
        ("-10,0", (-10, 0)),
        ("$10,$500", (10, 500)),
        ("$25,000; $50,000", (25000, 50000)),
        ("25,000, 50,000", (25000, 50000)),
        ("500; 1000", (500, 1000)),
        ("1250,5; 2000", (1250.5, 2000)),
        ("1250,5;", (1250.5,)),
        ("1.250,5", (1250.5,)),
        ("15.09.2024", ("2024-09-15",)),
        ("01/02/2024, 13/02/2024", ("2024-02-01", "2024-02-13")),
        ("Sep 15, 2024", ("2024-09-15",)),
        ("2024-03-01,2024-06-01 12:30:00", ("2024-03-01", "2024-06-01 12:30:00")),
    ],
)
def test_cut_points_as_people_type_them(typed, meant):
    choice = parse_choice(f"cuts:{typed}")
    assert choice.cuts == meant
    assert parse_choice(str(choice)) == choice


@pytest.mark.parametrize(
    "typed", ["25.000", "25,000,50,000", "1,250; 2,500", "01/02/2024", "100 200"]
)
def test_cut_points_that_could_mean_two_things_get_a_question(typed):
    with pytest.raises(CorrvizError, match=r"\?"):
        parse_choice(f"cuts:{typed}")


@pytest.mark.parametrize(
    ("typed", "low", "high", "meant"),
    [
        ("12,500", 5000, 90000, [12500]),
        ("12,500", 0, 900, [12, 500]),
        ("1,75", 1.4, 2.1, [1.75]),
        ("18,65", 16, 90, [18, 65]),
        ("18,65", 16, 60, [18, 65]),
        ("2, 5", 0, 10, [2, 5]),
    ],
)
def test_the_column_shows_whether_a_comma_parts_two_cuts(typed, low, high, meant):
    encoding = parse_encoding([f"cuts:{typed}"])
    assert [c.values[0] for c in of(np.linspace(low, high, 50), encoding).conditions] == meant


@pytest.mark.parametrize(
    ("typed", "high", "meant"),
    [
        ("12,500", 9e4, [[12500], [12, 500]]),
        ("2,5", 9, [[2.5], [2, 5]]),
        ("1250,5", 2000, [[1250.5], [5, 1250]]),
    ],
)
def test_or_else_the_user_is_asked_and_each_answer_works(typed, high, meant):
    cells = np.linspace(0, high, 50)
    with pytest.raises(AmbiguityError) as asked:
        of(cells, f"cuts:{typed}")
    for answer, cuts in zip(asked.value.answers.values(), meant, strict=True):
        again = str(parse_choice(answer.value["x"]))
        assert [c.values[0] for c in of(cells, again).conditions] == cuts


def test_a_typo_in_an_order_is_named_but_an_absent_label_is_none():
    tiers = ["bronze", "silver", "gold", "platinum"]
    with pytest.raises(CorrvizError, match=r"no category 'platnum'. Did you mean 'platinum'"):
        of(tiers, "ordinal:bronze, silver, Gold, platnum")
    assert "x >= gold" in truths(of([*tiers[:3], "Unknown"], f"ordinal:{','.join(tiers)}"))


@pytest.mark.parametrize("labels", [[5, 4, 3, 2, 1, 0], list("543210"), [3, 4, 5, 0, 1, 2]])
def test_an_order_of_numbers_selects_what_it_prints(labels):
    table = pd.DataFrame({"x": pd.Categorical(labels * 9, labels, ordered=True)})
    numbers = table.astype(int)
    for text, rows in truths(encode(table)).items():
        code = text.replace("{", "[").replace("}", "]").replace(" = ", " == ")
        assert numbers.eval(code).tolist() == rows
    mine = assess(table.assign(y=[0, 1] * 27), "y", col("x") <= 3).features
    assert mine.transform(table).iloc[:, 0].tolist() == (numbers.x <= 3).tolist()


def test_a_label_with_a_sign_follows_no_other_sign():
    encoded = of(["<25", "25-40", "41-60", ">60"])
    texts = [str(side) for c in encoded.conditions[:3:2] for side in (c, ~c)]
    assert texts == ["x >= 25-40", "x = <25", "x = >60", "x <= 41-60"]


def test_none_of_a_small_count_reads_as_zero():
    table = pd.DataFrame({"options": [0, 1, 2, 3] * 30})
    found = discover(table.assign(left=table.options == 0), "left")
    assert str(found.findings[0].formula) == "options = 0"


def test_the_outside_of_a_range_fails_on_a_blank_unless_it_says_so():
    outside = ~Condition("x", "number", "between", (13.0, 62.0))
    assert applied(of([1, 20, 70]), outside, [13, 14, 62, 63, None]) == [1, 0, 0, 1, 0]
    admitting = replace(outside, blanks=True)
    assert applied(of([1, 20, None]), admitting, [13, 14, None]) == [1, 0, 1]
    assert str(outside & admitting) == "(x <= 13 or > 62) AND (x <= 13 or > 62 or missing)"
    sizes = ~of(SIZES, f"ordinal:{','.join(SIZES)}").span("x", "small", "large")
    assert str(sizes) == "x <= small or >= huge"
    assert applied(of(SIZES), sizes, [*SIZES, None]) == [1, 0, 0, 1, 0]


def test_a_cut_outside_the_data_is_pointed_out():
    (warning,) = of([1000, 1400, 1600], "cuts:1;500").warnings
    assert "runs from 1000 to 1600, so the cut at 1 and 500 parts no rows" in warning
    assert of([1000, 1400, 1600], "cuts:1500").warnings == []


def test_choices_with_marks_in_them_survive_the_command_line():
    items = ["a=b=ordinal:<=5,>5", "t=tags:=", "c=ordinal:1,000 or less;more"]
    assert parse_encoding(items) == {
        "a=b": "ordinal:<=5,>5",
        "t": "tags:=",
        "c": "ordinal:1,000 or less;more",
    }


def test_declared_text_stays_text():
    arrow, file = pa.table({"version": ["1.1", "1.10", "2.0"], "n": ["1", "2", "5"]}), io.BytesIO()
    arrow.to_pandas().to_parquet(file)
    table = read_table(file.getvalue())
    assert table.to_dict("list") == arrow.to_pydict()
    assert read_table(file.getvalue(), decimal=".")["n"].tolist() == [1, 2, 5]
    for given in (arrow, table):
        assert truths(encode(given))["version = 1.10"] == [False, True, False]
        assert "n > 1" in truths(encode(given))


def test_counts_act_as_repeated_rows():
    n = 20
    table = pd.DataFrame(
        {
            "shop": [f"s{at}" for at in range(n)],
            "order_no": range(n),
            "age": [*range(30, 29 + n), 999],
            "member": ["YES"] * 2 + ["yes"] + ["no"] * (n - 3),
            "note": [f"word{at} is here" for at in range(n)],
        }
    )
    counts = np.arange(n) % 3 * 4 + 1
    for encoding in ("auto", {"note": "words"}):
        counted = encode(table, encoding=encoding, weights=counts * 1.0, counts=counts * 1.0)
        repeated = encode(table.loc[table.index.repeat(counts)], encoding=encoding)
        assert (
            counted.conditions == repeated.conditions != encode(table, encoding=encoding).conditions
        )
        assert (counted.warnings, counted.notes) == (repeated.warnings, repeated.notes)
