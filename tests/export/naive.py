"""Random tables and formulas, and a cell-by-cell evaluation that shares no code with corrviz."""

import datetime as dt
import random

import pandas as pd

from corrviz.encoding import ColumnReader, Encoder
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
    dt.datetime(1970, 1, 2),
    dt.datetime(2024, 2, 29, 23, 59, 59),
    dt.datetime(2024, 3, 1),
    dt.datetime(2024, 3, 1, 0, 0, 0, 1000),
    dt.datetime(2024, 3, 1, 14, 30),
    dt.datetime(2024, 10, 2),
]
CATEGORIES = ["NA", "None", "007", "7", "basic", "Basic", "NULL", "São Tomé", "Sao Tome", *AWKWARD]
SIZES = ["small", "Médium", "x large", "XXL"]
TAGS = ["E1", "E11", "e1", "a.b", "a+b", "(x)", "crème brûlée", "50%", "a\\", '"q"', "7"]
WORDS = ["call", "recall", "caf", "café", "cafe", "été", "50", "привет", "列"]
GAPS = [" ", ", ", "-", "_", "\n", "£", "’", "😀"]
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
    "short": ("number", [-9.0, 0.0, 0.1, 0.3, 29.85, 40.0], "float32"),  # -9 means missing
    "ordinal": ("category", SIZES, "str"),
    "tags": ("tags", TAGS, "str"),
    "list": ("tags", TAGS, "object"),
    "words": ("words", WORDS, "str"),
}


def random_case(seed, **options):
    """Return a table, features on it, and the columns that they should give."""
    return stored_case(seed, **options)[:3]


def stored_case(seed, n_rows=40, n_features=16, types=TYPES, leave_out=()):
    """Return a `random_case`, and also each column's store with its cells as Python values."""
    rng = random.Random(seed)
    wanted = [store for store in STORES if store not in leave_out]
    stores = dict(zip(rng.sample(AWKWARD, len(wanted)), wanted, strict=True))
    facts, cells, table = {}, {}, pd.DataFrame(index=range(n_rows))
    for name, store in stores.items():
        kind, pool, dtype = STORES[store]
        share = rng.choice([0, 0.3])
        drawn = [
            rng.sample(pool, rng.randint(1, 3)) if kind in ("tags", "words") else rng.choice(pool)
            for _ in table.index
        ]
        drawn = [None if rng.random() < share else fact for fact in drawn]
        facts[name] = [None if fact == -9 else fact for fact in drawn]
        spelt = [None if fact is None else _spell(rng, fact, store) for fact in drawn]
        cells[name] = store, drawn if store == "yes/no" else spelt
        table[name] = pd.Series(spelt, dtype="string" if dtype == "str" else dtype)
    formulas = {name: _formula(rng, stores, types) for name in rng.sample(AWKWARD, n_features)}
    expected = {
        name: [int(_formula_holds(formula, facts, row)) for row in range(n_rows)]
        for name, formula in formulas.items()
    }
    decided = {
        "short": {"missing_codes": (-9.0,)},
        "tags": {"separator": "|"},
        "ordinal": {"categories": tuple(SIZES), "any_case": True},
        "text": {"categories": tuple(CATEGORIES), "any_case": True},
    }
    readers = [
        ColumnReader(name, STORES[store][0], **decided.get(store, {}))
        for name, store in stores.items()
    ]
    return table, FeatureSet(formulas, encoder=Encoder(readers)), expected, cells


def _spell(rng, fact, store):
    if store == "yes/no":
        return "Yes" if fact else "No"
    if store == "ordinal":
        return rng.choice([fact, fact.upper(), fact.lower()])
    if store == "tags":
        return rng.choice(["|", " | "]).join(fact)
    if store == "words":
        return rng.choice(GAPS).join(rng.choice([word, word.upper()]) for word in fact)
    return fact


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
    ranks = kind in ("number", "date") or store == "ordinal"
    tests = [">", "<=", ">=", "<", "between", "in"] if ranks else ["in"] * 3
    test = rng.choice(["missing", *(["has"] * 3 if kind in ("tags", "words") else tests)])
    several = 1 if kind == "boolean" else rng.randint(1, 4)
    values = rng.sample(
        pool, {"missing": 0, "in": several, "has": several, "between": 2}.get(test, 1)
    )
    order = tuple(SIZES) if store == "ordinal" and test not in ("in", "missing") else ()
    if test == "between":
        values.sort(key=SIZES.index if order else None)
    if kind == "date":
        values = [str(value).removesuffix(" 00:00:00") for value in values]
    label = ("Yes" if values[0] else "No") if store == "yes/no" and values else ""
    return Condition(
        column, kind, test, tuple(values), rng.random() < 0.5, label=label, order=order
    )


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
    if condition.test in ("in", "has"):
        return cell in values if condition.test == "in" else any(it in values for it in cell)
    if condition.order:
        cell, values = SIZES.index(cell), list(map(SIZES.index, values))
    first, last = values[0], values[-1]
    answers = {">": cell > first, "<=": cell <= first, ">=": cell >= first, "<": cell < first}
    return answers.get(condition.test, first < cell <= last)
