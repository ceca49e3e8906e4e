"""The sample tables are what they are said to be."""

import numpy as np
import pandas as pd
import pytest

from corrviz import CorrvizError
from corrviz.encoding import encode
from corrviz.tables.samples import APP_ROOT, SAMPLES, load_sample, noisy_parity, planted_or
from tests.tables.files import with_text_dtype

PUBLISHED_INPUTS = {
    **{"chess": 37, "german_numeric": 24, "heart_statlog": 16, "pima": 8, "spect": 22},
    **{"voting": 16, "wisconsin_original": 36, "wpbc": 33, "wdbc": 30},
}


@pytest.mark.parametrize("name", SAMPLES)
def test_each_sample_loads_whole_and_with_credit(name):
    sample, table = SAMPLES[name], load_sample(name)
    assert table.columns[-1] == sample.target
    assert sample.positive in set(table[sample.target])
    assert sample.description.startswith(f"{len(table):,} ")
    assert sample.in_paper == (name in PUBLISHED_INPUTS)
    assert name in (APP_ROOT / "sample_data" / "README.md").read_text(encoding="utf-8")
    if sample.path:
        pd.testing.assert_frame_equal(table, with_text_dtype(pd.read_csv(sample.path)))
        assert table.attrs["corrviz"]["doubts"] == []


@pytest.mark.parametrize("name", PUBLISHED_INPUTS)
def test_the_papers_encoding_gives_the_papers_inputs(name):
    sample, table = SAMPLES[name], load_sample(name)
    labels = (table.pop(sample.target) == sample.positive).to_numpy()
    encoded = encode(table, encoding="paper", nominal=sample.nominal, negation=False, labels=labels)
    assert len(encoded.conditions) == PUBLISHED_INPUTS[name]
    assert not any(condition.test == "missing" for condition in encoded.conditions)


@pytest.mark.parametrize(
    ("make", "rule", "noise"), [(planted_or, np.sign, 0.2), (noisy_parity, lambda n: n % 2, 0.1)]
)
def test_generators_plant_what_they_say(make, rule, noise):
    table = make(seed=3)
    assert table.equals(make(seed=3))
    assert not table.equals(make(seed=4))
    flipped = rule(table[table.attrs["planted"]].sum(axis=1)) != table["y"]
    assert flipped.mean() == pytest.approx(noise, abs=0.025)  # about four standard errors


def test_the_planted_codes_are_what_raises_the_risk():
    table = load_sample("diagnoses")
    planted = set(table.attrs["planted"])
    has_any = np.array([bool(planted & set(cell.split(";"))) for cell in table["codes"]])
    rates = (table["readmitted"] == "yes").groupby(has_any).mean()
    assert len(planted) == 12 and 0.1 < has_any.mean() < 0.2
    assert rates.tolist() == pytest.approx([0.08, 0.6], abs=0.05)  # over three standard errors


def test_the_treatment_works_in_the_planted_group():
    table = load_sample("ab_test")
    group = (table["device"] == "phone") & (table["visitor"] == "new")
    arm = table[SAMPLES["ab_test"].options["treatment"]]
    rates = (table["bought"] == "yes").groupby([group, arm]).mean().unstack()
    effects = rates["treatment"] - rates["control"]
    assert effects.tolist() == pytest.approx([0.01, 0.16], abs=0.04)  # over three standard errors


def test_mistakes():
    with pytest.raises(CorrvizError, match="Did you mean 'spect'"):
        load_sample("spekt")
    with pytest.raises(CorrvizError, match="order"):
        planted_or(n_columns=3)
