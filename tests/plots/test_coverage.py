"""An OR read part by part, against plain pandas and Python sets."""

import numpy as np
import pandas as pd
import pytest

import corrviz
from corrviz import coverage, plots
from corrviz.discovery.stand_ins import LEAST_SIMILARITY, find_stand_ins
from corrviz.encoding import encode

CAUSES = ["KRAS", "BRAF", "NRAS"]


@pytest.fixture(scope="module")
def cell_lines():
    """Any of three genes makes a line respond. NEAR mostly comes with BRAF."""
    random = np.random.default_rng(0)
    genes = [*CAUSES, *(f"G{number}" for number in range(90))]
    has = pd.DataFrame(random.random((900, len(genes))) < 0.04, columns=genes)
    has[CAUSES] = random.random((900, 3)) < [0.16, 0.12, 0.08]
    has["NEAR"] = has["BRAF"] & (random.random(900) < 0.85)
    responds = has[CAUSES].any(axis=1) ^ (random.random(900) < 0.03)
    tags = [";".join(has.columns[row]) for row in has.to_numpy()]
    table = pd.DataFrame({"genes": tags, "y": responds.astype(int)})
    return has, table, corrviz.discover(table, "y", types="or", negation=False, max_order=3, top=1)


def test_each_item_has_its_rows_its_own_rows_and_its_stand_ins(cell_lines):
    has, table, found = cell_lines
    frame = coverage(found).to_frame()
    assert frame["rule"].tolist() == [f"genes has {gene}" for gene in CAUSES]
    only = has[CAUSES].mul(has[CAUSES].sum(axis=1) == 1, axis=0)
    assert frame["rows"].tolist() == has[CAUSES].sum().tolist()
    assert frame["only_rows"].tolist() == only.sum().tolist()
    assert frame["rate"].tolist() == pytest.approx([table.y[has[g]].mean() for g in CAUSES])
    assert frame["only_rate"].tolist() == pytest.approx([table.y[only[g]].mean() for g in CAUSES])
    assert frame["stand_ins"].tolist() == [[], ["genes has NEAR"], []]


def test_a_strip_is_as_dark_as_the_share_of_the_class_that_it_covers(cell_lines):
    has, table, found = cell_lines
    parts, whole, other_parts, other_whole = plots.coverage(found).data
    for strips, union, side in ((parts, whole, 1), (other_parts, other_whole, 0)):
        rows = has.loc[table.y == side, CAUSES]
        widths = np.diff(strips.x) / np.ptp(strips.x)
        assert strips.z @ widths == pytest.approx(rows.mean().tolist(), abs=1e-5)
        assert union.z @ widths == pytest.approx([rows.any(axis=1).mean()], abs=1e-5)
        assert (np.diff(union.z[0]) <= 1e-5).all()  # covered rows first


def test_a_numeric_target_sorts_the_rows_from_high_to_low():
    table = pd.DataFrame({"a": [1, 0, 0, 0] * 25, "b": [0, 1, 0, 0] * 25})
    table["y"] = 10 * table.a + 9 * table.b + np.linspace(0, 0.5, 100)
    found = corrviz.discover(table, "y", types="or", negation=False, top=1)
    strips, _, profile = plots.coverage(found).data
    assert profile.y == pytest.approx(np.sort(table.y)[::-1].reshape(20, 5).mean(axis=1))
    assert strips.z.tolist() == [[1] * 5 + [0] * 15, [0] * 5 + [1] * 5 + [0] * 10]


@pytest.mark.parametrize("seed", range(6))
def test_stand_ins_match_a_comparison_of_sets(seed):
    random = np.random.default_rng(seed)
    n, own = 130, random.random(130) < (0.2, 0.8)[seed % 2]
    noisy = np.array([own ^ (random.random(n) < noise) for noise in np.linspace(0, 0.2, 80)])
    noisy[::3] ^= True
    table = pd.DataFrame({f"x{at}": row for at, row in enumerate(noisy[:10])}).assign(own=own)
    table["tags"] = [[f"t{at}" for at in np.flatnonzero(row)] for row in noisy[10:].T]
    repeats = random.integers(1, 4, n) if seed > 3 else np.ones(n, np.int64)
    encoded = encode(table)
    assert encoded.rare is not None
    [condition] = [each for each in encoded.conditions if each.column == "own"]

    def cases(truth):
        return {(row, copy) for row in np.flatnonzero(truth) for copy in range(repeats[row])}

    every, mine, expected = cases(np.ones(n)), cases(own), {}
    candidates = [each for c in encoded.conditions if c != condition for each in (c, ~c)]
    for each, truth in zip(candidates, encoded.encoder.evaluate(candidates, table), strict=True):
        theirs = cases(truth)
        a, b = (every - mine, every - theirs) if len(mine) > len(every) / 2 else (mine, theirs)
        if len(a & b) / len(a | b) >= LEAST_SIMILARITY:
            expected[each] = len(theirs), len(mine & theirs), len(a & b) / len(a | b)
    found = find_stand_ins(encoded, condition, own, repeats)
    assert {other.condition: other[1:] for other in found} == expected
    assert len(expected) > 5 and found[0].similarity == 1
