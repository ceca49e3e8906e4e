"""Keeps NumPy's matrix products on the thread that asks for them.

A search makes thousands of small ones. The library's own threads gain nothing on those, and where
another program needs a core, their waiting for each other makes a search several times slower.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_pools = cache(ThreadpoolController)  # it scans every loaded library
_lock, _limit, _n_inside = threading.Lock(), ExitStack(), 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Set that limit. It holds for the whole process, so the last caller to leave lifts it."""
    global _n_inside
    with _lock:
        if not _n_inside:
            _limit.enter_context(_pools().limit(limits=1, user_api="blas"))
        _n_inside += 1
    try:
        yield
    finally:
        with _lock:
            _n_inside -= 1
            if not _n_inside:
                _limit.close()
