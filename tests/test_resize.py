from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from lookonce import images
from lookonce.data.dataset import Sample
from lookonce.images import read_image
from lookonce.resize import Placement, fit
from lookonce.spec import ForeignSpec
from lookonce.tiling import Tiling
from tests.samples import anchor_spec, objects, picture

sides = st.tuples(st.integers(1, 5000), st.integers(1, 5000))


@given(sides, sides, st.sampled_from(["stretch", "letterbox", "pad"]))
def test_boxes_come_back_from_the_input(source, size, rule):
    placement = Placement.of(source, size, rule)
    box = np.array([[0.1, 0.2, 0.7, 1.0]], np.float32) * (source * 2)
    assert placement.to_source(placement.to_input(box)) == pytest.approx(box, abs=1e-2, rel=1e-4)


@pytest.mark.parametrize(("rule", "expected"), [("stretch", [16, 16, 32, 48]), ("letterbox", [16, 24, 32, 40])])
def test_boxes_move_with_their_pixels(rule, expected):
    image = np.zeros((128, 256, 3), np.uint8)
    image[32:96, 64:128] = 255
    pixels, placement = fit(image, replace(anchor_spec(), resize=rule))
    rows, columns = (pixels[..., 0] == 255).nonzero()
    assert [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1] == expected
    assert placement.to_input(np.array([[64, 32, 128, 96]], np.float32)).tolist() == [expected]
    assert pixels[0, 0, 0] == (128 if rule == "letterbox" else 0)


@pytest.mark.parametrize(
    ("source", "scaled", "offset"),
    [
        ((640, 427), (416, 278), (0, 69)),
        ((333, 500), (277, 416), (69, 0)),
        ((100, 1), (416, 4), (0, 206)),
        ((1801, 1013), (416, 234), (0, 91)),
    ],
)
def test_pad_gives_the_pixels_that_ultralytics_does(source, scaled, offset):
    image = read_image(picture("a.jpg", source))
    expected = np.full((416, 416, 3), 114, np.uint8)
    expected[offset[1] : offset[1] + scaled[1], offset[0] : offset[0] + scaled[0]] = cv2.resize(image, scaled)
    spec = replace(anchor_spec(size=(416, 416)), resize="pad")
    assert np.array_equal(fit(image, spec).pixels, expected)
    assert np.array_equal(fit("a.jpg", spec).pixels, expected)
    assert not spec.trims


def test_a_tiled_model_gets_the_finest_level_and_labels_in_its_pixels():
    spec = replace(anchor_spec(), resize="pad", tiling=Tiling((200, 64), 16))
    image = np.zeros((80, 400, 3), np.uint8)
    image[20:40, 300:340] = 255
    pixels = fit(image, spec).pixels
    rows, columns = (pixels[..., 0] == 255).nonzero()
    assert (pixels.shape, pixels[0, 0, 0]) == ((64, 200, 3), 114)
    (box,) = Sample("a.png", (400, 80), objects((300, 20, 340, 40, 0))).objects_for(spec).boxes.tolist()
    assert box == [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1] == [150, 22, 170, 32]


def test_a_grey_model_gets_luminance():
    red = np.full((8, 8, 3), (255, 0, 0), np.uint8)
    assert np.array_equal(fit(red, replace(anchor_spec(), channels=1)).pixels, np.full((64, 64, 1), 76))


@pytest.mark.parametrize("orientation", [1, 3, 6])
@pytest.mark.parametrize("size", [(2048, 1024), (2041, 1017)])
def test_a_large_jpeg_is_decoded_small_and_gives_what_its_array_does(size, orientation, monkeypatch):
    pixels = np.random.default_rng(0).integers(0, 60, (size[1], size[0], 3), np.uint8)
    y, x = np.indices(size[::-1])
    pixels += (190 * np.exp(-((x - 1850) ** 2 + (y - 850) ** 2) / 8000)).astype(np.uint8)[..., None]
    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray(pixels).save("large.jpg", exif=exif, quality=95, subsampling=0)
    array, decoded, convert = read_image("large.jpg"), [], images._from_array
    monkeypatch.setattr(images, "_from_array", lambda pixels: decoded.append(pixels.shape[1::-1]) or convert(pixels))
    small, placement = fit("large.jpg", anchor_spec())
    assert (decoded, placement.source) == ([(256, 128)], array.shape[1::-1])
    exact = cv2.resize(array, (64, 64), interpolation=cv2.INTER_AREA)
    centres = [centre_of_mass(each[..., 0].astype(float).clip(60) - 60) for each in (small, exact)]
    assert centres[0] == pytest.approx(centres[1], abs=0.06)
    if orientation == 1:
        assert np.abs(fit(array, anchor_spec()).pixels.astype(int) - small).max() <= 3


def centre_of_mass(weights):
    return [np.average(axis, weights=weights) for axis in np.indices(weights.shape)]


def test_a_reversed_view_of_bgr_is_rgb():
    rgb = np.random.default_rng(0).integers(0, 256, (90, 70, 3), np.uint8)
    assert np.array_equal(fit(rgb[..., ::-1].copy()[..., ::-1], anchor_spec()).pixels, fit(rgb, anchor_spec()).pixels)


def test_pad_decodes_a_camera_photo_small_except_for_another_makers_model(monkeypatch):
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (200, 320), np.uint8)).resize((3200, 2000)).save("a.jpg")
    whole, decoded, convert = read_image("a.jpg"), [], images._from_array
    monkeypatch.setattr(images, "_from_array", lambda pixels: decoded.append(pixels.shape[1::-1]) or convert(pixels))
    ours = fit("a.jpg", replace(anchor_spec(size=(320, 320)), resize="pad"))
    theirs = fit("a.jpg", ForeignSpec("theirs", (), ("cat",), (320, 320), resize="pad"))
    assert decoded == [(400, 250), (3200, 2000)]
    assert ours.placement == theirs.placement
    assert np.array_equal(theirs.pixels[60:260], cv2.resize(whole, (320, 200)))
