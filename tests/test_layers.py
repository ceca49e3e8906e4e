"""Imports point down the layers, and the light entry points stay light."""

import ast
import os
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import corrviz
from corrviz import plots

PACKAGE = Path(__file__).parents[1] / "corrviz"

# Each may import only those after it. docs/code-map.md draws the same order.
LAYERS = [
    *("__main__", "cli", "dashboard"),
    # The figures of studies and of models. Those of findings stand far below.
    *("plots.comparison", "plots.growth", "plots.learning", "plots.points", "plots.spectra"),
    *("studies", "learners", "api"),
    *("sampled", "discovery", "selection", "questions"),
    *("report", "plots", "views"),  # below all that holds rows, so they can read only the record
    *("record", "export", "tables", "options"),
    *("encoding", "statistics", "fourier"),
    *("search", "lazy", "files", "cells"),
    *("bits", "formula", "errors", "limits"),
]


def imported(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}".split(".") for alias in node.names)


def depth(parts):
    names = [".".join(parts[:2]), *parts[:1]]
    return next((LAYERS.index(name) for name in names if name in LAYERS), -1)


def test_imports_point_down_and_only_the_dashboard_knows_streamlit():
    wrong = []
    for path in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}:
        own = depth(path.relative_to(PACKAGE).with_suffix("").parts)
        assert own >= 0, f"{path} is in no layer"
        for top, *rest in imported(path):
            upward = top == "corrviz" and depth(rest) < own
            if upward or (top == "streamlit" and LAYERS[own] not in ("dashboard", "cli")):
                wrong.append(f"{path.relative_to(PACKAGE)} imports {'.'.join([top, *rest])}")
    assert wrong == []


def test_nothing_is_imported_by_a_string():
    """Such an import would hide from these tests, and its names from editors and mypy."""
    by_string = re.compile(r"import_module|__import__|^def __getattr__", re.MULTILINE)
    assert [p for p in PACKAGE.rglob("*.py") if by_string.search(p.read_text("utf-8"))] == []


@pytest.mark.slow
def test_public_names_have_real_types(tmp_path, monkeypatch):
    api = pytest.importorskip("mypy.api")
    names = [f"{it.__name__}.{name}" for it in (corrviz, plots) for name in it.__all__]
    names += ["corrviz.discover(0, 0)[0].n_true", "corrviz.load_analysis('').features"]
    code = "import corrviz.plots\n" + "".join(f"reveal_type({name})\n" for name in names)
    # Without other packages' types, which take most of a minute to read.
    flags = ["--no-site-packages", "--follow-imports=silent", "--cache-dir", os.devnull]
    (tmp_path / "program.py").write_text(code)
    monkeypatch.chdir(PACKAGE.parent)
    printed, _, status = api.run([*flags, str(tmp_path / "program.py")])
    types = re.findall('Revealed type is "(.*)"', printed)
    assert status == 0 and len(types) == len(names), printed
    assert all(type.startswith("def ") for type in types[:-2])
    assert types[-2].endswith("int") and types[-1].endswith("FeatureSet")


@pytest.mark.thorough
def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions count too: they hide a circle, and do not remove it."""
    modules = {
        path.relative_to(PACKAGE.parent).with_suffix("").parts: path
        for path in PACKAGE.rglob("*.py")
    }
    modules = {name[:-1] if name[-1] == "__init__" else name: p for name, p in modules.items()}

    def home(name):
        return tuple(name) if tuple(name) in modules else home(name[:-1])

    needs = {
        module: {home(name) for name in imported(path) if name[0] == "corrviz"} - {module}
        for module, path in modules.items()
    }
    assert len(list(TopologicalSorter(needs).static_order())) == len(modules)  # or CycleError


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("import corrviz, corrviz.cli", ["numba", "pandas"]),
        ("from corrviz import discover, load_features, read_table", ["scipy.stats", "sqlglot"]),
    ],
)
def test_importing_loads_nothing_needless(code, absent):
    script = f"{code}; import sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"streamlit", "plotly", "sklearn", *absent}.isdisjoint(loaded)
