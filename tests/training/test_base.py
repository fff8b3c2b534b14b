import math
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import cv2
import numpy as np
import pytest
import torch

import lookonce
from lookonce.catalogue import ModelChoice, open_model
from lookonce.checkpoint import read_checkpoint
from lookonce.data.augment import Augmentation
from lookonce.demo import draw_shapes
from lookonce.images import read_image
from lookonce.models import Model
from lookonce.models.hardware import choose_hardware
from lookonce.training.feature_cache import backbone as backbones
from lookonce.training.feature_cache.cache import FeatureCache
from lookonce.training.feature_cache.loader import CachedViews
from lookonce.training.optimizers.muon import Muon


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

    def counting(*arguments):
        run = in_pytorch(*arguments)
        return lambda pixels: calls.append(1) or run(pixels)

    calls, in_pytorch = [], backbones.in_pytorch
    monkeypatch.setattr(backbones, "in_pytorch", counting)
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


def test_openvino_gives_the_features_that_pytorch_does(run, twenty):
    model, hardware = Model.from_checkpoint(read_checkpoint(run.model)), choose_hardware("cpu", "float32")
    pixels = np.stack([read_image(twenty / f"images/val/000{n}.jpg")[:128, :128] for n in range(3)])
    plain, compiled = (FeatureCache(model, hardware, 0, pictures).of_batch(pixels) for pictures in (0, 10**6))
    assert 0 < (plain != compiled).mean() < 0.01
    assert np.abs(plain.astype(int) - compiled).max() == 1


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
