"""A table made ready to search: its usable rows, their weights, the questions and the bits."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from corrviz.bits import Floats, Ints, Mask
from corrviz.cells.text import quote, spell
from corrviz.discovery.design_checks import design_warnings, offer_groups, repeated_ids
from corrviz.discovery.roles import Roles
from corrviz.encoding import Encoded, Encoder, as_table, code_doubt, encode, uses_target
from corrviz.errors import CorrvizError, Mention, Message
from corrviz.options.search import Options
from corrviz.questions import Question, sampling
from corrviz.questions.target import read_questions, stray_labels
from corrviz.search.task import Task

# The other selections choose among a few strong formulas of each order.
_KEEP: dict[str, Literal["all", "distinct"]] = {"all": "all", "distinct": "distinct"}


@dataclass(frozen=True, eq=False)
class Problem:
    """`table` holds the rows used, which are at the positions `rows` of the table given."""

    table: pd.DataFrame
    rows: Ints
    not_inputs: tuple[str, ...]  # the target, then the other columns with a role
    questions: tuple[Question, ...]  # one for each class searched
    options: Options
    row_warnings: tuple[str, ...]
    row_notes: tuple[str, ...] = ()
    repeated_ids: tuple[str, ...] = ()  # columns that are left out, and offered as groups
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
        return design_warnings(self.questions[0], self.encoded)

    def encoded_for(self, question: Question) -> Encoded:
        """Encode on first use: once, or once per class if the encoding looks at the target."""
        options = self.options
        key = question if uses_target(options.encoding) else None
        if key not in self._encodings:
            codes, encoding = options.missing_codes or {}, options.encoding
            if not isinstance(encoding, str):
                encoding = {n: how for n, how in encoding.items() if n not in self.not_inputs}
            excluded = (*options.exclude, *self.repeated_ids)
            labels = [name for name in self.table.columns if str(name) in self.not_inputs]
            self._encodings[key] = encode(
                self.table.drop(columns=labels),
                encoding=encoding,
                nominal=[name for name in options.nominal if name not in self.not_inputs],
                exclude=[name for name in excluded if name not in self.not_inputs],
                negation=options.negates,
                weights=question.sample_weight,
                counts=question.counts,
                missing_codes={n: c for n, c in codes.items() if n not in self.not_inputs},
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
    table: Any, target: Any, options: Options, stop: Callable[[], bool] | None = None
) -> Problem:
    """Give the columns their roles, and drop the rows that cannot count."""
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
    if options.positive is None:
        usable[usable] = ~_strays(roles, column[usable], nominal, _on(usable, counts))
    weight, counts = _on(usable, weight), _on(usable, counts)
    counts = None if counts is None or counts.max() == 1 else counts
    weight, groups = roles.weights(weight, counts), roles.groups(usable)
    questions = read_questions(column[usable], options.positive, nominal, weight, counts, groups)
    if questions[0].numeric and (doubt := code_doubt(roles.names[0], column[usable])):
        roles.warnings.append(doubt)
    _check_question(roles, questions)

    rows = table if usable.all() else table[usable]
    chosen = {*options.nominal, *(() if isinstance(options.encoding, str) else options.encoding)}
    not_inputs = {*roles.names, *options.exclude}
    ids = [] if groups is not None else repeated_ids(rows, not_inputs, chosen, questions[0])
    if design := roles.design(usable, questions[0]):
        questions = tuple(design(o.positive, o.values, weight, counts, groups) for o in questions)
        questions = _with_something_left(roles, questions)
    doubts = table.attrs.get("corrviz", {}).get("doubts", ())
    return Problem(
        table=rows,
        rows=np.flatnonzero(usable),
        not_inputs=roles.names,
        questions=questions,
        options=options,
        row_warnings=(*doubts, *roles.warnings, *map(offer_groups, ids)),
        row_notes=tuple(roles.notes),
        repeated_ids=tuple(ids),
        stop=stop,
    )


def _on(usable: Mask, amounts: Floats | None) -> Floats | None:
    return None if amounts is None else amounts[usable]


def _strays(roles: Roles, column: pd.Series, nominal: bool, counts: Floats | None) -> Mask:
    """Return the rows whose class is too small to search for, and name those classes."""
    rows, labels = stray_labels(column, nominal, counts)
    if labels:
        n = int(rows.sum() if counts is None else counts @ rows)
        roles.warnings.append(
            f"The target {column.name!r} has {quote([spell(label) for label in labels], 8)} in "
            f"only {n:,} row{'s' * (n > 1)}, too few for any finding, so "
            f"{'they are' if n > 1 else 'it is'} left out."
        )
    return rows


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
    if options.duration is not None and (first.numeric or len(questions) > 1):
        raise CorrvizError(
            Message(
                *("With ", Mention("duration"), " the target says whether the event was seen, "),
                *(
                    f"but {name!r} has more than two values. Name the event's as ",
                    Mention("positive"),
                ),
                ".",
            )
        )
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
