"""Imports point down the layers, and the light entry points stay light."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "corrviz"

# Each may import only those after it. docs/code-map.md draws the same order.
LAYERS = [
    *("__main__", "cli", "dashboard"),
    *("report", "plots"),
    *("studies", "learners", "discovery"),
    *("selection", "questions", "export", "tables", "options"),
    *("encoding", "statistics", "fourier"),
    *("search", "files", "cells"),
    *("bits", "formula", "errors", "limits"),
]


def imported(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}".split(".") for alias in node.names)


def test_imports_point_down_and_only_the_dashboard_knows_streamlit():
    wrong = []
    for path in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}:
        layer = Path(path.relative_to(PACKAGE).parts[0]).stem
        allowed = LAYERS[LAYERS.index(layer) :]
        for top, *rest in imported(path):
            upward = top == "corrviz" and not (rest and rest[0] in allowed)
            if upward or (top == "streamlit" and layer not in ("dashboard", "cli")):
                wrong.append(f"{path.relative_to(PACKAGE)} imports {'.'.join([top, *rest])}")
    assert wrong == []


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
