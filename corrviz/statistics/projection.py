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
        self.basis: Floats | None = None
        if terms is not None:
            self.extend(terms)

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

    def extend(self, terms: Floats) -> None:
        """Add to the basis what is new in the terms. Do so before `leverage` is read."""
        root, new = np.sqrt(self.units.weight), np.empty(terms.shape)
        for term, row in zip(terms, new, strict=True):
            np.multiply(self._centred(term), root / (np.linalg.norm(term * root) or 1), out=row)
        if self.basis is not None:
            new -= (new * root) @ self.basis.T @ self.basis * root
        spreads, directions = np.linalg.eigh(new @ new.T)
        if (kept := spreads > 1e-10).any():
            new = (directions[:, kept] / np.sqrt(spreads[kept])).T @ new
            new /= root
            self.basis = new if self.basis is None else np.vstack([self.basis, new])
