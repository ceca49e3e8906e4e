"""Conditions and formulas: frozen values from which text, JSON, SQL and Python are rendered."""

from corrviz.formula.builder import at_least, col
from corrviz.formula.conditions import (
    ITEM_KINDS,
    TESTS,
    Condition,
    Kind,
    Value,
    show_value,
)
from corrviz.formula.operators import OPERATORS, TYPES, FormulaType, Operator, operator_of
from corrviz.formula.simplest import simplify
from corrviz.formula.tree import Formula, as_formula

__all__ = [
    "ITEM_KINDS",
    "OPERATORS",
    "TESTS",
    "TYPES",
    "Condition",
    "Formula",
    "FormulaType",
    "Kind",
    "Operator",
    "Value",
    "as_formula",
    "at_least",
    "col",
    "operator_of",
    "show_value",
    "simplify",
]
