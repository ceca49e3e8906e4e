"""Compile the tuned engine ahead of need."""

from contextlib import closing

import numpy as np

from corrviz.bits import pack
from corrviz.search import codes, parity_decoding
from corrviz.search.planner import search
from corrviz.search.run import SearchRun
from corrviz.search.shard import Shard
from corrviz.search.task import Task
from corrviz.search.walsh import walsh_shards
from corrviz.search.xor_bound import XorBoundShard


def warm_up() -> None:
    """Compile every kernel, or load it from numba's cache, by running it on a tiny table."""
    random = np.random.default_rng(0)
    task = Task(pack(random.random((8, 64)) < 0.5), random.normal(size=64))
    search(task, budget=None)
    _run_parity_methods(task)
    # So many uneven rows need the Walsh transform's wider cells.
    _run_parity_methods(Task(pack(random.random((8, 8192)) < 0.5), random.normal(size=8192)))


def _run_parity_methods(task: Task) -> None:
    with closing(SearchRun(task, None, 1, 0, None)) as run:
        basis = codes.find_basis(run.layout)
        rows = codes.encode_rows(run.layout, basis.conditions)
        slots = parity_decoding.weighted_slots(run.layout)
        shards: list[Shard] = [
            *walsh_shards(run.layout, basis, rows, 2, 1),
            XorBoundShard(basis, rows, 2),
            parity_decoding.DecodingShard(slots, (0,)),
            parity_decoding.MeetingShard(slots, (0,)),
        ]
        run.finish(shards, "Compiling", 1)
