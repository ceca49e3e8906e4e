"""The accuracies that the two papers report, to show beside measured ones. Keys are file stems.

Drake & Ventura, "A Practical Generalization of Fourier-based Learning", ICML 2005.
Reyzin, "On Boosting Sparse Parities", slides from ISAIM 2014.
"""

from typing import NamedTuple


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
