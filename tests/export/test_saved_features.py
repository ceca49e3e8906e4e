import copy
import io
import json
import math
from pathlib import Path

import pytest

from corrviz import CorrvizError, load_features
from corrviz.encoding import ColumnReader, Encoder
from corrviz.export.features import FeatureSet
from corrviz.export.schema import VERSION
from corrviz.formula import Condition, Formula

VERSION_1 = Path(__file__).with_name("features_v1.json")

OLD = Condition("age", "number", ">", (40.0,), blanks=True)
BASIC = Condition("plan", "category", "in", ("basic",))
FEATURES = FeatureSet(
    {"a": Formula("and", (~OLD, BASIC)), "b": Formula("or", (OLD,)), "c": Formula("xor", ())},
    encoder=Encoder([ColumnReader("plan", "category", categories=("basic", "pro"), any_case=True)]),
    questions={"a": {"positive": "No"}, "b": {"positive": "Yes"}},
)


def test_version_1_file_still_means_the_same():
    """Never regenerate this file: it stands for the ones that users have saved."""
    features = load_features(VERSION_1)
    assert {name: str(formula) for name, formula in features.formulas.items()} == {
        "young_basic": "(age <= 40 or missing) AND plan = basic",
        "recent": "signup after 2024-03-01 OR age is missing OR plan in {007, NA}",
        "odd one": "member = Yes XOR NOT größe XOR age <= 17.5",
        "always": "a constant (always true)",
    }


def test_features_come_back_from_a_path_bytes_and_open_files(tmp_path):
    path = tmp_path / "f.json"
    FEATURES.save(path)
    text = path.read_text()
    for source in (
        path,
        str(path),
        path.read_bytes(),
        io.StringIO(text),
        io.BytesIO(text.encode()),
    ):
        assert load_features(source).formulas == FEATURES.formulas
    assert (
        load_features(text.encode("utf-8-sig")) == load_features(text.encode("utf-16")) == FEATURES
    )


@pytest.mark.parametrize("value", [0.1 + 0.2, 5e-324, -1.7976931348623157e308, math.inf, -math.inf])
def test_thresholds_are_saved_exactly(value):
    features = FeatureSet({"f": Formula("or", (Condition("x", "number", "<=", (value,)),))})
    assert load_features(features.to_json().encode()).formulas == features.formulas


def test_the_question_stays_with_the_features():
    changed = load_features(FEATURES.select("b").rename({"b": "z"}).to_json().encode())
    assert changed.questions == {"z": {"positive": "Yes"}}
    assert load_features(VERSION_1).questions == {}


def test_select_and_rename_leave_the_original_alone():
    changed = FEATURES.select(["b", "a"]).rename({"a": "b", "b": "a"})
    assert changed.formulas == {"a": FEATURES.formulas["b"], "b": FEATURES.formulas["a"]}
    assert changed.names == ["a", "b"]
    assert FEATURES.names == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f: f.select(["aa"]), "no feature 'aa'. Did you mean 'a'"),
        (lambda f: f.rename({"z": "y"}), "no feature 'z'"),
        (lambda f: f.rename({"a": "b"}), "Two features are named 'b'"),
        (lambda f: f.rename({"a": " "}), "cannot be named ' '"),
        (lambda f: f.rename({"a": "x\ud800"}).to_json(), "surrogate"),
        (lambda f: f.transform("file.csv"), "read_table"),
    ],
)
def test_mistakes_are_named(change, message):
    with pytest.raises(CorrvizError, match=message):
        change(FEATURES)


