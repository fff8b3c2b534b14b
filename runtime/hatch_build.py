"""Build hooks that make the light install out of the main project, so that nothing is stated twice."""

import tomllib
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging.requirements import Requirement

ROOT = Path(__file__).resolve().parents[1]


class Dependencies(MetadataHookInterface):
    """Gives each listed dependency that has no bounds of its own those of the main project."""

    def update(self, metadata: dict[str, Any]) -> None:
        project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
        listed = project["dependencies"] + project["optional-dependencies"]["onnxruntime"]
        bounds = {each.name: each.specifier for each in map(Requirement, listed)}
        wanted = map(Requirement, self.config["dependencies"])
        metadata["dependencies"] = [f"{each.name}{each.specifier or bounds[each.name]}" for each in wanted]
        metadata["requires-python"] = project["requires-python"]


class Source(BuildHookInterface):
    """Adds the package without its trained checkpoints, which need PyTorch."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        for file in (ROOT / "src/lookonce").rglob("*"):
            path = file.relative_to(ROOT / "src")
            if file.is_file() and not {"shipped", "__pycache__"} & set(path.parts):
                build_data["force_include"][str(file)] = path.as_posix()
        build_data["extra_metadata"][str(ROOT / "LICENSE")] = "LICENSE"
