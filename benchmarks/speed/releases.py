"""This checkout against another, such as the last release, each in processes of its own."""

import json
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.speed.timing import CACHE, duration, header, row, run_process, times

HERE = Path(__file__).parents[2]


def _environment(checkout: Path, cache: Path | str) -> dict[str, str]:
    return os.environ | {"PYTHONPATH": str(checkout.resolve()), "NUMBA_CACHE_DIR": str(cache)}


def _run_both(job: str, released: Path, script: str = "release_jobs.py") -> list[dict[str, Any]]:
    """Return a job's figures from this checkout, and from the other."""
    command, results = [sys.executable, "-P", Path(__file__).with_name(script), job], []
    for checkout in (HERE, released):
        output = run_process(command, env=_environment(checkout, CACHE / "numba"))[2]
        result = json.loads(output.splitlines()[-1])
        assert Path(result["from"]).is_relative_to(checkout.resolve())
        results.append(result["figures"])
    return results


def on_the_samples(released: Path) -> None:
    """Default `discover` on each sample, on one thread."""
    ours, theirs = _run_both("samples", released)
    header("Sample", "This version", "Released", "Ratio")
    for name, (seconds, found) in ours.items():
        assert found or not theirs[name][1], f"the formula planted in {name} is no longer found"
        row(name, duration(seconds), duration(theirs[name][0]), times(seconds / theirs[name][0]))
    new, old = (sum(seconds for seconds, _ in side.values()) / len(side) for side in (ours, theirs))
    row("Mean", duration(new), duration(old), times(new / old))


def on_noisy_parities(released: Path) -> None:
    """How often default `discover` puts an XOR of 4 among 300 columns first."""
    ours, theirs = _run_both("noisy_parities", released)
    header("Rows flipped", "This version", "Released")
    for noise, hits in ours.items():
        row(noise, f"{hits} of 10", f"{theirs[noise]} of 10")


def past_the_time_limit(released: Path) -> None:
    """How late `discover` returns."""
    ours, theirs = _run_both("lateness", released)
    header("Table and `time_limit`", "Late by", "Released")
    for name, seconds in ours.items():
        row(name, duration(seconds), duration(theirs[name]))


def wide_dashboard(released: Path, n_columns: int = 200_000) -> None:
    """The dashboard on 200 rows of 0/1 columns, of which 4% are ones."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.binomial(1, 0.04, (200, n_columns - 1))).add_prefix("c")
    with tempfile.TemporaryDirectory() as folder:
        file = f"{folder}/wide.csv"
        table.assign(y=random.integers(2, size=200)).to_csv(file, index=False, chunksize=200)
        ours, theirs = _run_both(file, released, "dashboard_job.py")
    assert ours["answer"] == theirs["answer"]
    header(f"{n_columns:,} columns", "This version", "Released", "Ratio")
    for step, seconds in ours["seconds"].items():
        before = theirs["seconds"][step]
        row(step, duration(seconds), duration(before), times(seconds / before))


def first_search(released: Path) -> None:
    """`corrviz search` on SPECT with nothing compiled, and then again."""
    command = [sys.executable, "-P", "-m", "corrviz", "search", HERE / "sample_data" / "spect.csv"]
    command += ["--target", "OVERALL_DIAGNOSIS", "--json"]
    figures = []
    for checkout in (HERE, released):
        with tempfile.TemporaryDirectory() as empty:
            runs = [run_process(command, env=_environment(checkout, empty)) for _ in range(2)]
        cold, warm = (json.loads(output)["findings"] for *_, output in runs)
        assert cold and cold == warm
        figures.append([seconds for seconds, *_ in runs])
    header("`corrviz search` on SPECT", "This version", "Released", "Ratio")
    for name, ours, theirs in zip(("First after installing", "Second"), *figures, strict=True):
        row(name, duration(ours), duration(theirs), times(ours / theirs))
