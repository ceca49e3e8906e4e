"""The fast Walsh transform, and its two relatives that score every AND and every OR at once."""

import numpy as np
from numpy.typing import ArrayLike

from corrviz.bits import Floats, Mask
from corrviz.errors import CorrvizError
from corrviz.formula import FormulaType

# As a +1/-1 value, a formula is ``scale * product + offset``, where the product has one factor
# for each input: ``factors[whether the formula reads it][the input's value]``. The product is 1
# for every formula at one position of the truth table, which is where the offset is added.
# Type -> (factors, scale, offset, that position).
_PRODUCTS = {
    "xor": ([[1, 1], [1, -1]], -1, 0, 0),
    "and": ([[1, 1], [0, 1]], 2, -1, -1),
    "or": ([[1, 1], [1, 0]], -2, 1, 0),
}
_DIGITS_A_PASS = 4  # one 16 x 16 matrix product is several times faster than four butterflies


def walsh_transform(values: ArrayLike) -> Floats:
    """Return the Fourier coefficients (Eq. 2) of a truth table.

    Parameters
    ----------
    values
        The function on all 2^n inputs, in counting order. Booleans count as +1 and -1.

    Returns
    -------
    numpy.ndarray
        The 2^n coefficients, in counting order of the parities' labels.

    Examples
    --------
    >>> walsh_transform([False, False, False, True]).tolist()
    [-0.5, -0.5, -0.5, 0.5]
    """
    table = checked_table(values)
    return _transform(table, "xor") / len(table)


def walsh_stages(values: ArrayLike) -> Floats:
    """Return the truth table and then the list after each stage of the transform, one to a row.

    Stage k replaces each two entries that differ only in input k by their sum and their
    difference. The last row divided by its length is `walsh_transform`.

    Parameters
    ----------
    values
        The function on all 2^n inputs, in counting order. Booleans count as +1 and -1.

    Returns
    -------
    numpy.ndarray
        Of shape (n + 1, 2^n).

    Examples
    --------
    >>> walsh_stages([-1, -1, -1, 1]).tolist()
    [[-1.0, -1.0, -1.0, 1.0], [-2.0, 0.0, 0.0, -2.0], [-2.0, -2.0, -2.0, 2.0]]
    """
    stages = [checked_table(values)]
    for done in range(len(stages[0]).bit_length() - 1):
        low, high = stages[-1].reshape(2**done, 2, -1).transpose(1, 0, 2)
        stages.append(np.stack([low + high, low - high], axis=1).ravel())
    return np.array(stages)


def every_value(type: FormulaType, inputs: Mask, weights: Floats) -> Floats:
    """Return ``sum(weights * f)`` for all 2^n formulas of a type, by label.

    `inputs` is (rows, n). As in the search, ``f`` is +1 where the formula is true, so an XOR's
    value is minus its Fourier coefficient.
    """
    _, scale, offset, position = _PRODUCTS[type]
    cells = np.asarray(np.bincount(positions(inputs), scale * weights, 2 ** inputs.shape[1]), float)
    cells[position] += offset * weights.sum()
    return _transform(cells, type)


def positions(inputs: Mask) -> np.ndarray:
    """Return where each row of (rows, n) inputs stands in a truth table."""
    place = np.zeros(len(inputs), np.int64)
    for column in inputs.T:
        place = 2 * place + column
    return place


def digits(places: ArrayLike, n_inputs: int) -> Mask:
    """Return the (rows, n) inputs that stand at these positions of a truth table."""
    return np.asarray(places)[:, None] & (1 << np.arange(n_inputs)[::-1]) > 0


def default_names(n_inputs: int) -> tuple[str, ...]:
    """Return x1, x2, ..."""
    return tuple(f"x{number}" for number in range(1, n_inputs + 1))


def signs(values: ArrayLike, what: str) -> Floats:
    """Return a list of a function's values as numbers, with true as +1 and false as -1."""
    array = np.asarray(values)
    if array.ndim != 1 or array.dtype.kind not in "biuf" or not np.isfinite(array).all():
        raise CorrvizError(f"{what} must be a flat list of Booleans or of finite numbers.")
    return np.where(array, 1.0, -1.0) if array.dtype.kind == "b" else array.astype(np.float64)


def checked_table(values: ArrayLike) -> Floats:
    """Return a truth table as numbers, or say why it is not one."""
    table = signs(values, "A truth table")
    if len(table).bit_count() != 1:
        raise CorrvizError(
            f"A truth table has 2, 4, 8, 16, ... entries, but this one has {len(table):,}. "
            "Give one value for each combination of the inputs."
        )
    return table


def _transform(values: Floats, type: FormulaType) -> Floats:
    """Overwrite `values`. Each pass transforms the last few digits and moves them to the front."""
    n_inputs, spare = len(values).bit_length() - 1, np.empty_like(values)
    for done in range(0, n_inputs, _DIGITS_A_PASS):
        matrix: np.ndarray = np.ones((1, 1))
        for _ in range(min(_DIGITS_A_PASS, n_inputs - done)):
            matrix = np.kron(matrix, _PRODUCTS[type][0])
        np.matmul(matrix, values.reshape(-1, len(matrix)).T, out=spare.reshape(len(matrix), -1))
        values, spare = spare, values
    return values
