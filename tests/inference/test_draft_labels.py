import shutil
from dataclasses import replace
from pathlib import Path

import pytest
import yaml

import lookonce
from tests.samples import detections, label_text, picture, write


def draft(*pictures, out="out", rows=((100, 100, 300, 300, 0, 0.9),), classes=("a", "b", "c")):
    found = detections(*rows, classes=classes)
    results = [replace(found, source=str(path), image=path) for path in pictures]
    return lookonce.save(results, out, "yolo") / "labelled"


@pytest.mark.parametrize(
    ("folder", "label", "form"),
    [
        ("d", "d/a.txt", "txt"),
        ("d/images/train", "d/labels/train/a.txt", "txt"),
        ("d/JPEGImages", "d/Annotations/a.xml", "xml"),
        ("d", "d/a.json", "json"),
        ("d/day1", "d/boxes.json", "coco.json"),
        ("d/images/train", "d/annotations/train.json", "coco.json"),
        ("d", "d/boxes.csv", "boxes.csv"),
    ],
)
def test_pictures_with_labels_are_left_out(folder, label, form, caplog):
    pictures = [picture(f"{folder}/{name}.jpg", seed=seed) for seed, name in enumerate("ab")]
    write(label, label_text(form, [("cat", 10, 10, 40, 40)], ["cat"]))
    assert {path.name for path in draft(*pictures).glob("?.*")} == {"b.jpg", "b.txt"}
    assert "have labels already: 1." in caplog.text


def test_an_empty_label_counts_and_a_second_run_drafts_only_new_pictures():
    pictures = [picture(f"d/{seed}.jpg", seed=seed) for seed in range(3)]
    write("d/0.txt", "")
    assert [path.name for path in draft(*pictures[:2], out="d/first").glob("*.jpg")] == ["1.jpg"]
    assert [path.name for path in draft(*pictures, out="d/second").glob("*.jpg")] == ["2.jpg"]
    assert not draft(*pictures, out="d/third").exists()


def test_an_object_gets_one_box_and_an_object_on_another_keeps_its_own():
    rows = (100, 100, 300, 300, 0, 0.5), (102, 100, 300, 304, 1, 0.8), (100, 100, 300, 200, 2, 0.4)
    labels = (draft(picture("d/a.jpg"), rows=rows) / "a.txt").read_text()
    assert [line.split()[0] for line in labels.splitlines()] == ["1", "2"]


def test_the_file_of_names_that_was_edited_decides():
    classes = ("no", 'a: "b" #c', "犬")
    folder = draft(picture("d/a.jpg"), classes=classes)
    settings = yaml.safe_load((folder / "data.yaml").read_text("utf-8"))
    assert settings == {"train": ".", "val": ".", "nc": 3, "names": list(classes)}
    write(folder / "classes.txt", "w\nx\ny\nz\n")
    for data in (folder, folder / "data.yaml", "out"):
        dataset = lookonce.load_dataset(data)
        assert (dataset.classes, list(dataset.splits), dataset.problems) == (tuple("wxyz"), ["train"], [])
    write(folder / "data.yaml", "train: .\nnames: [p, q]")
    assert lookonce.load_dataset(folder).classes == ("p", "q")


def test_training_counts_the_drafts_that_nobody_changed(small_cfg, caplog):
    folder = shutil.move(draft(*(picture(f"d/{seed}.jpg", seed=seed) for seed in range(6))), Path("moved"))
    write(folder / "0.txt", "1 .5 .5 .2 .2")
    lookonce.train(folder, small_cfg, epochs=1, progress=False)
    assert "5 of the 6 label files are drafts" in caplog.text
