"""The exact top 10 ANDs, against pysubgroup and pyfim on the same conditions."""

import json
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.reproduce.tables import find
from benchmarks.speed.timing import CACHE, duration, fastest, header, row, times
from corrviz import discover, read_table
from corrviz.bits import unpack
from corrviz.discovery.problem import prepare
from corrviz.options.search import Options
from corrviz.search import search

# (table, positive class, order, shuffled). The peers need minutes for deeper orders.
CASES = [
    ("chess", "won", 5, False),
    ("chess", "won", 5, True),
    ("mushroom", "poisonous", 5, False),
    ("splice", "N", 3, False),
    ("adult", ">50K", 3, False),
    ("adult", ">50K", 4, False),
]
_PATIENCE = 300  # seconds for one peer on one case


def against_rule_miners(folder: Path) -> None:
    """Print a row for each case whose table is in `folder`."""
    python = _peers_python()
    header(
        *("Table", "Order", "Search", "`discover`", "pysubgroup", "pyfim"),
        *("Search against the faster", "`discover` against pysubgroup"),
    )
    for name, positive, order, shuffled in CASES:
        if path := find(folder, name):
            table = read_table(path)
            if shuffled:
                table["class"] = np.random.default_rng(0).permutation(table["class"])
            row(name + ", shuffled" * shuffled, order, *_race(table, positive, order, python))


def _race(table: pd.DataFrame, positive: str, order: int, python: Path) -> list[str]:
    target = table.columns[-1]
    options = {"types": ("and",), "selection": "all", "negation": False, "direction": "positive"}
    options |= {"positive": positive, "max_order": order, "budget": None, "n_jobs": 1}
    problem = prepare(table, target, Options(**options))
    task, y = problem.task(problem.questions[0]), problem.questions[0].values > 0
    alone, _ = fastest(partial(search, task, budget=None))
    whole, found = fastest(partial(discover, table, target, **options))
    assert found.exact
    wracc = found.to_frame().score * y.mean() * (1 - y.mean())

    np.savez(CACHE / "rules.npz", columns=unpack(task.bits, len(y)), y=y)
    seconds = []
    for peer in ("pysubgroup", "pyfim"):
        command = [python, Path(__file__).with_name("rule_peers.py"), peer, CACHE / "rules.npz"]
        try:
            output = subprocess.check_output([*command, str(order)], timeout=_PATIENCE)
            took, theirs = json.loads(output.splitlines()[-1])
            np.testing.assert_allclose(theirs, wracc, atol=1e-9)
        except subprocess.TimeoutExpired:
            took = _PATIENCE
        seconds.append(took)
    shown = [_over(took) + duration(took) for took in seconds]
    pairs = (min(seconds), alone), (seconds[0], whole)
    ratios = [_over(theirs) + times(theirs / ours) for theirs, ours in pairs]
    return [duration(alone), duration(whole), *shown, *ratios]


def _over(seconds: float) -> str:
    """Mark the figures of a peer that was stopped as lower bounds."""
    return "over " if seconds == _PATIENCE else ""


def _peers_python() -> Path:
    """Give the peers an environment of their own, since pysubgroup needs NumPy below 2."""
    home = CACHE / "rule-peers"
    python = home / "bin" / "python"
    if not (home / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        packages = ["numpy<2", "pysubgroup==0.9.0", "pyfim==6.28", "numba"]
        subprocess.run([python, "-m", "pip", "install", "-q", *packages], check=True)
        (home / "ready").touch()
    return python
