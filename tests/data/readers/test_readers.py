"""One data set saved in every layout and format. Each must read the same."""

import json
import shutil
import unicodedata
from pathlib import Path

import numpy as np
import pytest

from lookonce import check, load_dataset
from lookonce.errors import LookonceError
from tests.samples import box_csv, coco_json, cvat_xml, label_studio_task, label_text, picture, voc_xml, write

# "a-1.jpg" sorts before "a.jpg", and there is a label for no picture, so pairing by order goes wrong.
TRUTH = {
    "train": {"a": [("dog", 10, 5, 30, 25)], "a-1": [("cat", 50, 10, 100, 50), ("dog", 0, 0, 10, 10)], "b (1)": []},
    "val": {"猫": [("cat", 20, 20, 40, 30)]},
}
NAMES = "names: [cat, dog]\n"
DATA = "classes = 2\ntrain  = {0}train.txt\nvalid={0}val.txt\nnames = {0}obj.names\nbackup = backup/\n"


def save(images, labels, label_format="txt"):
    for split, scenes in TRUTH.items():
        for stem, rows in scenes.items():
            picture(Path(images.format(split), f"{stem}.jpg"))
            write(Path(labels.format(split), f"{stem}.{label_format}"), label_text(label_format, rows, ["cat", "dog"]))
    write(Path(labels.format("train"), "0-orphan.txt"), "1 .5 .5 .5 .5")


def save_coco(images, index, file_name="{}.jpg", categories=((3, "cat"), (70, "dog"))):
    ids = {category[1]: category[0] for category in categories}
    for split, scenes in TRUTH.items():
        for stem in scenes:
            picture(Path(images.format(split), f"{stem}.jpg"))
        rows = {file_name.format(stem, split): [(ids[n], *box) for n, *box in rows] for stem, rows in scenes.items()}
        write(index.format(split), coco_json(rows, categories))


def save_index(images, index, text, name="{}.jpg"):
    """`text` makes an index of the rows of pictures called `name`. Without {} in `index`, one file has both splits."""
    files = {}
    for split, scenes in TRUTH.items():
        for stem, rows in scenes.items():
            picture(Path(images.format(split), f"{stem}.jpg"))
            files.setdefault(index.format(split), {})[
                name(stem, split) if callable(name) else name.format(stem, split)
            ] = rows
    for path, scenes in files.items():
        write(path, text(scenes))


def label_studio_json(scenes):
    return json.dumps([label_studio_task(address, rows) for address, rows in scenes.items()])


