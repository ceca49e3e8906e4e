import pytest

from corrviz import CorrvizError
from corrviz.fourier import parse_function
from tests.fourier.naive import cube


@pytest.mark.parametrize(
    ("text", "twin"),
    [
        ("x1 or x2 AND x3", lambda a, b, c: a or (b and c)),
        ("x1 XOR x2 and x3 | x4", lambda a, b, c, d: (a ^ (b and c)) or d),
        ("NOT a && !(b || ~~c)", lambda a, b, c: not a and not (b or c)),
        ("¬x1 ∧ (x2 ⊕ X3) ∨ false", lambda a, b, c: not a and b != c),
        ("x3 and not(x1)", lambda a, b, c: c and not a),
        ("b10 & ~b2", lambda b2, b10: b10 and not b2),
        ("majority(x1, x2, x3, x4)", lambda *x: sum(x) > 2),
        ("atleast(2, a, b, c ^ 1)", lambda a, b, c: a + b + (1 - c) >= 2),
        ("parity(x1, x2, and(x3, x4))", lambda a, b, c, d: a ^ b ^ (c & d)),
        ("mux(x1, x2, x3, x4, x5, x6)", lambda a, b, *data: data[2 * a + b]),
        ("0001 0011", lambda a, b, c: b and (a or c)),
    ],
)
def test_reads_a_function_as_written(text, twin):
    function = parse_function(text)
    assert function.truth_table().tolist() == [bool(twin(*x)) for x in cube(function.n_inputs)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "ends too soon"),
        ("x1 AND", "ends too soon"),
        ("(x1 OR x2", r"expected '\)'"),
        ("x1 x2", "character 4, but found 'x2'"),
        ("x1 + x2", r"found '\+'"),
        ("majorty(x1, x2, x3)", "Did you mean 'majority'"),
        ("atleast(x1, x2)", "how many"),
        ("mux(a, b)", "3, 6, 11 or 20"),
        ("011", "has 3"),
        ("1", "no input"),
        ("x65", "at most 64"),
        ("(" * 500 + "x1" + ")" * 500, "nest"),
        ("x1 | " * 5000 + "x1", "characters long"),
        ("print(x1)", "no function 'print'"),
        ("x1.real", r"found '\.'"),
    ],
    ids=lambda value: value[:20],
)
def test_says_what_is_wrong(text, message):
    with pytest.raises(CorrvizError, match=message):
        parse_function(text)
