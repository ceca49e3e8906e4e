"""Families of codes: from the codes' own levels, as in ``E11*``, or from a hierarchy."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from corrviz.cells.items import Items
from corrviz.cells.text import spell, tidy
from corrviz.encoding.screening import NEARLY_ALL
from corrviz.errors import CorrvizError

Groups = tuple[tuple[str, tuple[str, ...]], ...]  # each group's name, with its members

_DOTTED = re.compile(r"[A-Za-z]{0,3}\d+[A-Z]?(\.[0-9A-Za-z]+)*")
_DIAGNOSIS = re.compile(r"[A-Z]\d[0-9A-Z]\.\w+")  # in which each further character is a level
_DECIMAL = re.compile(r"(\d{1,2}|\d{4,})(\.\d+)?")  # the codes of ICD-9 have three digits first
_COUNTING = re.compile(r"[vV]?\d(\.\d+)*|\d\d(\.\d+)*")  # a level that may gain a digit
_DRUG = re.compile(r"[A-V]\d\d[A-Z]{2}\d\d")  # an ATC code, such as A10BA02
_DRUG_LEVELS = (1, 3, 4, 5)  # characters
_LEVEL_MARK = re.compile(r"/| > ")
_FEWEST_CODES = 8


def has_levels(codes: Sequence[str]) -> bool:
    """Return whether these are codes such as ``E11.9`` or ``A10BA02``, or paths."""
    if len(codes) < _FEWEST_CODES or any(code.endswith("*") for code in codes):
        return False
    return _are_paths(codes) or _are_dotted(codes) or _nearly_all(_DRUG, codes)


def _are_paths(codes: Sequence[str]) -> bool:
    """Tell ``shoes/boots`` from ``120/80``, and from ``Hispanic/Latino``, which starts alone."""
    worded = (code for code in codes if any(map(str.isalpha, code)))
    tops = Counter(code[: at.start()] for code in worded if (at := _LEVEL_MARK.search(code)))
    return 2 * sum(n for n in tops.values() if n > 1) > len(codes)


def _nearly_all(shape: re.Pattern[str], codes: Sequence[str]) -> bool:
    return sum(bool(shape.fullmatch(code)) for code in codes) >= NEARLY_ALL * len(codes)


def _are_dotted(codes: Sequence[str]) -> bool:
    if 4 * sum("." in code for code in codes) < len(codes):
        return False
    n_decimals = sum(bool(_DECIMAL.fullmatch(code)) for code in codes)
    return 4 * n_decimals < len(codes) and _nearly_all(_DOTTED, codes)


def prefix_families(tags: Items) -> list[str]:
    """Return a name such as ``E11*`` for each level that has several of the tags, but not all.

    The name is just a prefix, so it keeps its mark where ``E1*`` would take in ``E11.9``, or
    version ``1*`` a later ``10.2``.
    """
    marks = re.compile(r"\.") if _are_dotted(tags.names) else _LEVEL_MARK
    levels: dict[str, str] = {}  # each with the mark that follows it
    for code in tags.names:
        levels |= {code[: at.start()]: at[0] for at in marks.finditer(code) if at.start()}
        if _DIAGNOSIS.fullmatch(code):
            levels |= {code[:end]: "" for end in range(5, len(code))}
        elif _DRUG.fullmatch(code):
            levels |= {code[:end]: "" for end in _DRUG_LEVELS}
    families: dict[tuple[str, ...], str] = {}
    # Of names for the same codes the shortest wins, but a drug's bare letter would say too much.
    for level in sorted(levels, key=lambda it: (len(it + levels[it]) == 1, len(it), it)):
        marked = level + levels[level]
        members, below = tags.starting(level), tags.starting(marked)
        is_plain = len(members) == len(below) + sum(len(it) == len(level) for it in members)
        is_plain &= not (levels[level] == "." and _COUNTING.fullmatch(level))
        members = members if is_plain else below
        if 1 < len(members) < len(tags.names):
            families.setdefault(tuple(members), f"{level if is_plain else marked}*")
    return sorted(families.values())


def groups_of(column: str, hierarchy: Any, seen: Iterable[str]) -> Groups:
    """Return the groups of a mapping from each item to its group or groups, which may be items.

    >>> groups_of("x", {"pear": "fruit", "fruit": "food", "egg": ["food"]}, ["pear"])
    (('food', ('egg', 'fruit', 'pear')), ('fruit', ('pear',)))
    """
    parents = {_name(item): list(map(_name, _several(above))) for item, above in hierarchy.items()}
    members: dict[str, set[str]] = {}
    for item in parents:
        waiting = list(parents[item])
        while waiting:
            if (group := waiting.pop()) and item not in members.setdefault(group, set()):
                members[group].add(item)
                waiting += parents.get(group, ())
    known = set(seen)
    if known.isdisjoint(parents):
        raise CorrvizError(
            f"The hierarchy of {column!r} has none of its items, such as "
            f"{min(known, default='')!r}. Give each item with its group."
        )
    return tuple((group, tuple(sorted(members[group]))) for group in sorted(members))


def _name(value: Any) -> str:
    return "" if value is None or value != value else tidy(spell(value))


def _several(value: Any) -> Iterable[Any]:
    return (
        value if isinstance(value, Iterable) and not isinstance(value, str | Mapping) else [value]
    )
