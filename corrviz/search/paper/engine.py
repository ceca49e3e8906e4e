"""Run the paper's search within a budget and a memory cap, reporting to a watcher."""

import math

import numpy as np

from corrviz.errors import CorrvizError
from corrviz.formula import TYPES
from corrviz.search.paper import views
from corrviz.search.paper.state import Search
from corrviz.search.task import Outcome, Status, StopReason, Task, TypeProgress, Watcher

MEMORY_CAP = 512 * 2**20  # bytes for the tree and its queue: about 11 million nodes
_SLICE = 500_000_000  # operations between two looks at the watcher
_TIE_SLICE = 10_000_000
_TIE_WORK = 1_000_000_000


def search_paper(
    task: Task,
    *,
    budget: float | None,
    watch: Watcher | None = None,
    trace: int = 0,
    memory: int = MEMORY_CAP,
) -> Outcome:
    """Find the `task.top` best formulas as Drake & Ventura do.

    Parameters
    ----------
    budget
        Operations allowed, about 5e9 to a second; None runs until proven or out of `memory`.
    watch
        Called about every 0.1 s and at the end; returns True to stop.
    trace
        How many of the first steps to record in `Outcome.steps`.
    memory
        Bytes allowed for the tree and the queue.

    Returns
    -------
    Outcome
        Its `nodes` counts the inner nodes that Figure 1 expands, as the paper's Table 1 does.

    Examples
    --------
    >>> from corrviz.bits import pack
    >>> bits = pack(np.array([[0, 0, 1, 1], [0, 1, 0, 1]], bool))
    >>> [best] = search_paper(Task(bits, np.array([-1.0, 1, 1, -1])), budget=None).subsets
    >>> best.type, best.members, best.value
    ('xor', (0, 1), 4.0)
    """
    if task.negation or task.phi or task.keep != "all":
        raise CorrvizError(
            "The paper's engine ranks every formula without negation by its weighted sum. "
            "Use engine='auto' for negation, phi, or a selection other than 'all'."
        )
    if unknown := [type for type in task.types if type not in TYPES]:
        raise CorrvizError(f"The paper's engine searches OR, AND and XOR, not {unknown[0]!r}.")
    if task.n_conditions > len(task.bits):
        raise CorrvizError(
            "The paper's engine cannot search tags, words or other rare conditions. "
            "Use the default engine, or leave those columns out."
        )
    search = Search(task, trace, memory)
    reporter = _Reporter(search, watch)
    limit = math.inf if budget is None else budget
    stopped = _run(search, reporter, limit, settle_ties=False)
    exact, nodes, n_steps = stopped is None, search.count("expanded"), search.count("steps")
    if exact:
        # Figure 1 ends on whichever tied formula comes first. Look for shorter ones of the same
        # value, but not for long: ties can be exponentially many, and the values are proven.
        spent = search.count("work")
        limit = min(limit, spent + max(spent, _TIE_WORK))
        if _run(search, reporter, limit, settle_ties=True) == "caller":
            stopped = "caller"
    if stopped != "caller":
        reporter.report(nodes, final=True)
    best, front = search.best(), search.front
    return Outcome(
        subsets=[subset for _, subset in best],
        exact=exact,
        proven=sum(rank >= front for rank, _ in best),
        nodes=nodes,
        work=search.count("work"),
        stopped=stopped,
        proven_orders={} if exact else views.proven_orders(search),
        steps=views.steps(search, n_steps),
    )


def warm_up() -> None:
    """Compile the kernels, or load them from the cache."""
    task = Task(np.ones((1, 1), np.uint64), np.array([1.0, -1.0]))
    search_paper(task, budget=None, watch=lambda status: not status.tree())


def _run(
    search: Search, reporter: "_Reporter", limit: float, *, settle_ties: bool
) -> StopReason | None:
    """Advance until the search ends, which returns None, or something stops it."""
    nodes = search.count("expanded")
    while True:
        # Short slices let each shorter formula found tighten the cut at once.
        work = max(0, min(_TIE_SLICE if settle_ties else _SLICE, limit - search.count("work")))
        if search.advance(math.ceil(work), settle_ties=settle_ties):
            return None
        if search.count("work") >= limit:
            return "budget"
        if not search.make_room():
            return "memory"
        if reporter.report(nodes if settle_ties else search.count("expanded")):
            return "caller"


class _Reporter:
    """Builds each `Status`, as often as is due."""

    def __init__(self, search: Search, watch: Watcher | None) -> None:
        self.search, self.watch = search, watch
        self.reported_at = self.measured_at = 0
        self.ruled_out = 0.0
        self.orders = dict.fromkeys(search.task.types, 0)  # of the unfinished types

    def report(self, nodes: int, *, final: bool = False) -> bool:
        """Call the watcher if it is time; return whether it asked to stop."""
        search, work = self.search, self.search.count("work")
        if self.watch is None or not (final or work - self.reported_at >= _SLICE // 2):
            return False
        self.reported_at = work
        # Measuring reads every node, so a large tree is measured less often.
        if final or work - self.measured_at >= 300 * search.count("nodes"):
            self.measured_at, self.ruled_out = work, views.ruled_out(search)
            self.orders = views.proven_orders(search)
        best = max(search.count("best"), 0)
        bound = search.real(max(search.front, search.cut()[0], 0))
        finished = TypeProgress(search.inputs.max_order, True, 0.0)
        unfinished = {
            type: TypeProgress(order, False, bound) for type, order in self.orders.items()
        }
        status = Status(
            stage="Best-first search",
            nodes=nodes,
            work=work,
            best=search.real(best),
            bound=bound,
            ruled_out=self.ruled_out,
            subsets=lambda: [subset for _, subset in search.best()],
            tree=lambda: views.tree(search),
            by_type=dict.fromkeys(search.task.types, finished) | unfinished,
        )
        return bool(self.watch(status))
