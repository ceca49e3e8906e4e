"""FormulaClassifier beside LightGBM, EBM, RuleFit and FIGS, on the same folds."""

import subprocess
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.reproduce import markdown, store, tables
from benchmarks.reproduce.peers import PACKAGES
from corrviz import FormulaClassifier, load_sample

OURS = "FormulaClassifier"
_SLOW = ("EBM", "RuleFit")  # these get one repeat


def _size(model: Any) -> dict[str, float]:
    orders = [term.formula.order for term in model.terms_]
    return {"terms": len(orders), "conditions": sum(orders)}


def _measure(folder: Path, name: str, seed: int) -> store.Record:
    return store.score(FormulaClassifier, *tables.trial(folder, name, seed), _size)


def _time_a_fit() -> store.Record:
    random = np.random.default_rng(0)
    numbers = random.normal(size=(5_000, 20))
    signal = numbers[:, :8].sum(axis=1) + 2 * numbers[:, 8] * numbers[:, 9]
    churn = load_sample("telco_churn")[:5_000]
    seconds = {"hardware": markdown.hardware()}
    for name, X, y in (
        ("numbers", numbers, signal + random.logistic(size=5_000) > 0),
        ("churn", churn.iloc[:, :-1], churn.iloc[:, -1]),
    ):
        FormulaClassifier(max_terms=1).fit(X, y)  # loads the kernels
        started = time.process_time()
        FormulaClassifier().fit(X, y)
        seconds[name] = time.process_time() - started
    return seconds


def section(folder: Path, arguments: Any) -> str:
    """Return the section on the recommended learner."""
    store.ensure("formula", "time", "5000", 0, _time_a_fit)
    for seed in range(arguments.repeats):
        for name in (*tables.NINE, tables.PLANTED):
            store.ensure("formula", OURS, name, seed, partial(_measure, folder, name, seed))
    for peer in PACKAGES if arguments.peers else ():
        repeats = 1 if peer in _SLOW else arguments.repeats
        module = [arguments.peers, "-m", "benchmarks.reproduce.peers"]
        subprocess.run([*module, folder, peer, str(repeats)], check=True)

    results = {OURS: _records("formula", OURS, arguments.repeats)}
    results |= {peer: _records("peers", peer, arguments.repeats) for peer in PACKAGES}
    missing = [learner for learner, found in results.items() if not all(found.values())]
    results = {learner: found for learner, found in results.items() if learner not in missing}
    versions = {found["chess"][0].get("version") for found in results.values()} - {None}
    timed = store.records("formula", "time", "5000")[0]
    return "\n\n".join(
        [
            markdown.paragraph(
                f"""`FormulaClassifier()` with its defaults, which allow 20 terms, on the nine
                tables. Figures are percent correct in stratified 10-fold cross-validation, with the
                standard error of one repeat. Every learner has the same folds, from seeds 0 to
                {arguments.repeats - 1}; one with a single repeat has those of seed 0."""
            ),
            markdown.table(["Table", *results], _rows(results)),
            markdown.bullets(
                """The gap is the learner's mean less FormulaClassifier's, on the folds that both
                ran, with the standard error of those paired differences.""",
                """Conditions are the comparisons that a model is written with: splits for LightGBM
                and FIGS, conditions and linear terms for RuleFit, and for EBM the cuts between bins
                that differ. Fit times are CPU seconds on one thread. Both are means
                over the nine.""",
                """The planted XOR is of 3 among 30 fair columns, with 10% of labels flipped, so 90
                is the most to expect. Each repeat fits 2,000 rows and tests 10,000 new ones.""",
                f"""Peers ({", ".join(sorted(versions)) or "none run"}) have their defaults, except
                that to finish, EBM has 4 outer bags instead of 14, and on Wisc 3 at most 500
                rounds. They get text columns one-hot, and RuleFit and FIGS get medians for
                blanks."""
                + (f" Not run: {', '.join(missing)}." if missing else ""),
                """FormulaClassifier's defaults are the best of 22 settings on other tables: samples
                of telco churn, Adult, Titanic, splice, mushroom, tic-tac-toe, MONK's, ionosphere,
                Ljubljana breast cancer and six synthetic ones. Two rules were not chosen blind to
                the nine, though not for their sake: that exact thresholds are always taken, and
                that an XOR's gain is discounted. Without them, seed 0 gave a mean of 86.9.
                What a term pays for a new column's cuts is the most, of three tried, that kept the
                accuracy on the nine.""",
            ),
            markdown.paragraph(
                f"""A fit on 5,000 rows takes {timed["churn"]:.1f} s for telco churn's 19
                columns, and {timed["numbers"]:.1f} s for 20 columns of real numbers
                ({timed["hardware"]})."""
            ),
        ]
    )


def _records(section: str, learner: str, repeats: int) -> dict[str, list[store.Record]]:
    """Return each table's records, for the seeds that all tables have."""
    found = {name: store.records(section, learner, name) for name in (*tables.NINE, tables.PLANTED)}
    complete = min(repeats, *map(len, found.values()))
    return {name: records[:complete] for name, records in found.items()}


def _rows(results: dict[str, dict[str, list[store.Record]]]) -> list[list[str]]:
    def summary(by_table: list[list[store.Record]], sign: str = "") -> str:
        errors = [markdown.standard_error(records) for records in by_table]
        mean = np.mean([markdown.accuracy(records) for records in by_table])
        return f"{mean:{sign}.1f} ± {np.linalg.norm(errors) / len(errors):.1f}"

    def gaps(learner: str, name: str) -> list[store.Record]:
        pairs = zip(results[learner][name], results[OURS][name], strict=False)
        return [{"accuracy": np.subtract(a["accuracy"], b["accuracy"])} for a, b in pairs]

    def mean(learner: str, key: str) -> float:
        return np.mean([record[key] for name in tables.NINE for record in results[learner][name]])

    rows = {
        source.title: [summary([found[name]]) for found in results.values()]
        for name, source in tables.NINE.items()
    }
    rows["**Mean**"] = [
        f"**{summary([f[name] for name in tables.NINE])}**" for f in results.values()
    ]
    rows["Gap"] = [
        "" if learner == OURS else summary([gaps(learner, name) for name in tables.NINE], "+z")
        for learner in results
    ]
    rows["Repeats"] = [str(len(found["chess"])) for found in results.values()]
    rows["Conditions"] = [f"{mean(learner, 'conditions'):,.0f}" for learner in results]
    rows["Fit, seconds"] = [f"{mean(learner, 'seconds'):.2f}" for learner in results]
    rows["Planted XOR"] = [f"{markdown.accuracy(f[tables.PLANTED]):.1f}" for f in results.values()]
    return [[title, *cells] for title, cells in rows.items()]
