from dataclasses import replace

import pytest

from corrviz.discovery import wording
from corrviz.discovery.result import Finding
from corrviz.formula import Condition, Formula

FINDING = Finding(
    name="feature_1",
    formula=Formula("and", (Condition("tenure", "number", "<=", (12.0,)),)),
    positive="Yes",
    score=0.4,
    support=0.3,
    n_true=1994,
    n_false=5049,
    rate_true=0.514,
    rate_false=0.17,
    p_adjusted=0.001,
    proven=True,
)


def test_a_headline_reads_as_a_sentence():
    assert wording.headline(FINDING, "churn") == (
        "tenure <= 12: 51% churn against 17% otherwise, 1,994 rows"
    )


@pytest.mark.parametrize(
    ("many", "text"),
    [(12_345, "12,345"), (9_990_000_000, "1.0 × 10¹⁰"), (25 * 10**699, "2.5 × 10⁷⁰⁰")],
)
def test_counts_of_any_size(many, text):
    assert wording.count(many) == text


@pytest.mark.parametrize(
    ("score", "p", "opening"),
    [(0.3, 0.01, "Confirmed"), (0.3, 0.2, "Not confirmed"), (-0.3, 0.01, "Not confirmed")],
)
def test_a_holdout_confirms_only_the_same_pattern_beyond_chance(score, p, opening):
    interval = {"holdout_low": score - 0.1, "holdout_high": score + 0.1}
    finding = replace(FINDING, holdout_score=score, holdout_p=p, **interval)
    assert wording.holdout(finding).startswith(opening)
