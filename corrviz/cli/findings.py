"""Findings for a terminal, and for a program that reads the command's output."""

import errno
import io
import json
import math
import sys
from itertools import groupby
from typing import Any

import numpy as np
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from corrviz.cli.flags import as_flag
from corrviz.cli.terminal import plain, warn
from corrviz.errors import respell
from corrviz.formula import ITEM_KINDS, Formula
from corrviz.record import Analysis, Finding, Gains
from corrviz.views import gains, kinds, wording
from corrviz.views.table import SO_FAR, Column, findings_table

MOST_SHOWN = 200  # per class; laying out a table takes about a millisecond a row
_FURTHER_TABLES = (
    ("share", "effect", "beside", "before", "adds", "lift", "recall"),
    SO_FAR,
    ("unseen", "unseen_score", "stability"),
)


def show(found: Analysis, for_programs: bool) -> None:
    """Print the warnings, and then the findings as JSON or as tables."""
    try:
        for warning in found.warnings:
            warn(warning)
        if for_programs:
            print(as_json(found))
        else:
            print_findings(found)
        sys.stdout.flush()
    except (OSError, SystemExit) as error:
        # The reader left early, as `| head` does. Windows calls that EINVAL, and rich exits on it.
        if isinstance(error, OSError) and error.errno not in (errno.EPIPE, errno.EINVAL):
            raise
        sys.stdout = io.StringIO()  # or Python would try again to flush it on the way out


def as_json(found: Analysis) -> str:
    """Return the result as one JSON object, in ASCII so that it is safe on any terminal."""
    document = {
        "within": None if found.within is None else str(found.within),
        "exact": found.exact,
        "proof": found.proof,
        "stopped": found.stopped,
        "nodes": found.nodes,
        "chance_level": found.chance_level,
        "warnings": [respell(warning, as_flag) for warning in found.warnings],
        "notes": [respell(remark, as_flag) for remark in found.notes],
        **({"unexplained": found.unexplained} if found.move else {}),
        **({"gains": _gains(found.gains)} if found.options.capacity else {}),
        "findings": found.to_frame().to_dict("records"),
    }
    return json.dumps(_jsonable(document), indent=2, allow_nan=False)


def _gains(gains: Gains | None) -> dict[str, Any] | None:
    if gains is None:
        return None
    curve = [catch._asdict() for catch in gains.curve]
    return curve[-1] | gains._asdict() | {"curve": curve}


def print_findings(found: Analysis) -> None:
    """Print a table of findings per class, laid out for 80 columns or more."""
    console = Console(markup=False, emoji=False, highlight=False)
    console.width = max(console.width, 72)  # any narrower, formulas would fold letter by letter
    if inside := wording.inside(found):
        console.print(plain(inside))
    if not found.findings:
        console.print("No findings.")
    if overview := kinds.overview(found):
        console.print(plain(overview), end="\n\n")
    # The two causes of a move make one list.
    lists = groupby(found, key=lambda it: found.subjects[0] if it.cause else it.subject)
    for subject, group in lists:
        findings = list(group)
        shown, what = findings[:MOST_SHOWN], found.target
        if subject.positive is not None:
            what += f" = {wording.label(subject.positive)}"
        what += f", {subject.comparison}," * bool(subject.arms)
        console.print(Text(plain(f"Findings for {what} in {found.n_rows:,} rows"), "bold"))
        columns = findings_table(found, shown)
        if "effect" in columns:
            columns["effect"] = columns["effect"]._replace(short="Effect (95% interval)")
        console.print(_main(shown, columns))
        if len(findings) > len(shown):
            console.print(f"{len(findings) - len(shown):,} more are in --json and in every file.")
        console.print(Text(plain(wording.sides_legend(found, subject)), "dim"))
        for keys in _FURTHER_TABLES:
            if further := [columns[key] for key in keys if key in columns]:
                cells = [[plain(entry) for entry in it.entries] for it in further]
                console.print(_table([columns["name"], *further], [_names(columns), *cells], " "))
        for finding, name in zip(shown, _names(columns), strict=True):
            told = kinds.sentence(finding, found), wording.details(finding), wording.blanks(finding)
            if any(told):
                console.print(f"{name}: {plain(' '.join(filter(None, told)))}")
        console.print()
    said = wording.figures(found), wording.ranking(found), wording.chance(found), found.proof
    legend = gains.LEGEND if found.options.capacity and found.findings else None
    for sentence in filter(None, (legend, wording.hidden_legend(found), *said, *found.notes)):
        console.print(plain(sentence))


def _table(columns: list[Column], cells: list[list[Any]], title: str = "") -> Table:
    table = Table(
        title=title, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, show_edge=False
    )
    for column in columns:
        if column.short in ("#", "Formula"):  # the first is a number, or a feature's own name
            widest = 14 if column.short == "#" else None
            table.add_column(column.short, overflow="fold", max_width=widest)
        else:
            table.add_column(
                column.short, justify="left" if column.is_words else "right", no_wrap=True
            )
    for row in zip(*cells, strict=True):
        table.add_row(*row)
    return table


def _main(findings: list[Finding], columns: dict[str, Column]) -> Table:
    evidence = []
    for at, entry in enumerate(columns["evidence"].entries):
        lines = [Text(entry.detail), Text(entry.text * entry.doubt, "red")]
        if "standing" in columns:
            lines.append(Text(columns["standing"].entries[at].text, "dim"))
        evidence.append(Text("\n").join(filter(None, lines)))
    keys = (
        ("true", "false", "contribution")
        if findings[0].cause
        else ("score", "rows", "true", "false")
    )
    figures = [columns[key] for key in keys if key in columns]
    cells: list[list[Any]] = [
        _names(columns),
        [_formula(it.formula) + _kind(it) for it in findings],
    ]
    cells += [*([entry.text for entry in it.entries] for it in figures), evidence]
    return _table([columns["name"], columns["formula"], *figures, columns["evidence"]], cells)


def _kind(finding: Finding) -> Text:
    """Return the line under a formula. A hidden effect's stands beside its plain rates."""
    hidden = wording.adjusted_effect(finding) if finding.hidden_by else ""
    said = plain(", ".join(filter(None, [kinds.name(finding), hidden])))
    return Text(f"\n({said})" * bool(said), "dim")


def _names(columns: dict[str, Column]) -> list[str]:
    return [plain(entry) for entry in columns["name"].entries]


def _formula(formula: Formula) -> Text:
    """Put each part of the formula on a line of its own, unless its text is a list."""
    word = formula.operator.joint or formula.operator.word
    has_items = any(condition.kind in ITEM_KINDS for condition in formula.conditions)
    if has_items or formula.operator.join is None or len(formula.parts) < 2:
        return Text(plain(formula))
    first, *rest = (
        plain(f"({part})" if isinstance(part, Formula) or part.needs_brackets else part)
        for part in formula.parts
    )
    return Text.assemble(first, *(x for part in rest for x in ("\n", (word, "bold"), f" {part}")))


def _jsonable(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, dict):
        return {key: _jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_jsonable(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, str | int) else str(value)
