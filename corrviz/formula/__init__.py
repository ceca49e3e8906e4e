"""Conditions and formulas: frozen values from which text, JSON, SQL and Python are rendered."""

from corrviz.formula.conditions import (
    ITEM_KINDS,
    TESTS,
    Comparisons,
    Condition,
    Kind,
    Value,
    show_value,
)
from corrviz.formula.operators import OPERATORS, TYPES, FormulaType, Operator, operator_of
from corrviz.formula.tree import Formula

__all__ = [
    "ITEM_KINDS",
    "OPERATORS",
    "TESTS",
    "TYPES",
    "Comparisons",
    "Condition",
    "Formula",
    "FormulaType",
    "Kind",
    "Operator",
    "Value",
    "operator_of",
    "show_value",
]
