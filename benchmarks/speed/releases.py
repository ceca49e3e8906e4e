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
from corrviz.tables.samples import planted_or

HERE = Path(__file__).parents[2]


def _environment(checkout: Path, cache: Path | str) -> dict[str, str]:
    """Return one that keeps bytecode, as a usual install has it, outside either checkout."""
    folders = {"PYTHONPATH": checkout.resolve(), "NUMBA_CACHE_DIR": cache}
    folders |= {"PYTHONPYCACHEPREFIX": CACHE / "bytecode", "PYTHONDONTWRITEBYTECODE": ""}
    return os.environ | {name: str(folder) for name, folder in folders.items()}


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


def _search(*arguments: object) -> list[object]:
    return [sys.executable, "-P", "-m", "corrviz", "search", *arguments, "--json"]


def first_search(released: Path) -> None:
    """`corrviz search` on the telco sample with no kernel compiled, and then again.

    pip leaves bytecode beside the packages. Other installers do not, and where it cannot be
    written later, Python compiles pandas and the rest at every start.
    """
    command = _search(HERE / "sample_data" / "telco_churn.csv", "--target", "Churn")
    with_bytecode = [_environment(checkout, CACHE / "numba") for checkout in (HERE, released)]
    expected = [json.loads(run_process(command, env=env)[2])["findings"] for env in with_bytecode]
    assert all(expected)
    header("`corrviz search` on telco", "This version", "Released", "Ratio")
    for name, setting in (("", {}), (", with no bytecode", {"PYTHONDONTWRITEBYTECODE": "1"})):
        figures = []
        for env, findings in zip(with_bytecode, expected, strict=True):
            with tempfile.TemporaryDirectory() as empty:
                env = env | setting | {"NUMBA_CACHE_DIR": empty}
                if setting:
                    del env["PYTHONPYCACHEPREFIX"]
                runs = run_process(command, 1, env), run_process(command, 3, env)
            assert all(json.loads(output)["findings"] == findings for *_, output in runs)
            figures.append([seconds for seconds, *_ in runs])
        for run, ours, theirs in zip(("First after installing", "Second"), *figures, strict=True):
            row(run + name, duration(ours), duration(theirs), times(ours / theirs))
    ours, theirs = (
        run_process([sys.executable, "-P", "-m", "corrviz", "--help"], 5, env)[0]
        for env in with_bytecode
    )
    row("`corrviz --help`", duration(ours), duration(theirs), times(ours / theirs))


def against_read_csv(released: Path, n_rows: int = 1_000_000) -> None:
    """`corrviz search` with its defaults, on a CSV of 100 columns with a planted OR of eight."""
    table, path = planted_or(n_rows), CACHE / f"planted_or_{n_rows}.csv"
    if not path.exists():
        CACHE.mkdir(exist_ok=True)
        table.to_csv(path, index=False)
    here, there = (_environment(checkout, CACHE / "numba") for checkout in (HERE, released))
    jobs = {
        "`pandas.read_csv`": (
            [sys.executable, "-c", f"import pandas; pandas.read_csv({str(path)!r})"],
            here,
        ),
        "`corrviz search`": (_search(path, "--target", "y"), here),
        "The same, released": (_search(path, "--target", "y"), there),
    }
    # They take turns, so a slow spell hits them all. The first turn may compile.
    turns = [[run_process(command, env=env) for command, env in jobs.values()] for _ in range(4)]
    best = [min(runs) for runs in zip(*turns[1:], strict=True)]
    for *_, output in best[1:]:
        first = json.loads(output)["findings"][0]
        assert (first["type"], first["columns"]) == ("or", table.attrs["planted"])
    header(f"{n_rows:,} rows", "Time", "Over `read_csv`", "Peak memory")
    for name, (seconds, megabytes, _) in zip(jobs, best, strict=True):
        row(name, duration(seconds), times(seconds / best[0][0]), f"{megabytes:,.0f} MB")
