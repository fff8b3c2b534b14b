import math
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import lookonce
from lookonce.catalogue import ModelChoice, open_model
from lookonce.checkpoint import read_checkpoint
from lookonce.data.dataset import Sample
from lookonce.training import plan
from lookonce.training.recipe import RECIPES
from tests.samples import objects, write


def samples(picture, *sides, count=100):
    return [Sample(Path(), picture, objects(*((0, 0, side, side, 0) for side in sides)))] * count


def scaled(model, data):
    return plan.with_scale(open_model(ModelChoice(model)).spec, RECIPES[model], data)


@pytest.mark.parametrize(
    ("data", "model", "size", "window"),
    [
        (samples((1000, 1000), 500), "base", (320, 320), (320, 320)),
        (samples((1920, 1080), 500), "base", (416, 256), (416, 256)),
        (samples((3000, 3000), 60), "nano", (1408, 1408), (256, 256)),
        (samples((1920, 1080), 8), "nano", (1920, 1088), (256, 256)),
        (samples((400, 400), 6), "nano", (800, 800), (256, 256)),
    ],
    ids=["large objects", "a wide picture", "small objects", "not enlarged", "a small picture is enlarged"],
)
def test_the_model_the_scale_and_the_window_follow_the_objects(data, model, size, window):
    spec = scaled(model, data)
    assert (plan.choose_model(data), spec.size, spec.tiling, plan.window_size(spec, data)) == (
        model,
        size,
        None,
        window,
    )


@pytest.mark.parametrize(
    ("model", "data", "sides"),
    [
        ("base", samples((3000, 3000), 60), (1400,)),
        ("nano", samples((8000, 6000), 56), (4000,)),
        ("nano", samples((3000, 3000), 56, 56, 2400), (1500, 512)),
    ],
    ids=["base on small objects", "too large for one pass", "tiny and huge objects"],
)
def test_tiles_keep_the_scale(model, data, sides):
    assert scaled(model, data).tiling.sides == sides


def test_one_stray_label_does_not_decide_the_scale():
    stray = Sample(Path(), (4000, 3000), objects((0, 0, 20, 20, 1)))
    assert plan.choose_model([*samples((4000, 3000), 800), stray]) == "base"


def test_the_window_holds_a_rare_large_class():
    data = samples((2000, 2000), *[28] * 19) + [Sample(Path(), (2000, 2000), objects((0, 0, 400, 400, 1)))] * 40
    assert min(plan.window_size(scaled("nano", data), data)) > 1.3 * 400


def timed(monkeypatch, count, seconds, shrink=True, grow=False, scored=0):
    monkeypatch.setattr(plan, "_gflops_a_second", lambda _: 650)
    data = samples((1000, 1000), 44, count=count)
    spec, seconds = plan.fit_to_time(scaled("base", data), data, None, seconds, shrink=shrink, grow=grow, scored=scored)
    return spec.size, seconds


def test_a_short_time_shrinks_a_frozen_backbones_input(monkeypatch):
    assert timed(monkeypatch, 100, 300)[0] == (640, 640)
    assert timed(monkeypatch, 1000, 300)[0] == (448, 448)
    assert math.prod(timed(monkeypatch, 1000, 300, scored=800)[0]) < 448 * 448
    assert math.prod(timed(monkeypatch, 1000, 90)[0]) < 416 * 416
    assert timed(monkeypatch, 1000, 90, shrink=False)[0] == (640, 640)


def test_the_default_time_grows_and_too_short_a_time_is_said(monkeypatch, caplog):
    assert timed(monkeypatch, 500, 300, grow=True)[1] == 300
    assert timed(monkeypatch, 10_000, 300, grow=True)[1] == pytest.approx(2400, abs=60)
    assert not caplog.text
    timed(monkeypatch, 10_000, 60)
    assert "--time 7m would do" in caplog.text


@pytest.fixture
def specks():
    """Red and green squares of 24 pixels in pictures of 768."""
    rng = np.random.default_rng(0)
    for split, count in ("train", 24), ("val", 3):
        for index in range(count):
            pixels, rows = np.array(Image.fromarray(rng.integers(0, 90, (9, 9, 3), np.uint8)).resize((768, 768))), ""
            for cell in rng.choice(144, 12, replace=False):
                (x, y), class_id = np.array(divmod(cell, 12)) * 64 + rng.integers(0, 40, 2), rng.integers(2)
                pixels[y : y + 24, x : x + 24, class_id] = 255
                rows += f"{class_id} {(x + 12) / 768} {(y + 12) / 768} {24 / 768} {24 / 768}\n"
            Image.fromarray(pixels).save(write(f"specks/{split}/{index}.txt", rows).with_suffix(".jpg"))
    return Path("specks")


@pytest.mark.parametrize(("model", "name", "tiled"), [(None, "nano", False), ("base", "base", True)])
def test_small_objects_are_learned_from_windows_and_found_in_whole_pictures(specks, backbone, model, name, tiled):
    run = lookonce.train(specks, model, epochs=8 if tiled else 30, batch=2, progress=False)
    spec = read_checkpoint(run.model).spec
    assert (spec.name, spec.resize, spec.tiling is not None) == (name, "pad", tiled)
    assert run.scores.ap50 > 0.9
    assert lookonce.evaluate(run.model, specks).ap == pytest.approx(run.scores.ap, abs=0.03)
    assert lookonce.train(specks, resume=True, progress=False).scores.ap == pytest.approx(run.scores.ap, abs=1e-4)
