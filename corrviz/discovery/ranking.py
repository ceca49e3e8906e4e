"""The selections ``"all"`` and ``"distinct"``: one search, and its top formulas."""

import math
import time
from dataclasses import replace

from corrviz.discovery.class_search import AdjustP, ClassSearch, Listing, Pick
from corrviz.search.task import Step
from corrviz.selection.candidate import Candidate

_GRACE_SECONDS = 0.2  # after Stop, for making findings of the best formulas so far


def select(search: ClassSearch, listing: Listing, adjust_p: AdjustP) -> Listing:
    """List the top scores, whatever their p-values."""
    if listing.outcomes:
        return listing
    question = search.question
    outcome, scale = search.run(question.signal(search.options.score), 1.0, listing)
    test = question.test()
    steps = tuple(_scaled(step, scale) for step in outcome.steps)
    picks: list[Pick] = []
    deadline = math.inf
    for rank, subset in enumerate(outcome.subsets):
        if search.monitor.tick(f"Testing finding {rank + 1:,} of {len(outcome.subsets):,}"):
            deadline = min(deadline, time.monotonic() + _GRACE_SECONDS)
        if time.monotonic() > deadline:
            return Listing(tuple(picks), (outcome,), is_open=True, steps=steps)
        candidate = Candidate.of(subset, search.encoded)
        if pick := search.pick(candidate, test.log_p(candidate.truth)):
            picks.append(replace(pick, proven=rank < outcome.proven))
    return Listing(tuple(picks), (outcome,), steps=steps)


def _scaled(step: Step, scale: float) -> Step:
    return step._replace(
        bound=step.bound * scale,
        running_count=step.running_count * scale,
        children=(step.children[0] * scale, step.children[1] * scale),
    )
