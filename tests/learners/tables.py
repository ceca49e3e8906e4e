"""Seeded tables whose targets follow known rules."""

import numpy as np
import pandas as pd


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
