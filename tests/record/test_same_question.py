"""`assess` asks what the search asked, and credits a rule only with the rows that it decides."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import corrviz
from corrviz import CorrvizError, assess, at_least, col, discover
from corrviz.bits import truth_of
from corrviz.encoding.blanks import undecided
from corrviz.views import wording

ROUTES = {
    "found": lambda found: found,
    "one": lambda found: found[0],
    "slice": lambda found: found[:1],
    "list": list,
    "beside a rule": lambda found: [found[0], col("b") == 1],
    "features": lambda found: corrviz.load_features(found.features.to_json().encode()),
    "analysis": lambda found: corrviz.load_analysis(found.to_json().encode()),
    "opened finding": lambda found: corrviz.load_analysis(found.to_json().encode())[0],
}


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.integers(0, 2, (600, 2)), columns=["a", "b"])
    table["arm"] = random.choice(["A", "B"], 600)
    y = random.random(600) < 0.1 + 0.7 * table.a * (table.arm == "A")
    age = np.where(y, 70, 30) + random.integers(9, size=600)
    return table.assign(
        y=y * 1,
        n=np.where(y == table.a, 8, 1),
        coded=np.where(np.arange(600) % 4, y, 9),
        age=np.where(np.arange(600) % 5, age, 999),
        word=np.where(np.arange(600) == 0, "typo", np.where(y, "left", "stayed")),
    )


def search(table, target, *columns, **options):
    return discover(table[["a", "b", target, *columns]], target, max_order=1, top=1, **options)


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("columns", "options"),
    [
        (["y", "n"], {"counts": "n"}),
        (["y", "arm"], {"treatment": "arm", "baseline": "B"}),
        (["y", "n"], {"duration": "n", "positive": 0}),
        (["y", "n"], {"adjust_for": "n"}),
        (["coded"], {"missing_codes": {"coded": [9]}}),
        (["y", "age"], {"missing_codes": {"age": [999]}}),
        (["word"], {}),
    ],
    ids=str,
)
def test_every_route_gives_the_searchs_own_figures(table, columns, options):
    found = search(table, *columns, **options)
    expected = [found[0].n_true, found[0].n_false, found[0].rate_true, found[0].effect]
    renamed = found.table.rename(columns={found.target: "outcome"})
    for name, route in ROUTES.items():
        for rows, target in ((found.table, found.target), (renamed, "outcome")):
            it = assess(rows, target, route(found))[0]
            assert [it.n_true, it.n_false, it.rate_true, it.effect] == pytest.approx(expected), name


def test_missing_codes_that_are_given_apply_to_saved_features(table):
    features = assess(table, "y", {"old": col("age") > 50}).features
    [finding] = assess(table, "y", features, missing_codes={"age": [999]})
    assert finding.n_true == table.age.between(51, 998).sum() < (table.age > 50).sum()


def test_the_class_stays_when_another_has_become_the_rarer(table):
    found = search(table[1:], "word")
    later = pd.concat([table[1:], *[table[table.word == "left"]] * 9])
    [finding] = assess(later, "word", ROUTES["features"](found))
    assert finding.positive == found[0].positive == "left" and finding.effect > 0
    with pytest.raises(CorrvizError, match=r"no value 'left'.*with positive"):
        assess(later.replace({"left": "gone"}), "word", found)


def test_each_of_several_classes_stays_in_a_table_with_two():
    x = np.arange(300)
    table = pd.DataFrame({"x": x, "kind": np.array(list("abc"))[x // 100]})
    found = discover(table, "kind", top=1)
    checked = assess(table[:200], "kind", found)
    assert {it.name: it.positive for it in checked} == {"feature_1": "a", "feature_2": "b"}
    assert "lacks its class or arm: feature_3" in checked.warnings[0]


def test_a_design_that_cannot_be_repeated_is_refused_until_it_is_declined(table):
    counted, weighted = search(table, "y", "n", counts="n"), search(table, "y", weights=table.n)
    plain = table[["a", "b", "y"]]
    for found, role, message in (
        (counted, "counts", "no column 'n'"),
        (weighted, "weights", "row"),
    ):
        with pytest.raises(CorrvizError, match=f"{message}.*{role}=None"):
            assess(plain, "y", found)
        rate = assess(plain, "y", found, **{role: None})[0].rate_true
        assert rate == pytest.approx(table.y[table.a == 1].mean())
    with pytest.raises(CorrvizError, match="differ in counts"):
        assess(table, "y", {"one": counted[0], "other": search(table, "y")[0]})


def test_a_finding_that_turns_round_is_marked_in_every_view(table):
    found = search(table, "y")
    checked = assess(table.assign(y=1 - table.y), "y", found)
    assert checked[0].before == found[0].effect and "reversed" in repr(checked)
    assert "(reversed)" in checked.plot().layout.annotations[0].text


def test_headlines_and_figures_name_both_arms_and_the_event(table):
    found = search(table, "y", "arm", treatment="arm", baseline="B")
    axis = found.plot().layout.xaxis.title.text
    for text in (wording.headline(found[0]), repr(found), repr(found[0]), axis):
        assert "arm = A" in text and "arm = B" in text
    found = search(table, "y", "n", duration="n")
    axis = found.plot().layout.xaxis.title.text
    curves = corrviz.plots.survival(found).layout.yaxis.title.text
    assert all("y = 1" in it for it in (wording.headline(found[0]), repr(found), axis, curves))


def test_an_effect_of_the_blanks_is_not_credited_to_the_rule():
    table = corrviz.read_table(Path(__file__).parents[1] / "inputs" / "not_profiled.csv")
    checked = assess(table, table.columns[-1], col("GENE_B") == 1)
    [finding] = checked
    assert (round(finding.rate_true, 2), round(finding.rate_false, 2)) == (0.69, 0.36)
    assert finding.n_false - finding.decided.n_false == 321
    assert finding.about_blanks and not finding.significant
    for text in (repr(checked), checked.report(), checked.plot().to_json()):
        assert "72%" in text and "due to blanks" in text
    assert "72%" in wording.headline(finding)
    cells = [it.text for it in corrviz.plots.two_by_two(checked).layout.annotations]
    gene, responded = table.GENE_B.fillna(-1), table.responded == "yes"
    for cell, value in zip(cells[::2], (1, 0, -1), strict=True):
        assert f"<b>{responded[gene == value].sum()}</b>" in cell


def test_a_real_effect_survives_blanks_and_a_tick_box_is_not_undecided(table):
    gappy = table.assign(a=table.a.where(table.b == 1), tick=np.where(table.a, "x", None))
    real, ticked = assess(gappy, "y", [col("a") == 1, ~col("tick").is_missing()])
    assert real.significant and real.decided.n_true == real.n_true
    assert ticked.significant and ticked.decided is None


def test_undecided_rows_are_those_where_some_filling_in_changes_the_answer():
    table = pd.DataFrame(product([0, 1, np.nan], repeat=3), columns=list("abc"))
    a, b, c = (corrviz.Condition(name, "boolean", "in", (True,)) for name in "abc")
    blanks = {name: table[name].isna().to_numpy() for name in "abc"}
    for formula in (a | b | c, a & ~b & c, a ^ b ^ c, a & b | c, at_least(2, a, b, c)):
        names = [it.column for it in formula.conditions]
        flips = np.c_[[it.negated for it in formula.conditions]]
        answers = [
            truth_of(
                formula,
                (table.fillna(dict(zip("abc", fill, strict=True)))[names].T == 1).values ^ flips,
            )
            for fill in product([0, 1], repeat=3)
        ]
        truths = (table[names].T == 1).values ^ flips
        expected = np.any(answers, axis=0) != np.all(answers, axis=0)
        assert undecided(formula, truths, blanks).tolist() == expected.tolist()
