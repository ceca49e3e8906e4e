"""A messy table with planted segments, and the comparison of a result with that in memory."""

import math
from dataclasses import fields, is_dataclass
from datetime import date, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest


def messy(n=6000, seed=0):
    """Return columns of every type and spelling. `y` is raised in three segments."""
    random = np.random.default_rng(seed)

    def holed(cells, share=0.03, type=None):
        return pa.array(cells, type, mask=random.random(n) < share)

    def pick(*cells):
        return np.array(cells, object)[random.integers(len(cells), size=n)]

    age, plan = random.integers(18, 80, n), pick("basic", "plus", " plus", "pro", "pro ", "")
    ratio = np.where(random.random(n) < 0.03, np.nan, random.integers(0, 20, n) / 10)
    moments = pd.Timestamp("2022-01-01") + pd.to_timedelta(random.integers(0, 7e7, n), "s")
    items = [list(random.choice([*"abcdef", "E11.1", "E11.9"], k, False)) for k in pick(0, 1, 2, 3)]
    a, b = random.random((2, n)) < 0.5
    risk = 0.02 + 0.3 * ((age > 60) & (plan == "basic")) + 0.08 * (a ^ b) + 0.08 * (ratio > 1.5)
    columns = {
        "age": holed(np.where(random.random(n) < 0.02, -9, age)),
        "the.plan": holed(plan),
        "ratio": holed(ratio.astype(np.float32)),
        "score": holed(np.where(random.random(n) < 0.03, np.nan, random.normal(size=n).round(2))),
        "price": holed([Decimal(int(it)) / 100 for it in random.integers(0, 999, n)]),
        "a": holed(a),
        "b": pa.array(b.astype(np.int8)),
        "member": holed(pick("Yes", "no", "YES", "No", "n/a")),
        "fee": holed(pick("1,200", "7", "12.5", " 300", "n/a", "-4", "(8)", "1e3")),
        "sent": holed(moments.as_unit("us").to_numpy(), type=pa.timestamp("us", "UTC")),
        "seen": holed(moments.as_unit("us").to_numpy()[::-1].copy()),
        "born": holed([date(1899, 1, 1) + timedelta(int(it)) for it in random.integers(0, 5e4, n)]),
        "logged": holed(np.where(a, moments.astype(str), moments.strftime("%d %b %Y %H:%M"))),
        "list": holed(items, type=pa.list_(pa.string())),
        "tags": holed([str(pick("; ", ";")[0]).join(it) for it in items]),
        "note": holed(
            [
                " ".join(pick("Win!", "win", "a", "(free)", "café", "CAFÉ", "x.y")[:4])
                for _ in range(200)
            ]
            * (n // 200)
        ),
        "dx1": holed(pick("I10", "E11", "J45", ""), 0.3),
        "dx2": holed(pick("I10", "E11", "K21 "), 0.6),
        "y": holed(np.where(random.random(n) < risk, "yes", "no").astype(object), 0.01),
    }
    return pa.table(columns)


def simple(n=20_000, seed=0):
    """Return a clean table with a column for each role, as a DataFrame."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame({name: random.random(n) < 0.4 for name in "abc"})
    table["size"] = random.integers(0, 10, n)
    table["kind"] = random.choice(list("pqrs"), n)
    table["arm"] = random.choice(["control", "offer"], n)
    table["year"] = random.choice([2023, 2024], n)
    table["weight"] = random.uniform(0.5, 3, n)
    table["copies"] = random.integers(0, 4, n)
    table["person"] = np.arange(n) // 4
    raised = table.a & (table["size"] > 5)
    moved = (table.kind == "p") & (table.arm == "offer") | (table.kind == "q") & (table.year > 2023)
    risk = 0.01 + 0.12 * raised + 0.04 * table.b + 0.12 * moved
    table["y"] = (random.random(n) < risk).astype(int)
    table["spend"] = random.lognormal(2 + 0.4 * raised + 0.2 * table.b, 0.8)
    table["years"] = random.exponential(1 / (1 + raised), n) + 0.01
    table["claims"] = random.poisson(table.years * risk * 4)
    return table


ROLES = ["arm", "year", "weight", "copies", "person", "y", "spend", "years", "claims"]
COUNTED = "n_true", "n_false", "support", "rate_true", "rate_false"
SUMS = (
    *(*COUNTED, "score", "phi", "lift", "recall", "effect", "effect_low", "effect_high"),
    *("rate_true_interval", "rate_false_interval"),
)


def numbers(value):
    """Return all the numbers in a part of a record, in order."""
    if is_dataclass(value):
        value = [getattr(value, field.name) for field in fields(value)]
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return [number for each in value for number in numbers(each)]
    return [float(value)] if isinstance(value, int | float | np.number) else []


def assert_same(found, expected, names=SUMS, rel=1e-7):
    assert found.n_rows == expected.n_rows and len(found) == len(expected) > 0
    assert found.subjects[0].overall == pytest.approx(expected.subjects[0].overall)
    for mine, theirs in zip(found, expected, strict=True):
        for name in names:
            ours, wanted = (numbers(getattr(it, name)) for it in (mine, theirs))
            if name == "p_adjusted":
                ours, wanted = ([math.log(it[0] or 1e-300) - 1] for it in (ours, wanted))
            assert ours == pytest.approx(wanted, rel=rel, nan_ok=True), (str(mine.formula), name)
