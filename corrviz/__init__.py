"""Find the OR, AND and XOR combinations of columns that correlate most with a target."""

import lazy_loader

# Each name in __init__.pyi is loaded on first use, so that `corrviz --help` stays instant.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
