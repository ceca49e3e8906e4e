"""What kind of finding a formula is, and the figures that show it.

Rates are weighted, and are means for a numeric target. Counts are of rows and their copies.
"""

from typing import Literal, NamedTuple, Self

from corrviz.record.rules import Rule

Kind = Literal["combination", "column", "summary"]


class Label(str):
    """The name of a step or a layer. Until it is saved, it has the `rule` that selects its rows.

    By that rule an engine counts the rows that were not searched. A plain text in its place names
    the rows that no other step has.
    """

    rule: Rule

    @classmethod
    def of(cls, rule: Rule, text: str = "") -> Self:
        """Return the label of a rule: `text`, or else the rule's own."""
        label = cls(text or rule)
        label.rule = rule
        return label


class Step(NamedTuple):
    """A band of a column's values, or a group of its categories.

    `adjusted` allows for the other findings: the rate or mean that all rows would have if they were
    in this step. Under `treatment` it is the treatment's effect, and under `duration` the hazard
    ratio against the average row.
    """

    label: str
    rows: int
    rate: float
    adjusted: float


class Expectation(NamedTuple):
    """Some rows' rate, beside what the separate effects would give them.

    The rows give the same `answers` to the formula's conditions; in a longer formula they only
    meet as many of them, `n_met`. Under `treatment` the rates are its effects.
    """

    answers: tuple[bool, ...]
    n_met: int
    true: bool
    rows: int
    rate: float
    expected: float


class Excess(NamedTuple):
    """A formula's effect beyond its columns' separate effects, with its 95% interval."""

    value: float
    low: float
    high: float
    cells: tuple[Expectation, ...]


class Layer(NamedTuple):
    """A formula's two sides within one band of the column that hides its effect."""

    label: str
    rows_true: int
    rate_true: float
    rows_false: int
    rate_false: float


class Account(NamedTuple):
    """The fields of `Finding` that have the same names."""

    kind: Kind | None = None
    steps: tuple[Step, ...] = ()
    excess: Excess | None = None
    hidden_by: tuple[str, ...] = ()
    layers: tuple[Layer, ...] = ()


NO_ACCOUNT = Account()
