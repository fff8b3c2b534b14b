import shutil
from pathlib import Path

import pytest

import lookonce
from lookonce import catalogue
from lookonce.catalogue import ModelChoice, open_model
from lookonce.errors import LookonceError
from lookonce.files import sha256
from lookonce.spec import Nms
from tests.samples import LAYERS, write


@pytest.fixture
def darknet_files():
    for suffix in ("cfg", "weights"):
        shutil.copy(LAYERS / f"v3-shortcut-spp-upsample.{suffix}", f"net.{suffix}")
    write("net.names", "\ufeffcat\r\ndog\r\nguinea pig\r\n\r\n")
    write("other.cfg", "")


@pytest.mark.parametrize("saved_as", ["net.weights", "net_best.weights", "net_10000.weights"])
def test_partners_are_found_from_either_file(darknet_files, saved_as):
    Path("net.weights").rename(saved_as)
    for model in (saved_as, "net.cfg"):
        checkpoint = open_model(ModelChoice(model))
        assert checkpoint.complete
        assert checkpoint.spec.classes == ("cat", "dog", "guinea pig")


def test_partners_can_be_named(darknet_files):
    Path("net.weights").rename("x.weights")
    with pytest.raises(LookonceError, match="--cfg"):
        open_model(ModelChoice("x.weights"))
    choice = ModelChoice("x.weights", cfg="net.cfg", names=write("mine.txt", "a\nb\nc"))
    assert open_model(choice).spec.classes == ("a", "b", "c")


def test_doubtful_partners_are_not_guessed(darknet_files):
    with pytest.raises(LookonceError, match=r"2 names, but net has 3"):
        open_model(ModelChoice("net.cfg", names=write("two.txt", "a\nb")))
    shutil.copy("net.weights", "net_last.weights")
    Path("net.weights").rename("net_best.weights")
    with pytest.raises(LookonceError, match="choose with --weights"):
        open_model(ModelChoice("net.cfg"))


def test_size_resize_and_nms_can_be_overridden(darknet_files):
    spec = open_model(ModelChoice("net.cfg", size="128x32", resize="letterbox", nms="diou", iou=0.3)).spec
    assert (spec.size, spec.resize, spec.nms) == ((128, 32), "letterbox", Nms("diou", 0.3))


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        (ModelChoice("yolov9"), "neither a file nor one of base, nano, yolov3"),
        (ModelChoice("yolov3", size=400), "multiples of 32"),
        (ModelChoice("yolov3", size=8192), "limit"),
        (ModelChoice("base", size=2048), "at most the area of 1280"),
        (ModelChoice("yolov3", resize="crop"), "resize=crop"),
        (ModelChoice("yolov3", settings={"S": 9}), "no setting S"),
        (ModelChoice("yolov1", settings={"S": "0"}), "S=0"),
        (ModelChoice("yolov1", settings={"hidden": 10**6}), "parameters are past the limit"),
        (ModelChoice(LAYERS / "v1-local-connected.weights", size=128), "only work at 64×64"),
    ],
)
def test_mistakes_are_explained(choice, message):
    with pytest.raises(LookonceError, match=message):
        open_model(choice)


def test_pickles_are_not_opened():
    with pytest.raises(LookonceError, match="pickle"):
        open_model(ModelChoice(write("best.pt", "")))


def test_the_official_tiny_weights_get_their_mask(monkeypatch):
    cfg, weights, _ = lookonce.export("yolov3-tiny", "darknet", "tiny")
    assert open_model(ModelChoice("yolov3-tiny", weights=weights)).spec.layers[-1].mask == (0, 1, 2)
    monkeypatch.setattr(catalogue, "OFFICIAL_TINY_SHA256", sha256(weights))
    assert open_model(ModelChoice("yolov3-tiny", weights=weights)).spec.layers[-1].mask == (1, 2, 3)
    assert open_model(ModelChoice(cfg)).spec.layers[-1].mask == (1, 2, 3)


def test_predict_with_no_model_uses_the_shipped_one_and_points_to_a_run(cli, backbone, shared):
    write("runs/train/model.safetensors", "")
    result = cli("predict", shared / "darknet/pictures/person.jpg", "--conf", 0.5)
    assert result.out.splitlines()[0].endswith(": 1 dog, 1 horse, 1 person")
    assert "base-coco" in result.err
    assert f"--model {Path('runs/train')}" in result.err


@pytest.mark.parametrize(
    ("picture", "names"),
    [("dog", ["bicycle", "car", "dog"]), ("eagle", ["bird"]), ("giraffe", ["giraffe", "zebra"])],
)
def test_base_coco_names_what_is_in_darknets_pictures_once_each(backbone, shared, picture, names):
    found = lookonce.load(engine="torch", precision="float32")(shared / f"darknet/pictures/{picture}.jpg")
    assert sorted(name.replace("truck", "car") for name in found.names) == names


def test_base_coco_is_not_scored_on_coco128_unasked(backbone, shared):
    with pytest.raises(LookonceError, match="trained on all of these pictures"):
        lookonce.evaluate(lookonce.load(engine="torch"), shared / "data/coco128")
