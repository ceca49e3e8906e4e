"""scikit-learn estimators whose models are weighted formulas in the table's own words."""

from importlib import import_module
from typing import Any

# Each name is loaded on first use, so that the sieve and the scorecard need no scikit-learn.
_HOMES = {
    "BoostedFormulaClassifier": "boosted",
    "CorrelationFeatures": "transformer",
    "FormulaClassifier": "additive",
    "FormulaRegressor": "additive",
    "FourierClassifier": "spectral",
    "LowDegreeClassifier": "spectral",
    "load_model": "saved",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'corrviz.learners' has no attribute {name!r}")
    return getattr(import_module(f"corrviz.learners.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
