"""A table made ready to search: its usable rows, their weights, the questions and the bits."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from corrviz.bits import Floats, Ints, Mask
from corrviz.cells import values
from corrviz.cells.facts import facts_of
from corrviz.cells.text import quote, spell
from corrviz.discovery.design_checks import design_warnings, note_id, repeated_ids
from corrviz.discovery.roles import Roles, codes_of
from corrviz.encoding import (
    Encoded,
    Encoder,
    as_table,
    code_doubt,
    encode,
    uses_target,
    without_codes,
)
from corrviz.errors import CorrvizError, Mention, Message
from corrviz.options.domains import NO_COLUMN
from corrviz.options.search import Options
from corrviz.questions import Question, sampling
from corrviz.questions.labels import Labels
from corrviz.questions.survival import find_event
from corrviz.questions.target import ask_about_codes, plain_questions, stray_classes
from corrviz.search.task import Task

# The other selections choose among a few strong formulas of each order.
_KEEP: dict[str, Literal["all", "distinct"]] = {"all": "all", "distinct": "distinct"}


@dataclass(frozen=True, eq=False)
class Problem:
    """`table` holds the rows used, which are at the positions `rows` of the table given."""

    table: pd.DataFrame
    rows: Ints
    not_inputs: tuple[str, ...]  # the target, then the other columns with a role
    questions: tuple[Question, ...]  # one for each class, and within it for each arm
    options: Options
    asked: dict[str, Any]  # the options that ask the same of another table, as plain values
    row_warnings: tuple[str, ...]
    row_notes: tuple[str, ...] = ()
    repeated_ids: tuple[str, ...] = ()  # columns that are left out; one may give the groups
    encoder: Encoder | None = None  # that of the whole table, if these are some of its rows
    stop: Callable[[], bool] | None = None  # ends the encoding early
    _encodings: dict[Question | None, Encoded] = field(default_factory=dict)

    @property
    def encoded(self) -> Encoded:
        """The conditions and bits; the first class's, where the encoding looks at the target."""
        return self.encoded_for(self.questions[0])

    @property
    def target(self) -> str:
        """The target's name, as the table spells it."""
        return self.not_inputs[0]

    @property
    def notes(self) -> list[str]:
        """Remarks that are no sign of trouble."""
        return [*self.row_notes, *self.encoded.notes]

    @property
    def warnings(self) -> list[str]:
        """Doubts about the file and the design, and the rows and columns left out."""
        return [*self.row_warnings, *self._design_warnings, *self.encoded.warnings]

    @cached_property
    def _design_warnings(self) -> list[str]:
        arms = {question.arm: question for question in self.questions}.values()
        return [said for question in arms for said in design_warnings(question, self.encoded)]

    def encoded_for(self, question: Question) -> Encoded:
        """Encode on first use: once, or once per class if the encoding looks at the target."""
        options = self.options
        key = question if uses_target(options.encoding) else None
        if key not in self._encodings:
            choices = options.for_encoding(without=self.not_inputs)
            choices["exclude"] += self.repeated_ids
            labels = [name for name in self.table.columns if str(name) in self.not_inputs]
            self._encodings[key] = encode(
                self.table.drop(columns=labels),
                **choices,
                negation=options.negates,
                weights=question.sample_weight,
                counts=question.counts,
                labels=question.values > 0 if key else None,
                encoder=self.encoder,
                stop=self.stop,
            )
        return self._encodings[key]

    def task(self, question: Question, weights: Floats | None = None) -> Task:
        """Return the search that the options ask for, by default of the question itself."""
        options, encoded = self.options, self.encoded_for(question)
        return Task(
            encoded.bits,
            question.signal(options.score)[0] if weights is None else weights,
            types=options.types,
            top=int(options.top),
            max_order=options.max_order,
            direction=options.direction,
            negation=options.negates,
            keep=_KEEP.get(options.selects, "by_order"),
            sample_weight=question.sample_weight,
            phi=options.score == "phi",
            min_support=options.min_support,
            rare=encoded.rare,
            frugal=options.budget == "auto" and options.selects not in _KEEP,
        )

    def take(
        self, positions: Ints, repeats: Ints | None = None, counts: Floats | None = None
    ) -> "Problem":
        """Return the problem on some rows; see `Question.take`.

        Its conditions are chosen afresh, but its columns are read as they are here.
        """
        return replace(
            self,
            table=self.table.iloc[positions],
            rows=self.rows[positions],
            questions=tuple(each.take(positions, repeats, counts) for each in self.questions),
            encoder=self.encoded.encoder,
            _encodings={},
        )

    def shuffled(self, random: np.random.Generator) -> "Problem":
        """Return the problem with nothing left to find. Every class gets the same shuffle."""
        inputs, outcomes = sampling.shuffle(self.questions, random)
        problem = self if inputs is None else self.take(inputs)
        return replace(
            problem,
            questions=tuple(question.take(*outcomes) for question in self.questions),
            _encodings={key: value for key, value in problem._encodings.items() if key is None},
        )


