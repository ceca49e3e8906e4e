"""Every option, declared once. Flags, controls, checks and docstrings follow from that.

Importing this package loads no NumPy, pandas or numba, so that ``corrviz --help`` is instant.
"""

from corrviz.options.declaration import Option, takes
from corrviz.options.reading import ReadOptions
from corrviz.options.search import Options

DECLARED = Options.declared() | ReadOptions.declared()

__all__ = ["DECLARED", "Option", "Options", "ReadOptions", "takes"]
