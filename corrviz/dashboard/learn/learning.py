"""The Learn page's comparison: its controls, its background work and its results."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from corrviz.dashboard.shared import state, widgets
from corrviz.dashboard.shared.jobs import Job
from corrviz.dashboard.shared.workspace import Workspace
from corrviz.formula import OPERATORS
from corrviz.plots import learning as plots
from corrviz.questions.asking import DESIGN_OPTIONS, OUTCOME_OPTIONS
from corrviz.studies import learner_registry
from corrviz.studies.comparison import Comparison
from corrviz.studies.cross_validation import ComparisonPlan, cross_validate
from corrviz.studies.dataset import Dataset

_LEARNERS_HELP = """
- **Formula model**: a few formulas with weights fitted together. The one to use.
- **Boosted formulas**: AdaBoost on parities of up to three conditions, as in Reyzin's slides.
- **Fourier**: Drake & Ventura's vote of 1,000 formulas. Standard uses XOR; enhanced adds AND, OR.
- **Low degree (LMN)**: the vote of every parity of up to two conditions.

Every other model is tested against the first.
"""


@dataclass(frozen=True)
class LearnResult:
    """A comparison, and each learner fitted on all rows, by title.

    A stop costs no finished model: those in `from_before` are carried over from the run before.
    """

    comparison: Comparison
    models: dict[str, Any]
    from_before: set[str]


def controls(workspace: Workspace) -> object:
    """Show the choices, start the work when Compare is pressed, and return the choices as set."""
    numeric = workspace.problem().questions[0].numeric
    names = ["formula"] if numeric else list(learner_registry.LEARNERS)
    title = partial(learner_registry.title, numeric=numeric)
    left, middle, right = st.columns([3, 1, 1])
    learners = left.multiselect(
        "Learners",
        names,
        format_func=title,
        help=_LEARNERS_HELP,
        **state.kept("learn_learners", ["formula"], among=names),
    )
    max_terms = middle.number_input(
        "Most terms", 1, 100, help="For the formula model.", **state.kept("learn_terms", 20)
    )
    folds = right.number_input(
        "Folds",
        2,
        20,
        help="The rows are dealt into this many parts, and each is predicted from the others.",
        **state.kept("learn_folds", 5),
    )
    with st.expander("More options"):
        baselines = st.multiselect(
            "Compare with",
            list(learner_registry.BASELINES),
            format_func=title,
            **state.kept("learn_baselines", list(learner_registry.BASELINES)),
        )
        repeats, parameters = _more_options()
    with st.container(horizontal=True, vertical_alignment="center"):
        pressed = st.button("Compare", key="learn_start", type="primary", icon=":material/balance:")
        with_features = st.checkbox(
            "Also test whether found features help the usual models",
            **state.kept("learn_features", False),
        )
    if any(workspace.data_options().get(role) for role in DESIGN_OPTIONS):
        st.caption(
            "These models predict the target itself. Known factors and a treatment are ordinary "
            "inputs here, and the time observed is left out."
        )
    settings = learners, baselines, parameters, max_terms, with_features, folds, repeats
    if pressed:
        with widgets.mistakes():
            plan = ComparisonPlan(
                learners=learners,
                baselines=baselines,
                parameters=parameters | {"max_terms": max_terms},
                features=_last_search(workspace) if with_features else None,
                folds=folds,
                repeats=repeats,
            )
            options = _data_options(workspace)
            work = partial(_work, workspace.rows, workspace.target, options, plan)
            workspace.start("learn", work, settings=settings)
    return settings


def _data_options(workspace: Workspace) -> dict[str, Any]:
    """Return how the table is read, with its weights, counts and groups."""
    options = workspace.data_options()
    # These are not known when a prediction is wanted.
    options["exclude"] += tuple(filter(None, map(options.get, OUTCOME_OPTIONS)))
    if options["encoding"] == "auto":
        del options["encoding"]  # the papers' learners then keep the papers' encoding
    return {name: value for name, value in options.items() if name not in DESIGN_OPTIONS}


def _more_options() -> tuple[int, dict[str, Any]]:
    columns = st.columns([1, 1, 1, 2])
    repeats = columns[0].number_input(
        "Repeats", 1, 30, help="Times to deal the folds anew.", **state.kept("learn_repeats", 1)
    )
    rounds = columns[1].number_input("Boosting rounds", 1, 1000, **state.kept("learn_rounds", 100))
    order = columns[2].selectbox(
        "Most conditions in a term",
        [0, *range(1, 9)],
        format_func=lambda order: str(order or "Learner's own"),
        **state.kept("learn_order", 0),
    )
    types = columns[3].multiselect(
        "Function types",
        list(OPERATORS),
        format_func=lambda type: OPERATORS[type].word,
        placeholder="Learner's own",
        help="For the formula model and boosted formulas.",
        **state.kept("learn_types", []),
    )
    chosen = {"n_rounds": rounds, "max_order": order, "types": tuple(types)}
    return repeats, {name: value for name, value in chosen.items() if value}


def _last_search(workspace: Workspace) -> dict[str, Any]:
    """Return the options that find the kind of features that the user last found."""
    job = workspace.jobs.get("search")
    if job is None or job.result is None or workspace.is_stale(job):
        return {}
    options = job.result.found.options
    names = ("top", "types", "max_order", "direction", "min_support")
    selection = None if options.capacity else options.selects.name
    rest = {"scoring": options.score, "selection": selection, "negation": options.negates}
    return {name: getattr(options, name) for name in names} | rest


def _work(
    table: pd.DataFrame, target: str, options: dict[str, Any], plan: ComparisonPlan, job: Job
) -> LearnResult | None:
    job.report("Encoding the columns")
    data = Dataset.of(table, target, **options)
    job.report("Cross-validating", 0)
    found = cross_validate(data, plan, progress=job.report)
    if not found.results:  # stopped too soon, so the page goes back to the result before
        return None
    models = {}
    for name in plan.learners:
        if job.report("Fitting on all rows", 1):
            break
        models[learner_registry.title(name, data.numeric)] = plan.fitted(name, data)
    before = (
        job.replaced.result.models if job.stopping and job.replaced and job.replaced.result else {}
    )
    return LearnResult(found, before | models, before.keys() - models.keys())


def summary(found: Comparison) -> None:
    """Show the first learner beside the best of the usual models."""
    first, *_ = found.models()
    grid = st.grid(4, min_column_width=200)
    grid.metric(first.title, found.show(first.score), help=f"{found.metric} on unseen rows.")
    grid.metric("Its terms", f"{first.terms:,.0f}", help="The mean over the folds.")
    if usual := [result for result in found.models() if not result.curve]:
        best = max(usual, key=lambda result: result.score)
        grid.metric(best.title, found.show(best.score), help="The best of the usual models.")
        verdict = {"better": best.title, "worse": first.title}.get(
            best.verdict, "Too close to call"
        )
        grid.metric("Better of the two", verdict, help="By a paired permutation test.")


def comparison(found: Comparison) -> None:
    """Show the table of results and its figures."""
    if found.warnings:
        st.warning(widgets.bullets(found.warnings))
    st.dataframe(found.to_text(), hide_index=True, key="learn_results")
    st.caption(widgets.plain(f"{found.describe()} {found.legend()}"))
    widgets.chart(plots.scores(found), "learn_scores")
    grid = st.grid(2, min_column_width=380)
    with grid.container():
        st.subheader(f"{found.metric} against number of terms", anchor=False)
        widgets.chart(plots.curves(found), "learn_curves")
        st.caption("Where the curve flattens, more terms only make the model longer.")
    if not found.numeric:
        with grid.container():
            st.subheader("Margins", anchor=False)
            widgets.chart(plots.held_out_margins(found), "learn_margins")
            st.caption(
                "A margin is the right class's lead, as a share of the whole vote. The curve's "
                "height at 0 is the error."
            )


def features(found: Comparison) -> None:
    """Show the usual models with and without found features."""
    cells = found.to_text(features=True)
    if cells.empty:
        st.info('Tick "Also test whether found features help the usual models", and press Compare.')
        return
    st.dataframe(cells, hide_index=True, key="learn_helped")
    st.caption(
        f"{found.metric} on unseen rows, from the table's columns alone and with a 0/1 column per "
        "finding added. The search, with the options of your last one, is run again inside each "
        "fold: features found on all rows would have seen the answers."
    )
