"""`discover`'s options as the command line spells them. The library checks their values."""

import click

from corrviz.cli.common import WordOr, options

discover_options = options(
    click.option(
        "--positive",
        metavar="VALUE",
        help="The target value of interest.  [default: true, yes, the larger number, or the rarer]",
    ),
    click.option("--types", metavar="LIST", help="Formulas to search.  [default: or,and,xor]"),
    click.option("--top", type=int, metavar="N", help="Findings wanted.  [default: 10]"),
    click.option(
        "--max-order",
        type=WordOr({"none": None}, click.INT, "N"),
        help="Most conditions in a formula.  [default: none]",
    ),
    click.option(
        "--score", metavar="NAME", help="balanced, coefficient or phi.  [default: balanced]"
    ),
    click.option(
        "--direction",
        metavar="NAME",
        help="Rank both signs of score, or only positive or negative ones.  [default: both]",
    ),
    click.option(
        "--selection",
        metavar="NAME",
        help="diverse (each finding adds to those before), distinct or all.  [default: diverse]",
    ),
    click.option(
        "--encoding",
        multiple=True,
        metavar="[COLUMN=]CHOICE",
        help="How columns become conditions: auto, paper, best, quantiles:8, cuts:18,65, "
        "categories, bits or skip. Repeat it for several columns.  [default: auto]",
    ),
    click.option(
        "--nominal", multiple=True, metavar="COLUMNS", help="Number columns that are categories."
    ),
    click.option("--exclude", multiple=True, metavar="COLUMNS", help="Columns to leave out."),
    click.option(
        "--negation/--no-negation", default=None, help="Allow NOT on conditions.  [default: on]"
    ),
    click.option(
        "--min-support",
        type=float,
        metavar="SHARE",
        help="Least share of rows on either side of a formula.",
    ),
    click.option("--weights", metavar="COLUMN", help="The column of row weights."),
    click.option(
        "--engine",
        metavar="NAME",
        help="auto, or paper for the search as published.  [default: auto]",
    ),
    click.option(
        "--budget",
        type=WordOr({"auto": "auto", "none": None}, click.FLOAT, "N"),
        help="Operations allowed, such as 1e11; none runs until proven.  [default: auto]",
    ),
    click.option("--time-limit", type=float, metavar="SECONDS", help="Stop after this long."),
    click.option(
        "--permutations", type=int, metavar="N", help="Shuffled targets, for sharper p-values."
    ),
    click.option(
        "--holdout", type=float, metavar="SHARE", help="Rows kept aside to confirm the findings."
    ),
    click.option(
        "--bootstrap", type=int, metavar="N", help="Resamples, to see which findings come back."
    ),
    click.option("--n-jobs", type=int, metavar="N", help="Threads.  [default: all cores]"),
    click.option("--random-state", type=int, metavar="N", help="The random seed.  [default: 0]"),
)
