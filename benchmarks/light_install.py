"""The size of a new environment after `pip install ./runtime`.

    python benchmarks/light_install.py

Sizes are the sum of the files' lengths, compiled Python included, in millions of bytes.
"""

import json
import os
import platform
import subprocess
import sys
import tempfile
import venv
from importlib.metadata import distributions
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def install(folder):
    """Make the environment, and return its Python."""
    venv.create(folder, with_pip=True, symlinks=os.name != "nt")
    python = Path(folder, "Scripts/python.exe" if os.name == "nt" else "bin/python")
    subprocess.run([python, "-I", "-m", "pip", "install", "-q", ROOT / "runtime"], check=True)
    return python


def megabytes(files):
    return round(sum(file.stat().st_size for file in files if file.is_file() and not file.is_symlink()) / 10**6, 1)


def package_sizes(folder):
    """The version and the megabytes of each package, largest first."""
    found = distributions(path=[str(next(Path(folder).rglob("site-packages")))])
    rows = [(each.name, each.version, megabytes(Path(file.locate()) for file in each.files)) for each in found]
    return sorted(rows, key=lambda row: -row[2])


def main():
    with tempfile.TemporaryDirectory() as folder:
        install(folder)
        packages, total = package_sizes(folder), megabytes(Path(folder).rglob("*"))
    print("| Package | Version | MB |\n|---|---|---|")
    for name, version, size in packages:
        print(f"| {name} | {version} | {size} |")
    print(f"| The whole environment | | {total} |")
    system = f"{platform.system()} {platform.machine()}, Python {sys.version.split()[0]}"
    results = {"system": system, "megabytes": total, "packages": {f"{n} {v}": size for n, v, size in packages}}
    (ROOT / "benchmarks/results/light_install.json").write_text(json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    main()
