import csv
import json
import random
import shutil
import threading
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch

import lookonce
from lookonce.checkpoint import read_checkpoint
from lookonce.errors import LookonceError
from lookonce.training.learner import Learner
from lookonce.training.schedule import Schedule
from lookonce.training.validation import Scorer
from tests.samples import write


@pytest.fixture
def train(shapes, small_cfg):
    return lambda model=small_cfg, **options: lookonce.train(shapes, model, progress=False, **options)


def history(run):
    with (run.folder / "history.csv").open() as file:
        return [{name: float(value) for name, value in row.items()} for row in csv.DictReader(file)]


def test_a_small_model_learns_and_scores_the_same_when_deployed(trained, shapes):
    assert trained.steps == 60 * 96 / 8
    assert trained.scores.ap50 > 0.7
    assert trained.scores.ap == pytest.approx(max(row["ap"] for row in history(trained)), abs=1e-5)
    assert lookonce.evaluate(trained.model, shapes).ap == pytest.approx(trained.scores.ap, abs=0.02)
    assert read_checkpoint(trained.last).spec.classes == ("circle", "square", "triangle")


@pytest.mark.parametrize(
    "options",
    [
        {"optimizer": "sgd"},
        {"optimizer": "adam", "augment": False, "precision": "float32"},
        {"settings": {"box_loss": "paper"}, "resize": "letterbox", "size": "96x64"},
        {"model": "yolov1-tiny", "size": 64, "settings": {"S": 3, "B": 3, "no_object": 0.2}},
    ],
)
def test_the_loss_falls(train, options):
    first, *_, last = history(train(epochs=5, **options))
    terms = first.keys() - {"seconds", "step", "epoch", "ap", "ap50"}
    assert sum(last[name] for name in terms) < 0.8 * sum(first[name] for name in terms)


@pytest.fixture
def chosen_on_eight(monkeypatch):
    """Only 8 of the validation pictures choose the checkpoint."""
    monkeypatch.setattr(Schedule, "validation_seconds", 0)


def test_the_final_score_covers_the_whole_split(train, trained, shapes, chosen_on_eight):
    run = train(trained.model, epochs=1, precision="float32")
    whole = lookonce.evaluate(lookonce.load(run.model, precision="float32"), shapes)
    assert (run.scores.images, run.scores.total_images) == (16, None)
    assert run.scores.ap == pytest.approx(whole.ap, abs=1e-3)
    assert run.scores.ap != pytest.approx(max(row["ap"] for row in history(run)), abs=1e-3)
    assert json.loads((run.folder / "report.json").read_text())["ap"] == run.scores.ap


def test_a_split_that_is_too_large_is_sampled_afresh(cli, shapes, small_cfg, monkeypatch):
    def hurried(self, model, samples, seconds):
        results, unreached = detect(self, model, samples, 0)
        passes.append({sample.image for sample, _ in results})
        return results, unreached

    detect, passes = Scorer.detect, []
    monkeypatch.setattr(Scorer, "detect", hurried)
    result = cli("train", shapes, "--model", small_cfg, "--epochs", 1, "--train-split", "val", "--val-split", "train")
    assert "8 of 96 pictures" in result.out
    assert "8 of 96" in Path("runs/train/report.html").read_text()
    assert len(passes[1] - passes[0]) == 8


@pytest.mark.parametrize("model", ["nano", "base", "yolov3-tiny"])
def test_names_are_given_to_numbered_classes(shapes, backbone, model):
    data = shutil.copytree(shapes, "data", ignore=shutil.ignore_patterns("data.yaml", "00[1-9]*"))
    options = {"epochs": 1, "size": 64, "progress": False}
    run = lookonce.train(data, model, names=write("four.names", "a\nb\nc\nunused"), **options)
    assert read_checkpoint(run.model).spec.classes == ("a", "b", "c", "unused")
    with pytest.raises(LookonceError, match="2 names"):
        lookonce.train(data, model, names=write("two.names", "a\nb"), **options)


def test_a_caller_follows_a_run_cancels_it_and_resumes_it(train):
    def follow(status):
        seen.append(status)
        if status.step == 20:
            cancel.set()

    seen, cancel = [], threading.Event()
    with pytest.raises(lookonce.Cancelled):
        train(epochs=5, out="run", on_progress=follow, cancel=cancel)
    assert [status.step for status in seen if status.phase == "training"] == list(range(1, 22))
    run, validated = train(out="run", resume=True), next(status for status in seen if status.scores)
    assert run.steps == 60
    assert history(run)[0] == pytest.approx(validated.history_row(), abs=1e-5)


def test_training_leaves_the_process_as_it_found_it(train):
    def state():
        return torch.get_rng_state().tolist(), np.random.get_state()[1].tolist(), random.getstate(), cv2.getNumThreads()

    before, threads = state(), set(threading.enumerate())
    train(epochs=1)
    assert state() == before
    assert set(threading.enumerate()) <= threads


def test_a_seed_repeats_a_run(train):
    runs = [train(epochs=1, seed=seed) for seed in (1, 1, 2)]
    first, again, other = (read_checkpoint(run.last).tensors["layers.0.conv.weight"] for run in runs)
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
    assert [run.folder.name for run in runs] == ["train", "train-2", "train-3"]


def test_fine_tuning_darknet_weights_keeps_what_they_knew(train, trained):
    _, weights, _ = lookonce.export(trained.model, "darknet")
    assert train(weights, epochs=1).scores.ap50 > 0.6


def test_fitted_anchors_are_in_the_checkpoint(train):
    anchors = read_checkpoint(train(epochs=1, size="320x32").model).spec.anchors
    assert all(width == pytest.approx(10 * height, rel=0.05) for width, height in anchors)


def test_a_run_is_never_overwritten(train, trained):
    before = trained.model.read_bytes()
    with pytest.raises(LookonceError, match="already holds a run"):
        train(epochs=1, out=trained.folder)
    assert trained.model.read_bytes() == before


@pytest.mark.parametrize("name", ["history.csv", "report.csv", "options.json"])
def test_a_users_own_file_is_never_overwritten(train, trained, shapes, name):
    mine = write(f"out/{name}", "mine")
    for resume in (False, True):
        with pytest.raises(LookonceError):
            train(epochs=1, out="out", resume=resume)
    lookonce.evaluate(trained.model, shapes, out="out")
    assert mine.read_text() == "mine"


def test_a_budget_that_is_spent_on_starting_says_so_and_frees_the_folder(train):
    with pytest.raises(LookonceError, match="too short"):
        train(time=0.001, out="run")
    assert train(epochs=1, out="run").model == Path("run/model.safetensors")


def test_a_loss_that_is_not_finite_stops_the_run_before_it_is_saved(train, monkeypatch):
    step = Learner.step

    def poisoned(self, *arguments):
        if Path("run/model.safetensors").exists():
            next(self.model.parameters()).data.fill_(np.nan)
        return step(self, *arguments)

    monkeypatch.setattr(Learner, "step", poisoned)
    with pytest.raises(LookonceError, match="finite"):
        train(epochs=1, out="run")
    assert all(np.isfinite(array).all() for array in read_checkpoint(Path("run/last.safetensors")).tensors.values())
