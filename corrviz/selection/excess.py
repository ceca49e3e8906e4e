"""Does a formula tell more than its columns' separate effects do?

Its *excess* is its coefficient beside the additive model and beside each of its own conditions. On
the wrong scale almost any formula has one, so it counts only if every scale gives it the same sign.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from corrviz.bits import Floats, Mask, Words, pack, unpack
from corrviz.formula import TYPES, Condition, Formula
from corrviz.options.search import Options
from corrviz.selection.additive import NEGLIGIBLE, AdditiveModel
from corrviz.selection.candidate import Candidate, is_xor
from corrviz.selection.cells import Cells, CellSums, Excesses
from corrviz.selection.gain import Gain
from corrviz.selection.judge import Judge
from corrviz.selection.price import Price
from corrviz.selection.pruning import STEEP
from corrviz.selection.readability import readable_share
from corrviz.selection.reshape import Part
from corrviz.selection.sums import packed_sums, padded
from corrviz.statistics.bins import on_rows
from corrviz.statistics.regression import Fit, Known, Regression
from corrviz.statistics.robust import Estimate
from corrviz.statistics.scales import LogOdds
from corrviz.statistics.units import renumber

_MOST_REFORMED = 4  # conditions, up to which every form of a formula is tried
_PER_REPEAT = 0.6  # of the excess counts, for each further condition on a column
_AGAINST_ITSELF = 0.25  # of an excess counts, if the formula's own effect goes the other way
_RIVAL_CLASSES = 3
_NEARLY = 0.75  # of the best form's excess
_SLACK = 0.01  # of what a sharp rule explains: about what its columns' curves gain by chance


class ResidualTest:
    """Compares a formula's two sides by a fit's `pull`, as if nothing else were known of them."""

    def __init__(self, fit: Fit, pull: Floats, information: Floats) -> None:
        self._fit, self._amounts = fit, padded([pull, information])
        self._totals = float(pull.sum()), float(information.sum())

    def evidence(self, truth: Mask, among: Mask | None = None) -> float:
        """Return about -log p with the effect's sign: quick, and only for choosing."""
        if among is None:
            return self.of_packed(pack(truth))
        sums = packed_sums(pack(np.array([truth & among, among])), self._amounts)[:2]
        return self._of_sums(*sums.T.ravel().tolist())

    def of_packed(self, truth: Words) -> float:
        """Return `evidence` on all the rows, for a packed truth."""
        inside, size, _ = packed_sums(truth[None], self._amounts).ravel().tolist()
        return self._of_sums(inside, size, *self._totals)

    def log_p(self, truth: Mask) -> float:
        """Return a rough log p-value."""
        return -abs(self.evidence(truth))

    def _of_sums(self, inside: float, size: float, pull: float, information: float) -> float:
        share = size / max(information, 1e-300)
        if not 1e-12 < share < 1 - 1e-12:
            return 0.0
        excess = inside - share * pull
        on_smaller_side = excess if share <= 0.5 else -excess  # whose few rows set the tail
        return math.copysign(float(self._fit.evidence(on_smaller_side, size * (1 - share))), excess)


def residual_gain(model: AdditiveModel, pulls: Sequence[Floats], min_support: float) -> Gain:
    """Return the gain of a formula on the residuals of one scale, or the lesser on two."""
    weight = model.question.weight
    first, last = (pull - weight * (pull.sum() / weight.sum()) for pull in (pulls[0], pulls[-1]))
    return Gain(first, last, weight, model.question.n_rows, min_support)


def spans_columns(formula: Formula) -> bool:
    """Tell whether a formula draws on several columns or tags."""
    if len(formula.variables) > 1:
        return True
    return formula.conditions[0].test == "has" and len(formula.distinct_conditions) > 1


