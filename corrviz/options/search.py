"""The options of `discover`.

To add one, declare it here and read it where it is used. Its flag, its control, its place in the
repeat command and its entry in the docstring follow.
"""

# ruff: noqa: RUF009  (`option` returns a dataclass field)

import math
from collections.abc import Container, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from corrviz.errors import CorrvizError, Mention, Message
from corrviz.formula import OPERATORS, TYPES, FormulaType
from corrviz.limits import MAX_TOP
from corrviz.options.declaration import Declared, option
from corrviz.options.domains import (
    CodesByColumn,
    Column,
    Columns,
    Domain,
    Encodings,
    Hierarchies,
    Number,
    OneOf,
    SomeOf,
    Switch,
)
from corrviz.options.selections import FLAG, SELECTIONS, Selection

MAX_REPEATS = 100_000  # shuffles or resamples, each of which is a search
MOST_RULES = 8  # under `capacity`, unless `top` is given
# The rules are ANDs, chosen together for their cases, and cross-validated.
NOT_WITH_CAPACITY = (
    *("types", "score", "direction", "selection", "min_support", "engine", "budget"),
    *("permutations", "holdout", "bootstrap"),
)
_COUNT = Number(f"a whole number from 0 to {MAX_REPEATS:,}", 0, MAX_REPEATS, whole=True, step=10)
_TYPES = SomeOf(metavar="LIST", labels={name: each.word for name, each in OPERATORS.items()})
_ORDERS = {None: "No limit"} | {order: f"Up to {order}" for order in range(1, 31)}
_SCORES = OneOf(
    labels={"balanced": "Balanced", "coefficient": "Paper's coefficient", "phi": "Correlation"},
    meanings={
        "balanced": "the share of the outcome's rows that a formula selects, minus the share of "
        "the other rows that it selects",
        "coefficient": "agreements minus disagreements, per row",
        "phi": "Pearson's correlation, which favours small, pure groups",
    },
)
_ENCODINGS = {
    "auto": "Automatic",
    "paper": "As in the paper",
    "best": "Best threshold",
    "quantiles": "Quantiles",
    "cuts": "Cut points",
    "number": "Number, ignoring text",
    "ordinal": "Ordered categories",
    "categories": "One per category",
    "tags": "Tags",
    "words": "Words",
    "bits": "Fewest bits",
    "skip": "Leave out",
}
_DIRECTIONS = {"both": "Either way", "positive": "More of the outcome", "negative": "Less of it"}
_SELECTIONS = OneOf(
    labels={name: each.label for name, each in SELECTIONS.items()},
    meanings={name: each.meaning for name, each in SELECTIONS.items()},
)


def auto_budget(one_pass: float, n_classes: int = 1, least: float = 1.5e10) -> float:
    """Return the operations that ``budget="auto"`` allows, given `Encoded.one_pass`.

    That is about three seconds of one core, or on a large table enough for beams in every round.
    """
    return max(least, 4_000 * n_classes * one_pass)


