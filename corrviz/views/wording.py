"""Findings in plain words, for the command line, the report and the dashboard.

Everything returned is plain text that may hold the user's names: escape it where it is shown.
"""

import math
from collections.abc import Sequence

from corrviz.record import Analysis, Figure, Finding, Subject
from corrviz.record.subject import label as label
from corrviz.statistics.multiplicity import ALPHA

MOST_REMARKS = 3  # warnings, or notes, that are shown at once; the rest are folded away
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def percent(share: float) -> str:
    """Return a share as a percentage that reads 0% or 100% only when it is.

    >>> [percent(share) for share in (0.514, 0.042, 0.9996, 0.00001, 1)]
    ['51%', '4.2%', '>99.9%', '<0.1%', '100%']
    """
    if not math.isfinite(share):
        return "n/a"
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1 - 1e-12:
        return ">99.9%"
    return f"{share:.1%}" if 0 < share < 0.0995 or 0.99 < share <= 0.999 else f"{share:.0%}"


def number(value: float) -> str:
    """Return a measurement to about four digits."""
    if not math.isfinite(value):
        return "n/a"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:z.4g}"


def count(many: int | float) -> str:
    """Return a count in full, or past a billion with a power of ten; it may exceed any float."""
    if many < 10**9:
        return f"{round(many):,}"
    power = math.floor(math.log10(many))
    lead = round(10 ** (math.log10(many) - power), 1)
    lead, power = (lead, power) if lead < 10 else (1.0, power + 1)
    return f"{lead} × 10{str(power).translate(_RAISED)}"


def p_value(p: float) -> str:
    """Return ``p = 0.012``, or ``p < 0.0001``."""
    if math.isnan(p):
        return "not tested"
    return "p < 0.0001" if p < 1e-4 else f"p = {p:.2g}"


def counted(many: int, noun: str) -> str:
    """Return a count with its noun.

    >>> counted(1, "row"), counted(1200, "row")
    ('1 row', '1,200 rows')
    """
    return f"{many:,} {noun}{'' if many == 1 else 's'}"


def listed(words: Sequence[str]) -> str:
    """Return "a, b and c"."""
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def signed(value: float, decimals: int) -> str:
    """Return a number with its sign, unless it rounds to zero.

    >>> signed(16.14, 1), signed(-0.0004, 1)
    ('+16.1', '0.0')
    """
    return f"{value:+,.{decimals}f}" if round(value, decimals) else f"{0:.{decimals}f}"


def rate(value: float, positive: object) -> str:
    """Return a class's rate as a percentage, or a numeric target's mean as a number."""
    return number(value) if positive is None else percent(value)


def figure(shown: Figure) -> str:
    """Return a figure's value in its unit, such as "51%" or "+16.1 points"."""
    value = shown.value
    if math.isnan(value) or (math.isinf(value) and shown.unit != "ratio"):
        return "n/a"
    if shown.unit == "points":
        return f"{signed(100 * value, 1)} points"
    if shown.unit == "difference":
        return signed(value, 0) if not value or 100 <= abs(value) < 1e15 else f"{value:+.3g}"
    if shown.unit == "ratio":
        return f"{value:.3g}×"
    return percent(value) if shown.unit == "rate" else number(value)


def amount(value: float | None, finding: Finding, *, bare: bool = False) -> str:
    """Return an amount of a finding's effect, as precise as that needs; empty for none."""
    if value is None or math.isnan(value):
        return ""
    if not finding.subject.in_points or math.isinf(value):
        return figure(finding.contrast._replace(value=value))
    return signed(100 * value, 0 if abs(finding.effect) >= 0.0995 else 1) + " points" * (not bare)


def interval(finding: Finding) -> str:
    """Return the effect's 95% interval, such as "+32 to +36"."""
    ends = finding.effect_low, finding.effect_high
    return " to ".join(amount(end, finding, bare=True) or "n/a" for end in ends)


