import errno
import os
import shutil
from pathlib import Path

import pytest
from PIL import Image

import lookonce
from lookonce import files
from lookonce.files import replacing, walk
from lookonce.inference.sources import find_sources
from tests.doubles import bright_spot_detector, spot, write_video
from tests.samples import picture, write


@pytest.fixture
def predict():
    """One labelled photo in photos/, and a function that saves predictions for a new photo and a video."""
    picture("photos/old.jpg")
    write("photos/old.txt", "0 .5 .5 .2 .2")
    write("photos/classes.txt", "\n".join(bright_spot_detector().classes))
    Image.fromarray(spot(8)).save("new.jpg")
    sources = ["new.jpg", write_video(Path("clip.mp4"), frames=1)]
    return lambda out, *formats: lookonce.save(bright_spot_detector().stream(sources, keep_images=True), out, formats)


def media(source):
    return {path.as_posix() for path in find_sources([source])}


@pytest.mark.parametrize("state", ["new", "existing", "marked by the first release"])
def test_saved_labels_join_the_data_around_them_and_drawn_pictures_do_not(predict, state):
    if state == "existing":
        Path("photos/batch2").mkdir()
    elif state != "new":
        write("photos/batch2/.lookonce", "")
    predict("photos/batch2", "pictures", "yolo", "coco", "jsonl")
    labelled = {"photos/batch2/labelled/new.jpg", "photos/batch2/labelled/clip_000000.jpg"}
    assert media("photos") == media("photos/**") == {"photos/old.jpg", *labelled}
    assert media("photos/batch2") == labelled
    dataset = lookonce.check("photos")
    assert (sum(map(len, dataset.splits.values())), dataset.problems) == (3, [])


def test_pictures_drawn_among_the_photos_are_not_photos(predict):
    predict("photos", "pictures")
    lookonce.show("photos", out="photos")
    assert {"new.jpg", "clip.mp4", "old-2.jpg"} < set(os.listdir("photos"))  # noqa: PTH208
    assert media("photos") == {"photos/old.jpg"}


def test_a_photo_that_replaces_its_drawing_is_a_photo(predict):
    predict("photos/batch2", "pictures")
    shutil.copy("new.jpg", "photos/batch2")
    assert media("photos") == {"photos/old.jpg", "photos/batch2/new.jpg"}


def test_what_is_under_runs_is_read_only_when_asked_for(predict):
    predict(None, "pictures", "yolo")
    predict("runs/mine", "yolo")
    assert media(".") == {"photos/old.jpg", "new.jpg", "clip.mp4"}
    assert media("runs/predict") == {"runs/predict/labelled/new.jpg", "runs/predict/labelled/clip_000000.jpg"}


def test_loops_of_links_are_not_followed(cli):
    wanted = [picture("d/a.jpg"), picture("d/sub/b.jpg")]
    for path in wanted:
        write(path.with_suffix(".txt"), "0 .5 .5 .2 .2")
    picture("elsewhere/c.jpg")
    for link, target in {"d/sub/back": "..", "d/up": "..", "d/itself": "itself", "d/x": "y", "d/y": "x"}.items():
        Path(link).symlink_to(target)
    for source in ("d", "d/**", "d/**/*.jpg", "?/**/**/?.jpg"):
        assert find_sources([source]) == wanted
    assert find_sources(["**/sub/*"]) == wanted[1:]
    assert "No problems" in cli("check", "d").out
    Path("d/e.jpg").symlink_to("e.jpg")
    write("d/e.txt", "")
    assert "e.jpg" in cli("check", "d").out


def test_a_link_to_another_folder_is_followed():
    picture("elsewhere/c.jpg")
    Path("d").mkdir()
    Path("d/link").symlink_to("../elsewhere")
    assert walk(Path("d")) == [Path("d/link/c.jpg")]


def test_a_drafts_folder_has_ordinary_permissions():
    """On Windows, Python gives a folder of mode 700 an owner-only access list, which its files keep when moved."""
    Path("ordinary").mkdir()
    with replacing(Path("a.txt")) as draft:
        draft.touch()
        assert draft.parent.stat().st_mode == Path("ordinary").stat().st_mode


@pytest.mark.parametrize(("seconds_held", "left"), [(10, "new"), (1000, "old")])
def test_a_checkpoint_waits_for_a_scanner_to_let_go(monkeypatch, seconds_held, left):
    waits, replace, path = [], Path.replace, write("run/a.txt", "old")

    def as_on_windows(draft, target):
        if sum(waits) < seconds_held:
            raise PermissionError(errno.EACCES, "Access is denied", str(draft))
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    monkeypatch.setattr(files.time, "sleep", waits.append)
    named = None
    try:
        with replacing(path, durable=True) as draft:
            draft.write_text("new")
    except PermissionError as error:
        named = error.filename
    assert (path.read_text(), named) == (left, None if left == "new" else str(path))
    assert list(path.parent.iterdir()) == [path]
