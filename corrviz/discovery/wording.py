"""Findings in plain words, for the command line, the report and the dashboard.

Everything returned is plain text that may hold the user's names: escape it where it is shown.
"""

import math

from corrviz.discovery.result import ALPHA, Discovery, Finding
from corrviz.formula import Formula

_YES = {"yes", "y", "true", "t", "1"}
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
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"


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
    return "p < 0.0001" if p < 1e-4 else f"p = {p:.2g}"


def label(value: object) -> str:
    """Return a target value as the table spells it."""
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def outcome(target: str, positive: object) -> str:
    """Name what a rate is of.

    >>> outcome("churn", "Yes"), outcome("class", "won"), outcome("price", None)
    ('churn', 'class = won', 'mean price')
    """
    if positive is None:
        return f"mean {target}"
    return target if label(positive).casefold() in _YES else f"{target} = {label(positive)}"


def rate(value: float, positive: object) -> str:
    """Return a class's rate as a percentage, or a numeric target's mean as a number."""
    return number(value) if positive is None else percent(value)


def rates(finding: Finding, target: str) -> str:
    """Return "51% churn against 17% otherwise, 1,994 rows"."""
    what = outcome(target, finding.positive)
    inside, outside = (rate(x, finding.positive) for x in (finding.rate_true, finding.rate_false))
    rows = f"{finding.n_true:,} row{'' if finding.n_true == 1 else 's'}"
    lead = f"{what} {inside}" if finding.positive is None else f"{inside} {what}"
    if not finding.n_true:
        return "true on no row"
    if not finding.n_false:
        return f"{lead}, all {rows}"
    return f"{lead} against {outside} otherwise, {rows}"


def headline(finding: Finding, target: str) -> str:
    """Return the formula followed by its `rates`."""
    return f"{finding.formula}: {rates(finding, target)}"


def meaning(formula: Formula) -> str:
    """Say when a formula is true."""
    if formula.order == 0:
        return "This formula has no condition: it gives every row the same answer."
    if formula.order == 1:
        return "True on the rows that meet this condition."
    if formula.order == 2:
        return f"True where {formula.operator.meaning_of_two}."
    return f"True where {formula.operator.meaning.format(f'these {formula.order} conditions')}."


def verdict(finding: Finding) -> str:
    """Return "significant" or "possibly chance"."""
    return "significant" if finding.significant else "possibly chance"


def standing(finding: Finding) -> str:
    """Return "proven" or "best found"."""
    return "proven" if finding.proven else "best found"


def proof(finding: Finding) -> str:
    """Explain `standing`."""
    if finding.proven:
        return "Proven: no formula that the options allow deserves this place more."
    return "Best found: some formulas were not ruled out, so a better one may exist."


def significance(finding: Finding, found: Discovery) -> str:
    """Explain `verdict` and ``p_adjusted``."""
    later = _builds_on_others(finding, found)
    what = "what it adds to the findings above it" if later else "a pattern this strong"
    basis = "allowing for every formula that the search could have tried"
    if found.options.permutations:
        basis = "allowing for the whole search, which was repeated on shuffled targets"
    p = p_value(finding.p_adjusted)
    if finding.significant:
        return f"Significant: chance is unlikely to produce {what} ({p}, {basis})."
    return f"Possibly chance: luck alone could produce {what} ({p}, {basis})."


def _builds_on_others(finding: Finding, found: Discovery) -> bool:
    first = next(other for other in found.findings if other.positive == finding.positive)
    return found.options.selects == "diverse" and finding.name != first.name


def ranking(found: Discovery) -> str | None:
    """Explain an order that is not by score; None where no finding builds on another."""
    if not any(_builds_on_others(finding, found) for finding in found.findings):
        return None
    return (
        "Each finding is listed for what it adds to those above it, so it may score low alone, "
        "or partly correct them."
    )


def confirmed(finding: Finding) -> bool:
    """Whether the rows kept aside show the same pattern, beyond chance."""
    return finding.holdout_p is not None and finding.holdout_p < ALPHA


def holdout(finding: Finding, *, adds: bool = False) -> str | None:
    """Say how the finding did on rows that the search never saw; None without `holdout`.

    With `adds`, its test was of what it adds to earlier findings, while its score is its own.
    """
    score, low, high = finding.holdout_score, finding.holdout_low, finding.holdout_high
    if score is None or low is None or high is None or finding.holdout_p is None:
        return None
    if not math.isfinite(score):
        return "Not confirmed: too few rows were kept aside to score it."
    return (
        f"{'Confirmed' if confirmed(finding) else 'Not confirmed'} on rows that the search never "
        f"saw ({p_value(finding.holdout_p)}{' for what it adds' if adds else ''}). "
        f"{'Alone it' if adds else 'It'} scores {score:.2f} there (95% interval {low:.2f} to "
        f"{high:.2f}), against {finding.score:.2f} on the rows searched."
    )


def stability(finding: Finding) -> str | None:
    """Say how often the finding's columns came back; None without `bootstrap`."""
    if finding.stability is None or not math.isfinite(finding.stability):
        return None
    share = finding.stability
    word = "Stable" if share >= 0.8 else "Fairly stable" if share >= 0.5 else "Unstable"
    advice = "" if share >= 0.5 else " Other columns may tell much the same story."
    return (
        f"{word}: its columns came back in {percent(share)} of searches on resampled rows.{advice}"
    )


def chance(found: Discovery) -> str | None:
    """Explain the chance level; None without `permutations`."""
    if found.chance_level is None:
        return None
    return (
        "With the target shuffled, so that there is nothing to find, the best score passes "
        f"{found.chance_level:.3f} only one time in twenty."
    )


def evidence(finding: Finding, found: Discovery) -> list[str]:
    """Return every sentence that applies to `finding`: significance, holdout, stability, proof."""
    adds = _builds_on_others(finding, found)
    caveat = " Its rates are over all rows, so alone it can look weak." * adds
    tested = significance(finding, found) + caveat
    said = [tested, holdout(finding, adds=adds), stability(finding), proof(finding)]
    return [sentence for sentence in said if sentence]