def test_a_newer_version_asks_for_an_upgrade_whatever_it_holds():
    newer = {"format": "corrviz-features", "version": VERSION + 1, "rules": []}
    with pytest.raises(CorrvizError, match=f"version {VERSION + 1}.*Upgrade corrviz"):
        load_features(json.dumps(newer).encode())


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "not valid JSON"),
        (b"age,plan\n1,2\n", "not valid JSON"),
        (b"\x80\x04\x95\xff", "not valid JSON"),
        pytest.param(b"[" * 100_000, "not valid JSON", id="deep"),
        (b'{"format": "corrviz-features", "features": [{"name": "\\ud800"}]}', "surrogate"),
        (b"[1]", "not a 'corrviz-features' file"),
        (b'{"format": "corrviz-model", "version": 1}', "but a 'corrviz-model' file"),
    ],
)
def test_other_files_are_refused(data, message):
    with pytest.raises(CorrvizError, match=message):
        load_features(data)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(CorrvizError, match=r"nowhere\.json"):
        load_features(tmp_path / "nowhere.json")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"negate": True}, "unknown field `negate`"),
        ({"negated": "false"}, r"`bool`, got `str` - at `\$.negated`"),
        ({"values": [math.nan]}, "values of condition 1 of 'a'"),
        ({"values": [10**400]}, "out of range"),
        ({"values": ["1; DROP TABLE t"]}, "values of condition 1 of 'a'"),
        ({"values": [1, 2]}, "takes 1 value"),
        ({"kind": "date", "values": ["01/02/2024"]}, "values of condition 1 of 'a'"),
        ({"kind": "date", "values": ["2024-02-30"]}, "no date 2024-02-30"),
        ({"kind": "category", "values": ["a"]}, "at condition 1 of 'a'.*needs an order"),
        ({"test": "like"}, "at condition 1 of 'a'. There is no test 'like'"),
    ],
)
def test_a_damaged_condition_is_pointed_out(change, message):
    data = FEATURES.to_dict()
    data["features"][0]["formula"]["conditions"][0].update(change)
    with pytest.raises(CorrvizError, match=message):
        FeatureSet.from_dict(data)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"zone": "Europe/Atlantis"}, "no time zone 'Europe/Atlantis'"),
        ({"zone": "../../etc/passwd"}, "no time zone"),
        ({"sources": ["gone"]}, "`sources` that are in the encoder"),
        ({"sources": ["hour of at"]}, "`sources` that are in the encoder"),
        ({"sources": []}, "`sources` that are in the encoder"),
        ({"derivation": "pool"}, "its own `kind`"),
        ({"derivation": "year"}, "derivation"),
    ],
)
def test_a_damaged_derived_column_is_pointed_out(change, message):
    hour = {"kind": "number", "sources": ["at"], "derivation": "hour", "zone": "-03:30"}
    data = FEATURES.to_dict() | {"encoder": {"at": {"kind": "date"}, "hour of at": hour}}
    assert FeatureSet.from_dict(data).names == FEATURES.names
    hour.update(change)
    with pytest.raises(CorrvizError, match=f"encoder of 'hour of at'.*{message}"):
        FeatureSet.from_dict(data)


def test_an_unknown_type_and_endless_nesting_are_refused():
    data = FEATURES.to_dict()
    formula = data["features"][0]["formula"]
    for _ in range(400):
        formula["conditions"] = [{"type": "or", "conditions": []}]
        formula = formula["conditions"][0]
    with pytest.raises(CorrvizError, match="nested"):
        FeatureSet.from_dict(data)
    data["features"][0]["formula"] = {"type": "nand", "conditions": []}
    with pytest.raises(CorrvizError, match=r"at 'a'\. There is no function type 'nand'"):
        FeatureSet.from_dict(data)


def _places(value, path=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key)
            yield from _places(value[key], (*path, key))


@pytest.mark.thorough
@pytest.mark.parametrize("text", [VERSION_1.read_bytes(), FEATURES.to_json()], ids=["old", "new"])
def test_no_damaged_field_gives_anything_but_a_clear_error(text):
    original, refused = json.loads(text), 0
    for *parents, last in _places(original):
        for junk in (None, -1, True, "", [[]], {"a": {}}):
            data = holder = copy.deepcopy(original)
            for key in parents:
                holder = holder[key]
            holder[last] = junk
            try:
                FeatureSet.from_dict(data).to_json()
            except CorrvizError:
                refused += 1
    assert refused > 4 * len(list(_places(original)))
