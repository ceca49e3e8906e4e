"""Small seeded tables for the tests of `discover`."""

import numpy as np
import pandas as pd

QUICK = 3e8  # a budget that keeps a test short


def coins(n_rows, n_columns, seed=0, chance=0.5):
    """Return independent 0/1 columns c0, c1, ... and the generator that made them."""
    random = np.random.default_rng(seed)
    cells = (random.random((n_rows, n_columns)) < chance).astype(int)
    return pd.DataFrame(cells).add_prefix("c"), random


def flipped(truth, share, random):
    return (np.asarray(truth, bool) ^ (random.random(len(truth)) < share)).astype(int)


def customers(n_rows=900, seed=0):
    """Return mixed columns with blanks, and a target that depends on age and plan."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": np.where(random.random(n_rows) < 0.05, np.nan, random.integers(18, 80, n_rows)),
            "plan": random.choice(["basic", "plus", "pro"], n_rows),
            "sex": random.choice(["female", "male"], n_rows),
            "member": random.random(n_rows) < 0.4,
        }
    )
    table["y"] = flipped((table.age > 40) & (table.plan == "basic"), 0.1, random)
    return table, random
