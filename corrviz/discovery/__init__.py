"""From a table and a target to findings, with their evidence."""

from typing import Any

__all__ = ["discover"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that the options and the wording do not cost an import of numba.
    if name != "discover":
        raise AttributeError(f"module 'corrviz.discovery' has no attribute {name!r}")
    from corrviz.discovery.api import discover

    return discover
