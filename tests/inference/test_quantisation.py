from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import lookonce
from lookonce.boxes import iou
from lookonce.catalogue import ModelChoice, open_model
from lookonce.checkpoint import read_checkpoint, write_checkpoint
from lookonce.errors import FileError, LookonceError
from lookonce.images import read_image
from lookonce.inference import openvino_engine
from lookonce.inference.graphs import graph_key
from lookonce.inference.loading import open_engine
from lookonce.inference.quantisation import measure, round_kernels
from lookonce.models.model import Model
from tests.samples import LAYERS

DARKNET = LAYERS / "v3-shortcut-spp-upsample.cfg"


@pytest.fixture(scope="module")
def pixels():
    return read_image(DARKNET.with_suffix(".png"))


@pytest.fixture(scope="module")
def calibrated(pixels):
    model = open_model(ModelChoice(DARKNET))
    return replace(model, statistics=measure(model, [pixels, pixels[::-1]]))


def test_rounding_errors_cancel_in_each_kernel():
    weights = np.random.default_rng(0).uniform(-63, 63, (32, 16, 3, 3)).astype(np.float32)
    whole = round_kernels(weights)
    assert np.array_equal(whole, whole.round())
    assert np.abs(whole).max() == 63  # 2 · 255 · 63 fits in 16 bits
    assert np.abs(whole - weights).max() < 1
    assert np.abs((whole - weights).sum((2, 3))).max() <= 0.5001


def test_int8_is_the_default_for_a_calibrated_model_without_bfloat16(calibrated, pixels, monkeypatch):
    monkeypatch.setattr(openvino_engine, "has_native_bfloat16", lambda: False)
    monkeypatch.setattr(openvino_engine.platform, "machine", lambda: "x86_64")
    rough, exact = open_engine(calibrated, device="cpu"), open_engine(replace(calibrated, statistics={}), device="cpu")
    assert (str(rough), str(exact)) == ("OpenVINO, cpu, int8", "OpenVINO, cpu, float32")
    assert 0 < np.abs(rough(pixels[None])[1] - exact(pixels[None])[1]).mean() < 0.002
    layers = [node.get_rt_info() for node in rough._compiled[False].get_runtime_model().get_ops()]
    precisions = [each["runtimePrecision"].astype(str) for each in layers if each["layerType"] == "Convolution"]
    assert precisions.count("u8") == len(calibrated.statistics) > 0


def test_statistics_stay_with_the_weights_that_they_were_measured_on(calibrated):
    path = Path("model.safetensors")
    write_checkpoint(calibrated, path)
    stored = open_model(ModelChoice(path, iou=0.3))
    assert graph_key(stored) == graph_key(calibrated) != graph_key(replace(calibrated, statistics={}))
    assert not Model.from_checkpoint(stored).checkpoint().statistics  # which is what training saves
    write_checkpoint(replace(calibrated, statistics={0: np.zeros((3, 99), np.float32)}), path)
    with pytest.raises(FileError, match="damaged"):
        read_checkpoint(path)


def test_int8_is_refused_where_it_cannot_run(calibrated):
    with pytest.raises(LookonceError, match="not calibrated"):
        lookonce.load(DARKNET, precision="int8")
    for engine in ("torch", "onnxruntime"):
        with pytest.raises(LookonceError, match="openvino"):
            open_engine(calibrated, engine, precision="int8")


def test_nano_voc_finds_the_same_objects_in_int8(shared):
    photos = sorted((shared / "data/coco_val80").rglob("*.jpg"))[:24]
    exact, rough = (lookonce.load("nano-voc", precision=each, device="cpu") for each in ("float32", "int8"))
    best = [
        (iou(sure.boxes, found.boxes) * (sure.class_ids[:, None] == found.class_ids)).max(1, initial=0)
        for sure, found in zip(exact(photos, 0.6), rough(photos, 0.3), strict=True)
    ]
    overlaps = np.concatenate(best)
    assert len(overlaps) > 15
    assert np.median(overlaps) > 0.95
    assert overlaps.min() > 0.7


def test_training_starts_without_trimmed_padding(calibrated):
    path = Path("model.safetensors")
    write_checkpoint(replace(calibrated, spec=replace(calibrated.spec, resize="pad", trim_padding=True)), path)
    assert open_model(ModelChoice(path)).spec.trims
    assert not open_model(ModelChoice(path), for_training=True).spec.trims
