"""Fail unless each dependency is installed at the lowest version that pyproject.toml allows."""

import sys
import tomllib
from importlib.metadata import version
from pathlib import Path

from packaging.version import Version

project = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["project"]
floors = dict(requirement.split(">=") for requirement in project["dependencies"])
if others := [name for name, floor in floors.items() if Version(version(name)) != Version(floor)]:
    sys.exit(f"Not at their floors: {', '.join(f'{name} {version(name)}' for name in others)}")
