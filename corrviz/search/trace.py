"""What a search shows of itself: the tree that it has in hand, and frames to replay it by."""

from collections import Counter
from collections.abc import Callable
from itertools import chain, islice, zip_longest

import numpy as np

from corrviz.bits import Ints
from corrviz.formula import FormulaType
from corrviz.search.leaderboard import Leaderboard, Ranked
from corrviz.search.shard import Glimpse, Shard
from corrviz.search.task import Frame, Node, TypeProgress

_NEWCOMERS = 3  # shown in a frame


class Tracer:
    """Puts what shards show in the task's numbers and units, and keeps `most` frames of it.

    `unit` is what a key of 1 is worth, and `tree` is the latest that any shard has shown.
    """

    def __init__(
        self,
        most: int,
        core: Ints,
        unit: float,
        by_type: Callable[[], dict[FormulaType, TypeProgress]],
    ) -> None:
        self.most, self._core, self._unit, self._by_type = most, core, unit, by_type
        self.tree: list[Node] = []
        self._frames: list[Frame] = []
        self._best: list[Ranked] = []
        self._seen: set[Ranked] = set()
        self._stage, self._turns = "", 0

    def after_turn(
        self, stage: str, shard: Shard, leaders: Leaderboard, nodes: int, *, is_watched: bool
    ) -> None:
        """Take note of a shard whose turn has ended, with `nodes` scored in the whole search."""
        self._stage, self._turns = stage, self._turns + 1 if stage == self._stage else 1
        noted, shard.glimpses = shard.glimpses or [], None
        # A stage may take thousands of turns, so frames come at the 1st, 2nd, 4th and so on.
        is_due = bool(noted) or (self.most > 0 and self._turns.bit_count() == 1)
        for glimpse in noted or [shard.glimpse(leaders) for _ in range(is_due or is_watched)]:
            numbers = self._core if shard.draws_core else None
            tree = [self._converted(node, numbers) for node in glimpse.tree]
            tree = tree if len(tree) > 1 else []  # a shard that has ended may have only its root
            self.tree = tree or self.tree
            if is_due:
                then = nodes - shard.nodes + glimpse.nodes
                self.add(stage, shard.method, glimpse._replace(nodes=then, tree=tree))

    def add(self, stage: str, method: str, glimpse: Glimpse) -> None:
        """Keep a frame, if any are wanted."""
        if self.most:
            # Shards that run side by side do not see each other's finds, but a frame does.
            self._best = sorted(self._best + glimpse.leaders[:1])[:1]
            new = [x for x in glimpse.leaders if x not in self._seen and x not in self._best]
            self._seen.update(glimpse.leaders)
            shown = [entry.subset(self._unit) for entry in self._best + new[:_NEWCOMERS]]
            known = glimpse.nodes, glimpse.tree, glimpse.sign
            last = self._frames[-1] if self._frames else None
            if (
                glimpse.tree
                or not last
                or (last.stage, last.leaders[:1]) != (stage, shown[:1])
                or new
            ):
                self._frames.append(Frame(stage, method, *known, shown, self._by_type()))

    def frames(self) -> tuple[Frame, ...]:
        """Return at most `most` frames, and always the last.

        The methods share them equally, and each one's are evenly spaced, ending on its last.
        """
        by_method: dict[str, list[int]] = {}
        for at, frame in reversed(list(enumerate(self._frames))):
            by_method.setdefault(frame.method, []).append(at)
        turns = zip_longest(*([method] * len(own) for method, own in by_method.items()))
        counts = Counter(islice(filter(None, chain.from_iterable(turns)), self.most))
        kept = [
            own[round(place)]
            for method, own in by_method.items()
            for place in np.linspace(0, len(own) - 1, counts[method])
        ]
        return tuple(self._frames[at] for at in sorted(kept))

    def _converted(self, node: Node, numbers: Ints | None) -> Node:
        if numbers is not None and node.condition >= 0:
            node = node._replace(condition=int(numbers[node.condition]))
        return node.scaled(self._unit)
