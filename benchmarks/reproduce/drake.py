"""Drake & Ventura's Table 3, their boosted chess result, and their perceptron on SPECT."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import Perceptron
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer

from benchmarks.reproduce import markdown, published, store, tables, trees
from corrviz import BoostedFormulaClassifier, CorrelationFeatures, FourierClassifier
from corrviz.bits import unpack
from corrviz.encoding import encode
from corrviz.formula import TYPES
from corrviz.studies.paired import paired_p_value

_TYPES = {"Standard": ("xor",), "Enhanced": TYPES}
_SIZES = np.array([1, 2, 5, 10, 20, 50, 100, 200, 500, 1000])
_PAPERS_OR = ["F7", "F10", "F13", "F16", "F17", "F20", "F21", "F22"]
_PERCEPTRON_REPEATS = 30


def _fourier(folder: Path, learner: str, name: str, seed: int) -> store.Record:
    X, y, splits = tables.trial(folder, name, seed)
    curves, right = [], np.empty(len(y), int)
    for train, test in splits:
        model = FourierClassifier(types=_TYPES[learner], nominal=tables.NINE[name].nominal)
        model.fit(X.iloc[train], y[train])
        hits = np.array([guess == y[test] for guess in model.staged_predict(X.iloc[test])])
        stages = np.minimum(np.searchsorted(model.stage_sizes_, _SIZES), len(hits) - 1)
        curves.append(hits.mean(axis=1)[stages].tolist())
        right[test] = hits[-1]
    return {"accuracy": [c[-1] for c in curves], "curves": curves, "right": right.tolist()}


def _boosted(folder: Path, learner: str, seed: int) -> store.Record:
    make = partial(
        BoostedFormulaClassifier,
        types=_TYPES[learner],
        max_order=None,
        negation=False,
        encoding="paper",
    )
    return store.score(make, *tables.trial(folder, "chess", seed))


def _perceptron(folder: Path, extra: str, seed: int) -> store.Record:
    added = {
        "none": [],
        "published": [FunctionTransformer(lambda X: X[_PAPERS_OR].max(axis=1).to_frame())],
        "found": [
            CorrelationFeatures(
                top=1, types=("or",), scoring="coefficient", selection="distinct", negation=False
            )
        ],
    }[extra]

    def make() -> Any:
        return make_pipeline(make_union("passthrough", *added), Perceptron(random_state=seed))

    return store.score(make, *tables.trial(folder, "spect", seed))


def section(folder: Path, arguments: Any) -> str:
    """Return the section on the paper's learners."""
    for seed in range(arguments.repeats):
        for name in tables.NINE:
            for learner in _TYPES:
                run = partial(_fourier, folder, learner, name, seed)
                store.ensure("drake", learner, name, seed, run)
            if trees.has_weka():
                store.ensure("drake", "J48", name, seed, partial(trees.j48, folder, name, seed))
    for learner in _TYPES:
        store.ensure(
            "drake", f"Boosted {learner}", "chess", 0, partial(_boosted, folder, learner, 0)
        )
    for seed in range(_PERCEPTRON_REPEATS):
        for extra in ("none", "published", "found"):
            run = partial(_perceptron, folder, extra, seed)
            store.ensure("drake", f"Perceptron {extra}", "spect", seed, run)
    return "\n\n".join([*_table_3(folder, arguments.repeats), *_other_results()])


