"""Every figure, on several samples: what a reader depends on is neither hidden nor cut off."""

import json
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from plotly.offline import get_plotlyjs

import corrviz
from corrviz import fourier, plots
from corrviz.options import Options
from corrviz.plots import growth, learning, spectra
from corrviz.studies import scaling
from corrviz.studies.cross_validation import ComparisonPlan, cross_validate
from corrviz.studies.dataset import Dataset
from corrviz.studies.spectrum import measure_spectrum
from corrviz.tables.samples import SAMPLES
from tests.dashboard.conftest import browser, page  # noqa: F401
from tests.designs.test_compare import sales

pytestmark = pytest.mark.slow

QUICK = {"max_order": 3, "budget": 2e7}
# The room that the dashboard gives a figure in windows of 1,280 and of 900 pixels.
WIDTHS = (940, 560)
OF_A_FINDING = ("two_by_two", "contributions", "truth_table", "conditions_met")
OF_A_FINDING += ("coverage", "or_parts")


def of_a_search(table, target, **options):
    reports, trees = [], []

    def watch(update):
        reports.append((len(reports), update.round, update.best, update.bound))
        trees.append((update.tree(), update.conditions))

    found = corrviz.discover(table, target, progress=watch, **QUICK | options)
    longest = max(found.findings, key=lambda finding: len(str(finding.formula)))
    for name in ("effects", "findings", "overlap"):
        yield name, getattr(plots, name)(found)
    for name in OF_A_FINDING:
        yield name, getattr(plots, name)(found, name=longest.name)
    yield "histogram", plots.histogram(table, longest.formula.columns[0], found.conditions)
    yield "balance", plots.balance(table[target].value_counts(), target)
    yield "best_against_bound", plots.best_against_bound(reports)
    yield "search_tree", plots.search_tree(*max(trees, key=lambda tree: len(tree[0])))


def of_a_model(table, target, learner):
    X, y = table.drop(columns=target), table[target]
    model = learner(max_terms=8, **QUICK).fit(X, y)
    yield "scorecard", plots.scorecard(model)
    yield "accuracy_by_terms", plots.accuracy_by_terms(model, X, y)
    if hasattr(model, "classes_"):
        yield "margins", plots.margins(model, X, y)


def of_the_studies(table, target):
    yield "replay", plots.replay(corrviz.discover(table, target, engine="paper", top=3), 6)
    plan = ComparisonPlan(baselines=["majority", "logistic"], folds=2, parameters=QUICK)
    compared = cross_validate(Dataset.of(table, target), plan, n_jobs=1)
    for draw in (learning.scores, learning.curves, learning.held_out_margins):
        yield draw.__name__, draw(compared)
    spectrum = measure_spectrum(table, target, Options(), top=20)
    for name in ("scores_by_rank", "scores_by_order", "parity_energy", "column_influence"):
        yield name, getattr(spectra, name)(spectrum)
    swept = scaling.measure_table(scaling.sample_task("pima"), lambda *_: False, budget=1e7)
    yield "nodes_against_inputs", growth.nodes_against_inputs(swept.by_inputs)
    yield "nodes_against", growth.nodes_against(swept.by_rows, "rows")
    yield "time_against_walsh", growth.time_against_walsh({"Search": swept.by_inputs}, swept.walsh)


def of_the_designs(telco):
    rules = [corrviz.col("contract") == "Two year", corrviz.col("monthly_charges") > 70]
    for draw, design in (
        (plots.survival, {"duration": "tenure"}),
        (plots.arms, {"treatment": "female"}),
        (plots.two_by_two, {"adjust_for": ["tenure"]}),
    ):
        found = corrviz.assess(telco, "churn", rules, **design)
        yield draw.__name__, draw(found)
        yield f"effects under {design}", plots.effects(found)


def of_the_kinds():
    old, luck, fate = np.random.default_rng(0).random((3, 4000))
    table = pd.DataFrame({"old": old > 0.5, "treated": luck < 0.2 + 0.6 * (old > 0.5)})
    table["died"] = fate < 0.25 + 0.5 * table.old - 0.2 * table.treated
    found = corrviz.discover(table, "died", max_order=1)
    yield "column_steps", plots.column_steps(found)
    yield "hidden_effect", plots.hidden_effect(found)
    yield (
        "excess",
        plots.excess(corrviz.discover(corrviz.load_sample("mlc_churn"), "churn", max_order=2)),
    )


def of_the_further_questions():
    flagged = corrviz.discover(corrviz.load_sample("pima"), "class", capacity=0.2, top=3)
    yield "gains_curve", plots.gains_curve(flagged)
    yield "waterfall", plots.waterfall(corrviz.discover(sales("mix"), "y", compare="year", **QUICK))


