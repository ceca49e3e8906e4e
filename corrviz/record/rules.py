"""The types with which a record's fields hold formulas and conditions.

msgspec opens a saved file by these annotations, and would take a dataclass apart field by field.
Formulas have a saved form of their own, so at run time it is shown only their base class.
"""

from typing import TYPE_CHECKING

from corrviz.formula.connectives import Connectives

if TYPE_CHECKING:
    from corrviz.formula import Condition, Formula

    Rule = Condition | Formula
else:
    Condition = Formula = Rule = Connectives

__all__ = ["Condition", "Formula", "Rule"]
