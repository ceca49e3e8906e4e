"""ORs of ANDs: cover the rows term by term, pool the terms, and then drop, swap and add.

The complement of an OR of ANDs is not one, so each sign of the value has a search of its own.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations, product, zip_longest
from math import comb, factorial, inf, prod

import numpy as np

from corrviz.bits import Floats, Ints
from corrviz.search import costs, policy
from corrviz.search.leaderboard import PHI
from corrviz.search.rules.covering import call_extend_terms, gap_after, grow_terms
from corrviz.search.rules.kernels import END_OF_TERM, Best, Choices
from corrviz.search.rules.prover import GROUPS, RuleProver
from corrviz.search.rules.rule import Literals, Rule, Terms, or_of_ands, without
from corrviz.search.rules.scans import Job, Scan
from corrviz.search.rules.scorer import RuleScorer
from corrviz.search.shard import LONGEST_GROWN

_STRICTNESS = (4, 1, 32)  # of the coverings, most useful first
_POOL_SIZE = 400  # terms, each of which every later scan has to try
_SEEDS = 12  # flat formulas that the local search starts from


class RuleSetProver(RuleProver):
    """The search for ORs of ANDs."""

    type, plural = "or_of_ands", "ORs of ANDs"
    usual_limit, slack = LONGEST_GROWN, 6

    def __init__(self, scorer: RuleScorer, share: float) -> None:
        super().__init__(scorer, share)
        self._signs = [x for x in (0, 1) if scorer.task.sign != (1 if x else -1)]
        self._pool: dict[Literals, Ints] = {}  # each term's rows; the last was used most lately
        self._done: set[tuple[Terms, Literals]] = set()
        self._regrown: set[tuple[Terms, int]] = set()
        # The last row of bits is true everywhere: adding it to a term changes nothing, and adding
        # its negation removes the term. So the same scan scores every drop.
        self.literals = self.literals._replace(
            bits=np.vstack([self.layout.bits, self.layout.valid]),
            groups=np.append(self.literals.groups, [GROUPS, GROUPS + 1]),
        )

    @property
    def allowance(self) -> float:
        is_endless = self.run.left == inf and self.run.task.max_order is None
        return policy.WITHOUT_BUDGET if is_endless else super().allowance

    def longest_of(self, n_conditions: int) -> int:
        # A condition may be in several terms. No term may cover another, so the longest formula
        # has every term of one size (the LYM inequality). Past 20 conditions nothing gets near it.
        n, signs = min(n_conditions, 20), 1 + self.run.task.negation
        return max(size * comb(n, size) * signs**size for size in range(n + 1)) if n > 1 else 1

    def search_locally(self) -> None:
        super().search_locally()
        for rule, is_negative in self.archive.strongest():
            self.scorer.offer(self._with_fewer_nots(rule, is_negative))

    def start(self, seeds: list[Rule]) -> None:
        for seed in seeds[:_SEEDS]:
            if seed.type == "and":
                self._add_seed((seed.literals,))
            elif seed.type == "or":
                self._add_seed(tuple((literal,) for literal in seed.literals))
        for strictness in _STRICTNESS:
            # The signs take turns, so that they share a small budget.
            for _ in zip_longest(*(self._cover(sign, strictness) for sign in self._signs)):
                pass
            self.descend()

    def restart(self) -> None:
        """Pool new terms for the strongest formulas: one more, and one in place of each."""
        self._done.clear()
        for rule, is_negative in self.archive.strongest():
            terms = rule.terms
            for kept in (terms, *(without(terms, place) for place in range(len(terms)))):
                if self.run.left and (kept, is_negative) not in self._regrown:
                    self._regrown.add((kept, is_negative))
                    for strictness in _STRICTNESS[:2]:
                        self._grow(kept, is_negative, strictness)

    def improve(self, rules: list[Rule]) -> None:
        gaps: list[tuple[Terms, Literals]] = []
        for terms in (rule.terms for rule in rules):
            gaps.append((terms, ()))
            for place, term in enumerate(terms):
                others = without(terms, place)
                gaps += [(others, ()), (others, term)]
                gaps += [(others, without(term, at)) for at in range(len(term))]
            self._remember(terms)
        self.run.spend(costs.CALL * len(gaps))
        gaps = [gap for gap in dict.fromkeys(gaps) if gap not in self._done]
        self._done.update(gaps)
        added: list[Literals | None] = [*zip(range(2 * self.scorer.n_conditions)), (), None]
        self._fill(gaps, self.literals, added, [1] * GROUPS + [0, -1])
        if pooled := [term for term in self._pool if len(term) > 1]:
            lengths = sorted({len(term) for term in pooled})
            groups = np.array([(lengths.index(len(term)), -1) for term in pooled], np.int64).ravel()
            choices = self.literals._replace(
                bits=np.array([self._pool[x] for x in pooled]), groups=groups
            )
            added = [x for term in pooled for x in (term, None)]
            self._fill([gap for gap in gaps if not gap[1]], choices, added, lengths)

    def scan(self, order: int, choices: Choices) -> Scan:
        return Scan(call_extend_terms, self.layout, choices, int(choices.groups.max()) + 1)

    def wanted(self, keys: Floats, order: int) -> Floats:
        if self.run.task.sign:
            keys[..., int(self.run.task.sign > 0)] = -1
        return keys

    def count_jobs(self, order: int) -> tuple[float, float]:
        n, signs = self.scorer.n_conditions, 1 + self.run.task.negation
        jobs = tries = 0.0
        for *finished, last in _shapes(order, n):
            ways = prod(comb(n, size) * signs**size for size in finished) * signs ** (last - 1)
            ways /= prod(map(factorial, Counter([*finished, last]).values()))
            jobs, tries = jobs + ways * comb(n, last - 1), tries + ways * comb(n, last)
        return jobs, tries

    def every_job(self, order: int) -> Iterator[Job]:
        for *finished, last in _shapes(order, self.scorer.n_conditions):
            for terms in self._every_choice((), finished):
                start = gap_after(terms, ())
                # Terms of one length are listed in order, so each formula is reached about once.
                least = terms[-1][:-1] if finished[-1:] == [last] else ()
                for prefix in self._every_term(last - 1):
                    if prefix >= least:
                        yield (*start, *prefix), prefix[-1] // 2 + 1 if prefix else 0

    def completed(self, job: Job, slot: int, order: int) -> Rule | None:
        terms: list[list[int]] = [[]]
        for literal in (*job[0], slot):
            if literal == END_OF_TERM:
                terms.append([])
            else:
                terms[-1].append(literal)
        rule = or_of_ands(terms)
        return rule if len(rule.literals) == order else None

    def _with_fewer_nots(self, rule: Rule, is_negative: int) -> Rule:
        """Replace each negated literal by a plain one, where that selects the very same rows."""
        run, scorer, terms = self.run, self.scorer, list(rule.terms)
        rows, plain = scorer.rows(rule), np.tile([0, -1], scorer.n_conditions)
        scan = self.scan(0, scorer.choices(plain))
        for place, original in enumerate(rule.terms):
            for negated in (literal for literal in original if literal & 1 and not run.stopped):
                others = without(tuple(terms), place)
                rest = tuple(literal for literal in terms[place] if literal != negated)
                best = scan.at_once(run, [(gap_after(others, rest), 0)])
                term = (*rest, best.literals.item(0, 0, PHI, is_negative))
                if np.array_equal(scorer.rows(or_of_ands((*others, term))), rows):
                    terms[place] = term
        return or_of_ands(terms)

    def _every_term(self, size: int) -> Iterator[Literals]:
        signs = range(1 + self.run.task.negation)
        options = [[2 * at + sign for sign in signs] for at in range(self.scorer.n_conditions)]
        return (term for members in combinations(options, size) for term in product(*members))

    def _every_choice(self, chosen: Terms, sizes: list[int]) -> Iterator[Terms]:
        """Yield every way to follow some terms by terms of these sizes, none covered by another."""
        if not sizes:
            yield chosen
            return
        for term in self._every_term(sizes[0]):
            is_in_order = not chosen or (len(chosen[-1]), chosen[-1]) < (len(term), term)
            if is_in_order and not any(map(set(term).issuperset, chosen)):
                yield from self._every_choice((*chosen, term), sizes[1:])

    def _cover(self, is_negative: int, strictness: int) -> Iterator[None]:
        """Add the best new term again and again, pausing after each."""
        terms: Terms = ()
        most, misses = -inf, 0
        while self.run.left and misses < 3 and (new := self._grow(terms, is_negative, strictness)):
            terms = or_of_ands((*terms, new)).terms
            evidence = self._add_seed(terms)
            most, misses = max(most, evidence), 0 if evidence > most else misses + 1
            yield

    def _grow(self, terms: Terms, is_negative: int, strictness: int) -> Literals | None:
        """Pool the good terms for what these leave uncovered, and return the best that fits."""
        room = self.archive.longest - sum(map(len, terms))
        found = grow_terms(self.scorer, terms, is_negative, strictness, room)
        self._remember(tuple(reversed(found)))
        return found[0] if found else None

    def _add_seed(self, terms: Terms) -> float:
        """Put a formula in the archive, and return its evidence."""
        rule = or_of_ands(terms)
        if not 0 < len(rule.literals) <= self.archive.longest:
            return -inf
        self._remember(terms)
        keys = self.scorer.score(rule)[1]
        for objective, key in enumerate(keys):
            if int(key < 0) in self._signs:
                self.archive.add(rule, len(terms), objective, int(key < 0), abs(key))
        return self.archive.evidence_of(abs(keys[PHI]), len(rule.literals))

    def _remember(self, terms: Terms) -> None:
        for term in terms:
            if term not in self._pool:
                self._pool[term] = self.scorer.rows(Rule("and", term))
                self.run.spend(5 * costs.CALL + 4 * len(term) * len(self.layout.valid))
            self._pool[term] = self._pool.pop(term)
        while len(self._pool) > _POOL_SIZE:
            del self._pool[next(iter(self._pool))]

    def _fill(
        self,
        gaps: list[tuple[Terms, Literals]],
        choices: Choices,
        added: list[Literals | None],
        lengths: list[int],
    ) -> None:
        """Scan gaps, each some finished terms and an open one.

        `added` is what each choice adds to the open term, or None if it removes the term.
        `lengths` is how many conditions each group adds, or -1 likewise.
        """
        waiting, growth = iter(gaps), np.array(lengths)
        scan = Scan(call_extend_terms, self.layout, choices, len(lengths))
        for jobs, best in scan.each(self.run, ((gap_after(*gap), 0) for gap in gaps)):
            self._admit([next(waiting) for _ in jobs], best, added, growth)

    def _admit(
        self,
        gaps: list[tuple[Terms, Literals]],
        best: Best,
        added: list[Literals | None],
        growth: Ints,
    ) -> None:
        def build(job: int, slot: int, objective: int, is_negative: int) -> tuple[Rule, int] | None:
            (finished, last), new = (
                gaps[job],
                added[best.literals.item(job, slot, objective, is_negative)],
            )
            if new is not None:
                term = {*last, *new}
                if not term or any(literal ^ 1 in term for literal in new):
                    return None
                finished = (*finished, tuple(term))
            rule = or_of_ands(finished)
            return (rule, len(rule.groups)) if finished else None

        sizes = np.array([(sum(map(len, done)), len(done), len(last)) for done, last in gaps])
        done, n_terms, last = sizes.T[:, :, None]
        orders = np.where(growth < 0, done, done + last + growth)
        self.archive.admit(self.wanted(best.keys, 0), orders, n_terms + (growth >= 0), build)


def _shapes(order: int, longest: int) -> Iterator[tuple[int, ...]]:
    """Yield each way to cut an order into the sizes of terms, in rising order."""
    if not order:
        yield ()
    for size in range(1, min(order, longest) + 1):
        yield from ((*start, size) for start in _shapes(order - size, size))
