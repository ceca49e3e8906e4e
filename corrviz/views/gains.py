"""What the rules of a `capacity` flag and catch, in plain words."""

from itertools import pairwise

from corrviz.record import Analysis, Catch
from corrviz.views.wording import counted, percent

LEGEND = (
    "The table is not cross-validated. “Adds” is the share of all cases that a rule catches and "
    "those above it miss. “So far” is of the rules down to that one together: the share of rows "
    "flagged, the share of those that are cases (precision), and the share of all cases caught "
    "(recall)."
)
_UNUSED = 0.8  # of the capacity: flagging less than this calls for a reason


def curve(found: Analysis) -> list[Catch]:
    """Return what the rules down to each one flag, on the rows that the findings are of."""
    return [Catch(*(it.details[f"cumulative_{name}"] for name in Catch._fields)) for it in found]


def added(found: Analysis) -> list[float]:
    """Return the share of all cases that each rule adds to those above it."""
    recalls = [0.0, *(catch.recall for catch in curve(found))]
    return [after - before for before, after in pairwise(recalls)]


def overview(found: Analysis) -> str | None:
    """Say what to expect of the flag on new rows, and then what it does on those searched."""
    if not found.findings:
        return None
    capacity, gains, own = found.options.capacity or 0, found.gains, curve(found)[-1]
    subject, rules = found.subjects[0], counted(len(found), "rule")
    said = ["Not cross-validated, so expect less of new rows."]
    if gains:
        lead = f"Cross-validated ({gains.n_folds} folds)" if found.searched else f"With {rules}"
        said = [
            f"{lead}: precision {_within(gains.precision, gains.precision_interval)} and recall "
            f"{_within(gains.recall, gains.recall_interval)}, flagging {percent(gains.support)} "
            f"of the rows for a capacity of {100 * capacity:g}%."
        ]
    said.append(f"Of all rows, {percent(subject.overall)} are cases of {subject.outcome}.")
    if found.searched:
        said.append(
            f"Flag a row that meets {f'any of these {rules}' if found[1:] else 'this rule'}. On "
            f"the rows searched, where rules look their best, that flags {percent(own.support)}, "
            f"with precision {percent(own.precision)} and recall {percent(own.recall)}."
        )
        if own.support < _UNUSED * capacity and not found.stopped:
            said.append("No further rule was found that fits in the capacity and is worth adding.")
    elif own.support > capacity * (1 + 1e-9):
        said.append("That is over the capacity.")
    return " ".join(said)


def _within(value: float, interval: tuple[float, float]) -> str:
    return f"{percent(value)} ({' to '.join(map(percent, interval))})"