def effect(finding: Finding) -> str:
    """Return the effect with its interval, such as "+34 points (+32 to +36)"."""
    if not math.isfinite(finding.effect):
        return "n/a"
    return f"{amount(finding.effect, finding)} ({interval(finding)})"


def beside(finding: Finding) -> str:
    """Name the columns beside which alone an effect shows; nothing if it shows plainly."""
    names = finding.hidden_by
    more = [counted(len(names) - 2, "other column")] if len(names) > 3 else names[2:]
    return listed([*names[:2], *more]) if names else ""


def adjusted_effect(finding: Finding) -> str:
    """Return "-4.3 points allowing for age", which goes with a hidden effect's plain rates."""
    if finding.ratio:
        ratio = finding.ratio._replace(value=math.exp(finding.effect))
        return f"{ratio.label} {figure(ratio)} allowing for {beside(finding)}"
    return f"{amount(finding.effect, finding) or 'n/a'} allowing for {beside(finding)}"


def rates(finding: Finding) -> str:
    """Return "51% churn against 17% otherwise, 1,994 rows", or what the design tests instead."""
    if finding.hidden_by:
        return f"{adjusted_effect(finding)}; on the face of it, {_plain_rates(finding)}"
    return _plain_rates(finding)


def _plain_rates(finding: Finding) -> str:
    subject, rows = finding.subject, counted(finding.n_true, "row")
    what, (inside, outside) = subject.outcome, map(figure, finding.sides)
    if not finding.n_true:
        return "true on no row"
    if finding.cause:
        before, after = (rate(finding.details[it], finding.positive) for it in ("before", "after"))
        return f"{subject.measured} {before} to {after}, share {shares(finding)}, {rows}"
    if finding.ratio and math.isfinite(finding.ratio.value):
        both = f" ({inside} against {outside})" * subject.rates_matter
        return f"{finding.ratio.label} {figure(finding.ratio)} for {what}{both}, {rows}"
    lead = f"{what} {inside}" if finding.positive is None else f"{inside} {what}"
    if subject.arms:
        control, treated = subject.arms
        lead = f"compared with {control}, {treated} changes {what} by {inside}"
    if not finding.n_false:
        return f"{lead}, all {rows}"
    return f"{lead} against {outside} otherwise, {rows}"


def shares(finding: Finding) -> str:
    """Return a segment's share of each period, such as "12% to 31%"."""
    return " to ".join(percent(finding.details[f"share_{it}"]) for it in ("before", "after"))


def summary(finding: Finding) -> str:
    """Return a finding's `rates`, which never stand alone if they are due to blanks."""
    if finding.about_blanks and finding.decided:
        return f"{rates(finding)}; but without blanks, {rates(finding.decided)}"
    return rates(finding)


def headline(finding: Finding) -> str:
    """Return the formula followed by its `summary`."""
    return f"{finding.formula}: {summary(finding)}"


def sides_are(found: Analysis, subject: Subject | None = None) -> str:
    """Say what is shown on each side of a formula, for one subject or for all."""
    subjects = found.subjects if subject is None else (subject,)
    first = subjects[0]
    said = f"the {first.measured}"
    if len({each.positive for each in subjects}) > 1:
        said = f"the rate of each class of {first.target}"
    if first.arms:
        treated = first.arms[1] if len({each.arms for each in subjects}) == 1 else "each arm"
        return f"the effect of {treated} against {first.arms[0]} on {said}"
    return said


def sides_legend(
    found: Analysis, subject: Subject | None = None, true: str = "If true", false: str = "If false"
) -> str:
    """Explain the columns with these two headings."""
    first, what = found.subjects[0], sides_are(found, subject).removeprefix("the ")
    if first.periods:
        return (
            f"Before and After: the segment's {what} with {' and with '.join(first.periods)}. "
            "A row contributes to the first finding of each cause that holds it."
        )
    if found.options.capacity:
        return f"{true}: {what} where the rule holds."
    said = f"{true}: {what} where the formula holds. {false}: in the other rows."
    return said + " These are not what is tested." * (not first.is_plain and not first.sides)


