"""Files with a basket on each line: as many cells as it has items, and no header."""

from collections import Counter, defaultdict

from corrviz.files.headers import Row

_HEADER_ROWS = 5  # in which a header below a title is looked for


def are_baskets(rows: list[Row]) -> bool:
    """Return whether a file's first rows are baskets, whose items belong to no column.

    >>> are_baskets([Row(1, line.split()) for line in ("a b", "b", "c a b", "b c", "a")])
    True
    """
    rows = [row for row in rows if row.filled]
    sizes = Counter(len(row.filled) for row in rows)
    if len(sizes) < 3 or max(sizes.values()) > 0.7 * len(rows):
        return False
    is_packed = all(row.cells[: len(row.filled)] == row.filled for row in rows)
    n_repeating = sum(len(set(row.filled)) < len(row.filled) for row in rows)
    if not is_packed or n_repeating > 0.1 * len(rows):
        return False
    places = defaultdict(list)
    for row in rows:
        for at, cell in enumerate(row.filled):
            places[cell].append(at)
    for row in rows[:_HEADER_ROWS]:
        if len(row.filled) == max(sizes) and all(len(places[cell]) == 1 for cell in row.filled):
            return False  # the names of columns
    recurring = [where for where in places.values() if len(where) > 1]
    n_moving = sum(len(where) for where in recurring if len(set(where)) > 1)
    starts_with_id = all(len(places[row.cells[0]]) == 1 for row in rows)
    return n_moving > sum(map(len, recurring)) / 2 and not starts_with_id
