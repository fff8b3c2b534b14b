"""One data set saved in every layout and format. Each must read the same."""

from pathlib import Path

import numpy as np
import pytest

from lookonce import load_dataset
from lookonce.errors import LookonceError
from tests.samples import picture, voc_xml, write

# "a-1.jpg" sorts before "a.jpg", and there is a label for no picture, so pairing by order goes wrong.
TRUTH = {
    "train": {"a": [("dog", 10, 5, 30, 25)], "a-1": [("cat", 50, 10, 100, 50), ("dog", 0, 0, 10, 10)], "b (1)": []},
    "val": {"猫": [("cat", 20, 20, 40, 30)]},
}
NAMES = "names: [cat, dog]\n"


def save(images, labels, label_format="txt"):
    for split, scenes in TRUTH.items():
        for stem, rows in scenes.items():
            picture(Path(images.format(split), f"{stem}.jpg"))
            text = "".join(
                f"{['cat', 'dog'].index(name)} {(x1 + x2) / 200} {(y1 + y2) / 100} {(x2 - x1) / 100} {(y2 - y1) / 50}\n"
                for name, x1, y1, x2, y2 in rows
            )
            xml = voc_xml(*[(name, x1 + 1, y1 + 1, x2, y2) for name, x1, y1, x2, y2 in rows])
            write(Path(labels.format(split), f"{stem}.{label_format}"), text if label_format == "txt" else xml)
    write(Path(labels.format("train"), "0-orphan.txt"), "1 .5 .5 .5 .5")


def lists(folder, line):
    for split, scenes in TRUTH.items():
        write(folder.format(split), "".join(line.format(stem, split) + "\r\n" for stem in scenes))


