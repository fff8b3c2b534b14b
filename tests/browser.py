"""Opening a page in headless Chromium."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest


def chromium_path():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium")
    return chromium


def rendered_page(url, *more_flags):
    """The page's HTML after its scripts have run."""
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
    flags += ["--disable-sync", "--disable-component-update", f"--user-data-dir={Path('profile').absolute()}"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")
    command = [chromium_path(), *flags, *more_flags, "--dump-dom", url]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120).stdout
