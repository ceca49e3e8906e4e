"""Slow and obvious twins of the encoding, cell by cell. They share no code with it."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd

PARTS = {"weekday": "{:%a}".format, "month": "{:%b}".format, "hour": lambda moment: moment.hour}


def holds(condition, cell):
    """Evaluate a condition on one cell of a cleanly typed table."""
    if condition.test == "missing" or pd.isna(cell):
        return (condition.test == "missing" and pd.isna(cell)) != condition.negated
    values = list(condition.values)
    if condition.kind == "date":
        values = [dt.datetime.fromisoformat(value) for value in values]
    if condition.kind == "boolean":
        cell = cell in (1, "Yes")
    if condition.order:
        cell, values = condition.order.index(cell), list(map(condition.order.index, values))
    if condition.test == "in":
        return (cell in values) != condition.negated
    return (cell > values[0] if condition.test == ">" else cell <= values[0]) != condition.negated


def truth(conditions, table):
    cells = {name: column.tolist() for name, column in table.items()}
    for name in table.select_dtypes("datetime"):
        for part, spell in PARTS.items():
            cells[f"{part} of {name}"] = [None if pd.isna(it) else spell(it) for it in cells[name]]
    return np.array([[holds(c, cell) for cell in cells[c.column]] for c in conditions], bool)


def best_accuracy(cells, labels, weights):
    """Return the most weight that any threshold gets right, either way round."""
    levels = sorted({cell for cell in cells if cell == cell})
    return max(accuracy([cell > level for cell in cells], labels, weights) for level in levels[:-1])


def accuracy(guesses, labels, weights):
    right = sum(w for g, label, w in zip(guesses, labels, weights, strict=True) if g == label)
    return max(right, sum(weights) - right)


def fewest_places(low, high):
    """Return the fewest decimal places of any t with low <= t < high, for values in thousandths."""
    low, high = round(low * 1000), round(high * 1000)
    return min(places(step / 1000) for step in range(low, high))


def places(number):
    return max(0, -Decimal(repr(number)).normalize().as_tuple().exponent)


def mixed_table(seed, n_rows):
    """Return a cleanly typed table with every kind of column, with and without blanks."""
    random = np.random.default_rng(seed)
    start = np.datetime64("2023-01-01", "us")
    table = pd.DataFrame(
        {
            "amount": random.normal(0, 10.0 ** random.integers(-1, 5), n_rows).round(3),
            "count": random.poisson(3, n_rows),
            "level": random.choice([2, 7], n_rows),
            "flag": random.integers(0, 2, n_rows),
            "member": random.choice(["Yes", "No"], n_rows),
            "sex": random.choice(["female", "male"], n_rows),
            "code": random.choice(["NA", "None", "007", "é"], n_rows),
            "day": start + random.integers(0, 700, n_rows) * np.timedelta64(1, "D"),
            "moment": start + random.integers(0, 10**6, n_rows) * np.timedelta64(1, "s"),
        }
    )
    for name in table.columns[random.random(table.shape[1]) < 0.5]:
        table[name] = table[name].mask(random.random(n_rows) < 0.15)
    return table
