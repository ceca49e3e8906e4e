"""Fail unless each dependency and extra is at the lowest version that pyproject.toml allows."""

import sys
import tomllib
from importlib.metadata import version
from pathlib import Path

from packaging.requirements import Requirement
from packaging.version import Version

project = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["project"]
extras = project["optional-dependencies"]
needs = project["dependencies"] + [it for name in extras if name != "dev" for it in extras[name]]
floors = {
    requirement.name: limit.version
    for requirement in map(Requirement, needs)
    for limit in requirement.specifier
    if limit.operator == ">="
}
if unbounded := {Requirement(text).name for text in needs} - set(floors):
    sys.exit(f"Without a floor: {', '.join(sorted(unbounded))}")
if others := [name for name, floor in floors.items() if Version(version(name)) != Version(floor)]:
    sys.exit(f"Not at their floors: {', '.join(f'{name} {version(name)}' for name in others)}")
