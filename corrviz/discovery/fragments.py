"""Notices when findings look like the fragments of one checklist, or of one OR of ANDs.

The sign is that a single such formula, made of the findings' own conditions, explains as much of
the target as all the findings added up, and much more than any one of them. Where risk is a matter
of degree, as in most tables, the sum is far better. This is plain NumPy on a sample of the rows,
so a default search compiles nothing for it.
"""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from corrviz.bits import Floats, Mask, truth_of
from corrviz.discovery.class_search import ClassSearch, Listing, bonferroni
from corrviz.discovery.procedure import Listings
from corrviz.errors import Mention, Message
from corrviz.formula import Formula, FormulaType
from corrviz.selection.candidate import Candidate

_MOST_FINDINGS, _MOST_CONDITIONS, _MOST_ROWS = 10, 24, 5000
# Of the variance explained: by the sum of the findings, and by the best one.
_SHARE_OF_SUM, _TIMES_THE_BEST = 0.95, 1.3
_LEAST_GAIN = 25  # chi-square beyond the best finding's
_PRICE = 8  # chi-square that each condition of the formula must bring
_LONG_PARITY = 4  # conditions, from which an XOR is hard to read
_CLEARLY = 1e-4  # the corrected p-value below which a single condition is worth a remark
_NAMES = {"m_of_n": 'one checklist, such as "at least 3 of 7"', "or_of_ands": "one OR of ANDs"}


def suggestions(listings: Listings) -> Iterator[Message]:
    """Yield a note that names the type to try, if the findings look like fragments of one."""
    options = next(iter(listings)).options
    lists_parts = options.selects.stands_alone or options.selects.tests_what_it_adds
    if not lists_parts or set(_NAMES) & set(options.types) or options.max_order == 1:
        return
    for search, listing in listings.items():
        formulas = [pick.formula for pick in listing.picks[:_MOST_FINDINGS]]
        which = f" for {search.question.positive!r}" if len(listings) > 1 else ""
        if len(formulas) > 1 and (type := _Sample(search, formulas).best_type()):
            sign = f"The findings{which} look like fragments of {_NAMES[type]}. Try "
            yield Message(sign, Mention("types", (*options.types, type)), ".")
            return
        if formulas and (single := _hidden_by_parity(search, listing)) is not None:
            sign = (
                f"The first finding{which} is a long XOR, though {single} goes with the target "
                "too. An OR of ANDs or a checklist may say it more plainly. Try "
            )
            yield Message(sign, Mention("types", (*options.types, *_NAMES)), ".")
            return


def _hidden_by_parity(search: ClassSearch, listing: Listing) -> Formula | None:
    """Return the best single condition, if it is significant and no part of a long first XOR.

    A true parity leaves no trace outside its own conditions. Where there is one, the XOR may only
    count what some rules have in common, as the number of blank squares tells who won a game.
    """
    first = listing.picks[0].formula
    if not first.operator.is_parity or first.order < _LONG_PARITY:
        return None
    singles = (subset for subset in listing.outcomes[0].subsets if len(subset.members) == 1)
    if (best := next(singles, None)) is None:
        return None
    single = Candidate.of(best, search.encoded)
    pick = search.pick(single, search.question.test().log_p(single.truth))
    if pick is None or set(pick.formula.distinct_conditions) <= set(first.distinct_conditions):
        return None
    return pick.formula if bonferroni(pick.log_p) < _CLEARLY else None


