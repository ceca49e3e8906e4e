"""scikit-learn's ``X``, ``y`` and ``sample_weight`` as a table, a target and row weights."""

import warnings
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.utils import check_array, check_random_state, column_or_1d

from corrviz.bits import Floats
from corrviz.encoding.frames import as_table, is_table
from corrviz.errors import CorrvizError, suggest
from corrviz.export.features import FeatureSet


class Training(NamedTuple):
    """The rows that count: those with a target and a positive weight."""

    table: pd.DataFrame
    y: np.ndarray
    sample_weight: Floats


def training_rows(estimator: Any, X: Any, y: Any, sample_weight: Any) -> Training:
    """Check the arguments of ``fit``, and note the columns on `estimator`."""
    if y is None:
        raise CorrvizError(
            f"{type(estimator).__name__} requires y to be passed, but the target y is None."
        )
    table, named = _as_table(X)
    if not named:
        table.columns = [f"x{place}" for place in range(table.shape[1])]
    set_columns(estimator, list(table.columns), named=named)
    target = _as_target(y)
    if len(target) != len(table):
        raise CorrvizError(
            f"X has {len(table):,} rows but y has {len(target):,}. Give one target for each row."
        )
    sample_weight = _as_weights(sample_weight, len(table))
    known = ~pd.isna(target)
    used = known & (sample_weight > 0)
    if used.sum() < 2:
        raise CorrvizError(
            f"Cannot learn from {used.sum()} sample(s), one class at most. Give at least two "
            "rows that have a target and a weight above zero."
        )
    if not known.all():
        warnings.warn(f"{(~known).sum():,} rows have no target and were left out.", stacklevel=4)
    if not used.all():
        table, target, sample_weight = table[used], target[used], sample_weight[used]
    if target.dtype == object and not isinstance(target[0], str):
        target = pd.Series(target).infer_objects().to_numpy()
    # A weight counts as so many rows. Shares that sum to 1 would say there is next to no data.
    sample_weight = sample_weight / min(1, sample_weight.mean())
    return Training(table.reset_index(drop=True), target, sample_weight)


def new_rows(estimator: Any, X: Any, features: FeatureSet) -> pd.DataFrame:
    """Return `X` under the column names of ``fit``, warning of what `features` cannot match.

    Columns are matched by name if both tables have names, and otherwise by position.
    """
    table = _as_matrix(X) if issparse(X) else _as_table(X)[0]
    if not (is_table(X) and estimator._named):
        if table.shape[1] != estimator.n_features_in_:
            raise CorrvizError(
                f"X has {table.shape[1]} features, but {type(estimator).__name__} is expecting "
                f"{estimator.n_features_in_} features as input. Give the columns it was fitted on."
            )
        if issparse(X):  # of very many columns, a model reads few
            places = pd.Index(estimator._columns).get_indexer(features.columns)
            table = _sparse_table(table[:, places]).set_axis(features.columns, axis=1)
        else:
            table = table.set_axis(estimator._columns, axis=1)
    for message in features.check(table):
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
    is_whole = isinstance(value, Integral) and not isinstance(value, bool)
    if not (is_whole and least <= value <= most):
        wanted = f"a whole number from {least} to {most:,}"
        raise CorrvizError(f"{name} must be {wanted}, not {value!r}.")


def require_one_of(name: str, value: Any, choices: tuple[str, ...]) -> None:
    """Refuse anything but one of these words."""
    if value not in choices:
        raise CorrvizError(f"{name} cannot be {value!r}. {suggest(value, choices)}")


def require_positive(name: str, value: Any, most: float) -> None:
    """Refuse anything but a number above 0 and at most `most`."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) <= most:
        raise CorrvizError(f"{name} must be a number above 0 and up to {most:g}, not {value!r}.")


def _as_table(X: Any) -> tuple[pd.DataFrame, bool]:
    """Return `X` as a table, and whether its columns have names of their own."""
    if is_table(X):
        table = as_table(X)
        return table.rename(columns=str), not table.columns.equals(pd.RangeIndex(table.shape[1]))
    if issparse(X):
        return _sparse_table(_as_matrix(X)), False
    # NumPy would turn every cell of a list that mixes numbers and text into text.
    dtype = object if isinstance(X, list) else None
    return pd.DataFrame(check_array(X, dtype=dtype, ensure_all_finite=False)).infer_objects(), False


def _as_matrix(X: Any) -> Any:
    """Return a SciPy sparse matrix by columns, with each cell stored once and in order."""
    matrix = check_array(X, accept_sparse="csc", dtype=None, ensure_all_finite=False, copy=True)
    matrix.sum_duplicates()
    return matrix


def _sparse_table(matrix: Any) -> pd.DataFrame:
    if not matrix.shape[1]:
        return pd.DataFrame(index=range(matrix.shape[0]))
    table = pd.DataFrame.sparse.from_spmatrix(matrix)
    if table.dtypes.iloc[0].fill_value == 0:
        return table
    # Some versions of pandas take the cells that are not stored for blanks.
    arrays = (column.array for _, column in table.items())
    zeroed = [pd.arrays.SparseArray(it.sp_values, it.sp_index, fill_value=0) for it in arrays]
    return pd.DataFrame(dict(enumerate(zeroed)))


def _as_target(y: Any) -> np.ndarray:
    if isinstance(y, pd.Series):
        # Nullable integers and Booleans with a gap would otherwise come back as floats.
        return y.to_numpy(object) if y.hasnans else y.to_numpy()
    return column_or_1d(y, warn=True)


def _as_weights(sample_weight: Any, n_rows: int) -> Floats:
    try:
        weights = np.asarray(1 if sample_weight is None else sample_weight, dtype=float)
    except (TypeError, ValueError):
        raise CorrvizError("sample_weight must hold numbers, one for each row.") from None
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise CorrvizError(f"sample_weight has shape {weights.shape}. Give {n_rows:,} weights.")
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise CorrvizError("sample_weight must be finite and not negative. Correct those rows.")
    if n_rows and not weights.any():
        raise CorrvizError("Every sample weight is zero. Give some rows a weight above zero.")
    return weights
