"""The manual's snippets run and print what it shows, and its links and module names are real.

The ``python`` blocks of a page share a namespace and a folder, but each recipe has its own. Of the
``sh`` blocks, the corrviz commands run that end by themselves. A ``text`` block right below either
is what it prints, with ``...`` for whatever is left out.
"""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from corrviz.cli import main

ROOT = Path(__file__).parents[1]
MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PAGES = [*MANUAL, *sorted(ROOT.glob("benchmarks/*.md"))]

BLOCK = re.compile(
    r"^```(python|sh)\n(.*?)^```(?:\n\n```text\n(.*?)^```)?", re.MULTILINE | re.DOTALL
)
COMMAND = re.compile(r"^corrviz (?!app\b)(.*)", re.MULTILINE)


def parts_with_snippets():
    for page in MANUAL:
        text = page.read_text(encoding="utf-8")
        for part in text.split("\n## ") if page.stem == "recipes" else [text]:
            if blocks := BLOCK.findall(part):
                title = part.partition("\n")[0].strip("# ")
                # The README's example stays in the quick tests.
                marks = () if page.stem == "README" else pytest.mark.slow
                yield pytest.param(blocks, id=f"{page.stem}: {title}", marks=marks)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("blocks", list(parts_with_snippets()))
def test_snippets_run_and_print_what_is_shown(blocks, tmp_path, monkeypatch, capsys):
    namespace = {}
    shutil.copytree(ROOT / "sample_data", tmp_path / "sample_data")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "100")  # the width at which the manual shows tables
    for language, code, shown in blocks:
        if language == "python":
            exec(compile(code, "snippet", "exec"), namespace)
        printed = capsys.readouterr().out
        for command in COMMAND.findall(code.replace("\\\n", " ")) if language == "sh" else ():
            result = CliRunner().invoke(main, shlex.split(command, comments=True))
            assert result.exit_code == 0, f"corrviz {command}\n{result.output}"
            printed += result.output
        flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
        matches = doctest.OutputChecker().check_output(shown.strip(), printed.strip(), flags)
        assert not shown or matches, printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
    for path, anchor in links:
        linked = page.parent / path if path else page
        assert linked.exists() and (not anchor or anchor in anchors(linked)), f"{path}#{anchor}"


def test_the_map_of_the_code_names_real_modules():
    text = (ROOT / "docs" / "code-map.md").read_text(encoding="utf-8")
    names = set(re.findall(r"`([\w/]+(?:\.py|/))`", text))
    folders = (ROOT / "corrviz", ROOT / "tests")
    paths = [path for folder in folders for path in folder.rglob("*")] + list(ROOT.iterdir())
    spelt = [path.as_posix() + "/" * path.is_dir() for path in paths]
    assert names and [it for it in names if not any(p.endswith(f"/{it}") for p in spelt)] == []


def test_pages_that_the_code_cites_exist():
    sources = [*ROOT.glob("corrviz/**/*.py"), *ROOT.glob("benchmarks/**/*.py")]
    sources = [path for path in sources if ".cache" not in path.relative_to(ROOT).parts]
    text = " ".join(path.read_text(encoding="utf-8") for path in sources)
    cited = set(re.findall(r"\b(?:docs|benchmarks)/[\w-]+\.md", text))
    assert cited and [page for page in cited if not (ROOT / page).exists()] == []
