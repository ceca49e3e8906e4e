"""The tuned engine: find good formulas by heuristics, then prove as much as the budget allows."""

import math
from contextlib import closing

import numpy as np

from corrviz.bits import unpack
from corrviz.errors import CorrvizError
from corrviz.formula import FormulaType
from corrviz.search import costs
from corrviz.search.prover import Prover
from corrviz.search.provers import ConjunctionProver, conjunction_provers, parity_provers
from corrviz.search.rare.prover import RareOrProver, grow_rare_ors, score_rare_singles
from corrviz.search.rules import RULE_METHODS, search_rules
from corrviz.search.run import MOST_SHOWN, Outlook, SearchRun
from corrviz.search.sampling import SAMPLE_WORDS
from corrviz.search.task import Outcome, Status, StopReason, Task, TypeProgress, Watcher
from corrviz.search.warming import compile_for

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
    if any(type in RULE_METHODS for type in task.types):
        return search_rules(task, search, budget=budget, n_jobs=n_jobs, seed=seed, watch=watch)
    if unknown := [type for type in task.types if type not in METHODS]:
        raise CorrvizError(f"There is no search for the function type {unknown[0]!r}.")
    compile_for(task, n_jobs)
    with closing(SearchRun(task, budget, n_jobs, seed, watch)) as run:
        _score_singles(run)
        provers: list[Prover] = []
        for method in dict.fromkeys(METHODS.values()):
            if types := [type for type in task.types if METHODS[type] is method]:
                provers += method(run, types)
        scouts = [prover for prover in provers if prover.scout]
        provers = [prover for prover in provers if not prover.scout]
        run.outlook = lambda: _outlook(provers)
        run.report("Scoring single conditions")
        if run.catalogue:
            ors = [p for p in provers if isinstance(p, RareOrProver) and 0 in p.negations]
            grow_rare_ors(run, run.catalogue, [prover.sign for prover in ors])
            with run.within(_scouting_allowance(run)):
                _work_on(run, scouts)
        _work_on(run, provers)
        run.report("Done", force=True)
        return _outcome(run, provers)


def _score_singles(run: SearchRun) -> None:
    n = len(run.task.bits)
    singles = np.append(2 * np.arange(n), -1)[:, None]  # the last row is the constant
    run.work += run.leaders.offer(run.layout, singles, xor=False)
    run.nodes += n + 1
    if run.catalogue:
        score_rare_singles(run, run.catalogue)


def _scouting_allowance(run: SearchRun) -> float:
    """ANDs and XORs seldom gain from rare conditions, so their share follows the dense ones."""
    share = np.interp(len(run.task.bits), [0, max(len(run.core), 1)], costs.SCOUT_SHARES)
    return float(share) * (run.left if run.budget < math.inf else 4 * costs.LONGEST_DETOUR)


def _work_on(run: SearchRun, provers: list[Prover]) -> None:
    """Look for good formulas, then keep taking the cheapest step of proof."""

    def unfinished() -> list[Prover]:
        return [prover for prover in provers if not (prover.gave_up or prover.complete)]

    beams = [beam for prover in unfinished() for beam in prover.beams()]
    run.finish(beams, "Growing promising ANDs and ORs")
    for prover in unfinished():
        if not prover.complete:
            prover.explore()
    screened = False
    while run.left and (waiting := unfinished()):
        affordable = [prover for prover in waiting if prover.next_cost() <= prover.allowance]
        if not affordable and not screened:
            screened = True
            _screen_conjunctions(run, waiting)
            continue
        # An unfinished order may improve a top list, but "by_order" wants only whole orders.
        if not affordable and (run.task.keep == "by_order" or run.step_limit < run.left):
            break
        cheapest = min(affordable or waiting, key=lambda prover: prover.next_cost())
        before = run.leaders.best
        cheapest.advance()
        cheapest.rewarded = run.leaders.best > before + run.chance


def _screen_conjunctions(run: SearchRun, waiting: list[Prover]) -> None:
    """On a tall table, search ANDs and ORs further on a sample, and score its best on all rows."""
    task, n_rows = run.task, 64 * SAMPLE_WORDS // 2
    types = {
        type for prover in waiting if isinstance(prover, ConjunctionProver) for type in prover.types
    }
    budget = min(run.left / costs.SCREEN_PARTS, run.step_limit)
    if not types or len(task.weights) < costs.TALL * n_rows or budget < costs.STEP:
        return
    signs = unpack(run.sample.signs.view(np.uint64), n_rows)
    bits = run.sample.bits[:, : n_rows // 64].view(np.uint64)
    smaller = Task(
        bits,
        2.0 * signs - 1,
        tuple(sorted(types)),
        max_order=task.max_order,
        direction=task.direction,
        negation=task.negation,
        keep="by_order",
    )

    def watch(status: Status) -> bool:
        run.report("Screening ANDs and ORs on a sample of rows")
        return run.stopped

    outcome = search(smaller, budget=budget, n_jobs=run.n_jobs, watch=watch)
    found = [subset for subset in outcome.subsets if len(subset.members) > 1]
    batch = np.full((len(found), max([len(s.members) for s in found], default=0)), -1, np.int64)
    for row, subset in zip(batch, found, strict=True):
        # An OR travels as the AND of the opposite literals.
        negated = np.array(subset.negated) != (subset.type == "or")
        row[: len(negated)] = 2 * np.array(subset.members) + negated
    run.nodes += outcome.nodes
    run.work += outcome.work + run.leaders.offer(run.layout, batch, xor=False)


def _outlook(provers: list[Prover]) -> Outlook:
    """Return each type's progress, and the share ruled out in the least advanced family."""
    waiting = [prover for prover in provers if not prover.complete]
    progress: dict[FormulaType, TypeProgress] = {}
    for prover in provers:
        for type in prover.types:
            own = [other for other in waiting if type in other.types]
            order = min((other.order for other in own), default=prover.run.leaders.max_order)
            bound = max((other.bound for other in own), default=0.0)
            progress[type] = TypeProgress(order, not own, bound)
    return progress, min((prover.ruled_out for prover in waiting), default=1.0)


def _outcome(run: SearchRun, provers: list[Prover]) -> Outcome:
    waiting = [prover for prover in provers if not prover.complete]
    orders: dict[FormulaType, int] = {}
    for prover in waiting:
        for type in prover.types:
            orders[type] = min(orders.get(type, prover.order), prover.order)
    # An unsearched formula is longer than a proven order, so it loses a tie with one that short.
    bound = max((prover.bound for prover in waiting), default=-math.inf)
    safe = (-bound, min(orders.values(), default=0))
    stopped: StopReason | None = None
    if waiting:
        out_of_scope = any(prover.gave_up == "scope" for prover in waiting)
        stopped = "caller" if run.stopped else "scope" if out_of_scope else "budget"
    # Handing back a list of 100,000 would keep a caller who has asked to stop waiting.
    count = MOST_SHOWN if stopped == "caller" else None
    return Outcome(
        subsets=run.subsets(count),
        exact=not waiting,
        proven=sum((entry.minus_key, entry.order) <= safe for entry in run.entries[:count]),
        nodes=run.nodes,
        work=run.work,
        stopped=stopped,
        proven_orders=orders,
    )
