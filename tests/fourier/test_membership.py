import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeClassifier

from corrviz import CorrvizError
from corrviz.fourier import Spectrum, kushilevitz_mansour, parse_function
from corrviz.learners.sieve import harmonic_sieve


@pytest.mark.parametrize("seed", range(5))
def test_km_recovers_a_planted_spectrum_on_40_inputs_from_queries_alone(seed):
    rng = np.random.default_rng(seed)
    orders, values = (0, 1, 5, 12, 25, 40), (0.3, -0.5, 0.4, -0.3, 0.55, 0.3)
    subsets = [tuple(sorted(rng.choice(40, order, replace=False).tolist())) for order in orders]
    planted, asked = dict(zip(subsets, values, strict=True)), []

    def oracle(rows):
        asked.append(len(rows))
        return sum(value * (-1.0) ** rows[:, s].sum(axis=1) for s, value in planted.items())

    found = kushilevitz_mansour(oracle, 40, threshold=0.25, random_state=seed)
    # 4,096 queries estimate each coefficient, with a standard error of 1/64.
    assert found.to_dict() == pytest.approx(planted, abs=0.06)
    assert found.queries == sum(asked) < 170_000


@pytest.mark.parametrize("seed", range(8))
def test_km_keeps_what_is_above_the_threshold_and_nothing_below_half(seed):
    rng = np.random.default_rng(seed)
    table = rng.random(32) < 0.3
    function = parse_function("".join(str(int(cell)) for cell in table))
    true = Spectrum.of(table).to_dict()
    found = set(kushilevitz_mansour(function, threshold=0.25, random_state=seed).to_dict())
    assert {s for s, value in true.items() if abs(value) >= 0.25} <= found
    assert found <= {s for s, value in true.items() if abs(value) >= 0.125}


def test_km_sees_through_noise_within_a_query_limit():
    rng = np.random.default_rng(0)

    def oracle(rows):
        return (rows[:, ::3].sum(axis=1) % 2 == 0) ^ (rng.random(len(rows)) < 0.2)

    found = kushilevitz_mansour(oracle, 30, threshold=0.4, max_queries=10_000)
    assert found.to_dict() == pytest.approx({tuple(range(0, 30, 3)): 0.6}, abs=0.15)
    assert found.queries <= 10_000


def test_km_finds_nothing_in_noise():
    rng = np.random.default_rng(0)
    assert len(kushilevitz_mansour(lambda rows: rng.random(len(rows)) < 0.5, 12)) == 0


def test_the_oracle_can_be_a_fitted_model_or_take_a_row_at_a_time():
    X = pd.DataFrame(np.random.default_rng(0).integers(2, size=(400, 4)), columns=list("abcd"))
    tree = DecisionTreeClassifier().fit(X, np.where(X.b == X.d, "same", "differ"))
    assert kushilevitz_mansour(tree, threshold=0.5).to_dict() == {(1, 3): 1}
    line = LinearRegression().fit(X.to_numpy(), 100 - 200 * X.c)
    assert kushilevitz_mansour(line, threshold=0.5).to_dict() == pytest.approx({(2,): 100})
    one = kushilevitz_mansour(lambda x: 1 if x[0] == x[2] else -1, 3, vectorized=False)
    assert one.to_dict() == {(0, 2): 1}


def test_the_sieve_learns_a_dnf_that_km_alone_gets_wrong():
    dnf = parse_function("x1 & x2 & x3 & x4 | x5 & ~x6 & x7 & x8 | x9 & x10 & ~x11 & x16")
    fresh = np.random.default_rng(1).integers(2, size=(4000, 16))
    vote = harmonic_sieve(dnf, n_rounds=80, max_queries=40_000)
    alone = kushilevitz_mansour(dnf, max_queries=40_000)
    assert np.mean(vote.predict(fresh) != dnf(fresh)) < 0.02
    assert np.mean(alone.predict(fresh) != dnf(fresh)) > 0.1
    assert vote.queries <= 40_000


def test_the_sieve_stops_at_a_perfect_parity():
    vote = harmonic_sieve(parse_function("parity(x2, x9, x17, x30)"), max_queries=5000)
    assert list(vote.to_dict()) == [(1, 8, 16, 29)] and vote.coefficients[0] < 0


@pytest.mark.parametrize(
    ("oracle", "options", "message"),
    [
        (3, {"n_inputs": 2}, "function, or a fitted model"),
        (lambda x: x[:, 0], {}, "n_inputs"),
        (lambda x: x[0] ^ x[1], {"n_inputs": 3}, "vectorized=False"),
        (lambda x: np.full(len(x), "yes"), {"n_inputs": 3}, "Booleans or of finite numbers"),
        (lambda x: x[:, 0], {"n_inputs": 3, "threshold": 0}, "threshold"),
        (lambda x: x[:, 0], {"n_inputs": 3, "max_queries": 5}, "at least 64"),
        (DecisionTreeClassifier().fit([[0], [1], [1]], [0, 1, 2]), {}, "two classes"),
    ],
)
def test_a_bad_oracle_or_option_is_named(oracle, options, message):
    with pytest.raises(CorrvizError, match=message):
        kushilevitz_mansour(oracle, **options)
