"""Sizes past which corrviz refuses at once, rather than run out of memory later."""

MAX_FILE_BYTES = 4 * 2**30  # on disk, and again after decompression
MAX_COLUMNS = 200_000
MAX_CONDITIONS = 1_000_000
MAX_BITS_BYTES = 8 * 2**30  # of the conditions that take a bit for every row
MAX_DEPTH = 32  # of formulas within formulas
MAX_TOP = 100_000
MAX_CLASSES = 100  # searched one against the rest
MAX_COLLECTED_ROWS = 1_000_000  # of a lazy table that is fetched whole, and not sampled
MAX_COLLECTED_CELLS = 50_000_000
