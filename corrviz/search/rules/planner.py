"""Shares a budget between the simple types, the local searches and the proofs."""

import math
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace

import numpy as np

from corrviz.formula import FormulaType
from corrviz.search import costs
from corrviz.search.rules.checklists import ChecklistMethod
from corrviz.search.rules.method import RuleMethod
from corrviz.search.rules.rule_sets import RuleSetMethod
from corrviz.search.rules.run import RuleRun
from corrviz.search.task import Node, Outcome, Status, StopReason, Task, TypeProgress, Watcher

RULE_METHODS: dict[str, Callable[[RuleRun], RuleMethod]] = {
    "m_of_n": ChecklistMethod,
    "or_of_ands": RuleSetMethod,
}
# Of the budget, for ANDs and ORs. XORs double it, and so does a frugal task, which seldom uses it.
_SIMPLE_SHARE = 0.15
_LOCAL_SHARE = 0.75  # of what is then left, for the local searches; proofs get the remainder
# With no budget, a local search still has to end. So do the proofs of ORs of ANDs with no
# `max_order`, since even four conditions make too many.
_WITHOUT_BUDGET = 2e10
_MOST_RARE = 300  # rare conditions that may join a checklist or an OR of ANDs
_FIRST_STAGE = "Searching the simpler types first"


def search_rules(
    task: Task,
    search_simple: Callable[..., Outcome],
    *,
    budget: float | None,
    n_jobs: int = 1,
    seed: int = 0,
    watch: Watcher | None = None,
) -> Outcome:
    """Search a task that has ``"m_of_n"`` or ``"or_of_ands"`` among its types.

    `search_simple` is `corrviz.search.search`, and is called for ORs, ANDs and XORs. ORs and ANDs
    are always searched, since both types include them. The other arguments are that function's.
    """
    relay = watch and _Relay(task, watch)
    others = [type for type in task.types if type not in RULE_METHODS]
    simple_task = replace(task, types=tuple(dict.fromkeys([*others, "or", "and"])))
    share = budget and budget * _SIMPLE_SHARE * (1 + (len(simple_task.types) > 2)) * (
        1 + task.frugal
    )
    simple = search_simple(simple_task, budget=share, n_jobs=n_jobs, seed=seed, watch=relay)
    with closing(RuleRun(task, _conditions_in_play(task, simple), n_jobs, watch)) as run:
        seeds = run.adopt(simple)
        methods = [make(run) for type, make in RULE_METHODS.items() if type in task.types]
        if relay:
            run.stage, run.stopped, run.tree = _FIRST_STAGE, relay.stopped, relay.tree
            run.by_type = lambda: relay.by_type | {x.type: x.progress() for x in methods}
        limit = math.inf if budget is None else budget
        for done, method in enumerate(methods):
            share = _LOCAL_SHARE * (limit - run.work) / (len(methods) - done)
            run.limit = run.work + (_WITHOUT_BUDGET if budget is None else share)
            if run.left and not method.complete:
                method.explore(seeds)
        run.limit = limit
        while waiting := [method for method in methods if _can_prove(method, budget)]:
            min(waiting, key=lambda method: method.proof_cost()).prove()
        outcome, run.stage = _outcome(run, simple, methods), "Done"
        run.report()
        return outcome


class _Relay:
    """Watches the search for the simple types, whose bound says nothing of the types to come."""

    def __init__(self, task: Task, watch: Watcher) -> None:
        self._watch, self._types = watch, task.types
        self._bound = 1.0 if task.phi else float(np.abs(task.weights).sum())
        self.stopped = False
        self.tree: Callable[[], list[Node]] = list
        self.by_type: dict[FormulaType, TypeProgress] = {}

    def __call__(self, status: Status) -> bool:
        untouched = TypeProgress(1, False, self._bound)
        self.tree = status.tree
        self.by_type = {type: status.by_type.get(type, untouched) for type in self._types}
        shown = replace(
            status, stage=_FIRST_STAGE, bound=self._bound, ruled_out=0.0, by_type=self.by_type
        )
        self.stopped |= bool(self._watch(shown))
        return self.stopped


def _conditions_in_play(task: Task, simple: Outcome) -> list[int]:
    """Return the dense conditions, the heaviest rare ones, and those of the simple formulas."""
    chosen = set(range(len(task.bits))).union(*(subset.members for subset in simple.subsets))
    if task.rare is not None:
        running = np.append(0, np.cumsum(task.weights[task.rare.rows]))
        heaviest = np.argsort(-np.abs(np.diff(running[task.rare.starts])), kind="stable")
        chosen.update((len(task.bits) + heaviest[:_MOST_RARE]).tolist())
    return sorted(chosen)


def _can_prove(method: RuleMethod, budget: float | None) -> bool:
    run, most = method.run, method.run.left
    if method.complete or not (most and run.has_every_condition):
        return False
    if run.task.max_order is None:
        if budget is None and isinstance(method, RuleSetMethod):
            most = _WITHOUT_BUDGET
        elif budget is not None and run.task.frugal:
            most = min(most, budget / costs.FRUGAL_PARTS)
    return method.proof_cost() < most


def _outcome(run: RuleRun, simple: Outcome, methods: list[RuleMethod]) -> Outcome:
    ranking, leaders = run.ranking, run.ranking.leaders()
    orders = {type: at for type, at in simple.proven_orders.items() if type in run.task.types}
    orders |= {method.type: method.order for method in methods if not method.complete}
    proven = len(leaders)
    if orders:
        proven = sum(ranking.is_unbeatable(x, min(orders.values())) for x in leaders)
    cause: StopReason = "budget" if run.has_every_condition else "scope"
    return Outcome(
        subsets=run.subsets(),
        exact=not orders,
        proven=proven,
        nodes=run.nodes,
        work=run.work,
        stopped=("caller" if run.stopped else cause) if orders else None,
        proven_orders=orders,
    )
