"""How the planner shares out a budget. A share is of what is left, unless it says otherwise."""

# A shard's turn: short at first, while the threshold still rises fast, and never over 0.1 s.
FIRST_TURN = 25_000_000
LONGEST_TURN = 400_000_000

# A heuristic proves nothing, so it gets about a second at most, however large the budget is.
HEURISTIC_LIMIT = 4_000_000_000
# Of the whole budget, for a step of a frugal search whose last step found nothing new.
FRUGAL_SHARE = 1 / 24
# Such a step of a lean search may cost so many passes over the conditions, or so many operations.
LEAN_PASSES, LEAST_LEAN_STEP = 1000, 10_000_000
LEAN_PROOF = 5  # times that in a table's first search, whose strong formula prunes well
LEAN_GROWTH = 1.01  # by which a longer formula must beat the best, to keep its beam going
LEAN_SCREENED = 4  # the order up to which it still screens XORs of unlike conditions in full

BEAM_WIDTH = 20
BEAM_STEPS = 10  # that a beam is expected to take
# For a beam of ANDs, or a pass that skips orders: so the four families of ANDs and ORs fit in half.
FAMILY_SHARE = 1 / 8
XOR_BEAM_SHARE = 1 / 3  # it runs only where XOR is the one type
WARM_START_SHARE = 1 / 50  # for the short XORs that raise the threshold; also of a proof's cost
XOR_BOUND_SHARE = 1 / 4  # it may not prune at all, and a sure method must then still fit
XOR_BOUND_GAIN = 3  # the bound must be this many times cheaper than the sure methods
UNCLUSTERED_SHARE = 1 / 20  # of the bound's allowance, where it is unlikely to prune

SCREEN_SHARE = 1 / 2  # for screening on a sample, all orders together
LARGER_SCREEN_SHARE = 1 / 16  # of that, for a screen of more rows than the fewest
RANDOMISED_SHARE = 1 / 5  # for each of the two randomised methods, beside the screen's half
TALL = 4  # times the rows of a sample, from which screening ANDs and ORs on one saves work

# For the methods that need bits, if none of their conditions is dense and if all are: ANDs and
# XORs seldom gain from rare conditions.
CORE_SHARES = 0.03, 0.6

# For the ANDs and ORs that seed checklists and ORs of ANDs. XORs double it, and so does a frugal
# task, which seldom uses it.
SEEDING_SHARE = 0.15
LOCAL_SEARCH_SHARE = 0.75  # for those two types, since their proofs reach only a few orders
# With no budget, a local search still has to end. So does the proof of ORs of ANDs with no
# `max_order`, since even four conditions make too many.
WITHOUT_BUDGET = 2e10


def shard_count(cost: float) -> int:
    """Return how many shards to cut work of this cost into, whatever the number of workers."""
    return 1 if cost < 1e8 else 8 if cost < 1e11 else 32
