import io
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from lookonce.errors import FileError
from lookonce.images import read_header, read_image, read_scaled, verify_image
from tests.doubles import bright_spot_detector, spot
from tests.samples import picture, write

# Each holds spot(8). The turned one has an `irot` box and EXIF orientation 6, as an iPhone's portrait does.
HEIC = Path(__file__).with_name("pictures")
KINDS = "avif", "jp2", "ppm", "tga", "pcx", "dib", "dds", "qoi", "sgi", "jpe"
JPEGS = {
    "baseline": {},
    "progressive": {"progressive": True},
    "restarts": {"restart_marker_blocks": 1},
    "optimised": {"optimize": True, "subsampling": 0},
}


def test_a_folder_gives_every_kind_and_names_those_that_cannot_be_read():
    Path("d").mkdir()
    for suffix in KINDS:
        Image.fromarray(spot(8)).save(f"d/a.{suffix}")
    for name in ("d/IMG_1.HEIC", "d/heic-in-disguise.jpg"):
        shutil.copy(HEIC / "upright.heic", name)
    Image.fromarray(spot(8)).save("d/thumbnail.NEF", "TIFF")
    write("d/b.jxl", b"\xff\x0a")
    errors = []
    found = list(bright_spot_detector().stream("d", on_error=errors.append))
    assert len(found) == len(KINDS) + 2
    for each in found:
        assert each.boxes[0] == pytest.approx([32, 16, 48, 32], abs=1)
    assert [error.file.name for error in errors] == ["b.jxl", "thumbnail.NEF"]


def test_without_its_decoder_a_heic_says_what_to_install(monkeypatch):
    monkeypatch.setattr("lookonce.decoding.find_spec", lambda name: None)
    with pytest.raises(FileError, match="pip install pi-heif"):
        read_image(HEIC / "upright.heic")
    with pytest.raises(FileError, match=r"is not a readable picture$"):
        read_image(write("text.jpg", "no picture"))


def test_a_portrait_heic_is_turned_once():
    assert read_header(HEIC / "turned.heic") == ((64, 128), 6)
    red = Image.fromarray(read_image(HEIC / "turned.heic")[..., 0] > 128)
    assert (red.size, red.getbbox()) == ((64, 128), (32, 32, 48, 48))


@pytest.mark.parametrize("suffix", [*KINDS, "gif", "heic"])
def test_a_truncated_picture_of_any_kind_is_named(suffix):
    content = (HEIC / "upright.heic" if suffix == "heic" else picture(f"whole.{suffix}")).read_bytes()
    for kept in (0.02, 0.3, 0.6, 0.9):
        with pytest.raises(FileError, match=f"cut.{suffix}"):
            read_image(write(f"cut.{suffix}", content[: int(kept * len(content))]))


@pytest.mark.parametrize("options", JPEGS.values(), ids=JPEGS)
@pytest.mark.parametrize("missing", [1, 2])
def test_a_jpeg_that_lacks_only_its_end_marker_is_the_same_picture(options, missing):
    for seed in range(8):
        whole = picture("whole.jpg", seed=seed, **options)
        cut = write("cut.jpg", whole.read_bytes()[:-missing])
        verify_image(cut)
        for source in (cut, Image.open(io.BytesIO(cut.read_bytes()))):
            assert np.array_equal(read_image(source), read_image(whole))


def test_a_large_jpeg_without_its_end_marker_is_reduced_alike():
    whole = picture("whole.jpg", (1203, 901), progressive=True)
    cut = write("cut.jpg", whole.read_bytes()[:-2])
    assert np.array_equal(*(read_scaled(path, lambda _: (120, 90))[0] for path in (whole, cut)))


@pytest.mark.parametrize("kind", ["baseline", "restarts", "optimised"])
def test_a_jpeg_that_lacks_pixels_is_refused_wherever_it_ends(kind):
    content = picture("whole.jpg", (48, 32), **JPEGS[kind]).read_bytes()
    for length in range(content.index(b"\xff\xda"), len(content) - 4):
        with pytest.raises(FileError):
            verify_image(write("cut.jpg", content[:length]))


def test_a_progressive_jpeg_that_ends_inside_a_scan_is_refused():
    content = picture("whole.jpg", progressive=True).read_bytes()
    for scan in (content.index(b"\xff\xda"), content.rindex(b"\xff\xda")):
        with pytest.raises(FileError, match="truncated"):
            verify_image(write("cut.jpg", content[: scan + 30]))
