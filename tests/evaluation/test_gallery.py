import base64
import io
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image

from lookonce.evaluation import gallery
from lookonce.evaluation.mistakes import Diagnosis, Kind
from lookonce.evaluation.outcomes import Outcome
from tests.reports import box, result
from tests.samples import picture


def gallery_of(*results):
    return gallery.make_gallery([Diagnosis.of(Outcome.of(*each)) for each in results], [], 0.25)


@pytest.mark.parametrize("place", [(2000, 700, 2008, 712), (0, 1490, 10, 1500), (300, 200, 2300, 1400)])
def test_the_box_lies_on_its_object_in_the_crop_and_in_the_whole_picture(place):
    upright, exif = Image.new("RGB", (2400, 1500)), Image.Exif()
    upright.paste("white", place)
    exif[ExifTags.Base.Orientation] = 6
    upright.rotate(90, expand=True).save("a.jpg", exif=exif)
    made = gallery_of(result([(*place, 0)], [], Path("a.jpg").absolute(), upright.size))
    (crop,), (whole,) = made.crops[Kind.MISSED], made.worst
    for each in crop, whole:
        image = Image.open(io.BytesIO(base64.b64decode(each.uri.partition(",")[2])))
        ((x, y, width, height),) = each.marks["missed"]
        bright = Image.fromarray(np.asarray(image.convert("L")) > 128).getbbox()
        assert (image.size, bright) == (each.size, pytest.approx((x, y, x + width, y + height), abs=1.5))
    assert crop.marks["missed"][0][2] > crop.size[0] / 10
    assert whole.size == (1280, 800)
    assert crop.place == f"{Path.cwd().name}/a.jpg at {', '.join(map(str, place))}"


def test_a_rare_class_is_among_the_crops_of_a_crowd():
    labels = [*(box(x, 0) for x in range(0, 400, 10)), box(500, 1)]
    made = gallery_of(result(labels, [], picture("a.png", (600, 20)), (600, 20)))
    assert made.counts[Kind.MISSED] == 41
    assert [each.caption for each in made.crops[Kind.MISSED]] == ["a", "b", *"a" * 10]


def test_large_pictures_are_decoded_once_and_only_so_many(monkeypatch):
    decoded = []

    def read(path, choose):
        decoded.append(path)
        return np.zeros((30, 40, 3), np.uint8), (4000, 3000)

    monkeypatch.setattr(gallery, "read_scaled", read)
    mistakes = [[box(500, 0, 0.9)], [box(0, 1, 0.9)], [box(5, 0, 0.9)], []]
    made = gallery_of(*(result([box(0, 0)], mistakes[n % 4], Path(f"{n}.jpg"), (4000, 3000)) for n in range(80)))
    assert len(decoded) == len(set(decoded)) == 16
    assert all(made.crops[kind] for kind, count in made.counts.items() if count)


def test_a_picture_that_has_gone_is_left_out():
    made = gallery_of(result([box(0, 0)], []))
    assert (made.counts[Kind.MISSED], made.crops[Kind.MISSED], made.worst) == (1, [], [])
