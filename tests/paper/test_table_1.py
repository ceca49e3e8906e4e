"""The paper's own tables, encoded here by hand so that only the search is under test."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from corrviz.bits import pack
from corrviz.search.paper import search_paper
from corrviz.search.task import Task

SAMPLES = Path(__file__).parents[2] / "sample_data"


def best_threshold(values, y):
    cuts = np.unique(values)[:-1]
    agree = [np.mean((values > cut) == y) for cut in cuts]
    return values > cuts[np.argmax(np.abs(np.array(agree) - 0.5))]


def search(name, positive, **options):
    table = pd.read_csv(SAMPLES / f"{name}.csv")
    y = (table.pop(table.columns[-1]) == positive).to_numpy()
    bits = []
    for _, column in table.items():
        if name == "pima":
            bits.append(best_threshold(column.to_numpy(), y))
        else:
            codes = np.maximum(pd.factorize(column, sort=True)[0], 0)
            bits += [(codes >> bit) & 1 for bit in range(int(codes.max()).bit_length())]
    task = Task(pack(np.array(bits, bool)), np.where(y, 1.0, -1.0), **options)
    return search_paper(task, budget=1.5e10)


@pytest.mark.parametrize(
    ("name", "positive", "top", "nodes"),
    [
        ("chess", "won", 1, 209),
        ("chess", "won", 1000, 2010),
        ("pima", "tested_positive", 1, 8),
        ("spect", 1, 1, 1115),
        ("voting", "republican", 1, 16),
    ],
)
def test_node_counts_are_as_published(name, positive, top, nodes):
    outcome = search(name, positive, types=("xor",), top=top)
    assert (outcome.nodes, outcome.exact, len(outcome.subsets)) == (nodes, True, top)


@pytest.mark.thorough
def test_a_thousand_spect_parities():
    outcome = search("spect", 1, types=("xor",), top=1000)
    # How tied nodes are ordered, which the paper leaves out, moves the last digit.
    assert outcome.exact and outcome.nodes == pytest.approx(114_868, abs=5)
    assert (outcome.subsets[0].members, outcome.subsets[0].value) == ((), -157)


def test_spect_has_an_or_of_eight_that_fifteen_supersets_tie_with():
    first, *rest = search("spect", 1, top=17).subsets
    assert (first.type, first.value) == ("or", 201)
    assert [member + 1 for member in first.members] == [7, 10, 13, 16, 17, 20, 21, 22]
    assert [subset.value == 201 for subset in rest] == [True] * 15 + [False]
    assert search("spect", 1).subsets == [first]
