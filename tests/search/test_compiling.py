"""Kernels compile and run whatever state the cache on disk is in."""

import importlib.util
import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import pytest

import corrviz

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


# Prints the first slot of the rows that are not negative, which starts a vector of WORDS words.
PROBE = """
import numpy as np
from corrviz.search.layout import _fill_words
slots = np.empty(2, np.int64)
_fill_words(np.array([-1, 1]), 0, slots)
print(slots[1], bool(_fill_words.stats.cache_hits))
"""


@pytest.mark.slow
def test_a_kernel_is_compiled_again_when_a_file_that_it_draws_on_changes(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(corrviz.__file__).parent, tmp_path / "corrviz", ignore=ignored)

    def after_editing(name, old, new):
        path = tmp_path / "corrviz" / "search" / name
        path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")
        return subprocess.check_output([sys.executable, "-c", PROBE], cwd=tmp_path).split()

    assert after_editing("planner.py", "", "") == [b"512", b"False"]
    assert after_editing("planner.py", "Done", "Finished") == [b"512", b"True"]
    assert after_editing("vectors.py", "WORDS = 8", "WORDS = 4") == [b"256", b"False"]


def test_a_kernel_runs_with_nowhere_to_keep_it(load, tmp_path, monkeypatch):
    # A file in each folder's place stops even an administrator from writing there.
    for name in ("__pycache__", "home"):
        (tmp_path / name).write_text("")
    for variable in ("HOME", "XDG_CACHE_HOME", "LOCALAPPDATA"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    double = load()
    assert double(2) == 4 and double.stats.cache_path is None


ELSEWHERE = """
import os, sys, time
from corrviz.search.compiling import compile_elsewhere, helper, is_uncached, kernel

@helper
def twice(x):
    return 2 * x

@kernel
def double(x):
    return twice(x)

def exercise():
    if os.environ["FAILS"]:
        os._exit(1)
    double(1)
    time.sleep(600)  # as if there were more to compile

def main():
    assert is_uncached(double)
    compile_elsewhere(double, [exercise])
    assert not is_uncached(double)
    print(double(21), bool(double.stats.cache_hits), "numba.np.arraymath" in sys.modules)
"""


@pytest.mark.slow
@pytest.mark.parametrize(("fails", "printed"), [("", "42 True False"), ("yes", "42 False True")])
def test_a_kernel_comes_from_the_second_process_unless_that_fails(tmp_path, fails, printed):
    """Neither is the compiler imported for it, nor is the rest of that process waited for."""
    (tmp_path / "shared.py").write_text(ELSEWHERE)
    env = os.environ | {"FAILS": fails, "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    command = [sys.executable, "-c", "import shared; shared.main()"]
    output = subprocess.check_output(command, cwd=tmp_path, env=env, text=True, timeout=120)
    assert output.strip() == printed
