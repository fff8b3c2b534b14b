from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps

from lookonce import decoding, images
from lookonce.errors import FileError, LookonceError
from lookonce.images import read_header, read_image, turn_boxes
from lookonce.inference.sources import find_sources
from tests.samples import exif, picture, write

GREY = np.arange(240, dtype=np.uint8).reshape(12, 20)


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tiff", "avif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_rotation_is_applied_once(suffix, orientation):
    path = picture(f"a.{suffix}", (20, 12), exif=exif(orientation))
    with Image.open(path) as image:
        upright = ImageOps.exif_transpose(image)
    assert upright.size == ((12, 20) if orientation > 4 else (20, 12))
    assert read_header(path)[0] == upright.size
    assert np.array_equal(read_image(path), np.asarray(upright))
    with Image.open(path) as image:
        assert np.array_equal(read_image(image), np.asarray(upright))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_turned_boxes_follow_their_pixels(orientation):
    stored = np.zeros((12, 20), np.uint8)
    stored[1:4, 2:9] = 255
    Image.fromarray(stored).save("a.png", exif=exif(orientation))
    upright = Image.fromarray(read_image("a.png"))
    turned = turn_boxes(np.array([[2, 1, 9, 4]], np.float32), orientation, upright.size)
    assert tuple(turned[0]) == upright.getbbox()


@pytest.mark.parametrize(
    ("mode", "name"),
    [("L", "a.png"), ("LA", "a.png"), ("P", "a.png"), ("RGBA", "a.png"), ("CMYK", "a.tif"), ("RGB", "a.BMP")],
)
def test_every_mode_gives_the_same_picture(mode, name):
    Image.fromarray(GREY).convert(mode).save(name)
    assert np.array_equal(read_image(name), np.dstack([GREY] * 3))


def test_sixteen_bit_float_and_grey_arrays_are_the_same_picture():
    deep = GREY.astype(np.uint16) * 257
    Image.fromarray(deep).save("deep.png")
    for source in ("deep.png", deep, GREY, GREY / 255, np.dstack([GREY] * 4)):
        assert np.array_equal(read_image(source), np.dstack([GREY] * 3))


@pytest.mark.parametrize(
    "array",
    [np.zeros((3, 20, 20), np.uint8), np.zeros((0, 4, 3), np.uint8), np.dstack([GREY * 1.0] * 3), GREY > 9, [1]],
)
def test_other_arrays_are_refused(array):
    with pytest.raises(LookonceError):
        read_image(array)


def test_broken_pictures_are_named():
    write("cut.jpg", picture("whole.jpg").read_bytes()[:2000])
    write("text.jpg", "not a picture")
    Image.fromarray(np.full((4, 4), np.nan, np.float32)).save("float.tif")
    for name in ("cut.jpg", "text.jpg", "absent.jpg", "float.tif"):
        for opener in (read_image, images.verify_image):
            with pytest.raises(FileError, match=name):
                opener(Path(name))


def test_too_many_pixels_are_refused(monkeypatch):
    monkeypatch.setattr(decoding, "MAX_PIXELS", 4999)
    with pytest.raises(FileError, match="limit"):
        read_image(picture("a.png"))


def test_folders_are_searched_without_litter(tmp_path):
    wanted = [picture("in/A.JPG"), picture("in/sub [1]/写真.png")]
    for name in ("in/._A.JPG", "in/__MACOSX/b.jpg", "in/Thumbs.db", "in/.DS_Store"):
        write(name, "litter")
    (tmp_path / "in" / "loop").symlink_to(tmp_path / "in")
    assert find_sources(["in"]) == wanted


@pytest.mark.parametrize(("mode", "name"), [("CMYK", "a.JPG"), ("L", "a.jpeg"), ("RGB", "a.webp"), ("RGB", "a.tiff")])
def test_lossy_and_other_containers_give_the_same_picture(mode, name):
    Image.fromarray(GREY).convert(mode).save(name, **{} if name.endswith("tiff") else {"quality": 100})
    assert np.abs(read_image(name) - np.dstack([GREY] * 3).astype(int)).max() <= 3
