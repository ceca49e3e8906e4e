"""Following the drawn scorecard by hand gives the model's own prediction."""

import numpy as np
import pandas as pd
import pytest

from corrviz import FormulaClassifier, FormulaRegressor, plots
from corrviz.plots.points import as_text


@pytest.fixture(scope="module")
def X():
    return pd.DataFrame(np.random.default_rng(0).integers(0, 2, (200, 3)), columns=list("abc"))


def by_hand(model, X, written):
    start, *terms = (np.array([float(cell.replace(",", "")) for cell in row]) for row in written)
    return start + model.features_.transform(X).to_numpy() @ np.array(terms)


@pytest.mark.parametrize("step", [250_000, 0.25])
def test_a_numeric_targets_card_is_written_in_full(X, step):
    y = 1_234_567.125 + step * X.a - 2 * step * X.b
    model = FormulaRegressor().fit(X, y)
    figure = plots.scorecard(model)
    drawn = sorted((row, text) for t in figure.data for row, text in zip(t.y, t.text, strict=True))
    written = [[text.strip()] for _, text in drawn]
    assert written == as_text(model)[["Points"]].values.tolist()
    assert by_hand(model, X, written)[:, 0] == pytest.approx(model.predict(X), abs=step / 1000)


def test_each_of_three_classes_has_its_starting_points(X):
    y = np.select([X.a == 1, X.b == 1], ["p", "q"], "r")
    model = FormulaClassifier().fit(X, y)
    figure = plots.scorecard(model)
    assert figure.layout.yaxis.ticktext[0] == "To start with"
    totals = by_hand(model, X, np.reshape(figure.data[1].text, (-1, 3)))
    assert totals == pytest.approx(model.decision_function(X), abs=0.01)
