"""Sizes past which corrviz refuses at once, rather than run out of memory later."""

MAX_FILE_BYTES = 4 * 2**30  # on disk, and again after decompression
MAX_COLUMNS = 20_000
MAX_CONDITIONS = 100_000
MAX_TOP = 100_000
MAX_CLASSES = 100  # searched one against the rest
