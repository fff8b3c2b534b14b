import json
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import lookonce
from lookonce.checkpoint import read_checkpoint
from lookonce.inference import saving
from lookonce.interrupts import deferring_interrupt, sigterm_as_interrupt
from tests.doubles import bright_spot_detector, spot, write_video

either_signal = pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["Ctrl-C", "SIGTERM"])


def handlers():
    return signal.getsignal(signal.SIGINT), signal.getsignal(signal.SIGTERM)


@either_signal
def test_the_first_signal_is_deferred_and_only_ctrl_c_cuts_that_short(number):
    before = handlers()
    with sigterm_as_interrupt(), deferring_interrupt() as interrupted:
        assert not interrupted.is_set()
        signal.raise_signal(number)
        assert interrupted.is_set()
        signal.raise_signal(signal.SIGTERM)
        with pytest.raises(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)
    assert handlers() == before


def test_a_repeated_sigterm_does_not_interrupt_the_cleanup():
    cleaned = False
    with pytest.raises(KeyboardInterrupt), sigterm_as_interrupt():
        try:
            signal.raise_signal(signal.SIGTERM)
        finally:
            signal.raise_signal(signal.SIGTERM)
            cleaned = True
    assert cleaned
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


@either_signal
def test_the_callers_own_handler_is_kept(number):
    calls = []
    before = signal.signal(number, lambda *_: calls.append(number))
    try:
        with sigterm_as_interrupt(), deferring_interrupt() as interrupted:
            signal.raise_signal(number)
    finally:
        signal.signal(number, before)
    assert (calls, interrupted.is_set()) == ([number], False)


def test_another_thread_can_save():
    with ThreadPoolExecutor() as pool:
        folder = pool.submit(lookonce.save, [bright_spot_detector()(spot(0))], "out").result()
    assert (folder / "image.jpg").exists()


@either_signal
def test_a_signal_in_the_middle_of_saving_leaves_whole_files(monkeypatch, number):
    rows = saving.coco_results

    def signalled(found, *rest):
        if found.frame == 3:
            signal.raise_signal(number)
        return rows(found, *rest)

    monkeypatch.setattr(saving, "coco_results", signalled)
    results = bright_spot_detector().stream(write_video(Path("a.mp4")), keep_images=True)
    with pytest.raises(KeyboardInterrupt):
        lookonce.save(results, "out", ["coco", "yolo"])
    assert len(json.loads(Path("out/coco-results.json").read_text())) == 4
    assert len(list(Path("out/labelled").glob("a_*.txt"))) == 4


def stopped_by_sigterm(arguments, ready):
    """The exit code of a command that gets SIGTERM once it prints `ready`."""
    command = [sys.executable, "-m", "lookonce", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        assert any(ready in line for line in process.stdout)
        process.terminate()
        process.communicate()
    return process.returncode


@pytest.mark.skipif(sys.platform == "win32", reason="Windows ends a process without a signal")
def test_sigterm_leaves_a_model_and_valid_results(shapes, small_cfg):
    assert stopped_by_sigterm(["train", shapes, "--model", small_cfg, "--epochs", 40, "--out", "run"], "AP50") == 130
    assert read_checkpoint(Path("run/model.safetensors")).complete

    clips = [write_video(Path("a.mp4"), 100)] * 500
    predict = ["predict", *clips, "--model", "run", "--conf", 0.001, "--save", "coco", "--json", "--out", "out"]
    assert stopped_by_sigterm(predict, '"frame": 5,') == 130
    assert json.loads(Path("out/coco-results.json").read_text())
