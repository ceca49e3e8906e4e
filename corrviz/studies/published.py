"""The search's costs as published, to show beside measured ones. Keys are file stems.

Drake & Ventura, "A Practical Generalization of Fourier-based Learning", ICML 2005.
"""

from typing import NamedTuple


class NodeCounts(NamedTuple):
    """Nodes expanded to find the best parity and the best 1,000; Pima has only 256."""

    title: str
    inputs: int
    best_1: int
    best_1000: int | None


class Times(NamedTuple):
    """Times on a workstation of 2005, as printed. The transforms of over an hour are estimates."""

    best_1: str
    best_1000: str | None
    walsh_transform: str


TABLE_1 = {
    "chess": NodeCounts("Chess", 37, 209, 2_010),
    "german_numeric": NodeCounts("German", 24, 197, 3_378),
    "heart_statlog": NodeCounts("Heart", 16, 73, 2_804),
    "pima": NodeCounts("Pima", 8, 8, None),
    "spect": NodeCounts("SPECT", 22, 1_115, 114_868),
    "voting": NodeCounts("Voting", 16, 16, 2_514),
    "wisconsin_original": NodeCounts("Wisc 1", 36, 540, 126_474),
    "wpbc": NodeCounts("Wisc 2", 33, 322, 3_621),
    "wdbc": NodeCounts("Wisc 3", 30, 44, 2_445),
}

TABLE_2 = {
    "chess": Times("0.5 s", "1.2 s", "11+ h"),
    "german_numeric": Times("< 0.1 s", "0.8 s", "4.5 s"),
    "heart_statlog": Times("< 0.1 s", "< 0.1 s", "< 0.1 s"),
    "pima": Times("< 0.1 s", None, "< 0.1 s"),
    "spect": Times("0.3 s", "6.4 s", "1.0 s"),
    "voting": Times("< 0.1 s", "< 0.1 s", "< 0.1 s"),
    "wisconsin_original": Times("0.5 s", "37.6 s", "5+ h"),
    "wpbc": Times("< 0.1 s", "0.2 s", "45 min"),
    "wdbc": Times("< 0.1 s", "0.2 s", "5 min"),
}

FIGURE_4_EXPONENT = {1: 1.9, 1000: 0.3}  # of nodes against inputs, by the number of parities found
