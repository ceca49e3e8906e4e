"""What only looks like a scale, a family of codes or a pool is not taken for one."""

import numpy as np
import pandas as pd
import pytest

from corrviz import read_table
from corrviz.encoding import encode
from corrviz.encoding.scales import scale_of
from tests.encoding.test_derived import derived, moments, truths


@pytest.mark.parametrize(
    "scale",
    [
        "Strongly disagree|Disagree somewhat|Neutral|Agree somewhat|Strongly agree",
        "Strongly disagree|Moderately disagree|Slightly disagree|Slightly agree|Moderately agree",
        "Never|Rarely|Sometimes|Often|All the time",
        "Very poor|Poor|OK|Good|Excellent|Outstanding",
        "Not too happy|Pretty happy|Very happy",
    ],
)
def test_a_scale_in_other_words_is_ordered_whole(scale):
    levels = tuple(scale.split("|"))
    assert scale_of(sorted([*levels, "Not stated", "Prefer not to say", "N/A"])) == levels


@pytest.mark.parametrize(
    "labels", ["Fair|Good|Very Good|Premium|Ideal", "Never|Rarely|Sometimes|Weekly|Daily"]
)
def test_a_scale_is_not_ordered_without_some_of_its_levels(labels):
    assert scale_of(labels.split("|")) == ()


@pytest.mark.parametrize(
    "cells",
    [
        [*(f"{n / 10}" for n in range(40)), "pending"],
        [f"{high}/{low}" for high in (110, 120, 130) for low in (70, 80, 90)],
        [
            *[
                "White/Caucasian",
                "Black/African",
                "Hispanic/Latino",
                "Other/Unknown",
                "Arab/Berber",
            ],
            *"xyz",
        ],
    ],
)
def test_decimals_ratios_and_alternatives_have_no_families(cells):
    assert derived(pd.DataFrame({"x": cells * 5})) == []


def families(cells):
    found = truths(pd.DataFrame({"x": cells * 5}))
    return [text.split()[-1] for text in found if text.endswith("*")]


def test_drug_codes_have_their_levels_and_a_version_keeps_its_dot():
    drugs = [f"{group}0{n}" for group in ("A10BA", "A10BB", "A02BC", "C09AA") for n in (1, 2)]
    assert families(drugs) == ["A*", "A02*", "A10*", "A10BA*", "A10BB*", "C09*"]
    assert families([f"{a}.{b}.0" for a in (1, 2) for b in range(4)]) == ["1.*", "2.*"]


@pytest.mark.parametrize(
    ("names", "pools"),
    [
        (["stop1", "stop2", "stop3"], ["stop"]),
        (["city_2019", "city_2020", "city_2021"], []),
        (["Shipping: from", "Shipping: via", "Shipping: to"], []),
        (["month1", "month2", "month3"], []),
        (["q1", "q2", "q3"], []),
    ],
)
def test_columns_that_mean_different_things_are_not_pooled(names, pools):
    cells = np.random.default_rng(0).choice([f"town {n}" for n in range(60)], (300, 3))
    assert derived(pd.DataFrame(cells, columns=names)) == pools


def test_hours_are_those_of_the_one_offset_written_and_several_are_pointed_out():
    sent = moments(300, zone="Asia/Kolkata")
    for table in (sent.astype(str).to_frame("t"), read_table(sent.to_frame("t").to_csv().encode())):
        assert truths(table[["t"]])["hour of t > 21"] == (sent.dt.hour > 21).tolist()
    table = read_table(sent.dt.tz_convert("Europe/Berlin").to_frame("t").to_csv().encode())
    assert "hours and days are those of UTC" in " ".join(table.attrs["corrviz"]["doubts"])
    assert encode(table).encoder.file_doubts(table) == []  # features keep the searched clocks
