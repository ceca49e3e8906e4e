"""A table made ready to search: the questions about its rows, and its inputs as bits."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from corrviz.bits import Floats
from corrviz.encoding import Encoded, Encoder, as_table, encode, uses_target
from corrviz.formula import ITEM_KINDS
from corrviz.options.search import Options
from corrviz.questions import Question, sampling
from corrviz.questions.asking import Study, ask
from corrviz.search.task import Task

Stop = Callable[[], bool] | None  # ends an encoding early


@dataclass(frozen=True, eq=False)
class Problem(Study):
    """A study with its `encodings`: one, or one for each class if they look at the target."""

    encodings: dict[Any, Encoded]

    @classmethod
    def of(
        cls,
        study: Study,
        stop: Stop = None,
        encoder: Encoder | None = None,
        earlier: "Problem | None" = None,
    ) -> "Problem":
        """Encode the inputs. Given the `encoder` of more rows, read the columns as it does.

        From an `earlier` problem of the same cells, take the columns whose options are as then.
        """
        options, table = study.options, study.table
        labels = table.columns.tolist()
        inputs = table.drop(columns=[name for name in labels if str(name) in study.not_inputs])
        choices = options.for_encoding(without=study.not_inputs)
        choices["exclude"] += study.left_out
        by_class = uses_target(options.encoding)
        classes = {each.positive if by_class else None: each for each in study.questions}
        encodings = {
            positive: encode(
                inputs,
                **choices,
                negation=options.negates,
                weights=question.sample_weight,
                counts=question.counts,
                labels=question.values > 0 if by_class else None,
                encoder=encoder,
                stop=stop,
                n_jobs=options.n_jobs,
                earlier=earlier.encodings.get(positive, earlier.encoded) if earlier else None,
            )
            for positive, question in classes.items()
        }
        return cls(**study.parts(), encodings=encodings)

    @property
    def encoded(self) -> Encoded:
        """The conditions and bits; the first class's, where the encoding looks at the target."""
        return self.encoded_for(self.questions[0])

    @property
    def notes(self) -> list[str]:
        """Remarks that are no sign of trouble."""
        return [*self.row_notes, *self.encoded.notes]

    @cached_property
    def warnings(self) -> list[str]:
        """Doubts about the file and the design, and the rows and columns left out."""
        arms = {question.arm: question for question in self.questions}.values()
        doubts = [doubt for question in arms for doubt in question.doubts(self.encoded)]
        return [*self.row_warnings, *doubts, *self.encoded.warnings]

    def encoded_for(self, question: Question) -> Encoded:
        """Return the conditions and bits on which a question is searched."""
        return self.encodings[None if None in self.encodings else question.positive]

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
            keep=options.selects.keep,
            sample_weight=question.sample_weight,
            phi=options.score == "phi",
            min_support=options.min_support,
            rare=encoded.rare,
            frugal=options.budget == "auto" and options.selects.keep == "by_order",
        )

    def on(self, study: Study, stop: Stop = None) -> "Problem":
        """Return the problem of some of these rows: the same columns, with conditions afresh."""
        return Problem.of(study, stop, self.encoded.encoder)

    def shuffled(self, random: np.random.Generator, stop: Stop = None) -> "Problem":
        """Return the problem with nothing left to find. Every class gets the same shuffle."""
        inputs, outcomes = sampling.shuffle(self.questions, random)
        questions = tuple(question.take(*outcomes) for question in self.questions)
        if inputs is None and None in self.encodings:
            return replace(self, questions=questions)
        study = self if inputs is None else self.take(inputs)
        return self.on(replace(study, questions=questions), stop)


def prepare(
    table: Any, target: Any, options: Options, stop: Stop = None, inputs: Collection[str] = ()
) -> Problem:
    """Put the questions, as `ask` does, and encode the inputs."""
    return Problem.of(ask(as_table(table), target, options, inputs, stop=stop), stop)


def prepare_again(
    table: pd.DataFrame, target: Any, options: Options, earlier: Problem | None
) -> Problem:
    """Return what `prepare` would, at less cost after an `earlier` problem of the same table."""
    study = ask(as_table(table), target, options)
    if earlier is None or not np.array_equal(study.rows, earlier.rows):
        return Problem.of(study)
    if study.target not in table or earlier.target not in table:
        # A rule as the target rewrites the columns of tags that would give it away.
        has_items = any(plan.kind in ITEM_KINDS for plan in earlier.encoded.columns)
        if has_items or study.target != earlier.target:
            return Problem.of(study)
    return Problem.of(study, earlier=earlier)
