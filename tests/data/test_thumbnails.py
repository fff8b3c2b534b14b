import numpy as np
from PIL import Image

from lookonce.data import thumbnails as module
from lookonce.data.thumbnails import thumbnails
from tests.samples import exif, picture
from tests.scenes import photo


def test_a_picture_is_decoded_again_only_when_it_has_changed(monkeypatch):
    paths, read = [picture(f"{index % 2}/{index}.png", seed=index) for index in range(4)], []
    before = thumbnails(paths)
    monkeypatch.setattr(module, "read_thumbnail", lambda path, side: read.append(path) or np.ones((side, side), "u1"))
    picture(paths[2], (9, 9))
    after = thumbnails(paths)
    assert read == [paths[2]]
    assert (after == before).all((1, 2)).tolist() == [True, True, False, True]


def test_a_thumbnail_is_upright(tmp_path):
    photo(0)[0].save("plain.jpg")
    photo(0)[0].transpose(Image.Transpose.ROTATE_90).save("turned.jpg", exif=exif(6))
    plain, turned = thumbnails([tmp_path / "plain.jpg", tmp_path / "turned.jpg"]).astype(int)
    assert np.abs(plain - turned).mean() < 2
