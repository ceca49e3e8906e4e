"""The curvature of a regression's loss: the terms' Gram matrix, within the cells."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from corrviz.bits import Floats, Ints
from corrviz.statistics.bins import Design

_FEW_TERMS = 6  # up to which new terms are quicker added one by one than all are worked out afresh


@dataclass(frozen=True, eq=False)
class Curvature:
    """The Gram matrix of some terms, each less its cells' `means`, weighted by `information`.

    Attributes
    ----------
    sizes, means
        The information in each cell, and (cells, terms).
    ridge
        What each coefficient's prior adds to the diagonal.
    """

    information: Floats
    cells: Ints
    sizes: Floats
    means: Floats
    gram: Floats
    ridge: float

    @classmethod
    def of(
        cls, design: Design, information: Floats, cells: Ints, n_cells: int, ridge: float
    ) -> "Curvature":
        """Work it out from the rows."""
        n_terms, sizes = len(design), by_cell(information, cells, n_cells) + 1e-9
        if n_cells == 1:
            means = design.products(information)[None] / sizes
        else:
            sums = [np.bincount(cells, information * design.column(at)) for at in range(n_terms)]
            means = np.ascontiguousarray((np.reshape(sums, (n_terms, n_cells)) / sizes).T)
        gram = np.zeros((n_terms, n_terms))
        for _, stretch in design.stretches(cells, means, np.sqrt(information)) if n_terms else ():
            gram += (stretch.T @ stretch)[:n_terms, :n_terms]
        return cls(information, cells, sizes, means, gram, ridge)

    def changed(self, design: Design, kept: list[int]) -> "Curvature | None":
        """Return that of a design with only the `kept` terms, and then a few more; None if many."""
        n_kept, n_terms, n_cells = len(kept), len(design), len(self.sizes)
        if n_terms - n_kept > _FEW_TERMS:
            return None
        means, gram = np.empty((n_cells, n_terms)), np.empty((n_terms, n_terms))
        means[:, :n_kept], gram[:n_kept, :n_kept] = self.means[:, kept], self.gram[kept][:, kept]
        for at in range(n_kept, n_terms):
            centred, means[:, at] = self.centred(design.column(at))
            gram[at] = gram[:, at] = design.products(self.information * centred)
        return Curvature(self.information, self.cells, self.sizes, means, gram, self.ridge)

    def centred(self, values: Floats) -> tuple[Floats, Floats]:
        """Return some values less their cells' means, and those means."""
        if len(self.sizes) == 1:
            means = self.information @ values / self.sizes
            return values - means, means
        means = np.bincount(self.cells, self.information * values) / self.sizes
        return values - means[self.cells], means

    def solve(self, right: Floats) -> Floats:
        """Return the inverse of the Gram matrix times `right`."""
        return np.asarray(self.whitener.T @ (self.whitener @ right))

    @cached_property
    def whitener(self) -> Floats:
        """The inverse of the Gram matrix's Cholesky factor: it makes the terms orthonormal."""
        # The second part covers the rounding errors of terms that say the same.
        ridge = self.ridge + 1e-11 * (self.gram.diagonal() + self.sizes @ self.means**2)
        return np.asarray(np.linalg.inv(np.linalg.cholesky(self.gram + np.diag(ridge))), float)


def by_cell(by_row: Floats, cells: Ints, n_cells: int) -> Floats:
    """Add up an amount in each cell."""
    if n_cells == 1:
        return by_row.sum(keepdims=True)
    return np.asarray(np.bincount(cells, by_row), float)
