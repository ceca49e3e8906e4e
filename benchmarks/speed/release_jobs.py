"""Default `discover` calls that any version of corrviz can run, through its public names alone.

``python release_jobs.py JOB`` prints the job's figures as JSON. Compiling is not timed.
"""

import json
import sys
import time
import warnings

import numpy as np
import pandas as pd

import corrviz

SAMPLES = (
    *("telco_churn", "spect", "chess", "german_numeric", "heart_statlog", "pima", "voting"),
    *("wisconsin_original", "wpbc", "wdbc", "planted_or", "noisy_parity", "pure_noise"),
)


def _is_first(found: "corrviz.Discovery", planted: list[str]) -> bool:
    significant = [finding for finding in found.findings if finding.significant]
    return bool(significant) and sorted(significant[0].formula.columns) == sorted(planted)


def samples() -> dict[str, tuple[float, bool | None]]:
    """Return each sample's seconds on one thread, and whether a planted formula came first."""
    figures = {}
    for name in SAMPLES:
        table, seconds = corrviz.load_sample(name), []
        for _ in range(2):  # the first may compile
            started = time.perf_counter()
            found = corrviz.discover(table, table.columns[-1], n_jobs=1)
            seconds.append(time.perf_counter() - started)
        planted = table.attrs.get("planted")
        figures[name] = min(seconds), _is_first(found, planted) if planted else None
    return figures


def noisy_parities() -> dict[str, int]:
    """Count the seeds, of ten, that find an XOR of 4 among 300 columns of 20,000 rows."""
    hits = {}
    for noise in (0.3, 0.35):
        hits[f"{noise:.0%}"] = 0
        for seed in range(10):
            random = np.random.default_rng([seed, int(100 * noise)])
            table = pd.DataFrame(random.integers(2, size=(20_000, 300))).add_prefix("x")
            planted = list(random.choice(table.columns, 4, replace=False))
            y = table[planted].sum(axis=1) % 2 ^ (random.random(20_000) < noise)
            hits[f"{noise:.0%}"] += _is_first(corrviz.discover(table.assign(y=y), "y"), planted)
    return hits


def lateness() -> dict[str, float]:
    """Return the seconds by which calls outlast their `time_limit`, each in another stage."""
    random = np.random.default_rng(0)

    def numbers(n_rows: int, n_columns: int) -> pd.DataFrame:
        table = pd.DataFrame(random.normal(size=(n_rows, n_columns))).add_prefix("x")
        return table.assign(y=table.x0 * table.x1 + random.normal(size=n_rows) > 0.5)

    long_list = {"top": 100_000, "selection": "distinct", "time_limit": 2}
    cases = {
        "2,000 x 5,000 numbers, 0.1 s": (numbers(2000, 5000), {"time_limit": 0.1}),
        "200,000 x 20 numbers, 1 s": (numbers(200_000, 20), {"time_limit": 1}),
        "2,000 x 20 numbers, `top=100000`, 2 s": (numbers(2000, 20), long_list),
    }
    corrviz.discover(numbers(70_000, 20), "y")
    late = {}
    for name, (table, options) in cases.items():
        started = time.perf_counter()
        corrviz.discover(table, "y", **options)
        late[name] = max(time.perf_counter() - started - options["time_limit"], 0)
    return late


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    jobs = {job.__name__: job for job in (samples, noisy_parities, lateness)}
    print(json.dumps({"from": corrviz.__file__, "figures": jobs[sys.argv[1]]()}))
