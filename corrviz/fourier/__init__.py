"""Fourier analysis of Boolean functions, with the signs of Drake & Ventura's Equations 1-4.

A function is +1 where it is true and -1 where it is false. The parity of some inputs is +1 where
an even number of them are 1, so ``x1 XOR x2`` has the coefficient -1. A truth table, and the
coefficients made from it, are listed in counting order with the first input as the leftmost digit.
"""

from corrviz.fourier.expression import BooleanFunction, parse_function
from corrviz.fourier.membership import kushilevitz_mansour
from corrviz.fourier.noisy_parity import FoundParity, find_parity
from corrviz.fourier.spectra import Spectrum, low_degree
from corrviz.fourier.transform import walsh_stages, walsh_transform

__all__ = [
    "BooleanFunction",
    "FoundParity",
    "Spectrum",
    "find_parity",
    "kushilevitz_mansour",
    "low_degree",
    "parse_function",
    "walsh_stages",
    "walsh_transform",
]
