"""A formula's cells and its excess, against least squares on the rows themselves."""

import numpy as np
import pytest

from corrviz.bits import pack
from corrviz.selection.cells import CellSums, cell_codes


def answers(seed):
    random = np.random.default_rng(seed)
    order, n = int(random.integers(2, 12)), int(random.integers(60, 900))
    return random.random((order, n)) < random.uniform(0.3, 0.9, (order, 1)), random


@pytest.mark.parametrize("seed", range(12))
def test_rows_share_a_cell_just_if_they_answer_alike(seed):
    truths, _ = answers(seed)
    codes, examples = cell_codes(~pack(~truths), truths.shape[1])  # with the padding set
    np.testing.assert_array_equal(truths[:, examples[codes]], truths)
    assert len(examples) == len({tuple(row) for row in truths.T})


@pytest.mark.thorough
@pytest.mark.parametrize("seed", range(12))
def test_the_excess_is_the_score_of_what_is_new_in_the_formula(seed):
    truths, random = answers(seed)
    n, own = truths.shape[1], truths[0] ^ truths[1:].all(axis=0)
    copies = random.integers(1, 4, n) * 1.0
    scales = [(p, random.random(n), p**2 / copies) for p in random.normal(size=(1 + seed % 3, n))]
    keys = [tuple(row) for row in truths.T]
    alike = np.array([[key == other for other in keys] for key in keys])
    beside, expected, explained = np.column_stack([np.ones(n), truths.T]), [], []
    for pull, information, variance in scales:
        root = np.sqrt(information)
        new = own - beside @ np.linalg.lstsq(beside * root[:, None], own * root)[0]
        halfway = variance - copies * (alike @ pull / (alike @ copies)) ** 2 / 2
        rare = 2 * (variance**2 / copies).sum() / variance.sum()
        spread = new**2 @ halfway + rare * (new**4 @ information) / (new**2 @ information)
        expected.append(new @ pull * abs(new @ pull) / spread / 2)
        explained.append((new @ pull) ** 2 / (new**2 @ information) / 2)
    sums = CellSums(scales, copies)
    cells = sums.of(pack(truths))
    repeated = [*truths, ~truths[0], own]  # a condition may come twice, as in an OR of ANDs
    found = sums.excess(cells, pack(np.array(repeated)))
    np.testing.assert_allclose(found, [expected, explained], rtol=1e-5)
    assert not np.any(sums.excess(cells, pack(np.array([*truths, ~truths[1]]))))