def _table_3(folder: Path, repeats: int) -> list[str]:
    rows, figures, gaps = [], [], []
    for name, theirs in published.TABLE_3.items():
        title = tables.NINE[name].title
        row, numbers, right = [title], [], []
        for learner, printed in zip(_TYPES, theirs, strict=False):
            records = store.records("drake", learner, name)[:repeats]
            curve = 100 * np.mean([record["curves"] for record in records], axis=(0, 1))
            numbers += [printed, curve[-1], curve.max()]
            best = f"{curve.max():.1f} ({_SIZES[curve.argmax()]:,})"
            row += [printed, f"{curve[-1]:.1f}", best]
            right.append(np.sum([record["right"] for record in records], axis=0))
            if printed - curve[-1] > 3:
                leaky = _with_thresholds_from_all_rows(folder, learner, name, repeats)
                gaps.append([f"{learner} on {title}", printed, f"{curve[-1]:.1f}", best, leaky])
        j48 = store.records("drake", "J48", name)[:repeats]
        numbers += [theirs.c45, markdown.accuracy(j48) if j48 else np.nan]
        p = paired_p_value((right[1] - right[0]).astype(float))
        tree = f"{numbers[-1]:.1f}" if j48 else "not run"
        rows.append([*row, "< 0.001" if p < 0.001 else f"{p:.3f}", theirs.c45, tree])
        figures.append(numbers)
    means = [f"**{mean:.1f}**" for mean in np.mean(figures, axis=0)]
    rows.append(["**Mean**", *means[:6], "", *means[6:]])
    ours = ["1,000 terms", "best size"]
    header = ["Table", "Standard, published", *ours, "Enhanced, published", *ours, "p"]
    return [
        markdown.paragraph(
            f"""Percent correct in stratified 10-fold cross-validation, {repeats} repeats where the
            paper has 30. Standard is `FourierClassifier()`, and Enhanced adds AND and OR."""
        ),
        markdown.table([*header, "C4.5, published", "J48"], rows),
        markdown.bullets(
            """The paper used "up to" 1,000 functions, and says that fewer generalised better on
            several tables, but not how many. "1,000 terms" makes no choice. "Best size" is the
            best of 1, 2, 5, ... 1,000 terms, with that size in brackets. It is picked on the test
            folds, so it is optimistic.""",
            """Thresholds are chosen inside each training fold. The paper does not say whether it
            chose them there or on all rows.""",
            """The paper gives no settings for gradient descent. Ours is the delta rule for 20
            passes at rate 0.01, chosen on other tables. Each search has the default budget.""",
            """p is the paired permutation test of Enhanced against Standard at 1,000 terms, with
            100,000 permutations. A pair is one row's results over all repeats.""",
            "J48 is Weka's C4.5, with its defaults, on the columns as they are.",
        ),
        markdown.paragraph(
            """These results are more than 3 points below the published ones. Beside each is what
            it becomes under the two choices that the paper leaves open."""
        ),
        markdown.table(
            ["Result", "Published", "1,000 terms", "Best size", "Thresholds from all rows"], gaps
        ),
    ]


def _with_thresholds_from_all_rows(folder: Path, learner: str, name: str, repeats: int) -> str:
    """Return the accuracy at 1,000 terms when the encoding has seen the test folds."""

    def measure(seed: int) -> store.Record:
        X, y, splits = tables.trial(folder, name, seed)
        nominal = tables.NINE[name].nominal
        encoded = encode(X, encoding="paper", nominal=nominal, negation=False, labels=y == 1)
        bits = pd.DataFrame(unpack(encoded.bits, len(y)).T)
        return store.score(partial(FourierClassifier, types=_TYPES[learner]), bits, y, splits)

    for seed in range(repeats):
        store.ensure("drake", f"Leaky {learner}", name, seed, partial(measure, seed))
    return f"{markdown.accuracy(store.records('drake', f'Leaky {learner}', name)[:repeats]):.1f}"


def _other_results() -> list[str]:
    def accuracy(learner: str, name: str) -> float:
        return markdown.accuracy(store.records("drake", learner, name))

    boosted = f"{published.BOOSTED_CHESS_ACCURACY:.0f}"
    gain = f"{published.PERCEPTRON_GAIN:+.0f}"
    alone = accuracy("Perceptron none", "spect")
    with_or = {
        how: accuracy(f"Perceptron {how}", "spect") - alone for how in ("published", "found")
    }
    return [
        "### Boosting on chess, and the perceptron on SPECT",
        markdown.table(
            ["Result", "Published", "Measured"],
            [
                ["Chess, boosted XOR", boosted, f"{accuracy('Boosted Standard', 'chess'):.1f}"],
                [
                    "Chess, boosted XOR, AND, OR",
                    boosted,
                    f"{accuracy('Boosted Enhanced', 'chess'):.1f}",
                ],
                ["SPECT, perceptron alone", "", f"{alone:.1f}"],
                ["Gain from the OR of eight", gain, f"{with_or['published']:+.1f}"],
                ["Gain from the best OR of each training fold", "", f"{with_or['found']:+.1f}"],
            ],
        ),
        markdown.bullets(
            """The paper gives neither the rounds nor the function types that it boosted. These are
            100 rounds with no limit on the order, in one 10-fold cross-validation.""",
            f"""The perceptron is scikit-learn's with its defaults, in {_PERCEPTRON_REPEATS} repeats
            of 10 folds. The OR of eight was found on all rows, so it has seen the test folds. The
            last row is the fair figure.""",
        ),
    ]
