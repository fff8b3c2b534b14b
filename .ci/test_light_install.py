"""Installs ./runtime into a new environment, and uses it on exports that the full install makes."""

import json
import re
import subprocess
import sys
from pathlib import Path

import cv2
import httpx2
import numpy as np
import pytest

import lookonce
from benchmarks.light_install import install, package_sizes
from tests.doubles import write_video
from tests.samples import LAYERS

MODEL = min(LAYERS.glob("*.cfg"))
PICTURE = MODEL.with_suffix(".png")
FULL_INSTALL = "pip uninstall -y lookonce-runtime && pip install ."


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    return install(tmp_path_factory.mktemp("light"))


@pytest.fixture(scope="module", autouse=True)
def files(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("files"))
        patch.setenv("LOOKONCE_CACHE", str(Path("cache").absolute()))
        lookonce.export(MODEL, out="model.onnx")
        lookonce.export(MODEL, out="openvino/model.xml")
        write_video(Path("clip.mp4"), frames=4)
        for folder, file in ("images", PICTURE.name), ("labels", f"{PICTURE.stem}.txt"):
            Path("data", folder).mkdir(parents=True)
            Path("data", folder, file).write_bytes(PICTURE.read_bytes() if folder == "images" else b"0 .5 .5 .5 .5")
        yield


def run(python, *arguments):
    return subprocess.run([python, "-I", "-m", "lookonce", *arguments], capture_output=True, text=True, timeout=300)


def records(python, *arguments):
    result = run(python, "predict", *arguments, "--model", "model.onnx", "--conf", "0.1", "--json")
    assert result.returncode == 0, result.stderr
    return list(map(json.loads, result.stdout.splitlines()))


def boxes(record):
    assert record["detections"]
    return np.array([each["box"] for each in record["detections"]])


def test_the_packages_take_under_400_mb(python):
    sizes = {name: size for name, _, size in package_sizes(python.parents[1])}
    assert 100 < sum(sizes.values()) - sizes["pip"] < 400


def test_it_predicts_as_the_full_install_does(python):
    (light,) = records(python, PICTURE, *(f"--save={kind}" for kind in ("pictures", "jsonl", "coco", "yolo")))
    (full,) = records(sys.executable, PICTURE, "--precision", "float32")
    assert boxes(light) == pytest.approx(boxes(full), abs=0.01)


def test_it_tracks_and_draws_a_video(python):
    frames = records(python, "clip.mp4", "--track", "--line", "0.5,0,0.5,1", "--out", "drawn.mp4", "--save", "csv")
    assert len(frames) == 4
    assert frames[-1]["detections"][0]["track_id"] >= 0
    assert cv2.VideoCapture("drawn.mp4").get(cv2.CAP_PROP_FRAME_COUNT) == 4
    assert "track_id" in Path("drawn.csv").read_text("utf-8")


def test_it_serves(python):
    command = [python, "-I", "-m", "lookonce", "serve", "model.onnx", "--port", "0", "--conf", "0.1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            with httpx2.Client(
                base_url=re.search(r"http://\S+", server.stdout.readline())[0], trust_env=False
            ) as client:
                record = client.post("/predict", files={"file": PICTURE.read_bytes()}).json()
                assert client.get("/docs").status_code == 200
        finally:
            server.terminate()
    assert boxes(record) == pytest.approx(boxes(records(python, PICTURE)[0]), abs=0.01)


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("demo", FULL_INSTALL),
        ("train data", FULL_INSTALL),
        ("val data --model model.onnx", FULL_INSTALL),
        ("label data/images --no-browser --port 0", FULL_INSTALL),
        ("anchors data", FULL_INSTALL),
        ("export nano-voc", FULL_INSTALL),
        ("predict clip.mp4", FULL_INSTALL),
        ("serve nano-voc --port 0", FULL_INSTALL),
        ("predict clip.mp4 --model openvino", "pip install openvino"),
    ],
)
def test_it_says_what_to_install_for_anything_else(python, command, advice):
    result = run(python, *command.split())
    assert result.returncode == 2
    assert result.stderr.strip().endswith(advice)


def test_python_says_so_too(python):
    result = subprocess.run([python, "-I", "-c", "from lookonce import train"], capture_output=True, text=True)
    assert result.stderr.strip().endswith(FULL_INSTALL)
