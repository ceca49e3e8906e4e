"""scikit-learn estimators whose models are weighted formulas in the table's own words."""

import lazy_loader

# Each name in __init__.pyi is loaded on first use, so that the sieve needs no scikit-learn.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
