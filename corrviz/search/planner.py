"""The tuned engine: find good formulas by heuristics, then prove as much as the budget allows."""

import math
from contextlib import closing
from functools import partial

import numpy as np

from corrviz.bits import unpack
from corrviz.errors import CorrvizError
from corrviz.formula import FormulaType
from corrviz.search import costs, policy
from corrviz.search.leaderboard import as_batch
from corrviz.search.prover import Prover, Unsearched
from corrviz.search.provers import ConjunctionProver, conjunction_provers, parity_provers
from corrviz.search.rare.prover import RareOrProver, grow_rare_ors, score_rare_singles
from corrviz.search.rules.checklists import ChecklistProver
from corrviz.search.rules.rule_sets import RuleSetProver
from corrviz.search.rules.scorer import RuleScorer
from corrviz.search.run import MOST_SHOWN, SearchRun
from corrviz.search.sampling import SAMPLE_WORDS
from corrviz.search.task import Outcome, Status, StopReason, Task, TypeProgress, Watcher
from corrviz.search.warming import compile_ahead

# How each flat function type is searched. Types that share a method are handed to it together.
FLAT_METHODS = {"or": conjunction_provers, "and": conjunction_provers, "xor": parity_provers}
# These come second, since they start from the best flat formulas.
RULE_METHODS = {"m_of_n": ChecklistProver, "or_of_ands": RuleSetProver}


def search(
    task: Task,
    *,
    budget: float | None,
    n_jobs: int = 1,
    seed: int = 0,
    watch: Watcher | None = None,
    trace: int = 0,
) -> Outcome:
    """Search within `budget` operations, or until proven. The answer does not depend on `n_jobs`.

    Single conditions are always scored, whatever the budget. `trace` is the most frames to record.
    """
    if unknown := [type for type in task.types if type not in FLAT_METHODS | RULE_METHODS]:
        raise CorrvizError(f"There is no search for the function type {unknown[0]!r}.")
    compile_ahead(task.types, n_jobs)
    with closing(SearchRun(task, budget, n_jobs, seed, watch, trace)) as run:
        later = tuple(sorted(type for type in task.types if type in RULE_METHODS))
        share = policy.SEEDING_SHARE * (1 + ("xor" in task.types)) * (1 + task.frugal)
        with run.share_of_budget(share if later else 1):
            provers = _search_flat_types(run, Unsearched(run, later))
        if later:
            provers += _search_rules(run, later, provers)
        run.milestone("Done", "end")
        return _outcome(run, provers)


def _search_flat_types(run: SearchRun, to_come: Prover) -> list[Prover]:
    _score_singles(run)
    provers: list[Prover] = []
    for method in dict.fromkeys(FLAT_METHODS.values()):
        if types := [type for type in run.leaders.types if FLAT_METHODS[type] is method]:
            provers += method(run, types)
    on_core = [prover for prover in provers if prover.core_only]
    provers = [prover for prover in provers if not prover.core_only]
    _follow(run, [*provers, to_come])
    run.milestone("Scoring single conditions", "singles")
    if run.catalogue:
        ors = [p for p in provers if isinstance(p, RareOrProver) and 0 in p.negations]
        grow_rare_ors(run, run.catalogue, [prover.sign for prover in ors])
        share = np.interp(len(run.task.bits), [0, max(len(run.core), 1)], policy.CORE_SHARES)
        left = run.left if run.budget < math.inf else 4 * policy.HEURISTIC_LIMIT
        with run.within(float(share) * left):
            _work_on(run, on_core)
    _work_on(run, provers)
    return provers


def _search_rules(
    run: SearchRun, types: tuple[FormulaType, ...], earlier: list[Prover]
) -> list[Prover]:
    scorer = RuleScorer(run)
    run.keep_both_objectives()
    provers: list[Prover] = [
        RULE_METHODS[type](scorer, policy.LOCAL_SEARCH_SHARE / (len(types) - done))
        for done, type in enumerate(types)
    ]
    _follow(run, earlier + provers)
    _work_on(run, provers)
    return provers


