"""Kernels compile and run whatever state the cache on disk is in."""

import importlib.util
import pickle
import sys
from pathlib import Path

import numba
import pytest

SOURCE = """
from corrviz.search.compiling import kernel

@kernel
def double(x):
    return 2 * x
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Return a function that imports a small kernel afresh, as a new process would."""
    (tmp_path / "small.py").write_text(SOURCE)

    def load():
        spec = importlib.util.spec_from_file_location("small", tmp_path / "small.py")
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, "small", module)
        spec.loader.exec_module(module)
        return module.double

    return load


RENAMED = pickle.dumps(numba.__version__) + b"ccorrviz.search.task\nGone\n."


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("content", [b"", b"not a pickle", RENAMED])
def test_a_damaged_cache_is_replaced(load, suffix, content):
    first = load()
    assert first(2) == 4
    [path] = Path(first.stats.cache_path).glob(f"small.*.{suffix}")
    path.write_bytes(content)
    second, third = load(), load()
    assert second(3) == 6 and not second.stats.cache_hits
    assert third(4) == 8 and third.stats.cache_hits


def test_a_kernel_runs_with_nowhere_to_keep_it(load, tmp_path, monkeypatch):
    # A file in each folder's place stops even an administrator from writing there.
    for name in ("__pycache__", "home"):
        (tmp_path / name).write_text("")
    for variable in ("HOME", "XDG_CACHE_HOME", "LOCALAPPDATA"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    double = load()
    assert double(2) == 4 and double.stats.cache_path is None
