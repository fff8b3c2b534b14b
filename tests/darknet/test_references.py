"""Against Darknet's own outputs and the official cfgs."""

import math
from pathlib import Path

import numpy as np
import pytest
import torch

import lookonce
from benchmarks.darknet_parity import compare, with_darknets_resize
from lookonce.catalogue import ModelChoice, open_model
from lookonce.darknet.cfg_reader import read_cfg
from lookonce.darknet.weights import write_weights
from lookonce.images import read_image
from lookonce.models import Model
from lookonce.models.hardware import choose_hardware
from lookonce.training.batches import Batch
from lookonce.training.learner import Learner
from lookonce.training.recipe import Recipe
from tests.conftest import SHARED
from tests.samples import LAYERS, labels

WITH_REFERENCE = ["yolo-fastest-1.1", "yolo-fastest-1.1-xl", "yolo-fastest-xl-voc", "yoloface-500k-v2"]
CFGS = [*sorted(SHARED.glob("darknet/cfg/*.cfg")), *sorted(SHARED.glob("darknet/models/*/*.cfg"))]


@pytest.mark.parametrize("engine", ["torch", "openvino", "onnxruntime"])
@pytest.mark.parametrize("cfg", sorted(LAYERS.glob("*.cfg")), ids=lambda path: path.stem)
def test_every_layer_matches_darknet(cfg, engine):
    expected = np.loadtxt(cfg.with_suffix(".csv"), delimiter=",", skiprows=1)
    detector = lookonce.load(cfg, engine=engine, precision="float32")
    rows = np.concatenate(detector.engine(read_image(cfg.with_suffix(".png"))[None]), -1)[0]
    nearest = np.abs(expected[:, None] - rows).sum(-1).argmin(1)
    assert sorted(nearest) == list(range(len(rows)))
    assert rows[nearest, :4] == pytest.approx(expected[:, :4], abs=0.01)
    assert rows[nearest, 4:] == pytest.approx(expected[:, 4:], abs=1e-4)


@pytest.mark.parametrize("name", WITH_REFERENCE)
def test_trained_models_give_darknets_detections(shared, name):
    folder = shared / "darknet/models" / name
    detect = with_darknets_resize(folder / f"{name}.weights")
    wanted, matched, extra, pixels, score = compare(detect, shared / "darknet/pictures", folder)
    assert (matched, extra) == (wanted, 0)
    # Darknet has another JPEG decoder than Pillow, which accounts for what remains.
    assert pixels < 1
    assert score < 0.02


@pytest.mark.parametrize("name", [*WITH_REFERENCE, "himax-person-160"])
def test_import_then_export_keeps_every_bit(shared, name):
    source = shared / "darknet/models" / name / f"{name}.weights"
    cfg, weights, names = lookonce.export(source, "darknet")
    assert weights.read_bytes()[20:] == source.read_bytes()[20:]
    assert read_cfg(cfg) == read_cfg(source.with_suffix(".cfg"))
    assert names.read_text().split() == source.with_suffix(".names").read_text().split()


def test_a_grey_model_matches_darknet(shared):
    """The figures are Darknet's for the same 160×160 grey pixels, with relu6 added to its CPU path."""
    detector = lookonce.load(shared / "darknet/models/himax-person-160/himax-person-160.cfg", precision="float32")
    found = detector(shared / "darknet/pictures/person.jpg", conf=0.05)
    expected = np.array([[51, 15, 66, 160], [50, 59, 66, 115], [37, 36, 77, 135]])
    assert found.boxes * 160 / ((found.width, found.height) * 2) == pytest.approx(expected, abs=1)
    assert found.scores == pytest.approx([0.12, 0.10, 0.06], abs=0.005)


@pytest.mark.parametrize("name", ["yolov3", "yolov3-spp", "yolov3-tiny", "yolov1-tiny"])
def test_built_in_networks_are_the_official_cfgs(shared, name):
    torch.manual_seed(0)
    source = Model(read_cfg(shared / f"darknet/cfg/{name}.cfg"))
    image = torch.rand(2, 3, *((448, 448) if "v1" in name else (96, 128)))
    with torch.no_grad():
        for _ in range(3):  # gives batch norm statistics of its own
            source(image)
        write_weights(source.checkpoint(), Path("random.weights"))
        built_in = Model.from_checkpoint(open_model(ModelChoice(name, weights="random.weights")))
        ours, theirs = (model.head.decode(model.eval()(image)) for model in (built_in, source))
    assert all(map(torch.equal, ours, theirs, strict=True))


@pytest.mark.parametrize("cfg", CFGS, ids=lambda path: path.stem)
def test_every_cfg_builds_runs_and_learns(cfg):
    torch.manual_seed(0)
    spec = read_cfg(cfg).with_size((96, 64))
    model = Model(spec)
    learner = Learner(model, model.head.loss_settings({}), Recipe(), choose_hardware("cpu"))
    pixels = torch.randint(0, 256, (2, 64, 96, spec.channels), dtype=torch.uint8)
    batch = labels([(10, 10, 50, 60, 0), (60, 5, 70, 20, 0)], [(20, 20, 90, 50, 0)])
    before = [parameter.clone() for parameter in model.parameters()]
    learner.step(Batch(pixels, batch), 0.1)
    assert math.isfinite(sum(learner.losses().values()))
    assert not any(torch.equal(old, new) for old, new in zip(before, model.parameters(), strict=True) if old.ndim > 1)
    boxes, scores = model.head.decode(learner.checked_average()(pixels.permute(0, 3, 1, 2) / 255))
    assert scores.shape == (2, sum(s.rows * s.columns * s.boxes for s in spec.scales), len(spec.classes))
    assert boxes.isfinite().all()
