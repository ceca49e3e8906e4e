from dataclasses import replace

import pytest

from corrviz.formula import Condition, Formula
from corrviz.record import Finding, Subject
from corrviz.views import evidence, wording

FINDING = Finding(
    name="feature_1",
    formula=Formula("and", (Condition("tenure", "number", "<=", (12.0,)),)),
    positive="Yes",
    score=0.4,
    phi=0.3,
    support=0.3,
    n_true=1994,
    n_false=5049,
    rate_true=0.514,
    rate_false=0.17,
    p_adjusted=0.001,
    proven=True,
    subject=Subject("churn", "Yes", outcome="churn"),
)


def test_a_headline_reads_as_a_sentence():
    assert wording.headline(FINDING) == (
        "tenure <= 12: 51% churn against 17% otherwise, 1,994 rows"
    )


@pytest.mark.parametrize(
    ("many", "text"),
    [(12_345, "12,345"), (9_990_000_000, "1.0 × 10¹⁰"), (25 * 10**699, "2.5 × 10⁷⁰⁰")],
)
def test_counts_of_any_size(many, text):
    assert wording.count(many) == text


@pytest.mark.parametrize(("p", "opening"), [(0.01, "Confirmed"), (0.2, "Not confirmed")])
def test_a_holdout_says_what_was_tested_and_how_it_came_out(p, opening):
    finding = replace(FINDING, holdout_score=0.3, holdout_low=0.2, holdout_high=0.4, holdout_p=p)
    assert evidence.holdout(finding).startswith(f"{opening} on rows")
    assert f"(p = {p} for what it adds). Alone it scores 0.30" in evidence.holdout(
        finding, adds=True
    )
