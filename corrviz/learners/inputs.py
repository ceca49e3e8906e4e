"""scikit-learn's ``X``, ``y`` and ``sample_weight`` as a table, a target and row weights."""

import warnings
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.utils import check_array, check_random_state, column_or_1d

from corrviz.bits import Floats
from corrviz.encoding.matching import locate
from corrviz.errors import CorrvizError
from corrviz.export.features import FeatureSet


class Training(NamedTuple):
    """The rows that count: those with a target and a positive weight."""

    table: pd.DataFrame
    y: np.ndarray
    mass: Floats


def training_rows(estimator: Any, X: Any, y: Any, sample_weight: Any) -> Training:
    """Check the arguments of ``fit``, and note the columns on `estimator`."""
    if y is None:
        raise CorrvizError(
            f"{type(estimator).__name__} requires y to be passed, but the target y is None."
        )
    table = _as_table(X)
    _note_columns(estimator, X, table)
    target = _as_target(y)
    if len(target) != len(table):
        raise CorrvizError(
            f"X has {len(table):,} rows but y has {len(target):,}. Give one target for each row."
        )
    mass = _as_mass(sample_weight, len(table))
    known = ~pd.isna(target)
    used = known & (mass > 0)
    if used.sum() < 2:
        raise CorrvizError(
            f"Cannot learn from {used.sum()} sample(s), one class at most. Give at least two "
            "rows that have a target and a weight above zero."
        )
    if not known.all():
        warnings.warn(f"{(~known).sum():,} rows have no target and were left out.", stacklevel=4)
    if not used.all():
        table, target, mass = table[used], target[used], mass[used]
    if target.dtype == object and not isinstance(target[0], str):
        target = pd.Series(target).infer_objects().to_numpy()
    # A weight counts as so many rows. Shares that sum to 1 would say there is next to no data.
    return Training(table.reset_index(drop=True), target, mass / min(1, mass.mean()))


def new_rows(estimator: Any, X: Any, features: FeatureSet) -> pd.DataFrame:
    """Return `X` under the column names of ``fit``, warning of what `features` cannot match.

    Columns are matched by name if both tables have names, and otherwise by position.
    """
    table = _as_table(X)
    if not (isinstance(X, pd.DataFrame) and estimator._named):
        if table.shape[1] != estimator.n_features_in_:
            raise CorrvizError(
                f"X has {table.shape[1]} features, but {type(estimator).__name__} is expecting "
                f"{estimator.n_features_in_} features as input. Give the columns it was fitted on."
            )
        table = table.set_axis(estimator._columns, axis=1)
    for message in [*_cap_flags(table, features), *features.check(table)]:
        warnings.warn(message, stacklevel=4)
    return table


def set_columns(estimator: Any, columns: list[str], *, named: bool) -> None:
    """Record the input columns, and whether the names are the user's own."""
    estimator._columns, estimator._named = columns, named
    estimator.n_features_in_ = len(columns)
    if named:
        estimator.feature_names_in_ = np.array(columns, dtype=object)
    else:
        vars(estimator).pop("feature_names_in_", None)


def as_numbers(y: np.ndarray) -> Floats:
    """Return a regression target."""
    try:
        numbers = y.astype(float)
    except (TypeError, ValueError):
        raise CorrvizError("y must hold numbers. For classes, use FormulaClassifier.") from None
    if not np.isfinite(numbers).all():
        raise CorrvizError("y holds infinity. Leave those rows out, or give them finite values.")
    return numbers


def seed_of(random_state: Any) -> int:
    """Return a whole number for any of the things that scikit-learn allows as `random_state`."""
    if isinstance(random_state, Integral):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))


def require_count(name: str, value: Any, least: int, most: int) -> None:
    """Refuse anything but a whole number in this range."""
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) <= most
    ):
        raise CorrvizError(
            f"{name} must be a whole number from {least} to {most:,}, not {value!r}."
        )


def require_positive(name: str, value: Any, most: float) -> None:
    """Refuse anything but a number above 0 and at most `most`."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) <= most:
        raise CorrvizError(f"{name} must be a number above 0 and up to {most:g}, not {value!r}.")


def _cap_flags(table: pd.DataFrame, features: FeatureSet) -> list[str]:
    """Read, in place, the counts in a column that held only 0 and 1 in training as 1.

    A rare 2 falls in the test fold sooner or later, and must not end a cross-validation.
    """
    conditions = (c for formula in features.formulas.values() for c in formula.conditions)
    notes = []
    for name, place in locate([c.column for c in conditions if c.kind == "boolean"], table).items():
        column = table.iloc[:, place]
        if column.dtype.kind in "iuf":
            numbers = column.to_numpy(float, na_value=np.nan)
            capped = np.clip(numbers, 0, 1).round()
            if count := int((np.abs(numbers - capped) > 0).sum()):
                table.isetitem(place, capped)
                notes.append(
                    f"Column {name!r} held only 0 and 1 in training, but has other numbers in "
                    f"{count:,} row{'s' * (count > 1)} here. Each counts as the nearer of the two."
                )
    return notes


def _as_table(X: Any) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame):
        return X.rename(columns=str)
    # NumPy would turn every cell of a list that mixes numbers and text into text.
    dtype = object if isinstance(X, list) else None
    array = check_array(X, dtype=dtype, ensure_all_finite=False)
    return pd.DataFrame(array).infer_objects().add_prefix("x")


def _note_columns(estimator: Any, X: Any, table: pd.DataFrame) -> None:
    named = isinstance(X, pd.DataFrame) and not X.columns.equals(pd.RangeIndex(X.shape[1]))
    if isinstance(X, pd.DataFrame) and not named:
        table.columns = [f"x{place}" for place in range(X.shape[1])]
    set_columns(estimator, list(table.columns), named=named)


def _as_target(y: Any) -> np.ndarray:
    if isinstance(y, pd.Series):
        # Nullable integers and Booleans with a gap would otherwise come back as floats.
        return y.to_numpy(object) if y.hasnans else y.to_numpy()
    return column_or_1d(y, warn=True)


def _as_mass(sample_weight: Any, n_rows: int) -> Floats:
    if sample_weight is None:
        return np.ones(n_rows)
    try:
        mass = np.asarray(sample_weight, dtype=float)
    except (TypeError, ValueError):
        raise CorrvizError("sample_weight must hold numbers, one for each row.") from None
    if mass.ndim == 0:
        mass = np.full(n_rows, mass)
    if mass.shape != (n_rows,):
        raise CorrvizError(f"sample_weight has shape {mass.shape}. Give {n_rows:,} weights.")
    if not (np.isfinite(mass) & (mass >= 0)).all():
        raise CorrvizError("sample_weight must be finite and not negative. Correct those rows.")
    if not mass.any():
        raise CorrvizError("Every sample weight is zero. Give some rows a weight above zero.")
    return mass
