"""Generated tables, whose right answer is known. ``attrs["planted"]`` of each holds it."""

import numpy as np
import pandas as pd

from corrviz.bits import Mask, combine
from corrviz.errors import CorrvizError
from corrviz.formula import FormulaType


def planted_or(
    n_rows: int = 5000,
    n_columns: int = 100,
    *,
    order: int = 8,
    density: float = 0.08,
    noise: float = 0.2,
    seed: int = 0,
) -> pd.DataFrame:
    """Return 0/1 columns ``x1``, ``x2``, ... and ``y``, the OR of `order` of them.

    Each column is 1 with chance `density`, and each label is flipped with chance `noise`.
    ``attrs["planted"]`` lists the columns of the OR.
    """
    return _planted("or", n_rows, n_columns, order, density, noise, seed)


def noisy_parity(
    n_rows: int = 2000, n_columns: int = 30, *, order: int = 3, noise: float = 0.1, seed: int = 0
) -> pd.DataFrame:
    """Like `planted_or`, with fair columns and their XOR."""
    return _planted("xor", n_rows, n_columns, order, 0.5, noise, seed)


def pure_noise(n_rows: int = 1000, n_columns: int = 30, *, seed: int = 0) -> pd.DataFrame:
    """Return fair 0/1 columns and a fair ``y`` that has nothing to do with them."""
    return _planted("xor", n_rows, n_columns, 0, 0.5, 0.5, seed)


def diagnoses(n_rows: int = 8000, *, seed: int = 0) -> pd.DataFrame:
    """Return patients with made-up diagnosis codes, separated by semicolons.

    Of those with any of 12 uncommon codes, 60% are readmitted, and of the others 8%.
    ``attrs["planted"]`` lists the 12. Age and sex have no effect.
    """
    generator = np.random.default_rng(seed)
    names = [f"{letter}{number:02}" for letter in "CDEFGIJKMN" for number in range(100)]
    codes = generator.permutation(names)
    shares = 1 / (np.arange(len(codes)) + 5)  # a few codes are common, and most are rare
    drawn = generator.choice(codes, (n_rows, 12), p=shares / shares.sum())
    lengths = generator.integers(2, 13, n_rows)
    held = [set(row[:length]) for row, length in zip(drawn.tolist(), lengths, strict=True)]
    planted = set(generator.choice(codes[60:160], 12, replace=False).tolist())
    risk = np.where([bool(planted & each) for each in held], 0.6, 0.08)
    table = pd.DataFrame(
        {
            "age": generator.integers(18, 95, n_rows),
            "sex": generator.choice(["female", "male"], n_rows),
            "codes": [";".join(sorted(each)) for each in held],
            "readmitted": np.where(generator.random(n_rows) < risk, "yes", "no"),
        }
    )
    table.attrs["planted"] = sorted(planted)
    return table


def ab_test(n_rows: int = 20_000, *, seed: int = 0) -> pd.DataFrame:
    """Return visitors who were shown an old or a new checkout at random, by the column ``arm``.

    The new one adds 1 point to the chance of buying, and 15 more for new visitors on a phone.
    Members and visitors from an e-mail buy more in either arm, which is no effect of the test.
    """
    generator = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "device": generator.choice(["phone", "desktop", "tablet"], n_rows, p=[0.5, 0.4, 0.1]),
            "visitor": generator.choice(["new", "returning"], n_rows),
            "source": generator.choice(["search", "advert", "email", "direct"], n_rows),
            "region": generator.choice(["north", "east", "south", "west"], n_rows),
            "member": generator.choice(["yes", "no"], n_rows, p=[0.3, 0.7]),
            "age": generator.integers(18, 80, n_rows),
            "arm": generator.choice(["control", "treatment"], n_rows),
        }
    )
    usual = 0.1 + 0.15 * (table["member"] == "yes") + 0.08 * (table["source"] == "email")
    effect = 0.01 + 0.15 * ((table["device"] == "phone") & (table["visitor"] == "new"))
    chance = usual + effect * (table["arm"] == "treatment")
    table["bought"] = np.where(generator.random(n_rows) < chance, "yes", "no")
    table.attrs["planted"] = ["device", "visitor"]
    return table


def _planted(
    type: FormulaType,
    n_rows: int,
    n_columns: int,
    order: int,
    density: float,
    noise: float,
    seed: int,
) -> pd.DataFrame:
    if n_rows < 1 or not 0 <= order <= n_columns or not (0 <= density <= 1 and 0 <= noise <= 1):
        raise CorrvizError(
            "A generated table needs a row or more, an order no greater than its number of "
            "columns, and shares from 0 to 1."
        )
    generator = np.random.default_rng(seed)
    chosen = np.sort(generator.choice(n_columns, order, replace=False))
    columns: Mask = np.empty((n_columns + 1, n_rows), bool)
    for column in columns[:-1]:
        column[:] = generator.random(n_rows) < density
    columns[-1] = combine(type, columns[chosen]) ^ (generator.random(n_rows) < noise)
    names = [f"x{number}" for number in range(1, n_columns + 1)]
    table = pd.DataFrame(columns.view(np.int8).T, columns=[*names, "y"], copy=False)
    table.attrs["planted"] = [names[at] for at in chosen]
    return table
