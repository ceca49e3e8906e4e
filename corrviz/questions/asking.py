"""From a table, a target and the options to the rows that count and the questions about them."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, fields, replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from corrviz.bits import Floats, Ints, Mask
from corrviz.cells.facts import facts_of
from corrviz.encoding import uses_target
from corrviz.errors import CorrvizError, Mention, Message
from corrviz.options.domains import Columns
from corrviz.options.search import Options
from corrviz.questions.adjusted import Adjusted
from corrviz.questions.adjusted_survival import AdjustedSurvival
from corrviz.questions.amounts import read_as_amount
from corrviz.questions.base import Question
from corrviz.questions.calendar import group_by_day
from corrviz.questions.capacity import Capacity
from corrviz.questions.comparison import Comparison
from corrviz.questions.exposure import Exposure
from corrviz.questions.ids import use_ids
from corrviz.questions.roles import DRAWN, MOST_CASES, Roles, row_weights
from corrviz.questions.rule_target import with_rule
from corrviz.questions.sampling import MOST_COPIES
from corrviz.questions.survival import Survival
from corrviz.questions.target import plain_questions, read_target
from corrviz.questions.treatment import Treatment

DESIGNS: tuple[type[Question], ...] = (
    Question,
    Adjusted,
    Treatment,
    Survival,
    AdjustedSurvival,
    Exposure,
    Comparison,
    Capacity,
)
DESIGN_OPTIONS = tuple(
    dict.fromkeys(name for each in DESIGNS for name in (*each.needs, *each.accepts))
)
OUTCOME_OPTIONS = {name for each in DESIGNS for name in each.of_outcome}


@dataclass(frozen=True, eq=False)
class Study:
    """The questions about some rows of a table.

    Attributes
    ----------
    table, rows
        The rows used, and their positions in the table given.
    not_inputs, left_out
        The target, then the other columns with a role; and the inputs that are unfit to search.
    questions
        One for each class, and within it for each arm.
    options, asked
        The options as given; and, as plain values, those that ask the same of another table.
    """

    table: pd.DataFrame
    rows: Ints
    not_inputs: tuple[str, ...]
    left_out: tuple[str, ...]
    questions: tuple[Question, ...]
    options: Options
    asked: dict[str, Any]
    row_warnings: tuple[str, ...]
    row_notes: tuple[str, ...]

    @property
    def target(self) -> str:
        """The target's name, as the table spells it."""
        return self.not_inputs[0]

    def parts(self) -> dict[str, Any]:
        """Return the fields of a `Study`, without those that a subclass adds."""
        return {field.name: getattr(self, field.name) for field in fields(Study)}

    def take(self, at: Ints, repeats: Ints | None = None, counts: Floats | None = None) -> "Study":
        """Return the study of some of the rows; see `Question.take`."""
        whole = Study(**self.parts())
        questions = tuple(each.take(at, repeats, counts) for each in self.questions)
        return replace(whole, table=self.table.iloc[at], rows=self.rows[at], questions=questions)


def ask(
    table: pd.DataFrame,
    target: Any,
    options: Options,
    inputs: Collection[str] = (),
    among: Mask | None = None,
    stop: Callable[[], bool] | None = None,
) -> Study:
    """Give the columns their roles, drop the rows that cannot count, and put the questions.

    The columns in `inputs` are never left out. With `among`, only those rows count. `stop`
    ends a slow fit early.
    """
    table, target, used = with_rule(table, target, options)
    design, roles = design_of(options), Roles(table, target, options, inputs)
    if table.empty:
        raise CorrvizError("The table has no rows.")
    if among is not None:
        roles.drop(~among)
    if not design.is_of_events:
        read_as_amount(roles)
    for role in ("target", "groups"):
        if role in roles.columns:
            roles.require(role)
    design.keep_rows(roles)
    all_weights, all_counts = roles.amounts("weights"), roles.amounts("counts")
    roles.usable &= (all_weights > 0) & (all_counts > 0)
    if not roles.usable.any():
        raise CorrvizError("No row has both a weight and a count above 0.")
    labels = read_target(roles, all_counts)
    given, copies = all_weights[roles.usable], all_counts[roles.usable]
    counts = copies if copies.max() > 1 else None
    weight = row_weights(given, counts)
    if DRAWN in roles.columns:  # the copies of a row were drawn together, so they are one witness
        weight, counts = row_weights(given * copies * roles.column(DRAWN).to_numpy(), None), None
    positive = design.usual_class(labels) if options.positive is None else options.positive
    plain = plain_questions(labels, positive, labels.name in options.nominal, weight, counts)
    _check(options, labels.name, plain, design)
    if len(plain) == 1:
        roles.decided["positive"] = plain[0].positive
    if counts is None and not plain[0].numeric:  # a number may be the average of a row's cases
        _offer_counts(roles, given)
    if (groups := roles.groups()) is None:
        groups = use_ids(roles, plain[0])
    groups = group_by_day(roles, plain, groups)
    posed = design.pose(roles, [replace(question, groups=groups) for question in plain])
    for question in posed:
        question.fit(stop or bool)
    if not (questions := tuple(question for question in posed if question.varies)):
        fault = f" already accounts for all of the target {labels.name!r}: nothing is left to find."
        raise CorrvizError(Message(Mention(design.needs[-1]), fault))
    return Study(
        table=table if roles.usable.all() else table[roles.usable],
        rows=np.flatnonzero(roles.usable),
        not_inputs=(*roles.names, *used),
        left_out=tuple(roles.left_out),
        questions=questions,
        options=options,
        asked=_as_decided(roles),
        row_warnings=(*facts_of(table).doubts, *roles.warnings),
        row_notes=tuple(roles.notes),
    )


