"""A result as a notebook or a Python prompt shows it."""

from html import escape

from corrviz.record import Analysis
from corrviz.views import gains, kinds, wording
from corrviz.views.table import SO_FAR, Entry, findings_table
from corrviz.views.wording import MOST_REMARKS

_MOST_FINDINGS = 20
_MOST_CLASSES = 6  # whose overall rates the heading gives
_COLUMNS = (
    *("name", "class", "arm", "kind", "true", "false", "share", "contribution", "rows", "effect"),
    *("beside", "ratio", *SO_FAR, "decided", "evidence", "unseen", "stability", "formula"),
)


def as_text(found: Analysis) -> str:
    """Return a table of the findings with their two rates, then the remarks."""
    rows = _cells(found)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    # The formula comes last and is not padded, so that a long one leaves the figures in line.
    table = ["  ".join([*map(str.rjust, row[:-1], widths), row[-1]]) for row in rows]
    lines = [_heading(found), *_lead(found), *(table or ["No findings."]), *_footer(found)]
    for label, name in (("Note", "notes"), ("Warning", "warnings")):
        remarks = getattr(found, name)
        lines += [f"{label}: {text}" for text in remarks[:MOST_REMARKS]]
        if len(remarks) > MOST_REMARKS:
            lines.append(f"All {len(remarks):,} are in full in .{name}")
    return "\n".join(lines)


def as_html(found: Analysis) -> str:
    """Return the same as HTML, with long lists of remarks folded."""
    header, *rows = _cells(found) or [["", "No findings."]]

    def line(tag: str, cells: list[str]) -> str:
        number, *figures, formula = map(_literal, cells)
        wordy = f'<{tag} style="text-align: left; white-space: pre-wrap">{formula}</{tag}>'
        return f"<tr><{tag}>{number}</{tag}>{wordy}" + "".join(
            f'<{tag} style="white-space: nowrap">{figure}</{tag}>' for figure in figures
        )

    body = "".join(line("td", row) for row in rows)
    parts = [
        f"<p><b>{_literal(_heading(found))}</b></p>",
        *(f"<p>{_literal(sentence)}</p>" for sentence in _lead(found)),
        f"<table><thead>{line('th', header)}</thead><tbody>{body}</tbody></table>",
        *(f"<p><small>{_literal(sentence)}</small></p>" for sentence in _footer(found)),
    ]
    for name in ("notes", "warnings"):
        if remarks := getattr(found, name):
            is_brief = len(remarks) <= MOST_REMARKS
            items = "".join(f"<li>{_literal(remark)}</li>" for remark in remarks)
            summary = f"<summary>{name.capitalize()} ({len(remarks):,})</summary>"
            parts.append(f"<details{' open' * is_brief}>{summary}<ul>{items}</ul></details>")
    # These classes keep a notebook from typesetting a name such as $x$ as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _literal(text: str) -> str:
    return escape(text, quote=False)


def _heading(found: Analysis) -> str:
    rates = {it.outcome: wording.rate(it.overall, it.positive) for it in found.subjects}
    overall = ", ".join(map(" ".join, list(rates.items())[:_MOST_CLASSES]))
    more = f" and {len(rates) - _MOST_CLASSES} more" * (len(rates) > _MOST_CLASSES)
    where = "" if found.within is None else f" where {found.within}"
    return f"{found.n_rows:,} rows{where}{wording.sampled(found)}; overall: {overall}{more}"


def _lead(found: Analysis) -> list[str]:
    """Return what must be read before the table, whose figures flatter a flag."""
    return [said] if found.options.capacity and (said := kinds.overview(found)) else []


def _footer(found: Analysis) -> list[str]:
    hidden = len(found) - _MOST_FINDINGS
    more = f"... and {hidden:,} more findings, which to_frame() lists." if hidden > 0 else None
    sides = wording.sides_legend(found) * (not found.subjects[0].is_plain)
    # The columns' steps are left to the figures and the report, to keep this short.
    explained = [it for it in found[:_MOST_FINDINGS] if it.kind != "column" or it.hidden_by]
    explained = [it for it in explained if not it.cause]  # the table has all of their figures
    sentences = [
        f"{it.name.removeprefix('feature_')}: {said}"
        for it in explained
        if (said := kinds.sentence(it, found))
    ]
    legend = [wording.hidden_legend(found), sides, wording.figures(found), found.proof]
    return list(
        filter(
            None,
            [more, gains.LEGEND if _lead(found) else kinds.overview(found), *sentences, *legend],
        )
    )


def _cells(found: Analysis) -> list[list[str]]:
    """Return a header and a row per finding, with the formula last."""
    table = findings_table(found, found[:_MOST_FINDINGS])
    columns = [
        [table[key].short, *map(_evidence if key == "evidence" else str, table[key].entries)]
        for key in _COLUMNS
        if key in table
    ]
    return list(map(list, zip(*columns, strict=True)))


def _evidence(entry: Entry) -> str:
    return str(entry) if entry.doubt else entry.detail
