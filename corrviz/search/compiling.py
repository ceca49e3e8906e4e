"""The decorators that turn Python functions into machine code."""

import hashlib
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit
from numba.core.caching import FunctionCache
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^from (corrviz\.search[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


@cache
def _source_stamp(path: Path) -> bytes:
    """Hash a file with all those of this package that it imports, directly or through others."""
    if not path.is_file():  # an imported name that is no module, or a frozen program
        return b""
    source = path.read_text(encoding="utf-8")
    digest = hashlib.sha256(source.encode())
    for origin, names in _IMPORT.findall(source):
        for module in (origin, *(f"{origin}.{name}" for name in re.findall(r"\w+", names))):
            digest.update(_source_stamp(_ROOT / f"{module.replace('.', '/')}.py"))
    return digest.digest()


class _ForgivingCache(FunctionCache):
    """A cache only saves time, so one that is damaged, outdated or unwritable stops nothing."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # numba looks only at the kernel's own file, but compiles in the helpers, constants and
        # tuples that it takes from others.
        stamp = _source_stamp(Path(function.__code__.co_filename))
        self._cache_file._source_stamp = self._cache_file._source_stamp, stamp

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
