"""Take out of any variable what is already known: its cells' means, and a fit on some terms."""

from functools import cached_property

import numpy as np

from corrviz.bits import Floats, Ints, Mask
from corrviz.statistics.units import Units, cross, renumber


class Projection:
    """Weighted least squares on an intercept for each cell, and on `terms` (terms, rows)."""

    def __init__(self, units: Units, cells: Ints, terms: Floats | None = None) -> None:
        self.units, self.cells = units, cells
        self._sizes = np.bincount(cells, units.weight)
        self.basis = None if terms is None else self._orthonormal(terms)

    def residuals(self, values: Floats | Mask) -> Floats:
        """Return what the fit leaves."""
        left = self._centred(values)
        if self.basis is not None:
            left -= (self.basis @ (self.units.weight * left)) @ self.basis
        return left

    def take(self, rows: Ints) -> "Projection":
        """Return the same fit, made afresh on some of the rows."""
        terms = None if self.basis is None else self.basis.take(rows, axis=1)
        return Projection(self.units.take(rows), renumber(self.cells[rows]), terms)

    @cached_property
    def leverage(self) -> Floats:
        """For each row, the part that its unit plays in its own fitted value."""
        units, groups = self.units, self.units.groups
        by_terms = 0.0 if self.basis is None else np.einsum("ij,ij->j", self.basis, self.basis)
        if groups is None:
            return units.each(units.weight * (1 / self._sizes[self.cells] + by_terms))
        pairs = groups if len(self._sizes) == 1 else cross(groups, self.cells)
        in_cell = np.bincount(pairs, units.weight)[pairs] / self._sizes[self.cells]
        return in_cell + units.each(units.weight * by_terms)[groups]

    def _centred(self, values: Floats | Mask) -> Floats:
        weight = self.units.weight
        if len(self._sizes) == 1:
            return values - weight @ values / self._sizes[0]
        return values - (np.bincount(self.cells, weight * values) / self._sizes)[self.cells]

    def _orthonormal(self, terms: Floats) -> Floats | None:
        """Return what the terms span within the cells, with none that the others make idle."""
        root, centred = np.sqrt(self.units.weight), np.empty(terms.shape)
        for term, row in zip(terms, centred, strict=True):
            np.multiply(self._centred(term), root / (np.linalg.norm(term * root) or 1), out=row)
        spreads, directions = np.linalg.eigh(centred @ centred.T)
        if not (kept := spreads > 1e-10).any():
            return None
        basis: Floats = (directions[:, kept] / np.sqrt(spreads[kept])).T @ centred
        basis /= root
        return basis
