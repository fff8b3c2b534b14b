from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from lookonce.images import read_header, read_image
from lookonce.resize import fit
from tests.doubles import bright_spot_detector
from tests.samples import anchor_spec

# Sixteen flat bands from 0 to 1, and the 8-bit picture that shows their whole contrast.
BANDS = np.linspace(0, 1, 16).repeat(8)[None].repeat(64, 0)
EXPECTED = np.dstack([np.rint(255 * BANDS)] * 3)


def scene(low, high, dtype=np.uint16):
    return (low + BANDS * (high - low)).astype(dtype)


@pytest.mark.parametrize(
    ("name", "readings"),
    [
        ("10-bit.png", scene(0, 1023)),
        ("12-bit.png", scene(200, 4095)),
        ("14-bit.tif", scene(0, 16383)),
        ("12-bit.pgm", scene(0, 4095)),
        ("big-endian.tif", scene(0, 4095, ">u2")),
        ("centikelvin.png", scene(29300, 30800)),
        ("celsius.tif", scene(-5.5, 36.6, np.float32)),
        ("reflectance.tif", scene(0.001, 0.03, np.float32)),
        ("signed.tif", scene(-1000, 3000, np.int32)),
        ("counts.tif", scene(100_000, 9_000_000, np.int32)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_path_an_image_and_an_array_all_show_the_whole_contrast(name, readings):
    Image.fromarray(readings).save(name)
    from_path = read_image(name)
    assert np.abs(from_path - EXPECTED).max() <= 1
    with Image.open(name) as image:
        assert np.array_equal(read_image(image), from_path)
    assert np.array_equal(read_image(readings), from_path)
    assert np.array_equal(fit(name, anchor_spec()).pixels, fit(from_path, anchor_spec()).pixels)


def test_unsigned_32_bit_values_do_not_wrap():
    Image.fromarray(scene(0, 4e9, np.uint32).view(np.int32)).save("a.tif")
    signed, unsigned = (bytes([0x53, 1, 3, 0, 1, 0, 0, 0, kind]) for kind in (2, 1))  # the SampleFormat tag
    Path("a.tif").write_bytes(Path("a.tif").read_bytes().replace(signed, unsigned, 1))
    assert np.abs(read_image("a.tif") - EXPECTED).max() <= 1


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.ppm"])
def test_12_bit_colour_keeps_its_colours(name):
    rgb = np.dstack([scene(0, 4095), scene(0, 2047), scene(0, 0)])
    cv2.imwrite(name, rgb[..., ::-1])
    with Image.open(name) as image:
        for source in (name, image, rgb):
            assert np.abs(read_image(source) - EXPECTED * [1, 0.5, 0]).max() <= 1
    assert np.array_equal(read_image(image), read_image(name))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_16_bit_colour_tiff_is_turned_once(orientation):
    rgb = np.random.default_rng(0).integers(0, 256, (12, 20, 3), np.uint8)
    for name, pixels in (("8.tif", rgb), ("16.tif", rgb.astype(np.uint16) * 257)):
        cv2.imwrite(name, pixels, [cv2.IMWRITE_TIFF_COMPRESSION, 1])
        # OpenCV cannot write an orientation, so one takes the place of the PlanarConfiguration tag.
        planar, turned = (bytes([tag, 1, 3, 0, 1, 0, 0, 0, value]) for tag, value in ((0x1C, 1), (0x12, orientation)))
        Path(name).write_bytes(Path(name).read_bytes().replace(planar, turned, 1))
    assert read_header(Path("16.tif"))[0] == ((12, 20) if orientation > 4 else (20, 12))
    assert np.array_equal(read_image("16.tif"), read_image("8.tif"))


def test_hot_and_dead_pixels_and_lines_do_not_flatten_the_rest():
    readings, rng = scene(29300, 30800), np.random.default_rng(0)
    faulty = rng.random(readings.shape) < 0.01
    faulty[0], faulty[:, 50] = True, True
    readings[faulty] = rng.choice([0, 65535], faulty.sum())
    readings[0] = 65535
    assert np.abs(read_image(readings) - EXPECTED)[~faulty].max() <= 1


def test_a_glint_leaves_the_rest_half_of_the_range():
    readings = scene(29300, 30800).repeat(4, 0).repeat(4, 1)
    readings[20:26, 20:26] = 65535
    assert read_image(readings)[100, [0, -1], 0].tolist() == pytest.approx([0, 128], abs=1)


@pytest.mark.parametrize("noise", [0, 10])
def test_a_small_warm_object_stands_out_from_an_empty_sky(noise):
    readings = np.random.default_rng(0).normal(27000, noise, (256, 512)).astype(np.uint16)
    readings[100:105, 200:205] += 300
    assert np.array_equal(read_image(readings)[..., 0] > 200, readings > 27150)


def test_missing_readings_are_black():
    readings = scene(20, 30, np.float32)
    readings[10:30, 40:90] = np.nan
    assert np.abs(read_image(readings) - EXPECTED * ~np.isnan(readings)[..., None]).max() <= 1


def test_ordinary_pictures_are_not_stretched():
    dark = np.random.default_rng(0).integers(5, 40, (30, 30, 3), np.uint8)
    for wide in (dark.astype(np.uint16) * 257, dark / 255, (dark / 255).astype(np.float32)):
        assert np.array_equal(read_image(wide), dark)
    photo = scene(9000, 50000)
    assert np.array_equal(read_image(photo)[..., 0], photo >> 8)
    assert (read_image(np.full((9, 9), 30000, np.uint16)) == 117).all()
    assert (read_image(np.full((1, 1), 36.6)) == 0).all()


def test_a_detector_finds_the_part_in_a_12_bit_picture():
    readings = np.full((64, 128), 1248, np.uint16)
    readings[16:32, 32:48] = 3104
    Image.fromarray(readings).save("a.png")
    assert bright_spot_detector()("a.png").boxes.tolist() == [[32, 16, 48, 32]]
