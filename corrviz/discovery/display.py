"""A result as a notebook or a Python prompt shows it."""

from html import escape
from textwrap import shorten

from corrviz.discovery import wording
from corrviz.discovery.result import Discovery

_MOST_FINDINGS = 20
_MOST_REMARKS = 3  # of the warnings, and of the notes
_LONGEST_REMARK = 240


def as_text(found: Discovery) -> str:
    """Return a table of the findings with their two rates, then the remarks."""
    header, *rows = _cells(found)
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    # The formula comes last and is not padded, so that a long one leaves the figures in line.
    table = ["  ".join([*map(str.rjust, row[:-1], widths), row[-1]]) for row in [header, *rows]]
    lines = [_heading(found), *(table if rows else ["No findings."]), *_footer(found)]
    for label, name in (("Note", "notes"), ("Warning", "warnings")):
        remarks = getattr(found, name)
        shown = [shorten(text, _LONGEST_REMARK, placeholder=" ...") for text in remarks]
        lines += [f"{label}: {text}" for text in shown[:_MOST_REMARKS]]
        if len(remarks) > _MOST_REMARKS or any(len(text) > _LONGEST_REMARK for text in remarks):
            lines.append(f"All {len(remarks):,} are in full in .{name}")
    return "\n".join(lines)


def as_html(found: Discovery) -> str:
    """Return the same as HTML, with long lists of remarks folded."""
    header, *rows = _cells(found)

    def line(tag: str, cells: list[str]) -> str:
        number, *figures, formula = map(_literal, cells)
        wordy = f'<{tag} style="text-align: left; white-space: pre-wrap">{formula}</{tag}>'
        return f"<tr><{tag}>{number}</{tag}>{wordy}" + "".join(
            f'<{tag} style="white-space: nowrap">{figure}</{tag}>' for figure in figures
        )

    body = "".join(line("td", row) for row in rows)
    parts = [
        f"<p><b>{_literal(_heading(found))}</b></p>",
        f"<table><thead>{line('th', header)}</thead><tbody>{body}</tbody></table>",
        *(f"<p><small>{_literal(sentence)}</small></p>" for sentence in _footer(found)),
    ]
    for name in ("notes", "warnings"):
        if remarks := getattr(found, name):
            is_brief = len(remarks) <= _MOST_REMARKS and max(map(len, remarks)) <= _LONGEST_REMARK
            items = "".join(f"<li>{_literal(remark)}</li>" for remark in remarks)
            summary = f"<summary>{name.capitalize()} ({len(remarks):,})</summary>"
            parts.append(f"<details{' open' * is_brief}>{summary}<ul>{items}</ul></details>")
    # These classes keep a notebook from typesetting a name such as $x$ as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _literal(text: str) -> str:
    return escape(text, quote=False)


def _heading(found: Discovery) -> str:
    overall = ", ".join(
        f"{wording.outcome(found.target, positive)} {wording.rate(rate, positive)}"
        for positive, rate in list(found.overall.items())[:6]
    )
    return f"{found.n_rows:,} rows; overall: {overall}{', ...' * (len(found.overall) > 6)}"


def _footer(found: Discovery) -> list[str]:
    hidden = len(found) - _MOST_FINDINGS
    more = f"... and {hidden:,} more findings, which to_frame() lists." if hidden > 0 else None
    return list(filter(None, [more, wording.figures(found), found.proof]))


def _cells(found: Discovery) -> list[list[str]]:
    """Return a header and a row per finding, with the formula last."""
    several = len(found.questions) > 1
    rows = [
        [
            finding.name.removeprefix("feature_"),
            *[wording.label(finding.positive)] * several,
            *wording.sides(finding),
            f"{finding.n_true:,}",
            wording.effect(finding, found),
            wording.p_value(finding.p_adjusted) + ("" if finding.significant else " (chance?)"),
            str(finding.formula),
        ]
        for finding in found[:_MOST_FINDINGS]
    ]
    figures = ["If true", "If false", "Rows", "Effect", "Evidence"]
    return [["#", *["Class"] * several, *figures, "Formula"], *rows]
