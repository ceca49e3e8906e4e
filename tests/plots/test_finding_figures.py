"""The numbers behind a finding's figures, against plain pandas."""

from dataclasses import replace

import numpy as np
import pytest

import corrviz
from corrviz import plots
from corrviz.tables.samples import planted_or
from tests.dashboard.tables import customers


@pytest.fixture(scope="module")
def table():
    table = customers(400)
    table["weight"] = np.random.default_rng(1).integers(0, 4, len(table))
    table.loc[:9, "left"] = None
    return table.set_axis(range(len(table), 0, -1))


@pytest.fixture(scope="module")
def found(table):
    return corrviz.discover(table, "left", weights="weight")


@pytest.mark.parametrize(
    "options",
    [
        {"target": "left", "score": "balanced"},
        {"target": "left", "score": "coefficient", "holdout": 0.3},
        {"target": "left", "score": "phi"},
        {"target": "plan"},
        {"target": "age", "score": "balanced"},
        {"target": "age", "score": "phi"},
    ],
)
def test_an_explanation_agrees_with_its_finding(table, options):
    found = corrviz.discover(
        table, weights="weight", selection="distinct", max_order=2, top=4, **options
    )
    assert len(found.findings) >= 4
    for finding in found.findings:
        _, breakdown = found.explain(finding.name, table)
        assert breakdown.whole == pytest.approx(finding.score)
        assert sum(cell.rows for cell in breakdown.cells if cell.true) == finding.n_true


def test_the_truth_table_and_contributions_match_a_group_by(table, found):
    used = table[table["left"].notna() & (table["weight"] > 0)]
    repeated = used.loc[used.index.repeat(used["weight"])]
    basic, old, left = repeated["plan"] == "basic", repeated["age"] > 40, repeated["left"] == "yes"
    assert str(found.findings[0].formula) == "plan = basic AND age > 40"

    rates = left.groupby([basic.to_numpy(), old.to_numpy()]).mean()
    true, false = plots.truth_table(found, table).data[:2]
    assert true.y == pytest.approx([rates[True, True]])
    assert false.y == pytest.approx([rates[False, False], rates[True, False], rates[False, True]])

    def score(selected):
        return np.corrcoef(selected, left)[0, 1]

    lost, alone = plots.contributions(found, table).data
    assert alone.x == pytest.approx([score(basic), score(old)])
    assert lost.x == pytest.approx([score(basic & old) - score(rest) for rest in (old, basic)])


def test_a_long_formula_shows_its_commonest_cells_and_tallies():
    table = planted_or(1500, 6, order=6, density=0.2, noise=0)
    found = corrviz.discover(table, "y", types="or", selection="distinct", top=1)
    figure = plots.truth_table(found, table)
    counts = table.drop(columns="y").value_counts()
    assert sorted(map(int, figure.layout.xaxis.ticktext), reverse=True) == counts[:16].tolist()
    assert f"16 commonest of {len(counts)}" in figure.layout.xaxis.title.text
    tallies = {held: cell.rows for held, cell in found.explain()[1].tallies.items()}
    assert tallies == table.drop(columns="y").sum(axis=1).value_counts().to_dict()


def test_another_table_or_an_unknown_name_is_refused(table, found):
    for other in (table[:50], customers(400, seed=5)):
        with pytest.raises(corrviz.CorrvizError, match="not the table"):
            plots.two_by_two(found, other)
    with pytest.raises(corrviz.CorrvizError, match="feature_1"):
        plots.two_by_two(found, table, "feature1")


def test_figures_have_labelled_axes_even_when_empty(found):
    nothing = replace(found, findings=())
    for figure in (plots.findings(found), plots.findings(nothing), plots.overlap(nothing)):
        assert figure.layout.xaxis.title.text
        assert "plotly" in figure.to_html(include_plotlyjs="cdn")


def test_a_histogram_counts_every_row_and_draws_each_cut():
    table = customers(300).assign(
        income=np.random.default_rng(0).lognormal(10, 1, 300),
        joined=np.datetime64("2024-01-01") + np.arange(300) // 2,
    )
    encoding = {"income": [20_000, 50_000], "joined": ["2024-03-01"]}
    conditions = corrviz.discover(table, "left", encoding=encoding, max_order=1).conditions
    bars, cuts = plots.histogram(table, "income", conditions).data
    assert sum(bars.y) == 300 and set(cuts.x) == {20_000, 50_000}
    bars, cuts = plots.histogram(table, "joined", conditions).data
    assert sum(bars.y) == 300 and str(cuts.x[0]).startswith("2024-03-01")
