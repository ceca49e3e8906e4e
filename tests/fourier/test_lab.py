import numpy as np
import pytest

from corrviz import CorrvizError
from corrviz.fourier import Spectrum, parse_function, walsh_transform
from corrviz.studies import lab, weak_learners
from tests.fourier.naive import cube

# For LMN, KM, the sieve and the search: whether it learns (+), is no better than a guess (-), or
# lands in between (?). Each problem's explanation says why.
VERDICTS = {
    "Majority of 7": "+++?",
    "Parity of 6 among 14": "-+++",
    "Parity of 12 among 40": "-++-",
    "Three ANDs of 4 in an OR": "?-+?",
    "OR of 12 rare inputs": "---+",
}


@pytest.mark.thorough
@pytest.mark.parametrize("name", lab.SET_PROBLEMS)
def test_each_set_problem_shows_what_its_explanation_says(name):
    comparison = lab.compare_algorithms(lab.SET_PROBLEMS[name].experiment)
    shares = [result.error / comparison.baseline_error for result in comparison.results]
    verdicts = ["+" if share < 0.03 else "-" if share > 0.9 else "?" for share in shares]
    assert "".join(verdicts) == VERDICTS[name]
    assert [result.queries > 0 for result in comparison.results] == [False, True, True, False]
    assert all(result.queries <= comparison.experiment.queries for result in comparison.results)


def test_a_stopped_comparison_keeps_those_that_finished():
    comparison = lab.compare_algorithms(lab.Experiment("x1 & x2"), lambda text, _: "sieve" in text)
    assert [result.algorithm for result in comparison.results] == list(lab.ALGORITHMS[:2])


def test_estimates_approach_the_coefficients_shrunk_by_the_noise():
    table = parse_function("mux(a, b, c)").truth_table()
    estimated = lab.sampled_coefficients(table, examples=40_000, noise=0.25, seed=0)
    assert estimated == pytest.approx(walsh_transform(table) / 2, abs=0.02)  # 4 standard errors


def test_rebuilding_counts_the_wrong_votes_of_each_partial_sum():
    table = np.random.default_rng(0).random(32) < 0.4
    spectrum = Spectrum.of(table)
    wrong, left_out = lab.rebuilding_errors(table, spectrum)
    partial = [spectrum.top(count) for count in range(len(spectrum) + 1)]
    assert wrong.tolist() == [np.mean(part.predict(cube(5)) != table) for part in partial]
    assert (wrong <= left_out).all() and left_out[-1] == 0


def test_diversity_is_the_mean_disagreement_up_to_sign():
    guesses = np.array([[1, 1, 1, 1], [0, 0, 0, 1], [1, 1, 0, 0]], bool)
    assert weak_learners.diversity(guesses) == pytest.approx((0.25 + 0.5 + 0.25) / 3)


def test_only_parities_boost_a_parity_in_one_round():
    split = weak_learners.function_split(lab.Experiment("a ^ b ^ c", n_inputs=10, examples=400))
    stumps, trees, parities = weak_learners.compare_weak_learners(split, n_rounds=10)
    assert (len(parities.errors), parities.test_errors[-1]) == (1, 0)
    assert (parities.coverage, parities.reads) == (0.3, 3)
    assert stumps.test_errors[-1] > 0.4 and stumps.reads <= 1 < trees.reads
    assert 2**stumps.bits == pytest.approx(2 * 11) and stumps.bits < parities.bits < trees.bits


def test_one_label_cannot_be_boosted():
    split = weak_learners.function_split(lab.Experiment("a & ~a"))
    with pytest.raises(CorrvizError, match="same label"):
        weak_learners.compare_weak_learners(split)