class ExcessJudge(Judge):
    """Weighs formulas by their excess on the scales of `fits`, from sums over their cells."""

    n_short = 20  # the estimate knows nothing of a formula's own conditions
    starts_from_singles = False

    def __init__(
        self, model: AdditiveModel, fits: Sequence[Fit], price: Price, options: Options
    ) -> None:
        tests = [ResidualTest(fit, fit.pull, fit.information) for fit in fits[:1]]
        gain = residual_gain(model, [fit.pull for fit in fits], options.min_support)
        super().__init__(tests, gain, price, options)
        self._model, self._fits = model, fits
        self._without: dict[tuple[int, ...], ResidualTest] = {}
        self._cells: dict[frozenset[Condition], Cells] = {}
        self._excesses: dict[Formula, Excesses] = {}

    def is_hopeful(self, seed: Candidate) -> bool:
        """Better cuts and further conditions seldom double a formula's evidence."""
        own, price = self.weigh(seed).own, self.price.of_formula(seed.formula)
        return self.is_large(seed, 2) and 2 * own > price + max(
            0, *(verdict.net for verdict in self.verdicts.values())
        )

    def is_large(self, candidate: Candidate, times: float = 1) -> bool:
        """Tell whether an excess, so many `times` over, explains enough of the target to list."""
        model, excess = self._model, self._excess(candidate)
        judged = [fit for fit in (model.best_fit, model.linear_fit) if fit in self._fits]
        # On a curved scale `explained` would flatter a few rows of a rare outcome.
        sizes = [
            (explained / fit.dispersion if fit.scale.is_linear else abs(evidence)) / fit.total
            for fit, evidence, explained in zip(self._fits, *excess, strict=True)
            if fit in (judged or self._fits[:1])
        ]
        return times * max(sizes) >= NEGLIGIBLE

    def does_as_well(self, simpler: Candidate, candidate: Candidate) -> bool:
        return self.net(simpler) >= self.net(candidate)

    def is_idle_part(self, candidate: Candidate, part: Part) -> bool:
        return self.does_as_well(part.without, candidate) or (
            self._evidence_among(candidate, part.among) < part.hurdle / 2
        )

    def decides(self, candidate: Candidate, position: int, simpler: Candidate) -> bool:
        """Tell whether the formula has an excess over itself without one condition, too."""
        if simpler.formula.order < 2:
            return True
        sign, hurdle = self.weigh(candidate).sign, self.price.of_condition
        evidence = min(sign * each for each in self._excess_beside(candidate, simpler).evidence)
        return evidence >= hurdle(candidate.formula.conditions[position])

    def all_take_part(self, candidate: Candidate) -> bool:
        """Tell whether every condition of a formula has a part in its excess."""
        return all(
            self.decides(candidate, at, max(candidate.shortened(at), key=self.net))
            for at in range(candidate.formula.order)
        )

    def plainest(self, candidate: Candidate) -> Candidate:
        """Of the ANDs, ORs and XORs of a few conditions, return that which best describes the rows.

        Their excess cannot choose: beside two conditions themselves, all these are one term.
        """
        if (
            candidate.formula.type not in TYPES
            or not 2 <= candidate.formula.order <= _MOST_REFORMED
        ):
            return candidate
        forms = [candidate, *_forms(candidate, self.options.negates)]
        forms = [form for form in forms if self.net(form) > -math.inf]
        least = _NEARLY * max((self.weigh(form).own for form in forms), default=0)

        def worth(form: Candidate) -> float:
            evidence = self.weigh(form).sign * self._own_effect(form)
            return round(evidence * readable_share(form.formula, False), 6)

        close = (form for form in forms if self.weigh(form).own >= least)
        return max(close, key=worth, default=candidate)

    def _evidence(self, candidate: Candidate) -> list[float]:
        formula = candidate.formula
        if not spans_columns(formula):
            return [0.0]
        # Piling up conditions on one column traces a shape that nobody can read.
        plain = [c.column for c in formula.conditions if c.test != "has" and formula.type in TYPES]
        share = _PER_REPEAT ** (len(plain) - len(set(plain)))
        evidence = self._excess(candidate).evidence
        # Beside a large effect of one member, a formula can have less than its parts give and still
        # more than the other rows. The same is then said more plainly by formulas of the rest.
        if (
            formula.order > 2
            and not is_xor(formula)
            and evidence[0] * self._own_effect(candidate) < 0
        ):
            share *= _AGAINST_ITSELF
        return [share * each for each in evidence]

    def _own_effect(self, candidate: Candidate) -> float:
        """Return a formula's signed evidence beside the other columns, but not beside its own."""
        model, fit = self._model, self._fits[0]
        own = tuple(model.positions(map(model.source_of, candidate.formula.conditions)))
        if own not in self._without:
            self._without[own] = ResidualTest(fit, *fit.pull_without(fit.contribution(own)))
        return self._without[own].of_packed(candidate.packed)

    def _excess(self, candidate: Candidate) -> Excesses:
        if (excess := self._excesses.get(candidate.formula)) is None:
            excess = self._excesses[candidate.formula] = self._excess_beside(candidate)
        return excess

    def _excess_beside(self, candidate: Candidate, *rivals: Candidate) -> Excesses:
        """Return a formula's excess beside its conditions and formulas made of them."""
        if (key := frozenset(candidate.formula.distinct_conditions)) not in self._cells:
            self._cells[key] = self._sums.of(candidate.bits)
        formulas = (each.packed[None] for each in (*rivals, candidate))
        return self._sums.excess(self._cells[key], np.concatenate([candidate.bits, *formulas]))

    @cached_property
    def _sums(self) -> CellSums:
        amounts = []
        for fit in self._fits:
            squares = fit.pull**2 / self._model.copies
            within_groups = fit.regression.units.squares(fit.regression.units.each(fit.pull))
            inflation = max(within_groups / max(squares.sum(), 1e-300), 1)
            amounts.append((fit.pull, fit.information, squares * inflation))
        return CellSums(amounts, self._model.copies)


