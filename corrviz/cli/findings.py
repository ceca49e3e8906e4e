"""Findings for a terminal, and for a program that reads the command's output."""

import json
import math
from itertools import groupby
from typing import Any

import numpy as np
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from corrviz.cli.flags import as_flag
from corrviz.cli.terminal import plain, warn
from corrviz.discovery import wording
from corrviz.discovery.result import Discovery, Finding
from corrviz.errors import respell
from corrviz.formula import ITEM_KINDS, Formula

MOST_SHOWN = 200  # per class; laying out a table takes about a millisecond a row


def show(found: Discovery, for_programs: bool) -> None:
    """Print the warnings, and then the findings as JSON or as tables."""
    for warning in found.warnings:
        warn(warning)
    if for_programs:
        print(as_json(found))
    else:
        print_findings(found)


def as_json(found: Discovery) -> str:
    """Return the result as one JSON object, in ASCII so that it is safe on any terminal."""
    document = {
        "exact": found.exact,
        "proof": found.proof,
        "stopped": found.stopped,
        "nodes": found.nodes,
        "chance_level": found.chance_level,
        "warnings": [respell(warning, as_flag) for warning in found.warnings],
        "notes": [respell(remark, as_flag) for remark in found.notes],
        "findings": found.to_frame().to_dict("records"),
    }
    return json.dumps(_jsonable(document), indent=2, allow_nan=False)


def print_findings(found: Discovery) -> None:
    """Print a table of findings per class, laid out for 80 columns or more."""
    console = Console(markup=False, emoji=False, highlight=False)
    console.width = max(console.width, 72)  # any narrower, formulas would fold letter by letter
    if not found.findings:
        console.print("No findings.")
    for positive, group in groupby(found.findings, key=lambda finding: finding.positive):
        findings = list(group)
        shown = findings[:MOST_SHOWN]
        what = wording.outcome(found.target, positive)
        subject = (
            found.target if positive is None else f"{found.target} = {wording.label(positive)}"
        )
        console.print(Text(plain(f"Findings for {subject} in {found.n_rows:,} rows"), "bold"))
        console.print(_table(shown, found))
        if len(findings) > len(shown):
            console.print(f"{len(findings) - len(shown):,} more are in --json and in every file.")
        side = what if positive is None else f"rate of {what}"
        if found.options.treatment is not None:
            side = f"the treatment's effect on the {side}"
        legend = f"{side} where the formula holds"
        console.print(Text(plain(f"If true: {legend}. If false: in the other rows."), "dim"))
        console.print(_sizes(shown, found))
        for finding in shown:
            if sentence := found.questions[positive].sentence(finding.details):
                console.print(plain(f"{_number(finding)}: {sentence}"))
        if found.options.holdout or found.options.bootstrap:
            console.print(_checks(shown, found))
        console.print()
    said = wording.figures(found), wording.ranking(found), wording.chance(found), found.proof
    for sentence in filter(None, (*said, *found.notes)):
        console.print(plain(sentence))


def _frame(*headings: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, show_edge=False)
    for heading in headings:
        if heading == "Formula":
            table.add_column(heading, overflow="fold")
        elif heading == "#":  # a number, or the name that a saved feature was given
            table.add_column(heading, overflow="fold", max_width=14)
        else:
            wordy = heading in ("Evidence", "On unseen rows")
            table.add_column(heading, justify="left" if wordy else "right", no_wrap=True)
    return table


def _table(findings: list[Finding], found: Discovery) -> Table:
    table = _frame("#", "Formula", "Score", "Rows", "If true", "If false", "Evidence")
    for finding in findings:
        evidence = Text(f"{wording.p_value(finding.p_adjusted)}\n")
        if not finding.significant:
            evidence.append(f"{wording.verdict(finding)}\n", "red")
        table.add_row(
            _number(finding),
            _formula(finding.formula),
            f"{finding.score:+.3f}",
            f"{finding.n_true:,}",
            *wording.sides(finding),
            evidence.append(wording.standing(finding) * found.searched, "dim"),
        )
    return table


def _sizes(findings: list[Finding], found: Discovery) -> Table:
    """Return how large each effect is, without the columns that no finding has a figure for."""
    columns = {
        "Effect (95% interval)": [wording.effect(finding, found) for finding in findings],
        "Adds": [wording.adds(finding, found) or "" for finding in findings],
        "Lift": [f"{f.lift:.2f}" if math.isfinite(f.lift) else "" for f in findings],
        "Recall": [wording.percent(f.recall) if math.isfinite(f.recall) else "" for f in findings],
    }
    columns = {heading: cells for heading, cells in columns.items() if any(cells)}
    table = _frame("#", *columns)
    for finding, *cells in zip(findings, *columns.values(), strict=True):
        table.add_row(_number(finding), *cells)
    table.title = " "
    return table


def _checks(findings: list[Finding], found: Discovery) -> Table:
    holdout = ("On unseen rows", "Score", "95% interval", "Test") if found.options.holdout else ()
    table = _frame("#", *holdout, *(["Came back in"] if found.options.bootstrap else []))
    for finding in findings:
        cells = _holdout(finding) if holdout else []
        if found.options.bootstrap:
            share = math.nan if finding.stability is None else finding.stability
            cells.append(f"{wording.percent(share)} of resamples")
        table.add_row(_number(finding), *cells)
    table.title = " "
    return table


def _holdout(finding: Finding) -> list[str]:
    score, p = finding.holdout_score, finding.holdout_p
    if score is None or p is None or not math.isfinite(score):
        return ["not confirmed", "n/a", "n/a", "n/a"]
    return [
        "confirmed" if wording.confirmed(finding) else "not confirmed",
        f"{score:+.3f}",
        f"{finding.holdout_low:+.2f} to {finding.holdout_high:+.2f}",
        wording.p_value(p),
    ]


def _number(finding: Finding) -> str:
    return plain(finding.name.removeprefix("feature_"))


def _formula(formula: Formula) -> Text:
    """Put each part of the formula on a line of its own, unless its text is a list."""
    word = formula.operator.joint or formula.operator.word
    has_items = any(condition.kind in ITEM_KINDS for condition in formula.conditions)
    if has_items or formula.operator.join is None or len(formula.parts) < 2:
        return Text(plain(formula))
    first, *rest = (
        plain(f"({part})" if isinstance(part, Formula) or part.admits_blanks else part)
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
