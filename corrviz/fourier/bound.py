"""Drake & Ventura's Figures 2 and 3 on a small table, with every move kept so that it can be shown.

A label has a digit for each input: 1 if the formula reads it, 0 if not, and * while that is open.
Rows that agree on every open digit get one verdict from all the formulas below that label. So they
merge, and their outputs add up: a +1 and a -1 cancel, since one of the two will be wrong.
"""

from collections import Counter
from typing import NamedTuple

from corrviz.bits import Mask
from corrviz.formula import FormulaType

_FIXED = "·"  # in a row's pattern, an input whose digit is no longer open
_DECIDING = {"and": "0", "or": "1"}  # the value of one input that settles the formula


class Move(NamedTuple):
    """What fixing a digit did to a row. It has no `target` if the formula is now decided on it."""

    source: str
    target: str | None
    weight: int
    is_flipped: bool


class Stage(NamedTuple):
    """One node on the way down the tree.

    Attributes
    ----------
    rows
        The sum of the outputs of each pattern; 0 where they have just cancelled.
    decided
        The sum of the outputs of the rows that an AND or an OR has decided: the paper's count.
    moves
        How the rows of the stage before became these.
    """

    label: str
    rows: dict[str, int]
    decided: int = 0
    moves: tuple[Move, ...] = ()

    @property
    def left(self) -> int:
        """How many of the table's rows are neither cancelled nor decided."""
        return sum(map(abs, self.rows.values()))

    @property
    def bound(self) -> int:
        """The largest sum (Eq. 4, undivided) that a formula below can have; at a leaf, its own."""
        if "*" in self.label:
            return abs(self.decided) + self.left
        return abs(self.decided - sum(self.rows.values()))  # the rest get the other verdict


def descend(inputs: Mask, outputs: Mask, type: FormulaType, digits: str) -> list[Stage]:
    """Return the root, and the node after each of `digits` is fixed, from the left.

    >>> inputs, both = [[0, 0], [0, 1], [1, 0], [1, 1]], [False, False, False, True]
    >>> [(stage.label, stage.bound) for stage in descend(inputs, both, "and", "01")]
    [('**', 4), ('0*', 2), ('01', 2)]
    """
    rows = Counter[str]()
    for row, output in zip(inputs, outputs, strict=True):
        rows["".join("01"[int(cell)] for cell in row)] += 1 if output else -1
    stages = [Stage("*" * len(inputs[0]), dict(rows))]
    for place, digit in enumerate(digits):
        stages.append(_child(stages[-1], type, place, digit))
    return stages


def _child(parent: Stage, type: FormulaType, place: int, digit: str) -> Stage:
    rows, decided, moves = Counter[str](), parent.decided, []
    for pattern, weight in parent.rows.items():
        if weight == 0:
            continue
        if digit == "1" and pattern[place] == _DECIDING.get(type):
            decided += weight
            moves.append(Move(pattern, None, weight, False))
            continue
        is_flipped = type == "xor" and digit == pattern[place] == "1"
        target = _with(pattern, place, _FIXED)
        rows[target] += -weight if is_flipped else weight
        moves.append(Move(pattern, target, weight, is_flipped))
    return Stage(_with(parent.label, place, digit), dict(rows), decided, tuple(moves))


def _with(text: str, place: int, mark: str) -> str:
    return text[:place] + mark + text[place + 1 :]
