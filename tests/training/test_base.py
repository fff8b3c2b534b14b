import math
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch

import lookonce
from lookonce.catalogue import ModelChoice, open_model
from lookonce.checkpoint import read_checkpoint
from lookonce.data.augment import Augmentation
from lookonce.data.dataset import Sample
from lookonce.demo import draw_shapes
from lookonce.images import read_image
from lookonce.models import Model
from lookonce.models.hardware import choose_hardware
from lookonce.training.feature_cache import plan as planning
from lookonce.training.feature_cache.cache import FeatureCache
from lookonce.training.feature_cache.loader import CachedViews
from lookonce.training.optimizers.muon import Muon
from tests.samples import objects


@pytest.fixture(scope="module")
def twenty(tmp_path_factory):
    return draw_shapes(tmp_path_factory.mktemp("twenty") / "data", {"train": 20, "val": 12})


@pytest.fixture(scope="module")
def run(backbone, twenty, tmp_path_factory):
    return lookonce.train(twenty, epochs=80, size=128, out=tmp_path_factory.mktemp("base"), progress=False)


@pytest.fixture
def computed(monkeypatch):
    """One item for each time that the backbone runs. The disk cache starts empty."""
    monkeypatch.setenv("LOOKONCE_CACHE", "cache")
    calls, compute = [], FeatureCache._compute
    monkeypatch.setattr(FeatureCache, "_compute", lambda *arguments: calls.append(1) or compute(*arguments))
    monkeypatch.setattr(FeatureCache, "seconds_a_picture", lambda _: 0.0)
    return calls


@pytest.mark.parametrize("engine", ["torch", "openvino"])
def test_the_default_model_learns_from_twenty_pictures_and_needs_no_cache(run, twenty, engine):
    assert run.scores.ap50 > 0.8
    assert lookonce.evaluate(lookonce.load(run.model, engine=engine), twenty).ap == pytest.approx(
        run.scores.ap, abs=0.04
    )


def test_fine_tuning_keeps_the_checkpoints_size(run, twenty):
    tuned = lookonce.train(twenty, run.model, epochs=1, progress=False)
    assert read_checkpoint(tuned.model).spec.size == (128, 128)


def test_the_backbone_stays_frozen(run):
    saved = read_checkpoint(run.model).tensors
    start = open_model(ModelChoice("base"), for_training=True).tensors
    assert {name for name in start if np.array_equal(saved[name], start[name])} == {
        name for name in saved if name.startswith("layers.0.")
    }


def test_engines_agree_and_a_box_does_not_move_with_the_threshold(run, twenty):
    picture = twenty / "images/val/0000.jpg"
    ours, theirs = (lookonce.load(run.model, engine=engine, precision="float32") for engine in ("torch", "openvino"))
    assert ours(picture).boxes == pytest.approx(theirs(picture).boxes, abs=0.02)
    assert ours(picture, conf=0.001).boxes[0] == pytest.approx(ours(picture, conf=0.4).boxes[0], abs=1e-3)


def test_it_exports_and_opencv_runs_it(run, twenty):
    pixels = read_image(twenty / "images/val/0000.jpg")[:128, :128].copy()
    network = cv2.dnn.readNetFromONNX(str(lookonce.export(run.model)[0]))
    network.setInput(cv2.dnn.blobFromImage(pixels, 1 / 255))
    boxes, scores = lookonce.load(run.model, engine="torch", precision="float32").engine(pixels[None])
    rows = network.forward().swapaxes(1, 2)
    assert rows[..., 2:4] == pytest.approx(boxes[..., 2:] - boxes[..., :2], abs=0.05)
    assert rows[..., 4:] == pytest.approx(scores, abs=1e-3)


def test_features_are_reused_until_the_pixels_or_the_backbone_change(run, twenty, computed):
    model, hardware = Model.from_checkpoint(read_checkpoint(run.model)), choose_hardware()
    pixels = read_image(twenty / "images/val/0000.jpg")[:128, :128].copy()
    assert np.array_equal(FeatureCache(model, hardware, 1e9)(pixels), FeatureCache(model, hardware, 0)(pixels))
    assert len(computed) == 1
    pixels[0, 0, 0] ^= 1
    FeatureCache(model, hardware, 0)(pixels)
    model.layers[0].class_token[0, 0, 0] += 1
    FeatureCache(model, hardware, 0)(pixels)
    assert len(computed) == 3


