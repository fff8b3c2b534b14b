"""What a detector takes: lists, bytes, BGR arrays and `classes`."""

import io
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

import lookonce
from lookonce.errors import FileError, LookonceError
from lookonce.inference import selection
from lookonce.tiling import Tiling
from tests.doubles import Scripted, bright_spot_detector, spot, write_video
from tests.samples import anchor_spec, write

SPEC = anchor_spec(size=(128, 64))


def png(pixels):
    return cv2.imencode(".png", pixels[..., ::-1])[1].tobytes()


def lefts(results):
    return [round(float(found.boxes[0, 0])) for found in results]


def cars_and_a_bus(**spec_changes):
    boxes = np.array([[[9 * row, 0, 9 * row + 5, 5] for row in range(4)]], np.float32)
    scores = np.array([[[0.9, 0], [0.8, 0], [0.7, 0], [0, 0.4]]], np.float32)
    spec = replace(SPEC, classes=("car", "School_Bus"), **spec_changes)
    return lookonce.Detector(spec, Scripted(lambda _: (boxes, scores)))


def test_a_list_gives_a_result_for_each_image_in_order():
    detector = bright_spot_detector(SPEC)
    images = [spot(0), png(spot(1)), bytearray(png(spot(2))), Image.fromarray(spot(3)), write("4.png", png(spot(4)))]
    found = detector(images)
    assert lefts(found) == lefts(map(detector, images)) == lefts(detector.stream(images)) == [0, 4, 8, 12, 16]
    assert all(each.image is image for each, image in zip(found, images, strict=True))
    assert (detector([]), lefts(detector((spot(5),))), lefts(detector.stream(png(spot(5))))) == ([], [20], [20])
    with pytest.raises(FileError, match="cannot be read"):
        detector([spot(0), "."])


def test_bytes_are_read_as_their_file_is():
    detector, exif, file = bright_spot_detector(SPEC), Image.Exif(), io.BytesIO()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(spot(3))).save(file, "PNG", exif=exif)
    assert detector(file.getvalue()).boxes.tolist() == [[12, 16, 28, 32]]
    heic = Path(__file__).parents[1] / "pictures/turned.heic"
    assert detector(heic.read_bytes()).draw() == detector(heic).draw()


@pytest.mark.parametrize("content", [b"", b"photo.jpg", png(spot(1))[:90], bytearray(b"x")], ids=len)
def test_broken_bytes_are_an_error_that_a_stream_can_pass(content):
    detector, errors = bright_spot_detector(SPEC), []
    with pytest.raises(FileError, match="<bytes>: "):
        detector(content)
    assert lefts(detector.stream([content, spot(1)], on_error=errors.append, keep_images=True)) == [4]
    assert len(errors) == 1


def test_bgr_applies_to_the_callers_arrays_alone():
    detector, bgr = bright_spot_detector(SPEC), cv2.cvtColor(spot(1), cv2.COLOR_RGB2BGR)
    assert not detector(bgr)
    grey, bgra = spot(1)[..., 0], cv2.cvtColor(bgr, cv2.COLOR_BGR2BGRA)
    images = [bgr, bgra, bgr.astype(np.float32) / 255, grey, png(spot(1)), Image.fromarray(spot(1))]
    assert lefts(detector(each, bgr=True) for each in images) == lefts(detector(images, bgr=True)) == [4] * 6
    streamed = list(detector.stream([*images, write_video(Path("clip.mp4"), 2)], bgr=True, keep_images=True))
    assert lefts(streamed) == [4] * 6 + [0, 4]
    drawn = detector(spot(1)).draw()
    found, (listed,) = detector(bgr, bgr=True), detector([bgr], bgr=True)
    assert drawn == found.draw() == found.draw(bgr) == listed.draw() == streamed[0].draw()


@pytest.mark.parametrize("classes", ["school bus", ["School_Bus"], 1, {1}, np.array([1]), ["1"]], ids=repr)
def test_classes_are_names_or_ids(classes):
    detector = cars_and_a_bus()
    (streamed,), (listed,) = detector.stream(spot(0), classes=classes), detector([spot(0)], classes=classes)
    assert detector(spot(0), classes=classes).names == streamed.names == listed.names == ["School_Bus"]


@pytest.mark.parametrize("tiling", [None, Tiling(sides=(128,), overlap=16)])
def test_other_classes_do_not_use_up_the_cap(monkeypatch, tiling):
    monkeypatch.setattr(selection, "MAX_CANDIDATES", 2)
    detector = cars_and_a_bus(tiling=tiling)
    assert detector(spot(0)).names == ["car", "car"]
    assert detector(spot(0), classes=[1]).names == ["School_Bus"]
    assert not detector(spot(0), classes=[])


@pytest.mark.parametrize(
    ("classes", "message"),
    [("cars", "did you mean 'car'"), (["dog"], "it has car, School_Bus"), *((x, "0 to 1") for x in (2, -1, 0.5, True))],
)
def test_an_unknown_class_is_refused_before_any_work(classes, message):
    with pytest.raises(LookonceError, match=message):
        cars_and_a_bus().stream("missing.mp4", classes=classes)