def prepare(
    table: Any,
    target: Any,
    options: Options,
    stop: Callable[[], bool] | None = None,
    inputs: Collection[str] = (),
) -> Problem:
    """Give the columns their roles, and drop the rows that cannot count.

    The columns in `inputs` are never taken for ids.
    """
    table = as_table(table)
    roles = Roles.find(table, target, options)
    if table.empty:
        raise CorrvizError("The table has no rows.")
    usable = roles.present()
    weight, counts = (roles.amounts(option, usable) for option in ("weights", "counts"))
    for amounts in (weight, counts):
        usable &= amounts is None or amounts > 0
    if not usable.any():
        raise CorrvizError("No row has both a weight and a count above 0.")
    column, nominal = roles.columns["target"][0], roles.names[0] in options.nominal
    chosen = {*options.nominal, *(() if isinstance(options.encoding, str) else options.encoding)}
    labels, positive = Labels.read(column[usable]), options.positive
    if positive is None:
        if labels.name not in chosen:
            ask_about_codes(labels, _on(usable, counts))
        if (strays := _strays(roles, labels, nominal, _on(usable, counts))).any():
            usable[usable] = ~strays
            labels = Labels.read(column[usable])
        if options.duration is not None and len(labels) > 1:
            positive = find_event(labels)
    elif labels.name not in chosen and (doubt := code_doubt(labels.name, labels.cells)):
        roles.warnings.append(doubt)
    given, counts = _on(usable, weight), _on(usable, counts)
    counts = None if counts is None or counts.max() == 1 else counts
    weight, groups = roles.weights(given, counts), roles.groups(usable)
    questions = plain_questions(labels, positive, nominal, weight, counts, groups)
    if counts is None and not questions[0].numeric:
        roles.offer_counts(given)
    if len(questions) == 1:
        roles.decided["positive"] = questions[0].positive
    _check_question(roles, questions)

    rows, ids = table if usable.all() else table[usable], []
    if groups is None:
        ids = repeated_ids(rows, roles.names, options.exclude, {*chosen, *inputs}, questions[0])
    if ids and options.groups is None:
        name, groups = _choose_groups(roles, rows, ids, questions[0])
        questions = tuple(replace(question, groups=groups) for question in questions)
    roles.notes += [note_id(each) for each in ids if options.groups is not None or each != name]
    if roles.design_name:
        questions = _with_something_left(roles, roles.design(usable, questions))
    doubts = facts_of(table).doubts
    return Problem(
        table=rows,
        rows=np.flatnonzero(usable),
        not_inputs=roles.names,
        questions=questions,
        options=options,
        asked=_asked(roles),
        row_warnings=(*doubts, *roles.warnings),
        row_notes=tuple(roles.notes),
        repeated_ids=tuple(ids),
        stop=stop,
    )


def _asked(roles: Roles) -> dict[str, Any]:
    """Return the options that ask the same question of another table."""
    options, target = roles.options, roles.names[0]
    asked: dict[str, Any] = {"missing_codes": options.missing_codes}
    for role, columns in roles.columns.items():
        names = [str(column.name) for column in columns]
        asked[role] = names if role == "adjust_for" else names[0]
    asked.setdefault("groups", options.groups)
    asked["nominal"] = [name for name in options.nominal if name in roles.names] or None
    if not isinstance(options.encoding, str) and target in options.encoding:
        asked["encoding"] = {target: "number"}
    asked |= roles.decided | {"target": None}
    return {name: value for name, value in asked.items() if value is not None}


