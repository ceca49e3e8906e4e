"""The rows of a tall table on which its separate effects are fitted.

A fit costs rows times terms squared, and what shows only on far more rows than these explains too
little to be listed. Rates and row counts are still of all rows.
"""

from dataclasses import replace

import numpy as np

from corrviz.bits import Ints, pack
from corrviz.discovery.class_search import ClassSearch
from corrviz.discovery.problem import Problem
from corrviz.encoding import Encoded
from corrviz.questions.sampling import Stream
from corrviz.search.task import RowLists

_DRAWN, _TALL = 30_000, 40_000  # rows: about how many are drawn, and from how many on


def fitted_rows(search: ClassSearch) -> tuple[ClassSearch, Ints]:
    """Return the search of a weighted sample, and its rows; or of all rows, if they are few.

    A row's chance grows with its weight and its distance from the mean, so a rare class is kept
    whole. Its weight is divided by that chance.
    """
    question, n_rows = search.question, search.encoded.n_rows
    if n_rows < _TALL or question.counts is not None:  # copies are independent only if all stay
        return search, np.arange(n_rows)
    distance = np.abs(question.y - np.average(question.y, weights=question.weight))
    size = question.weight * (distance + np.average(distance, weights=question.weight))
    chances = np.minimum(size * (_DRAWN / size.sum()), 1)
    random = np.random.default_rng([search.options.random_state, Stream.TALL])
    rows = np.flatnonzero(random.random(n_rows) < chances)
    study = search.problem.take(rows, 1 / chances[rows])
    problem = Problem(**study.parts(), encodings={None: _on_rows(search.encoded, rows)})
    own = study.questions[search.problem.questions.index(question)]
    return replace(search, problem=problem, question=own, budget=search.allowance(1)), rows


def _on_rows(encoded: Encoded, rows: Ints) -> Encoded:
    """Return the same conditions on some of the rows, which are in order."""
    as_bytes, shifts = (
        np.ascontiguousarray(encoded.bits).view(np.uint8),
        (rows % 8).astype(np.uint8),
    )
    bits = np.empty((len(as_bytes), -(-len(rows) // 64)), np.uint64)
    for first in range(0, len(bits), 1024):
        some = slice(first, first + 1024)
        bits[some] = pack((as_bytes[some].take(rows // 8, axis=1) >> shifts & 1) > 0)
    rare = encoded.rare
    if rare is not None:
        places = np.full(encoded.n_rows, -1, np.int32)
        places[rows] = np.arange(len(rows))
        kept = places[rare.rows] >= 0
        rare = RowLists(np.append(0, np.cumsum(kept))[rare.starts], places[rare.rows[kept]])
    inputs = encoded.inputs.iloc[rows]
    return replace(encoded, bits=bits, rare=rare, n_rows=len(rows), inputs=inputs)
