"""What was released still works: its files, and the names that its manual shows."""

import inspect
import json
from importlib import import_module

import numpy as np
import pytest

import corrviz
from tests.released import record

pytestmark = pytest.mark.filterwarnings("ignore:Column")

INTERFACE = json.loads((record.HERE / "interface.json").read_text())
SAVED = sorted(record.HERE.glob("format_*/*.json"))
FEATURES = [path for path in SAVED if path.stem in ("features", "rules")]
MODELS = [path for path in SAVED if path not in FEATURES and path.stem != "rows"]


def short(path):
    return f"{path.parent.name}/{path.stem}"


def recorded(path):
    """Return new rows, and what the release that wrote the file made of them."""
    rows = json.loads(path.with_stem("rows").read_text())
    return record.new_rows(path.parent), rows[path.stem]


@pytest.mark.parametrize("path", FEATURES, ids=short)
def test_released_features_give_the_same_rows_even_if_saved_again(path):
    (new, expected), first = recorded(path), corrviz.load_features(path)
    again = corrviz.load_features(first.to_json().encode())
    assert again == first and again.to_dict()["version"] == 3
    assert first.transform(new).to_dict("list") == expected == again.transform(new).to_dict("list")


@pytest.mark.parametrize("name", ["format_1/features.json", "format_2/rules.json"])
def test_released_features_still_know_which_categories_they_saw(name):
    features = corrviz.load_features(corrviz.load_features(record.HERE / name).to_json().encode())
    new = record.new_rows((record.HERE / name).parent)
    new["zip"] = ["99999", "01067", "10115", "80331"] * 15
    (unseen,) = (it for it in features.check(new) if "not seen" in it and "zip" in it)
    assert "has 15 rows" in unseen and "'99999'" in unseen


@pytest.mark.parametrize("path", MODELS, ids=short)
def test_released_models_predict_the_same_even_if_saved_again(path):
    (new, expected), first = recorded(path), corrviz.load_model(path)
    saved, again = json.loads(path.read_text()), json.loads(first.to_json())
    for field in saved.keys() - {"version", "terms", "parameters"}:
        assert again[field] == saved[field], field
    assert saved["parameters"].items() <= again["parameters"].items()
    for model in (first, corrviz.load_model(first.to_json().encode())):
        totals = getattr(model, "decision_function", model.predict)(new)
        np.testing.assert_allclose(totals, expected["totals"], atol=1e-12)  # the order of a sum
        assert model.predict(new).tolist() == pytest.approx(expected["predicted"])


def broken_calls(function, released):
    """Return the ways of calling a released function that no longer bind."""
    signature, broken = inspect.signature(function), []
    required = {name: None for name, _, optional in released if not optional}
    for call in (required, dict.fromkeys(name for name, _, _ in released)):
        try:
            signature.bind(**call)
        except TypeError as error:
            broken.append(str(error))
    was = [name for name, positional, _ in released if positional]
    now = [name for name, positional, _ in record.arguments(function) if positional and name in was]
    return broken + ([f"{was} are now {now}"] if now != was else [])


def broken_members(kind, released, instance=None):
    broken = {}
    for name, arguments in released.items():
        if not hasattr(kind, name) and not hasattr(instance, name):
            broken[name] = ["gone"]
        elif arguments and (calls := broken_calls(getattr(kind, name), arguments)):
            broken[name] = calls
    return broken


@pytest.mark.parametrize("path", INTERFACE["names"])
def test_public_names_take_the_released_arguments(path):
    module, name = path.split(":")
    released, it = INTERFACE["names"][path], getattr(import_module(module), name)
    assert name in import_module(module).__all__
    assert not released["arguments"] or broken_calls(it, released["arguments"]) == []
    assert not released["members"] or broken_members(it, released["members"]) == {}


def test_results_keep_their_members():
    objects = record.received()
    broken = {
        role: broken_members(type(it), INTERFACE["received"][role], it)
        for role, it in objects.items()
    }
    assert broken == {role: {} for role in objects}


def test_commands_keep_their_flags():
    now = record.flags()
    for command, released in INTERFACE["flags"].items():
        assert {flag: now[command].get(flag) for flag in released} == released, command
