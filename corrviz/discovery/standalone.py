"""The selection ``"standalone"``: the best single formula, then each column and each combination.

It fits every column's own curve, and searches what those leave. What is found there joins the fit,
until nothing is left. Then the fit's parts are listed by how much each explains.
"""

import math
from dataclasses import replace

import numpy as np

from corrviz.discovery import rounds
from corrviz.discovery.accounts import plain_account
from corrviz.discovery.class_search import AdjustP, ClassSearch, Listing
from corrviz.discovery.listing import Lister
from corrviz.discovery.tall import fitted_rows
from corrviz.formula import Formula
from corrviz.selection import any_of
from corrviz.selection.additive import AdditiveModel, Overdue, Source
from corrviz.selection.candidate import Candidate
from corrviz.selection.canonical import canonical_form, in_table_order
from corrviz.selection.columns import best_condition
from corrviz.selection.excess import (
    ExcessJudge,
    holds_against_each_class,
    prove_excess,
    spans_columns,
)
from corrviz.selection.pairs import best_pairs
from corrviz.selection.pruning import STEEP
from corrviz.statistics.multiplicity import ALPHA
from corrviz.statistics.regression import Fit

_FEWEST_WANTED = 10  # findings are looked for, so that a short list is the head of the usual one
_SHORT = 4  # conditions
_TESTED = 3  # of the formulas that one climb reaches


def select(search: ClassSearch, listing: Listing, adjust_p: AdjustP) -> Listing:
    """Make the list. Called again with a sharper `adjust_p`, it keeps only the first round."""
    if not listing.outcomes:
        listing = rounds.first_round(search, adjust_p)
    elif search.monitor.stop() or _threshold(adjust_p) <= math.log(ALPHA) + 1e-6:
        return listing
    if not listing.picks:
        return replace(listing, is_open=search.monitor.stop())
    first = replace(listing.picks[0], account=plain_account(search, listing.picks[0].formula))
    listing = replace(listing, picks=(first,), outcomes=listing.outcomes[:1])
    if search.monitor.stop():
        return replace(listing, is_open=True)
    if adjust_p(first.log_p) >= ALPHA:
        return replace(listing, ending="nothing is significant")
    try:
        return _lengthened(search, listing, _threshold(adjust_p))
    except Overdue:
        return replace(listing, is_open=True)


def _lengthened(search: ClassSearch, listing: Listing, threshold: float) -> Listing:
    """Return a listing of the first finding with the columns and combinations after it."""
    fitted, rows = fitted_rows(search)
    builder = _Builder(fitted, listing, threshold)
    builder.start(Candidate.read(listing.picks[0].formula, fitted.encoded))
    is_complete = search.options.top > 1 and builder.find_combinations()
    builder.finish()
    listing = _with_a_true_lead(search, builder.listing, builder.model, threshold)
    return Lister(search, fitted, rows, builder.model, threshold).complete(listing, is_complete)


def _with_a_true_lead(
    search: ClassSearch, listing: Listing, model: AdditiveModel, threshold: float
) -> Listing:
    """Let a combination come first in place of one of its columns that does nothing beside it.

    With weights or groups, a test of a rare class sees little more than how many cases a formula
    catches, and so the first round can stop at a column that catches them all.
    """
    first, test = listing.picks[0], search.question.test()
    if spans_columns(first.formula):
        return listing
    source = model.source_of(first.formula.conditions[0])
    for formula in model.formulas:
        if source not in map(model.source_of, formula.conditions) or not model.is_idle(source):
            continue
        whole = Candidate.read(formula, search.encoded)
        pick = search.pick(whole, test.log_p(whole.truth))
        if pick and pick.log_p <= threshold and abs(pick.measures.phi) > abs(first.measures.phi):
            model.kept = {formula}
            model.prune()
            shown = in_table_order(pick.formula, search.encoded)
            pick = replace(pick, formula=shown, account=plain_account(search, shown))
            return replace(listing, picks=(pick,))
    return listing


def _threshold(adjust_p: AdjustP) -> float:
    """Return the largest corrected log p-value that is still significant."""
    low, high = math.log(ALPHA) - 1e-9, 50.0
    for _ in range(40):
        middle = (low + high) / 2
        low, high = (middle, high) if adjust_p(middle) < ALPHA else (low, middle)
    return low