def design_options(options: Options) -> list[str]:
    """Return which of the options that change the question are given."""
    given = {name: getattr(options, name) for name in DESIGN_OPTIONS}
    return [name for name, value in given.items() if value is not None and np.size(value)]


def design_of(options: Options) -> type[Question]:
    """Return the kind of question that the options ask; refuse those that do not go together."""
    given = design_options(options)
    for design in DESIGNS:
        if set(design.needs) == set(given).difference(design.accepts):
            return design
    for name in given:
        takers = [design.needs[0] for design in DESIGNS if name in design.accepts]
        if takers and set(takers).isdisjoint(given):
            either = [part for taker in takers for part in (" or ", Mention(taker))][1:]
            raise CorrvizError(Message(Mention(name), " needs ", *either, "."))
    asking = (name for name in given if any(name in each.needs for each in DESIGNS))
    first, second = next(
        map(Mention, pair)
        for pair in combinations(asking, 2)
        if not any(set(pair) <= set(each.needs) for each in DESIGNS)
    )
    fault = " cannot be used together, as each asks another question. Choose one."
    raise CorrvizError(Message(first, " and ", second, fault))


def _as_decided(roles: Roles) -> dict[str, Any]:
    """Return the options that ask the same of another table, less any given row by row."""
    options, target = roles.options, roles.names[0]
    asked: dict[str, Any] = {"missing_codes": options.missing_codes}
    for name, option in Options.declared("question").items():
        if names := [str(column.name) for column in roles.columns.get(name, ())]:
            asked[name] = names if isinstance(option.domain, Columns) else names[0]
        elif np.ndim(given := getattr(options, name)) == 0:
            asked[name] = given
    asked["nominal"] = [name for name in options.nominal if name in roles.names] or None
    if not isinstance(options.encoding, str) and target in options.encoding:
        is_ordinal = str(options.encoding[target]).startswith("ordinal")
        asked["encoding"] = {target: str(options.encoding[target]) if is_ordinal else "number"}
    return {name: value for name, value in (asked | roles.decided).items() if value is not None}


def _offer_counts(roles: Roles, weight: Floats) -> None:
    is_whole = 1 < weight.max() <= MOST_CASES and (weight == np.floor(weight)).all()
    if is_whole and "weights" in roles.columns:
        offer = Mention("counts", roles.columns["weights"][0].name)
        remark = "The weights are whole numbers, but only their ratios matter. If each row "
        roles.notes.append(Message(remark, "stands for that many cases, use ", offer, "."))


def _check(options: Options, name: str, plain: list[Question], design: type[Question]) -> None:
    """Refuse the options that do not suit this target, or one another."""
    first, coefficient = plain[0], Mention("score", "coefficient")
    for refused, option in (
        (options.score == "coefficient", coefficient),
        (uses_target(options.encoding), Message("the 'paper' or 'best' ", Mention("encoding"))),
    ):
        if refused and first.numeric:
            remedy = "Leave that out, or choose a class with ", Mention("positive"), "."
            fault = f"The target {name!r} is numeric, and ", option, " needs classes. "
            raise CorrvizError(Message(*fault, *remedy))
    if first.is_weighted and not all(map(_keeps_spread, plain)):
        lost = f" leave all but one value of the target {name!r} with next to no weight."
        raise CorrvizError(Message(Mention("weights"), lost, " Make them more even."))
    if design.needs and options.score == "coefficient":
        clash = " counts agreements with the target itself, so it cannot be used with "
        raise CorrvizError(Message(coefficient, clash, Mention(design.needs[0]), "."))
    for draw in ("holdout", "permutations"):
        if getattr(options, draw) and first.n_rows > MOST_COPIES:
            many = Mention("counts"), " that add up to a billion or more. Leave it out."
            raise CorrvizError(Message(Mention(draw), " cannot draw from ", *many))


def _keeps_spread(question: Question) -> bool:
    """Tell whether the target's weighted variance stands clear of rounding errors."""
    mean, square = (np.average(question.y**power, weights=question.weight) for power in (1, 2))
    return bool(square - mean**2 > 1e-10 * square)
