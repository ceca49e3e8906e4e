"""Times one specialist on one thread. It runs in the peers' own environment.

``python rule_peers.py PEER TASK.npz ORDER`` prints the seconds and the answer as JSON: a rule
miner's exact top 10 by WRAcc. Compiling and building the input are not timed.
"""

import ctypes
import json
import sys
import tempfile
import time
from functools import partial

import numpy as np

TOP = 10


def with_pysubgroup(columns: np.ndarray, y: np.ndarray, order: int) -> tuple[float, list[float]]:
    """Apriori with WRAccQF, its fastest exact search."""
    import pandas as pd
    import pysubgroup as ps

    table = pd.DataFrame(columns.T).add_prefix("c")
    selectors = [ps.EqualitySelector(name, True) for name in table.columns]
    table["y"] = y
    miner = ps.Apriori()
    seconds: list[float] = []
    # The first run compiles. A quick search is repeated, as corrviz's is.
    while len(seconds) < 2 or sum(seconds[1:]) < 1:
        depth = order if seconds else 2
        target, quality = ps.BinaryTarget("y", True), ps.WRAccQF()
        task = ps.SubgroupDiscoveryTask(table, target, selectors, quality, TOP, depth)
        started = time.perf_counter()
        result = miner.execute(task)
        seconds.append(time.perf_counter() - started)
    return min(seconds[1:]), [found[0] for found in result.results]


def with_pyfim(
    columns: np.ndarray, y: np.ndarray, order: int, start: float = 0.7
) -> tuple[float, list[float]]:
    """Eclat in rule mode, lowering the least number of positives covered until that is a proof.

    A rule on ``k`` positives has a WRAcc of at most ``k (1 - p) / n``. Each run's tenth best says
    which ``k`` would suffice; the next run goes there, or down by 30% if that is less far.
    The first asks for the share `start` of all positives, and with 0 it lists every rule.
    """
    import fim

    n, share = len(y), y.mean()
    baskets = [
        [*np.flatnonzero(row).tolist(), *[-1] * int(label)]
        for row, label in zip(columns.T, y, strict=True)
    ]
    least, seconds = max(int(start * y.sum()), 1), 0.0
    while True:
        started = time.perf_counter()
        rules = fim.eclat(
            baskets,
            target="r",
            supp=-least,
            conf=100 * share,
            zmax=order + 1,
            report="ab",
            mode="o",
            appear={None: "in", -1: "out"},
        )
        best = sorted(((both - share * body) / n for *_, both, body in rules), reverse=True)[:TOP]
        seconds += time.perf_counter() - started
        enough = int(best[-1] * n / (1 - share)) if len(best) == TOP else 1
        if least <= max(enough, 1):
            return seconds, best
        least = max(enough, int(0.7 * least), 1)


def with_bitepi(columns: np.ndarray, y: np.ndarray, order: int) -> tuple[float, list[int]]:
    """Return the columns of the purest table. The time of a run that only reads is taken off."""
    import bitepi

    samples = [f"s{at}" for at in range(len(y))]
    genotypes = [[f"x{at}", *row] for at, row in enumerate(columns.astype(int).tolist())]
    cases = [[name, int(case)] for name, case in zip(samples, y, strict=True)]
    # Only tables well above the purity of all rows are written out.
    asked, seconds = ({"p1": -1}, {f"p{order}": 1 - 2 * y.var() + 0.002}), []
    with tempfile.TemporaryDirectory() as folder:
        scanner = bitepi.Epistasis([["snp", *samples], *genotypes], cases, folder)
        for thresholds in asked:
            started = time.perf_counter()
            tables = scanner.compute_epistasis(**thresholds, threads=1, sort=True)
            seconds.append(time.perf_counter() - started)
    purest = tables[f"p{order}"].filter(regex="^SNP_[A-D]$").iloc[0]
    return seconds[1] - seconds[0], sorted(int(name[1:]) for name in purest)


if __name__ == "__main__":
    peer, path, order = sys.argv[1:]
    saved = np.load(path)
    runs = {"pysubgroup": with_pysubgroup, "pyfim": with_pyfim, "bitepi": with_bitepi}
    runs["pyfim_all"] = partial(with_pyfim, start=0)
    answer = runs[peer](saved["columns"], saved["y"], int(order))
    ctypes.CDLL(None).fflush(None)  # BitEpi's own printing would come after the answer
    print("\n" + json.dumps(answer))
