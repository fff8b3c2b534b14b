import os
import subprocess
import sys
from pathlib import Path

from tests.samples import write

SKIPPING = """import pytest

def test_allowed():
    pytest.skip("needs an NVIDIA GPU")

def test_called():
    pytest.skip("needs Chromium")

@pytest.mark.skipif(True, reason="not today")
def test_marked():
    pass
"""


def test_in_ci_a_skip_that_is_not_listed_fails():
    write("test_a.py", SKIPPING)
    write("test_b.py", "import pytest\npytest.importorskip('no_such_library')")
    paths = [str(Path(__file__).parents[1]), *sys.path]
    command = [sys.executable, "-m", "pytest", "-q", "-p", "tests.conftest", "--continue-on-collection-errors"]
    environment = os.environ | {"CI": "true", "PYTHONPATH": os.pathsep.join(paths)}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 1
    assert "1 failed, 1 skipped, 2 errors" in done.stdout