class _Sample:
    """The findings and their conditions on evenly spaced rows, with the target's row weights."""

    def __init__(self, search: ClassSearch, formulas: Sequence[Formula]) -> None:
        encoded, question = search.encoded, search.question
        rows = np.linspace(0, encoded.n_rows - 1, min(encoded.n_rows, _MOST_ROWS)).astype(int)
        conditions = list(dict.fromkeys(chain.from_iterable(f.conditions for f in formulas)))
        truths = np.array([encoded.holds(condition)[rows] for condition in conditions])
        self.parts = [truths[[conditions.index(c) for c in f.conditions]] for f in formulas]
        self.formulas = formulas
        self.findings = np.array(
            [truth_of(*pair) for pair in zip(formulas, self.parts, strict=True)]
        )
        different = {(truth ^ truth[0]).tobytes(): truth for truth in truths}
        self.conditions = np.array(list(different.values())[:_MOST_CONDITIONS])

        weight, signal = question.weight[rows], question.signal("balanced")[0][rows]
        self.share = weight / weight.sum()
        centred = signal - self.share * signal.sum()
        # Scaled so that a formula's squared sum over its variance is its chi-square.
        self.signal = centred * np.sqrt(len(rows) / ((centred**2 / self.share).sum() or 1))

    def best_type(self) -> FormulaType | None:
        """Return the type of the formula that best stands in for the findings, if one does."""
        design = np.column_stack([np.ones(len(self.share)), *self.findings])
        sums = self.signal @ design
        together = sums @ np.linalg.pinv((design.T * self.share) @ design) @ sums
        alone = self._of_rows(self.findings).max()
        least = max(_SHARE_OF_SUM * together, _TIMES_THE_BEST * alone, alone + _LEAST_GAIN)
        fits = {"m_of_n": self._checklist(), "or_of_ands": max(map(self._or_of_ands, (1, -1)))}
        type = max(fits, key=fits.__getitem__)
        return type if fits[type] >= least else None

    def _chi_square(self, signal: Floats, share: Floats) -> Floats:
        return signal**2 / np.maximum(share * (1 - share), 1e-9)

    def _of_rows(self, truths: Mask) -> Floats:
        return self._chi_square(truths @ self.signal, truths @ self.share)

    def _or_of_ands(self, sign: int) -> float:
        """Return the chi-square of a greedy OR of the findings' ANDs that have this sign."""
        terms: list[tuple[Mask, int]] = []
        for formula, parts, truth in zip(self.formulas, self.parts, self.findings, strict=True):
            if formula.order > 1 and not formula.operator.dual:
                continue
            if sign * (truth @ self.signal) < 0:  # De Morgan turns the complement into the dual
                parts, truth = ~parts, ~truth
            is_and = np.array_equal(parts.all(axis=0), truth)
            terms += [(truth, len(parts))] if is_and else [(part, 1) for part in parts]
        covered, best, sizes = np.zeros(len(self.share), bool), 0.0, list[int]()
        while terms:
            fits = self._of_rows(np.array([covered | rows for rows, _ in terms]))
            rows, size = terms.pop(int(fits.argmax()))
            if fits.max() > best + _PRICE * size:
                covered, best, sizes = covered | rows, float(fits.max()), [*sizes, size]
        return best if len(sizes) > 1 and max(sizes) > 1 else 0.0

    def _checklist(self) -> float:
        """Return the chi-square of the best checklist found by dropping and negating conditions.

        It starts from each condition's riskier side, and again from its rarer side, which suits
        "exactly m".
        """
        best = 0.0
        for flips in (self.conditions @ self.signal < 0, self.conditions @ self.share > 0.5):
            items = self.conditions ^ flips[:, None]
            while len(items) > 2:
                fits, are_plain = self._best_windows(items)
                n, fit = len(items), fits[0]
                gains = fits[1:] + np.repeat([_PRICE, -1e-6], n) - fit
                if gains[move := int(gains.argmax())] <= 0:
                    best = max(best, 0.0 if are_plain[0] else fit)
                    break
                if move < n:
                    items = np.delete(items, move, axis=0)
                else:
                    items[move - n] ^= True
        return float(best)

    def _best_windows(self, items: Mask) -> tuple[Floats, Mask]:
        """Return the best chi-square of "at least m" and "exactly m", and if it is an OR or AND.

        That is of all the items; then of all but each; then of all with each negated.
        """
        n, met = len(items), items.sum(axis=0)
        # By amount, item and how many are met: the rows where the item holds, and the others.
        by_count = np.zeros((len(met), 2, n + 1))
        by_count[np.arange(len(met)), :, met] = np.column_stack([self.signal, self.share])
        holds = (items @ by_count.reshape(len(met), -1)).reshape(n, 2, n + 1).swapaxes(0, 1)
        every = holds[:, :1] + (~items[0] @ by_count.reshape(len(met), -1)).reshape(2, 1, n + 1)
        one_less, fails = np.roll(holds, -1, axis=2), every - holds
        levels = np.hstack([every, one_less + fails, one_less + np.roll(fails, 1, axis=2)])
        windows = np.dstack([levels.cumsum(axis=2)[..., :-1], levels[..., 1:-1]])
        fits, sizes = self._chi_square(*windows), np.repeat([n, n - 1, n], [1, n, n])
        fits[sizes < n, n - 1] = fits[sizes < n, -1] = 0  # nobody meets all n of n - 1
        return fits.max(axis=1), (fits.argmax(axis=1) == 0) | (fits.argmax(axis=1) == sizes - 1)
