"""Rules written with `col`, and how they are fitted to a table's columns."""

import datetime as dt

import numpy as np
import pandas as pd
import pytest

from corrviz import CorrvizError, load_features
from corrviz.encoding import bind, encode
from corrviz.export.features import FeatureSet
from corrviz.formula import Condition, Formula, at_least, col

TABLE = pd.DataFrame(
    {
        "age": [30, 40, 50, None],
        "senior": ["No", "No", "Yes", "Yes"],
        "zip": ["01067", "10115", "01067", "80331"],
        "month": ["01", "06", "07", "12"],
        "plan": ["Basic", "Plus", "Pro", "Plus"],
        "signup": ["13/01/2024", "01/02/2024", "01/03/2024", "02/03/2024"],
        "size": pd.Categorical(["S", "M", "L", "M"], ["S", "M", "L"], ordered=True),
        "codes": ["E11;I10", "E1", "I10", None],
        "note": ["Call now", "recall", "CALL", "fine"],
    }
)
ENCODER = encode(TABLE, encoding={"codes": "tags", "note": "words"}).encoder
AGE, SENIOR, PLAN = col("age"), col("senior"), col("plan")


@pytest.mark.parametrize(
    ("rule", "text", "rows"),
    [
        (AGE > 40, "age > 40", "0010"),
        (np.float32(40) <= AGE, "age >= 40", "0110"),
        (AGE < "40", "age < 40", "1000"),
        (AGE != 40, "age != 40 or missing", "1011"),
        (~(AGE <= 40), "age > 40 or missing", "0011"),
        (AGE.between(30, 50), "30 < age <= 50", "0110"),
        (AGE.is_missing(), "age is missing", "0001"),
        (SENIOR == 1, "senior", "0011"),
        (col("senior") == np.True_, "senior", "0011"),
        (SENIOR == "No", "senior = No", "1100"),
        (SENIOR > 0, "senior", "0011"),
        (SENIOR >= 0, "senior is not missing", "1111"),
        (col("zip") == 1067, "zip = 01067", "1010"),
        (col("month") > 6, "month > 6", "0011"),
        (col("PLAN").isin({"plus", "Pro"}), "plan in {Pro, Plus}", "0111"),
        (col("signup") > "01/02/2024", "signup after 2024-02-01", "0011"),
        (col("signup") >= dt.date(2024, 3, 1), "signup on or after 2024-03-01", "0011"),
        (col("signup") == "2024-02-01", "signup = 2024-02-01", "0100"),
        (col("signup") < np.datetime64("2024-02-01", "ns"), "signup before 2024-02-01", "1000"),
        (col("signup") <= pd.Timestamp("2024-02-01 01:00+01:00"), None, "1100"),
        (col("size") >= "M", "size >= M", "0111"),
        (col("size").between("S", "M"), None, "0101"),
        (col("codes").has("E1"), "codes has E1", "0100"),
        (col("codes").has("E1") | col("codes").has("E11"), "codes has any of {E1, E11}", "1100"),
        (col("note").has("Call"), 'note has "call"', "1010"),
        (
            (AGE > 30) & (SENIOR == 0) | (PLAN == "Pro"),
            "(age > 30 AND senior = 0) OR plan = Pro",
            "0110",
        ),
        ((AGE > 30) ^ (PLAN == "Plus"), "age > 30 XOR plan = Plus", "0011"),
        (at_least(2, AGE > 30, SENIOR == 1, PLAN == "Plus"), None, "0111"),
        (~at_least(2, [AGE > 30, SENIOR == 1, PLAN == "Plus"]), None, "1000"),
    ],
)
def test_a_rule_reads_and_selects_as_written(rule, text, rows):
    bound = bind(rule, ENCODER)
    assert text in (None, str(bound))
    saved = FeatureSet({"f": bound}, encoder=ENCODER).to_json()
    selected = load_features(saved.encode()).transform(TABLE, warn=False)["f"]
    assert "".join(map(str, selected)) == rows


def test_a_rule_with_plain_values_needs_no_table_to_fit_it():
    features = FeatureSet({"f": (AGE <= 40) & PLAN.isin(["Plus", "Pro"])})
    assert features.transform(TABLE)["f"].tolist() == [0, 1, 0, 0]
    assert load_features(features.to_json().encode()).formulas == features.formulas


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda: 30 < AGE <= 50, "between"),
        (lambda: (AGE > 30) and (AGE < 50), "Use &"),
        (lambda: AGE > 30 & SENIOR == 1, "in brackets"),
        (lambda: (AGE > 30) & SENIOR, "in brackets"),
        (lambda: AGE == None, "is_missing"),  # noqa: E711
        (lambda: col("size") < AGE, "can be compared with a number"),
        (lambda: AGE.between(50, 30), "low < high"),
        (lambda: AGE.isin([]), "at least one"),
        (lambda: at_least(3, AGE > 1, AGE > 2), "from 1 to the number of rules"),
        (lambda: col("agee") > 1, "Did you mean 'age'"),
        (lambda: PLAN == "Basik", "Did you mean 'Basic'"),
        (lambda: PLAN > "Basic", "ordinal"),
        (lambda: PLAN.has("Basic"), "tags"),
        (lambda: col("codes") == "E11", "Use has"),
        (lambda: col("note").has("call now"), "several"),
        (lambda: col("size").between("L", "S"), "lower end first"),
        (lambda: AGE > "old", "holds numbers"),
        (lambda: col("signup") > 5, "holds dates"),
        (lambda: SENIOR == 2, "holds yes or no"),
        (lambda: SENIOR > 1, "No cell can meet"),
        (lambda: "age > 40", "not a rule"),
    ],
)
def test_mistakes_are_named(write, message):
    with pytest.raises(CorrvizError, match=message):
        bind(write(), ENCODER)


def test_and_or_and_if_refuse_the_formulas_of_findings_too():
    condition = Condition("a", "boolean", "in", (True,))
    for rule in (condition, Formula("or", (condition,)), Formula("and")):
        with pytest.raises(CorrvizError, match="Use &"):
            bool(rule)


def test_a_rule_nested_too_deep_is_refused_as_it_is_written():
    rule = col("x") > 0
    for level in range(32):
        rule = rule & (col("x") > level) if level % 2 else rule ^ (col("x") > level)
    assert rule.depth == 32
    with pytest.raises(CorrvizError, match="at most 32 deep"):
        rule | (col("x") > 99)
