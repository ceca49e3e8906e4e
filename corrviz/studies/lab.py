"""The Fourier lab's experiments: noisy samples of a known function, and four ways to learn it."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from math import comb
from typing import NamedTuple

import numpy as np

from corrviz.bits import Floats, Mask, pack
from corrviz.formula import operator_of
from corrviz.fourier import Spectrum, kushilevitz_mansour, low_degree, parse_function
from corrviz.fourier.spectra import parities
from corrviz.fourier.transform import default_names, digits, every_value, signs
from corrviz.learners.sieve import harmonic_sieve
from corrviz.search.paper import search_paper
from corrviz.search.task import Task
from corrviz.studies import ProgressCallback, Stopped

FUNCTIONS = {
    "Majority of 3": "majority(x1, x2, x3)",
    "Majority of 5": "majority(x1, x2, x3, x4, x5)",
    "Parity of 4": "x1 XOR x2 XOR x3 XOR x4",
    "OR of 4": "x1 OR x2 OR x3 OR x4",
    "AND of 3": "x1 AND x2 AND x3",
    "Multiplexer of 2": "mux(x1, x2, x3)",
    "Multiplexer of 4": "mux(x1, x2, x3, x4, x5, x6)",
    "Two ANDs in an OR": "(x1 AND x2) OR (x3 AND x4)",
    "A truth table": "0110 1011 0001 0111",
}
ALGORITHMS = ("LMN", "Kushilevitz-Mansour", "Harmonic sieve", "Best-first search")
TEST_ROWS = 4000
_SEARCH_TERMS, _SEARCH_BUDGET = 30, 2.5e9
_SIEVE_ROUNDS = 80
_MOST_LMN_CELLS = 3e8  # parities x rows; a few seconds


@dataclass(frozen=True)
class Experiment:
    """A learning problem: `function` hidden among `n_inputs`, of which the rest are irrelevant.

    Each input of an example or a test row is 1 with chance `density`. Each label and each answer
    to a query is flipped with chance `noise`; test rows are not.
    """

    function: str
    n_inputs: int = 12
    examples: int = 2000
    queries: int = 50_000
    noise: float = 0.0
    density: float = 0.5
    degree: int = 2
    threshold: float = 0.2
    seed: int = 0


class SetProblem(NamedTuple):
    """An experiment on which the algorithms differ, with the reason."""

    experiment: Experiment
    explanation: str


def _listed(n_inputs: int) -> str:
    return ", ".join(default_names(n_inputs))


SET_PROBLEMS = {
    "Majority of 7": SetProblem(
        Experiment(f"majority({_listed(7)})", examples=1000, degree=1),
        "Its energy lies mostly at order 1, so LMN needs only a few random examples.",
    ),
    "Parity of 6 among 14": SetProblem(
        Experiment(f"parity({_listed(6)})", n_inputs=14, noise=0.1),
        "All its energy is at order 6, where LMN never looks. The search needs no queries.",
    ),
    "Parity of 12 among 40": SetProblem(
        Experiment(f"parity({_listed(12)})", n_inputs=40, noise=0.1),
        "Random rows of 40 inputs hardly ever agree, so the search's bound prunes nothing. "
        "Queries can be chosen to agree.",
    ),
    "Three ANDs of 4 in an OR": SetProblem(
        Experiment("x1 & x2 & x3 & x4 | x5 & ~x6 & x7 & x8 | x9 & x10 & ~x11 & x12", n_inputs=16),
        "Its energy is spread over many small coefficients, below the threshold of "
        "Kushilevitz-Mansour. Boosting brings them out one by one.",
    ),
    "OR of 12 rare inputs": SetProblem(
        Experiment(f"or({_listed(12)})", n_inputs=20, density=0.06),
        "As in a real table, the rows are far from uniform, which LMN's estimates assume. To "
        "uniform queries the function looks constant.",
    ),
}


class AlgorithmResult(NamedTuple):
    """How one algorithm did. `error` is the share of fresh, clean rows that it gets wrong."""

    algorithm: str
    error: float
    seconds: float
    labels: int
    queries: int
    terms: int
    model: str


class AlgorithmComparison(NamedTuple):
    """The algorithms that finished, and the error of always giving the commoner answer."""

    experiment: Experiment
    results: list[AlgorithmResult]
    baseline_error: float


class NoisyFunction:
    """Examples and queries for an `Experiment`. Its function reads randomly chosen columns."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment, self.function = experiment, parse_function(experiment.function)
        self.generator = np.random.default_rng(experiment.seed)
        own = self.function.names
        self.n_inputs = max(experiment.n_inputs, len(own))
        self.columns = np.sort(self.generator.permutation(self.n_inputs)[: len(own)])
        self.names = [f"other{column + 1}" for column in range(self.n_inputs)]
        for column, name in zip(self.columns, own, strict=True):
            self.names[column] = name

    def rows(self, count: int) -> Mask:
        """Draw inputs."""
        return self.generator.random((count, self.n_inputs)) < self.experiment.density

    def truth(self, rows: Mask) -> Mask:
        """Return the function's values, without noise."""
        return self.function(rows[:, self.columns])

    def answer(self, rows: Mask) -> Mask:
        """Return the function's values, each flipped with the experiment's chance."""
        return self.truth(rows) ^ (self.generator.random(len(rows)) < self.experiment.noise)


class _Learned(NamedTuple):
    guesses: Mask
    labels: int
    queries: int
    terms: int
    model: str


