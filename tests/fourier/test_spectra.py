import numpy as np
import pytest

from corrviz import CorrvizError
from corrviz.fourier import Spectrum, low_degree, walsh_stages, walsh_transform
from corrviz.fourier.transform import every_value
from tests.fourier import naive
from tests.paper.naive import every_formula


@pytest.mark.parametrize("n", range(8))
def test_the_transform_agrees_with_the_definition(n):
    values = np.random.default_rng(n).normal(size=2**n)
    expected = naive.coefficients(values, n)
    assert walsh_transform(values) == pytest.approx(expected)
    assert walsh_stages(values)[-1] / 2**n == pytest.approx(expected)


@pytest.mark.parametrize("n", [1, 5, 9, 14])
def test_parseval_and_the_inverse(n):
    table = np.random.default_rng(n).random(2**n) < 0.3
    coefficients = walsh_transform(table)
    assert np.sum(coefficients**2) == 1  # sums of dyadic fractions are exact
    assert np.array_equal(walsh_transform(coefficients) * 2**n, np.where(table, 1, -1))


def test_each_stage_transforms_one_more_input():
    values = np.random.default_rng(0).normal(size=16)
    for done, stage in enumerate(walsh_stages(values)):
        columns = values.reshape(2**done, -1).T
        expected = np.array([naive.coefficients(column, done) for column in columns]).T
        assert stage / 2**done == pytest.approx(expected.ravel())


@pytest.mark.parametrize("type", ["or", "and", "xor"])
def test_every_value_agrees_with_brute_force(type):
    rng = np.random.default_rng(0)
    X, weights = rng.random((90, 6)) < 0.4, rng.normal(size=90)
    known = every_formula(X, weights, [type])
    expected = [float(known[type, tuple(np.flatnonzero(label))]) for label in naive.cube(6)]
    assert every_value(type, X, weights) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(5))
def test_a_spectrum_rebuilds_its_function_and_influence_is_the_chance_of_a_flip(seed):
    table = np.random.default_rng(seed).random(32) < 0.4
    spectrum, points = Spectrum.of(table), naive.cube(5)
    assert spectrum.evaluate(points).tolist() == np.where(table, 1, -1).tolist()
    assert spectrum.predict(points).tolist() == table.tolist()
    cube = table.reshape([2] * 5)
    assert spectrum.influence().tolist() == [np.mean(cube != np.flip(cube, i)) for i in range(5)]
    energy = np.zeros(6)
    for label, value in zip(points, naive.coefficients(np.where(table, 1, -1), 5), strict=True):
        energy[sum(label)] += value**2
    assert spectrum.energy_by_order().tolist() == energy.tolist()


def test_lmn_estimates_each_low_coefficient_by_equation_4():
    rng = np.random.default_rng(0)
    X, y = rng.integers(2, size=(50, 5)), rng.choice([-1, 1], 50)
    expected = {
        tuple(np.flatnonzero(label)): np.mean([naive.parity(label, x) for x in X] * y)
        for label in naive.cube(5)
        if sum(label) <= 2
    }
    found = low_degree(X, y > 0, degree=2)
    assert found.to_dict() == pytest.approx(expected) and found.queries == 50


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: walsh_transform([1, -1, 1]), "has 3"),
        (lambda: walsh_transform([]), "has 0"),
        (lambda: walsh_stages([1, np.nan]), "finite"),
        (lambda: low_degree([[0, 2]], [1], degree=1), "0s and 1s"),
        (lambda: low_degree([[0, 1]], [1, 1], degree=1), "2 outputs"),
        (lambda: low_degree(np.zeros((1, 90)), [1], degree=5), "Lower the degree"),
        (lambda: Spectrum.of([1, -1]).predict([[0, 1]]), "2 columns"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(CorrvizError, match=message):
        call()
