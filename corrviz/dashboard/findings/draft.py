"""A rule while it is being edited, and the edits on offer. Nothing here touches Streamlit."""

from dataclasses import dataclass, field, replace
from itertools import product

from corrviz.encoding import ColumnPlan
from corrviz.errors import CorrvizError
from corrviz.formula import OPERATORS, TESTS, Condition, Formula, FormulaType, Value


@dataclass(eq=False)
class Line:
    """One condition. In an OR of ANDs, the lines of one `group` form an AND."""

    condition: Condition
    group: int = 1


@dataclass
class Draft:
    """A rule as the editor holds it.

    Attributes
    ----------
    fewest, most
        For a type that counts its conditions, how many may hold; None for no upper limit.
    origin
        The finding that it began as, if any.
    """

    type: FormulaType = "and"
    lines: list[Line] = field(default_factory=list)
    fewest: int = 1
    most: int | None = None
    origin: Formula | None = None

    @classmethod
    def of(cls, formula: Formula, origin: Formula | None) -> "Draft":
        """Return the draft of a flat formula or an OR of ANDs."""
        lines = [
            Line(condition.as_printed(), group if formula.operator.part_type else 1)
            for group, part in enumerate(formula.parts, 1)
            for condition in Formula("or", (part,)).conditions
        ]
        # A lone condition is stored as any type, and what is added to it usually narrows it.
        draft = cls(formula.type if len(lines) > 1 else "and", lines, origin=origin)
        if formula.counts is not None:
            draft.type, (draft.fewest, most) = formula.type, formula.counts
            draft.most = most if most < len(lines) else None
        return draft

    @property
    def is_counted(self) -> bool:
        """Whether the type asks how many conditions must hold."""
        return OPERATORS[self.type].accepts is None

    @property
    def is_grouped(self) -> bool:
        """Whether the type combines groups of conditions."""
        return OPERATORS[self.type].part_type is not None

    def formula(self) -> Formula:
        """Return the rule, or raise `CorrvizError` with what is still to be settled."""
        conditions = [_checked(line.condition) for line in self.lines]
        if self.is_counted:
            most = len(conditions) if self.most is None else min(self.most, len(conditions))
            if self.fewest > most:
                raise CorrvizError(
                    f"At least {self.fewest} conditions must hold, but at most {most} can. "
                    "Lower the first number, or raise the second, or add conditions."
                )
            return Formula(self.type, conditions, (self.fewest, most))
        if (inner := OPERATORS[self.type].part_type) is None:
            return Formula(self.type, conditions)
        groups: dict[int, list[Condition]] = {}
        for line in sorted(self.lines, key=lambda line: line.group):
            groups.setdefault(line.group, []).append(line.condition)
        parts = (own[0] if len(own) == 1 else Formula(inner, own) for own in groups.values())
        return Formula(self.type, parts)


def first_condition(plan: ColumnPlan) -> Condition:
    """Return a condition to start from: the middle threshold of a column, or its first value."""
    thresholds = [condition for condition in plan.conditions if condition.is_threshold]
    return thresholds[len(thresholds) // 2] if thresholds else plan.conditions[0]


def known_values(plan: ColumnPlan) -> list[Value]:
    """Return the column's categories or items, or else the values that its conditions name."""
    named = [value for condition in plan.conditions for value in condition.values]
    if plan.kind in ("number", "date"):
        return sorted({*plan.categories, *named})
    return list(plan.order or dict.fromkeys([*plan.categories, *named]))


def comparisons(condition: Condition, plan: ColumnPlan) -> list[Condition]:
    """Return `condition`, among every other comparison of its column with the same values."""
    if plan.kind == "boolean":  # its values come with the table's own words for them
        own = [*plan.conditions, *plan.pair]
        own = [*own, replace(own[0], test="missing", values=(), label="")]
        offered = [each for plain in own for each in (plain, ~plain)]
    else:
        offered = []
        for (name, test), negated in product(TESTS.items(), (False, True)):
            unordered = test.ranks and plan.kind == "category" and not plan.order
            values = _values_for(test.n_values, condition, plan)
            if plan.kind in test.kinds and not unordered and values is not None:
                order = plan.order if test.ranks else ()
                other = Condition(plan.name, plan.kind, name, values, negated, order=order)
                other = plan.reader.marked(other) if plan.reader else other
                offered.append(replace(other, blanks=condition.blanks).as_printed())
    by_text: dict[str, Condition] = {}
    for each in offered:
        by_text.setdefault(str(each), each)
    return list((by_text | {str(condition): condition}).values())


def _values_for(
    wanted: int | None, condition: Condition, plan: ColumnPlan
) -> tuple[Value, ...] | None:
    """Return `wanted` values, as near the condition's as can be; None if the column lacks them."""
    known, own = known_values(plan), condition.values
    if wanted == 0:
        return ()
    if own and wanted == TESTS[condition.test].n_values:
        return own
    if not (own or known):
        return None
    value = (own or known)[0]
    if wanted != 2:
        return (value,)
    ranked: list[Value] = list(plan.order) if plan.order else sorted({*known, value})
    at = min(ranked.index(value), len(ranked) - 2) if value in ranked else 0
    return tuple(ranked[at : at + 2]) if len(ranked) > 1 else None


def _checked(condition: Condition) -> Condition:
    wanted, values = TESTS[condition.test].n_values, condition.values
    if wanted is None and not values:
        raise CorrvizError(f"Choose at least one value for {condition.column!r}.")
    if wanted == 2:
        low, high = (condition.order.index(str(v)) if condition.order else v for v in values)
        if not low < high:  # type: ignore[operator]
            raise CorrvizError(f"The range of {condition.column!r} must start below its end.")
    return condition
