"""Findings in plain words, for the command line, the report and the dashboard.

Everything returned is plain text that may hold the user's names: escape it where it is shown.
"""

import math

from corrviz.discovery.result import Discovery, Finding
from corrviz.formula import Formula
from corrviz.options.domains import as_names
from corrviz.options.search import Options
from corrviz.statistics.multiplicity import ALPHA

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
    if math.isnan(p):
        return "not tested"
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


def scored(target: str, positive: object, options: Options) -> str:
    """Name what formulas are scored against, which a study design changes.

    >>> scored("bought", 1, Options(treatment="arm", adjust_for=("age", "sex")))
    'the effect of arm on bought, beyond age and sex'
    >>> scored("churn", "Yes", Options(duration="tenure"))
    'the hazard of churn'
    """
    said = outcome(target, positive)
    if options.treatment is not None:
        said = f"the effect of {options.treatment} on {said}"
    if options.duration is not None:
        said = f"the hazard of {said}"
    if known := as_names(options.adjust_for):
        said += f", beyond {' and '.join(known)}"
    return said


def rate(value: float, positive: object) -> str:
    """Return a class's rate as a percentage, or a numeric target's mean as a number."""
    return number(value) if positive is None else percent(value)


def sides(finding: Finding) -> tuple[str, str]:
    """Return the rate or mean on each side; under a treatment, its effect on each side."""
    if "effect_true" not in finding.details:
        return rate(finding.rate_true, finding.positive), rate(finding.rate_false, finding.positive)
    inside, outside = (
        f"{value:+.3g}" if finding.positive is None else f"{100 * value:+.1f} points"
        for value in (finding.details["effect_true"], finding.details["effect_false"])
    )
    return inside, outside


def rates(finding: Finding, target: str) -> str:
    """Return "51% churn against 17% otherwise, 1,994 rows"."""
    what = outcome(target, finding.positive)
    inside, outside = sides(finding)
    rows = f"{finding.n_true:,} row{'' if finding.n_true == 1 else 's'}"
    lead = f"{what} {inside}" if finding.positive is None else f"{inside} {what}"
    if not finding.n_true:
        return "true on no row"
    # Under these designs the plain rates are not what was tested, and may point the other way.
    if "effect_true" in finding.details:
        lead = f"the treatment changes {what} by {inside}"
    elif math.isfinite(ratio := finding.details.get("hazard_ratio", math.nan)):
        return f"{ratio:.3g} times the hazard of {what} of the other rows, {rows}"
    if not finding.n_false:
        return f"{lead}, all {rows}"
    return f"{lead} against {outside} otherwise, {rows}"


def headline(finding: Finding, target: str) -> str:
    """Return the formula followed by its `rates`."""
    return f"{finding.formula}: {rates(finding, target)}"


def meaning(formula: Formula) -> str:
    """Say when a formula is true."""
    return formula.meaning


def effect(finding: Finding, found: Discovery) -> str:
    """Return the effect with its interval, such as "+34 points (+32 to +36)"."""
    if not math.isfinite(finding.effect):
        return "n/a"
    value, low, high = (
        _amount(x, finding, found)
        for x in (finding.effect, finding.effect_low, finding.effect_high)
    )
    return f"{value}{' points' * _in_points(finding, found)} ({low} to {high})"


def adds(finding: Finding, found: Discovery) -> str | None:
    """Return what a later finding adds, such as "+12 points"; None for the others."""
    if finding.adds is None or not math.isfinite(finding.adds):
        return None
    return _amount(finding.adds, finding, found) + " points" * _in_points(finding, found)


def _in_points(finding: Finding, found: Discovery) -> bool:
    """Tell whether the effect is a difference of rates, which reads best in percentage points."""
    return finding.positive is not None and found.options.duration is None


def _amount(value: float, finding: Finding, found: Discovery) -> str:
    if not math.isfinite(value):
        return "n/a"
    if _in_points(finding, found):
        return f"{100 * value:+.{0 if abs(finding.effect) >= 0.0995 else 1}f}"
    return f"{value:+,.0f}" if 100 <= abs(value) < 1e15 else f"{value:+.3g}"