def sampled_coefficients(table: Mask, *, examples: int, noise: float, seed: int) -> Floats:
    """Estimate every coefficient (Eq. 4) from uniform examples with some labels flipped."""
    generator = np.random.default_rng(seed)
    places = generator.integers(len(table), size=examples)
    labels = table[places] ^ (generator.random(examples) < noise)
    rows = digits(places, len(table).bit_length() - 1)
    return -every_value("xor", rows, signs(labels, "labels")) / examples


def rebuilding_errors(table: Mask, spectrum: Spectrum) -> tuple[Floats, Floats]:
    """For 0, 1, 2, ... terms, the share of inputs voted wrongly and the energy left out."""
    rows = digits(np.arange(len(table)), spectrum.labels.shape[1])
    wrong, total = [np.mean(~table)], np.zeros(len(table))
    for block, values in parities(rows, spectrum.labels):
        sums = total + np.cumsum(values * spectrum.coefficients[block, None], axis=0)
        wrong.extend(np.mean((sums >= 0) != table, axis=1))
        total = sums[-1]
    return np.array(wrong), 1 - np.cumsum([0, *spectrum.coefficients**2])


def compare_algorithms(
    experiment: Experiment, report: ProgressCallback = lambda *_: False
) -> AlgorithmComparison:
    """Let each of `ALGORITHMS` learn the function, and test them on the same fresh rows."""
    target = NoisyFunction(experiment)
    test, rows = target.rows(TEST_ROWS), target.rows(experiment.examples)
    truth, labels = target.truth(test), target.answer(rows)
    results: list[AlgorithmResult] = []

    def check(*_: object) -> bool:
        if report(f"Running {ALGORITHMS[len(results)]}", len(results) / len(ALGORITHMS)):
            raise Stopped
        return False

    def voted(vote: Spectrum, *, asked: bool) -> _Learned:
        used = (0, vote.queries) if asked else (vote.queries, 0)
        return _Learned(vote.predict(test), *used, len(vote), vote.text(target.names, most=4))

    def lmn() -> _Learned:
        degree, rows_read = experiment.degree, len(rows) + len(test)
        while comb(target.n_inputs, degree) * rows_read > _MOST_LMN_CELLS:
            degree -= 1
        learned = voted(low_degree(rows, labels, degree=degree), asked=False)
        lowered = f"(degree {degree}: more would take too long) " * (degree < experiment.degree)
        return learned._replace(model=lowered + learned.model)

    def km() -> _Learned:
        found = kushilevitz_mansour(
            target.answer,
            target.n_inputs,
            threshold=experiment.threshold,
            max_queries=experiment.queries,
            random_state=experiment.seed + 1,
            progress=check,
        )
        return voted(found, asked=True)

    def sieve() -> _Learned:
        vote = harmonic_sieve(
            target.answer,
            target.n_inputs,
            n_rounds=_SIEVE_ROUNDS,
            max_queries=experiment.queries,
            random_state=experiment.seed + 2,
            progress=check,
        )
        return voted(vote, asked=True)

    learners = (lmn, km, sieve, lambda: _best_first(rows, labels, test, target.names, check))
    with suppress(Stopped):
        for algorithm, learn in zip(ALGORITHMS, learners, strict=True):
            check()
            start = time.perf_counter()
            guesses, *details = learn()
            seconds, error = time.perf_counter() - start, float(np.mean(guesses != truth))
            results.append(AlgorithmResult._make([algorithm, error, seconds, *details]))
    return AlgorithmComparison(experiment, results, float(min(truth.mean(), 1 - truth.mean())))


def run_set_problems(report: ProgressCallback) -> dict[str, AlgorithmComparison]:
    """Compare the algorithms on each of `SET_PROBLEMS`. A stop keeps the finished ones."""
    comparisons: dict[str, AlgorithmComparison] = {}

    def step(text: str, fraction: float) -> bool:
        name = list(SET_PROBLEMS)[len(comparisons)]
        return report(f"{name}. {text}", (len(comparisons) + fraction) / len(SET_PROBLEMS))

    for name, problem in SET_PROBLEMS.items():
        comparison = compare_algorithms(problem.experiment, step)
        if len(comparison.results) < len(ALGORITHMS):
            break
        comparisons[name] = comparison
    return comparisons


def _best_first(
    rows: Mask, labels: Mask, test: Mask, names: list[str], check: Callable[[object], bool]
) -> _Learned:
    """Run the paper's enhanced learner. Least squares gives the limit of its gradient descent."""
    bits, test_bits = (pack(np.ascontiguousarray(part.T)) for part in (rows, test))
    target = signs(labels, "labels")
    task = Task(bits, target, top=_SEARCH_TERMS)
    outcome = search_paper(task, budget=_SEARCH_BUDGET, watch=check)
    seen, fresh = (
        np.where([subset.truth(packed, count) for subset in outcome.subsets], 1.0, -1.0).T
        for packed, count in ((bits, len(rows)), (test_bits, len(test)))
    )
    weights = np.linalg.lstsq(seen, target, rcond=1e-9)[0]
    best = outcome.subsets[0]
    first = f" {operator_of(best.type).word} ".join(names[at] for at in best.members)
    standing = "proven best" if outcome.proven else "out of budget, best seen"
    model = f"{outcome.nodes:,} nodes; {standing}: {first or 'a constant'}"
    return _Learned(fresh @ weights >= 0, len(rows), 0, len(weights), model)