def _choose_groups(
    roles: Roles, table: pd.DataFrame, ids: list[str], question: Question
) -> tuple[str, Ints]:
    """Group the rows by the id that matters most to the tests. A row without one stands alone."""
    residuals = question.weight * (question.values - question.overall)
    blanks, groups = {}, {}
    for name in ids:
        column = table.iloc[:, list(map(str, table.columns)).index(name)]
        column = without_codes(column, (roles.options.missing_codes or {}).get(name, ()))
        blanks[name], codes = values.missing(column), codes_of(column)
        groups[name] = np.where(blanks[name], codes.max() + 1 + np.arange(len(codes)), codes)
    name = max(ids, key=lambda each: np.linalg.norm(np.bincount(groups[each], residuals)))
    if not blanks[name].any():  # naming the column would leave those rows out
        roles.decided["groups"] = name
    roles.notes.append(
        Message(
            f"Column {name!r} looks like a repeated id, so it is no input, and the tests take the "
            "rows that share one as a group. If those rows are independent, use ",
            *(Mention("groups", NO_COLUMN), ". To search the column, give it an "),
            *(Mention("encoding"), "."),
        )
    )
    return name, groups[name]


def _on(usable: Mask, amounts: Floats | None) -> Floats | None:
    return None if amounts is None else amounts[usable]


def _strays(roles: Roles, target: Labels, nominal: bool, counts: Floats | None) -> Mask:
    """Return the rows whose class is too small to search for, and name those classes."""
    is_stray = stray_classes(target, nominal, counts)
    if n := int(target.sizes(counts) @ is_stray):
        labels = [spell(target.labels[code]) for code in np.flatnonzero(is_stray)]
        codes = dict(roles.options.missing_codes or {})
        codes[target.name] = (*codes.get(target.name, ()), *labels)
        roles.decided["missing_codes"] = codes
        roles.warnings.append(
            f"The target {target.name!r} has {quote(labels, 8)} in only {n:,} row{'s' * (n > 1)}, "
            f"too few for any finding, so {'they are' if n > 1 else 'it is'} left out."
        )
    return is_stray[target.codes]


def _check_question(roles: Roles, questions: tuple[Question, ...]) -> None:
    """Refuse the options that do not suit this target, or one another."""
    options, name, first = roles.options, roles.names[0], questions[0]
    for refused, option in (
        (options.score == "coefficient", Mention("score", "coefficient")),
        (uses_target(options.encoding), Message("the 'paper' or 'best' ", Mention("encoding"))),
    ):
        if refused and first.numeric:
            raise CorrvizError(
                Message(
                    *(f"The target {name!r} is numeric, and ", option, " needs classes. Leave "),
                    *("that out, or choose a class with ", Mention("positive"), "."),
                )
            )
    if first.is_weighted and not all(map(_keeps_spread, questions)):
        fault = f" leave all but one value of the target {name!r} with next to no weight."
        raise CorrvizError(Message(Mention("weights"), fault, " Make them more even."))
    if roles.design_name and options.score == "coefficient":
        fault = " counts agreements with the target itself, so it cannot be used with "
        raise CorrvizError(
            Message(Mention("score", "coefficient"), fault, Mention(roles.design_name), ".")
        )
    for draw in ("holdout", "permutations"):
        if getattr(options, draw) and first.n_rows > sampling.MOST_COPIES:
            fault = " that add up to a billion or more. Leave it out."
            raise CorrvizError(
                Message(Mention(draw), " cannot draw from ", Mention("counts"), fault)
            )


def _keeps_spread(question: Question) -> bool:
    """Tell whether the target's weighted variance stands clear of rounding errors."""
    mean, square = (np.average(question.y**power, weights=question.weight) for power in (1, 2))
    return bool(square - mean**2 > 1e-10 * square)


def _with_something_left(roles: Roles, questions: tuple[Question, ...]) -> tuple[Question, ...]:
    """Drop the classes of which the design leaves nothing to explain; refuse if that is all."""
    if left := tuple(question for question in questions if question.varies):
        return left
    assert roles.design_name
    fault = f" already accounts for all of the target {roles.names[0]!r}: nothing is left to find."
    raise CorrvizError(Message(Mention(roles.design_name), fault))
