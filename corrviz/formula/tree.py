"""A formula as a tree of conditions, and the one fold by which it is rendered and evaluated."""

from collections.abc import Callable
from dataclasses import dataclass

from corrviz.formula.conditions import Condition, Result
from corrviz.formula.operators import FormulaType, Operator, operator_of


@dataclass(frozen=True)
class Formula:
    """A combination of conditions, or of further formulas.

    Attributes
    ----------
    type
        The function type, such as ``"or"``, ``"and"`` or ``"xor"``.
    parts
        What is combined. With none, an AND is true and the others are false.

    Examples
    --------
    >>> old = Condition("age", "number", ">", (40.0,), blanks=True)
    >>> print(Formula("and", (~old, Condition("plan", "category", "in", ("basic",)))))
    (age <= 40 or missing) AND plan = basic
    """

    type: FormulaType
    parts: tuple["Condition | Formula", ...]

    def __post_init__(self) -> None:
        operator_of(self.type)

    @property
    def operator(self) -> Operator:
        """The record of the function type."""
        return operator_of(self.type)

    @property
    def accepted(self) -> range:
        """The counts of true parts at which the formula is true."""
        return self.operator.accepts(len(self.parts))

    @property
    def conditions(self) -> tuple[Condition, ...]:
        """Every condition, from left to right."""
        return self.fold(lambda condition: (condition,), lambda _, parts: sum(parts, ()))

    @property
    def order(self) -> int:
        """How many conditions the formula has."""
        return len(self.conditions)

    @property
    def columns(self) -> list[str]:
        """The source columns, each once, in the order of the conditions."""
        return list(dict.fromkeys(condition.column for condition in self.conditions))

    def fold(
        self,
        leaf: Callable[[Condition], Result],
        branch: Callable[["Formula", list[Result]], Result],
    ) -> Result:
        """Reduce the tree to one value, from the conditions upwards.

        Parameters
        ----------
        leaf
            Gives the value of a condition. It is called in the order of `conditions`.
        branch
            Gives the value of a formula from those of its parts.

        Returns
        -------
        The value of the whole formula.
        """
        values = [
            part.fold(leaf, branch) if isinstance(part, Formula) else leaf(part)
            for part in self.parts
        ]
        return branch(self, values)

    def __str__(self) -> str:
        return self.fold(str, _join_words)


def _join_words(formula: Formula, texts: list[str]) -> str:
    if len(texts) < 2:
        return texts[0] if texts else "always" if 0 in formula.accepted else "never"
    bracketed = (
        f"({text})" if isinstance(part, Formula) or part.admits_blanks else text
        for part, text in zip(formula.parts, texts, strict=True)
    )
    return f" {formula.operator.word} ".join(bracketed)
