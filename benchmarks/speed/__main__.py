"""Run ``python -m benchmarks.speed [SECTION ...]`` on a quiet machine; it prints Markdown."""

import argparse
from functools import partial
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.speed import (
    commands,
    costs,
    defaults,
    events,
    parities,
    rare_ors,
    releases,
    rules,
    watching,
)
from corrviz.search import paper, warm_up

# Each section, with the option that it needs.
SECTIONS = {
    "defaults": (defaults.against_lightgbm, "data"),
    "rules": (rules.against_rule_miners, "data"),
    "mushroom": (partial(rules.against_rule_miners, only="mushroom"), "data"),
    "specialists": (rules.against_triple_scanners, None),
    "ors": (rare_ors.against_highs, "data"),
    "orders": (rare_ors.highest_order, "data"),
    "triples": (parities.against_matrix_products, None),
    "walsh": (parities.against_a_walsh_transform, None),
    "nine": (parities.against_the_papers_engine, None),
    "threads": (parities.two_threads, None),
    "costs": (costs.against_the_clock, None),
    "trace": (watching.recording, None),
    "tall": (commands.against_lightgbm, None),
    "large": (releases.against_read_csv, "released"),
    "smaller": (partial(releases.against_read_csv, n_rows=200_000), "released"),
    "rows": (commands.ten_times_the_rows, None),
    "events": (events.against_a_join, None),
    "first": (releases.first_search, "released"),
    "samples": (releases.on_the_samples, "released"),
    "noisy": (releases.on_noisy_parities, "released"),
    "wide": (releases.wide_dashboard, "released"),
    "narrower": (partial(releases.wide_dashboard, n_columns=20_000), "released"),
    "stop": (releases.past_the_time_limit, "released"),
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
parser.add_argument(
    "--data",
    type=Path,
    default=Path("sample_data"),
    help="a folder with the tables that the section's module names",
)
parser.add_argument("--released", type=Path, help="a checkout of the version to compare with")
arguments = parser.parse_args()
if unknown := set(arguments.sections) - set(SECTIONS):
    parser.error(f"no section {unknown.pop()!r}")
warm_up()
paper.warm_up()
with threadpool_limits(1):
    for name in arguments.sections or SECTIONS:
        print(f"\n## {name}\n", flush=True)
        section, option = SECTIONS[name]
        if option is None:
            section()
        elif folder := getattr(arguments, option):
            section(folder)
        else:
            print(f"Skipped: it needs --{option}.")
