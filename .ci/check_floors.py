"""Fail unless each dependency is installed at the lowest version that pyproject.toml allows."""

import sys
import tomllib
from importlib.metadata import version
from pathlib import Path

from packaging.requirements import Requirement
from packaging.version import Version

project = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["project"]
floors = {
    requirement.name: limit.version
    for requirement in map(Requirement, project["dependencies"])
    for limit in requirement.specifier
    if limit.operator == ">="
}
if unbounded := {Requirement(text).name for text in project["dependencies"]} - set(floors):
    sys.exit(f"Without a floor: {', '.join(sorted(unbounded))}")
if others := [name for name, floor in floors.items() if Version(version(name)) != Version(floor)]:
    sys.exit(f"Not at their floors: {', '.join(f'{name} {version(name)}' for name in others)}")
