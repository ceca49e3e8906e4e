"""Gathers the trace of one `discover` call: its searches, its climbs and its findings."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from corrviz.bits import Floats, Words, combine, pack
from corrviz.encoding import Encoded
from corrviz.formula import Condition, Formula, FormulaType
from corrviz.questions.base import Question
from corrviz.record import Finding
from corrviz.record.analysis import LEADING
from corrviz.record.trace import Moment, Rates, Trace, tree_of_steps
from corrviz.search.task import Frame, Node, NodeState, Outcome, Subset, Task, with_best
from corrviz.selection.candidate import Candidate, formula_of
from corrviz.selection.sums import packed_sums, padded

# Moments: of the first search, which is the one to watch; of each later one; and of a whole call.
_FIRST, _LATER, _MOST = 32, 3, 70
_MOST_CELLS = 10**7  # moments times rows, since every node is measured on all rows
_FEWEST_ROWS = 5  # a rate of fewer rows would all but show their own values

_DUALS: dict[FormulaType, FormulaType] = {"and": "or", "or": "and"}
CLIMBING = "Refining the best formulas"

Measured = tuple[float, Rates]  # with the score


class Recorder:
    """Keeps a bounded number of moments, with the score and the rates of each node."""

    def __init__(self, questions: Sequence[Question]) -> None:
        self._subjects = [question.key for question in questions]
        self._moments: list[Moment] = []
        self._rules: dict[Condition | Formula, int] = {}
        self._search, self._unrecorded, self._has_climbed = -1, 0, False

    def room(self, n_rows: int) -> int:
        """Return how many frames the next search may record."""
        if self._search < 0:
            return min(_FIRST, max(_MOST_CELLS // n_rows, _LATER))
        return _LATER if len(self._moments) < min(_MOST, 2 * _MOST_CELLS // n_rows) else 0

    def add_search(
        self,
        heading: str,
        question: Question,
        encoded: Encoded,
        task: Task,
        outcome: Outcome,
        scale: float,
        nodes_before: int,
    ) -> None:
        """Add a search's frames or steps. `scale` makes its values scores."""
        self._search += 1
        frames, scale = list(outcome.frames), float(scale)
        if outcome.steps and not self._search:
            tree = tree_of_steps(outcome.steps, task.types)[0]
            frames = [Frame("Best-first search", "queue", outcome.nodes, tree, task.sign, [], {})]
        if not frames:
            self._unrecorded += 1
            return
        meter = _Meter(question, encoded, task, scale)
        for frame in frames:
            if frame.method == "greedy":  # it offers its ORs only later, so the leaders lag behind
                frame = frame._replace(leaders=[])
            tree, wholes = _with_leaders(frame)
            measured = meter.of_tree(tree, wholes)
            named = [
                self._named(node, scale, score, encoded, wholes.get(at))
                for at, (node, (score, _)) in enumerate(zip(tree, measured, strict=True))
            ]
            best = abs(frame.leaders[0].value) * scale if frame.leaders else 0.0
            by_type = {type: x._replace(bound=x.bound * scale) for type, x in frame.by_type.items()}
            figures = nodes_before + frame.nodes, best, named, [rates for _, rates in measured]
            self._add(heading + frame.stage, frame.method, question, *figures, frame.sign, by_type)

    def add_climb(
        self,
        question: Question,
        paths: list[list[Candidate]],
        evidence: Mapping[Formula, float],
        grown: list[Candidate],
    ) -> None:
        """Add the climbs from the last search's formulas: all the first time, and then the best."""
        is_first, self._has_climbed = not self._has_climbed, True
        if not (paths and self._moments and self.room(question.n_rows)):
            self._unrecorded += bool(paths)
            return
        nodes, amounts = self._moments[-1].nodes, _Amounts(question, question.weight)
        ends: dict[Formula, NodeState] = {it.formula: "found" for it in grown}
        ends |= {it.formula: "best" for it in grown[:1]}
        winners = [path for path in paths if any(ends.get(it.formula) == "best" for it in path)]
        shown, best = paths if is_first else (winners or paths)[:1], 0.0
        for path in shown:
            steps = list({candidate.formula: candidate for candidate in path}.values())
            truths = np.array([step.packed for step in steps])
            tree, rates = [Node(-1, "and", -1, "", "expanded")], amounts.rates(truths)[1]
            for order, step in enumerate(steps):
                state = ends.get(step.formula, "scored" if step is steps[-1] else "expanded")
                net = evidence.get(step.formula, -math.inf)
                tree.append(
                    self._whole(order, step.formula, state, net if net > -math.inf else math.nan)
                )
                best = max(best, net)
            self._add(CLIMBING, "climb", question, nodes, best, tree, [Rates(), *rates])

    def trace(self, findings: Sequence[Finding], nodes: int) -> Trace:
        """Return the trace, which ends on the leading findings of each subject."""
        for place, key in enumerate(self._subjects):
            own = [finding for finding in findings if finding.subject.key == key][:LEADING]
            if not own:
                continue
            tree = [Node(-1, "and", -1, "", "found")]
            tree += [self._whole(0, it.formula, "found", it.score) for it in own]
            rates = (Rates(), *(Rates(it.support, it.rate_true, it.rate_false) for it in own))
            known = self._search, place, nodes, 0.0, tuple(tree), rates
            self._moments.append(Moment("The findings", "findings", *known))
        return Trace(tuple(self._moments), tuple(self._rules), self._unrecorded)

    def _add(
        self,
        stage: str,
        method: str,
        question: Question,
        nodes: int,
        best: float,
        tree: list[Node],
        rates: list[Rates],
        *more: Any,
    ) -> None:
        known = self._search, self._subjects.index(question.key), nodes, float(best)
        self._moments.append(Moment(stage, method, *known, tuple(tree), tuple(rates), *more))

    def _number(self, rule: Condition | Formula) -> int:
        return self._rules.setdefault(rule, len(self._rules))

    def _whole(self, parent: int, formula: Formula, state: NodeState, score: float) -> Node:
        return Node(parent, formula.type, self._number(formula), "whole", state, score=score)

    def _named(
        self, node: Node, scale: float, score: float, encoded: Encoded, whole: Subset | None
    ) -> Node:
        """Return a node with its score, and with its rule's position in the trace."""
        if whole:
            return self._whole(node.parent, formula_of(whole, encoded), node.state, score)
        number = self._number(encoded.conditions[node.condition]) if node.condition >= 0 else -1
        bound, needed = node.bound * scale, node.needed * scale
        return Node(*node[:2], number, node.choice, node.state, bound, node.size, needed, score)


