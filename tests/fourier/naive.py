"""The definitions, written out. They share no code with corrviz.fourier."""

from itertools import product
from math import prod


def cube(n):
    return list(product((0, 1), repeat=n))


def parity(label, x):
    return prod(-1 if digit and cell else 1 for digit, cell in zip(label, x, strict=True))


def coefficients(values, n):
    """Equation 2."""
    points = cube(n)
    return [
        sum(value * parity(label, x) for value, x in zip(values, points, strict=True)) / 2**n
        for label in points
    ]
