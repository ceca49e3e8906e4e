"""Ask of a new table what a search asked of its own: the class, the design and the codes."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from corrviz.discovery.problem import prepare
from corrviz.discovery.within import Segment
from corrviz.encoding import Encoder, bind
from corrviz.errors import CorrvizError, Mention, Message, folded
from corrviz.export.features import FeatureSet
from corrviz.export.plain import formula_from_dict
from corrviz.export.schema import Saved, checked, damaged
from corrviz.formula import Condition, Formula, as_formula
from corrviz.options import Options
from corrviz.options.domains import BY_ROW, NO_COLUMN, Column, Columns, Domain, as_names
from corrviz.options.search import defaults_beside
from corrviz.questions.asking import DESIGNS, OUTCOME_OPTIONS, Study, ask
from corrviz.record import Finding
from corrviz.record.analysis import features_of
from corrviz.record.subject import label


class _Asked(Saved, frozen=True, rename={"positive": "class"}):
    """A feature's question, as `Subject.asked` has it."""

    target: str
    positive: Any
    arm: Any
    options: dict[str, Any]
    within: dict[str, Any] | None = None
    hidden_by: tuple[str, ...] = ()


def hiding_columns(features: FeatureSet) -> dict[str, tuple[str, ...]]:
    """Return, for each feature that has them, the columns beside which its effect is measured."""
    return {name: it.hidden_by for name, it in _remembered(features).items() if it.hidden_by}


def searched_target(features: FeatureSet) -> str | None:
    """Return the target that these features were found for, if they remember one."""
    return next((each.target for each in _remembered(features).values()), None)


def segment_of(known: FeatureSet) -> Segment | None:
    """Return the rows that these features were found within, if those were not all."""
    rules = [each.within for each in _remembered(known).values()]
    if any(rule != rules[0] for rule in rules):
        raise CorrvizError("These findings are of different rows. Assess each search's apart.")
    return Segment(formula_from_dict(rules[0]), known.encoder) if rules and rules[0] else None


def look_inside(
    table: pd.DataFrame, target: Any, rule: Any, given: dict[str, Any]
) -> tuple[Segment, Options]:
    """Return the rows of a rule, a finding or a feature, and the options for a search of them."""
    known = features_of([rule], {}, Encoder()) if isinstance(rule, Finding) else rule
    if isinstance(rule, Formula | Condition):
        known = FeatureSet({})
    elif not isinstance(known, FeatureSet) or len(known) != 1:
        what = f"{len(known)} features" if isinstance(known, FeatureSet) else type(rule).__name__
        fault = f" takes one finding, one feature or a rule such as col('age') > 40, not {what}."
        raise CorrvizError(Message(Mention("within"), fault))
    else:
        [rule] = known.formulas.values()
    asked, columns = _remembered(known).values(), {folded(name) for name in table.columns}
    is_same = all(folded(it.target) == folded(target) for it in asked)
    options = _options(asked, str(target), columns, given, is_same)
    options = replace(options, **({} if "top" in given else defaults_beside(vars(options))))
    # Columns are read, and the class and the control arm chosen, on all the rows: on a few of them
    # the other class may be the rarer, or a column of counts may pass for one of yes and no.
    named = set(map(folded, as_formula(rule).columns))
    exclude = [name for name in options.exclude if folded(name) not in named]
    whole = prepare(table, target, replace(options, exclude=tuple(exclude)))
    if taken := [name for name in whole.not_inputs if folded(name) in named]:
        fault = f" uses the column {taken[0]!r}, which is not an input here."
        raise CorrvizError(Message(Mention("within"), fault))
    readers = dict(whole.encoded.encoder.readers)
    for name, reader in known.encoder.readers.items():
        if name not in readers or readers[name].kind != reader.kind:
            readers[name] = reader
    encoder = Encoder(readers.values())
    [formula] = FeatureSet.from_formulas({"rule": bind(rule, encoder)}, encoder).formulas.values()
    decided = whole.asked.keys() & {"positive", "baseline", "groups", "missing_codes"}
    return Segment(formula, encoder), replace(options, **{it: whole.asked[it] for it in decided})


def options_again(
    names: Iterable[Any], target: Any, known: FeatureSet, given: dict[str, Any]
) -> tuple[Options, bool]:
    """Return the options for a table of these columns, and whether the outcome is as searched."""
    asked, columns = _remembered(known).values(), set(map(folded, names))
    # Beside the old target, a new one is another outcome. In its place, it is only another name.
    is_same = not any(folded(it.target) in columns - {folded(target)} for it in asked)
    return _options(asked, str(target), columns, given, is_same), is_same


