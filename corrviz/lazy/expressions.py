"""Small pieces of narwhals that every engine takes.

None grows deep with the number of its terms: a chain of 500 overflows Ibis's recursion.
"""

import re
from collections.abc import Callable, Sequence
from operator import add, or_
from typing import Any

import narwhals as nw

Frame = nw.LazyFrame[Any]


def balanced(join: Callable[[nw.Expr, nw.Expr], nw.Expr], terms: Sequence[nw.Expr]) -> nw.Expr:
    """Join one term or more in pairs, and the pairs in pairs."""
    if (half := len(terms) // 2) == 0:
        return terms[0]
    return join(balanced(join, terms[:half]), balanced(join, terms[half:]))


def any_of(tests: Sequence[nw.Expr]) -> nw.Expr:
    """Return where any of some tests is true."""
    return balanced(or_, tests) if tests else nw.lit(False)


def count_true(tests: Sequence[nw.Expr], worth: Callable[[int], int] = lambda at: 1) -> nw.Expr:
    """Add up what each test is `worth`, by its position, where it is true. None may be null."""
    # PostgreSQL casts a Boolean to no other number.
    terms = [test.cast(nw.Int32) * worth(at) for at, test in enumerate(tests)]
    return balanced(add, terms) if terms else nw.lit(0, nw.Int32)


def among(column: nw.Expr, values: Sequence[Any]) -> nw.Expr:
    """Return where a column has one of these values, none of which is null."""
    if len(values) > 2:
        return column.is_in(list(values))
    return any_of([column == nw.lit(value) for value in values])


def stepwise(number: nw.Expr, edges: Sequence[float], steps: Sequence[float]) -> nw.Expr:
    """Return ``steps[k]`` where a number has reached `k` of the sorted edges; by bisection."""
    if not edges:
        return nw.lit(steps[0])
    half = len(edges) // 2
    below = stepwise(number, edges[:half], steps[: half + 1])
    above = stepwise(number, edges[half + 1 :], steps[half + 1 :])
    return nw.when(number >= edges[half]).then(above).otherwise(below)


def first_of(cases: Sequence[tuple[nw.Expr, float]], otherwise: float) -> nw.Expr:
    """Return the value of the first case whose test is true."""
    if len(cases) == 1:
        return nw.when(cases[0][0]).then(nw.lit(cases[0][1])).otherwise(nw.lit(otherwise))
    values = [nw.when(test).then(nw.lit(value)) for test, value in cases]
    return nw.coalesce(*values, nw.lit(otherwise)) if values else nw.lit(otherwise)


def is_moment(dtype: nw.dtypes.DType) -> bool:
    """Tell whether a column's type holds dates, with or without times."""
    return isinstance(dtype, nw.Date | nw.Datetime)


def escaped(text: str) -> str:
    """Return a text as a regular expression, in the syntax that all engines share."""
    return re.sub(r"([\\.^$*+?()\[\]{}|])", r"\\\1", text)
