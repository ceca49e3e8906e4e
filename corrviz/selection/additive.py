"""The model of separate effects: a curve for each column that acts, and a term for each formula.

The same terms are fitted on each of the question's scales, as nobody knows on which they add.
"""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

import numpy as np

from corrviz.bits import Floats, Mask, unpack
from corrviz.encoding import ColumnPlan, Encoded
from corrviz.formula import ITEM_KINDS, Condition, Formula
from corrviz.questions import Question
from corrviz.selection.candidate import Candidate
from corrviz.selection.levels import Levels
from corrviz.selection.likeness import Likeness
from corrviz.selection.pruning import idle_terms, wald
from corrviz.selection.sums import condition_sums, padded
from corrviz.statistics.bins import Term
from corrviz.statistics.curves import Curve, ForwardSelection
from corrviz.statistics.regression import Fit, Regression
from corrviz.statistics.units import renumber

# What a term belongs to: a column's curve, a tag or other rare condition, or a combination.
Source = str | Condition | Formula

# Of the target's variation. On a large table less than this is significant, yet says nothing.
NEGLIGIBLE = 5e-4
_FINER = 5  # curves follow this much finer detail than a finding needs, so that none is left over
_GRACE_SECONDS = 0.3  # after Stop, for the fits that are under way
_SHORTLISTED = 24  # sources whose functions one pass weighs, beside those in the model
_MOST_PASSES = 8
_MOST_TERMS, _MOST_CELLS, _ROWS_PER_TERM = 300, 50_000_000, 5


class Overdue(Exception):
    """The model's fits have gone on for too long after Stop, and are abandoned."""


def curve_of(encoded: Encoded, plan: ColumnPlan, copies: Floats) -> Curve:
    """Return the curve of a column that does not hold tags or words."""
    if plan.is_ordered:
        return Curve.of_numbers(*encoded.ranks(plan.name), copies)
    if plan.set_members:
        levels = Levels.of(encoded, plan)
        n_dense = levels.count - plan.n_rare
        return Curve.of_categories(np.minimum(levels.codes, n_dense))
    codes = np.zeros(encoded.n_rows, np.int64)
    for condition in plan.conditions:
        codes = renumber(2 * codes + encoded.holds(condition))
    return Curve.of_categories(codes)


def _places_of(sources: Iterable[Source]) -> dict[Source, list[int]]:
    places: dict[Source, list[int]] = {}
    for at, source in enumerate(sources):
        places.setdefault(source, []).append(at)
    return places


