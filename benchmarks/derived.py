"""Derived columns: are families found at the right level, and is a calendar of noise left alone?

Run ``python -m benchmarks.derived``.
"""

import argparse
from typing import Any

import numpy as np
import pandas as pd

import corrviz

_IN_A_FAMILY = 10


def coded_table(seed: int, n_rows: int, n_codes: int) -> tuple[pd.DataFrame, set[str]]:
    """Return rows of ten codes each, and the 5 families and 5 single codes that raise the rate."""
    random = np.random.default_rng(seed)
    n_families = n_codes // _IN_A_FAMILY
    families = [f"{chr(65 + at % 26)}{at // 26:02}" for at in range(n_families)]
    names = np.array([f"{it}.{end}" for it in families for end in range(_IN_A_FAMILY)], object)
    codes = random.integers(0, n_codes, (n_rows, 10))
    chosen = random.choice(n_families, 10, replace=False)
    singles = chosen[5:] * _IN_A_FAMILY + random.integers(0, _IN_A_FAMILY, 5)
    holds = (np.isin(codes // _IN_A_FAMILY, chosen[:5]) | np.isin(codes, singles)).any(axis=1)
    table = pd.DataFrame({"codes": list(map(";".join, names[codes]))})
    table["y"] = random.random(n_rows) < np.where(holds, 0.6, 0.1)
    return table, {*(f"{families[at]}*" for at in chosen[:5]), *names[singles]}


def stormy_table(seed: int, n_days: int, rows_a_day: int, spread: float) -> pd.DataFrame:
    """Return noise in which each day has log-odds of its own, `spread` apart."""
    random = np.random.default_rng(seed)
    days = random.integers(0, n_days, n_days * rows_a_day)
    odds = np.exp(random.normal(-1.5, spread, n_days))[days]
    seconds = 86_400 * days + random.integers(0, 86_400, len(days))
    codes = random.integers(0, 100, len(days))
    return pd.DataFrame(
        {
            "sent": pd.Timestamp("2022-01-01") + pd.to_timedelta(seconds, "s"),
            "code": [f"E{code // 5 + 10}.{code % 5}" for code in codes],
            "amount": random.normal(size=len(days)),
            "y": random.random(len(days)) < odds / (1 + odds),
        }
    )


def alarms(table: pd.DataFrame, **options: Any) -> bool:
    """Return whether a search calls anything significant."""
    return any(it.p_adjusted < 0.05 for it in corrviz.discover(table, "y", **options))


def main() -> None:
    """Print both results."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10, help="for the families")
    parser.add_argument("--noise", type=int, default=40, help="tables of each kind of noise")
    given = parser.parse_args()
    right = 0
    for seed in range(given.seeds):
        table, planted = coded_table(seed, 200_000, 20_000)
        first = corrviz.discover(table, "y").findings[0].formula
        found = {str(value) for condition in first.conditions for value in condition.values}
        right += found == planted
        print(f"seed {seed}: missed {sorted(planted - found)}, added {sorted(found - planted)}")
    print(f"5 families and 5 codes among 20,000, at the right levels: {right} of {given.seeds}")
    for n_days, rows_a_day, spread in ((730, 8, 0), (730, 8, 0.3), (730, 8, 1), (60, 100, 0.5)):
        tables = (stormy_table(seed, n_days, rows_a_day, spread) for seed in range(given.noise))
        n_alarms = sum(map(alarms, tables))
        print(f"{n_days} days, spread {spread}: false alarms in {n_alarms} of {given.noise}")


if __name__ == "__main__":
    main()
