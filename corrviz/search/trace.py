"""What a search shows of itself: the tree that it has in hand, and frames to replay it by."""

from collections import Counter
from collections.abc import Callable
from itertools import chain, islice, zip_longest
from typing import NamedTuple

import numpy as np

from corrviz.bits import Ints
from corrviz.formula import FormulaType
from corrviz.search.leaderboard import Leaderboard, Ranked
from corrviz.search.shard import Glimpse, Shard
from corrviz.search.task import Frame, Node, TypeProgress

_NEWCOMERS = 3  # shown in a frame
_FEW_FRAMES = 10  # for so few, the ends of turns are enough to choose from


class _Draft(NamedTuple):
    """A frame as it was seen. Most are dropped, so only those kept are put in the task's terms."""

    stage: str
    method: str
    glimpse: Glimpse
    draws_core: bool
    best: list[Ranked]
    by_type: dict[FormulaType, TypeProgress]


class Tracer:
    """Keeps the latest tree that any shard has shown, and `most` frames. A key is worth `unit`."""

    def __init__(
        self,
        most: int,
        core: Ints,
        unit: float,
        by_type: Callable[[], dict[FormulaType, TypeProgress]],
    ) -> None:
        self._most, self._core, self._unit, self._by_type = most, core, unit, by_type
        self.looks_within_turns = most >= _FEW_FRAMES
        self._latest: tuple[list[Node], bool] = [], False
        self._drafts: list[_Draft] = []
        self._stage, self._turns = "", 0

    def after_turn(
        self, stage: str, shard: Shard, leaders: Leaderboard, nodes: int, *, is_watched: bool
    ) -> None:
        """Take note of a shard whose turn has ended, with `nodes` scored in the whole search."""
        self._stage, self._turns = stage, self._turns + 1 if stage == self._stage else 1
        glimpses, shard.glimpses = shard.glimpses or [], None
        # A stage may take thousands of turns, so frames come at the 1st, 2nd, 4th and so on.
        is_due = bool(glimpses) or (self._most > 0 and self._turns.bit_count() == 1)
        if not glimpses and (is_due or is_watched):
            glimpses = [shard.glimpse(leaders)]
        for glimpse in glimpses:
            tree = glimpse.tree if len(glimpse.tree) > 1 else []  # a bare root shows nothing
            self._latest = (tree, shard.draws_core) if tree else self._latest
            if is_due:
                then = glimpse._replace(nodes=nodes - shard.nodes + glimpse.nodes, tree=tree)
                self.add(stage, shard.method, then, shard.draws_core)

    def add(self, stage: str, method: str, glimpse: Glimpse, draws_core: bool = False) -> None:
        """Keep a frame, if any are wanted and it shows something new."""
        last = self._drafts[-1] if self._drafts else None
        is_same = last and (last.stage, last.glimpse[1:]) == (stage, glimpse[1:])
        if self._most and not is_same:
            # Shards that run side by side do not see each other's finds, but a frame does.
            best = sorted((last.best if last else []) + glimpse.leaders[:1])[:1]
            self._drafts.append(_Draft(stage, method, glimpse, draws_core, best, self._by_type()))

    def tree(self) -> list[Node]:
        """Return the latest tree."""
        return self._converted(*self._latest)

    def frames(self) -> tuple[Frame, ...]:
        """Return at most `most` frames, and always the last."""
        frames, seen = [], set[Ranked]()
        for stage, method, glimpse, draws_core, best, by_type in self._chosen():
            new = [entry for entry in glimpse.leaders if entry not in seen and entry not in best]
            seen.update(glimpse.leaders)
            leaders = [entry.subset(self._unit) for entry in best + new[:_NEWCOMERS]]
            tree = self._converted(glimpse.tree, draws_core)
            frames.append(Frame(stage, method, glimpse.nodes, tree, glimpse.sign, leaders, by_type))
        return tuple(frames)

    def _chosen(self) -> list[_Draft]:
        """The methods share the frames equally. Each one's are evenly spaced, up to its last."""
        by_method: dict[str, list[int]] = {}
        for at, draft in reversed(list(enumerate(self._drafts))):
            by_method.setdefault(draft.method, []).append(at)
        turns = zip_longest(*([method] * len(own) for method, own in by_method.items()))
        counts = Counter(islice(filter(None, chain.from_iterable(turns)), self._most))
        kept = [
            own[round(place)]
            for method, own in by_method.items()
            for place in np.linspace(0, len(own) - 1, counts[method])
        ]
        return [self._drafts[at] for at in sorted(kept)]

    def _converted(self, tree: list[Node], draws_core: bool) -> list[Node]:
        """Return a shard's tree in the task's numbers and units."""
        nodes = [node.scaled(self._unit) for node in tree]
        for at, node in enumerate(nodes):
            if draws_core and node.choice and self._core[node.condition] != node.condition:
                nodes[at] = node._replace(condition=int(self._core[node.condition]))
        return nodes
