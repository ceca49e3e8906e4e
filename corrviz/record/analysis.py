"""All that a search or an assessment found, and what the user chose to do with it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, overload

import pandas as pd

from corrviz.encoding import Encoder
from corrviz.errors import CorrvizError, Message, suggest
from corrviz.export.features import FeatureSet
from corrviz.export.plain import formula_to_dict
from corrviz.options import Options
from corrviz.record.breakdown import Breakdown
from corrviz.record.finding import Finding
from corrviz.record.fingerprint import Fingerprint
from corrviz.record.gains import Gains
from corrviz.record.move import Move
from corrviz.record.rules import Condition, Formula
from corrviz.record.subject import Subject
from corrviz.record.trace import Trace
from corrviz.search.task import Step

LEADING = 12  # findings that the picture of all shows, and whose own pictures are saved

_EVIDENCE = (
    *("score", "support", "n_true", "n_false", "rate_true", "rate_false", "p_adjusted", "proven"),
)
_HOLDOUT = ("holdout_score", "holdout_low", "holdout_high", "holdout_p")
_SIZE = ("effect", "effect_low", "effect_high", "lift", "recall", "adds", "kind")


class NeedsTable(CorrvizError):
    """What was asked for takes rows, and a saved analysis has none."""


@dataclass(frozen=True)
class Source:
    """Where the table came from: a file's name or a sample's, and `read_table`'s options."""

    name: str = ""
    sample: str | None = None
    reading: dict[str, Any] = field(default_factory=dict)

    @property
    def title(self) -> str:
        """The table's name, with that of its database."""
        part = "A query" if "query" in self.reading else self.reading.get("table")
        return f"{part} of {self.name}" if part else self.name


@dataclass(frozen=True)
class OwnRule:
    """A rule that the user wrote. `origin` is the finding that it was edited from, if any."""

    name: str
    formula: Formula
    origin: Formula | None = None


