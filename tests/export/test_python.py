import io
import re
import sys

import numpy as np
import pandas as pd
import pytest

from corrviz import FeatureSet, FormulaClassifier
from corrviz.encoding import encode
from corrviz.formula import Condition, Formula
from tests.export.naive import draw_case
from tests.export.routes import by_python, by_transform
from tests.export.test_sql import OLD, each

LATE = Condition("when", "date", ">", ("2024-03-01",))
MEMBER = Condition("member", "boolean", "in", (True,))
CODE = Condition("code", "category", "in", ("007",))


def test_the_module_needs_only_pandas():
    source = draw_case(0, every_test=True).features.to_python()
    imported = set(re.findall(r"(?m)^ *(?:import|from) (\w+)\b(?= import|$| as)", source))
    assert imported - sys.stdlib_module_names == {"pandas", "numpy"}


ZIPS = pd.DataFrame({"zip": ["01234", "80331", "01067"] * 9, "region": ["NA", "EU", "EU"] * 9})


def on_zips(table, **conditions):
    formulas = {
        n: Formula("or", [Condition(n, "category", "in", (v,))]) for n, v in conditions.items()
    }
    return FeatureSet.from_formulas(formulas, encode(table).columns)


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_it_reads_a_file_itself_and_keeps_its_codes(separator, tmp_path):
    ZIPS.to_csv(tmp_path / "new.csv", sep=separator, index=False, encoding="utf-8-sig")
    result = by_python(on_zips(ZIPS, zip="01234", region="NA"), str(tmp_path / "new.csv"))
    assert result == {"zip": [1, 0, 0] * 9, "region": [1, 0, 0] * 9}


def test_what_pandas_guessed_is_matched_or_refused(tmp_path):
    guessed = pd.read_csv(io.StringIO(ZIPS.to_csv(index=False)))
    guessed.to_csv(tmp_path / "saved again.csv", index=False)
    for table in (guessed, tmp_path / "saved again.csv"):
        assert by_python(on_zips(ZIPS, zip="01234"), table) == {"zip": [1, 0, 0] * 9}
    with pytest.raises(ValueError, match=r"'region' has blanks, which may be .*'NA'.*path"):
        by_python(on_zips(ZIPS, region="NA"), guessed)
    with pytest.raises(ValueError, match=r"'zip' has numbers that could be either"):
        by_python(on_zips(ZIPS.replace("80331", "1234"), zip="01234"), guessed)


def test_a_file_in_another_charset_is_refused(tmp_path):
    ZIPS.assign(city="Zürich").to_csv(tmp_path / "new.csv", encoding="cp1252")
    with pytest.raises(ValueError, match=r"new\.csv is not UTF-8"):
        by_python(on_zips(ZIPS, zip="01234"), tmp_path / "new.csv")


def test_a_model_takes_a_path_too(tmp_path):
    model, module = FormulaClassifier().fit(ZIPS, ZIPS["region"]), {}
    ZIPS.to_csv(tmp_path / "new.csv", index=False)
    exec(model.to_python(), module)
    assert module["predict"](tmp_path / "new.csv")["prediction"].tolist() == list(ZIPS["region"])


@pytest.mark.parametrize(
    ("condition", "cells", "expected"),
    [
        (Condition("x", "number", ">", (0.1,)), np.float32([0.1, 0.2]), [0, 1]),
        (OLD, [" 41 ", "n/a"], [1, 0]),
        (LATE, pd.to_datetime(["2024-03-01 01:00+02:00", "2024-03-01 03:00+02:00"]), [0, 1]),
        (MEMBER, [" YES", "?"], [1, 0]),
        (CODE, ["007\u00a0", "7"], [1, 0]),
        (Condition("x", "category", "in", ("1",)), [1.0, "a", 1, np.nan], [1, 0, 1, 0]),
        (MEMBER, [2, 0], [1, 0]),
        (CODE, [7, 8], [1, 0]),
        (OLD, ["$1,234.50", "(50)", "USD 41", "４１"], [1, 0, 1, 1]),
        (OLD, ["4100%", "0", "41 %"], [1, 0, 0]),
        (LATE, ["15 de agosto de 2024", "3. März 2023", "2 Mar 60"], [1, 0, 0]),
        (Condition("x", "category", "in", ("Yes",)), [True, False], [1, 0]),
        (
            LATE,
            ["Mar 2, 2024", "1-Mar-24", "Fri, 1 March 2024 12:30 am", "2024/2/29"],
            [1, 0, 1, 0],
        ),
        (LATE, ["2024-03-01 1:00 +02:00", "20240302", "2024-03", "n/a"], [0, 1, 0, 0]),
        (~CODE, [np.nan, np.nan], [1, 1]),
        (Condition("0", "number", ">", (1.0,)), [1, 2], [0, 1]),
    ],
)
def test_cells_are_read_as_transform_reads_them(condition, cells, expected):
    table = pd.DataFrame({0 if condition.column == "0" else condition.column: cells})
    features = each(f=condition)
    assert by_python(features, table) == by_transform(features, table) == {"f": expected}


@pytest.mark.parametrize(
    ("condition", "cells"),
    [(OLD, ["41,5"]), (OLD, ["$5", "€7"]), (LATE, ["01/02/2024"]), (MEMBER, ["maybe"])],
)
def test_cells_that_it_cannot_be_sure_of_are_refused_by_name(condition, cells):
    with pytest.raises(ValueError, match=f"Column '{condition.column}' must hold"):
        by_python(each(f=condition), pd.DataFrame({condition.column: cells}))


def test_columns_are_matched_as_transform_matches_them():
    features = each(f=OLD)
    assert by_python(features, pd.DataFrame({" AGE ": [41], "other": [1]})) == {"f": [1]}
    with pytest.raises(ValueError, match="one column 'age', but has 0"):
        by_python(features, pd.DataFrame({"years": [41]}))
