"""`assess`: the figures of formulas that are given, with no search."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from corrviz.bits import truth_of
from corrviz.discovery.class_search import bonferroni
from corrviz.discovery.finding import Finding
from corrviz.discovery.problem import prepare
from corrviz.discovery.result import Discovery
from corrviz.discovery.size import size_of
from corrviz.encoding import as_table
from corrviz.encoding.binding import bind
from corrviz.errors import CorrvizError
from corrviz.export.features import FeatureSet
from corrviz.formula import Condition, Formula
from corrviz.options import Options, takes

_NO_SEARCH = "These formulas were given, not searched for."
_SAME_ROWS = (
    "The p-values allow only for the number of formulas given. Formulas that were found or tuned "
    "on these same rows look better here than they are: check them on new rows."
)


@takes({**Options.declared("question", "encoding"), "score": Options.declared()["score"]})
def assess(table: Any, target: Any, formulas: Any, **options: Any) -> Discovery:
    """Measure and test your own rules, or saved findings, on a table that has the outcome.

    Parameters
    ----------
    table
        The data: a pandas, polars or Arrow table.
    target
        The name of the column to explain.
    formulas
        Rules written with `corrviz.col`, by name or in a list; or one rule; or a `FeatureSet`,
        or a `Discovery`, whose columns are then read as they were in its search.
    **options

    Returns
    -------
    Discovery
        A finding for each formula, in the order given, and for each class if several are asked
        about. The p-values are corrected only for how many there are.

    Examples
    --------
    >>> import corrviz
    >>> table = corrviz.load_sample("telco_churn")
    >>> rule = (corrviz.col("tenure") <= 12) & corrviz.col("contract").isin(["Month-to-month"])
    >>> mine = assess(table, "churn", {"mine": rule})["mine"]
    >>> mine.n_true, round(mine.rate_true, 2), round(mine.rate_false, 2)
    (1994, 0.51, 0.17)
    """
    table, classes = as_table(table), {}
    if isinstance(formulas, Discovery):
        # Each finding keeps its class, even if another has become the rarer in this table.
        if formulas.target == str(target) and options.get("positive") is None:
            classes = {finding.name: finding.positive for finding in formulas}
            if len(formulas.questions) == 1:
                options["positive"] = next(iter(formulas.questions))
        formulas = formulas.features
    problem = prepare(table, target, Options(**options))
    doubts = list(problem.row_warnings)
    if isinstance(formulas, FeatureSet):
        problem, features = replace(problem, encoder=formulas.encoder), formulas
        settled = set(table.attrs.get("corrviz", {}).get("doubts", ()))
        settled -= set(features.encoder.file_doubts(table))
        doubts = [doubt for doubt in doubts if doubt not in settled]
    else:
        encoder = problem.encoded.encoder
        rules = {name: bind(rule, encoder) for name, rule in _named(formulas).items()}
        features = FeatureSet.from_formulas(rules, problem.encoded.columns)
    if not len(features):
        raise CorrvizError("There are no formulas to assess. Give at least one.")
    if taken := [name for name in features.columns if name in problem.not_inputs]:
        raise CorrvizError(f"A formula uses the column {taken[0]!r}, which is not an input here.")

    asked = [
        (name, formula, question)
        for question in problem.questions
        for name, formula in features.formulas.items()
        if len(problem.questions) == 1 or classes.get(name) in (None, question.positive)
    ]
    findings = []
    for name, formula, question in asked:
        truth = truth_of(formula, features.encoder.evaluate(formula.conditions, problem.table))
        measures = question.measure(truth, problem.options.score)
        findings.append(
            Finding(
                name=name if len(asked) == len(features) else f"{name} ({question.positive})",
                formula=formula,
                positive=question.positive,
                p_adjusted=bonferroni(question.test().log_p(truth) + math.log(len(asked))),
                proven=False,
                **measures._asdict() | size_of(question, truth, measures)._asdict(),
            )
        )
    return Discovery(
        findings=tuple(findings),
        exact=False,
        proof=_NO_SEARCH,
        nodes=0,
        warnings=doubts + features.check(problem.table),
        notes=[*(note for note in problem.notes if note not in problem.encoded.notes), _SAME_ROWS],
        stopped=False,
        searched=False,
        target=problem.target,
        options=problem.options,
        rows=problem.rows,
        questions={question.positive: question for question in problem.questions},
        table=table,
        encoded=problem.encoded,
    )


def _named(formulas: Any) -> dict[str, Any]:
    """Return rules by name, numbering those that have none."""
    if isinstance(formulas, Mapping):
        return dict(formulas)
    is_one = isinstance(formulas, Formula | Condition | str) or not isinstance(formulas, Iterable)
    rules = [formulas] if is_one else list(formulas)
    return {
        rule.name if isinstance(rule, Finding) else f"rule_{number}": getattr(rule, "formula", rule)
        for number, rule in enumerate(rules, 1)
    }
