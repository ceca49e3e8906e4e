"""The evidence for one finding, in sentences: its size, its tests, and whether it is proven."""

import math

from corrviz.record import Analysis, Finding
from corrviz.views.wording import (
    amount,
    beside,
    blanks,
    confirmed,
    details,
    effect,
    has_lift,
    p_value,
    percent,
)


def sentences(finding: Finding, found: Analysis) -> list[str]:
    """Return every sentence that applies to `finding`, from its size to its proof."""
    only_adds = _only_adds(finding, found)
    said = [
        finding.formula.meaning if finding.kind and finding.formula.order > 1 else None,
        size(finding),
        blanks(finding),
        significance(finding, found) + " Alone it can look weak." * only_adds,
        holdout(finding, adds=only_adds),
        stability(finding),
        proof(finding, found) if found.searched else None,
    ]
    return [sentence for sentence in said if sentence]


def size(finding: Finding) -> str | None:
    """Say how large the effect is, and what it adds."""
    if not math.isfinite(finding.effect):
        return None
    name = finding.subject.effect_name + f", allowing for {beside(finding)}," * bool(
        finding.hidden_by
    )
    said = [f"The {name} is {effect(finding)}.", details(finding)]
    if has_lift(finding) and finding.positive is not None:
        said.append(
            f"These rows have {finding.lift:.2g} times the overall rate, and "
            f"{percent(finding.recall)} of all cases."
        )
    if added := amount(finding.adds, finding):
        said.append(f"Beyond {_others(finding)}, the effect is {added}.")
    if finding.excess:
        value, low, high = (amount(it, finding) for it in finding.excess[:3])
        said.append(f"Beyond its columns' separate effects, it is {value} ({low} to {high}).")
    if finding.has_reversed:
        said.append(f"In the search it went the other way: {amount(finding.before, finding)}.")
    return " ".join(filter(None, said))


def _others(finding: Finding) -> str:
    return "the findings above it" if finding.kind is None else "the other findings"


def significance(finding: Finding, found: Analysis) -> str:
    """Explain `wording.verdict` and ``p_adjusted``."""
    if math.isnan(finding.p_adjusted):
        return (
            "Not tested: it was edited from a finding on these same rows, so no p-value here "
            "would allow for the search. Check it on new rows."
        )
    what = "an effect this large"
    if _only_adds(finding, found):
        what = "what it adds to the findings above it"
    elif finding.adds is not None:
        what += f", or what it adds to {_others(finding)}"
    if finding.decided and not found.searched:
        what = "its effect on the rows that it decides"
    basis = "allowing for every formula that the search could have tried"
    if not found.searched:
        basis = "allowing only for the number of formulas given"
    elif found.chance_level is not None:
        basis = f"allowing for the whole search, repeated on {found.n_shuffles:,} shuffled targets"
    p = p_value(finding.p_adjusted)
    if finding.significant:
        return f"Significant: chance is unlikely to produce {what} ({p}, {basis})."
    return f"Possibly chance: luck alone could produce {what} ({p}, {basis})."


def _only_adds(finding: Finding, found: Analysis) -> bool:
    """Tell whether a finding was chosen and tested only for what it adds to earlier ones."""
    return finding.adds is not None and found.options.selects.tests_what_it_adds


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
        f"{'Alone it' if adds else 'It'} scores {score:z.2f} there (95% interval {low:z.2f} to "
        f"{high:z.2f}), against {finding.score:z.2f} on the rows searched."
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


def proof(finding: Finding, found: Analysis) -> str:
    """Explain `wording.standing`."""
    if finding.proven:
        return (
            "Proven: of the formulas that the options allow on the encoding's conditions and "
            "cuts, none has a better score for this place."
        )
    if found.exact:
        return "Best found: it was chosen on its evidence, so another formula may score higher."
    return "Best found: some formulas were not ruled out, so a better one may exist."
