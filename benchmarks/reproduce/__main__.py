"""Measure what is not yet kept in benchmarks/.cache/, and write benchmarks/reproduction.md."""

import argparse
import re
import shutil
import warnings
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.reproduce import drake, reyzin, rivals, searches, store, tables

# Name -> its heading, what writes it, and the tables that it reads.
SECTIONS = {
    "formula": ("A short model beside its peers", rivals.section, tables.NINE),
    "nodes": ("Table 1 and Figure 4: nodes expanded", searches.nodes, tables.NINE),
    "speed": ("Table 2: time", searches.speed, tables.NINE),
    "drake": ("Table 3: accuracy", drake.section, tables.NINE),
    "reyzin": ("Reyzin's table: weak learners", reyzin.section, tables.REYZIN),
}

OPENING = """\
# The papers' results, measured again

Published figures beside measured ones, for Drake & Ventura, "A Practical Generalization of
Fourier-based Learning" (ICML 2005), and Reyzin, "On Boosting Sparse Parities" (ISAIM 2014 slides).
This command, run in a checkout, writes the page:

```text
python -m venv .venv-peers
.venv-peers/bin/pip install lightgbm interpret-core imodels pandas six
sudo apt-get install weka
python -m benchmarks.reproduce DATA_FOLDER --peers .venv-peers/bin/python
```

The folder holds a `.csv` or `.csv.gz` file for each table, with the target last. `sample_data` has
Drake & Ventura's nine. Reyzin's table also needs `ocr17`, `ocr49`, `splice`, `adult` and `ecoli`,
from MNIST and the UCI repository; `benchmarks/reproduce/tables.py` names their classes. A section
whose tables are missing is left as it is.

A whole run takes about half an hour on one core. Results are kept in `benchmarks/.cache/`, so a
stopped run resumes. `--only speed --fresh` measures one section again and leaves the others.
"""


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.reproduce", description=__doc__)
    parser.add_argument("folder", type=Path, help="where the tables are")
    parser.add_argument("--peers", metavar="PYTHON", help="a Python that has the peers installed")
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    parser.add_argument("--fresh", action="store_true", help="forget these sections' results")
    parser.add_argument("--repeats", type=int, choices=range(1, 31), default=3, metavar="N")
    page = Path(__file__).parents[1] / "reproduction.md"
    parser.add_argument("--output", type=Path, default=page)
    arguments = parser.parse_args()

    warnings.filterwarnings("ignore", message="Column ")  # folds meet unseen values by design
    written = False
    for name in arguments.only:
        heading, measure, needed = SECTIONS[name]
        if absent := [table for table in needed if not tables.find(arguments.folder, table)]:
            print(f"Skipping {name}: {arguments.folder} has no {', '.join(absent)}.")
            continue
        if arguments.fresh:
            shutil.rmtree(store.CACHE / name, ignore_errors=True)
        with threadpool_limits(1):
            body = measure(arguments.folder, arguments)
        _replace_section(arguments.output, heading, re.sub(r"\n{3,}", "\n\n", body))
        print(f"Wrote {name} to {arguments.output}")
        written = True
    raise SystemExit(0 if written else 2)


def _replace_section(page: Path, heading: str, body: str) -> None:
    text = page.read_text(encoding="utf-8") if page.exists() else ""
    parts = re.split(r"^## (.+)\n", text, flags=re.MULTILINE)
    bodies = dict(zip(parts[1::2], parts[2::2], strict=True)) | {heading: body}
    kept = [title for title, *_ in SECTIONS.values() if title in bodies]
    sections = [f"## {title}\n\n{bodies[title].strip()}\n" for title in kept]
    page.write_text("\n".join([OPENING, *sections]), encoding="utf-8")


if __name__ == "__main__":
    main()
