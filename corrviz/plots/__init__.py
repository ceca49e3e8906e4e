"""Plotly figures of corrviz's results, for notebooks, the report and the dashboard."""

import lazy_loader

# Each name in __init__.pyi is loaded on first use, so that a figure imports only its own needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
