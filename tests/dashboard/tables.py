"""Small seeded tables with known answers."""

import numpy as np
import pandas as pd

HOSTILE = ["<b>bold</b>", "$x$ *a* __b__", "> 5 -> :smile: `c`"]


def customers(n_rows=600, seed=0):
    """`left` is "yes" where plan = basic AND age > 40, with 5% of rows flipped."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "code": [f"{number:05d}" for number in range(n_rows)],
            "plan": random.choice(["basic", "plus", "pro"], n_rows, p=[0.5, 0.3, 0.2]),
            "age": random.choice([20, 30, 40, 50, 60, 70], n_rows),
            "visits": random.integers(0, 5, n_rows),
            "country": "NZ",
        }
    )
    left = at_risk(table) ^ (random.random(n_rows) < 0.05)
    return table.assign(left=np.where(left, "yes", "no"))


def at_risk(table):
    return (table["plan"] == "basic") & (table["age"].astype(int) > 40)


def hostile(n_rows=400, seed=0):
    """The last column is "<i>yes</i>" where the first is "[a](b)" XOR the second is 1."""
    random = np.random.default_rng(seed)
    first, second = random.choice(["**z**", "[a](b)"], n_rows), random.integers(0, 2, n_rows)
    hit = (first == "[a](b)") ^ (second == 1)
    columns = [first, second, np.where(hit, "<i>yes</i>", "# no")]
    return pd.DataFrame(dict(zip(HOSTILE, columns, strict=True)))


def endless(n_rows=1500, n_columns=70, seed=0):
    """Too many noise columns to finish, beside `y` = c0 AND c1 with 5% of rows flipped."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.integers(0, 2, (n_rows, n_columns))).add_prefix("c")
    return table.assign(y=(table["c0"] & table["c1"]) ^ (random.random(n_rows) < 0.05))


def as_csv(table, **options):
    return table.to_csv(index=False, **options).encode()


def experiment(n_rows=1600, seed=0):
    """Arm A, the smaller, is the control. B adds 40 points to `bought` for new visitors only."""
    random = np.random.default_rng(seed)
    arm = random.choice(["A", "B"], n_rows, p=[0.45, 0.55])
    visitor = random.choice(["new", "returning"], n_rows, p=[0.4, 0.6])
    bought = random.random(n_rows) < 0.2 + 0.4 * ((arm == "B") & (visitor == "new"))
    phone = random.integers(0, 2, n_rows)
    return pd.DataFrame({"arm": arm, "visitor": visitor, "phone": phone, "bought": bought * 1})


def uplift(rows):
    """B's rate less A's."""
    return rows.groupby("arm")["bought"].mean().diff()["B"]
