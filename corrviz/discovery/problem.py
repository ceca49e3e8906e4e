"""A table made ready to search: its usable rows, their weights, the objectives and the bits."""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from corrviz.bits import Floats, Ints
from corrviz.cells import values
from corrviz.encoding import Encoded, Encoder, as_table, encode, uses_target
from corrviz.errors import CorrvizError, Mention, Message, suggest
from corrviz.objectives import Objective, sampling
from corrviz.objectives.target import read_objectives
from corrviz.options.search import Options
from corrviz.search.task import Task

# The other selections choose among a few strong formulas of each order.
_KEEP: dict[str, Literal["all", "distinct"]] = {"all": "all", "distinct": "distinct"}


@dataclass(frozen=True, eq=False)
class Problem:
    """`table` holds the rows used, which are at the positions `rows` of the table given."""

    table: pd.DataFrame
    rows: Ints
    not_inputs: tuple[str, ...]  # the target, and the column of weights
    objectives: tuple[Objective, ...]  # one for each class searched
    options: Options
    row_warnings: tuple[str, ...]
    encoder: Encoder | None = None  # that of the whole table, if these are some of its rows
    stop: Callable[[], bool] | None = None  # ends the encoding early
    _encodings: dict[Objective | None, Encoded] = field(default_factory=dict)

    @property
    def encoded(self) -> Encoded:
        """The conditions and bits; the first class's, where the encoding looks at the target."""
        return self.encoded_for(self.objectives[0])

    @property
    def targets(self) -> tuple[Objective, ...]:
        """OLD NAME."""
        return self.objectives

    @property
    def target(self) -> str:
        """The target's name, as the table spells it."""
        return self.not_inputs[0]

    @property
    def notes(self) -> list[str]:
        """Remarks that are no sign of trouble."""
        return list(self.encoded.notes)

    @property
    def warnings(self) -> list[str]:
        """Doubts about the file, and the rows and columns left out."""
        return [*self.row_warnings, *self.encoded.warnings]

    def encoded_for(self, objective: Objective) -> Encoded:
        """Encode on first use: once, or once per class if the encoding looks at the target."""
        options = self.options
        key = objective if uses_target(options.encoding) else None
        if key not in self._encodings:
            codes = options.missing_codes or {}
            labels = [name for name in self.table.columns if str(name) in self.not_inputs]
            self._encodings[key] = encode(
                self.table.drop(columns=labels),
                encoding=options.encoding,
                nominal=[name for name in options.nominal if name not in self.not_inputs],
                exclude=[name for name in options.exclude if name not in self.not_inputs],
                negation=options.negates,
                weights=objective.sample_weight,
                counts=objective.counts,
                missing_codes={n: c for n, c in codes.items() if n not in self.not_inputs},
                labels=objective.values > 0 if key else None,
                encoder=self.encoder,
                stop=self.stop,
            )
        return self._encodings[key]

    def task(self, objective: Objective, weights: Floats | None = None) -> Task:
        """Return the search that the options ask for, by default of the objective itself."""
        options, encoded = self.options, self.encoded_for(objective)
        return Task(
            encoded.bits,
            objective.signal(options.score)[0] if weights is None else weights,
            types=options.types,
            top=int(options.top),
            max_order=options.max_order,
            direction=options.direction,
            negation=options.negates,
            keep=_KEEP.get(options.selects, "by_order"),
            sample_weight=objective.sample_weight,
            phi=options.score == "phi",
            min_support=options.min_support,
            rare=encoded.rare,
        )

    def take(
        self, positions: Ints, repeats: Ints | None = None, counts: Floats | None = None
    ) -> "Problem":
        """Return the problem on some rows; see `Objective.take`.

        Its conditions are chosen afresh, but its columns are read as they are here.
        """
        return replace(
            self,
            table=self.table.iloc[positions],
            rows=self.rows[positions],
            objectives=tuple(each.take(positions, repeats, counts) for each in self.objectives),
            encoder=self.encoded.encoder,
            _encodings={},
        )

    def shuffled(self, random: np.random.Generator) -> "Problem":
        """Return the problem with nothing left to find. Every class gets the same shuffle."""
        inputs, outcomes = sampling.shuffle(self.objectives, random)
        problem = self if inputs is None else self.take(inputs)
        return replace(
            problem,
            objectives=tuple(objective.take(*outcomes) for objective in self.objectives),
            _encodings={key: value for key, value in problem._encodings.items() if key is None},
        )


