"""Plotly figures of corrviz's results, for notebooks, the report and the dashboard."""

from importlib import import_module
from typing import Any

# Each name is loaded on first use, so that one figure does not import what the others need.
_MODULES = {
    "sides": ["effects"],
    "strips": ["coverage", "or_parts"],
    "designs": ["arms", "survival"],
    "ranking": ["findings"],
    "shared_columns": ["overlap"],
    "split": ["two_by_two"],
    "parts": ["contributions"],
    "cells": ["truth_table", "conditions_met"],
    "columns": ["histogram", "balance"],
    "tree": ["search_tree"],
    "convergence": ["best_against_bound"],
    "steps": ["replay"],
    "points": ["scorecard"],
    "learning": ["accuracy_by_terms", "margins"],
    "butterflies": ["walsh_butterfly"],
    "terms": ["fourier_terms", "fourier_energy", "fourier_influence"],
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'corrviz.plots' has no attribute {name!r}")
    return getattr(import_module(f"corrviz.plots.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