LAYOUTS = {
    "images first": lambda: (save("d/images/{}", "d/labels/{}"), write("d/classes.txt", "cat\ndog")),
    "splits first": lambda: (save("d/{}/images", "d/{}/labels"), write("d/obj.names", "cat\ndog")),
    "side by side": lambda: (save("d/{}", "d/{}"), write("d/train/classes.txt", "cat\ndog")),
    "years": lambda: (save("d/images/{}2017", "d/labels/{}2017"), write("d/labels/classes.txt", "cat\ndog")),
    "other words, and unrelated files": lambda: (
        save("d/{}_imgs", "d/{}_imgs"),
        write("d/classes.txt", "cat\ndog"),
        write("d/notes.csv", b"caf\xe9"),
        write("d/config.yaml", "a: ["),
        write("d/train_imgs/a.xml", voc_xml()),
    ),
    "yaml from a folder called training": lambda: (
        save("d/images/{}", "d/labels/{}"),
        write("d/data.yaml", f"train: /training_data/images/train\nval: /training_data/images/val\n{NAMES}"),
    ),
    "yaml with a map": lambda: (
        save("d/x/images/{}", "d/x/labels/{}"),
        write("d/set.yml", "path: x\ntrain: [images/train]\nval: images/val\ntest:\nnames:\n  1: dog\n  0: cat\n"),
    ),
    "yaml from Roboflow": lambda: (
        save("d/{}/images", "d/{}/labels"),
        write("d/data.yaml", f"train: ../train/images\nval: ../val/images\ntest: ../test/images\nnc: 2\n{NAMES}"),
    ),
    "yaml from Windows": lambda: (
        save("d/images/{}", "d/labels/{}"),
        write("d/data.yaml", f"\ufeffpath: C:\\sets\\pets\r\ntrain: images\\train\r\nval: images\\val\r\n{NAMES}"),
    ),
    "yaml with lists": lambda: (
        save("d/images/{}", "d/labels/{}"),
        lists("d/{}.txt", "/home/elsewhere/images/{1}/{0}.jpg"),
        write("d/data.yaml", f"train: train.txt\nval: val.txt\n{NAMES}download: touch ran\n"),
    ),
    "yaml one folder down": lambda: (save("d/x/{}", "d/x/{}"), write("d/x/data.yaml", NAMES)),
    "csv": lambda: (
        save("d/images", "d/labels"),
        lists("d/{}.csv", "{0}.jpg,{0}.txt"),
        write("d/classes.txt", "cat\ndog"),
    ),
    "csv from a spreadsheet": lambda: (
        save("d/images", "d/labels"),
        lists("d/{}.csv", '"images\\{0}.jpg";"labels\\{0}.txt";'),
        write("d/train.csv", "\ufeffMy photos;;\r\n;;\r\nimage;label;\r\n" + Path("d/train.csv").read_text()),
        write("d/classes.txt", "cat\ndog"),
    ),
    "voc": lambda: (
        save("d/VOC/JPEGImages", "d/VOC/Annotations", "xml"),
        lists("d/VOC/ImageSets/Main/{}.txt", "{0}"),
        picture("d/VOC/SegmentationClass/a.png"),
        write("d/VOC/ImageSets/Main/cat_train.txt", "a -1"),
    ),
    "voc in split folders": lambda: save("d/{}", "d/{}", "xml"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_data(layout, tmp_path):
    LAYOUTS[layout]()
    before = sorted(tmp_path.rglob("*"))
    dataset = load_dataset("d")
    assert dataset.classes == ("cat", "dog")
    assert {name: {s.image.stem for s in split} for name, split in dataset.splits.items()} == {
        name: set(scenes) for name, scenes in TRUTH.items()
    }
    for name, split in dataset.splits.items():
        for sample in split:
            rows = TRUTH[name][sample.image.stem]
            assert [dataset.classes[index] for index in sample.objects.class_ids] == [row[0] for row in rows]
            assert sample.objects.boxes == pytest.approx(np.reshape([row[1:] for row in rows], (-1, 4)), abs=1e-4)
    assert sorted(tmp_path.rglob("*")) == before


def test_a_missing_split_lists_the_paths_tried_and_is_not_replaced_by_another():
    save("d/images", "d/labels")
    write("d/data.yaml", f"train: images\nval: /old/valid/images\n{NAMES}")
    with pytest.raises(LookonceError, match=r"tried /old/valid/images, .*d/valid/images"):
        load_dataset("d")


def test_yaml_names_stay_text():
    save("d/{}", "d/{}")
    write("d/data.yaml", "names: [no, 007]")
    assert load_dataset("d").classes == ("no", "007")


def test_our_own_results_are_not_data(cli):
    save("{}", "{}")
    assert cli("show", ".").code == 0
    assert len(load_dataset(".").splits["train"]) == 3


@pytest.mark.parametrize(
    ("name", "images", "boxes", "classes"),
    [
        ("coco128", {"train": 128}, 929, 80),
        ("aquarium", {"train": 448, "val": 127, "test": 63}, 4817 - 2, 7),
        ("bccd", {"train": 205, "val": 87, "test": 72, "trainval": 292}, 4888 - 2, 3),
        ("formats/labelimg_voc", {"train": 8}, 11, 1),
        ("formats/csv_index", {"train": 3}, 5, 19),
        ("formats/csv_index/with_header.csv", {"train": 3}, 5, 19),
    ],
)
def test_real_data_sets_load_as_they_are(shared, name, images, boxes, classes):
    dataset = load_dataset(shared / "data" / name)
    assert {name: len(split) for name, split in dataset.splits.items()} == images
    assert sum(dataset.class_counts(split).sum() for split in images if split != "trainval") == boxes
    assert len(dataset.classes) == classes


def test_names_are_found_from_inside_the_set_and_from_one_of_its_parts(monkeypatch):
    LAYOUTS["images first"]()
    assert load_dataset("d/images/val").classes == ("cat", "dog")
    monkeypatch.chdir("d")
    assert load_dataset(".").classes == ("cat", "dog")
    LAYOUTS["yaml from Roboflow"]()
    assert load_dataset("d/val").classes == ("cat", "dog")


def test_two_missing_paths_are_not_both_taken_for_a_third():
    save("d/images", "d/labels")
    write("d/data.yaml", f"train: day/images\nval: night/images\n{NAMES}")
    write("d/index.csv", "a.jpg,day/labels/a.txt\na-1.jpg,night/labels/a.txt")
    for index in ("d/data.yaml", "d/index.csv"):
        with pytest.raises(LookonceError, match="one of them is missing"):
            load_dataset(index)


def test_a_csv_column_can_name_the_split():
    save("d/images", "d/labels")
    write("d/index.csv", "image,label,split\na.jpg,a.txt,train\na-1.jpg,a-1.txt,Valid")
    assert {name: split[0].image.stem for name, split in load_dataset("d").splits.items()} == {
        "train": "a",
        "val": "a-1",
    }


def test_voc_labels_find_their_own_picture_among_namesakes():
    for split, width in (("train", 10), ("val", 20)):
        picture(f"d/{split}_images/1.jpg")
        picture(f"d/{split}_labels/masks/1.png")
        write(f"d/{split}_labels/1.xml", voc_xml(("a", 1, 1, width, 9), filename="1.jpg"))
    found = {name: (s.image, s.objects.boxes[0, 2]) for name, (s,) in load_dataset("d").splits.items()}
    assert found == {"train": (Path("d/train_images/1.jpg"), 10), "val": (Path("d/val_images/1.jpg"), 20)}


def test_a_label_with_no_picture_is_reported():
    LAYOUTS["images first"]()
    assert [problem.file.name for problem in load_dataset("d").problems] == ["0-orphan.txt"]