def size(finding: Finding, found: Discovery) -> str | None:
    """Say how large the effect is, and what it adds."""
    if not math.isfinite(finding.effect):
        return None
    question = found.questions[finding.positive]
    said = [f"The {question.effect_name} is {effect(finding, found)}."]
    said += filter(None, [question.sentence(finding.details)])
    if math.isfinite(finding.lift) and finding.positive is not None:
        said.append(
            f"These rows have {finding.lift:.2g} times the overall rate, and "
            f"{percent(finding.recall)} of all cases."
        )
    if added := adds(finding, found):
        said.append(f"Beyond the findings above it, the effect is {added}.")
    return " ".join(said)


def figures(found: Discovery) -> str | None:
    """Say what the effects are, which rows all figures are of, and whether they are weighted."""
    if not found.findings:
        return None
    name = next(iter(found.questions.values())).effect_name
    said = f"The effect is the {name}, with a 95% interval"
    said += (
        " that is optimistic, since the search chose these formulas on these rows." * found.searched
        or "."
    )
    if found.options.treatment is not None:
        said = f"Each side shows the treatment's effect there. {said}"
    elif not next(iter(found.questions.values())).is_plain:
        said += " The rates beside it are plain ones, which do not allow for the design."
    if found.options.holdout:
        said += f" Rows and rates are of the {found.n_rows:,} rows searched, not those kept aside."
    if next(iter(found.questions.values())).is_weighted:
        said += " Rates and effects are weighted; counts of rows are not."
    return said


def verdict(finding: Finding) -> str:
    """Return "significant", "possibly chance" or "not tested"."""
    if math.isnan(finding.p_adjusted):
        return "not tested"
    return "significant" if finding.significant else "possibly chance"


def standing(finding: Finding) -> str:
    """Return "proven" or "best found"."""
    return "proven" if finding.proven else "best found"


def proof(finding: Finding, found: Discovery) -> str:
    """Explain `standing`."""
    if finding.proven:
        return (
            "Proven: of the formulas that the options allow on the encoding's conditions and "
            "cuts, none has a better score for this place."
        )
    if found.exact:
        return "Best found: it was chosen on its evidence, so another formula may score higher."
    return "Best found: some formulas were not ruled out, so a better one may exist."


def significance(finding: Finding, found: Discovery) -> str:
    """Explain `verdict` and ``p_adjusted``."""
    if math.isnan(finding.p_adjusted):
        return (
            "Not tested: it was edited from a finding on these same rows, so no p-value here "
            "would allow for the search. Check it on new rows."
        )
    what = "an effect this large"
    if _only_adds(finding, found):
        what = "what it adds to the findings above it"
    elif finding.adds is not None:
        what += ", or what it adds to the findings above it"
    basis = "allowing for every formula that the search could have tried"
    if not found.searched:
        basis = "allowing only for the number of formulas given"
    elif found.chance_level is not None:
        basis = f"allowing for the whole search, repeated on {found.n_shuffles:,} shuffled targets"
    p = p_value(finding.p_adjusted)
    if finding.significant:
        return f"Significant: chance is unlikely to produce {what} ({p}, {basis})."
    return f"Possibly chance: luck alone could produce {what} ({p}, {basis})."


def _only_adds(finding: Finding, found: Discovery) -> bool:
    """Tell whether a finding was chosen and tested only for what it adds to earlier ones."""
    return finding.adds is not None and found.options.selects == "diverse"


def ranking(found: Discovery) -> str | None:
    """Explain an order that is not by score; None where no finding builds on another."""
    if all(finding.adds is None for finding in found):
        return None
    if found.options.selects == "standalone":
        return "Each finding holds by itself, and also adds to those above it."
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
    if not finding.significant:
        return (
            f"Its columns came back in {percent(share)} of searches on resampled rows. That is no "
            "sign that it is real: a pattern of chance is in the resamples too."
        )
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
        "With the target shuffled, so that there is nothing to find, the first finding's score "
        f"passes {found.chance_level:.3f} only one time in twenty."
    )


def evidence(finding: Finding, found: Discovery) -> list[str]:
    """Return every sentence that applies to `finding`, from its size to its proof."""
    only_adds = _only_adds(finding, found)
    said = [
        size(finding, found),
        significance(finding, found) + " Alone it can look weak." * only_adds,
        holdout(finding, adds=only_adds),
        stability(finding),
        proof(finding, found) if found.searched else None,
    ]
    return [sentence for sentence in said if sentence]
