"""`corrviz evaluate`: cross-validate corrviz's learners beside the usual models."""

from __future__ import annotations

import json
from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from corrviz.cli.common import check_outputs
from corrviz.cli.flags import flags
from corrviz.cli.source import TableSource, table_source
from corrviz.cli.terminal import (
    INTERRUPTED,
    Bar,
    announcing_compile,
    catching_interrupt,
    note,
    plain,
    warn,
)
from corrviz.errors import CorrvizError
from corrviz.options import Options

if TYPE_CHECKING:
    import pandas as pd

    from corrviz.studies.comparison import Comparison
    from corrviz.studies.cross_validation import ComparisonPlan

_COPIES = 4  # of the table, that fetching it and dealing the folds hold at once


@click.command()
@table_source
@click.option(
    "--learners",
    metavar="LIST",
    help="From formula, boosted, fourier, enhanced and low-degree. All models are tested against "
    "the first, which is also printed.  [default: formula]",
)
@click.option(
    "--baselines",
    metavar="LIST",
    help="From majority, logistic, tree, adaboost and gradient-boosting, or none.  [default: all]",
)
@click.option("--folds", type=int, metavar="N", help="Folds.  [default: 10]")
@click.option("--repeats", type=int, metavar="N", help="Times to deal the folds.  [default: 1]")
@click.option("--features", is_flag=True, help="Try the baselines again with found features added.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object in place of tables.")
@click.option(
    "--save",
    metavar="FILE",
    help="Save the first learner, fitted on all rows, for `corrviz apply`.",
)
@click.option("--max-terms", type=int, metavar="N", help="Terms of formula.  [default: 20]")
@click.option("--rounds", type=int, metavar="N", help="Rounds of boosted.  [default: 100]")
@flags("formulas", Options.declared("formulas"))
@flags("about_data", Options.declared("question", "encoding"))
@flags("running", Options.declared("running"))
@click.option("--scheduler", metavar="ADDRESS", help="Run the folds on this Dask cluster.")
def evaluate(
    source: TableSource,
    features: bool,
    as_json: bool,
    save: str | None,
    scheduler: str | None,
    formulas: dict[str, Any],
    about_data: dict[str, Any],
    running: dict[str, Any],
    **values: Any,
) -> None:
    """Cross-validate short formula models on FILE, beside the usual models.

    Ctrl-C ends the run and prints the folds that are finished.

    \b
    corrviz evaluate customers.csv --target churn --save model.json
    corrviz evaluate --sample spect --learners formula,enhanced --features
    """
    typed = {name: value for name, value in values.items() if value is not None}
    options = Options(**running)
    check_outputs({"--save": save}, source.paths, source.file)

    with Bar(f"Reading {source.name}") as bar, ExitStack() as stack:
        from corrviz.files.write import write_whole
        from corrviz.search.workers import cluster
        from corrviz.studies.cross_validation import cross_validate
        from corrviz.studies.dataset import Dataset

        plan = _plan(typed, formulas, features, options.random_state)
        table, target, about_data = source.load(about_data, bar)
        data = Dataset.of(_in_memory(table, source.name), target, **about_data)
        stack.enter_context(announcing_compile(bar))
        interrupted = stack.enter_context(catching_interrupt())

        def watch(stage: str, fraction: float) -> bool:
            bar.show(stage, fraction)
            return interrupted.is_set()

        with ExitStack() as remote:
            if scheduler is not None:
                remote.enter_context(cluster(scheduler))
            bar.show("Cross-validating")
            found = cross_validate(data, plan, n_jobs=options.n_jobs, progress=watch)
        model = None
        if not interrupted.is_set():
            bar.show("Fitting on all rows")
            model = plan.fitted(plan.learners[0], data)

    for warning in found.warnings:
        warn(warning)
    if as_json:
        click.echo(_as_json(found, model))
    else:
        _print(found, model)
    if save and model is not None:
        write_whole(save, model.to_json(), inputs=source.paths)
        note(f"Wrote {save}")
    if interrupted.is_set():
        click.get_current_context().exit(INTERRUPTED)


def _in_memory(table: Any, name: str) -> pd.DataFrame:
    """Return all of a lazy table's rows, if they fit: each fold fits its models on nearly all."""
    import pandas as pd

    if isinstance(table, pd.DataFrame):
        return table

    from corrviz.cells.facts import facts_of, with_facts
    from corrviz.encoding import as_table
    from corrviz.files.memory import memory_bytes
    from corrviz.lazy import LazyTable

    lazy = LazyTable(table)
    first, n_rows = lazy.head(1000), lazy.count()
    row_bytes = max(first.nbytes / max(len(first), 1), 8 * first.num_columns)
    if _COPIES * row_bytes * n_rows > memory_bytes():
        raise CorrvizError(
            f"{name} has {n_rows:,} rows, too many for `corrviz evaluate`, which holds them all in "
            "memory. Give it a sample of them, or use `corrviz search`."
        )
    rows, facts = as_table(lazy.collect()), facts_of(table)
    return with_facts(rows, replace(facts, spellings=facts.spellings or facts_of(rows).spellings))


def _plan(
    typed: dict[str, Any], formulas: dict[str, Any], features: bool, seed: int
) -> ComparisonPlan:
    from corrviz.studies.cross_validation import ComparisonPlan

    chosen: dict[str, Any] = {name: typed[name] for name in ("folds", "repeats") if name in typed}
    for name in typed.keys() & {"learners", "baselines"}:
        words = typed[name].lower().replace(",", " ").split()
        chosen[name] = [] if words == ["none"] else words
    sizes = {"max_terms": typed.get("max_terms"), "n_rounds": typed.get("rounds")}
    return ComparisonPlan(
        parameters=formulas | {name: size for name, size in sizes.items() if size is not None},
        features=formulas if features else None,
        seed=seed,
        **chosen,
    )


def _as_json(found: Comparison, model: Any) -> str:
    def records(frame: pd.DataFrame) -> Any:
        return json.loads(frame.to_json(orient="records", double_precision=15))

    document = {
        "metric": "r2" if found.numeric else "accuracy",
        "rows": found.n_rows,
        "folds": found.folds,
        "repeats": found.repeats,
        "stopped": found.stopped,
        "warnings": found.warnings,
        "results": records(found.to_frame()),
        "terms": None if model is None else records(model.to_frame()),
    }
    return json.dumps(document, indent=2, allow_nan=False)


def _print(found: Comparison, model: Any) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    console = Console(markup=False, emoji=False, highlight=False)

    def section(heading: str, cells: pd.DataFrame, legend: str) -> None:
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, show_edge=False)
        for name in cells.columns:
            wordy = name in ("Model", "Verdict")
            table.add_column(name, justify="left" if wordy else "right", no_wrap=name != "Model")
        for row in cells.itertuples(index=False):
            table.add_row(*row)
        console.print(Text(plain(heading), "bold"), table, Text(legend, "dim"), "", sep="\n")

    if not found.results:
        console.print("Stopped before two folds were finished, so there is nothing to compare.")
        return
    first = next(iter(found.results.values())).title
    section(f"Predicting {found.target}: {found.describe()}", found.to_text(), found.legend())
    if len(helped := found.to_text(features=True)):
        section("Do found features help?", helped, "The features were found afresh in each fold.")
    if model is not None:
        console.print(Text(f"{first}, fitted on all rows", "bold"))
        for line in model.lines():
            click.echo(plain(line))
