"""The operators ``&``, ``|`` and ``^``, which conditions and formulas share."""

from collections.abc import Callable
from typing import Any, ClassVar


class Connectives:
    """A mixin whose operators each give a `Formula`."""

    # Set by `corrviz.formula.tree`, which imports this module and so cannot be imported by it.
    join: ClassVar[Callable[[str, Any, Any], Any]]

    def __and__(self, other: "Connectives") -> Any:
        return Connectives.join("and", self, other)

    def __or__(self, other: "Connectives") -> Any:
        return Connectives.join("or", self, other)

    def __xor__(self, other: "Connectives") -> Any:
        return Connectives.join("xor", self, other)
