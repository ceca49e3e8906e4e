"""The decorators that turn Python functions into machine code.

Every line of a kernel is compiled during a user's first search. Scalar loops over arrays that the
caller has allocated are cheap to compile. Slices, array expressions, NumPy's functions and large
tuples are dear, and each further dtype, or a read-only array, compiles the kernel again.
"""

import atexit
import gc
import hashlib
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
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

    filler: subprocess.Popen[bytes] | None = None  # a process that is compiling this kernel

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # numba looks only at the kernel's own file, but compiles in the helpers, constants and
        # tuples that it takes from others.
        stamp = _source_stamp(Path(function.__code__.co_filename))
        self._cache_file._source_stamp = self._cache_file._source_stamp, stamp

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        is_saved = False
        while self.filler and self.filler.poll() is None and not is_saved:
            is_saved = not self.is_empty()
            time.sleep(0.02)  # the code is written just after the index
        try:
            # numba's own method first imports the whole compiler, which saved code does not need.
            return self._load_overload(sig, target_context)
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


class _KernelCode(JITCodeLibrary):
    """Optimised once. numba's two earlier rounds serve only to prune reference counts."""

    def _optimize_functions(self, ll_module: Any) -> None:
        ll_module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class _HelperCode(_KernelCode):
    """Only ever inlined, so it is optimised and made into machine code as part of a kernel."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _LeanCompiler(Compiler):
    """numba's compiler, less the work that kernels do not need. That is 40% of its time."""

    def compile_extra(self, func: Any) -> Any:
        state, is_helper = self.state, self.state.flags.forceinline
        code = _HelperCode if is_helper else _KernelCode
        state.library = code(state.targetctx.codegen(), func.__qualname__)
        state.library.enable_object_caching()
        if is_helper:
            # numba files a function under its entry point, which must be a built-in of its own.
            state.targetctx = state.targetctx.subtarget(get_executable=lambda *_: object().__dir__)
        collects = gc.isenabled()
        gc.disable()  # the compiler makes millions of objects, and frees few before it ends
        try:
            return super().compile_extra(func)
        finally:
            if collects:
                gc.enable()


_OPTIONS: Any = {
    "_nrt": False,  # kernels allocate nothing, so they need no reference counts
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "pipeline_class": _LeanCompiler,
}
INLINED = _OPTIONS | {"forceinline": True}


def kernel(function: Function) -> Function:
    """Compile on first use, and keep the result on disk if any folder for it can be written."""
    compiled = njit(nogil=True, **_OPTIONS)(function)
    if compiled is not function:  # which it is under NUMBA_DISABLE_JIT
        with suppress(RuntimeError):  # numba found no such folder
            compiled._cache = _ForgivingCache(function)
    return cast(Function, compiled)


def helper(function: Function) -> Function:
    """Compile into the kernels that call it, once for each set of argument types."""
    return cast(Function, register_jitable(**INLINED)(function))


def is_uncached(compiled: Any) -> bool:
    """Tell whether nobody has begun to compile a kernel that has a cache to be saved in."""
    cache = getattr(compiled, "_cache", None)
    if not isinstance(cache, _ForgivingCache) or cache.filler or compiled.signatures:
        return False
    return cache.is_empty()


def compile_elsewhere(first: Any, exercises: Iterable[Callable[[], None]]) -> None:
    """Have a second process fill the cache by calling `exercises`, which begin with kernel `first`.

    numba compiles on one core, and threads do not help. This process waits only for `first`: it
    compiles any other kernel itself, if that is not saved by the time that it is needed.
    """
    if getattr(sys, "frozen", False):  # its executable is no Python
        return
    lines = [f"from {it.__module__} import {it.__name__} as run; run()" for it in exercises]
    with suppress(OSError):
        first._cache.filler = process = subprocess.Popen(
            [sys.executable, "-P", "-c", "\n".join(["import gc; gc.disable()", *lines])],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        atexit.register(process.wait)
        atexit.register(process.kill)  # the last registered runs first
