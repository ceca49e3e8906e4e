"""The options of `discover`, checked once and frozen."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal

from corrviz.errors import CorrvizError, suggest
from corrviz.formula import TYPES, FormulaType
from corrviz.limits import MAX_TOP
from corrviz.search.task import Direction
from corrviz.statistics.scores import Score

Selection = Literal["diverse", "distinct", "all"]

CHOICES = {
    "score": ("balanced", "coefficient", "phi"),
    "direction": ("both", "positive", "negative"),
    "selection": ("diverse", "distinct", "all"),
    "engine": ("auto", "paper"),
}


def auto_budget(n_rows: int, n_conditions: int, n_classes: int = 1) -> float:
    """Return the operations that ``budget="auto"`` allows.

    That is about three seconds of one core, or on a large table enough for beams in every round.
    """
    return max(1.5e10, 4_000 * n_classes * n_conditions * n_rows / 64)


@dataclass(frozen=True, kw_only=True)
class Options:
    """The keyword options of `corrviz.discover` but `progress`, as the caller gave them."""

    positive: Any = None
    types: tuple[FormulaType, ...] = TYPES
    top: int = 10
    max_order: int | None = None
    score: Score = "balanced"
    direction: Direction = "both"
    selection: Selection | None = None
    encoding: str | Mapping[str, Any] = "auto"
    nominal: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    negation: bool | None = None
    min_support: float = 0
    weights: Any = None
    engine: Literal["auto", "paper"] = "auto"
    budget: float | Literal["auto"] | None = "auto"
    time_limit: float | None = None
    permutations: int = 0
    holdout: float = 0
    bootstrap: int = 0
    n_jobs: int = -1
    random_state: int = 0

    def __post_init__(self) -> None:
        for name in ("types", "nominal", "exclude"):
            object.__setattr__(self, name, _names(getattr(self, name)))
        object.__setattr__(self, "types", tuple(dict.fromkeys(map(str.lower, self.types))))
        self._check_choices()
        self._check_numbers()
        if self.engine == "paper":
            self._check_paper()

    @property
    def selects(self) -> Selection:
        """`selection` with its default filled in."""
        return self.selection or ("all" if self.engine == "paper" else "diverse")

    @property
    def negates(self) -> bool:
        """`negation` with its default filled in."""
        return self.engine != "paper" if self.negation is None else bool(self.negation)

    def _check_choices(self) -> None:
        if not self.types:
            raise CorrvizError("types is empty. Name at least one of 'or', 'and' and 'xor'.")
        for type in self.types:
            if type not in TYPES:
                raise CorrvizError(f"types cannot hold {type!r}. Choose from 'or', 'and', 'xor'.")
        for name, choices in CHOICES.items():
            value = getattr(self, name)
            if value not in choices and not (name == "selection" and value is None):
                raise CorrvizError(f"{name} cannot be {value!r}. {suggest(value, choices)}")
        if self.negation not in (None, True, False):
            raise CorrvizError(f"negation must be True, False or None, not {self.negation!r}.")

    def _check_numbers(self) -> None:
        _check("top", self.top, Integral, 1, MAX_TOP, f"a whole number from 1 to {MAX_TOP:,}")
        _check("min_support", self.min_support, Real, 0, 0.5, "a share from 0 to 0.5")
        _check("holdout", self.holdout, Real, 0, 0.9, "a share from 0 to 0.9")
        for name in ("permutations", "bootstrap", "random_state"):
            _check(name, getattr(self, name), Integral, 0, math.inf, "a whole number, 0 or more")
        if self.max_order is not None:
            _check("max_order", self.max_order, Integral, 1, math.inf, "a whole number, 1 or more")
        if self.budget not in ("auto", None):
            _check("budget", self.budget, Real, 1, 1e300, "'auto', None or a number of operations")
        if self.time_limit is not None:
            _check(
                "time_limit", self.time_limit, Real, 1e-9, math.inf, "a positive time in seconds"
            )
        if not isinstance(self.n_jobs, Integral) or self.n_jobs == 0:
            raise CorrvizError(
                f"n_jobs must be a number of threads, or -1 for all cores, not {self.n_jobs!r}."
            )

    def _check_paper(self) -> None:
        for refused, what in (
            (self.score == "phi", "score='phi'"),
            (self.selects != "all", f"selection={self.selection!r}"),
            (self.negates, "negation"),
        ):
            if refused:
                raise CorrvizError(
                    f"The paper's engine cannot honour {what}. Leave it out, or use engine='auto'."
                )


def _names(value: object) -> tuple[str, ...]:
    """Take one name or several: a lone string is a name, never a list of letters."""
    if value is None:
        return ()
    if isinstance(value, str) or not isinstance(value, Iterable):
        return (str(value),)
    return tuple(map(str, value))


def _check(name: str, value: Any, kind: type, low: float, high: float, wanted: str) -> None:
    is_number = isinstance(value, kind) and not isinstance(value, bool)
    if not (is_number and low <= value <= high):
        raise CorrvizError(f"{name} must be {wanted}, not {value!r}.")
