"""The repeat command gives each shell the words that were meant."""

import json
import re
import shutil
import subprocess
import sys

import pytest

from corrviz.cli.source import TableSource
from corrviz.export.repeat import SHELLS, command_line

NAMES = [
    "a b",
    "a,b",
    "it's",
    "x & y | z",
    "(50%) off",
    "%PATH%",
    "$HOME",
    'say "hi"',
    "a\\",
    "é’",
    "@x",
    "-d.e",
    "why?",
    "a^b!",
]
PROGRAMS = [("posix", "sh"), ("powershell", "pwsh")]  # each is tried where it is installed
EXPECTED = ["search", "my data.csv", "--target", "y", *(w for n in NAMES for w in ("--exclude", n))]


def command(shell):
    return command_line("my data.csv", "y", {"exclude": NAMES}, shell=shell)


def test_ordinary_names_give_one_command_for_every_shell():
    options = {"types": ("or", "xor"), "encoding": {"Größe (cm)": "cuts:1,2"}}
    commands = {command_line("my data.csv", "it's", options, shell=shell) for shell in SHELLS}
    assert commands == {
        'corrviz search "my data.csv" --target "it\'s" --types "or,xor" '
        '--encoding "Größe (cm)=cuts:1,2"'
    }


@pytest.mark.parametrize(("shell", "program"), [pair for pair in PROGRAMS if shutil.which(pair[1])])
def test_a_real_shell_passes_awkward_names_on(shell, program, tmp_path):
    (tmp_path / "corrviz").write_text("import json, sys; print(json.dumps(sys.argv[1:]))")
    line = f"{'& ' * (shell == 'powershell')}'{sys.executable}' {command(shell)}"
    printed = subprocess.check_output([program, "-c", line], cwd=tmp_path)
    assert json.loads(printed) == EXPECTED


def test_cmd_passes_awkward_names_on():
    """Follows the documented rules of cmd.exe and of the C runtime, not the programs themselves."""
    line, quoted, characters = "", False, iter(command("cmd"))
    for character in characters:
        if character == "^" and not quoted:
            line += next(characters)
            continue
        assert character != "%" and (quoted or character not in "&|<>")
        quoted ^= character == '"'
        line += character
    words, quoted = [""], False
    for slashes, character in re.findall(r"(\\*)(.)", line):
        words[-1] += slashes[: len(slashes) // 2] if character == '"' else slashes
        if character == '"' and len(slashes) % 2 == 0:
            quoted = not quoted
        elif character == " " and not quoted:
            words.append("")
        else:
            words[-1] += character
    assert words[1:] == EXPECTED


def test_a_repeat_on_a_sample_gets_no_design_that_the_search_lacked():
    assert TableSource(None, None, "ab_test", {}).usual["treatment"] == "arm"
    assert "treatment" not in TableSource(None, "bought", "ab_test", {}).usual
