"""The figures that the two papers report, to show beside measured ones. Keys are file stems.

Drake & Ventura, "A Practical Generalization of Fourier-based Learning", ICML 2005.
Reyzin, "On Boosting Sparse Parities", slides from ISAIM 2014.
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


class Accuracies(NamedTuple):
    """Percent correct, averaged over 30 runs of 10-fold cross-validation."""

    standard: float
    enhanced: float
    c45: float


class BoostingErrors(NamedTuple):
    """Percent wrong after `REYZIN_ROUNDS` of AdaBoost, averaged over 20 trials."""

    title: str
    stumps: float
    parities: float
    trees: float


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

TABLE_3 = {
    "chess": Accuracies(85.9, 81.0, 99.4),
    "german_numeric": Accuracies(71.5, 71.5, 73.4),
    "heart_statlog": Accuracies(79.9, 84.4, 81.5),
    "pima": Accuracies(73.6, 76.1, 74.5),
    "spect": Accuracies(79.4, 84.0, 80.9),
    "voting": Accuracies(96.3, 96.3, 96.6),
    "wisconsin_original": Accuracies(94.6, 95.1, 94.6),
    "wpbc": Accuracies(71.0, 74.9, 75.8),
    "wdbc": Accuracies(91.5, 93.6, 94.4),
}

FIGURE_4_EXPONENT = {1: 1.9, 1000: 0.3}  # of nodes against inputs, by the number of parities found
BOOSTED_CHESS_ACCURACY = 95.0
PERCEPTRON_GAIN = 2.0  # points of accuracy on SPECT, from adding the OR of eight as an input

# The slides give only short names, so which file each one means is an assumption.
REYZIN_ROUNDS = 250
REYZIN_TABLE = {
    "ocr17": BoostingErrors("ocr17", 1.09, 0.62, 1.11),
    "ocr49": BoostingErrors("ocr49", 6.08, 2.77, 2.16),
    "splice": BoostingErrors("splice", 7.37, 4.99, 3.18),
    "adult": BoostingErrors("census", 18.50, 22.00, 22.00),
    "wisconsin_original": BoostingErrors("cancer", 4.45, 3.64, 3.19),
    "ecoli": BoostingErrors("ecoli", 7.06, 5.87, 8.98),
    "heart_statlog": BoostingErrors("heart", 22.24, 22.94, 24.06),
}