def _with_leaders(frame: Frame) -> tuple[list[Node], dict[int, Subset]]:
    """Return a frame's tree with its leaders added, and by position those that stand whole."""
    tree, wholes = list(frame.tree), {}

    def add(root: NodeState, state: NodeState, subsets: list[Subset]) -> None:
        parent = len(tree)
        tree.extend(Node(-1, subset.type, -1, "", root) for subset in subsets[:1])
        for subset in subsets:
            wholes[len(tree)] = subset
            tree.append(Node(parent, subset.type, 0, "whole", state))

    if any(it.counts or it.groups for it in frame.leaders[:1]):
        add("part", "best", frame.leaders[:1])
    elif frame.leaders:
        # An OR says the same as the AND of the opposite conditions, which the tree may hold.
        best = frame.leaders[0]
        dual = best._replace(
            type=_DUALS.get(best.type, best.type), negated=tuple(not it for it in best.negated)
        )
        forms = [best, dual] if best.type in _DUALS else [best]
        tree = min((with_best(tree, form) for form in forms), key=len)
    add("found", "found", frame.leaders[1:])
    return tree, wholes


class _Amounts:
    """A signal, the weight and the weighted target, to be added up over a formula's rows."""

    def __init__(self, question: Question, signal: Floats) -> None:
        self._padded = padded([signal, question.weight, question.weight * question.values])
        self._totals, self._n_rows = self._padded.sum(axis=1), len(signal)
        self._every_row = pack(np.ones(len(signal), bool))

    def rates(self, truths: Words) -> tuple[Floats, list[Rates]]:
        """Return the first two amounts' sums over each packed truth, and its rates."""
        sums, totals = packed_sums(truths, self._padded), self._totals
        inside = np.bitwise_count(truths & self._every_row).sum(axis=1)
        sides = (sums, inside), (totals[:, None] - sums, self._n_rows - inside)
        rates = [own[2] / np.where(rows < _FEWEST_ROWS, np.nan, own[1]) for own, rows in sides]
        table = np.column_stack([sums[1] / totals[1], *rates])
        return sums[:2], list(map(Rates._make, table.tolist()))


class _Meter:
    """Measures the formulas of one search, each once."""

    def __init__(self, question: Question, encoded: Encoded, task: Task, scale: float) -> None:
        self._encoded, self._phi, self._scale = encoded, task.phi, scale
        self._amounts = _Amounts(question, task.weights)
        self._total, self._weight = task.weights.sum(), question.weight.sum()
        self._norm = math.sqrt(task.weights**2 @ (1 / question.weight) / self._weight) or 1
        self._known: dict[Subset | None, Measured] = {None: (math.nan, Rates())}

    def of_tree(self, tree: list[Node], wholes: dict[int, Subset]) -> list[Measured]:
        """Return the figures of each node's formula; NaN for roots and summaries."""
        held: list[tuple[tuple[int, ...], tuple[bool, ...]]] = []
        formulas: list[Subset | None] = []
        for at, node in enumerate(tree):
            members, negated = held[node.parent] if node.parent >= 0 else ((), ())
            if node.choice in ("with", "negated"):
                members, negated = (*members, node.condition), (*negated, node.choice == "negated")
            held.append((members, negated))
            flat = Subset(node.type, members, negated, 0.0) if members and node.choice else None
            formulas.append(wholes.get(at, flat))
        new = [it for it in dict.fromkeys(formulas) if it and it not in self._known]
        for start in range(0, len(new), 64):  # a few at a time, as a table may be very tall
            some = new[start : start + 64]
            (signal, weight), rates = self._amounts.rates(np.array([*map(self._truth, some)]))
            scores = (2 * signal - self._total) * self._scale
            if self._phi:
                spread = np.sqrt(np.maximum(weight * (self._weight - weight), 0))
                scores /= np.where(spread > 0, 2 * self._norm * spread, np.inf)
            self._known.update(zip(some, zip(scores.tolist(), rates, strict=True), strict=True))
        return [self._known[formula] for formula in formulas]

    def _truth(self, subset: Subset) -> Words:
        if subset.counts or subset.groups:
            return Candidate.of(subset, self._encoded).packed
        flips = np.array(subset.negated, np.uint64)[:, None] * ~np.uint64(0)
        return combine(subset.type, self._encoded.packed(subset.members) ^ flips)
