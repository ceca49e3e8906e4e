"""How many checklists, and how many ORs of ANDs, one set of conditions makes."""

from functools import cache
from math import comb


def count_checklists(order: int, negation: bool, repeats: int = 0) -> int:
    """Count the ways to say at least, at most or exactly m of `order` conditions.

    With negation, "at most m" is "at least n - m" of the opposite conditions, so each choice of
    signs gives n formulas "at least m" and n - 1 "exactly m". The first come in complementary
    pairs, which count once; the second are each reached from two opposite choices of signs.

    >>> count_checklists(3, True), count_checklists(3, False)
    (20, 8)
    """
    if repeats:
        return 0
    return 2 ** (order - 1) * (2 * order - 1) if negation else 3 * order - 1


def count_groupings(order: int, negation: bool, repeats: int = 0) -> int:
    """Count the sets of ANDs that use all of `order` conditions, with `repeats` further mentions.

    >>> count_groupings(3, False), count_groupings(3, True), count_groupings(3, False, repeats=1)
    (5, 40, 12)
    """
    mentions = order + repeats
    return sum(  # inclusion and exclusion over the conditions left unused
        (-1) ** unused * comb(order, unused) * _sets_of_ands(order - unused, negation, mentions)
        for unused in range(order + 1)
    )


@cache
def _sets_of_ands(n: int, negation: bool, mentions: int) -> int:
    """Count the sets of different ANDs over `n` conditions whose sizes add up to `mentions`.

    This is a coefficient of the product over sizes s of ``(1 + x**s) ** (ANDs of size s)``.
    """
    ways = [1] + [0] * mentions
    for size in range(1, min(n, mentions) + 1):
        n_ands = comb(n, size) * (2**size if negation else 1)
        choices = [comb(n_ands, taken) for taken in range(mentions // size + 1)]
        ways = [
            sum(choices[taken] * ways[total - taken * size] for taken in range(total // size + 1))
            for total in range(mentions + 1)
        ]
    return ways[mentions]
