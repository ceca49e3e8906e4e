"""Growing whole ANDs for the rows that an OR of ANDs does not cover yet."""

from itertools import chain

import numpy as np

from corrviz.bits import Floats, Ints
from corrviz.search import costs
from corrviz.search.layout import RowLayout
from corrviz.search.leaderboard import PHI, VALUE
from corrviz.search.rules.kernels import END_OF_TERM, Best, Choices, Jobs, extend_terms
from corrviz.search.rules.rule import Literals, Terms, or_of_ands
from corrviz.search.rules.scans import Scan
from corrviz.search.rules.scorer import RuleScorer
from corrviz.search.vectors import aligned

_BEAM_WIDTH = 10  # half the usual, since a beam is grown for every term
_GROUPS = 16  # literals compete in this many groups, so each AND in the beam has so many children
_LONGEST_TERM = 10  # conditions: a longer AND of even ones holds on under a thousandth of the rows
_PATIENCE = 5  # conditions tried before giving up on a term that never gains
_LENGTH_PENALTY = 0.93  # times a term's gain for each condition, as longer ones fit noise better


def call_extend_terms(layout: RowLayout, jobs: Jobs, choices: Choices, best: Best) -> None:
    """Run the kernel for ORs of ANDs, as `Scan.call` does."""
    extend_terms(layout, jobs, choices, aligned(2, len(layout.valid)), best)


def gap_after(finished: Terms, last: Literals) -> Literals:
    """Return the literals of a job that adds to the term `last`."""
    return (*chain.from_iterable((*term, END_OF_TERM) for term in finished), *last)


def grow_terms(
    scorer: RuleScorer, terms: Terms, is_negative: int, strictness: int, longest: int
) -> list[Literals]:
    """Return the best new ANDs of each length that a beam finds, the most useful first.

    An AND gains the weight of the wanted sign that it newly covers, and loses `strictness` times
    the weight of the other sign. A strict search prefers a pure AND to a broad one. That is what an
    OR needs, since later ANDs can add rows but never take any away.
    """
    run, layout = scorer.run, _uncovered(scorer, terms, is_negative, strictness)
    groups = np.arange(2 * scorer.n_conditions) // 2 % _GROUPS
    choices = scorer.choices(groups)._replace(min_support=0.0)
    scan = Scan(call_extend_terms, layout, choices, _GROUPS)
    beam: list[Literals] = [()]
    found: list[tuple[float, Literals]] = []
    strongest = 0.0
    for length in range(1, min(longest, _LONGEST_TERM) + 1):
        best = scan.at_once(run, [(term, 0) for term in beam])
        run.spend(costs.NUMPY_CALLS)
        # A value is the weight inside less the weight outside, so this is twice the weight inside.
        gains = best.keys[:, :, VALUE, 0] + layout.weight.total
        useful = _children(beam, np.where(gains > 0, gains, -1), best.literals[:, :, VALUE, 0], 2)
        found += [(-gain * _LENGTH_PENALTY**length, term) for term, gain in useful.items()]
        # Gain is no guide while an AND is still too broad, so correlation steers the beam.
        sharp = _children(beam, best.keys[:, :, PHI, 0], best.literals[:, :, PHI, 0], _BEAM_WIDTH)
        beam, correlation = list(sharp | useful), max(sharp.values(), default=0.0)
        is_gaining = len(min(found)[1]) == length if found else length < _PATIENCE
        if not (beam and run.left and (is_gaining or correlation > strongest)):
            break
        strongest = max(strongest, correlation)
    return [term for _, term in sorted(found)]


def _uncovered(scorer: RuleScorer, terms: Terms, is_negative: int, strictness: int) -> RowLayout:
    """Return the layout of the rows that no term covers, with the wanted weights positive."""
    layout = scorer.layout
    valid = layout.valid & ~scorer.rows(or_of_ands(terms)) if terms else layout.valid
    counts = np.unpackbits(valid.view(np.uint8)).reshape(-1, 64).sum(axis=1, dtype=np.int64)
    weights = -layout.weight.words if is_negative else layout.weight.words
    weights = np.where(weights < 0, strictness * weights, weights)
    # With a total of at most 0, every AND that gains has a positive value.
    weight = layout.weight._replace(words=weights, total=min(float(counts @ weights), 0.0))
    support = layout.sample_weight._replace(total=float(counts @ layout.sample_weight.words))
    return layout._replace(valid=valid, weight=weight, sample_weight=support)


def _children(
    beam: list[Literals], keys: Floats, literals: Ints, most: int
) -> dict[Literals, float]:
    """Return the best few different extensions of a beam, from a scan's (jobs, groups) results."""
    children: dict[Literals, float] = {}
    for place in np.argsort(-keys, axis=None, kind="stable").tolist():
        parent, literal = beam[place // keys.shape[1]], literals.item(place)
        if len(children) == most or keys.item(place) < 0:
            break
        if literal not in parent and literal ^ 1 not in parent:
            children.setdefault(tuple(sorted((*parent, literal))), keys.item(place))
    return children
