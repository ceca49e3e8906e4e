"""A table made ready to search: its usable rows, their weights, the questions and the bits."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from corrviz.bits import Floats, Ints
from corrviz.encoding import Encoded, Encoder, as_table, encode, uses_target
from corrviz.options.search import Options
from corrviz.questions import Question, sampling
from corrviz.questions.asking import Study, ask
from corrviz.search.task import Task

# The other selections choose among a few strong formulas of each order.
_KEEP: dict[str, Literal["all", "distinct"]] = {"all": "all", "distinct": "distinct"}


@dataclass(frozen=True, eq=False)
class Problem(Study):
    """A study with its inputs as bits."""

    encoder: Encoder | None = None  # that of the whole table, if these are some of its rows
    stop: Callable[[], bool] | None = None  # ends the encoding early
    _encodings: dict[Question | None, Encoded] = field(default_factory=dict)

    @property
    def encoded(self) -> Encoded:
        """The conditions and bits; the first class's, where the encoding looks at the target."""
        return self.encoded_for(self.questions[0])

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
        return [said for question in arms for said in question.doubts(self.encoded)]

    def encoded_for(self, question: Question) -> Encoded:
        """Encode on first use: once, or once per class if the encoding looks at the target."""
        options = self.options
        key = question if uses_target(options.encoding) else None
        if key not in self._encodings:
            choices = options.for_encoding(without=self.not_inputs)
            choices["exclude"] += self.left_out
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
    """Put the questions, as `ask` does."""
    return Problem(**vars(ask(as_table(table), target, options, inputs)), stop=stop)
