"""What the first release offered still works. That release wrote the fixtures in `released/`."""

import inspect
import json
from importlib import import_module

import numpy as np
import pytest

import corrviz
from tests.released import record

pytestmark = pytest.mark.filterwarnings("ignore:Column")

INTERFACE = json.loads((record.HERE / "interface.json").read_text())
ROWS = json.loads((record.HERE / "rows.json").read_text())


@pytest.fixture(scope="module")
def new():
    return corrviz.read_table(record.HERE / "new.csv")


def test_version_1_features_give_the_same_rows_even_if_saved_again(new):
    features = corrviz.load_features(record.HERE / "features.json")
    again = corrviz.load_features(features.to_json().encode())
    assert features.transform(new).to_dict("list") == ROWS["features"]
    assert again.transform(new).to_dict("list") == ROWS["features"]


@pytest.mark.parametrize("name", record.ESTIMATORS)
def test_version_1_models_predict_the_same_even_if_saved_again(name, new):
    first = corrviz.load_model(record.HERE / f"{name}.json")
    for model in (first, corrviz.load_model(first.to_json().encode())):
        assert type(model).__name__ == name
        totals = getattr(model, "decision_function", model.predict)(new)
        np.testing.assert_allclose(totals, ROWS[name]["totals"], atol=1e-12)  # the order of a sum
        assert model.predict(new).tolist() == pytest.approx(ROWS[name]["predicted"])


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
    now = [name for name, positional, _ in record.arguments(function) if positional]
    return broken + ([f"{was} are now {now}"] if now[: len(was)] != was else [])


def broken_members(kind, released, instance=None):
    broken = {}
    for name, arguments in released.items():
        if name not in record.members(kind) and not hasattr(instance, name):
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
    objects = record.received(record.people(200, 0)[0])
    broken = {
        role: broken_members(type(it), INTERFACE["received"][role], it)
        for role, it in objects.items()
    }
    assert broken == {role: {} for role in objects}


def test_commands_keep_their_flags():
    now = record.flags()
    for command, released in INTERFACE["flags"].items():
        assert {flag: now[command].get(flag) for flag in released} == released, command
