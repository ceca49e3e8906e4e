import ast
import io

import numpy as np
import pandas as pd
import pytest

from corrviz.formula import Condition
from tests.export.naive import random_case
from tests.export.routes import by_python, by_transform
from tests.export.test_sql import OLD, each

LATE = Condition("when", "date", ">", ("2024-03-01",))
MEMBER = Condition("member", "boolean", "in", (True,))
CODE = Condition("code", "category", "in", ("007",))


def test_the_module_imports_only_pandas():
    tree = ast.parse(random_case(0)[1].to_python())
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]
    assert list(map(ast.unparse, imports)) == ["import pandas as pd"]


@pytest.mark.parametrize("seed", range(5))
def test_a_csv_file_read_as_the_docstring_says_gives_the_same_rows(seed):
    table, features, expected = random_case(seed, leave_out=["list"])
    text = pd.read_csv(io.StringIO(table.to_csv(index=False)), dtype=str, keep_default_na=False)
    assert by_python(features, text) == expected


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
        (OLD, ["$1,234.50", "(50)", "4100%", "４１"], [1, 0, 1, 1]),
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
    ("condition", "cell"), [(OLD, "41,5"), (LATE, "01/02/2024"), (MEMBER, "maybe")]
)
def test_cells_that_it_cannot_be_sure_of_are_refused_by_name(condition, cell):
    with pytest.raises(ValueError, match=f"Column '{condition.column}' must hold"):
        by_python(each(f=condition), pd.DataFrame({condition.column: [cell]}))


def test_columns_are_matched_as_transform_matches_them():
    features = each(f=OLD)
    assert by_python(features, pd.DataFrame({" AGE ": [41], "other": [1]})) == {"f": [1]}
    with pytest.raises(ValueError, match="one column 'age', but has 0"):
        by_python(features, pd.DataFrame({"years": [41]}))