def _forms(candidate: Candidate, negation: bool) -> Iterator[Candidate]:
    """Yield each flat formula of a candidate's conditions, but not its complement too."""
    conditions, bits, n_rows = candidate.formula.conditions, candidate.bits, candidate.n_rows
    for type in ("xor",) if negation else TYPES:
        yield Candidate(Formula(type, conditions), bits, n_rows)
    sides = [((each, row), (~each, ~row)) for each, row in zip(conditions, bits, strict=True)]
    for signed in product(*sides) if negation else ():
        parts, rows = zip(*signed, strict=True)
        yield Candidate(Formula("and", parts), np.array(rows), n_rows)


class Proof(NamedTuple):
    """An excess on the question's own scale, and the largest log p-value of all scales.

    `fits` are those of the separate effects, on the scales that can tell.
    """

    estimate: Estimate
    log_p: float
    fits: list[Fit]


def prove_excess(model: AdditiveModel, candidate: Candidate, log_p: float) -> Proof | None:
    """Test a formula's excess properly; None unless every scale has it, at this log p-value."""
    formula, truth = candidate.formula, candidate.truth
    own = list(unpack(candidate.bits, candidate.n_rows))
    itself = [at for at, source in enumerate(model.sources) if source == formula]
    proof: Proof | None = None
    for fit in model.fits:
        separate = fit.changed(own, itself)
        estimate = separate.estimate(truth)
        agrees = estimate and (proof is None or estimate.value * proof.estimate.value > 0)
        if estimate and agrees and (own_log_p := estimate.log_p()) <= log_p:
            first, worst, fits = proof or Proof(estimate, -math.inf, [])
            proof = Proof(first, max(worst, own_log_p), [*fits, separate])
        elif proof is None or not _cannot_tell(model, fit, separate, candidate):
            return None
    return proof


def holds_against_each_class(proof: Proof, truth: Mask, others: Sequence[Mask]) -> bool:
    """Tell whether half of an excess in log-odds is left against each of the largest other classes.

    Against all the others together, a class that lies between two of them has an excess wherever
    effects add. Against its nearer neighbour alone it has none.
    """
    fit = proof.fits[-1]
    if not others or not isinstance(fit.scale, LogOdds) or not (whole := fit.estimate(truth)):
        return True
    units, (cells, terms, check) = fit.regression.units, fit.regression.known
    for other in sorted(others, key=lambda rows: -(units.weight @ rows))[:_RIVAL_CLASSES]:
        rows = np.flatnonzero(other | (fit.scale.values > 0))
        known = Known(renumber(cells[rows]), None if terms is None else terms[:, rows], check)
        pair = Regression.of(LogOdds(fit.scale.values[rows]), units.take(rows), known)
        if estimate := Fit(pair, on_rows(fit.terms, rows)).estimate(truth[rows]):
            share, low, high = (each / whole.value for each in estimate.interval())
            can_tell = abs(high - low) < 1.5  # not so where other columns already part the two
            if can_tell and share < 0.5:
                return False
    return True


def _cannot_tell(model: AdditiveModel, fit: Fit, separate: Fit, candidate: Candidate) -> bool:
    """Tell whether a rule is so sharp that this scale mimics it with huge separate effects.

    Log-odds can fit an AND without exceptions as closely as one likes. That is no reason to doubt
    it, if the rule alone fits as well as all that its columns can do separately.
    """
    if fit.scale.is_linear:
        return False
    own = [candidate.formula, *map(model.source_of, candidate.formula.conditions)]
    alone = fit.changed([candidate.truth], model.positions(own))
    if abs(alone.coefficients[-1]) < STEEP:
        return False
    explained = alone.changed(minus=[len(alone.terms) - 1]).loss - alone.loss
    return alone.loss <= separate.loss + fit.dispersion + _SLACK * explained
