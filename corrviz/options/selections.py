"""The ways of choosing which formulas are listed, and what each asks of the search."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Selection:
    """One way of choosing findings. Its procedure is named in `discovery/procedure.py`.

    Attributes
    ----------
    name, label, meaning
        As the option `selection` takes it, as its control shows it, and as its help explains it.
    keep
        What a search hands back: a few strong formulas of each order to choose among, or else the
        list itself, with or without formulas that select the same rows.
    stands_alone
        Whether each finding must hold as it reads, and is chosen on its evidence, not its score.
    tests_what_it_adds
        Whether a later finding is chosen and tested only for what it adds to those above it.
    compound
        Whether a condition may become a range, or a set of categories.
    """

    name: str
    label: str = ""
    meaning: str = ""
    keep: Literal["by_order", "distinct", "all"] = "by_order"
    stands_alone: bool = False
    tests_what_it_adds: bool = False
    compound: bool = False

    @property
    def tests_beside_others(self) -> bool:
        """Whether the p-value of a later finding allows for other findings."""
        return self.stands_alone or self.tests_what_it_adds


SELECTIONS = {
    each.name: each
    for each in (
        Selection(
            "standalone",
            "Each true as it reads",
            "each finding holds by itself, and adds to those above it",
            stands_alone=True,
            compound=True,
        ),
        Selection(
            "diverse",
            "Each adds something",
            "each finding is the best for what the earlier ones leave unexplained",
            tests_what_it_adds=True,
        ),
        Selection(
            "distinct",
            "No duplicates",
            "the top scores, without formulas that select the same rows",
            keep="distinct",
        ),
        Selection(
            "all",
            "Raw top scores",
            "the top scores, which are usually variations of one rule",
            keep="all",
        ),
    )
}
FLAG = Selection("flag", compound=True)  # the rules of a `capacity`, which nobody picks by name