def ask_again(
    table: pd.DataFrame, target: Any, known: FeatureSet, given: dict[str, Any], inputs: list[str]
) -> tuple[Study, dict[str, list[int]]]:
    """Ask with the options `given`, and otherwise with those that `known` remembers.

    Also returns, for each feature that keeps its class and arm, the positions of its questions.
    """
    asked = _remembered(known)
    put = ask if (segment := segment_of(known)) is None else segment.ask
    options, is_same = options_again(table.columns, target, known, given)
    if "positive" in given or not is_same:
        return put(table, target, options, inputs=inputs), {}
    try:
        study = put(table, target, options, inputs=inputs)
    except CorrvizError as error:
        put(table, target, replace(options, positive=None), inputs=inputs)  # raises any other fault
        way_out = " The search was for that class. Name another with ", Mention("positive"), "."
        raise CorrvizError(Message(error.args[0], *way_out)) from None

    has_other_arms = options.compare is None and bool(given.keys() & {"treatment", "baseline"})

    def places(positive: Any, arm: Any) -> list[int]:
        return [
            at
            for at, question in enumerate(study.questions)
            if options.positive is not None or positive is None or _is(question.positive, positive)
            if None in (arm, question.arm) or has_other_arms or _is(question.arm, arm)
        ]

    # Of several classes the table may have just two, of which only one is asked about unbidden.
    for positive, arm in dict.fromkeys((it.positive, it.arm) for it in asked.values()):
        if options.positive is None and not places(positive, arm):
            with suppress(CorrvizError):
                other = put(table, target, replace(options, positive=positive), inputs=inputs)
                new = [it for it in other.questions if it.key not in _keys(study)]
                if np.array_equal(other.rows, study.rows):
                    study = replace(study, questions=(*study.questions, *new))
    return study, {name: places(it.positive, it.arm) for name, it in asked.items()}


def _remembered(features: FeatureSet) -> dict[str, _Asked]:
    return {name: checked(it, _Asked, repr(name)) for name, it in features.questions.items() if it}


def _options(
    asked: Collection[_Asked],
    target: str,
    columns: set[str],
    given: dict[str, Any],
    same_outcome: bool,
) -> Options:
    """Return the remembered options as they apply to a table with these columns, then `given`."""
    declared = Options.declared("question", "encoding")
    each = [_for_target(it, target, same_outcome) for it in asked]
    options = {}
    for name in {name for it in each for name in it}:
        if name not in declared:
            raise damaged(f"There is no option {name!r}", "a question")
        value = options[name] = declared[name].check(each[0].get(name))
        if name in given:
            continue
        if any(it.get(name) != each[0].get(name) for it in each):
            fault = "These findings come from searches that differ in ", Mention(name)
            raise CorrvizError(Message(*fault, ". Give it here, or assess each search's apart."))
        is_role = declared[name].topic == "question"
        if is_role and isinstance(declared[name].domain, Column | Columns):
            _require_columns(name, value, columns)
    # A column that the formulas do not use need not be there.
    codes = {n: c for n, c in (options.get("missing_codes") or {}).items() if folded(n) in columns}
    options["exclude"] = [name for name in options.get("exclude", ()) if folded(name) in columns]
    options |= given
    for design in DESIGNS:  # a baseline, say, is a value of the column that has been replaced
        for name in set(design.accepts) - given.keys() if given.keys() & design.needs else ():
            options.pop(name, None)
    for name, more in (declared["missing_codes"].check(given.get("missing_codes")) or {}).items():
        codes[name] = (*codes.get(name, ()), *more)
    options["missing_codes"] = codes or None
    return Options(**options)


def _for_target(asked: _Asked, target: str, same_outcome: bool) -> dict[str, Any]:
    """Return a search's options for its target under a new name, or for another outcome."""
    options, old = dict(asked.options), asked.target
    if not same_outcome:
        # What describes the rows still holds, unless it names the new target.
        of_outcome = ("positive", "nominal", "encoding", *OUTCOME_OPTIONS)
        return {n: it for n, it in options.items() if n not in of_outcome and it != target}
    if folded(old) == folded(target):
        return options
    for name in options.keys() & {"missing_codes", "encoding"}:
        options[name] = {target if it == old else it: how for it, how in options[name].items()}
    if "nominal" in options:
        options["nominal"] = [target if it == old else it for it in options["nominal"]]
    return options


def _require_columns(role: str, value: Any, columns: set[str]) -> None:
    way_out = " Give it here, or ask another question with ", Mention(role, None), "."
    if value == BY_ROW:
        fault = " row by row, which is not remembered."
        raise CorrvizError(Message("The search was given ", Mention(role), fault, *way_out))
    if absent := [name for name in as_names(value) if folded(name) not in columns | {NO_COLUMN}]:
        fault = f", but this table has no column {absent[0]!r}."
        raise CorrvizError(Message("The search had ", Mention(role, value), fault, *way_out))


def _is(value: Any, remembered: Any) -> bool:
    spelt = Domain().literal(value)
    return bool(spelt == remembered) or folded(label(spelt)) == folded(label(remembered))


def _keys(study: Study) -> list[Any]:
    return [question.key for question in study.questions]
