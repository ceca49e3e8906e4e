"""How far a family of formulas is proven, and the next step that would prove more."""

from abc import ABC, abstractmethod

from corrviz.formula import FormulaType
from corrviz.search import policy
from corrviz.search.beam import BeamShard
from corrviz.search.run import SearchRun
from corrviz.search.space import count_formulas
from corrviz.search.task import StopReason


class Prover(ABC):
    """Orders up to `order` are proven; with `complete`, all are.

    One that is `core_only` sees only some of the conditions. It finds formulas, and what it proves
    counts for nothing.
    """

    core_only = False
    is_anytime = True  # whether a step that the budget cuts short is still worth starting

    def __init__(self, run: SearchRun, types: tuple[FormulaType, ...]) -> None:
        self.run, self.layout, self.types = run, run.layout, types
        self.name = " and ".join(f"{type.upper()}s" for type in types)
        self.order, self.longest = 1, min(run.leaders.max_order, len(run.layout.bits))
        self.bound = run.ceiling  # on the keys of longer formulas
        self.open_share = 1.0  # at most this share of the family is not ruled out
        self.gave_up: StopReason | None = None
        self.rewarded = False  # whether the last step found what the heuristics had missed

    @property
    def complete(self) -> bool:
        """Whether nothing unsearched can rank."""
        return self.order >= self.longest or self.bound < self.run.leaders.threshold[self.order + 1]

    @property
    def ruled_out(self) -> float:
        """The share of the family that is scored or safely pruned, while it is not complete."""
        longer = 1 - self.count(self.order) / self.count(self.longest)
        # `open_share` is a share of all orders, so it needs them all allowed.
        return 1 - min(longer, self.open_share if self.longest == len(self.layout.bits) else 1)

    @property
    def step_limit(self) -> float:
        """The most that a step may cost, unless the last one was `rewarded`."""
        more = policy.LEAN_PROOF if self.run.task.lean_from else 1
        return min(more * self.run.proof_limit, self.run.step_limit)

    @property
    def allowance(self) -> float:
        """The most that the next step may cost."""
        return self.run.left if self.rewarded else min(self.run.left, self.step_limit)

    def count(self, order: int) -> int:
        """Return how many formulas the family has up to an order."""
        n, negation = len(self.layout.bits), self.run.leaders.negation
        return count_formulas(n, types=self.types, max_order=order, negation=negation)

    def beams(self) -> list[BeamShard]:
        """Return the beams to grow before anything else."""
        return []

    def explore(self) -> None:  # noqa: B027
        """Find more good formulas cheaply, so that proofs start from a high threshold."""

    @abstractmethod
    def next_cost(self) -> float:
        """Estimate the operations that `advance` needs."""

    @abstractmethod
    def advance(self) -> None:
        """Prove at least one more order, or spend the rest of the budget trying, or give up."""


class Unsearched(Prover):
    """Stands for a family that is searched later, or only in part, so that nothing is claimed."""

    def __init__(self, run: SearchRun, types: tuple[FormulaType, ...]) -> None:
        super().__init__(run, types)
        self.longest, self.gave_up = run.leaders.max_order, "scope"

    @property
    def ruled_out(self) -> float:
        return 0.0

    def next_cost(self) -> float:
        return 0.0

    def advance(self) -> None:
        pass