def hidden_legend(found: Analysis) -> str | None:
    """Explain the column “Allows for”, if there is one."""
    if not any(finding.hidden_by for finding in found):
        return None
    return "“Allows for” names columns that hide an effect. The two plain figures ignore them."


def has_lift(finding: Finding) -> bool:
    """Tell whether lift and recall, which are made of the plain rates, are worth showing."""
    return math.isfinite(finding.lift) and not finding.hidden_by


def details(finding: Finding) -> str | None:
    """Return the sentence of the study's design, unless it would tell a hidden effect plainly."""
    return None if finding.hidden_by else finding.sentence


def blanks(finding: Finding) -> str | None:
    """Set apart the rows on which blank cells leave a finding open; None if there are none."""
    if (decided := finding.decided) is None:
        return None
    rows = counted(finding.n_true + finding.n_false - decided.n_true - decided.n_false, "row")
    said = (
        f"Blank cells leave it open on {rows}. Among the others the "
        f"{finding.subject.effect_name} is {effect(decided)}: {rates(decided)}."
    )
    return said + " So the effect is about the blanks, not the rule." * finding.about_blanks


def inside(found: Analysis) -> str | None:
    """Say which rows an analysis is of, if they are only some of the table's."""
    if found.within is None:
        return None
    return f"Only the rows where {found.within}. Exported features include that rule."


def figures(found: Analysis) -> str | None:
    """Say what the effects are, which rows all figures are of, and whether they are weighted."""
    if not found.findings:
        return None
    subject = found.subjects[0]
    if found.options.capacity:
        return (
            "Shares and rates are weighted; counts of rows are not." * subject.is_weighted or None
        )
    names = ", or the ".join(dict.fromkeys(each.effect_name for each in found.subjects))
    said = f"The effect is the {names}, with a 95% interval"
    said += (
        " that is optimistic, since the search chose these formulas on these rows." * found.searched
        or "."
    )
    if found.options.holdout and not found.is_sampled:
        said += f" Rows and rates are of the {found.n_rows:,} rows searched, not those kept aside."
    if subject.is_weighted:
        said += " Rates and effects are weighted; counts of rows are not."
    return said


def sampled(found: Analysis) -> str:
    """Return what follows the number of rows, if only some of them were searched."""
    return f" ({found.sampled:,} searched)" if found.searched and found.is_sampled else ""


def verdict(finding: Finding) -> str:
    """Return "significant", or in a word or two why the finding is not to be relied on."""
    if finding.has_reversed:
        return "reversed"  # a small p-value would be no support
    if math.isnan(finding.p_adjusted):
        return "not tested"
    if finding.about_blanks:
        return "due to blanks"
    return "significant" if finding.significant else "possibly chance"


def holds(finding: Finding) -> bool:
    """Tell whether the `verdict` speaks for the finding."""
    return finding.significant and not finding.has_reversed


def standing(finding: Finding) -> str:
    """Return "proven" or "best found"."""
    return "proven" if finding.proven else "best found"


def ranking(found: Analysis) -> str | None:
    """Explain an order that is not by score; None where no finding builds on another."""
    if all(finding.adds is None for finding in found):
        return None
    if found.options.selects.stands_alone:
        return "After the first, findings are in order of how much they explain beside the others."
    return (
        "Each finding is listed for what it adds to those above it, so it may score low alone, "
        "or partly correct them."
    )


def confirmed(finding: Finding) -> bool:
    """Whether the rows kept aside show the same pattern, beyond chance."""
    return finding.holdout_p is not None and finding.holdout_p < ALPHA


def chance(found: Analysis) -> str | None:
    """Explain the chance level; None without `permutations`."""
    if found.chance_level is None:
        return None
    return (
        "With the target shuffled, so that there is nothing to find, the first finding's score "
        f"passes {found.chance_level:.3f} only one time in twenty."
    )
