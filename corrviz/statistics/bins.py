"""Columns in bins, and terms that are functions of them.

A term has one value for each bin, so its products with anything come from sums over the bins. That
reads a byte for each row and column, where a matrix of the terms would have eight for each term.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corrviz.bits import Floats, Ints, Mask
from corrviz.search.compiling import kernel
from corrviz.search.vectors import WORDS, load, store

Codes = NDArray[np.uint8]
_Places = NDArray[np.uint32]  # unsigned, so that numba need not allow for negative positions

_STRETCH = 1024  # rows of the terms that stay in the cache
_TILE = 64  # and in the nearest cache
_STEP = np.array([0.0, 1.0])


class Term(NamedTuple):
    """Row ``i`` has the value ``values[codes[i]]``. Terms of one column share one `codes`."""

    codes: Codes
    values: Floats

    @classmethod
    def of(cls, term: "Term | Mask") -> "Term":
        """Return a term as it is, and a truth as its step from 0 to 1."""
        return term if isinstance(term, Term) else cls(term.view(np.uint8), _STEP)


def on_rows(terms: Sequence[Term], rows: Ints) -> list[Term]:
    """Return the same terms on some of the rows."""
    taken = {key: codes[rows] for key, codes in {id(t.codes): t.codes for t in terms}.items()}
    return [Term(taken[id(term.codes)], term.values) for term in terms]


def in_vectors(count: int) -> int:
    """Round a number of columns up to what `Bins.add` takes."""
    return -(-count // WORDS) * WORDS


class Bins:
    """The bins of several columns, numbered through. Those of column ``c`` begin at `starts[c]`."""

    def __init__(self, columns: Sequence[Codes], sizes: Sequence[int], n_rows: int) -> None:
        self.codes = np.array(columns, np.uint8).reshape(len(columns), n_rows)
        self.starts = np.cumsum([0, *sizes]).astype(np.uint32)
        self.count = int(self.starts[-1])

    def sums(self, by_row: Floats) -> Floats:
        """Add up an amount in each bin."""
        sums = np.zeros(self.count)
        _add_by_bin(self.codes, self.starts, by_row, sums)
        return sums

    def add(self, first: int, stretch: Floats, sums: Floats) -> None:
        """Add (rows, amounts), from row `first` on, to `sums` of (bins, amounts)."""
        _add_all_by_bin(self.codes, self.starts, first, stretch, sums)

    def by_row(self, by_bin: Floats) -> Floats:
        """Give each row the sum of the values of its bins."""
        values = np.empty(self.codes.shape[1])
        _add_by_row(self.codes, self.starts, by_bin, np.empty(len(self.codes), np.uint32), values)
        return values


class Design:
    """The matrix of a regression: (terms, rows) of `known` numbers, and then `terms`."""

    def __init__(self, known: Floats, terms: Sequence[Term]) -> None:
        self._known, self.n_known, self.terms = known, len(known), terms
        columns = {id(term.codes): term for term in terms}
        places = {key: at for at, key in enumerate(columns)}
        codes, sizes = [t.codes for t in columns.values()], [len(t[1]) for t in columns.values()]
        self._bins = Bins(codes, sizes, known.shape[1])
        self._owners = np.array([places[id(term.codes)] for term in terms], np.uint32)
        self._firsts = self._bins.starts[self._owners]
        self._values = np.zeros((len(terms), self._bins.count))
        for row, first, (_, values) in zip(self._values, self._firsts.tolist(), terms, strict=True):
            row[first : first + len(values)] = values

    def __len__(self) -> int:
        return self.n_known + len(self.terms)

    def times(self, coefficients: Floats) -> Floats:
        """Return each row's sum of the terms, each times its coefficient."""
        values = self._bins.by_row(coefficients[self.n_known :] @ self._values)
        if self.n_known:
            values += coefficients[: self.n_known] @ self._known
        return values

    def products(self, by_row: Floats) -> Floats:
        """Return each term's inner product with an amount."""
        own = self._values @ self._bins.sums(by_row)
        return np.concatenate([self._known @ by_row, own]) if self.n_known else own

    def column(self, at: int) -> Floats:
        """Return one term's value on each row."""
        if at < self.n_known:
            return np.asarray(self._known[at])
        codes, values = self.terms[at - self.n_known]
        return values.take(codes)

    def stretches(
        self, cells: Ints, means: Floats, factors: Floats
    ) -> Iterator[tuple[int, Floats]]:
        """Yield the first row of each stretch, and (rows, terms) with zeros up to `in_vectors`.

        Each value is less its term's mean in the row's cell, and times the row's factor. `means` is
        (cells, terms). The next stretch overwrites this one.
        """
        buffer = np.zeros((min(_STRETCH, len(cells)), in_vectors(len(self))))
        terms = self._known, self._bins.codes, self._owners, self._firsts, self._values
        for first in range(0, len(cells), _STRETCH):
            stretch = buffer[: len(cells) - first]
            _write_out(*terms, cells, means, factors, first, stretch)
            yield first, stretch


@kernel
def _add_by_bin(codes: Codes, starts: _Places, by_row: Floats, sums: Floats) -> None:
    # Row by row, as one column's rows would each have to wait for the last addition to their bin.
    for row in range(codes.shape[1]):
        amount = by_row[row]
        for column in range(len(codes)):
            sums[starts[column] + codes[column, row]] += amount


@kernel
def _add_all_by_bin(
    codes: Codes, starts: _Places, first: int, stretch: Floats, sums: Floats
) -> None:
    width = stretch.shape[1]
    for row in range(len(stretch)):
        for column in range(len(codes)):
            place = np.int64(starts[column] + codes[column, np.uint64(first + row)]) * width
            for at in range(0, width, WORDS):
                store(sums, place + at, load(sums, place + at) + load(stretch, row * width + at))


@kernel
def _add_by_row(
    codes: Codes, starts: _Places, by_bin: Floats, used: _Places, values: Floats
) -> None:
    """`used` is room to list the columns that have any value but 0. Often there is just one."""
    n_used = 0
    for column in range(len(codes)):
        is_used = False
        for place in range(starts[column], starts[column + 1]):
            is_used |= by_bin[place] != 0
        used[n_used] = column
        n_used += is_used
    for row in range(len(values)):
        value = 0.0
        for at in range(n_used):
            value += by_bin[starts[used[at]] + codes[used[at], row]]
        values[row] = value


@kernel
def _write_out(
    known: Floats,
    codes: Codes,
    owners: _Places,
    firsts: _Places,
    values: Floats,
    cells: Ints,
    means: Floats,
    factors: Floats,
    first: int,
    stretch: Floats,
) -> None:
    for low in range(0, len(stretch), _TILE):
        for term in range(len(known) + len(owners)):
            binned = max(term - len(known), 0)
            for place in range(low, min(low + _TILE, len(stretch))):
                row = np.uint64(first + place)
                if term < len(known):
                    value = known[term, row]
                else:
                    value = values[binned, firsts[binned] + codes[owners[binned], row]]
                centred = value - means[np.uint64(cells[row]), term]
                stretch[np.uint64(place), term] = centred * factors[row]
