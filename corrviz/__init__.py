"""Find the OR, AND and XOR combinations of columns that correlate most with a target."""

from importlib import import_module
from typing import Any

# Each name is loaded on first use, so that `import corrviz` and `corrviz --help` stay instant.
_HOMES = {
    "CorrvizError": "corrviz.errors",
    "read_table": "corrviz.tables",
    "load_sample": "corrviz.tables.samples",
    "discover": "corrviz.discovery",
    "assess": "corrviz.discovery.assessment",
    "col": "corrviz.formula",
    "at_least": "corrviz.formula",
    "gather": "corrviz.tables",
    "Discovery": "corrviz.discovery.result",
    "Finding": "corrviz.discovery.result",
    "Progress": "corrviz.discovery.result",
    "coverage": "corrviz.discovery.coverage",
    "Coverage": "corrviz.discovery.coverage",
    "Formula": "corrviz.formula",
    "Condition": "corrviz.formula",
    "FeatureSet": "corrviz.export",
    "load_features": "corrviz.export",
    "CorrelationFeatures": "corrviz.learners",
    "FourierClassifier": "corrviz.learners",
    "LowDegreeClassifier": "corrviz.learners",
    "BoostedFormulaClassifier": "corrviz.learners",
    "FormulaClassifier": "corrviz.learners",
    "FormulaRegressor": "corrviz.learners",
    "load_model": "corrviz.learners",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'corrviz' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
