"""The cost model: what each piece of work is charged, and how the planner shares out a budget.

Work is counted in *operations*, never in seconds, so that one input gives one answer on any
machine. An operation is about the cost of combining and counting one 64-row word.
"""

# Charges, measured against the clock.
FORMULA = 24  # scoring any formula, besides its words
RESCORE = 200  # scoring a proposal exactly, besides its words
RANKING = 15_000  # spelling and ranking a formula in Python
MERGING = 1_500  # each entry of a long leaderboard, whenever others join it
STEP = 5_000_000  # the Python around one step of a method; less than this is not worth planning
WALSH_ROW = 300  # coding one row for the Walsh transform
WALSH_PHI_FACTOR = 10  # under phi the transform cannot skip whole vectors
XOR_BOUND_CELL = 60  # listing the merges of one row and condition
SECOND_SCREEN = 200  # one formula that passed the first screen
SCREEN_SURVIVORS = 1  # that charge, averaged over all formulas screened
SAMPLED_CELL = 5  # copying one bit into a sample
CALL = 10_000  # calling a kernel from Python
LISTED_CELL = 20  # reading or placing one cell of a list of rows
UPDATED_CELL = 8  # updating or scanning one candidate of a greedy OR
SPARSE_WORD = 5  # one word of a rare condition

# A shard's turn: short at first, while the threshold still rises fast, and never over 0.1 s.
FIRST_TURN = 25_000_000
LONGEST_TURN = 400_000_000

# Plans. A name that ends in _PARTS divides what is left of the budget.
BEAM_WIDTH = 20
BEAM_STEPS = 10  # that a beam is expected to take
AND_BEAM_PARTS = 8  # so that the four beams of ANDs and ORs fit in half
XOR_BEAM_PARTS = 3
LEAP_PARTS = 8  # for a depth-first pass that skips orders, if nothing were pruned
WARM_START_PARTS = 50  # for the short XORs that raise the threshold; also of a full proof's cost
XOR_BOUND_PARTS = 4
XOR_BOUND_GAIN = 3  # the bound must be this many times cheaper than the sure methods
UNCLUSTERED_PARTS = 20  # of the bound's allowance, where it is unlikely to prune
DECODING_PARTS = 5  # for each randomised method
SCREEN_PARTS = 2  # for screening, all orders together
LARGER_SCREEN_PARTS = 16  # of that, for a screen of more rows than the fewest
CIRCLE_PARTS = 1, 2, 2  # for all those methods together, in each wider circle of conditions
FRUGAL_CIRCLE_PARTS = 1, 12, 36
FRUGAL_PARTS = 24  # for any step of a frugal search that has not earned more
PERSISTENCE = 8  # a randomised method runs for this many times what a success takes on average
TALL = 4  # times the rows of a sample, from which ANDs and ORs are screened on one
LONGEST_DETOUR = 4_000_000_000  # the most for any leap, warm start or randomised method

# Rare conditions.
WHOLE_CORE = 256  # up to so many, all are given bits, and every type can be proven
CORE_PICKS = 48  # of more: so many of the heaviest, and of the best correlated
SCOUT_SHARES = 0.03, 0.6  # of the budget for the core, if none of it is dense and if all is
SCRATCH_WORDS = 2**22  # that a step may allocate beyond what the table itself takes


def shard_count(cost: float) -> int:
    """Return how many shards to cut work of this cost into, whatever the number of workers."""
    return 1 if cost < 1e8 else 8 if cost < 1e11 else 32