class _Builder:
    """Builds one class's model. `listing` has the searches whose proofs stand: first and last."""

    def __init__(self, search: ClassSearch, listing: Listing, threshold: float) -> None:
        self._search, self.listing, self.threshold = search, listing, threshold
        self._n_wanted = max(search.options.top, _FEWEST_WANTED)
        self._stop = lambda: search.monitor.tick("Fitting each column's own effect")
        self.model = AdditiveModel(search.question, search.encoded, self._stop)

    def start(self, best: Candidate) -> None:
        """Fit the columns, and then the first finding if it is a combination."""
        model, formula = self.model, best.formula
        if not spans_columns(formula):
            source = model.source_of(formula.conditions[0])
            model.kept.add(source)
            model.add(source, best.truth)
        model.select()
        if spans_columns(formula) and not self._stop():
            replaced = any_of.sums_up(model, best)
            if replaced is not None or self._takes_part(best):
                model.kept.add(formula)
                model.combine(best, replaced or ())
                model.select()
            if replaced is not None:  # its members may have come back, and left it idle
                model.kept.remove(formula)
                model.prune()
                model.kept.update({formula} & set(model.formulas))
        self._try_sums()

    def find_combinations(self) -> bool:
        """Add combinations; return whether a last search, of all pairs at least, found no more."""
        search, model = self._search, self.model
        if (search.options.max_order or math.inf) < 2:
            return False
        proposed = search.proposals(self.listing.outcomes[0])
        for turn in range(2 * self._n_wanted):
            if model.fits[0].is_exact:
                return True
            found = self._best_of(model.fits, proposed) if turn else None
            if found is None and turn:  # a combination may have uncovered a column
                model.select()
                self._try_sums()
            # Most later combinations are easy, so look quickly, and hard only before giving up.
            spare, tried = [] if turn else proposed, set[tuple[int, Formula]]()
            for fits, share in self._looks():
                if found is None and not self._stop():
                    proposed, spare = [*self._look(fits, share), *spare], []
                    fresh = [c for c in proposed if (len(fits), c.formula) not in tried]
                    tried.update((len(fits), c.formula) for c in fresh)
                    found = self._best_of(fits, fresh)
            if found is None:
                orders = self.listing.outcomes[-1].proven_orders.values()
                return min(orders, default=2) >= 2 and not (self._stop() or model.is_full)
            model.combine(found)
            model.prune()
            if found.formula not in model.formulas or self._is_past_the_top(found):
                break
        model.select()
        return False

    def finish(self) -> None:
        """Sum up rare conditions for good, so that an OR or its members are listed, not both."""
        self._sum_up_rare()
        model = self.model
        for formula, candidate in list(model.formulas.items()):
            back = [model.source_of(each) in model.sources for each in formula.conditions]
            if any(back) and (replaced := any_of.sums_up(model, candidate)):
                model.combine(candidate, replaced)
            elif all(back) and any_of.rare_side(model, candidate) and not self._proves(candidate):
                model.drop(formula)

    def _looks(self) -> list[tuple[list[Fit], float]]:
        first, *others = fits = self.model.fits
        looks = [(fits, rounds.QUICK_LOOK), (fits, rounds.LAST_LOOK)]
        # Huge coefficients can mimic a sharp rule, which then shows only on the first scale.
        steep = (np.abs(f.coefficients).max(initial=0) for f in others if not f.scale.is_linear)
        if max(steep, default=0) >= STEEP:
            looks.insert(1, ([first], rounds.QUICK_LOOK))
        return looks

    def _look(self, fits: list[Fit], share: float) -> list[Candidate]:
        """Search the residuals."""
        search, weight = self._search, self._search.question.weight
        shares = self.model.blend if len(fits) > 1 else [1.0]
        sizes = [math.sqrt(fit.pull**2 @ (1 / self.model.copies)) or 1 for fit in fits]
        pull = sum(s * fit.pull / size for s, fit, size in zip(shares, fits, sizes, strict=True))
        pull = pull - weight * (np.sum(pull) / weight.sum())
        scale = 1 / (2 * math.sqrt(weight.sum() * (pull**2 @ (1 / weight))) or 1)
        # Correlation finds the small, sharp groups. Covariance is quicker to prove, and suits XORs.
        by_correlation = share == rounds.QUICK_LOOK and search.budget is not None
        outcome, _ = search.run((pull, scale), share, self.listing, by_correlation)
        self.listing = replace(self.listing, outcomes=(self.listing.outcomes[0], outcome))
        fit = self.model.best_fit if len(fits) > 1 else fits[0]
        pairs = best_pairs(self.model, fit) if share == rounds.QUICK_LOOK else []
        return [*pairs, *search.proposals(outcome)]

    def _best_of(self, fits: list[Fit], proposed: list[Candidate]) -> Candidate | None:
        """Return the best combination that some formulas climb to, if one holds."""
        search, model = self._search, self.model
        judge = ExcessJudge(model, fits, search.price, search.options)
        proposed = [each for each in proposed if spans_columns(each.formula)]
        # The options may allow a pair in another form only.
        proposed = [
            judge.plainest(c) if c.formula.order == 2 and judge.net(c) == -math.inf else c
            for c in proposed
        ]
        for grown in search.grow(judge, proposed)[:_TESTED]:
            candidate = judge.plainest(grown)
            is_near = judge.weigh(candidate).own >= search.price.of_formula(candidate.formula) / 2
            is_large = is_near and judge.is_large(candidate)
            if is_large and candidate.formula not in model.formulas and self._proves(candidate):
                return candidate
        return None

    def _proves(self, candidate: Candidate) -> list[Fit]:
        """Return the model's fits on the scales that show a formula's excess, if it has one."""
        log_p = self.threshold - self._search.price.of_formula(candidate.formula)
        proof = prove_excess(self.model, candidate, log_p)
        own, questions = self._search.question, self._search.problem.questions
        others = [
            q.values > 0 for q in questions if q.arm == own.arm and q.positive != own.positive
        ]
        if proof and holds_against_each_class(proof, candidate.truth, others):
            return self.model.fits[: len(proof.fits)]
        return []

    def _takes_part(self, candidate: Candidate) -> bool:
        """Tell whether a formula has an excess in its own direction, and all of it takes part."""
        search = self._search
        if not (fits := self._proves(candidate)):
            return False
        judge = ExcessJudge(self.model, fits, search.price, search.options)
        agrees = judge.weigh(candidate).sign * self.listing.picks[0].measures.phi > 0
        return agrees and judge.all_take_part(candidate)

    def _try_sums(self) -> None:
        """Sum up rare conditions, but let them come back where their effects add.

        There an OR is wrong on the rows where they meet, which would pass for a combination. And
        beside all of its members, a short OR would hide their AND from the search.
        """
        model, before = self.model, set(self.model.formulas)
        self._sum_up_rare()
        if before != set(model.formulas):
            model.select()
        for formula in [it for it in model.formulas if it not in before and it.order <= _SHORT]:
            if all(model.source_of(each) in model.sources for each in formula.conditions):
                model.drop(formula)

    def _sum_up_rare(self) -> None:
        """Put an "any of these" in the place of each group of rare, alike effects."""
        search, model, options = self._search, self.model, self._search.options

        def best(source: Source) -> Candidate | None:
            return best_condition(model, source, search.price, search.thresholds, unlimited)

        most, unlimited = options.max_order or math.inf, replace(options, min_support=0.0)
        for candidate, sources, sign in list(any_of.groups(model, search.price, best, most)):
            form = canonical_form(candidate.formula, sign, search.encoded, options)
            support = np.average(candidate.truth, weights=search.question.weight)
            is_allowed = form is not None and min(support, 1 - support) >= options.min_support
            if is_allowed and spans_columns(candidate.formula):
                model.combine(candidate, model.positions(sources))

    def _is_past_the_top(self, newest: Candidate) -> bool:
        """Tell whether so many parts explain more that no later combination would be listed."""
        model, n_wanted = self.model, self._n_wanted
        return len(set(model.sources)) > n_wanted and newest.formula in model.ranking()[n_wanted:]