def retinanet_csv(scenes):
    lines = [(name, *box, label) for name, rows in scenes.items() for label, *box in rows or [[""] * 5]]
    return "".join(",".join(map(str, line)) + "\n" for line in lines)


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
    "labelme": lambda: (save("d/{}", "d/{}", "json"), write("d/notes.json", "[1, 2]")),
    "labelme in a folder of its own": lambda: save("d/images/{}", "d/json/{}", "json"),
    "coco": lambda: (
        save_coco("d/{}2017", "d/annotations/instances_{}2017.json"),
        write("d/annotations/person_keypoints_val2017.json", coco_json({"猫.jpg": []}, [(1, "person")])),
        write("d/annotations/captions_val2017.json", '{"images": [], "annotations": [{"caption": "a cat"}]}'),
        picture("d/test2017/c.jpg"),
    ),
    "coco from Roboflow": lambda: save_coco(
        "d/{}", "d/{}/_annotations.coco.json", categories=[(0, "pets", "none"), (1, "cat", "pets"), (2, "dog", "pets")]
    ),
    "coco from Windows": lambda: (
        save_coco("d/images", "d/{}.json", "C:\\sets\\images\\{}.jpg"),
        write("d/val.json", "\ufeff" + Path("d/val.json").read_text()),
        write("d/package.json", "{,"),
    ),
    "lists without an index": lambda: (
        save("d/images", "d/labels"),
        lists("d/{}.txt", "./images/{0}.jpg"),
        write("d/classes.txt", "cat\ndog"),
    ),
    "labelme with lists": lambda: (save("d/all", "d/all", "json"), lists("d/{}.txt", "{0}")),
    "csv in a folder of its own": lambda: (
        save("d/images", "d/labels"),
        lists("d/splits/{}.csv", "{0}.jpg,{0}.txt"),
        write("d/classes.txt", "cat\ndog"),
    ),
    "csv of pictures and splits": lambda: (
        save("d/images", "d/labels"),
        write("d/index.csv", "file,split\na.jpg,train\na-1.jpg,train\nb (1).jpg,train\n猫.jpg,val"),
        write("d/classes.txt", "cat\ndog"),
    ),
    "coco for all split folders": lambda: save_index(
        "d/{}",
        "d/result.json",
        lambda scenes: coco_json(
            {name: [(len(n) + (n == "dog"), *box) for n, *box in rows] for name, rows in scenes.items()},
            [(3, "cat"), (4, "dog")],
        ),
        "{1}/{0}.jpg",
    ),
    "cvat xml of a project": lambda: save_index(
        "d/images/{}", "d/annotations.xml", cvat_xml, lambda stem, split: (split, f"{stem}.jpg")
    ),
    "cvat xml of two tasks": lambda: save_index("d/{}/images", "d/{}/annotations.xml", cvat_xml),
    "label studio with local files": lambda: save_index(
        "d/{}", "d/project-1-at-2024.json", label_studio_json, "/data/local-files/?d=pets/{1}/{0}.jpg"
    ),
    "label studio with uploads": lambda: save_index(
        "d/photos",
        "d/{}.json",
        label_studio_json,
        lambda stem, _: f"/data/upload/3/0a1b2c3d-{ {'b (1)': 'b_1', '猫': '%E7%8C%AB'}.get(stem, stem) }.jpg",
    ),
    "box csv from Roboflow": lambda: save_index("d/{}", "d/{}/_annotations.csv", box_csv),
    "box csv from TensorFlow": lambda: save_index("d/images", "d/data/{}_labels.csv", box_csv),
    "box csv without a header": lambda: save_index("d/images", "d/{}.csv", retinanet_csv, "/old/images/{}.jpg"),
    "cvat": lambda: (
        save("d/obj_{}_data", "d/obj_{}_data"),
        lists("d/{}.txt", "data/obj_{1}_data/{0}.jpg"),
        write("d/obj.names", "cat\ndog\n"),
        write("d/obj.data", DATA.format("data/")),
    ),
    "darknet's own tree": lambda: (
        save("d/data/obj", "d/data/obj"),
        lists("d/data/{}.txt", "/content/darknet/data/obj/{0}.jpg"),
        write("d/data/obj.names", "cat\ndog\n"),
        write("d/cfg/pets.data", "\ufeff# pets\r\n" + DATA.format("data/") + "eval=coco\r\n"),
    ),
}


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("given", ["folder", "zip", "zip with a folder"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_data(layout, given, tmp_path):
    LAYOUTS[layout]()
    for folder in [path for path in tmp_path.rglob("*") if path.is_dir()]:
        for litter in (".DS_Store", "._a.jpg", "._a.txt", "._a.xml", "._a.json", "Thumbs.db", "__MACOSX/a.jpg"):
            write(folder / litter, b"\0\5\26\7")
    if given == "zip":
        shutil.make_archive("export", "zip", "d")
    elif given == "zip with a folder":
        shutil.make_archive("export", "zip", ".", Path("d").rename("train_data"))
    before = contents(tmp_path)
    dataset = load_dataset("d" if given == "folder" else "export.zip")
    assert dataset.classes == ("cat", "dog")
    assert {name: {s.image.stem for s in split} for name, split in dataset.splits.items()} == {
        name: set(scenes) for name, scenes in TRUTH.items()
    }
    for name, split in dataset.splits.items():
        for sample in split:
            rows = TRUTH[name][sample.image.stem]
            assert [dataset.classes[index] for index in sample.objects.class_ids] == [row[0] for row in rows]
            assert sample.objects.boxes == pytest.approx(np.reshape([row[1:] for row in rows], (-1, 4)), abs=1e-4)
    assert contents(tmp_path) == before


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
        ("coco_val80", {"val": 80}, 815, 80),
        ("coco_val80/annotations/instances_val2017.json", {"val": 80}, 815, 80),
        ("formats/labelme/bbox_detection", {"train": 3}, 9, 3),
        ("formats/labelme/instance_segmentation", {"train": 3}, 12, 6),
        ("formats/labelme/primitives", {"train": 1}, 5, 4),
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


@pytest.mark.parametrize(
    "name",
    [
        "avif_among_jpegs",
        "box_csv",
        "coco_outline_only",
        "coco_pictures_shrunk",
        "confidence_column",
        "cvat_xml",
        "export.zip",
        "label_studio_json",
        "no_end_marker",
        "twelve_bit",
    ],
)
def test_forms_from_bug_reports_are_read(shared, name):
    dataset = check(shared / "data" / "reported" / name, decode=True)
    assert dataset.classes == ("part",)
    assert [sample.objects.boxes.tolist() for sample in dataset.splits["train"]] == [[[40, 30, 80, 90]]] * 3
    assert not any(problem.fatal for problem in dataset.problems)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
@pytest.mark.parametrize(
    ("layout", "index", "addition"),
    [
        ("csv", "train.csv", "café.jpg,café.txt"),
        ("csv in a folder of its own", "splits/val.csv", "café.jpg,café.txt"),
        ("csv of pictures and splits", "index.csv", "\ncafé.jpg,val"),
        ("images first", "index.csv", "café.jpg;café.txt;val"),
        ("images first", "classes.txt", "\ncafé"),
        ("yaml with a map", "set.yml", "# café"),
        ("yaml with lists", "val.txt", "café.jpg"),
        ("lists without an index", "val.txt", "café.jpg"),
        ("darknet's own tree", "cfg/pets.data", "# café"),
        ("voc", "VOC/ImageSets/Main/val.txt", "café"),
        ("box csv from TensorFlow", "data/val_labels.csv", "café.jpg,,,,,,,"),
        ("box csv without a header", "val.csv", "café.jpg,,,,,"),
        ("cvat xml of two tasks", "val/annotations.xml", "<!-- café -->"),
        ("label studio with uploads", "val.json", "é"),
        ("coco from Windows", "val.json", "é"),
    ],
)
def test_an_index_that_is_not_utf_8_is_never_passed_over(layout, index, addition, encoding):
    LAYOUTS[layout]()
    text = path.read_text("utf-8-sig") if (path := Path("d", index)).exists() else ""
    write(path, (text + addition).encode(encoding, "replace"))
    with pytest.raises(LookonceError, match=rf"{path.name}: is not UTF-8"):
        load_dataset("d")


def test_a_faulty_yaml_that_names_the_classes_is_not_passed_over():
    LAYOUTS["yaml with a map"]()
    write("d/set.yml", "train: x/images/train\nnames: [cat, dog")
    with pytest.raises(LookonceError, match=r"set\.yml:2: is not valid YAML"):
        load_dataset("d")


@pytest.mark.parametrize(
    ("layout", "index", "text"),
    [
        ("voc in split folders", "train_labels.csv", box_csv({"a.jpg": []})),
        ("labelme", "all.json", coco_json({"a.jpg": []}, [])),
        ("coco from Roboflow", "annotations.xml", cvat_xml({"a.jpg": []})),
        ("yaml from Roboflow", "index.csv", "a.jpg,a.txt"),
        ("images first", "old/data.yaml", NAMES),
        ("lists without an index", "notes/blurred.csv", "a.jpg"),
    ],
)
def test_an_index_that_is_not_used_is_named(layout, index, text):
    LAYOUTS[layout]()
    write(f"d/{index}", text)
    assert [p.file for p in load_dataset("d").problems if "is not used" in p.message] == [Path("d", index)]


CLASS_FOLDERS = {"test/train/a.jpg": "test", "train/test_tubes/b.jpg": "train", "train/train/c.jpg": "train"}
CLASS_FOLDERS |= {"valid/train/c.jpg": "val", "valid/test_tubes/d.jpg": "val"}


@pytest.mark.parametrize("suffix", ["txt", "xml", "json", "coco.json", "cvat.xml", "studio.json", "boxes.csv", "csv"])
def test_the_split_above_a_class_folder_decides(suffix):
    for width, name in enumerate(CLASS_FOLDERS, 10):
        path, kind = picture(f"d/{name}"), "txt" if suffix == "csv" else suffix
        write(path.with_suffix(f".{kind}"), label_text(kind, [("x", 0, 0, width, 9)], ["x"], picture=path.name))
    if suffix == "csv":
        write("d/index.csv", "".join(f"{name},{name[:-3]}txt\n" for name in CLASS_FOLDERS))
    splits = load_dataset("d").splits
    found = {(s.image, name, round(s.objects.boxes[0, 2])) for name, split in splits.items() for s in split}
    assert found == {(Path("d", name), split, width) for width, (name, split) in enumerate(CLASS_FOLDERS.items(), 10)}


def test_a_csv_column_of_classes_does_not_name_the_split():
    save("d/images", "d/labels")
    write("d/val.csv", "a.jpg,a.txt,train\na-1.jpg,a-1.txt,bus\nb (1).jpg,b (1).txt,car")
    assert list(load_dataset("d").splits) == ["val"]


def test_check_groups_problems_and_its_json_lists_them_all(cli):
    for number in range(6):
        picture(f"d/{number}.jpg", seed=number)
        write(f"d/{number}.txt", f"0 5{number} 25 20 10" if number < 2 else "0 .5 .5 .4 .4\n0 .95 .5 .2 .4")
    result = cli("check", "d")
    error, repair, hint = result.out.splitlines()[-3:]
    assert (result.code, hint) == (2, "--json lists every place.")
    assert error.startswith("error: 2 × coordinates should be fractions")
    assert repair.startswith("4 × box lies partly outside") and repair.endswith("4.txt:2, …")
    assert len(json.loads(cli("check", "d", "--json").out)["problems"]) == 6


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


def test_an_unknown_word_in_the_split_column_is_an_error():
    save("d/images", "d/labels")
    write("d/index.csv", "image,label,split\na.jpg,a.txt,fit\na-1.jpg,a-1.txt,dev")
    with pytest.raises(LookonceError, match="csv:3: dev is not train, val or test"):
        load_dataset("d")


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


def test_vocs_lists_for_a_class_called_train_are_not_splits():
    LAYOUTS["voc"]()
    write("d/VOC/ImageSets/Main/train_train.txt", "a -1\na-1  1\nb (1)  0\n")
    write("d/VOC/ImageSets/Main/train_val.txt", "猫 -1\n")
    dataset = load_dataset("d")
    assert ({name: len(split) for name, split in dataset.splits.items()}, dataset.problems) == (
        {"train": 3, "val": 1},
        [],
    )


@pytest.mark.parametrize(
    ("layout", "index", "splits"),
    [
        ("cvat", "d/obj.data", {"train": 3, "val": 1}),
        ("darknet's own tree", "d/cfg/pets.data", {"train": 3, "val": 1}),
        ("yaml with a map", "d/set.yml", {"train": 3, "val": 1}),
        ("coco", "d/annotations/instances_val2017.json", {"val": 1}),
        ("coco from Roboflow", "d/val/_annotations.coco.json", {"val": 1}),
        ("cvat xml of a project", "d/annotations.xml", {"train": 3, "val": 1}),
        ("label studio with uploads", "d/train.json", {"train": 3}),
        ("box csv from TensorFlow", "d/data/train_labels.csv", {"train": 3}),
        ("csv in a folder of its own", "d/splits/val.csv", {"val": 1}),
    ],
)
def test_an_index_file_is_data_from_any_working_folder(layout, index, splits, monkeypatch):
    LAYOUTS[layout]()
    datasets = [load_dataset(index)]
    monkeypatch.chdir(Path(index).parent)
    for dataset in (*datasets, load_dataset(Path(index).name)):
        assert {name: len(split) for name, split in dataset.splits.items()} == splits
        assert dataset.classes == ("cat", "dog")


def test_darknet_trains_without_its_validation_list():
    LAYOUTS["cvat"]()
    Path("d/val.txt").unlink()
    dataset = load_dataset("d")
    assert (list(dataset.splits), [problem.place for problem in dataset.problems]) == (
        ["train"],
        [f"{Path('d/obj.data')}:3"],
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("classes = 2", "classes = 3", r"data:1: classes is 3, but .*obj.names has 2"),
        ("classes = 2", "classes = two", "data:1: classes should be a number"),
        ("train.txt", "gone.txt", "data:2: data/gone.txt was not found; tried"),
        ("backup =", "backup", "data:5: expected key = value"),
    ],
)
def test_faults_in_a_darknet_index_name_their_line(old, new, message):
    LAYOUTS["cvat"]()
    write("d/obj.data", DATA.format("data/").replace(old, new))
    with pytest.raises(LookonceError, match=message):
        load_dataset("d")


@pytest.mark.parametrize("index", ["train.json", "index.csv", "data.yaml", "ImageSets/Main/train.txt"])
def test_file_names_match_however_their_letters_are_composed(index):
    on_disk = unicodedata.normalize("NFD", "고양이")
    picture(f"d/images/{on_disk}.jpg")
    suffix = "xml" if index.endswith(".txt") else "txt"
    if index != "train.json":
        write(f"d/labels/{on_disk}.{suffix}", label_text(suffix, [("a", 10, 5, 30, 25)], ["a"]))
    write("d/list.txt", "images/고양이.jpg")
    texts = {
        "train.json": coco_json({"고양이.jpg": [(1, 10, 5, 30, 25)]}, [(1, "a")]),
        "index.csv": "고양이.jpg,고양이.txt",
        "data.yaml": "train: list.txt",
    }
    write(f"d/{index}", texts.get(index, "고양이"))
    assert load_dataset("d").splits["train"][0].objects.boxes.tolist() == [[10, 5, 30, 25]]
