"""Run ``python -m benchmarks.speed [SECTION ...]`` on a quiet machine; it prints Markdown."""

import argparse
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.speed import commands, parities, rules
from corrviz.search import paper, warm_up

SECTIONS = {
    "rules": rules.against_rule_miners,
    "triples": parities.against_matrix_products,
    "walsh": parities.against_a_walsh_transform,
    "nine": parities.against_the_papers_engine,
    "threads": parities.two_threads,
    "large": commands.against_read_csv,
    "rows": commands.ten_times_the_rows,
    "start": commands.start_up,
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
parser.add_argument(
    "--data",
    type=Path,
    default=Path("sample_data"),
    help="a folder with chess and, if wanted, mushroom, splice and adult, as .csv or .csv.gz",
)
arguments = parser.parse_args()
if unknown := set(arguments.sections) - set(SECTIONS):
    parser.error(f"no section {unknown.pop()!r}")
warm_up()
paper.warm_up()
with threadpool_limits(1):
    for name in arguments.sections or SECTIONS:
        print(f"\n## {name}\n", flush=True)
        SECTIONS[name](*[arguments.data] * (name == "rules"))
