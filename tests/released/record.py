"""Write `format_2/` and `interface.json`. It was run once, in a checkout of commit f87929c.

Commit 8321b98 wrote `format_1/` in the same way. Never record either again: they stand for the
files that users have saved, and the programs that they wrote from that release's manual.
"""

import dataclasses
import inspect
import json
import re
import warnings
from importlib import import_module
from pathlib import Path

import click
import numpy as np
import pandas as pd

import corrviz
from corrviz import at_least, col

HERE = Path(__file__).parent
MODULES = ("corrviz", "corrviz.plots", "corrviz.fourier")
# The manual has these words, but not as members of these classes.
NOT_SHOWN = {
    "Discovery": {"columns", "outcomes", "rows"},
    "FeatureSet": {"to_dict"},
    "Formula": {"columns", "counts", "join", "order"},
    "Condition": {"apply", "blanks", "column", "join", "kind", "label", "negated", "order", "test"},
    "Progress": {"conditions", "round"},
}
READING = {
    "encoding": {"visits": "number", "tier": "ordinal:bronze,silver,gold"},
    "nominal": ["zone"],
    "missing_codes": {"age": [999], "plan": ["refused"]},
}
# The file's name -> the estimator, its parameters and its target.
MODELS = {
    "FormulaClassifier": ("FormulaClassifier", {"max_terms": 8, **READING}, "leaves"),
    "whole_points": ("FormulaClassifier", {"max_terms": 5}, "leaves"),
    "three_classes": ("FormulaClassifier", {"max_terms": 5, "class_weight": {2: 2.0}}, "grade"),
    "FormulaRegressor": ("FormulaRegressor", {"max_terms": 6, **READING}, "risk"),
    "BoostedFormulaClassifier": ("BoostedFormulaClassifier", {"n_rounds": 6}, "leaves"),
    "FourierClassifier": ("FourierClassifier", {"n_terms": 8, "max_order": 2}, "leaves"),
    "LowDegreeClassifier": ("LowDegreeClassifier", {"max_order": 1}, "leaves"),
}


def arguments(function):
    """Return each parameter's name, and whether it can be passed by position or left out."""
    return [
        [p.name, p.kind is p.POSITIONAL_OR_KEYWORD, p.default is not p.empty]
        for p in inspect.signature(function).parameters.values()
        if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
    ]


def shown_in_manual():
    """Return the names in the manual's code, and those of them that it shows as members."""
    root = Path(corrviz.__file__).parents[1]
    pages = [root / "README.md", *(it for it in root.glob("docs/*.md") if it.stem != "code-map")]
    code = " ".join(re.findall(r"(?s)```.*?```|`.*?`", " ".join(map(Path.read_text, pages))))
    return set(re.findall(r"\w+", code)), set(re.findall(r"[`.](\w+)\b(?!=)", code))


def shown_arguments(function, names):
    return [it for it in arguments(function) if it[0] in names or not it[2]]


def shown_members(kind, names, members):
    ours = [base for base in kind.__mro__ if base.__module__.startswith("corrviz")]
    own = {name for base in ours for name in vars(base)}
    if dataclasses.is_dataclass(kind):
        own |= {field.name for field in dataclasses.fields(kind)}
    found = {name: getattr(kind, name, None) for name in sorted(own & members) if name[0] != "_"}
    return {
        name: shown_arguments(it, names)
        if inspect.isfunction(it) and "sklearn" not in it.__module__
        else None
        for name, it in found.items()
    }


