"""Copy into a generated module the functions and constants that it uses, from corrviz's source."""

import ast
import inspect
import pprint
import sys
from collections.abc import Iterator
from functools import cache

from corrviz.cells.dates import month_numbers
from corrviz.export import runtime

_RUNTIME = runtime.__name__


def needed_by(source: str) -> tuple[list[str], list[str]]:
    """Return the imports and the definitions that some source needs, directly or not.

    A name is looked up in `runtime` first, which can so replace a helper that needs Arrow.
    """
    copied: dict[str, str] = {}
    homes: dict[str, str] = {}

    def copy(name: str, module: str) -> None:
        if name in _statements(_RUNTIME) and module != _RUNTIME:
            own, _ = _statements(_RUNTIME)[name]
            module = module if isinstance(own, ast.ImportFrom) else _RUNTIME
        if name not in _statements(module):
            return None
        node, text = _statements(module)[name]
        if isinstance(node, ast.ImportFrom) and str(node.module).startswith("corrviz"):
            return copy(name, str(node.module))
        if not isinstance(node, ast.Import | ast.ImportFrom):
            assert homes.setdefault(name, module) == module, f"Two modules define {name}."
        if name in copied:
            return None
        if name == "month_numbers":  # which would need Babel
            months = pprint.pformat(sorted(month_numbers().items()), width=100, compact=True)
            text = f"_MONTHS = dict({months})\n\n\ndef {name}(languages=None):\n    return _MONTHS"
        else:
            copied[name] = ""  # so that a function may call itself
            for used in _names(node):
                copy(used, module)
            del copied[name]
        copied[name] = text  # after all that it uses

    for name in _names(ast.parse(source)):
        copy(name, _RUNTIME)
    imports = sorted(it for it in copied.values() if it.startswith(("import ", "from ")))
    return imports, [it for it in copied.values() if it not in imports]


def _names(node: ast.AST) -> Iterator[str]:
    """Yield the names that some code uses, but for those in its annotations."""
    if isinstance(node, ast.Name):
        yield node.id
    annotations = (getattr(node, "annotation", None), getattr(node, "returns", None))
    for child in ast.iter_child_nodes(node):
        if child not in annotations:
            yield from _names(child)


@cache
def _statements(module: str) -> dict[str, tuple[ast.stmt, str]]:
    """Return, by name, the statement that defines or imports it in a module, with its source."""
    source = inspect.getsource(sys.modules[module])  # which `runtime` has imported
    found: dict[str, tuple[ast.stmt, str]] = {}
    for node in ast.parse(source).body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            start = f"from {node.module} import" if isinstance(node, ast.ImportFrom) else "import"
            found |= {
                it.asname or it.name: (node, f"{start} {ast.unparse(it)}") for it in node.names
            }
        elif isinstance(node, ast.FunctionDef | ast.Assign):
            name = node.name if isinstance(node, ast.FunctionDef) else ast.unparse(node.targets[0])
            found[name] = node, "\n".join(source.split("\n")[node.lineno - 1 : node.end_lineno])
    return found
