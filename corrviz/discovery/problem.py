"""A table made ready to search: its usable rows, their weights, the targets and the bits."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from corrviz.bits import Floats, Ints
from corrviz.cells import values
from corrviz.discovery.target import Target, read_targets
from corrviz.encoding import Encoded, encode, uses_target
from corrviz.errors import CorrvizError, suggest
from corrviz.options.search import Options
from corrviz.search.task import Task


@dataclass(frozen=True, eq=False)
class Problem:
    """`table` holds the rows used, which are at the positions `rows` of the table given."""

    table: pd.DataFrame
    rows: Ints
    not_inputs: tuple[str, ...]  # the target, and the column of weights
    mass: Floats | None
    targets: tuple[Target, ...]
    options: Options
    row_warnings: tuple[str, ...]
    _encodings: dict[Target | None, Encoded] = field(default_factory=dict)

    @property
    def encoded(self) -> Encoded:
        """The conditions and bits; the first class's, where the encoding looks at the target."""
        return self.encoded_for(self.targets[0])

    @property
    def warnings(self) -> list[str]:
        """Doubts about the file, and the rows and columns left out."""
        return [*self.row_warnings, *self.encoded.warnings]

    @property
    def row_mass(self) -> Floats:
        """`mass`, with ones for None."""
        return np.ones(len(self.rows)) if self.mass is None else self.mass

    def encoded_for(self, target: Target) -> Encoded:
        """Encode on first use: once, or once per class if the encoding looks at the target."""
        options = self.options
        key = target if uses_target(options.encoding) else None
        if key not in self._encodings:
            labels = [name for name in self.table.columns if str(name) in self.not_inputs]
            self._encodings[key] = encode(
                self.table.drop(columns=labels),
                encoding=options.encoding,
                nominal=[name for name in options.nominal if name not in self.not_inputs],
                exclude=[name for name in options.exclude if name not in self.not_inputs],
                negation=options.negates,
                weights=self.mass,
                labels=target.values > 0 if key else None,
            )
        return self._encodings[key]

    def centred(self, target: Target) -> Floats:
        """Return the target's values; numbers less one of them, so that squares keep precision."""
        if not target.numeric:
            return target.values
        shifted = target.values - np.quantile(target.values, 0.5, method="lower")
        return np.ldexp(shifted, -math.frexp(np.abs(shifted).max())[1])

    def signal(self, target: Target, fitted: Floats | None = None) -> tuple[Floats, float]:
        """Return row weights for the search, and the factor that makes their value the score.

        The factor stays apart so that whole numbers stay whole, and ties exact. With `fitted`,
        the weights are residuals, in the units of the balanced score.
        """
        mass, y = self.row_mass, self.centred(target)
        total = mass.sum()
        if self.options.score == "coefficient" and fitted is None:
            return mass * (2 * y - 1), 1 / total
        spread = total * (mass @ y**2) - (mass @ y) ** 2
        scale = 1 / (2 * total * math.sqrt(spread)) if target.numeric else 1 / (2 * spread)
        y = y if fitted is None else y - fitted
        return mass * (y * total - mass @ y), scale

    def weights(self, target: Target) -> Floats:
        """Return the ``w`` for which ``sum(w * f)`` is the score; for phi, the balanced score."""
        weights, scale = self.signal(target)
        return weights * scale

    def task(self, target: Target, weights: Floats | None = None) -> Task:
        """Return the search that the options ask for, by default on the weights of `signal`."""
        options, selection = self.options, self.options.selects
        return Task(
            self.encoded_for(target).bits,
            self.signal(target)[0] if weights is None else weights,
            types=options.types,
            top=int(options.top),
            max_order=options.max_order,
            direction=options.direction,
            negation=options.negates,
            keep="by_order" if selection == "diverse" else selection,
            sample_weight=self.mass,
            phi=options.score == "phi",
            min_support=options.min_support,
        )

    def take(self, positions: Ints, repeats: Ints | None = None) -> "Problem":
        """Return the problem on some rows, to be encoded afresh; `repeats` multiplies weights."""
        mass = None if self.mass is None and repeats is None else self.row_mass[positions]
        return replace(
            self,
            table=self.table.iloc[positions],
            rows=self.rows[positions],
            mass=mass if repeats is None else self.row_mass[positions] * repeats,
            targets=tuple(replace(t, values=t.values[positions]) for t in self.targets),
            _encodings={},
        )

    def shuffled(self, order: Ints) -> "Problem":
        """Return the problem with the target, and the weights with it, in another order.

        Weights often depend on the class. Left in place they would make the search on a shuffle
        clumsier than the real one, and the p-values too small.
        """
        return replace(
            self,
            mass=None if self.mass is None else self.mass[order],
            targets=tuple(replace(t, values=t.values[order]) for t in self.targets),
            _encodings={key: value for key, value in self._encodings.items() if key is None},
        )


def prepare(table: pd.DataFrame, target: Any, options: Options) -> Problem:
    """Check the target and the weights, and drop the rows that cannot count."""
    if not isinstance(table, pd.DataFrame):
        raise CorrvizError(
            f"The table must be a pandas DataFrame, not {type(table).__name__}. "
            "Read a file with corrviz.read_table."
        )
    warnings = list(table.attrs.get("corrviz", {}).get("doubts", ()))
    table = table.copy(deep=False)
    table.attrs = {}  # pandas would deep-copy them with every column taken
    column = _column(table, target, "target")
    if table.empty:
        raise CorrvizError("The table has no rows.")
    names, mass = [str(target)], None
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
        mass = _read_weights(table, options.weights, names, usable)
        usable &= mass > 0
        mass = _tidy(mass[usable])
    if not usable.all():
        table, column = table[usable], column[usable]
    targets = read_targets(column, options.positive, names[0] in options.nominal, mass)
    if targets[0].numeric:
        _check_numeric(names[0], options)
    rows_used = np.flatnonzero(usable)
    return Problem(table, rows_used, tuple(names), mass, targets, options, tuple(warnings))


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
    mass = values.read(column, "number").values
    if len(bad := np.flatnonzero(usable & ~(np.isfinite(mass) & (mass >= 0)))):
        raise CorrvizError(
            f"weights must be finite and not negative, but row {bad[0] + 1:,} has "
            f"{column.iloc[bad[:1]].tolist()[0]!r}. Give 0 to leave a row out."
        )
    if not (mass[usable] > 0).any():
        raise CorrvizError("All weights are 0. Give some rows a positive weight.")
    return mass


def _same_labels(left: pd.Index, right: pd.Index) -> bool:
    return bool(left.is_unique and right.is_unique and left.isin(right).all())


def _tidy(mass: Floats) -> Floats | None:
    """Drop equal weights, and bring extreme ones into range by a power of two, which is exact."""
    if mass.min() == mass.max():
        return None
    exponent = math.frexp(mass.max())[1]
    return np.ldexp(mass, -exponent) if abs(exponent) > 60 else mass


def _check_numeric(name: str, options: Options) -> None:
    for refused, what in (
        (options.score == "coefficient", "score='coefficient'"),
        (uses_target(options.encoding), "the 'paper' or 'best' encoding"),
    ):
        if refused:
            raise CorrvizError(
                f"The target {name!r} is numeric, and {what} needs classes. Leave that out, name "
                "a positive value, or list the target under nominal."
            )
