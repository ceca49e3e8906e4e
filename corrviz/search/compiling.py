"""The decorators that turn Python functions into machine code.

numba's cache notices edits only to the file that holds a kernel, not to the helpers and constants
that it takes from other files: delete ``__pycache__`` after changing those.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they need no reference counts.
_OPTIONS: Any = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
INLINED = _OPTIONS | {"forceinline": True}


def kernel(function: Function) -> Function:
    """Compile on first use, and keep the result on disk."""
    return cast(Function, njit(cache=True, nogil=True, **_OPTIONS)(function))


def helper(function: Function) -> Function:
    """Compile into the kernels that call it."""
    return cast(Function, njit(**INLINED | {"no_cpython_wrapper": True})(function))