@dataclass(frozen=True)
class Choices:
    """What the user did with the findings in the dashboard.

    Attributes
    ----------
    kept, names
        The findings and rules to export, by their first names (None for all); and their new names.
    rules, own
        The user's own rules, and their figures.
    settings
        Whatever else the pages restore, as JSON values.
    """

    kept: tuple[str, ...] | None = None
    names: dict[str, str] = field(default_factory=dict)
    rules: tuple[OwnRule, ...] = ()
    own: "Analysis | None" = None
    settings: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Analysis:
    """Findings, as a sequence, with what was asked and what was remarked on the way.

    Attributes
    ----------
    findings
        In rank order, subject by subject.
    subjects
        One for each class and arm that was asked about.
    move
        Under `compare`, the target in each period, and the move that all rows share.
    gains
        Under `capacity`, the flag's cross-validated figures, or in an assessment its own. None if
        the search was stopped before them, or has too few cases.
    options
        As given, in plain values. Weights that were given row by row are not kept.
    n_rows, sampled
        How many rows the figures are of, or with `counts` how many they stand for; and how many
        of them were searched, which is all unless the table is a large lazy one.
    encoder
        How the columns were read.
    exact, proof
        Whether every formula of the encoding's conditions was searched or safely pruned, and a
        sentence on what was.
    nodes
        Nodes expanded by the paper's engine, or formulas scored by the tuned one.
    warnings, notes
        Trouble, such as doubts about the file and possible leaks; and normal remarks.
    stopped, searched
        Whether the caller or `time_limit` ended the search early; False if the formulas were given.
    conditions, n_conditions, n_columns, left_out
        The conditions that the search saw (a saved file has only some), their number, that of
        their columns, and by reason the columns that gave none.
    n_combinations
        How many the default selection found, listed or not. It is 0 only if they were looked for to
        the end, and otherwise None.
    n_shuffles, chance_level
        With `permutations`, how many were run, and the absolute score that the first finding on
        a shuffled target exceeds one time in twenty; None if too few were run to tell.
    steps
        The first steps of the paper's engine, with bounds in units of the score.
    trace
        Moments of the search, to replay it by.
    fingerprint
        In a saved analysis, what tells its table from any other.
    """

    findings: tuple[Finding, ...]
    subjects: tuple[Subject, ...]
    options: Options
    n_rows: int
    sampled: int
    encoder: Encoder
    proof: str
    warnings: list[Message]
    notes: list[Message]
    move: Move | None = None
    gains: Gains | None = None
    exact: bool = False
    nodes: int = 0
    stopped: bool = False
    searched: bool = True
    conditions: tuple[Condition, ...] = ()
    n_conditions: int = 0
    n_columns: int = 0
    left_out: dict[str, list[str]] = field(default_factory=dict)
    n_combinations: int | None = None
    n_shuffles: int = 0
    chance_level: float | None = None
    steps: tuple[Step, ...] = ()
    trace: Trace = field(default_factory=Trace)
    source: Source = field(default_factory=Source)
    choices: Choices = field(default_factory=Choices)
    fingerprint: Fingerprint | None = None

    @property
    def target(self) -> str:
        """The target's name, as the table spells it."""
        return self.subjects[0].target

    @property
    def is_sampled(self) -> bool:
        """Whether only a sample of the rows was searched."""
        return self.sampled < self.n_rows

    @property
    def within(self) -> Formula | None:
        """The rule that chose the rows, if they are only some of the table's."""
        return self.subjects[0].within

    @property
    def several(self) -> tuple[bool, bool]:
        """Whether there are several classes, and whether there are several treated arms."""
        classes, arms = zip(*(subject.key for subject in self.subjects), strict=True)
        return len(set(classes)) > 1, len(set(arms)) > 1 and not self.subjects[0].periods

    @property
    def unexplained(self) -> float | None:
        """Under `compare`, the move less the findings' contributions. It has the shared move."""
        if self.move is None:
            return None
        explained = sum(finding.details["contribution"] for finding in self.findings)
        return self.move.after - self.move.before - explained

    @cached_property
    def features(self) -> FeatureSet:
        """The formulas, ready to add to a table, save or export, with any `choices` applied."""
        choices = self.choices
        rules = {rule.name: rule.formula for rule in choices.rules}
        own = self if choices.own is None else choices.own
        # A rule is asked about every class and arm, unless there is only one.
        asked = own.subjects[0].asked | ({"class": None, "arm": None} if own.subjects[1:] else {})
        features = features_of(self, rules, own.encoder, asked)
        if choices.kept is not None:
            features = features.select(choices.kept)
        names = {old: choices.names[old] for old in choices.names.keys() & features.names}
        return features.rename(names) if names else features

    @property
    def flag(self) -> FeatureSet:
        """The `features` as one column named ``flag``, which is 1 where any of them is."""
        return self.features.union()

    def __len__(self) -> int:
        return len(self.findings)

    def __iter__(self) -> Iterator[Finding]:
        return iter(self.findings)

    @overload
    def __getitem__(self, key: int | str) -> Finding: ...
    @overload
    def __getitem__(self, key: slice) -> tuple[Finding, ...]: ...
    def __getitem__(self, key: int | str | slice) -> Finding | tuple[Finding, ...]:
        """Return a finding by its position or its name, or several by a slice."""
        if not isinstance(key, str):
            return self.findings[key]
        named = {finding.name: finding for finding in self.findings}
        if key not in named:
            raise CorrvizError(f"There is no finding {key!r}. {suggest(key, named)}")
        return named[key]

    def leading(self, most: int = LEADING) -> dict[int, Finding]:
        """Return at most `most` findings by their number in the list, shared among the subjects."""
        seen: Counter[object] = Counter()
        ranks = {}
        for number, finding in enumerate(self.findings, 1):
            seen[finding.subject.key] += 1
            ranks[number] = seen[finding.subject.key]
        chosen = sorted(ranks, key=ranks.__getitem__)[:most]
        return {number: self.findings[number - 1] for number in sorted(chosen)}

    def explain(self, name: str | None = None, table: Any = None) -> tuple[Finding, Breakdown]:
        """Return the finding `name`, or the first, with the figures behind its pictures."""
        if not self.findings:
            raise CorrvizError("There are no findings to explain.")
        finding = self[0 if name is None else name]
        return finding, self._breakdown(finding, table)

    def _breakdown(self, finding: Finding, table: Any) -> Breakdown:
        if finding.breakdown is None:
            raise NeedsTable(
                f"A saved analysis has the pictures of its {LEADING} leading findings only. For "
                f"those of {finding.name}, it needs the table that was searched."
            )
        return finding.breakdown

    def to_frame(self) -> pd.DataFrame:
        """Return the findings as a table.

        Returns
        -------
        DataFrame
            A row per finding, in rank order. The columns are the figures of `Finding`.
        """
        figures = [
            "positive",
            *(("arm",) if self.subjects[0].arms else ()),
            *(("cause",) if self.subjects[0].periods else ()),
            *_EVIDENCE,
            *(_HOLDOUT if self.options.holdout else ()),
            *(("stability",) if self.options.bootstrap else ()),
            *_SIZE,
            *(("hidden_by",) if any(finding.hidden_by for finding in self) else ()),
        ]
        rows = [
            (
                finding.name,
                str(finding.formula),
                finding.formula.type,
                finding.formula.order,
                finding.formula.columns,
                *(getattr(finding, name) for name in figures),
            )
            for finding in self.findings
        ]
        frame = pd.DataFrame(
            rows, columns=["name", "formula", "type", "order", "columns", *figures]
        )
        details = pd.DataFrame([finding.details for finding in self.findings])
        return frame.astype({"adds": float}).join(details)


def features_of(
    findings: Iterable[Finding],
    rules: Mapping[str, Formula],
    encoder: Encoder,
    asked: dict[str, Any] | None = None,
) -> FeatureSet:
    """Return findings as features that remember their search, then `rules` that `encoder` reads.

    `asked` is the question that the rules are to remember.
    """
    formulas, questions, encoders = {}, {}, {id(encoder): encoder}
    for finding in findings:
        if finding.name in formulas or finding.name in rules:
            raise CorrvizError(f"Two formulas are named {finding.name!r}. Give each its own name.")
        hiding = {"hidden_by": list(finding.hidden_by)} if finding.hidden_by else {}
        within = finding.subject.within
        inside = {} if within is None else {"within": formula_to_dict(within)}
        formulas[finding.name] = finding.feature
        questions[finding.name] = finding.subject.asked | hiding | inside
        encoders[id(finding.encoder)] = finding.encoder
    questions |= dict.fromkeys(rules, asked) if asked else {}
    readers = (reader for each in encoders.values() for reader in each.readers.values())
    return FeatureSet.from_formulas(formulas | dict(rules), Encoder(readers), questions)
