"""The tuned engine: find good formulas by heuristics, then prove as much as the budget allows."""

import math
from contextlib import closing

import numpy as np

from corrviz.errors import CorrvizError
from corrviz.formula import FormulaType
from corrviz.search.provers import Prover, conjunction_provers, parity_provers
from corrviz.search.run import SearchRun
from corrviz.search.task import Outcome, Task, Watcher

# How each function type is searched. Types that share a method are handed to it together.
METHODS = {"or": conjunction_provers, "and": conjunction_provers, "xor": parity_provers}


def search(
    task: Task,
    *,
    budget: float | None,
    n_jobs: int = 1,
    seed: int = 0,
    watch: Watcher | None = None,
) -> Outcome:
    """Search within `budget` operations, or until proven. The answer does not depend on `n_jobs`.

    Single conditions are always scored, whatever the budget.
    """
    if unknown := [type for type in task.types if type not in METHODS]:
        raise CorrvizError(f"There is no search for the function type {unknown[0]!r}.")
    with closing(SearchRun(task, budget, n_jobs, seed, watch)) as run:
        _score_singles(run)
        provers: list[Prover] = []
        for method in dict.fromkeys(METHODS.values()):
            if types := [type for type in task.types if METHODS[type] is method]:
                provers += method(run, types)
        if watch:
            sizes = [prover.count(run.leaders.max_order) for prover in provers]
            run.outlook = lambda: _outlook(provers, sizes)
            run.report("Scoring single conditions")
        beams = [beam for prover in provers if not prover.complete for beam in prover.beams()]
        run.finish(beams, "Growing promising ANDs and ORs")
        for prover in provers:
            if not prover.complete:
                prover.explore()
        while run.left and (waiting := [prover for prover in provers if not prover.complete]):
            cheapest = min(waiting, key=lambda prover: prover.next_cost())
            # An unfinished order may improve a top list, but "by_order" wants only whole orders.
            if task.keep == "by_order" and cheapest.next_cost() > run.left:
                break
            cheapest.advance()
        run.report("Done", force=True)
        return _outcome(run, provers)


def _score_singles(run: SearchRun) -> None:
    n = len(run.layout.bits)
    singles = np.append(2 * np.arange(n), -1)[:, None]  # the last row is the constant
    run.work += run.leaders.offer(run.layout, singles, xor=False)
    run.nodes += n + 1


def _outlook(provers: list[Prover], sizes: list[int]) -> tuple[float, float]:
    """Return the bound on what is not ruled out, and the share that is."""
    bound, open_share = 0.0, 0.0
    for prover, size in zip(provers, sizes, strict=True):
        if not prover.complete:
            longer = 1 - prover.count(prover.order) / size
            # The prover's own figure is a share of all orders, so it needs them all allowed.
            unlimited = prover.run.leaders.max_order == len(prover.run.layout.bits)
            bound = max(bound, prover.bound)
            open_share += size / sum(sizes) * min(longer, prover.open_share if unlimited else 1)
    return bound, max(1 - open_share, 0.0)


def _outcome(run: SearchRun, provers: list[Prover]) -> Outcome:
    waiting = [prover for prover in provers if not prover.complete]
    orders: dict[FormulaType, int] = {}
    for prover in waiting:
        for type in prover.types:
            orders[type] = min(orders.get(type, prover.order), prover.order)
    # An unsearched formula is longer than a proven order, so it loses a tie with one that short.
    bound = max((prover.bound for prover in waiting), default=-math.inf)
    safe = (-bound, min(orders.values(), default=0))
    return Outcome(
        subsets=run.subsets(),
        exact=not waiting,
        proven=sum((entry.minus_key, entry.order) <= safe for entry in run.leaders.entries),
        nodes=run.nodes,
        work=run.work,
        stopped=None if not waiting else "caller" if run.stopped else "budget",
        proven_orders=orders,
    )
