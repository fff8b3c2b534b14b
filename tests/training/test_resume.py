import errno
import os
import shutil
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import lookonce
from benchmarks.kills import Rig
from lookonce.checkpoint import read_checkpoint
from lookonce.demo import draw_shapes
from lookonce.errors import LookonceError
from lookonce.training.learner import Learner
from tests.samples import SMALL_CFG, write


@pytest.fixture(scope="module")
def few(tmp_path_factory):
    return draw_shapes(tmp_path_factory.mktemp("few") / "data", {"train": 20, "val": 4})


@pytest.fixture
def train(few):
    return lambda *model, **options: lookonce.train(few, *model, progress=False, **options)


@pytest.fixture
def at_step(monkeypatch):
    def arrange(number, action):
        step, waiting = Learner.step, [action]

        def stepped(self, *arguments):
            step(self, *arguments)
            if self.steps == number and waiting:
                waiting.pop()()

        monkeypatch.setattr(Learner, "step", stepped)

    return arrange


def ctrl_c():
    signal.raise_signal(signal.SIGINT)


def same_weights(a, b):
    first, second = read_checkpoint(a).tensors, read_checkpoint(b).tensors
    return all(np.array_equal(first[name], second[name]) for name in first)


@pytest.mark.parametrize(
    ("options", "step"),
    [
        ({}, 1),
        ({"optimizer": "sgd", "seed": 3}, 9),
        ({"model": "dropout.cfg"}, 5),
        ({"model": "base", "size": 64}, 9),
        ({"model": "nano", "size": 64, "teacher": "base-voc"}, 5),
    ],
    ids=["before any validation", "sgd", "dropout", "base", "nano with hints"],
)
def test_after_ctrl_c_there_is_a_model_and_resuming_ends_with_the_same_weights(
    train, small_cfg, at_step, request, options, step
):
    options = {"model": small_cfg, "epochs": 8} | options
    if options["model"] == "base":
        request.getfixturevalue("backbone")
    write("dropout.cfg", SMALL_CFG.replace("[upsample]", "[dropout]\nprobability=.3\n[upsample]"))
    whole = train(**options)
    at_step(step, ctrl_c)
    with pytest.raises(KeyboardInterrupt):
        train(**options)
    assert read_checkpoint(Path("runs/train-2/model.safetensors")).complete
    resumed = train(resume=True)
    assert (resumed.folder.name, resumed.steps, resumed.scores) == ("train-2", whole.steps, whole.scores)
    assert same_weights(resumed.last, whole.last)
    assert same_weights(resumed.model, whole.model)


def test_two_kills_at_random_moments(tmp_path):
    rig = Rig(tmp_path, epochs=2)
    assert [rig.kill_and_resume(seed) for seed in (0, 1)] == [None, None]


def test_a_full_disk_leaves_the_last_checkpoint(train, small_cfg, at_step, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    whole, fsync = train(small_cfg, epochs=8), os.fsync
    at_step(9, lambda: monkeypatch.setattr(os, "fsync", full))
    with pytest.raises(OSError, match="No space"):
        train(small_cfg, epochs=8, out="run")
    monkeypatch.setattr(os, "fsync", fsync)
    assert same_weights(train(out="run", resume=True).last, whole.last)


def test_a_finished_run_can_be_extended(train, small_cfg, caplog):
    caplog.set_level("INFO")
    first = train(small_cfg, epochs=2)
    assert train(small_cfg, epochs=2, resume=True) == first
    assert "finished already" in caplog.text
    longer = train(epochs=4, resume=True)
    assert (first.steps, longer.steps) == (5, 10)
    assert train(time=2, resume=True).steps > 10
    steps = np.loadtxt(first.folder / "history.csv", delimiter=",", skiprows=1)[:, 1]
    assert steps[0] == 2
    assert (np.diff(steps) > 0).all()


def test_what_defines_a_run_cannot_change(train, small_cfg, shapes):
    before = train(small_cfg, epochs=1).last.read_bytes()
    with pytest.raises(LookonceError, match="--optimizer cannot change"):
        train(resume=True, epochs=2, optimizer="sgd")
    with pytest.raises(LookonceError, match="not those of the run"):
        lookonce.train(shapes, resume=True, epochs=2)
    assert Path("runs/train/last.safetensors").read_bytes() == before


@pytest.mark.parametrize("more_epochs", [0, 1])
def test_corrected_validation_labels_are_scored_afresh(trained, shapes, more_epochs):
    data, run = shutil.copytree(shapes, "data"), shutil.copytree(trained.folder, "run")
    for label in Path("data/labels/val").iterdir():
        label.write_text(label.read_text().replace("\n1 ", "\n0 ").replace("\n2 ", "\n1 "))
    resumed = lookonce.train(data, out=run, resume=True, epochs=60 + more_epochs, progress=False)
    assert resumed.scores.ap < trained.scores.ap - 0.1
    assert resumed.scores.ap == pytest.approx(lookonce.evaluate(resumed.model, data).ap, abs=0.02)


def test_a_fine_tune_on_an_automatic_split_resumes(small_cfg, shapes):
    def unsplit(count):
        data = lookonce.load_dataset(shapes)
        return replace(data, splits={"train": data.splits["train"][:count]})

    start = lookonce.train(unsplit(20), small_cfg, epochs=1, progress=False)
    tuned = lookonce.train(unsplit(40), start.model, epochs=1, progress=False)
    resumed = lookonce.train(unsplit(40), resume=True, epochs=2, progress=False)
    assert (resumed.folder, resumed.scores.images) == (tuned.folder, tuned.scores.images)
    with pytest.raises(LookonceError, match="not those of the run"):
        lookonce.train(unsplit(60), resume=True, epochs=3, progress=False)


def test_two_runs_cannot_share_a_folder(train, few, small_cfg, at_step):
    command, second = [sys.executable, "-m", "lookonce", "train", few, "--resume", "--out", "run"], []
    at_step(3, lambda: second.append(subprocess.run(command, capture_output=True, text=True)))
    train(small_cfg, epochs=2, out="run")
    assert second[0].returncode == 2
    assert "still training" in second[0].stderr
    assert train(epochs=4, out="run", resume=True).steps == 10


def test_resuming_nothing_starts_a_run(train, small_cfg, caplog):
    assert train(small_cfg, epochs=2, out="new", resume=True).steps == 5
    assert "no run to resume" in caplog.text
