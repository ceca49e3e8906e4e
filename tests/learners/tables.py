"""Seeded tables whose targets follow known rules."""

from functools import cache

import numpy as np
import pandas as pd

import corrviz


def customers(n_rows=400, seed=0, noise=0.05):
    """Every kind of column, some with blanks; 1 for young customers on the basic plan."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age (years)": random.integers(18, 80, n_rows).astype(float),
            "plan": random.choice(["basic", "plus", "NA"], n_rows),
            "<b>paid</b>": random.choice(["Yes", "No"], n_rows),
            "signup": pd.Timestamp("2024-01-01")
            + pd.to_timedelta(random.integers(0, 300, n_rows), "D"),
            "flag": random.integers(0, 2, n_rows),
        }
    )
    y = ((X["age (years)"] <= 50) & (X["plan"] == "basic")) ^ (random.random(n_rows) < noise)
    X.loc[random.random(n_rows) < 0.03, "signup"] = pd.NaT
    X.loc[random.random(n_rows) < 0.02, "age (years)"] = np.nan
    return X, y.astype(int)


def fair_bits(n_rows, n_columns, seed=0):
    bits = np.random.default_rng(seed).integers(0, 2, (n_rows, n_columns))
    return pd.DataFrame(bits).add_prefix("b")


def flipped(y, share, seed=1):
    return np.asarray(y, int) ^ (np.random.default_rng(seed).random(len(y)) < share)


@cache
def fitted_models():
    """Return a table, and a model of each kind that was fitted on it."""
    X, y = customers(500)
    X = X.fillna({"age (years)": 40})
    random = np.random.default_rng(0)
    amount = 2 * y + X["flag"] + 0.7 * (X["<b>paid</b>"] == "Yes") + random.normal(0, 0.4, 500)
    two = np.where(amount > 1.4, "it's so", "no")
    three = np.digitize(amount, [0.8, 1.8])
    models = {
        "two": corrviz.FormulaClassifier(max_order=2).fit(X, two),
        "three": corrviz.FormulaClassifier(max_order=2).fit(X, three),
        "number": corrviz.FormulaRegressor(max_order=2).fit(X, amount + 1_234_567),
        "boosted": corrviz.BoostedFormulaClassifier(n_rounds=8, max_order=1).fit(X, amount > 1.4),
        "vote": corrviz.FourierClassifier(n_terms=40, max_order=3, epochs=0).fit(X, three),
        "no terms": corrviz.FormulaClassifier().fit(X[["flag"]][:6], [0, 1, 0, 1, 0, 0]),
    }
    return X, models | {
        "points": models["two"].to_points(),
        "three in points": models["three"].to_points(),
    }
