"""The scores of a table's ORs, ANDs and XORs, as the paper defines them: without NOT."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from corrviz.bits import Floats, Ints, Mask, Words, unpack
from corrviz.discovery.problem import prepare
from corrviz.formula import TYPES, Condition, Formula, FormulaType, operator_of
from corrviz.fourier.transform import digits, every_value
from corrviz.options.search import Options
from corrviz.search import search
from corrviz.search.space import count_formulas
from corrviz.search.task import Outcome, Subset, Task
from corrviz.studies import ProgressCallback
from corrviz.studies.dense import dense_bits

MOST_WHOLE = 22  # conditions: 4 million formulas of each type, in 32 MB
SHUFFLES = 19  # a real score that beats the best of them all does so by chance 1 time in 20
_ENERGY_SHUFFLES = 4
_CURVE_POINTS = 400

Scored = tuple[Formula, float]


@dataclass(frozen=True)
class TypeSpectrum:
    """The scores of one function type.

    Attributes
    ----------
    strongest
        The best formulas, in rank order. They are proven the best if `exact`.
    ranks, sizes
        Absolute scores at these ranks, counted from 1; a long list is thinned past `strongest`.
    best_by_order
        The best formula of each order.
    chance
        The best absolute score on any shuffled target; None if the shuffles were stopped.
    n_above_chance
        How many of the formulas scored beat that.
    """

    type: FormulaType
    strongest: list[Scored]
    exact: bool
    ranks: Ints
    sizes: Floats
    best_by_order: list[Scored]
    chance: float | None = None
    n_above_chance: int = 0


@dataclass(frozen=True)
class TableSpectrum:
    """What `measure_spectrum` returns.

    Attributes
    ----------
    whole
        Whether every formula was scored; if not, those up to `max_order` were searched.
    n_formulas
        How many formulas of each type that is.
    subject
        What the formulas were scored against, in words.
    energy, influence
        Shares of the parities' squared scores, by order and by the columns that they read. The
        columns are ``strongest`` and, for a whole spectrum, ``all`` and (by order) ``shuffled``.
    """

    types: tuple[TypeSpectrum, ...]
    whole: bool
    n_conditions: int
    n_formulas: int
    max_order: int
    subject: str
    energy: pd.DataFrame
    influence: pd.DataFrame


def measure_spectrum(
    table: pd.DataFrame,
    target: str,
    options: Options,
    *,
    top: int = 200,
    max_order: int = 4,
    budget: float = 3e8,
    report: ProgressCallback = lambda text, fraction: False,
) -> TableSpectrum | None:
    """Score every formula if there are few conditions, and else search for the `top` of each type.

    `max_order` and `budget` apply to each search, on the real target and on every shuffle alike.
    `report` returns True to stop, which costs the chance level, or gives None if it comes early.
    """
    problem = prepare(table, target, options)
    conditions, outcome = problem.encoded.conditions, problem.questions[0]
    whole = len(conditions) <= MOST_WHOLE
    step = ("Scoring the formulas", 0.0)
    scorer = _Scorer(whole, max_order, budget, lambda: report(*step))
    report(*step)
    bits, weights = dense_bits(problem.encoded), np.multiply(*outcome.signal(options.score))
    spectra, every_size, energy, influence = [], [], {}, {}
    for type in TYPES:
        if whole:
            values = scorer.every(type, bits, weights)
            spectrum, sizes = _describe_whole(type, values, conditions, top)
            if operator_of(type).is_parity:
                energy["all"], influence["all"] = _whole_energy(values, conditions)
        else:
            spectrum = _describe_searched(scorer, type, bits, weights, conditions, top)
            sizes = spectrum.sizes
        if report(*step):
            return None
        spectra.append(spectrum)
        every_size.append(sizes)

    generator = np.random.default_rng(options.random_state)
    highest = np.zeros(len(TYPES))
    shuffled_energy: list[Floats] = []
    for done in range(1, SHUFFLES + 1):
        step = (f"Shuffle {done} of {SHUFFLES}, for the chance level", done / (SHUFFLES + 1))
        shuffled = problem.shuffled(generator)
        bits = dense_bits(shuffled.encoded)
        weights = np.multiply(*shuffled.questions[0].signal(options.score))
        highest = np.maximum(highest, [scorer.highest(type, bits, weights) for type in TYPES])
        if whole and len(bits) == len(conditions) and len(shuffled_energy) < _ENERGY_SHUFFLES:
            shuffled_energy.append(_by_order(scorer.every("xor", bits, weights) ** 2))
        if report(*step):
            break
    else:
        spectra = [
            # The margin keeps out ties, such as a constant formula, which no shuffle changes.
            replace(spectrum, chance=level, n_above_chance=int(np.sum(sizes > level + 1e-9)))
            for spectrum, sizes, level in zip(spectra, every_size, highest.tolist(), strict=True)
        ]
        if shuffled_energy:
            energy["shuffled"] = _shares(np.sum(shuffled_energy, axis=0))

    columns = list(dict.fromkeys(condition.column for condition in conditions))
    max_order = len(conditions) if whole else min(max_order, len(conditions))
    energy["strongest"], influence["strongest"] = _energy(spectra[-1].strongest, max_order, columns)
    return TableSpectrum(
        types=tuple(spectra),
        whole=whole,
        n_conditions=len(conditions),
        n_formulas=2**max_order
        if whole
        else count_formulas(len(conditions), types=("xor",), max_order=max_order, negation=False),
        max_order=max_order,
        subject=outcome.scored,
        energy=pd.DataFrame(energy),
        influence=pd.DataFrame(influence, index=columns),
    )


@dataclass(frozen=True)
class _Scorer:
    whole: bool
    max_order: int
    budget: float
    stopping: Callable[[], bool]

    def every(self, type: FormulaType, bits: Words, weights: Floats) -> Floats:
        return every_value(type, unpack(bits, len(weights)).T, weights)

    def highest(self, type: FormulaType, bits: Words, weights: Floats) -> float:
        """Return the best absolute score. On few rows a search is quicker than a transform."""
        outcome = self.search(Task(bits, weights, (type,)))
        # Thresholds chosen on a shuffle can give a condition or two more than the real ones.
        if self.whole and not outcome.exact and len(bits) <= MOST_WHOLE + 2:
            return float(np.abs(self.every(type, bits, weights)).max())
        return max((abs(subset.value) for subset in outcome.subsets), default=0.0)

    def search(self, task: Task) -> Outcome:
        task = replace(task, max_order=None if self.whole else self.max_order)
        # However small the budget, a large table gets a few passes over its conditions.
        budget = max(self.budget, 200.0 * task.bits.size)
        return search(task, budget=budget, watch=lambda _: self.stopping())


def _describe_whole(
    type: FormulaType, values: Floats, conditions: tuple[Condition, ...], top: int
) -> tuple[TypeSpectrum, Floats]:
    # Rounded so that formulas which select the same rows tie, and the shorter comes first.
    sizes: Floats = np.abs(values).round(12)
    ranked, orders = np.sort(sizes)[::-1], _orders(len(values))

    def scored(places: Ints) -> list[Scored]:
        labels: Mask = digits(places, len(conditions))
        members = ([conditions[at] for at in np.flatnonzero(label)] for label in labels)
        formulas = (Formula(type, tuple(own)) for own in members)
        return list(zip(formulas, values[places].tolist(), strict=True))

    top = min(top, len(values))
    good = np.flatnonzero(sizes >= ranked[top - 1])
    strongest = good[np.lexsort((-good, orders[good], -sizes[good]))[:top]]
    by_order = (np.flatnonzero(orders == order)[::-1] for order in range(len(conditions) + 1))
    best = np.array([places[np.argmax(sizes[places])] for places in by_order])
    thinned = np.geomspace(top, len(values), _CURVE_POINTS).round().astype(np.int64)
    ranks = np.union1d(np.arange(1, top + 1), thinned)
    spectrum = TypeSpectrum(type, scored(strongest), True, ranks, ranked[ranks - 1], scored(best))
    return spectrum, sizes


def _describe_searched(
    scorer: _Scorer,
    type: FormulaType,
    bits: Words,
    weights: Floats,
    conditions: tuple[Condition, ...],
    top: int,
) -> TypeSpectrum:
    def scored(subset: Subset) -> Scored:
        return Formula(type, tuple(conditions[at] for at in subset.members)), subset.value

    outcome = scorer.search(Task(bits, weights, (type,), top))
    others = scorer.search(Task(bits, weights, (type,), keep="by_order")).subsets
    unique = {subset.members: subset for subset in [*outcome.subsets, *others]}
    ranked = sorted(unique.values(), key=lambda s: (-round(abs(s.value), 12), len(s.members)))
    best = {len(subset.members): scored(subset) for subset in reversed(ranked)}
    ranked = ranked[:top]
    return TypeSpectrum(
        type,
        strongest=[scored(subset) for subset in ranked],
        exact=outcome.exact,
        ranks=np.arange(1, len(ranked) + 1),
        sizes=np.abs([subset.value for subset in ranked]),
        best_by_order=[best[order] for order in sorted(best)],
    )


def _orders(n_formulas: int) -> np.ndarray:
    return np.bitwise_count(np.arange(n_formulas, dtype=np.uint32))


def _by_order(energy: Floats) -> Floats:
    """Add up by order, first over each label's last digits and then over the rest."""
    grid = energy.reshape(-1, min(len(energy), 2**11))
    first, last = _orders(len(grid)), _orders(grid.shape[1])
    sums = grid @ np.eye(last[-1] + 1)[last]
    orders = first[:, None] + np.arange(last[-1] + 1)
    return np.asarray(np.bincount(orders.ravel(), sums.ravel()), np.float64)


def _shares(energy: Floats) -> Floats:
    return energy / (energy.sum() or 1)


def _whole_energy(values: Floats, conditions: tuple[Condition, ...]) -> tuple[Floats, Floats]:
    energy = _shares(values**2)
    cube, influence = energy.reshape([2] * len(conditions)), []
    for column in dict.fromkeys(condition.column for condition in conditions):
        without = tuple(0 if c.column == column else slice(None) for c in conditions)
        influence.append(energy.sum() - cube[without].sum())
    return _by_order(energy), np.array(influence)


def _energy(parities: list[Scored], max_order: int, columns: list[str]) -> tuple[Floats, Floats]:
    scores = np.array([score for _, score in parities])
    reads = np.array([np.isin(columns, formula.variables) for formula, _ in parities], bool)
    energy, orders = _shares(scores**2), [formula.order for formula, _ in parities]
    influence = energy @ reads.reshape(len(scores), len(columns))
    return np.asarray(np.bincount(orders, energy, max_order + 1), np.float64), influence
