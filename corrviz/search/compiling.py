"""The decorators that turn Python functions into machine code.

numba's cache notices edits only to the file that holds a kernel, not to the helpers and constants
that it takes from other files: delete ``__pycache__`` after changing those.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

from numba import njit
from numba.core.caching import FunctionCache
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])


class _ForgivingCache(FunctionCache):
    """A cache only saves time, so one that is damaged, outdated or unwritable stops nothing."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # unpickling a bad file can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def is_empty(self) -> bool:
        """Tell whether nothing usable is saved."""
        try:
            return not self._cache_file._load_index()
        except Exception:
            return True

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):  # saving reads the index too
            super().save_overload(sig, data)


# Kernels allocate nothing, so they need no reference counts.
_OPTIONS: Any = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
INLINED = _OPTIONS | {"forceinline": True}


def kernel(function: Function) -> Function:
    """Compile on first use, and keep the result on disk if any folder for it can be written."""
    compiled = njit(nogil=True, **_OPTIONS)(function)
    if compiled is not function:  # which it is under NUMBA_DISABLE_JIT
        with suppress(RuntimeError):  # numba found no such folder
            compiled._cache = _ForgivingCache(function)
    return cast(Function, compiled)


def is_uncached(compiled: Any) -> bool:
    """Tell whether a kernel has yet to be compiled, and has a cache to be saved in."""
    cache = getattr(compiled, "_cache", None)
    return isinstance(cache, _ForgivingCache) and not compiled.signatures and cache.is_empty()


def helper(function: Function) -> Function:
    """Compile into the kernels that call it, once for each set of argument types."""
    return cast(Function, register_jitable(**INLINED)(function))
