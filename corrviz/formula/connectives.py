"""The operators ``&``, ``|`` and ``^``, which conditions and formulas share."""

from collections.abc import Callable
from typing import Any, ClassVar, NoReturn

from corrviz.errors import CorrvizError


class Connectives:
    """A mixin whose operators each give a `Formula`."""

    # Set by `corrviz.formula.tree`, which imports this module and so cannot be imported by it.
    join: ClassVar[Callable[[str, Any, Any], Any]]

    def __bool__(self) -> NoReturn:
        # Python would otherwise drop one side of `a and b` or of `1 < x <= 2` without a word.
        raise CorrvizError(
            f"'{self}' is true on some rows and false on others, so it cannot be used with if, "
            "and, or, not, or in a chain such as 1 < x <= 2. Use &, | and ~, or between(1, 2)."
        )

    def __and__(self, other: "Connectives") -> Any:
        return Connectives.join("and", self, other)

    def __or__(self, other: "Connectives") -> Any:
        return Connectives.join("or", self, other)

    def __xor__(self, other: "Connectives") -> Any:
        return Connectives.join("xor", self, other)
