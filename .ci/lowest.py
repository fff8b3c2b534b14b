"""Prints each dependency but torch, pinned to the lowest version that pyproject.toml allows."""

import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text())["project"]
for requirement in project["dependencies"] + project["optional-dependencies"]["int8"]:
    if not requirement.startswith("torch"):
        print(requirement.replace(">=", "==", 1))
