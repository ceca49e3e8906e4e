"""The compiler that the kernels need can be installed on each platform."""

import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement


@pytest.mark.parametrize(
    ("platform", "machine", "is_capped"),
    [("darwin", "x86_64", True), ("darwin", "arm64", False), ("linux", "x86_64", False)],
)
def test_only_intel_macs_stay_on_the_last_numba_with_wheels_for_them(platform, machine, is_capped):
    text = (Path(__file__).parents[2] / "pyproject.toml").read_text(encoding="utf-8")
    environment = {"sys_platform": platform, "platform_machine": machine}
    limits = [
        x.specifier
        for x in map(Requirement, tomllib.loads(text)["project"]["dependencies"])
        if x.name == "numba" and (not x.marker or x.marker.evaluate(environment))
    ]
    assert all("0.62.1" in limit for limit in limits)
    assert any("0.63.0" not in limit for limit in limits) == is_capped