def received():
    """Return an object of each class that users are handed, and do not make themselves."""
    table, updates = pd.DataFrame({"x": range(60), "y": [0] * 30 + [1] * 30}), []
    found = corrviz.discover(table, "y", max_order=2, top=2, progress=updates.append)
    return {
        "Discovery": found,
        "Finding": found[0],
        "FeatureSet": found.features,
        "Formula": found[0].formula,
        "Condition": found[0].formula.conditions[0],
        "Progress": updates[0],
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


def interface():
    (names, members), objects, public = shown_in_manual(), received(), {}
    for module in map(import_module, MODULES):
        for name in sorted({*module.__all__} & names):
            it = getattr(module, name)
            is_called = inspect.isfunction(it) or hasattr(it, "fit")
            public[f"{module.__name__}:{name}"] = {
                "arguments": shown_arguments(it, names) if is_called else [],
                "members": shown_members(it, names, members) if hasattr(it, "fit") else {},
            }
    held = {
        role: shown_members(type(it), names, members - NOT_SHOWN.get(role, set()))
        for role, it in objects.items()
    }
    return {"names": public, "received": held, "flags": flags()}


def people(n_rows, seed):
    """Return a table of text with every kind of column, and three targets."""
    random = np.random.default_rng(seed)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 360, n_rows), "D")
    words = ["late", "parcel", "café", "refund", "please", "broken", "thanks", "again", "call"]

    def pick(*cells):
        return random.choice(cells, n_rows)

    def some(items, count, mark):
        return [mark.join(random.choice(items, count, replace=False)) for _ in range(n_rows)]

    table = pd.DataFrame(
        {
            "age": pick(*map(str, range(18, 80)), "999", "999"),
            "spend": pick(*(f"{n},25" for n in range(30)), "", "", ""),
            "visits": pick(*map(str, range(25)), "many"),
            "plan": pick("Basic", "Plus", "Pro", "NA", "refused"),
            "zip": pick("01067", "10115", "80331"),
            "zone": pick("1", "2", "3"),
            "member": pick("Yes", "No"),
            "claims": pick("0", "1"),
            "joined": days.strftime("%d/%m/%Y"),
            "band": pick("Under 18", "18-64", "65+", "Unknown"),
            "tier": pick("bronze", "silver", "gold"),
            "genres": some(["Crime", "Drama", "Comedy", "War", "Sci-Fi"], 2, "|"),
            "note": some(words, 5, " "),
        }
    )
    risk = (
        2.0 * (table.genres.str.contains("Drama") & (table.plan != "Plus"))
        + 2.0 * ((table.member == "Yes") ^ (table.claims == "1"))
        + 2.0 * ((days > "2024-09-01") | (table.zip == "01067"))
        + 1.0 * (table.note.str.contains("refund") & (table.band == "65+"))
    )
    noisy = risk + random.normal(0, 0.5, n_rows)
    leaves = np.where(noisy > 2.5, "leaves", "stays")
    return table, {"risk": risk, "leaves": leaves, "grade": np.digitize(noisy, [1.5, 3.5])}


def rules():
    """Return rules with every test on every kind of column, and every function type."""
    ranked = {"age": (30, 50), "spend": (5.25, 20), "visits": (3, 9), "tier": ("bronze", "silver")}
    ranked |= {"joined": ("2024-03-01", "2024-09-01 12:30:00"), "band": ("Under 18", "18-64")}
    made = [col("plan") == "NA", col("plan").isin(["Plus", "Pro"]), col("zip") != "01067"]
    made += [col("zone") == 2, col("member") == "Yes", col("claims") == 0, col("age") == 40]
    made += [col("genres").has("Drama"), ~col("genres").has("War"), col("note").has("café")]
    made += [col(name).is_missing() for name in ("age", "plan", "member", "joined", "genres")]
    for name, (low, high) in ranked.items():
        it = col(name)
        made += [it > low, it <= high, it >= high, it < high, ~(it > low), it.between(low, high)]
    a, b, c, d = made[1], made[4], made[7], made[15]
    most = at_least(2, a, b, c)
    return [*made, a | b, a & ~c, a ^ b ^ c, (a & b) | (c & d), most, ~(most ^ (a & d))]


def new_rows(folder):
    return pd.read_csv(folder / "new.csv", dtype=str, keep_default_na=False)


def main():
    warnings.simplefilter("ignore")
    folder = HERE / "format_2"
    (table, targets), (new, _) = people(500, 0), people(60, 1)
    new.loc[::5, "plan"], new.loc[::11, "plan"] = "plus", "Gold"  # another case; an unseen one
    new.loc[::7, "age"] = new.loc[::9, "member"] = new.loc[::13, ["joined", "genres"]] = ""
    new.to_csv(folder / "new.csv", index=False)
    new, labelled = new_rows(folder), table.assign(y=targets["leaves"])

    types = ("or", "and", "xor", "m_of_n", "or_of_ands")
    found = corrviz.discover(labelled, "y", types=types, max_order=4, **READING)
    own = corrviz.assess(labelled, "y", rules(), **READING)
    rows = {}
    for name, features in {"features": found.features, "rules": own.features}.items():
        (folder / f"{name}.json").write_text(json.dumps(features.to_dict()))
        rows[name] = features.transform(new).to_dict("list")
    for name, (estimator, parameters, target) in MODELS.items():
        model = getattr(corrviz, estimator)(**parameters).fit(table, targets[target])
        model = model.to_points(5) if name == "whole_points" else model
        (folder / f"{name}.json").write_text(json.dumps(json.loads(model.to_json())))
        totals = getattr(model, "decision_function", model.predict)
        rows[name] = {"predicted": model.predict(new).tolist(), "totals": totals(new).tolist()}
    (folder / "rows.json").write_text(json.dumps(rows))
    (HERE / "interface.json").write_text(json.dumps(interface()))


if __name__ == "__main__":
    main()
