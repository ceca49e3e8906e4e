from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from corrviz.bits import pack
from corrviz.discovery import problem
from corrviz.options.search import Options
from corrviz.search.task import Task
from corrviz.studies import published, scaling, spectrum
from tests.paper.naive import every_formula


def planted(n_columns, n_rows=120):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(2, size=(n_rows, n_columns))).add_prefix("c")
    return table.assign(y=table.c0 ^ table.c1 ^ (rng.random(n_rows) < 0.1))


def brute_force(table, type, max_order=None):
    X, y = table.drop(columns="y").to_numpy(), 2 * table.y.to_numpy() - 1
    known = every_formula(X, y.tolist(), [type], max_order)
    return {members: float(value) / len(y) for (_, members), value in known.items()}


@pytest.mark.parametrize(("n_columns", "max_order"), [(6, None), (24, 2)])
def test_the_spectrum_agrees_with_brute_force(n_columns, max_order):
    table = planted(n_columns)
    options = Options(score="coefficient")
    found = spectrum.measure_spectrum(table, "y", options, top=20, max_order=2)
    assert found.whole == (max_order is None)
    for part in found.types:
        known = brute_force(table, part.type, max_order)
        sizes = sorted(map(abs, known.values()), reverse=True)
        assert part.exact and found.n_formulas == len(known)
        assert part.sizes == pytest.approx([sizes[rank - 1] for rank in part.ranks])
        for formula, score in [*part.strongest, *part.best_by_order]:
            assert score == pytest.approx(known[tuple(int(c[1:]) for c in formula.columns)])
        for formula, score in part.best_by_order:
            rivals = [abs(v) for members, v in known.items() if len(members) == formula.order]
            assert abs(score) == pytest.approx(max(rivals))
    xor = found.types[-1]
    assert str(xor.strongest[0][0]) == "c0 XOR c1" and xor.n_above_chance == 1
    assert set(found.influence["strongest"].nlargest(2).index) == {"c0", "c1"}


def test_energy_and_influence_of_a_whole_spectrum():
    table = planted(13, 20)  # enough conditions for the energy to be added up in two steps
    found = spectrum.measure_spectrum(table, "y", Options(score="coefficient"))
    X, y = table.drop(columns="y").to_numpy(), 2 * table.y.to_numpy() - 1
    energy, influence = np.zeros(14), np.zeros(13)
    for order in range(14):
        for members in map(list, combinations(range(13), order)):
            square = (y @ (-1) ** X[:, members].sum(axis=1)) ** 2
            energy[order] += square
            influence[members] += square
    assert found.energy["all"].tolist() == pytest.approx(energy / energy.sum())
    assert found.influence["all"].tolist() == pytest.approx(influence / energy.sum())


def test_thresholds_are_chosen_afresh_on_every_shuffle(monkeypatch):
    labels, encode = [], problem.encode

    def spy(*args, **options):
        labels.append(options["labels"].tobytes())
        return encode(*args, **options)

    monkeypatch.setattr(problem, "encode", spy)
    table = planted(2).assign(size=np.arange(120))
    spectrum.measure_spectrum(table, "y", Options(encoding="paper"))
    assert len(set(labels)) == 1 + spectrum.SHUFFLES


def test_stopping_the_shuffles_keeps_the_scores_but_gives_no_chance_level():
    def stop(text, fraction):
        return text.startswith("Shuffle 3")

    found = spectrum.measure_spectrum(planted(5), "y", Options(), report=stop)
    assert [part.chance for part in found.types] == [None] * 3 and found.types[0].strongest


def test_an_exponential_is_told_from_a_power_law():
    power, exponential = scaling.fit_growth(range(2, 12), [5 * 1.5**n for n in range(2, 12)])
    assert exponential[1:] == pytest.approx((5, 1.5, 1)) and power.r_squared < 0.99


def test_the_samples_have_the_papers_numbers_of_inputs():
    for name, row in published.TABLE_1.items():
        assert len(scaling.sample_task(name).bits) == row.inputs


def test_sweeps_end_at_the_budget_and_go_on_with_what_is_easy():
    rng = np.random.default_rng(0)
    task = Task(pack(rng.random((300, 200)) < 0.5), rng.choice([-1.0, 1.0], 200), ("xor",))
    found = scaling.measure_table(task, lambda *_: False, budget=2e7)
    *finished, last = found.by_inputs
    assert all(run.finished for run in finished) and not last.finished and last.inputs < 30
    assert all(run.inputs <= run.nodes < 2**run.inputs for run in finished)
    [whole] = [run for run in finished if run.inputs == found.by_rows[-1].inputs]
    assert found.by_rows[-1].nodes == found.by_wanted[0].nodes == whole.nodes
    assert [run.rows for run in found.by_rows][::6] == [10, 200]
    assert scaling.fit_runs(found.by_inputs) == scaling.fit_runs(finished)
