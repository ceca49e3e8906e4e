"""Times one rule miner on the exact top 10 by WRAcc. It runs in the peers' own environment.

``python rule_peers.py PEER TASK.npz ORDER`` prints the seconds and the ten WRAccs as JSON.
Compiling and building the input are not timed.
"""

import json
import sys
import time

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
    for depth in (2, order):  # the first run compiles
        target, quality = ps.BinaryTarget("y", True), ps.WRAccQF()
        task = ps.SubgroupDiscoveryTask(table, target, selectors, quality, TOP, depth)
        started = time.perf_counter()
        result = miner.execute(task)
    return time.perf_counter() - started, [found[0] for found in result.results]


def with_pyfim(columns: np.ndarray, y: np.ndarray, order: int) -> tuple[float, list[float]]:
    """Eclat in rule mode, lowering the least number of positives covered until that is a proof.

    A rule on ``k`` positives has a WRAcc of at most ``k (1 - p) / n``. Each run's tenth best says
    which ``k`` would suffice; the next run goes there, or down by 30% if that is less far.
    """
    import fim

    n, share = len(y), y.mean()
    baskets = [
        [*np.flatnonzero(row).tolist(), *[-1] * int(label)]
        for row, label in zip(columns.T, y, strict=True)
    ]
    least, seconds = int(0.7 * y.sum()), 0.0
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


if __name__ == "__main__":
    peer, path, order = sys.argv[1:]
    saved = np.load(path)
    run = {"pysubgroup": with_pysubgroup, "pyfim": with_pyfim}[peer]
    print(json.dumps(run(saved["columns"], saved["y"], int(order))))
