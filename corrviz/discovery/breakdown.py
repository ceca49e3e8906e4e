"""Take one finding apart: what each condition adds, its truth table, and its two sides."""

import numpy as np

from corrviz.bits import Ints, Mask, pack, truth_of
from corrviz.discovery.coverage import cover
from corrviz.encoding.blanks import blank_cells, undecided
from corrviz.formula import Formula
from corrviz.questions import Question
from corrviz.questions.asking import Study
from corrviz.record import Breakdown, Cell, Finding, Group
from corrviz.record.breakdown import MOST_CELLS, Side
from corrviz.selection.candidate import with_conditions
from corrviz.selection.cells import cell_codes
from corrviz.statistics.scores import Score


def break_down(finding: Finding, problem: Study, question: Question) -> Breakdown:
    """Return the figures behind a finding's pictures, from the rows that were searched."""
    formula, options = finding.formula, problem.options
    # Each condition of a standalone finding was chosen for raising its phi.
    score: Score = "phi" if options.selects.stands_alone else options.score
    holds = finding.encoder.evaluate(formula.conditions, problem.table)
    truth = truth_of(formula, holds)
    repeats = question.copies.astype(np.int64)

    def group(rows: Mask) -> Group:
        measures = question.measure(rows, score)
        return Group(measures.n_true, measures.rate_true, measures.score)

    def cells(codes: Ints, most: int | None = None) -> dict[int, Cell]:
        """Return a cell for each of the commonest codes, with the answers of its first row."""
        amounts = repeats, question.weight * question.values, question.weight
        rows, sums, totals = (np.bincount(codes, each) for each in amounts)
        seen, first = np.unique(codes, return_index=True)
        order = np.lexsort((*holds[::-1, first], -rows[seen]))[:most]
        return {
            code: Cell(
                tuple(holds[:, row].tolist()),
                bool(truth[row]),
                int(rows[code]),
                float(sums[code] / totals[code]),
            )
            for code, row in zip(seen[order].tolist(), first[order].tolist(), strict=True)
        }

    answers = cell_codes(pack(holds), len(truth))[0].astype(np.int64)
    apart = []
    if finding.decided and not question.numeric:
        blanks = blank_cells([formula], finding.encoder, problem.table)
        is_open = undecided(formula, holds, blanks)
        for side in (truth & ~is_open, ~truth & ~is_open, is_open):
            size, rate, _ = group(side)
            apart.append(Side(size, int(repeats @ (side & (question.values > 0))), rate))
    parts, bands = cover(finding, problem, question, truth, repeats)
    return Breakdown(
        score=score,
        whole=group(truth).score,
        alone=tuple(map(group, holds)),
        without=tuple(group(_truth_without(formula, holds, at)) for at in range(len(holds))),
        cells=tuple(cells(answers, MOST_CELLS).values()),
        n_cells=int(answers.max()) + 1,
        tallies=dict(sorted(cells(_parts_held(formula, holds)).items())),
        parts=parts,
        bands=bands,
        apart=tuple(apart),
        **question.pictures(truth),
    )


def _parts_held(formula: Formula, conditions: Mask) -> Ints:
    held, start = np.zeros(conditions.shape[1], np.int64), 0
    for part in formula.parts:
        whole = Formula("or", (part,))
        held += truth_of(whole, conditions[start : start + whole.order])
        start += whole.order
    return held


def _truth_without(formula: Formula, conditions: Mask, dropped: int) -> Mask:
    """Evaluate a formula less one condition. A part that is left empty goes as well."""
    kept = [None if at == dropped else it for at, it in enumerate(formula.conditions)]
    return truth_of(with_conditions(formula, kept), np.delete(conditions, dropped, axis=0))
