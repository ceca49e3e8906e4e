"""Plotly figures of corrviz's results, for notebooks, the report and the dashboard."""

from importlib import import_module
from typing import Any

# Each name is loaded on first use, so that one figure does not import what the others need.
_HOMES: dict[str, str] = {
    "findings": "ranking",
    "overlap": "shared_columns",
    "two_by_two": "split",
    "contributions": "parts",
    "truth_table": "cells",
    "histogram": "columns",
    "balance": "columns",
    "search_tree": "tree",
    "best_against_bound": "convergence",
    "replay": "steps",
    "scorecard": "learning",
    "accuracy_by_terms": "learning",
    "margins": "learning",
    "walsh_butterfly": "butterflies",
    "fourier_terms": "terms",
    "fourier_energy": "terms",
    "fourier_influence": "terms",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'corrviz.plots' has no attribute {name!r}")
    return getattr(import_module(f"corrviz.plots.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