def prepare(
    table: Any, target: Any, options: Options, stop: Callable[[], bool] | None = None
) -> Problem:
    """Check the target and the weights, and drop the rows that cannot count."""
    table = as_table(table)
    warnings = list(table.attrs.get("corrviz", {}).get("doubts", ()))
    column = _column(table, target, "target")
    if table.empty:
        raise CorrvizError("The table has no rows.")
    names, weight = [str(target)], None
    usable = ~values.missing(column)
    if not usable.any():
        raise CorrvizError(f"The target {names[0]!r} is empty in every row. Choose another.")
    if lost := int((~usable).sum()):
        rows = "1 row has" if lost == 1 else f"{lost:,} rows have"
        warnings.append(
            f"{rows} no value for the target {names[0]!r} and {'is' if lost == 1 else 'are'} "
            "left out."
        )
    if options.weights is not None:
        if np.ndim(options.weights) == 0:
            names.append(str(options.weights))
        weight = _read_weights(table, options.weights, names, usable)
        usable &= weight > 0
        weight = _tidy(weight[usable])
    if not usable.all():
        table, column = table[usable], column[usable]
    objectives = read_objectives(column, options.positive, names[0] in options.nominal, weight)
    if objectives[0].numeric:
        _check_numeric(names[0], options)
    rows_used = np.flatnonzero(usable)
    return Problem(table, rows_used, tuple(names), objectives, options, tuple(warnings), stop=stop)


def _column(table: pd.DataFrame, name: Any, role: str) -> pd.Series:
    names = [str(label) for label in table.columns]
    if not isinstance(name, Hashable):
        raise CorrvizError(f"The {role} must be a column's name, not a {type(name).__name__}.")
    if str(name) not in names:
        raise CorrvizError(f"The table has no {role} column {name!r}. {suggest(name, names)}")
    if names.count(str(name)) > 1:
        raise CorrvizError(f"The table has several columns named {name!r}. Rename them.")
    return table.iloc[:, names.index(str(name))]


def _read_weights(table: pd.DataFrame, given: Any, names: list[str], usable: np.ndarray) -> Floats:
    if len(names) > 1:
        if names[0] == names[1]:
            raise CorrvizError(f"{names[0]!r} cannot be both the target and the weights.")
        column = _column(table, given, "weights")
    elif np.shape(given) != (len(table),):
        raise CorrvizError(
            f"weights has the shape {np.shape(given)}, but the table has {len(table):,} rows. "
            "Give one weight per row, or a column's name."
        )
    elif isinstance(given, pd.Series) and _same_labels(given.index, table.index):
        column = given.reindex(table.index)
    else:
        column = pd.Series(given)
    weight = values.read(column, "number").values
    if len(bad := np.flatnonzero(usable & ~(np.isfinite(weight) & (weight >= 0)))):
        raise CorrvizError(
            f"weights must be finite and not negative, but row {bad[0] + 1:,} has "
            f"{column.iloc[bad[:1]].tolist()[0]!r}. Give 0 to leave a row out."
        )
    if not (weight[usable] > 0).any():
        raise CorrvizError("All weights are 0. Give some rows a positive weight.")
    return weight


def _same_labels(left: pd.Index, right: pd.Index) -> bool:
    return bool(left.is_unique and right.is_unique and left.isin(right).all())


def _tidy(weight: Floats) -> Floats | None:
    """Drop equal weights, and bring extreme ones into range by a power of two, which is exact."""
    if weight.min() == weight.max():
        return None
    exponent = math.frexp(weight.max())[1]
    return np.ldexp(weight, -exponent) if abs(exponent) > 60 else weight


def _check_numeric(name: str, options: Options) -> None:
    for refused, option in (
        (options.score == "coefficient", Mention("score", "coefficient")),
        (uses_target(options.encoding), Message("the 'paper' or 'best' ", Mention("encoding"))),
    ):
        if refused:
            raise CorrvizError(
                Message(
                    *(f"The target {name!r} is numeric, and ", option, " needs classes. Leave "),
                    *("that out, give ", Mention("positive"), " a value, or list the target "),
                    *("under ", Mention("nominal"), "."),
                )
            )
