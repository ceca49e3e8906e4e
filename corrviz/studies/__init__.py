"""Experiments on the search and the learners: cross-validation, scaling, the lab."""

from collections.abc import Callable

# Takes what is being done and the share finished; returns True to stop.
ProgressCallback = Callable[[str, float], bool]


class Stopped(Exception):
    """Raised from a progress callback, to leave the work that is running."""
