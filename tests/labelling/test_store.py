"""Whatever labels a folder has, they are shown and kept, and training reads what was confirmed."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml
from PIL import Image

from lookonce import load_dataset
from lookonce.data.drafts import unchanged_drafts
from lookonce.data.labelled import LabelledPictures
from lookonce.errors import LookonceError
from lookonce.images import read_header
from lookonce.inference.draft_labels import DraftLabels
from lookonce.labelling.photos import find_photos
from lookonce.labelling.store import Conflict, LabelStore, only_labeller_of
from tests.data.readers.test_readers import LAYOUTS, TRUTH, contents
from tests.doubles import disk_full_at, spot, write_video
from tests.samples import coco_json, detections, objects, picture, voc_xml, write

BOX = (10, 5, 30, 25)


class Folder:
    def __init__(self, path="d"):
        root, photos = find_photos(Path(path))
        self.store, self.photos = LabelStore(root, photos), {photo.path.name: photo for photo in photos}

    def shown(self, name):
        found = self.store.read(self.photos[name]).objects
        return None if found is None else rows_of(found, self.store.classes.names)

    def confirm(self, name, *rows, size=None):
        photo, boxes = self.photos[name], [(*box, self.store.classes.add(label)) for label, *box in rows]
        self.store.write(photo, size or read_header(photo.path)[0], objects(*boxes), self.store.read(photo).version)


def rows_of(found, classes):
    return [(classes[i], *box) for i, box in zip(found.class_ids, found.boxes.round(2).tolist(), strict=True)]


def trained_on(data="d", **options):
    dataset = load_dataset(data, **options)
    return {
        split: {sample.image.name: rows_of(sample.objects, dataset.classes) for sample in samples}
        for split, samples in dataset.splits.items()
    }


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_is_shown_and_takes_corrections_and_new_photos(layout):
    LAYOUTS[layout]()
    beside = next(Path("d").rglob("a.jpg")).parent
    picture(beside / "new.jpg", seed=1), picture(beside / "unconfirmed.jpg", seed=2)
    before, folder = contents(Path("d")), Folder()
    expected = {split: {f"{stem}.jpg": rows for stem, rows in scenes.items()} for split, scenes in TRUTH.items()}
    for name, rows in (expected["train"] | expected["val"]).items():
        assert folder.shown(name) == rows
    assert folder.shown("new.jpg") is None
    assert contents(Path("d")) == before

    expected["train"]["new.jpg"] = [("bird", *BOX), ("dog", 1, 2, 3, 4)]
    expected["val"]["猫.jpg"] = [("dog", *BOX)]
    folder.confirm("new.jpg", *expected["train"]["new.jpg"])
    folder.confirm("猫.jpg", *expected["val"]["猫.jpg"])
    assert trained_on() == expected
    assert Folder().shown("new.jpg") == expected["train"]["new.jpg"]
    after = contents(Path("d"))
    for path in (path for path in before if after[path] != before[path]):
        is_backed_up = before[path] in (data for copy, data in after.items() if ".lookonce-originals" in copy.parts)
        assert is_backed_up or path.name in ("classes.txt", "obj.names", "data.yaml", "set.yml")
        assert path.suffix in (".txt", ".names", ".yaml", ".yml")


@pytest.mark.parametrize("given", ["top", "top/d", "top/d/day", "all.zip"])
def test_an_unconfirmed_photo_is_never_background_however_few_there_are(given):
    for index in range(12):
        picture(f"top/d/day/{index}.jpg", seed=index)
    folder = Folder("top/d")
    for index in range(10):
        folder.confirm(f"{index}.jpg", ("0", *BOX))
    folder.confirm("10.jpg")
    shutil.make_archive("all", "zip", "top")
    assert trained_on(given)["train"] == {f"{index}.jpg": [("0", *BOX)] for index in range(10)} | {"10.jpg": []}
    assert trained_on(given, include_unlabelled=True)["train"]["11.jpg"] == []


def test_a_folder_with_no_labels_points_to_the_page(cli):
    picture("my photos/a.jpg")
    result = cli("check", "my photos")
    assert result.code == 2 and "run: lookonce label 'my photos'" in result.err


def test_new_labels_are_plain_yolo_text_inside_the_folder():
    picture("images/a.jpg")
    Folder("images").confirm("a.jpg", ("cat", *BOX))
    assert Path("images/labels/a.txt").read_text() == "0 0.200000 0.300000 0.200000 0.400000\n"
    assert Path("images/classes.txt").read_text() == "cat\n"
    assert [path.name for path in Path().iterdir()] == ["images"]


def test_photos_with_one_stem_have_labels_of_their_own():
    names = ["a.jpg", "a.png", "A.bmp", "classes.jpg", "a.webp"]
    for name in names:
        picture(f"d/{name}")
    expected = {name: [("cat", index, 5, 30, 25)] for index, name in enumerate(names[:4])}
    for name, rows in expected.items():
        Folder().confirm(name, *rows)
    assert trained_on() == {"train": expected}


def test_a_label_that_two_photos_share_is_shown_on_both_and_corrected_on_one():
    picture("d/a.jpg"), picture("d/a.png"), write("d/a.txt", "0 .2 .3 .2 .4")
    folder = Folder()
    assert folder.shown("a.jpg") == folder.shown("a.png") == [("0", *BOX)]
    folder.confirm("a.png")
    assert trained_on() == {"train": {"a.jpg": [("0", *BOX)], "a.png": []}}


def test_polygons_and_difficult_objects_survive_a_correction():
    polygon = write("d/a.txt", "0 .1 .1 .3 .1 .2 .5\n")
    picture("d/a.jpg")
    Folder().confirm("a.jpg", ("0", 1, 2, 3, 4))
    assert polygon.read_text() == "0 .1 .1 .3 .1 .2 .5\n" and trained_on()["train"] == {"a.jpg": [("0", 1, 2, 3, 4)]}

    picture("voc/a.jpg"), write("voc/a.xml", voc_xml(("cat", 11, 6, 30, 25, "difficult"), ("dog", 2, 2, 9, 9)))
    Folder("voc").confirm("a.jpg", ("dog", 1, 2, 3, 4))
    (sample,) = load_dataset("voc").splits["train"]
    assert sample.objects.boxes.round().tolist() == [[1, 2, 3, 4], list(BOX)]
    assert sample.objects.ignored.tolist() == [False, True]


def test_separate_labels_follow_their_names_when_the_other_format_changes():
    picture("d/a.jpg"), picture("d/b.jpg", seed=1)
    write("d/set.json", coco_json({"a.jpg": [(5, *BOX)]}, [(5, "dog")]))
    folder = Folder()
    folder.confirm("b.jpg", ("dog", *BOX), ("brid", 1, 2, 3, 4))
    folder.store.rename_class(1, "bird")
    with pytest.raises(LookonceError, match="another format"):
        folder.store.rename_class(0, "wolf")
    write("d/set.json", coco_json({"a.jpg": [(5, *BOX)]}, [(1, "ant"), (5, "dog")]))
    assert (
        Folder().shown("b.jpg") == trained_on("d/set.json")["train"]["b.jpg"] == [("dog", *BOX), ("bird", 1, 2, 3, 4)]
    )
    assert load_dataset("d").category_ids == (1, 5, 6)
    assert Path("d/b.jpg") in LabelledPictures()
    picture("d/inner/c.jpg")
    with pytest.raises(LookonceError, match="run: lookonce label"):
        Folder("d/inner")


@pytest.mark.parametrize("names", ["names: [cat]", "names:\n  - cat", "names:\n- cat", "names:\n  0: cat", "x: y"])
def test_a_data_yaml_keeps_all_but_its_names(names):
    picture("d/images/a.jpg")
    write("d/data.yaml", f"# 猫\nnc: 1  # count\n{names}\n# where\ntrain: images\n")
    folder = Folder()
    folder.confirm("a.jpg", ('no: "x" #1', *BOX))
    folder.store.rename_class(0, "007")
    text = Path("d/data.yaml").read_text("utf-8")
    assert yaml.safe_load(text).items() >= {"nc": 2, "names": ["007", 'no: "x" #1'], "train": "images"}.items()
    assert all(comment in text for comment in ("# 猫", "# count", "# where"))


def test_changes_by_others_are_never_overwritten_unseen():
    picture("d/a.jpg")
    folder = Folder()
    photo = folder.photos["a.jpg"]
    folder.confirm("a.jpg", ("cat", *BOX))
    seen = folder.store.read(photo).version
    write("d/labels/a.txt", "0 .5 .5 1 1")
    with pytest.raises(Conflict):
        folder.store.write(photo, (100, 50), objects(), seen)
    assert folder.shown("a.jpg") == [("cat", 0, 0, 100, 50)]
    write("d/classes.txt", "dog\ncat\n")
    for change in (lambda: folder.store.classes.add("bird"), lambda: folder.confirm("a.jpg")):
        with pytest.raises(LookonceError, match="changed by another program"):
            change()
    with only_labeller_of(folder.store.root), pytest.raises(LookonceError, match="open in another"):
        only_labeller_of(folder.store.root).__enter__()


def test_a_full_disk_leaves_the_old_label():
    picture("d/a.jpg")
    folder = Folder()
    folder.confirm("a.jpg", ("cat", *BOX))
    with disk_full_at(50), pytest.raises(OSError):
        folder.confirm("a.jpg", *[("cat", index, 5, 30, 25) for index in range(5)])
    assert trained_on() == {"train": {"a.jpg": [("cat", *BOX)]}}


def test_a_text_file_that_is_no_label_stops_the_start():
    picture("d/a.jpg"), write("d/a.txt", "a caption")
    with pytest.raises(LookonceError, match=r"a\.txt:1: expected numbers"):
        Folder()


@pytest.mark.parametrize(("given", "data"), [("d", "d"), ("d/test.mp4", "d/frames")])
def test_a_confirmed_frame_becomes_a_picture(given, data):
    write_video(write("d/test.mp4", ""), frames=20, rate=8)
    folder = Folder(given)
    assert list(folder.photos) == [f"test_mp4-{number:06}.jpg" for number in (0, 8, 16)]
    folder.confirm("test_mp4-000008.jpg", ("spot", 32, 16, 48, 32), size=(128, 64))
    assert trained_on(data) == {"train": {"test_mp4-000008.jpg": [("spot", 32, 16, 48, 32)]}}
    assert np.abs(np.asarray(Image.open("d/frames/test_mp4-000008.jpg"), int) - spot(8)).mean() < 2
    again = Folder(given)
    assert (len(again.photos), len(again.store.confirmed)) == (3, 1)
    again.confirm("test_mp4-000016.jpg", size=(128, 64))
    assert len(list(Path("d/frames/labels").iterdir())) == 2


def test_predicted_labels_wait_to_be_confirmed():
    writer = DraftLabels(Path())
    for name in "ab":
        writer.write(replace(detections(), image=spot(0), width=128, height=64), name)
    folder = Folder("labelled")
    assert not folder.store.confirmed and folder.shown("a.jpg") == []
    folder.confirm("a.jpg")
    folder.store.rename_class(0, "ant")
    assert [path.name for path in Folder("labelled").store.confirmed] == ["a.jpg"]
    assert [path.name for path in unchanged_drafts(sorted(Path("labelled").iterdir()))] == ["b.txt", "data.yaml"]
    assert "ant" in Path("labelled/data.yaml").read_text()


def test_a_draft_is_confirmed_whatever_line_ends_its_record_has():
    DraftLabels(Path()).write(replace(detections(), image=spot(0), width=128, height=64), "a")
    record = Path("labelled/.lookonce-predicted")
    record.write_bytes(record.read_bytes().replace(b"\n", b"\r\n"))
    Folder("labelled").confirm("a.jpg")
    assert len(Folder("labelled").store.confirmed) == 1


def test_separate_labels_need_their_names_unless_they_have_no_boxes():
    picture("d/a.jpg"), write("d/a.xml", voc_xml(("cat", *BOX)))
    Folder().confirm("a.jpg")
    assert trained_on() == {"train": {"a.jpg": []}}
    Folder().confirm("a.jpg", ("cat", *BOX))
    write("d/lookonce-labels/classes.txt", "")
    for read in Folder, trained_on:
        with pytest.raises(LookonceError, match=r"classes\.txt: is empty"):
            read()
