"""The plan for XORs that are too long to prove: screen, meet in the middle, and decode.

These methods find nothing unless a parity is there, so they look first and longest where one could
hide, and stop once they would have found one that beats the leaders.
"""

import math

from corrviz.search import costs, parity_decoding, parity_screen, policy
from corrviz.search.parity_decoding import DecodingShard, MeetingShard
from corrviz.search.run import SearchRun
from corrviz.search.sampling import Sample, independent_conditions

_LONGEST_SCREENED = 6  # decoding reaches longer ones more cheaply
# The pools of conditions that are tried in turn, by the most that two members may correlate: one
# from each column or so; then also the others of three even categories, and thresholds far apart;
# then all. Each has its share of the budget, and a smaller one in a frugal search.
_POOLS = (0.25, 1, 1), (0.55, 1 / 2, 1 / 12), (None, 1 / 2, 1 / 36)
_ATTEMPTS = 8  # times what a success takes on average, so that a miss has a chance of e**-8
_MOST_NOISE = 0.25  # share of rows flipped, up to which meeting and decoding keep trying


def look_for_parities(run: SearchRun, reach: int) -> None:
    """Look for XORs longer than `reach`, the order that enumeration will come to."""
    if not run.ceiling or run.left * policy.RANDOMISED_SHARE < costs.STEP:
        return
    if run.is_lean and run.task.phi and not run.task.lean_from:
        return  # XORs suit covariance, by which a last look follows this one
    sample, left = run.sample, min(run.left, policy.HEURISTIC_LIMIT / policy.RANDOMISED_SHARE)
    looked_at = 0
    for most, share, frugal_share in _POOLS:
        pool = independent_conditions(sample, most) if most else sample.conditions
        if len(pool) > looked_at:
            budget = min(left, run.left) * (frugal_share if run.task.frugal else share)
            unlike, screened = sample.of(pool), reach
            if run.is_lean:
                with run.within(budget * policy.SCREEN_SHARE * (not looked_at)):
                    screened = _screen_up_to(run, unlike, reach, policy.LEAN_SCREENED)
                budget = min(budget, run.proof_limit / policy.RANDOMISED_SHARE * share)
            _look_among(run, unlike, screened, budget)
            looked_at = len(pool)


def _look_among(run: SearchRun, sample: Sample, reach: int, budget: float) -> None:
    n = len(sample.conditions)
    longest = min(run.leaders.max_order, n)
    with run.within(budget * policy.SCREEN_SHARE):
        reach = _screen_up_to(run, sample, reach, _LONGEST_SCREENED)
    if reach < min(2 * parity_decoding.half_order(n), longest) and n >= 8:
        stage = "Looking for short XORs by meeting in the middle"
        _repeat(run, MeetingShard, sample, stage, budget * policy.RANDOMISED_SHARE)
    if n <= parity_decoding.MOST_DECODED and longest > max(reach, 4):
        stage = "Looking for long XORs by decoding"
        _repeat(run, DecodingShard, sample, stage, budget * policy.RANDOMISED_SHARE)


def _screen_up_to(run: SearchRun, sample: Sample, reach: int, longest: int) -> int:
    """Screen the orders after `reach` while that can be afforded; return the last one."""
    longest = min(longest, run.leaders.max_order, len(sample.conditions))
    while reach < longest and _screen(run, sample, reach + 1):
        reach += 1
    return reach


def _screen(run: SearchRun, sample: Sample, order: int) -> bool:
    """Screen one order if that can be afforded, and tell whether it was."""
    n, smallest = len(sample.conditions), parity_screen.SIZES[0]
    # The weakest effect sought beats the leaders, and the best of so many formulas by chance.
    by_chance = run.chance * math.sqrt(2 * math.log(math.comb(n, order)))
    n_words = parity_screen.enough_words(max(run.leaders.threshold[order], by_chance) / run.ceiling)
    spare = run.left * policy.LARGER_SCREEN_SHARE
    if run.is_lean:
        spare = min(spare, run.proof_limit)
    while n_words > smallest and parity_screen.screen_cost(n, order, n_words) > spare:
        n_words //= 2
    cost = parity_screen.screen_cost(n, order, n_words)
    if cost > run.left:
        return False
    screens, n_shards = parity_screen.make_screens(sample, n_words), policy.shard_count(cost)
    shards = [
        parity_screen.ScreenShard(sample, screens, order, (shard, n_shards), run.ceiling)
        for shard in range(n_shards)
    ]
    return run.finish(shards, f"Screening XORs of order {order} on a sample of rows")


def _repeat(
    run: SearchRun,
    method: type[MeetingShard] | type[DecodingShard],
    sample: Sample,
    stage: str,
    allowance: float,
) -> None:
    """Run a randomised method until a parity that beats the leaders would have turned up."""
    best = run.leaders.threshold[run.leaders.max_order] / run.ceiling
    noise = min(max((1 - best) / 2, 0), _MOST_NOISE)
    enough = method.expected_cost(len(sample.conditions), noise) * _ATTEMPTS
    if allowance >= costs.STEP:
        allowance = min(allowance, enough)
        # Each method, pool and shard has a stream of its own, whatever was spent before it.
        stream = run.seed, method is DecodingShard, len(sample.conditions)
        seeds = [(*stream, shard) for shard in range(policy.shard_count(allowance))]
        run.finish([method(sample, seed) for seed in seeds], stage, allowance)