def test_batches_are_the_same_from_memory_and_from_disk_and_crops_keep_their_labels(backbone, twenty, computed):
    model = Model.from_checkpoint(open_model(ModelChoice("base", size="320x288"), for_training=True))
    samples, results = lookonce.load_dataset(twenty).splits["train"][:4], []
    for budget in (1e9, 0):
        views = CachedViews(model, samples, choose_hardware(), None, budget)
        views.prepare(samples, math.inf, None, None, lambda _: None)
        with ThreadPoolExecutor(2) as pool:
            results.append(list(islice(views.batches(0, 4, 0, pool), 3)))
    assert len(computed) == 4
    for (pixels, labels, features, _), other in zip(*results, strict=True):
        assert torch.equal(features, other.features)
        assert (pixels.shape[1:3], features.shape[1:3]) == ((256, 256), (16, 16))
        for image, label in labels.wanted.T:
            x1, y1, x2, y2 = labels.boxes[image, label].round().int()
            assert (pixels[image, y1:y2, x1:x2].amax(-1) > 110).float().mean() > 0.25  # shapes are light on dark


def test_a_deadline_cuts_the_views_short(run, twenty, computed):
    samples = lookonce.load_dataset(twenty).splits
    views = CachedViews(
        Model.from_checkpoint(read_checkpoint(run.model)), samples["train"], choose_hardware(), Augmentation(), 1e9
    )
    assert len(views.prepare(samples["val"], 0.0, None, None, lambda _: None)) == 8
    assert len(computed) == 16


def plan(monkeypatch, count, object_side, seconds, picture=(1000, 1000), **options):
    monkeypatch.setattr(planning, "_block_seconds", lambda _: 0.005)
    samples = [Sample(Path(), picture, objects((0, 0, object_side, object_side, 0)))] * count
    options = {"fixed_size": False, "grow": False} | options
    spec, seconds = planning.plan(open_model(ModelChoice("base")).spec, samples, None, seconds, **options)
    return spec.size, seconds


def test_the_size_follows_the_objects_the_pictures_and_the_time(monkeypatch):
    assert plan(monkeypatch, 100, 500, 300)[0] == (320, 320)
    assert plan(monkeypatch, 100, 10, 300)[0] == (640, 640)
    assert plan(monkeypatch, 100, 500, 300, picture=(1920, 1080))[0] == (416, 256)
    assert plan(monkeypatch, 1000, 10, 300)[0] == (416, 416)
    assert math.prod(plan(monkeypatch, 1000, 10, 90)[0]) < 416 * 416
    assert plan(monkeypatch, 100, 10, 300, fixed_size=True)[0] == (416, 416)


def test_the_default_time_grows_and_too_short_a_time_is_said(monkeypatch, caplog):
    assert plan(monkeypatch, 500, 10, 300, grow=True)[1] == 300
    assert plan(monkeypatch, 10_000, 10, 300, grow=True)[1] == pytest.approx(2400, abs=60)
    assert not caplog.text
    plan(monkeypatch, 10_000, 10, 60)
    assert "--time 7m would do" in caplog.text


@pytest.mark.parametrize("shape", [(8, 4, 3, 3), (36, 8, 1, 1)])
def test_muon_moves_every_direction_about_equally(shape):
    torch.manual_seed(0)
    weight = torch.zeros(shape).contiguous(memory_format=torch.channels_last).requires_grad_()
    weight.grad = torch.empty_like(weight).normal_() * torch.logspace(0, -1, shape[0]).view(-1, 1, 1, 1)
    muon = Muon([(weight, 1)], torch.float32, 0)
    muon.param_groups[0]["lr"] = 1
    muon.step()
    assert torch.linalg.svdvals(weight.detach().flatten(1)).tolist() == pytest.approx([0.95] * 8, abs=0.3)
    assert (weight * weight.grad).sum() < 0
