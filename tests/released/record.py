"""Write the fixtures beside this file. It was run once, with corrviz at commit 8321b98."""

import dataclasses
import inspect
import json
import warnings
from importlib import import_module
from pathlib import Path

import click
import numpy as np
import pandas as pd

import corrviz

HERE = Path(__file__).parent
MODULES = ("corrviz", "corrviz.plots", "corrviz.fourier")
ESTIMATORS = {
    "FormulaClassifier": {"max_terms": 6},
    "FormulaRegressor": {"max_terms": 6},
    "BoostedFormulaClassifier": {"n_rounds": 6},
    "FourierClassifier": {"n_terms": 8},
    "LowDegreeClassifier": {"max_order": 1},
}


def arguments(function):
    """Return each parameter's name, and whether it can be passed by position or left out."""
    return [
        [p.name, p.kind is p.POSITIONAL_OR_KEYWORD, p.default is not p.empty]
        for p in inspect.signature(function).parameters.values()
        if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
    ]


def members(kind):
    """Return a class's own public members, with the arguments of those that are methods."""
    ours = [base for base in kind.__mro__ if base.__module__.startswith("corrviz")]
    names = {name for base in ours for name in vars(base)}
    if dataclasses.is_dataclass(kind):
        names |= {field.name for field in dataclasses.fields(kind)}
    found = {name: getattr(kind, name, None) for name in sorted(names) if name[0] != "_"}
    return {
        name: arguments(it) if inspect.isfunction(it) and "sklearn" not in it.__module__ else None
        for name, it in found.items()
    }


def public_names():
    names = {}
    for module in map(import_module, MODULES):
        for name in module.__all__:
            it = getattr(module, name)
            is_plain = not callable(it) or (inspect.isclass(it) and issubclass(it, Exception))
            names[f"{module.__name__}:{name}"] = {
                "arguments": [] if is_plain else arguments(it),
                "members": members(it) if inspect.isclass(it) else {},
            }
    return names


def received(table):
    """Return an object of each class that users are handed but did not import."""
    updates = []
    found = corrviz.discover(table, "y", max_order=2, top=2, progress=updates.append)
    finding = found.findings[0]
    return {
        "discovery": found,
        "finding": finding,
        "features": found.features,
        "formula": finding.formula,
        "condition": finding.formula.conditions[0],
        "progress": updates[0],
    }


def flags():
    from corrviz.cli import main

    context = click.Context(main)
    commands = {name: main.get_command(context, name) for name in main.list_commands(context)}
    return {
        name: {
            flag: bool(getattr(param, "is_flag", False))
            for param in command.params
            for flag in (*param.opts, *param.secondary_opts)
        }
        for name, command in commands.items()
    }


def people(n_rows, seed):
    random = np.random.default_rng(seed)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 360, n_rows), "D")
    table = pd.DataFrame(
        {
            "age": random.integers(18, 80, n_rows),
            "spend": np.where(random.random(n_rows) < 0.1, np.nan, random.random(n_rows).round(2)),
            "plan": random.choice(["Basic", "Plus", "Pro"], n_rows),
            "zip": random.choice(["01067", "10115", "80331"], n_rows),
            "member": random.choice(["Yes", "No"], n_rows),
            "claims": random.integers(0, 2, n_rows),
            "joined": days.strftime("%Y-%m-%d"),
        }
    )
    risk = (
        2.0 * ((table.age <= 40) & (table.plan != "Plus"))
        + 2.0 * ((table.member == "Yes") ^ (table.claims == 1))
        + 2.0 * ((days > "2024-09-01") | (table.zip == "01067") | ~(table.spend > 0.15))
    )
    return table.assign(y=(risk + random.normal(0, 0.5, n_rows) > 2.5).astype(int)), risk


def main():
    warnings.simplefilter("ignore")
    (table, risk), (new, _) = people(500, 0), people(60, 1)
    new.loc[::7, "age"] = None  # blanks where there were none, and a change of case
    new.loc[::5, "plan"] = "plus"
    new.loc[::9, "member"] = None
    new.to_csv(HERE / "new.csv", index=False)
    new, inputs = corrviz.read_table(HERE / "new.csv"), table.drop(columns="y")

    features = corrviz.discover(table, "y", selection="distinct", top=40, max_order=3).features
    (HERE / "features.json").write_text(json.dumps(features.to_dict()))
    rows = {"features": features.transform(new).to_dict("list")}
    for name, parameters in ESTIMATORS.items():
        y = risk if name == "FormulaRegressor" else table.y.map({0: "stays", 1: "leaves"})
        model = getattr(corrviz, name)(**parameters).fit(inputs, y)
        (HERE / f"{name}.json").write_text(json.dumps(json.loads(model.to_json())))
        totals = getattr(model, "decision_function", model.predict)
        rows[name] = {"predicted": model.predict(new).tolist(), "totals": totals(new).tolist()}
    (HERE / "rows.json").write_text(json.dumps(rows))

    objects = {role: members(type(it)) for role, it in received(table).items()}
    interface = {"names": public_names(), "received": objects, "flags": flags()}
    (HERE / "interface.json").write_text(json.dumps(interface))


if __name__ == "__main__":
    main()
