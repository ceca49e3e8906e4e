"""The exact top 10 ANDs, and all triples, against specialists on the same conditions."""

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


def against_rule_miners(folder: Path, only: str | None = None) -> None:
    """Print a row for each case whose table is in `folder`."""
    python = _peers_python()
    header(
        *("Table", "Order", "Search", "`discover`", "pysubgroup", "pyfim"),
        *("Search against the faster", "`discover` against pysubgroup"),
    )
    for name, positive, order, shuffled in CASES:
        if only in (None, name) and (path := find(folder, name)):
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
        try:
            took, theirs = _run_peer(python, peer, order)
            np.testing.assert_allclose(theirs, wracc, atol=1e-9)
        except subprocess.TimeoutExpired:
            took = _PATIENCE
        seconds.append(took)
    shown = [_over(took) + duration(took) for took in seconds]
    pairs = (min(seconds), alone), (seconds[0], whole)
    ratios = [_over(theirs) + times(theirs / ours) for theirs, ours in pairs]
    return [duration(alone), duration(whole), *shown, *ratios]


def against_triple_scanners(n_rows: int = 5000, n_columns: int = 100) -> None:
    """Every triple of fair 0/1 columns, under labels that let no search prune.

    pyfim finds the ten best ANDs. BitEpi, a scanner for epistasis, scores the whole table of each
    triple, so corrviz scores every OR, AND and XOR with every NOT. Both must find a weak XOR.
    """
    python, random = _peers_python(), np.random.default_rng(0)
    columns, planted = random.random((n_columns, n_rows)) < 0.5, [3, 50, 91]
    y = np.logical_xor.reduce(columns[planted]) ^ (random.random(n_rows) < 0.45)
    np.savez(CACHE / "rules.npz", columns=columns, y=y)
    table = pd.DataFrame(columns.T).add_prefix("x").assign(y=y)
    options = {"selection": "all", "max_order": 3, "budget": None, "n_jobs": 1}
    header(f"All triples of {n_rows:,} x {n_columns}", "`discover`", "Peer", "Ratio")

    ands = {"types": ("and",), "negation": False, "direction": "positive"}
    ours, found = fastest(partial(discover, table, "y", **options, **ands))
    theirs, wracc = _run_peer(python, "pyfim_all", 3)
    assert found.exact
    np.testing.assert_allclose(wracc, found.to_frame().score * y.var(), atol=1e-9)
    row("ANDs, against pyfim", duration(ours), duration(theirs), times(theirs / ours))

    ours, found = fastest(partial(discover, table, "y", **options))
    theirs, purest = _run_peer(python, "bitepi", 3)
    assert found.exact and purest == planted
    assert list(found.findings[0].formula.columns) == [f"x{at}" for at in planted]
    row("Every type, against BitEpi", duration(ours), duration(theirs), times(theirs / ours))


def _run_peer(python: Path, peer: str, order: int) -> tuple[float, list[float]]:
    """Return a peer's seconds and its answer on the saved task."""
    command = [python, Path(__file__).with_name("rule_peers.py"), peer, CACHE / "rules.npz"]
    output = subprocess.check_output([*command, str(order)], timeout=_PATIENCE)
    return tuple(json.loads(output.splitlines()[-1]))


def _over(seconds: float) -> str:
    """Mark the figures of a peer that was stopped as lower bounds."""
    return "over " if seconds == _PATIENCE else ""


def _peers_python() -> Path:
    """Give the peers an environment of their own, since pysubgroup needs NumPy below 2."""
    home = CACHE / "rule-peers"
    python = home / "bin" / "python"
    if not (home / "has-peers").exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        packages = ["numpy<2", "pysubgroup==0.9.0", "pyfim==6.28", "bitepi==0.1.9", "numba"]
        subprocess.run([python, "-m", "pip", "install", "-q", *packages], check=True)
        (home / "has-peers").touch()
    return python
