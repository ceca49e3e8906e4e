"""What follows from an option's declaration."""

import inspect
import subprocess
import sys
from dataclasses import dataclass

import click
import pytest
from click.testing import CliRunner

from corrviz.cli.flags import flags
from corrviz.cli.terminal import plain
from corrviz.dashboard.shared.naming import with_labels
from corrviz.errors import CorrvizError, Mention, Message
from corrviz.options import Options, ReadOptions, takes
from corrviz.options.declaration import option
from corrviz.options.domains import Number


@dataclass(frozen=True, kw_only=True)
class WithWidth(Options):
    beam_width: int = option(3, Number("a width", 1, whole=True), "Width", "How wide the beam is.")


def test_one_declaration_gives_a_flag_a_check_a_keyword_and_a_docstring():
    @click.command()
    @flags("options", WithWidth.declared())
    def command(options):
        click.echo(options)

    assert CliRunner().invoke(command, ["--beam-width", "5"]).output == "{'beam_width': 5}\n"
    with pytest.raises(CorrvizError, match="beam_width must be a width, not 0"):
        WithWidth(beam_width=0)

    @takes(WithWidth.declared("search"))
    def function(table, *, progress=None, **options):
        """Summary.

        Parameters
        ----------
        **options
        """
        return options

    assert inspect.signature(function).parameters["beam_width"].default == 3
    assert "beam_width : default 3\n    How wide the beam is." in function.__doc__
    assert function(None, beam_width=2) == {"beam_width": 2}
    with pytest.raises(TypeError, match="weights"):
        function(None, weights="w")


@pytest.mark.parametrize(
    ("mention", "flag", "label"),
    [
        (Mention("dayfirst", False), "--monthfirst", "“Dates: Month first (01/31)”"),
        (Mention("separator", ";"), "--separator ';'", "“Separator: Semicolon”"),
        (Mention("header", None), "--header none", "“Header: No header”"),
        (Mention("max_order"), "--max-order", "“Conditions per formula”"),
        (
            Mention("missing_codes", {"a": [-9.0, 99]}),
            "--missing-codes a=-9,99",
            "“Missing codes: -9,99” for a",
        ),
        (Mention("exclude", ["id"]), "--exclude id", "“Encoding: Leave out” for id"),
    ],
)
def test_each_reader_sees_their_own_name_and_users_text_is_left_alone(mention, flag, label):
    error = CorrvizError(Message("Column ' header=3': use ", mention))
    assert plain(error) == f"Column ' header=3': use {flag}"
    assert with_labels(error) == f"Column ' header=3': use {label}"


def test_reading_options_take_the_spellings_of_pandas():
    assert [ReadOptions(header=line).header for line in (0, True, False, 3)] == [1, 1, None, 3]
    assert ReadOptions(separator="TAB").separator == "\t"


def test_help_loads_no_numpy():
    script = "import sys, corrviz.cli; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
