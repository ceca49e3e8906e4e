"""Packed bits and row weights in, the best subsets of conditions out.

A search maximises ``|sum_i w_i f(x_i)|`` with ``f`` in {-1, +1}, and knows nothing of tables or
names. In Drake & Ventura's terms a subset is a label (alpha), a formula is a correlation function,
a value is an unnormalised coefficient, and a bound is f-max(beta).
"""

from typing import Any

__all__ = ["search", "warm_up"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that the plain types in task.py do not cost an import of numba.
    if name == "search":
        from corrviz.search.planner import search

        return search
    if name == "warm_up":
        from corrviz.search.warming import warm_up

        return warm_up
    raise AttributeError(f"module 'corrviz.search' has no attribute {name!r}")