def defaults_beside(options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the defaults that differ from the declared ones, given these other options."""
    return {"top": MOST_RULES} if options.get("capacity") else {}


@dataclass(frozen=True, kw_only=True)
class Options(Declared):
    """The keyword options of `corrviz.discover` but `progress`, as the caller gave them."""

    positive: Any = option(
        None,
        Domain(),
        "Outcome of interest",
        "The target value of interest. Of two: true, yes or the larger number, else the rarer.",
        "Without it, three or more classes are each searched against the rest, and three or more "
        "numbers are a numeric target. With a duration it is the event, which is asked for unless "
        "the values make it plain.",
        topic="question",
    )
    types: tuple[FormulaType, ...] = option(
        TYPES,
        _TYPES,
        "Function types",
        f"The formulas to search, from {', '.join(OPERATORS)}.",
        "OR: any condition holds. AND: all hold. XOR: an odd number hold, which catches columns "
        "that matter only together. m of n: a checklist, such as at least 3 of 7 signs. OR of "
        "ANDs: this and that, or those three.",
        topic="formulas",
        prominent=True,
    )
    top: int = option(
        10,
        Number(f"a whole number from 1 to {MAX_TOP:,}", 1, MAX_TOP, whole=True),
        "Findings wanted",
        "Findings wanted, for each class.",
        f"With a capacity it is the most rules, and {MOST_RULES} unless given.",
    )
    max_order: int | None = option(
        None,
        Number("a whole number, 1 or more", 1, whole=True, words={"none": None}, labels=_ORDERS),
        "Conditions per formula",
        "The most conditions in a formula. Short ones are easier to read and quicker to prove.",
        topic="formulas",
        prominent=True,
    )
    score: Literal["balanced", "coefficient", "phi"] = option(
        "balanced", _SCORES, "Score", "How a formula is scored.", prominent=True
    )
    direction: Literal["both", "positive", "negative"] = option(
        "both",
        OneOf(labels=_DIRECTIONS),
        "Direction",
        "Look for rows with more of the outcome (positive), with less (negative), or both.",
    )
    selection: Literal["standalone", "diverse", "distinct", "all"] | None = option(
        None, _SELECTIONS, "Which findings", "Which formulas are listed.", usual="standalone"
    )
    encoding: str | Mapping[str, Any] = option(
        "auto",
        Encodings(labels=_ENCODINGS),
        "Encoding",
        "How columns become conditions, for all or by column: auto, paper, best, quantiles:8, "
        "cuts:18,65, number, ordinal:low,mid,high, categories, tags, tags:SEPARATOR, words, bits "
        "or skip.",
        topic="encoding",
    )
    nominal: tuple[str, ...] = option(
        (), Columns(), "Kind: Category", "Number columns that are categories.", topic="encoding"
    )
    exclude: tuple[str, ...] = option(
        (), Columns(), "Encoding: Leave out", "Columns to leave out.", topic="encoding"
    )
    missing_codes: Mapping[str, Any] | None = option(
        None,
        CodesByColumn(),
        "Missing codes",
        "By column, the target included, the values that mean missing, such as -9 or 999.",
        topic="encoding",
    )
    pool: Mapping[str, Any] | None = option(
        None,
        CodesByColumn(metavar="NAME=COLUMNS"),
        "Pooled columns",
        "By a new name, columns that are one set of tags, such as dx1 to dx20.",
        topic="encoding",
    )
    hierarchy: Mapping[str, Any] | None = option(
        None,
        Hierarchies(),
        "Hierarchy",
        "By column, each item's group. The search chooses between items and groups.",
        topic="encoding",
    )
    negation: bool | None = option(
        None, Switch(), "Allow NOT", "Allow NOT on conditions.", topic="formulas", usual=True
    )
    min_support: float = option(
        0,
        Number("a share from 0 to 0.5", 0, 0.5),
        "Smallest group",
        "The least share of rows on either side of a formula.",
    )
    weights: Any = option(
        None,
        Column(numbers=True),
        "Sampling weights",
        "The column of sampling or importance weights, as in a survey.",
        "The weighted effect is what is tested, and rescaling the weights changes nothing.",
        topic="question",
        asks="Do some rows count for more than others?",
    )
    counts: Any = option(
        None,
        Column(numbers=True),
        "Counts",
        "The column that says how many cases each row stands for.",
        "The result is that of repeating each row so often.",
        topic="question",
        asks="Does a row stand for several identical cases?",
    )
    groups: Any = option(
        None,
        Column(automatic=True),
        "Groups",
        "The column that ties rows together, such as a patient's id, or none.",
        "Tests allow for it, and holdouts, shuffles, resamples and folds move whole groups. By "
        "default it is a column that looks like a repeated id, if there is one.",
        topic="question",
        asks="Do several rows belong to one person or unit?",
    )
    adjust_for: tuple[str, ...] = option(
        (),
        Columns(),
        "Known factors",
        "Columns whose effect is already known, such as age or a model's predictions.",
        "Findings are what goes with the target beyond them.",
        topic="question",
        asks="What goes with it, beyond what we already know?",
    )
    treatment: Any = option(
        None,
        Column(),
        "Treatment",
        "The column of randomised arms. Findings are where an arm's effect differs.",
        "Each arm is set against the baseline.",
        topic="question",
        asks="For whom does a treatment work, as in an A/B test?",
    )
    baseline: Any = option(
        None,
        Domain(),
        "Baseline",
        "The control arm of the treatment, or the earlier of the two values that are compared.",
        "Without it: false, no, the smallest number, the earliest date or a plain word such as "
        "control or before. Otherwise you are asked.",
        topic="question",
    )
    duration: Any = option(
        None,
        Column(numbers=True),
        "Time observed",
        "The column of time observed. The target then says whether the event was seen.",
        "Findings are where the hazard differs.",
        topic="question",
        asks="What makes it happen sooner or later?",
    )
    exposure: Any = option(
        None,
        Column(numbers=True),
        "Time at risk",
        "The column of exposure, such as years insured. The target is then a count of events.",
        "Findings are where the rate differs, as rate ratios.",
        topic="question",
        asks="How often does it happen, per time at risk?",
    )
    compare: Any = option(
        None,
        Column(),
        "Periods or groups",
        "The column of two periods or groups. Findings are why the target moved between them.",
        "Each is a segment whose own rate moved, or whose share of the rows did.",
        topic="question",
        asks="Why did it move between two periods or groups?",
    )
    capacity: float | None = option(
        None,
        Number("a share of the rows, such as 0.05, up to 0.9", 0, 0.9, but=0),
        "Rows you can act on",
        "The share of rows that you can act on. Findings are a few rules that together flag at "
        "most that share, and catch the most cases.",
        topic="question",
        asks="Whom should we act on?",
    )
    engine: Literal["auto", "paper"] = option(
        "auto",
        OneOf(labels={"auto": "Tuned", "paper": "The paper's"}),
        "Engine",
        "The tuned search, or the best-first search as Drake and Ventura published it.",
        "The paper's lists the raw top scores without NOT, and suits a few dozen conditions.",
    )
    budget: float | Literal["auto"] | None = option(
        "auto",
        Number(
            "a number of operations, auto or none", 1, 1e300, words={"auto": "auto", "none": None}
        ),
        "Effort",
        "The work allowed, in operations such as 1e11; none runs until proven.",
        "The default takes a few seconds. More proves more, and may find better formulas.",
        topic="formulas",
        prominent=True,
    )
    time_limit: float | None = option(
        None,
        Number("a positive time in seconds", but=0, step=10),
        "Time limit (seconds)",
        "Stop after this many seconds, and keep the best so far.",
    )
    permutations: int = option(
        0,
        _COUNT,
        "Shuffles of the target",
        "Searches of a shuffled target, for sharper p-values and a chance level.",
        "Try 100; each costs up to one more search.",
    )
    holdout: float = option(
        0,
        Number("a share from 0 to 0.9", 0, 0.9, step=5),
        "Rows kept aside",
        "The share of rows hidden from the search, to confirm the findings on. Try a quarter.",
    )
    bootstrap: int = option(
        0,
        _COUNT,
        "Resamples",
        "Searches of resampled rows, to see how often each finding's columns come back.",
        "Try 20; each costs up to one more search.",
    )
    sample_size: int | None = option(
        None,
        Number("a number of rows, 100 or more", 100, whole=True),
        "",
        "The rows to search of a table that is not in memory. It is measured on all of them.",
        "Without it, up to a million rows are searched whole, and of more 400,000; fewer if the "
        "table has over 50 columns. A table in memory is always searched whole.",
    )
    n_jobs: int = option(
        -1,
        Number("a number of threads, or -1 for all cores", -math.inf, whole=True, but=0),
        "",
        "Threads, or -1 for all cores. The answer does not depend on it.",
        topic="running",
    )
    random_state: int = option(
        0,
        Number("a whole number, 0 or more", whole=True),
        "Random seed",
        "The seed of every random choice: shuffles, resamples, folds and rows kept aside.",
        topic="running",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in NOT_WITH_CAPACITY if self.capacity else ():
            if getattr(self, name) != self.declared()[name].default:
                reason = (
                    ", which chooses and cross-validates its rules in its own way. Leave it out."
                )
                clash = Mention(name), " cannot be used with ", Mention("capacity")
                raise CorrvizError(Message(*clash, reason))
        for refused, mention in (
            (self.score == "phi", Mention("score", "phi")),
            (self.selects.keep != "all", Mention("selection", self.selection)),
            (self.negates, Mention("negation")),
        ):
            if refused and self.engine == "paper":
                advice = ". Leave it out, or use ", Mention("engine", "auto"), "."
                raise CorrvizError(Message("The paper's engine cannot honour ", mention, *advice))

    @property
    def selects(self) -> Selection:
        """`selection` with its default filled in. A `capacity` has a selection of its own."""
        if self.capacity:
            return FLAG
        usual = "all" if self.engine == "paper" else self.declared()["selection"].usual
        return SELECTIONS[self.selection or usual]

    @property
    def negates(self) -> bool:
        """`negation` with its default filled in."""
        return self.engine != "paper" if self.negation is None else bool(self.negation)

    def for_encoding(self, without: Container[str] = ()) -> dict[str, Any]:
        """Return the options on columns, as `encode` and the learners take them, less `without`."""
        encoding, codes = self.encoding, self.missing_codes or {}
        pool, hierarchy = self.pool or {}, self.hierarchy or {}
        if not isinstance(encoding, str):
            encoding = {name: how for name, how in encoding.items() if name not in without}
        return {
            "encoding": encoding,
            "nominal": tuple(name for name in self.nominal if name not in without),
            "exclude": tuple(name for name in self.exclude if name not in without),
            "missing_codes": {name: codes[name] for name in codes if name not in without} or None,
            "pool": {n: [it for it in own if it not in without] for n, own in pool.items()} or None,
            "hierarchy": {name: it for name, it in hierarchy.items() if name not in without}
            or None,
        }
