"""Compiling the default selection's kernels ahead of need, by running them on a tiny table."""

import numpy as np

from corrviz.bits import pack
from corrviz.selection.cells import CellSums
from corrviz.selection.gain import Gain
from corrviz.selection.pairs import weigh_pairs
from corrviz.selection.sums import change_sums
from corrviz.statistics.bins import Bins, Design, Term, in_vectors


def warm_up() -> None:
    """Compile them, or load them from numba's cache. Those that a search needs last come first."""
    truths = np.random.default_rng(0).random((2, 64)) < 0.5
    bits, ones, zeros = pack(truths), np.ones(64), np.zeros(64, np.int64)
    sums = CellSums([(ones, ones, ones)], ones)
    sums.excess(sums.of(bits), bits)
    weigh_pairs(bits, ones, ones, np.arange(2), 1.0)

    design = Design(np.empty((0, 64)), [term := Term.of(truths[0])])
    design.products(design.times(ones[:1]))
    for first, stretch in design.stretches(zeros, np.zeros((1, 1)), ones):
        Bins([term.codes], [2], 64).add(first, stretch, np.zeros((2, in_vectors(1))))

    gain = Gain(ones, ones, ones, 64, 0.0)
    gain(gain.sums(bits[0]), 1)
    gain.between(
        np.zeros(3), change_sums(bits[0], bits[1], zeros, 1, gain.amounts), zeros, zeros, 1
    )
