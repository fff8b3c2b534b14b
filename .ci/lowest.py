"""Prints each dependency but torch, pinned to the lowest version that pyproject.toml allows."""

import tomllib
from pathlib import Path

from packaging.requirements import Requirement

project = tomllib.loads(Path("pyproject.toml").read_text())["project"]
for requirement in map(Requirement, project["dependencies"] + project["optional-dependencies"]["int8"]):
    if requirement.name != "torch" and (requirement.marker is None or requirement.marker.evaluate()):
        (lowest,) = (bound.version for bound in requirement.specifier if bound.operator == ">=")
        print(f"{requirement.name}=={lowest}")
