"""The one model of the findings table. Each view picks its columns and lays them out."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from corrviz.record import Analysis, Finding
from corrviz.views import gains, kinds, moves, wording

SO_FAR = ("further", "flagged", "precision", "caught")  # the columns of a `capacity`
NOT_OF_FLAG = (
    "score",
    "false",
    "effect",
    "before",
    "lift",
    "recall",
)  # they take the room of these


class Entry(NamedTuple):
    """One cell: its text, a lesser line such as an interval, and whether it casts doubt."""

    text: str = ""
    detail: str = ""
    doubt: bool = False
    number: int | None = None

    @classmethod
    def of_count(cls, number: int) -> "Entry":
        """Return the cell of a whole number, which a view may sort by."""
        return cls(f"{number:,}", number=number)

    def __str__(self) -> str:
        return f"{self.text} ({self.detail})" if self.detail else self.text


class Column(NamedTuple):
    """One column. `short` is its heading where room is scarce; words align left, figures right."""

    heading: str
    entries: list[Entry]
    is_words: bool = False
    short: str = ""


def findings_table(found: Analysis, findings: Sequence[Finding] | None = None) -> dict[str, Column]:
    """Return the columns of all the findings or of some, less those that none has a figure for."""
    shown = found.findings if findings is None else findings
    classes, arms = found.several

    def column(
        heading: str, entry: Callable[[Finding], object], is_words: bool = False, short: str = ""
    ) -> Column:
        entries = [
            it if isinstance(it, Entry) else Entry(str(it or "")) for it in map(entry, shown)
        ]
        return Column(heading, entries, is_words, short or heading)

    ratio = found.subjects[0].ratio.replace("_", " ").capitalize()
    columns = {
        "name": column("Name", lambda f: f.name.removeprefix("feature_"), True, "#"),
        "class": column("Class", lambda f: classes and wording.label(f.positive), True),
        "arm": column("Arm", lambda f: arms and wording.label(f.arm), True),
        "kind": column("Kind", kinds.name, True),
        "formula": column("Finding", lambda f: str(f.formula), True, "Formula"),
        "score": column("Score", lambda f: wording.signed(f.score, 3)),
        "true": column("Where true", lambda f: wording.figure(f.sides[0]), short="If true"),
        "false": column("Otherwise", lambda f: wording.figure(f.sides[1]), short="If false"),
        "share": column("", lambda f: None),
        "contribution": column("", lambda f: None),
        "effect": column("Effect", _effect),
        "beside": column("Allows for", wording.beside, True),
        "before": column("Effect before", lambda f: wording.amount(f.before, f), short="Before"),
        "ratio": column(ratio, lambda f: f.ratio and not f.hidden_by and wording.figure(f.ratio)),
        "decided": column("Without blanks", _decided),
        "medians": column("Medians", _medians, True),
        "lift": column("Lift", lambda f: wording.has_lift(f) and f"{f.lift:.2f}×"),
        "recall": column("Recall", lambda f: wording.has_lift(f) and wording.percent(f.recall)),
        "rows": column("Rows", lambda f: Entry.of_count(f.n_true)),
        **dict.fromkeys(SO_FAR, column("", lambda f: None)),
        "evidence": column("Evidence", _evidence, True),
        "standing": column("Standing", lambda f: found.searched and wording.standing(f), True),
        "unseen": column("Unseen rows", _unseen, True),
        "unseen_score": column("Score there (95% interval)", _unseen_score),
        "stability": column("Comes back", _stability),
        "adds": column("Adds", lambda f: wording.amount(f.adds, f)),
    }
    if found.subjects[0].periods:
        columns |= {
            "kind": column("Cause", kinds.name, True),
            "true": column("Before", lambda f: wording.rate(f.details["before"], f.positive)),
            "false": column("After", lambda f: wording.rate(f.details["after"], f.positive)),
            "share": column("Share of rows", wording.shares, short="Share"),
            "contribution": column("Contribution", _contribution),
            "before": columns["before"]._replace(short="Effect before"),
        }
    if found.options.capacity:
        added = dict(zip((it.name for it in found), gains.added(found), strict=True))

        def so_far(name: str) -> Callable[[Finding], str]:
            return lambda f: wording.percent(f.details[f"cumulative_{name}"])

        columns = {key: it for key, it in columns.items() if key not in NOT_OF_FLAG} | {
            "further": column("Adds", lambda f: f"+{wording.percent(added[f.name])}"),
            "flagged": column("Flagged so far", so_far("support")),
            "precision": column("Precision so far", so_far("precision")),
            "caught": column("Recall so far", so_far("recall")),
        }
    return {key: it for key, it in columns.items() if any(entry.text for entry in it.entries)}


def page_columns(found: Analysis) -> dict[str, Column]:
    """Return the columns that the report and the dashboard show, with the findings numbered."""
    numbers = [Entry.of_count(number) for number in range(1, len(found) + 1)]
    columns = {"number": Column("#", numbers), **findings_table(found)}
    if "name" in columns:
        pairs = zip(found, numbers, strict=True)
        names = [Entry("" if it.name == f"feature_{n.number}" else it.name) for it, n in pairs]
        columns["name"] = columns["name"]._replace(entries=names)
    # Where there are kinds, they take the room of what a finding adds, which its evidence gives.
    dropped = {"score", "standing", "unseen_score", *["adds"] * ("kind" in columns)}
    kept = (key for key in columns if key not in dropped)
    return {key: columns[key] for key in kept if any(it.text for it in columns[key].entries)}


def _effect(finding: Finding) -> Entry:
    effect = finding.contrast
    if not math.isfinite(effect.value):
        return Entry("n/a")
    return Entry(wording.amount(effect.value, finding), wording.interval(finding))


def _contribution(finding: Finding) -> str:
    return moves.change(finding.details["contribution"], finding.subject)


def _decided(finding: Finding) -> Entry:
    if (decided := finding.decided) is None:
        return Entry()
    shown = [decided.ratio or decided.contrast] if decided.ratio or decided.cause else decided.sides
    rows = wording.counted(decided.n_true + decided.n_false, "row")
    return Entry(" against ".join(map(wording.figure, shown)), rows, finding.about_blanks)


def _medians(finding: Finding) -> str:
    names = [
        name
        for name in ("median_true", "median_false")
        if name in finding.details and not finding.hidden_by
    ]
    return " against ".join(wording.number(finding.details[name]) for name in names)


def _evidence(finding: Finding) -> Entry:
    verdict, p = wording.verdict(finding), wording.p_value(finding.p_adjusted)
    return Entry(verdict, "" if p == verdict else p, not wording.holds(finding))


def _unseen(finding: Finding) -> Entry:
    if finding.holdout_p is None:
        return Entry()
    confirmed, p = wording.confirmed(finding), wording.p_value(finding.holdout_p)
    return Entry("confirmed" if confirmed else "not confirmed", p, not confirmed)


def _unseen_score(finding: Finding) -> Entry:
    score, low, high = finding.holdout_score, finding.holdout_low, finding.holdout_high
    if score is None or low is None or high is None or not math.isfinite(score):
        return Entry("" if score is None else "n/a")
    return Entry(wording.signed(score, 3), f"{wording.signed(low, 2)} to {wording.signed(high, 2)}")


def _stability(finding: Finding) -> str:
    return "" if finding.stability is None else wording.percent(finding.stability)


def legend(found: Analysis) -> str:
    """Say what the columns of `page_columns` are, and which rows they are of."""
    subject = found.subjects[0]
    said = [wording.sides_legend(found, None, "Where true", "Otherwise"), wording.figures(found)]
    if found.options.capacity:
        said.insert(1, gains.LEGEND)
    elif any(map(wording.has_lift, found)):
        is_mean = subject.positive is None
        measure, whole = ("mean", "the total") if is_mean else ("rate", "all cases")
        said.append(
            f"Lift is the group's {measure} over the overall {measure}, and recall its share of "
            f"{whole}."
        )
    if any(finding.adds is not None and finding.kind is None for finding in found):
        said.append("“Adds” is the effect beyond the findings above.")
    said.append(wording.hidden_legend(found))
    if any(finding.decided for finding in found):
        said.append("“Without blanks” is of the rows that blank cells do not leave open.")
    if any(math.isnan(finding.p_adjusted) for finding in found):
        said.append("A rule that was edited from a finding is not tested, and looks its best here.")
    if found.options.holdout:
        said.append("A confirmed finding holds on the rows kept aside too.")
    return " ".join(filter(None, said))
