"""Reyzin's table: stumps, 3-parities and 16-leaf trees as AdaBoost's weak learner."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.reproduce import markdown, published, store, tables, trees
from corrviz import BoostedFormulaClassifier

_ORDERS = {"Stumps": 1, "3-parities": 3}
_SMALL = ("wisconsin_original", "ecoli", "heart_statlog")  # these get 20 trials, and the rest 5


def _boosted(folder: Path, learner: str, name: str, seed: int) -> store.Record:
    make = partial(
        BoostedFormulaClassifier, n_rounds=published.REYZIN_ROUNDS, max_order=_ORDERS[learner]
    )
    return store.score(make, *tables.trial(folder, name, seed, reyzin=True))


def section(folder: Path, _: Any) -> str:
    """Return the section on the slides' table."""
    rows, figures, gaps = [], [], []
    for name, (title, *theirs) in published.REYZIN_TABLE.items():
        repeats = 4 if name in _SMALL else 1
        runs = {learner: partial(_boosted, folder, learner, name) for learner in _ORDERS}
        runs["CART-16"] = partial(trees.cart16, folder, name)
        row, numbers = [title, 5 * repeats], []
        for (learner, run), printed in zip(runs.items(), theirs, strict=True):
            for seed in range(repeats):
                store.ensure("reyzin", learner, name, seed, partial(run, seed))
            records = store.records("reyzin", learner, name)
            error = 100 - markdown.accuracy(records)
            row += [f"{printed:.2f}", f"{error:.2f} ± {markdown.standard_error(records):.2f}"]
            numbers += [printed, error]
            if error - printed > 3:
                gaps.append(f"{learner} on {title}")
        rows.append(row)
        figures.append(numbers)
    rows.append(["**Mean**", "", *(f"**{mean:.2f}**" for mean in np.mean(figures, axis=0))])
    header = [text for learner in runs for text in (f"{learner}, published", "measured")]
    return "\n\n".join(
        [
            markdown.paragraph(
                f"""Percent wrong after {published.REYZIN_ROUNDS} rounds of AdaBoost, with one
                standard error. The slides average 20 trials."""
            ),
            markdown.table(["Table", "Trials", *header], rows),
            "The slides name the tables and nothing else, so all of this is assumed:",
            markdown.bullets(
                f"""A trial is one fold of a stratified 5-fold split, trained on at most
                {tables.REYZIN_TRAINING_ROWS:,} rows of the other four.""",
                """ocr17 and ocr49 are 1,000 MNIST images each, so they train on 800. splice is
                junction against neither, census is the Adult training file, cancer is the original
                Wisconsin table, ecoli is cytoplasm against the rest, and heart is Statlog's.""",
                """Stumps and parities are `BoostedFormulaClassifier` with `max_order` 1 and 3, on
                the default encoding and budget. A parity may be shorter than 3. On the wide tables
                each round's parity is the best found, not the proven best.""",
                "CART-16 is scikit-learn's AdaBoost on its trees of 16 leaves.",
            ),
            f"More than 3 points worse than published: {', '.join(gaps) or 'none'}.",
        ]
    )