class AdditiveModel:
    """Terms, each with its source, and their fits.

    Attributes
    ----------
    fits
        One for each scale, first that on which the question's effect is measured.
    formulas
        The combinations in the model.
    kept
        Sources that stay in the model even if they add nothing.
    is_full
        Whether a limit on the number of terms has kept some out.
    """

    def __init__(self, question: Question, encoded: Encoded, stop: Callable[[], bool]) -> None:
        self.question, self.encoded, self._stop = question, encoded, stop
        self.copies = question.copies
        known, self._deadline = question.known(), math.inf
        if known.terms is not None:
            known = known._replace(check=self._check)
        self.fits = [Regression.of(s, question.units, known).empty for s in question.scales()]
        self.sources: list[Source] = []
        self.formulas: dict[Formula, Candidate] = {}
        self.kept: set[Source] = set()
        self.is_full = False
        self._curves: dict[Source, Curve] = {}
        self._leaders: dict[Source, Source] = {}  # of near-copies
        self._most = min(
            _MOST_TERMS, _MOST_CELLS // encoded.n_rows, question.n_rows // _ROWS_PER_TERM
        )

    def curve(self, source: Source) -> Curve:
        """Return the bins and functions of a column, or of a condition that has been met."""
        if source not in self._curves:
            assert isinstance(source, str)
            self._curves[source] = curve_of(self.encoded, self.encoded.plan(source), self.copies)
        return self._curves[source]

    def source_of(self, condition: Condition) -> Source:
        """Return a condition's column; or itself, without NOT, if it is one of many rare ones."""
        plan, plain = self.encoded.plan(condition), ~condition if condition.negated else condition
        is_rare = plan.kind in ITEM_KINDS or (
            plan.n_rare and plan.places.get(plain, -1) >= len(plan.conditions) - plan.n_rare
        )
        return plain if is_rare else plan.name

    def leader(self, source: Source) -> Source:
        """Return the source of which this one is a near-copy, or else itself."""
        leader = self._leaders.get(source, source)
        return leader if leader in self._places else source

    def positions(self, sources: Iterable[Source]) -> list[int]:
        """Return where the terms of some sources are, with those of their near-copies."""
        wanted = set(map(self.leader, sources))
        return sorted(at for source in wanted for at in self._groups.get(source, ()))

    def columns_of(self, source: Source) -> list[str]:
        """Return the columns that a source draws on."""
        if isinstance(source, str):
            return [source]
        return [source.column] if isinstance(source, Condition) else source.variables

    def share_of(self, source: Source) -> float:
        """Return the variance of a source's part of the fit, over that of the target.

        A curved scale always has a say: in points, even tripling a rare risk explains next to none.
        """
        positions = self.positions([source])
        fits = self.linear_fit, *(fit for fit in self.fits if not fit.scale.is_linear)
        return max(fit.variance_of(positions) / max(fit.total, 1e-300) for fit in fits)

    def ranking(self) -> list[Source]:
        """Return the sources so that each explains the most of what those before it leave.

        Of near-copies only the one with the largest part is named. A combination gets no credit
        for its columns' separate effects.
        """
        fit = self.linear_fit
        gram, products = fit.moments()
        ridge = 1e-6 * gram.diagonal() + 1e-300
        groups = dict(self._groups)
        own = {s: 2 * fit.dispersion * fit.variance_of(at) for s, at in groups.items()}
        whole, ranked = max(float(products @ fit.coefficients), 1e-300), []

        def solved(at: list[int], right: Floats) -> Floats:
            if len(at) == 1:
                return np.asarray(right / (gram[at[0], at[0]] + ridge[at[0]]))
            return np.asarray(np.linalg.solve(gram[at][:, at] + np.diag(ridge[at]), right), float)

        def gain(source: Source) -> float:
            at = groups[source]
            added = float(products[at] @ solved(at, products[at]))
            return round((min(added, own[source]) if source in self.formulas else added) / whole, 6)

        while groups:
            at = groups.pop(max(groups, key=gain))
            slopes = solved(at, gram[at])
            gram, products = gram - gram[:, at] @ slopes, products - products[at] @ slopes
            members = dict.fromkeys(self.sources[each] for each in at)
            ranked.append(
                max(members, key=lambda s: (s in self.kept, fit.variance_of(self._places[s])))
            )
        return ranked

    def add(self, source: Source, truth: Mask, replacing: Sequence[int] = ()) -> None:
        """Add a step, in place of the terms at some positions."""
        if not isinstance(source, str):
            self._curves[source] = Curve.of_truth(truth)
        self._refit([source], [truth], replacing)

    def combine(self, candidate: Candidate, replacing: Sequence[int] = ()) -> None:
        """Add a combination."""
        self.formulas[candidate.formula] = candidate
        self.add(candidate.formula, candidate.truth, replacing)

    def drop(self, formula: Formula) -> None:
        """Take a combination out."""
        self._refit([], [], self.positions([formula]))

    def select(self) -> None:
        """Add what the columns have to offer, on each scale in turn, and drop what is idle."""
        # A curved scale's first pass sees only its tangent at the mean, so that one comes twice.
        least = len(self.fits) + (not self.fits[-1].scale.is_linear and not self._leaders)
        for turn in range(1, _MOST_PASSES + 1):
            before = set(self.sources)
            self._extend(self.fits[-turn % len(self.fits)])
            if self._stop() or (turn >= least and before == set(self.sources)):
                break
        self.prune()
        self._match_near_copies()

    def prune(self) -> None:
        """Drop, the weakest first, each term and then each source that no scale needs."""
        if not self.sources:
            return
        free = [places for source, places in self._places.items() if source not in self.kept]
        if idle := idle_terms(self.fits, free, self._hurdle - 1):
            self._refit([], [], idle)

    def is_idle(self, source: Source) -> bool:
        """Tell whether a source adds too little to stay in the model, were it not `kept`."""
        positions = self.positions([source])
        return not positions or all(
            wald(fit, fit.coefficients, fit.covariance(), positions) < self._hurdle
            for fit in self.fits
        )

    def holds_on_every_scale(self, positions: Sequence[int]) -> bool:
        """Tell whether some terms are needed on the other scales too, not only on the first."""
        return all(
            wald(fit, fit.coefficients, fit.covariance(), list(positions)) >= self._hurdle
            for fit in self.fits[1:]
        )

    @cached_property
    def blend(self) -> Floats:
        """A share for each scale: large where its fit needs no bend (Tukey 1949).

        On the wrong scale effects seem to interact, and on scales to either side of the right one
        they do so with opposite signs. So these shares also make that cancel in their residuals.
        """
        first = self.fits[0]
        if len(self.fits) == 1 or not self.sources:
            return np.full(len(self.fits), 1 / len(self.fits))
        square = first.centred(first.contribution(range(len(self.sources))) ** 2)
        bends = [
            abs(fit.pull @ square) / math.sqrt(fit.pull**2 / self.copies @ square**2 + 1e-300)
            for fit in self.fits
        ]
        shares = 1 / (1 + np.array(bends, float))
        return np.asarray(shares / shares.sum(), float)

    @cached_property
    def best_fit(self) -> Fit:
        """The fit on the scale that suits the table best; the later one if they tie."""
        return self.fits[::-1][int(np.argmax(self.blend.round(6)[::-1]))]

    @cached_property
    def _hurdle(self) -> float:
        """The evidence with which a column enters. It is low, as entering is not being listed."""
        plans = self.encoded.columns
        return 2 + math.log(sum(max(plan.n_rare, bool(plan.conditions)) for plan in plans))

    @property
    def linear_fit(self) -> Fit:
        """The fit to weigh parts by. A curved one has no information left where it fits well."""
        return self.best_fit if self.best_fit.scale.is_linear else self.fits[0]

    def _check(self) -> None:
        if self._stop():
            self._deadline = min(self._deadline, time.monotonic() + _GRACE_SECONDS)
        if time.monotonic() > self._deadline:
            raise Overdue

    @cached_property
    def _places(self) -> dict[Source, list[int]]:
        """Where each source's terms are."""
        return _places_of(self.sources)

    @cached_property
    def _groups(self) -> dict[Source, list[int]]:
        """The same for each leader, with the terms of its near-copies."""
        return _places_of(map(self.leader, self.sources))

    def _extend(self, fit: Fit) -> None:
        """Add the functions that one fit lacks, a column at a time."""
        inside = [source for source in dict.fromkeys(self.sources) if isinstance(source, str)]
        names = [*inside, *self._shortlist(fit)]
        if not names:
            return
        curves = [self.curve(name) for name in names]
        selection, floor = ForwardSelection(fit, curves), NEGLIGIBLE / _FINER * fit.total
        hurdles = np.array([0.0 if name in inside else self._hurdle for name in names])
        sources: list[Source] = []
        terms: list[Term] = []
        while (room := self._most - len(self.sources) - len(terms)) > 0 and not self._stop():
            strengths = selection.strengths().round(6)
            strengths[strengths < np.maximum(hurdles, floor)] = -1
            if strengths[at := int(np.argmax(strengths))] < 0:
                break
            hurdles[at] = math.inf
            for term in selection.take(at, floor, room):
                sources.append(names[at])
                terms.append(term)
        self.is_full = room <= 0
        if terms:
            self._refit(sources, terms)

    def _shortlist(self, fit: Fit) -> list[Source]:
        """Return the sources outside the model whose conditions go most with the residuals."""
        encoded, total = self.encoded, fit.information.sum()
        pull, information, _ = condition_sums(encoded, padded([fit.pull, fit.information]))
        evidence = fit.evidence(pull, information * (1 - information / total) + 1e-9 * total)
        chosen: dict[Source, None] = {}
        for index in np.argsort(-evidence.round(6), kind="stable").tolist():
            source = self.source_of(encoded.conditions[index])
            if len(chosen) == _SHORTLISTED:
                break
            if source not in self._places and source not in chosen:
                chosen[source] = None
                if not isinstance(source, str):
                    truth = unpack(encoded.packed([index])[0], encoded.n_rows)
                    self._curves[source] = Curve.of_truth(truth)
        return list(chosen)

    def _refit(
        self, sources: list[Source], terms: Sequence[Term | Mask], dropped: Sequence[int] = ()
    ) -> None:
        self.fits = [fit.changed(terms, dropped) for fit in self.fits]
        self.sources = [s for at, s in enumerate(self.sources) if at not in dropped] + sources
        self.formulas = {f: c for f, c in self.formulas.items() if f in set(self.sources)}
        for name in ("blend", "best_fit", "_places", "_groups"):
            vars(self).pop(name, None)

    def _match_near_copies(self) -> None:
        """Let each column that says nearly the same as an earlier one follow that."""
        columns = [source for source in dict.fromkeys(self.sources) if isinstance(source, str)]
        new = [column for column in columns if column not in self._leaders]
        if not new:
            return
        fit, curves = self.linear_fit, list(map(self.curve, columns))
        parts = [fit.contribution(self._places[column]) for column in columns]
        likeness, places = Likeness(curves, parts, self.copies), _places_of(columns)
        for column in new:
            alike = likeness.first_alike(places[column][0])
            self._leaders[column] = self.leader(columns[alike])
        vars(self).pop("_groups", None)