def of_the_lab():
    truth = np.array([1, -1, -1, 1, 1, 1, -1, 1.0])
    yield "walsh_butterfly", plots.walsh_butterfly(truth, stage=2)
    for name in ("fourier_terms", "fourier_energy", "fourier_influence"):
        yield name, getattr(plots, name)(fourier.Spectrum.of(truth))


@pytest.fixture(scope="module")
def figures():
    votes, party = corrviz.load_sample("voting"), SAMPLES["voting"].target
    telco = corrviz.load_sample("telco_churn").head(1200).drop(columns="total_charges")
    every_type = {"selection": "distinct", "top": 9, "holdout": 0.3, "max_order": 2}
    sources = {
        "votes": [
            *of_a_search(votes, party, **every_type),
            *of_a_model(votes, party, corrviz.FormulaClassifier),
            *of_the_studies(votes[[*votes.columns.drop(party)[:4], party]], party),
        ],
        "churn": [*of_a_search(telco, "churn", types="or", max_order=6, selection="diverse")],
        "three classes": [
            *of_a_search(telco, "contract", top=3),
            *of_a_model(telco, "contract", corrviz.FormulaClassifier),
        ],
        "a number": [
            *of_a_search(telco, "monthly_charges", top=4),
            *of_a_model(telco, "monthly_charges", corrviz.FormulaRegressor),
        ],
        "designs": [*of_the_designs(telco)],
        "kinds": [*of_the_kinds()],
        "questions": [*of_the_further_questions()],
        "lab": [*of_the_lab()],
    }
    return {(name, source): figure for source, own in sources.items() for name, figure in own}


def test_no_public_figure_is_left_out(figures):
    assert set(plots.__all__) <= {name for name, _ in figures}


def test_overlaid_bars_of_different_traces_keep_to_their_own_rows(figures):
    checked = 0
    for key, figure in figures.items():
        traces = [t for t in figure.data if t.type == "bar" and t.showlegend is not False]
        if figure.layout.barmode != "overlay" or len(traces) < 2:
            continue
        spans = []
        for trace in traces:
            places = np.sort(np.array(trace.y if trace.orientation == "h" else trace.x, float))
            # Left to itself, Plotly widens a trace's bars to the least gap among them.
            width = trace.width or 0.8 * min(np.diff(places), default=1)
            spans += [(place - width / 2, place + width / 2) for place in places]
        for first, second in combinations(sorted(spans), 2):
            assert first[1] <= second[0], key
        checked += 1
    assert checked >= 6


# Returns what is wrong with a figure once Plotly has laid it out.
FAULTS = """async ([figure, width]) => {
  const plot = document.getElementById("plot");
  await Plotly.newPlot(plot, figure.data, {...figure.layout, width}, {staticPlot: true});
  const frame = plot.querySelector(".main-svg").getBoundingClientRect(), faults = [];
  const shown = (selector) => [...plot.querySelectorAll(selector)]
    .filter((node) => node.style.opacity !== "0" && node.style.display !== "none")
    .map((node) => ({node, text: node.textContent, box: node.getBoundingClientRect()}))
    .filter(({box}) => box.width > 0 && box.height > 0);
  const meet = (a, b, slack) =>
    Math.min(a.right, b.right) - Math.max(a.left, b.left) > slack &&
    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > slack;
  const texts = shown("text").filter(({text}) => text.trim());
  for (const {text, box} of texts) {
    const beyond = [frame.left - box.left, box.right - frame.right];
    if (Math.max(...beyond, frame.top - box.top, box.bottom - frame.bottom) > 2) {
      faults.push(`cut off: ${text}`);
    }
  }
  // The box of a slanted label is far larger than its letters.
  const slanted = /rotate\\((?!0|-?90)/;
  const level = texts.filter(({node}) => !slanted.test(node.getAttribute("transform")));
  level.forEach((a, at) => level.slice(at + 1).forEach((b) => {
    if (meet(a.box, b.box, 3)) faults.push(`overlap: ${a.text} | ${b.text}`);
  }));
  const bars = shown(".subplot.xy .barlayer .point path");
  bars.forEach((a, at) => bars.slice(at + 1).forEach((b) => {
    if (meet(a.box, b.box, 1.5)) faults.push("bars overlap");
  }));
  if (plot._fullLayout._size.w < 0.35 * width) faults.push("labels leave no room to draw");
  return faults;
}"""


def test_once_drawn_no_text_or_bar_hides_another_or_is_cut_off(figures, page):  # noqa: F811
    page.set_content('<div id="plot"></div>')
    page.add_script_tag(content=get_plotlyjs())
    faults = {}
    for key, figure in figures.items():
        for width in WIDTHS:
            if found := page.evaluate(FAULTS, [json.loads(figure.to_json()), width]):
                faults[*key, width] = found[:3]
    assert faults == {}
