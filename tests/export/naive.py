"""Random tables and formulas, and a cell-by-cell evaluation that shares no code with corrviz."""

import datetime as dt
import random

import pandas as pd

from corrviz.export.features import FeatureSet
from corrviz.formula import Condition, Formula

AWKWARD = [
    *("a-b", "len (cm)", "1st", "x AND y", 'it\'s "so"', "<b>", "$x$", "=1+1"),
    *(
        "select",
        "t",
        "a.b",
        "größe",
        "列",
        "back\\slash\\",
        "two\nlines",
        "{table}",
        "%s ?",
        ":name",
    ),
    *('"; DROP TABLE t; --', "*/ 1 /*", "`tick`", '"""', "'); import os #", "[red]"),
]
# SQLite 3.40 reads the literal 0.002877 as a neighbouring float.
NUMBERS = [0.0, 1.0, -3.0, 40.0, 0.1, 0.3, 0.1 + 0.2, 0.002877, 29.85, -1e-7, 1e22, 2.0**53, 7e-300]
DATES = [
    dt.datetime(1969, 12, 31),
    dt.datetime(2024, 2, 29, 23, 59, 59),
    dt.datetime(2024, 3, 1),
    dt.datetime(2024, 3, 1, 0, 0, 0, 1000),
    dt.datetime(2024, 3, 1, 14, 30),
    dt.datetime(2024, 10, 2),
]
CATEGORIES = ["NA", "None", "007", "7", "basic", "Basic", "NULL", *AWKWARD]
TYPES = ("or", "and", "xor", "m_of_n", "or_of_ands")
# How a column is stored -> its kind, the facts that it may hold, and its dtype.
STORES = {
    "float": ("number", NUMBERS, "float64"),
    "integer": ("number", [-3.0, 0.0, 1.0, 40.0], "Int64"),
    "date": ("date", DATES, "datetime64[us]"),
    "bool": ("boolean", [True, False], "boolean"),
    "bit": ("boolean", [True, False], "float64"),
    "yes/no": ("boolean", [True, False], "str"),
    "text": ("category", CATEGORIES, "str"),
    "categorical": ("category", CATEGORIES[:5], "category"),
}


def random_case(seed, n_rows=40, n_features=16, types=TYPES):
    """Return a table, features on it, and the columns that they should give."""
    rng = random.Random(seed)
    stores = dict(zip(rng.sample(AWKWARD, len(STORES)), STORES, strict=True))
    facts, table = {}, pd.DataFrame(index=range(n_rows))
    for name, store in stores.items():
        _, pool, dtype = STORES[store]
        share = rng.choice([0, 0.3])
        cells = facts[name] = [
            None if rng.random() < share else rng.choice(pool) for _ in table.index
        ]
        if store == "yes/no":
            cells = [{True: "Yes", False: "No", None: None}[cell] for cell in cells]
        table[name] = pd.Series(cells, dtype=dtype)
    formulas = {name: _formula(rng, stores, types) for name in rng.sample(AWKWARD, n_features)}
    expected = {
        name: [int(_formula_holds(formula, facts, row)) for row in range(n_rows)]
        for name, formula in formulas.items()
    }
    return table, FeatureSet(formulas), expected


def _formula(rng, stores, types, depth=0):
    type = rng.choice(types)
    inner = (["and"], 2) if type == "or_of_ands" else (types, depth + 1)
    share = 0 if depth >= 2 else 0.7 if type == "or_of_ands" else 0.15
    parts = [
        _formula(rng, stores, *inner)
        if rng.random() < share
        else _condition(rng, name, stores[name])
        for name in rng.choices(list(stores), k=rng.choice([0, 1, 1, 1, 2, 2, 3, 5]))
    ]
    counts = sorted(rng.choices(range(len(parts) + 1), k=2)) if type == "m_of_n" else None
    return Formula(type, parts, counts)


def _condition(rng, column, store):
    kind, pool, _ = STORES[store]
    ordered = [">", ">", "<=", "<="] if kind in ("number", "date") else ["in", "in"]
    test = rng.choice(["missing", "in", *ordered])
    count = {"missing": 0, "in": 1 if kind == "boolean" else rng.randint(1, 4)}.get(test, 1)
    values = rng.sample(pool, count)
    if kind == "date":
        values = [str(value).removesuffix(" 00:00:00") for value in values]
    label = ("Yes" if values[0] else "No") if store == "yes/no" and values else ""
    return Condition(column, kind, test, tuple(values), rng.random() < 0.5, label=label)


def _formula_holds(formula, facts, row):
    n, n_true = (
        len(formula.parts),
        sum(
            _formula_holds(part, facts, row)
            if isinstance(part, Formula)
            else _holds(part, facts[part.column][row]) != part.negated
            for part in formula.parts
        ),
    )
    rules = {"or": n_true > 0, "and": n_true == n, "xor": n_true % 2, "majority": n_true > n / 2}
    if formula.type == "m_of_n":
        return formula.counts[0] <= n_true <= formula.counts[1]
    return rules[formula.type.removesuffix("_of_ands")]


def _holds(condition, cell):
    if condition.test == "missing" or cell is None:
        return condition.test == "missing" and cell is None
    values = condition.values
    if condition.kind == "date":
        values = [dt.datetime.fromisoformat(value) for value in values]
    if condition.test == "in":
        return cell in values
    return cell > values[0] if condition.test == ">" else cell <= values[0]
