"""Every kind of question, on a sample that DuckDB draws, against the same question in memory."""

import duckdb
import pytest

from corrviz import assess, col, discover, load_analysis
from tests.lazy.tables import COUNTED, ROLES, SUMS, assert_same, simple

TABLE = simple()
QUICK = {"budget": 1e7, "n_jobs": 1}
EXACT, POINTS = (*SUMS, "details"), SUMS[:10]

# The target, the options, and the figures that must be those of all rows.
DESIGNS = {
    "plain": ("y", {}, EXACT),
    "classes": ("kind", {"exclude": []}, EXACT),
    "numeric": ("spend", {}, SUMS),
    "few numbers": ("claims", {}, EXACT),
    "rule": ((col("spend") > 30) | (col("claims") > 1), {}, EXACT),
    "counts": ("y", {"counts": "copies"}, EXACT),
    "weights": ("y", {"weights": "weight"}, EXACT),
    "weighted numbers": ("spend", {"weights": "weight"}, POINTS),
    "groups": ("y", {"groups": "person"}, POINTS),
    "treatment": ("y", {"treatment": "arm"}, EXACT),
    "exposure": ("claims", {"exposure": "years"}, (*COUNTED, *EXACT[7:])),
    "survival": ("y", {"duration": "years"}, COUNTED),
    "adjusted": ("y", {"adjust_for": ["weight"]}, COUNTED),
    "compare": ("y", {"compare": "year"}, COUNTED),
    "capacity": ("y", {"capacity": 0.1}, EXACT),
}


def for_design(target, options):
    named = f"{target} {options}"
    return TABLE.drop(
        columns=[it for it in ROLES if it not in named.replace("'", " ").replace("(", " ").split()]
    )


@pytest.mark.parametrize(
    "design", ["plain", *(pytest.param(it, marks=pytest.mark.slow) for it in [*DESIGNS][1:])]
)
def test_a_design_has_the_figures_of_all_rows(design):
    target, options, exact = DESIGNS[design]
    table = for_design(target, options)
    effort = {"top": 3} | ({} if design == "capacity" else QUICK)
    found = discover(duckdb.from_df(table), target, sample_size=6000, **options, **effort)
    expected = assess(table, target, found)
    # The degrees of freedom of an interval take fourth powers, which cells do not keep.
    rel = 1e-4 if options.keys() & {"weights", "exposure"} else 1e-7
    assert found.sampled < 6500
    assert_same(found, expected, exact, rel=rel)
    assert ("Rates, row counts and tests are of all" in found.notes[0]) == (
        len(exact) > len(POINTS)
    )
    for mine, theirs in zip(found, expected, strict=True):
        # Estimates are near, by their own account.
        reach = mine.effect_high - mine.effect_low
        assert mine.effect_low <= mine.effect <= mine.effect_high
        assert abs(mine.effect - theirs.effect) < reach
        assert reach > 0.7 * (theirs.effect_high - theirs.effect_low)
        if mine.steps:
            assert sum(step.rows for step in mine.steps) == found.n_rows
        if mine.excess:
            assert sum(cell.rows for cell in mine.excess.cells if cell.true) == mine.n_true
    again = load_analysis(found.to_json().encode())
    assert again.sampled == found.sampled and repr(again) == repr(found)
    assert again.options.capacity == options.get("capacity")
    assert sum(cell.rows for cell in again.explain()[1].tallies.values()) == found.n_rows
    assessed = assess(duckdb.from_df(table), target, again, sample_size=3000)
    assert_same(assessed, expected, exact, rel=rel)
    if len(exact) > len(POINTS):
        assert_same(assessed, expected, ["p_adjusted"], rel=0.05)
