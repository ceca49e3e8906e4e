"""The lesson's answers, and the addresses of its steps."""

import pytest

from tests.dashboard.tables import customers


def at(visitor, **settings):
    visitor.open("lesson").at.query_params = {name: str(it) for name, it in settings.items()}
    return visitor.run()


def address(visitor):
    return visitor.at.code[-1].value.partition("?")[2]


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("settings", "answer"),
    [
        ({"step": 1, "function": "a AND b"}, "(1 - 3) / 4 = **-0.5**"),
        ({"step": 2}, "(2 - 14) / 16 = **-0.75**"),
        ({"step": 3, "function": "majority(x1, x2, x3)", "terms": 3}, "**75.0%**"),
        ({"step": 4}, "`1100`, whose coefficient has size 0.75"),
        ({"step": 5}, "given up at `111*`, which can reach 4, while the best XOR scores 12"),
        ({"step": 5, "function": "x1 OR x2", "type": "or", "label": "11"}, "never given up"),
        ({"step": 6}, "**Yes**: the best OR"),
        ({"step": 6}, "A constant means that none of its type"),
        ({"step": 6, "table": "voting"}, "**No.**"),
        ({"step": 7}, "22 inputs it opened 1,115 of 4,194,303"),  # the paper's Table 1
        ({"step": 7, "inputs_of": "coins"}, "With 16 inputs"),
        ({"step": 8, "size": 1}, "of 90 rows"),
    ],
)
def test_an_answer_follows_the_settings_in_the_address(visitor, settings, answer):
    assert answer in at(visitor, **settings).text and not visitor.at.warning


def test_the_address_follows_the_controls_and_holds_nothing_else(visitor):
    table = customers()
    at(visitor.load(table, table.columns[-1]), step=1, id=visitor.workspace.id)
    visitor.set("lesson_function", "majority(x1, x2, x3)").click("lesson_next")
    visitor.set("lesson_parity", "111")
    assert address(visitor) == "step=2&function=majority%28x1%2C+x2%2C+x3%29&parity=111"
    assert set(visitor.at.query_params) == {"step", "function", "parity"}
    assert address(visitor.set("lesson_step", "6")) == "step=6&table=spect"


def test_a_damaged_address_is_named_and_leaves_a_way_on(visitor):
    assert "a step that this lesson does not" in at(visitor, step="<b>").text
    for function, said in (
        ("x1 AND", "ends too soon"),
        ("x9", "2 to 4"),
        ("a AND NOT a AND b", "2 to 4"),
    ):
        assert said in at(visitor, step=4, function=function).text
    assert (
        "mean of f"
        in visitor.set("lesson_step", "1").set("lesson_function", "x1 AND x2 AND x3").text
    )


def test_the_lab_draws_the_bound_for_each_type(visitor):
    visitor.open("fourier_lab").set("lab_pick", "AND of 3").set("lab_view", "The bound")
    assert "given up at `110`" in visitor.set("lab_type", "and").text
    ticks = visitor.set("lab_label", "111").figure("cancelling")["layout"]["xaxis"]["ticktext"]
    assert ticks[-1] == "1 left<br>decided -7<br><b>score 8</b>"
    assert "up to 5 inputs" in visitor.set("lab_pick", "Multiplexer of 4").text
