"""Compiling the tuned engine ahead of need, by running its kernels on tiny tables.

numba compiles on one core, and threads do not help. So the slowest kernel is compiled by a second
process, which leaves it in the cache, while this one compiles the others.
"""

import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress

import numpy as np

from corrviz.bits import pack
from corrviz.formula import OPERATORS
from corrviz.search import codes, conjunctions, parity_screen
from corrviz.search.beam import BeamShard
from corrviz.search.compiling import is_uncached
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


def compile_for(task: Task, n_jobs: int) -> None:
    """If the ANDs and ORs of this task need compiling, do that beside its other main kernels."""
    parities = [OPERATORS[type].is_parity for type in task.types]
    if all(parities) or not is_uncached(conjunctions.descend) or count_threads(n_jobs) < 2:
        return
    with _conjunctions_elsewhere():
        _exercise(_beams)
        if any(parities):
            _exercise(_enumeration)
        if any(parities) and task.n_conditions <= codes.MOST_CONDITIONS:
            _exercise(_walsh)
        if task.n_conditions > len(task.bits):
            _exercise_rare_ors()


def warm_up() -> None:
    """Compile the kernels of the flat types, or load them from numba's cache."""
    with _conjunctions_elsewhere():
        for method in (_beams, _enumeration, _walsh, _other_parity_methods):
            _exercise(method)
        # So many uneven rows need the Walsh transform's wider cells, and the quicker repacking.
        _exercise(_walsh, n_rows=2**16)
        _exercise_rare_ors()
    _exercise(_conjunctions)


@contextmanager
def _conjunctions_elsewhere() -> Iterator[None]:
    """Compile the depth-first search in another process, if it is needed and can be started."""
    with _LOCK:
        other = None
        if is_uncached(conjunctions.descend) and not getattr(sys, "frozen", False):
            script = f"from {__name__} import _conjunctions, _exercise; _exercise(_conjunctions)"
            with suppress(OSError):
                other = subprocess.Popen(
                    [sys.executable, "-P", "-c", script],
                    env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                )
        try:
            yield
            if other:
                other.wait()  # if it failed, the search compiles the kernel itself
        finally:
            if other:
                other.kill()
                other.wait()


def _exercise(method: Method, n_rows: int = 64) -> None:
    random = np.random.default_rng(0)
    task = Task(pack(random.random((8, n_rows)) < 0.5), random.normal(size=n_rows))
    with closing(SearchRun(task, None, 1, 0, None)) as run:
        for shard in method(run):
            shard.step(run.layout, run.leaders, 1)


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


def _other_parity_methods(run: SearchRun) -> list[Shard]:
    basis, sample = codes.find_basis(run.layout), run.sample
    screens = parity_screen.make_screens(sample, parity_screen.SIZES[0])
    return [
        XorBoundShard(basis, codes.encode_rows(run.layout, basis.conditions), 2),
        DecodingShard(sample, (0,)),
        MeetingShard(sample, (0,)),
        parity_screen.ScreenShard(sample, screens, 2, (0, 1), run.ceiling),
    ]
