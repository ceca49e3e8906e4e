"""Column names from a header of two rows, as survey tools and pivot tables write them."""

import re
from collections import Counter
from itertools import zip_longest

_QUESTION_CODE = re.compile(r"[QV]\d+[\w.#]*")


def are_levels(upper: list[str], lower: list[str]) -> bool:
    """Return whether `upper` names groups of columns, and `lower` alone does not name them all."""
    groups = _groups(upper, len(lower))
    sizes = Counter(group for group, name in zip(groups, lower, strict=False) if group and name)
    names = [name for above, name in zip_longest(upper, lower, fillvalue="") if above or name]
    return max(sizes.values(), default=0) > 1 and (len(set(names)) < len(names) or not all(names))


def join_levels(upper: list[str], lower: list[str]) -> list[str]:
    """Name the columns of a group after both rows, and any other column after the upper one.

    >>> join_levels(["id", "Pets", "", "Age"], ["", "Cat", "Dog", "Response"])
    ['id', 'Pets: Cat', 'Pets: Dog', 'Age']
    """
    pairs = [(a.strip(), b.strip()) for a, b in zip_longest(upper, lower, fillvalue="")]
    groups = _groups([above for above, _ in pairs], len(pairs))
    sizes = Counter(group for group, (_, name) in zip(groups, pairs, strict=True) if name)
    return [
        f"{group}: {name}" if group and name and sizes[group] > 1 else above or name
        for group, (above, name) in zip(groups, pairs, strict=True)
    ]


def name_questions(codes: list[str], questions: list[str]) -> list[str]:
    """Replace each code such as Q1 by its question. Questions that are worded alike keep it too.

    >>> name_questions(["Date", "Q1", "Q2", "Q3"], ["Recorded", "Age?", "Why?", "Why?"])
    ['Date', 'Age?', 'Q2: Why?', 'Q3: Why?']
    """
    uses = Counter(questions)
    return [
        (question if uses[question] == 1 else f"{code}: {question}")
        if question.strip() and _QUESTION_CODE.fullmatch(code.strip())
        else code
        for code, question in zip_longest(codes, questions, fillvalue="")
    ]


def _groups(upper: list[str], width: int) -> list[str]:
    """Return each column's group, whose name may be written only above its first column."""
    groups = [""]
    for name in upper + [""] * (width - len(upper)):
        groups.append(name or groups[-1])
    return groups[1:]
