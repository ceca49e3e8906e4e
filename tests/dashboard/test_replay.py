import re

import pytest

import corrviz
from corrviz.tables.samples import noisy_parity
from corrviz.views import replay


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"max_order": 2},
        {"max_order": 1, "direction": "negative"},
        {"direction": "positive"},
        {"min_support": 0.4},
    ],
)
def test_label_queue_and_reason_agree_under_every_option(options):
    found = corrviz.discover(noisy_parity(60, 5), "y", engine="paper", top=20, **options)
    nodes = replay.entries(found)
    assert len(found.steps) > 5
    for at, step in enumerate(found.steps):
        front = replay.queue(nodes, at)[0]
        assert (front.type, front.label) == (step.type, step.label)
        reason = replay.reason(found, nodes, at)
        queued = [f"{node.bound:.3f}" for node in nodes if node.made == at]
        assert re.findall(r"becomes (\S*\d|)", reason) == queued
        assert reason.count("is dropped") == (0 if step.digit < 0 else 2 - len(queued))


def test_long_labels_keep_every_condition_that_is_in():
    label = "0" * 100 + "1" + "*" * 84 + "1"
    assert replay.short(label) == (
        "1 at 101, 186; * at 102, 103, 104, 105, 106, 107 and 78 more; 0 elsewhere"
    )
    assert replay.short("*" * 186) == "* everywhere"
