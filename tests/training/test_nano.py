import math
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from torch.nn import functional

import lookonce
from lookonce import pretrained
from lookonce.catalogue import SHIPPED, ModelChoice, open_model
from lookonce.checkpoint import read_checkpoint
from lookonce.errors import LookonceError
from lookonce.images import read_image
from lookonce.models import Model


@pytest.fixture(scope="module")
def run(shapes, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.delattr(pretrained, "download")
        return lookonce.train(shapes, "nano", epochs=15, size=128, out=tmp_path_factory.mktemp("nano"), progress=False)


def test_it_is_small():
    spec = open_model(ModelChoice("nano-voc")).spec
    filters = {int(name.split(".")[1]): shape for name, shape in spec.tensors.items() if name.endswith("conv.weight")}
    products = sum(math.prod(shape[1:]) * spec.shapes[index + 1].values for index, shape in filters.items())
    assert (spec.size, spec.layers) == (
        (416, 416),
        open_model(ModelChoice("nano", settings={"classes": 20})).spec.layers,
    )
    assert 2 * products < 2.4e9  # which leaves room for attention's 0.015e9
    assert SHIPPED["nano-voc"].stat().st_size < 8e6


def test_nano_voc_finds_a_person_with_no_download(shared, monkeypatch):
    monkeypatch.delattr(pretrained, "download")
    (photo,) = shared.rglob("person.jpg")
    assert {"person", "dog"} <= set(lookonce.load("nano-voc")(photo).names)


@pytest.mark.parametrize("engine", ["torch", "openvino", "onnxruntime"])
def test_it_fine_tunes_with_no_download(run, shapes, engine):
    assert lookonce.evaluate(lookonce.load(run.model, engine=engine), shapes).ap50 > 0.85


def test_only_the_stem_and_the_wide_filters_stay_as_they_were(run):
    saved, start = read_checkpoint(run.model), open_model(ModelChoice("nano-voc")).tensors
    same = {name for name, array in saved.tensors.items() if np.array_equal(array, start[name])}
    stem = {f"layers.{index}.conv.{kind}" for index in range(1, 9) for kind in ("weight", "bias")}
    assert same == stem | {name for name, array in start.items() if array.shape[2:] == (5, 5)}


@pytest.mark.parametrize("format", ["onnx", "openvino"])
def test_int8_keeps_its_accuracy(run, shapes, format):
    exported = lookonce.export(run.model, format, int8=shapes)[0]
    assert lookonce.evaluate(exported, shapes).ap > run.scores.ap - 0.05


def test_opencv_runs_it(run, shapes):
    pixels = read_image(shapes / "images/val/0000.jpg")[:128, :128].copy()
    network = cv2.dnn.readNetFromONNX(str(lookonce.export(run.model)[0]))
    network.setInput(cv2.dnn.blobFromImage(pixels, 1 / 255))
    scores = lookonce.load(run.model, engine="torch", precision="float32").engine(pixels[None])[1]
    assert network.forward().swapaxes(1, 2)[..., 4:] == pytest.approx(scores, abs=1e-3)


def test_the_converted_backbone_classifies_as_the_published_one(shared):
    """ImageNet's class 22 is the bald eagle. Any array out of place would lose it."""
    try:
        file = pretrained.download(pretrained.MOBILENET)
    except LookonceError:
        pytest.skip("needs MobileNet, which cannot be downloaded")
    choice = ModelChoice("nano", weights=shutil.copy(file, Path("copy")), settings={"pretrained_head": False})
    model, stored = Model.from_checkpoint(open_model(choice, for_training=True)).eval(), load_file(file)
    (photo,) = shared.rglob("eagle.jpg")
    image = torch.tensor(cv2.resize(read_image(photo), (256, 256))).permute(2, 0, 1)[None] / 255
    x = functional.conv2d(
        model.maps([model.spec.backbone - 1], image)[0].mean((2, 3), True), stored["conv_head.weight"]
    )
    x = functional.batch_norm(x, *(stored[f"norm_head.{n}"] for n in ("running_mean", "running_var", "weight", "bias")))
    assert (
        22 in functional.linear(x.relu().flatten(1), stored["classifier.weight"], stored["classifier.bias"]).topk(2)[1]
    )
