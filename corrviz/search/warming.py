"""Compiling the tuned engine ahead of need, by running its kernels on tiny tables."""

import threading
from collections.abc import Callable, Collection
from contextlib import closing

import numpy as np

from corrviz.bits import pack
from corrviz.formula import OPERATORS, FormulaType
from corrviz.search import codes, conjunctions, parity_screen
from corrviz.search.beam import BeamShard
from corrviz.search.compiling import compile_elsewhere, is_uncached
from corrviz.search.parities import ParityShard
from corrviz.search.parity_decoding import DecodingShard, MeetingShard
from corrviz.search.rare.prover import RareOrProver, grow_rare_ors
from corrviz.search.run import SearchRun
from corrviz.search.shard import Shard
from corrviz.search.task import RowLists, Task
from corrviz.search.walsh import walsh_shards
from corrviz.search.workers import count_threads
from corrviz.search.xor_bound import XorBoundShard

Method = Callable[[SearchRun], list[Shard]]

_LOCK = threading.Lock()


def compile_ahead(types: Collection[FormulaType], n_jobs: int, *later: Callable[[], None]) -> None:
    """If a search for these types has yet to be compiled, begin with that on another core.

    `later` are functions, importable by name, that run the kernels needed after the search.
    """
    parities = [OPERATORS[type].is_parity for type in types]
    with _LOCK:
        if not all(parities) and is_uncached(conjunctions.descend) and count_threads(n_jobs) > 1:
            # The slowest comes first. The rest go from last needed to first, to meet the caller.
            rest = [*later, _exercise_hidden_parities] if any(parities) else later
            compile_elsewhere(conjunctions.descend, [_exercise_conjunctions, *rest])


def warm_up() -> None:
    """Compile the kernels of the flat types, or load them from numba's cache."""
    compile_ahead(("and", "xor"), -1)
    for method in (_beams, _enumeration, _walsh, _xor_bound):
        _exercise(method)
    # So many uneven rows need the Walsh transform's wider cells, and the quicker repacking.
    _exercise(_walsh, n_rows=2**16)
    _exercise_rare_ors()
    _exercise_hidden_parities()
    _exercise_conjunctions()


def _exercise(method: Method, n_rows: int = 64) -> None:
    random = np.random.default_rng(0)
    task = Task(pack(random.random((8, n_rows)) < 0.5), random.normal(size=n_rows))
    with closing(SearchRun(task, None, 1, 0, None)) as run:
        for shard in method(run):
            shard.step(run.layout, run.leaders, 1)


def _exercise_conjunctions() -> None:
    _exercise(_conjunctions)


def _exercise_hidden_parities() -> None:
    _exercise(_hidden_parities)


def _exercise_rare_ors() -> None:
    rare = RowLists(np.arange(4, dtype=np.int64), np.arange(3, dtype=np.int32))
    no_bits, weights = np.zeros((0, 1), np.uint64), np.array([1.0, 1, 1, -4])
    task = Task(no_bits, weights, ("or",), rare=rare)
    with closing(SearchRun(task, None, 1, 0, None)) as run:
        assert run.catalogue
        grow_rare_ors(run, run.catalogue, [1])
        RareOrProver(run, run.catalogue, task.types, [0], 1).advance()


def _family(run: SearchRun) -> conjunctions.AndFamily:
    return conjunctions.make_family(run.layout, 2 * run.core, 1, phi=False)


def _conjunctions(run: SearchRun) -> list[Shard]:
    limits = conjunctions.Limits(2, 2, 0, 1, 1)
    return [conjunctions.ConjunctionShard(run.layout, _family(run), limits)]


def _beams(run: SearchRun) -> list[Shard]:
    run.leaders.offer(run.layout, np.zeros((1, 1), np.int64), xor=False)  # and exact scoring
    return [BeamShard(run.layout, _family(run), 1)]


def _enumeration(run: SearchRun) -> list[Shard]:
    return [ParityShard(run.layout, 2, 0, 1)]


def _walsh(run: SearchRun) -> list[Shard]:
    basis = codes.find_basis(run.layout)
    return [*walsh_shards(run.layout, basis, codes.encode_rows(run.layout, basis.conditions), 2, 1)]


def _xor_bound(run: SearchRun) -> list[Shard]:
    basis = codes.find_basis(run.layout)
    return [XorBoundShard(basis, codes.encode_rows(run.layout, basis.conditions), 2)]


def _hidden_parities(run: SearchRun) -> list[Shard]:
    sample = run.sample
    screens = parity_screen.make_screens(sample, parity_screen.SIZES[0])
    return [
        DecodingShard(sample, (0,)),
        MeetingShard(sample, (0,)),
        parity_screen.ScreenShard(sample, screens, 2, (0, 1), run.ceiling),
    ]
