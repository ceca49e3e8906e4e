"""The parameters that the estimators share with `corrviz.discover`.

The estimators are dataclasses, whose generated ``__init__`` does what scikit-learn asks of one:
it names every parameter, and stores it untouched.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from corrviz.formula import TYPES


@dataclass(kw_only=True, eq=False, repr=False)
class EncodingParameters:
    """How the table becomes conditions, and how many threads search them."""

    encoding: str | Mapping[str, Any] = "auto"
    nominal: Sequence[str] = ()
    exclude: Sequence[str] = ()
    missing_codes: Mapping[str, Any] | None = None
    pool: Mapping[str, Any] | None = None
    hierarchy: Mapping[str, Any] | None = None
    n_jobs: int | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class SearchParameters(EncodingParameters):
    """Which formulas are searched, and how hard."""

    types: Sequence[str] = TYPES
    max_order: int | None = None
    negation: bool = True
    budget: float | Literal["auto"] | None = "auto"
    random_state: Any = 0
