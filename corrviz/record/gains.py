"""What a list of rules flags and catches, one rule after another."""

from typing import NamedTuple


class Catch(NamedTuple):
    """The share of rows that are flagged, the rate among them, and their share of all cases."""

    support: float
    precision: float
    recall: float


class Gains(NamedTuple):
    """The figures of a flag on rows that it was not fitted to.

    Attributes
    ----------
    curve
        Of the first rule, of the first two together, and so on.
    precision_interval, recall_interval
        The 95% intervals of all the rules together, for these rows' sampling error alone.
    n_folds
        In a search, how many folds were pooled, each with rules of its own. 0 in an assessment.
    """

    curve: tuple[Catch, ...]
    precision_interval: tuple[float, float]
    recall_interval: tuple[float, float]
    n_folds: int

    @property
    def support(self) -> float:
        """The share of the rows that all the rules flag."""
        return self.curve[-1].support

    @property
    def precision(self) -> float:
        """The share of the flagged rows that are cases."""
        return self.curve[-1].precision

    @property
    def recall(self) -> float:
        """The share of the cases that are flagged."""
        return self.curve[-1].recall
