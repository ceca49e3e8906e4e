"""Stand-ins: the conditions that select nearly the same rows as a given one."""

from collections.abc import Collection, Iterator

import numpy as np

from corrviz.bits import Floats, Ints, Mask, pack, unpack
from corrviz.encoding import Encoded
from corrviz.formula import ITEM_KINDS, Condition
from corrviz.record import StandIn

LEAST_SIMILARITY = 0.7
_CELLS_AT_ONCE = 2**24  # conditions x rows looked at in one step


def find_stand_ins(
    encoded: Encoded, own: Condition, truth: Mask, repeats: Ints, skip: Collection[Condition] = ()
) -> tuple[StandIn, ...]:
    """Return the stand-ins of `own`, which holds where `truth` does, with the closest first.

    Row ``i`` counts ``repeats[i]`` times. Each tag or word is a candidate by itself, unless it is
    in `skip`. Any other column offers only its closest condition, and that of `own` offers none.
    """
    total = int(repeats.sum())
    # Any two conditions that hold on nearly all rows are alike, so compare the smaller side.
    flipped = 2 * repeats[truth].sum() > total
    side = truth ^ flipped
    size = int(repeats[side].sum())
    if not size:
        return ()
    sizes, shared = (_rows_among(encoded, rows, repeats) for rows in (np.ones_like(side), side))
    skipped = {~condition if condition.negated else condition for condition in skip}
    closest: dict[object, StandIn] = {}
    for at, negated, similarity in _alike(sizes, shared, size, total):
        condition = encoded.conditions[at]
        is_item = condition.kind in ITEM_KINDS
        if condition in skipped if is_item else condition.column == own.column:
            continue
        rows, both = (total - sizes[at], size - shared[at]) if negated else (sizes[at], shared[at])
        if flipped:
            rows, both = total - rows, total - size - rows + both
        shown = _negation(encoded, condition) if negated != flipped else condition
        key = condition if is_item else condition.column
        closest.setdefault(key, StandIn(shown, int(rows), int(both), similarity))
    return tuple(closest.values())


def _alike(
    sizes: Floats, shared: Floats, size: int, total: int
) -> Iterator[tuple[int, bool, float]]:
    """Yield (position, whether negated, similarity) of the conditions that are close enough."""
    both = np.concatenate([shared, size - shared])
    similarity = both / (np.concatenate([sizes, total - sizes]) + size - both)
    close = np.flatnonzero(similarity >= LEAST_SIMILARITY)
    for at in close[np.argsort(-similarity[close], kind="stable")].tolist():
        yield at % len(sizes), at >= len(sizes), float(similarity[at])


def _rows_among(encoded: Encoded, rows: Mask, repeats: Ints) -> Floats:
    """Count, for every condition, how many of `rows` it holds on."""
    weight, step = rows * repeats, max(1, _CELLS_AT_ONCE // len(rows))
    blocks = (encoded.bits[at : at + step] for at in range(0, len(encoded.bits), step))
    if repeats.max() == 1:
        words = pack(rows)
        counts = [np.bitwise_count(block & words).sum(axis=1) for block in blocks]
    else:
        counts = [unpack(block, len(rows)) @ weight for block in blocks]
    if encoded.rare is not None:
        running = np.concatenate([[0], np.cumsum(weight[encoded.rare.rows])])
        counts.append(np.diff(running[encoded.rare.starts]))
    return np.concatenate(counts, dtype=float)


def _negation(encoded: Encoded, condition: Condition) -> Condition:
    opposite = encoded.opposite(condition)
    return (~condition).as_printed() if opposite is None else opposite
