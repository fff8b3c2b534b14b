import os
import signal
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from hypothesis import settings

import lookonce
from lookonce import pretrained
from lookonce.cli import main
from lookonce.demo import draw_shapes
from tests.samples import SMALL_CFG

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SHARED = Path(os.environ.get("LOOKONCE_SHARED", Path(__file__).parents[2] / "shared")).resolve()

# CI has the reference data, Chromium and the model hub. Any other skip there would hide a test that no longer runs.
SKIPS_ALLOWED_IN_CI = (
    "needs an NVIDIA GPU",
    "the system has no font for it",
    "this head divides by the targets of the whole batch",
)


def fail_unexpected_skip(report):
    if os.environ.get("CI") == "true" and report.skipped and not hasattr(report, "wasxfail"):
        reason = report.longrepr[2]
        if not any(allowed in reason for allowed in SKIPS_ALLOWED_IN_CI):
            report.outcome, report.longrepr = "failed", f"{reason}, which is not in SKIPS_ALLOWED_IN_CI"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return fail_unexpected_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return fail_unexpected_skip((yield))


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda") and not torch.cuda.is_available():
        pytest.skip("needs an NVIDIA GPU")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LOOKONCE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session", autouse=True)
def ctrl_c_as_in_a_terminal():
    """A shell starts background jobs with SIGINT ignored, and their child processes inherit that."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the folder of reference data; set LOOKONCE_SHARED")
    return SHARED


@pytest.fixture(scope="session")
def shapes(tmp_path_factory):
    return draw_shapes(tmp_path_factory.mktemp("shapes") / "data", {"train": 96, "val": 16})


@pytest.fixture(scope="session")
def small_cfg(tmp_path_factory):
    path = tmp_path_factory.mktemp("cfg") / "small.cfg"
    path.write_text(SMALL_CFG)
    return path


@pytest.fixture(scope="session")
def trained(shapes, small_cfg, tmp_path_factory):
    """A small two-scale YOLOv3 that has learned the drawn shapes."""
    return lookonce.train(shapes, small_cfg, epochs=60, out=tmp_path_factory.mktemp("run"), progress=False)


@pytest.fixture(scope="session")
def backbone():
    try:
        return pretrained.download(pretrained.DINOV2)
    except lookonce.LookonceError:
        pytest.skip("needs the backbone of base, which cannot be downloaded")


@pytest.fixture
def cli(capsys):
    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main(list(map(str, arguments)))
        out, err = capsys.readouterr()
        return SimpleNamespace(code=stop.value.code, out=out, err=err)

    return run