def _score_singles(run: SearchRun) -> None:
    n = len(run.task.bits)
    singles = np.append(2 * np.arange(n), -1)[:, None]  # the last row is the constant
    run.work += run.leaders.offer(run.layout, singles, xor=False)
    run.nodes += n + 1
    if run.catalogue:
        score_rare_singles(run, run.catalogue)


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
        if not affordable and run.task.keep != "by_order" and run.left <= run.step_limit:
            affordable = [prover for prover in waiting if prover.is_anytime]
        if not affordable:
            break
        cheapest = min(affordable, key=lambda prover: prover.next_cost())
        before = run.leaders.best
        cheapest.advance()
        cheapest.rewarded = run.leaders.best > before + run.chance


def _screen_conjunctions(run: SearchRun, waiting: list[Prover]) -> None:
    """On a tall table, search ANDs and ORs further on a sample, and score its best on all rows."""
    task, n_rows = run.task, 64 * SAMPLE_WORDS // 2
    types = {
        type for prover in waiting if isinstance(prover, ConjunctionProver) for type in prover.types
    }
    budget = min(run.left * policy.SCREEN_SHARE, run.proof_limit)
    if not types or len(task.weights) < policy.TALL * n_rows or budget < costs.STEP:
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

    run.stage = stage = "Screening ANDs and ORs on a sample of rows"

    def watch(status: Status) -> bool:
        run.report()
        return run.stopped

    outcome = search(smaller, budget=budget, n_jobs=run.n_jobs, watch=watch)
    found = [subset for subset in outcome.subsets if len(subset.members) > 1]
    # An OR travels as the AND of the opposite literals.
    ands = [2 * np.array(x.members) + np.not_equal(x.negated, x.type == "or") for x in found]
    run.nodes += outcome.nodes
    run.work += outcome.work + run.leaders.offer(run.layout, as_batch(ands), xor=False)
    run.milestone(stage, "sample")


def _unfinished(run: SearchRun, provers: list[Prover]) -> list[Prover]:
    """Leave out ANDs and ORs too, if they were searched only as seeds."""
    return [p for p in provers if not p.complete and set(p.types) & set(run.task.types)]


def _follow(run: SearchRun, provers: list[Prover]) -> None:
    """Have the run report on these provers. The share ruled out is the least advanced one's."""
    run.progress = partial(_progress, run, provers)
    run.ruled_out = lambda: min((p.ruled_out for p in _unfinished(run, provers)), default=1.0)


def _progress(run: SearchRun, provers: list[Prover]) -> dict[FormulaType, TypeProgress]:
    waiting, progress = _unfinished(run, provers), {}
    for type in run.task.types:
        own = [prover for prover in waiting if type in prover.types]
        order = min((prover.order for prover in own), default=run.leaders.max_order)
        progress[type] = TypeProgress(order, not own, max((p.bound for p in own), default=0.0))
    return progress


def _outcome(run: SearchRun, provers: list[Prover]) -> Outcome:
    waiting, progress = _unfinished(run, provers), _progress(run, provers)
    orders = {type: own.order for type, own in progress.items() if not own.finished}
    # An unsearched formula is longer than a proven order, so it loses a tie with one that short.
    bound = max((prover.bound for prover in waiting), default=-math.inf)
    shortest = min(orders.values(), default=0)
    stopped: StopReason | None = None
    if waiting:
        out_of_scope = any(prover.gave_up == "scope" for prover in waiting)
        stopped = "caller" if run.stopped else "scope" if out_of_scope else "budget"
    # Handing back a list of 100,000 would keep a caller who has asked to stop waiting.
    count = MOST_SHOWN if stopped == "caller" else None
    return Outcome(
        subsets=run.subsets(count),
        exact=not waiting,
        proven=sum(
            (entry.minus_key, entry.order) <= (-bound, shortest)
            or run.is_unbeatable(entry, shortest)
            for entry in run.entries[:count]
        ),
        nodes=run.nodes,
        work=run.work,
        stopped=stopped,
        proven_orders=orders,
        frames=run.tracer.frames(),
    )
