"""Read an OR part by part: the rows that each covers, alone and with others, and its stand-ins."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from corrviz.bits import Mask, truth_of
from corrviz.discovery.explain import Explanation, explain
from corrviz.discovery.result import Discovery
from corrviz.discovery.stand_ins import StandIn, find_stand_ins
from corrviz.formula import TESTS, Condition, Formula

MOST_STAND_INS = 3  # named in a table; the rest are counted


class Part(NamedTuple):
    """One part of a formula. Its `only` rows meet no other part. Rates are weighted."""

    rule: Condition | Formula
    rows: int
    rate: float
    only_rows: int
    only_rate: float
    stand_ins: tuple[StandIn, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Coverage:
    """A finding part by part, on the rows that were searched. `coverage` makes one.

    Attributes
    ----------
    parts : tuple of Part
        In order of size. Each has its ``rule``; its ``rows`` and their ``rate``; the
        ``only_rows`` that meet no other part and their ``only_rate``; and its ``stand_ins``, each
        with a ``condition``, its ``rows``, the ``shared_rows`` and a ``similarity``.
    truth : ndarray of shape (parts, rows)
        Where each part holds.
    """

    explanation: Explanation
    parts: tuple[Part, ...]
    truth: Mask

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each part, with its rule and its stand-ins as text."""
        rows = [
            (str(part.rule), *part[1:-1], [str(other.condition) for other in part.stand_ins])
            for part in self.parts
        ]
        return pd.DataFrame(rows, columns=list(Part._fields))

    def __repr__(self) -> str:
        table = self.to_frame().assign(stand_ins=list(map(name_stand_ins, self.parts)))
        return table.to_string(index=False, float_format="{:.4g}".format)


def coverage(found: Discovery, table: Any = None, name: str | None = None) -> Coverage:
    """Return what each part of a finding covers, and the conditions that could stand in for it.

    The parts are an OR's conditions, with a set such as ``codes has any of {A, B}`` taken item by
    item, or the ANDs of an OR of ANDs. Any other formula's parts are measured in the same way.

    A stand-in is another of the search's conditions that selects nearly the same rows, such as a
    neighbouring gene. The closer the two, the less the data can tell which of them matters.

    Parameters
    ----------
    found : Discovery
        The result of `corrviz.discover` or `corrviz.assess`.
    table : DataFrame, optional
        The table that was searched. By default, ``found.table``.
    name : str, optional
        The finding's name, such as ``"feature_2"``. By default, the first finding.

    Returns
    -------
    Coverage
        Print it, or call ``to_frame()``.

    Examples
    --------
    >>> import corrviz
    >>> table = pd.DataFrame({"a": [1, 1, 0, 0, 0] * 20, "b": [0, 1, 1, 0, 0] * 20})
    >>> table["y"] = table["a"] | table["b"]
    >>> coverage(corrviz.discover(table, "y")).to_frame()[["rule", "rows", "only_rows"]]
      rule  rows  only_rows
    0    a    40         20
    1    b    40         20
    """
    return cover(found, explain(found, table, name))


def cover(found: Discovery, explanation: Explanation) -> Coverage:
    """Return `coverage` of a finding already explained."""
    rules = items(explanation.finding.formula)
    conditions = Formula("or", tuple(rules)).conditions
    holds = found.features.encoder.evaluate(conditions, explanation.table)[:, explanation.rows]
    place = {condition: at for at, condition in enumerate(conditions)}
    truth = np.zeros((len(rules), len(explanation.rows)), bool)
    for row, rule in zip(truth, rules, strict=True):
        whole = Formula("or", (rule,))
        row[:] = truth_of(whole, holds[[place[condition] for condition in whole.conditions]])
    once = truth.sum(axis=0) == 1
    parts = []
    for rule, row in zip(rules, truth, strict=True):
        every, only = explanation.group(row), explanation.group(row & once)
        others: tuple[StandIn, ...] = ()
        if isinstance(rule, Condition):
            others = find_stand_ins(found.encoded, rule, row, explanation.repeats, conditions)
        parts.append(Part(rule, every.rows, every.rate, only.rows, only.rate, others))
    order = sorted(range(len(parts)), key=lambda at: -parts[at].rows)
    return Coverage(explanation, tuple(parts[at] for at in order), truth[order])


def is_union(formula: Formula) -> bool:
    """Tell whether a formula is true where any one of its parts is."""
    return formula.accepted == range(1, len(formula.parts) + 1)


def items(formula: Formula) -> list[Condition | Formula]:
    """Return a formula's parts; in a union, a condition on several values gives one for each."""
    listed: list[Condition | Formula] = []
    for part in formula.parts:
        if isinstance(part, Condition) and is_union(formula) and _is_any_of(part):
            listed += [replace(part, values=(value,)) for value in part.values]
        else:
            listed.append(part)
    return listed


def name_stand_ins(part: Part) -> str:
    """Return a part's closest stand-ins as text."""
    closest = part.stand_ins[:MOST_STAND_INS]
    named = [f"{other.condition} ({other.similarity:.0%} overlap)" for other in closest]
    more = len(part.stand_ins) - len(named)
    return "; ".join(named) + (f"; and {more:,} more" if more else "")


def _is_any_of(condition: Condition) -> bool:
    return TESTS[condition.test].n_values is None and not condition.negated
