"""Packed bits and row weights in, the best subsets of conditions out.

A search maximises ``|sum_i w_i f(x_i)|`` with ``f`` in {-1, +1}, and knows nothing of tables or
names. In Drake & Ventura's terms a subset is a label (alpha), a formula is a correlation function,
a value is an unnormalised coefficient, and a bound is f-max(beta).
"""

import lazy_loader

# Loaded on first use, so that the plain types in task.py do not cost an import of numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
