"""What each piece of work is charged.

Work is counted in *operations*, never in seconds, so that one input gives one answer on any
machine. An operation is about the cost of combining and counting one 64-row word.
``python -m benchmarks.speed costs`` sets these charges against the clock.
"""

# In kernels.
FORMULA = 24  # scoring any formula, besides its words
RESCORE = 200  # scoring a proposal exactly; and each of its words, if their rows' weights differ
WALSH_ROW = 300  # coding one row for the Walsh transform
WALSH_PHI_FACTOR = 10  # under phi the transform cannot skip whole vectors
XOR_BOUND_CELL = 60  # listing the merges of one row and condition
SAMPLED_CELL = 5  # copying one bit into a sample
LISTED_CELL = 20  # reading or placing one cell of a list of rows
UPDATED_CELL = 8  # updating or scanning one candidate of a greedy OR
SPARSE_WORD = 5  # one word of a rare condition
UNEVEN_FACTOR = 15  # how much slower a scan is that weighs each row, and not each word

# In Python.
CALL = 10_000  # calling a kernel, or handling one job or one cell of the archive
RANKING = 15_000  # spelling and ranking a formula
MERGING = 1_500  # each entry of a long leaderboard, whenever others join it
SLOT = 150  # each result of a scan
NEW_RULE = 25_000  # making a checklist or an OR of ANDs, and half again for each AND
RULE_SCORE = 150_000  # finding its rows and scoring them
NUMPY_CALLS = 500_000  # the few dozen that prepare a scan, or sort its results
STEP = 5_000_000  # planning one step of a method; less than this is not worth planning
