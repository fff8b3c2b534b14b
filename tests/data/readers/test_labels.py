from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from lookonce import files, load_dataset
from lookonce.data.readers import label_text as label_files
from lookonce.errors import LookonceError
from tests.samples import exif, label_text, labelme_json, picture, voc_xml, write

FORMATS = ("txt", "xml", "json", "coco.json", "cvat.xml", "studio.json", "boxes.csv")
CAT = ("cat", 10, 5, 30, 25)


def read(text, suffix="txt", **picture_options):
    picture("d/a.jpg", **picture_options)
    write(f"d/a.{suffix}", text)
    return load_dataset("d")


def boxes(dataset):
    return np.round(dataset.splits["train"][0].objects.boxes.tolist(), 3).tolist()


@pytest.mark.parametrize(
    "text",
    [
        "1 0.5 0.5 0.2 0.4",
        "\ufeff\r\n1.0\t.5  5e-1 0.2 0.4 \r\n\r\n",
        "1 0,5 0,5 0,2 0,4",
        "1,0.5,0.5,0.2,0.4,",
        "1, 0.5, 0.5, 0.2, 0.4",
        "1;0,5;0,5;0,2;0,4",
        "1 0.5 0.5 0.2 0.4 0.91",
        "1 0,5 0,5 0,2 0,4 1",
        "1 0.4 0.3 0.6 0.5 0.5 0.7",
    ],
)
def test_spellings_of_one_row(text):
    dataset = read(text)
    assert (boxes(dataset), dataset.classes, dataset.problems) == ([[40, 15, 60, 35]], ("0", "1"), [])


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("0 50 25 20 10", "pixels"),
        ("2 .5 .5 .2 .2", "class 2, but only classes 0 to 1 have names; correct it or the list of names"),
        ("-1 .5 .5 .2 .2", "class -1"),
        ("0 nan .5 .2 .2", "NaN"),
        ("0 .5 .5 .2", "has 4 numbers"),
        ("0 .5 .5 .2 .2 17", "has 6 numbers"),
        ("cat .5 .5 .2 .2", "expected numbers"),
        ("0,0,5,0,5,0,2,0,2", "commas"),
        ("0,0,1,0,1,0,1,0,1", "commas"),
    ],
)
def test_bad_rows_name_their_line(row, cause):
    write("d/classes.txt", "cat\ndog")
    with pytest.raises(LookonceError, match=rf"a\.txt:2: .*{cause}"):
        read(f"0 .5 .5 .2 .2\n{row}")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le"])
@pytest.mark.parametrize(("suffix", "text"), [(suffix, label_text(suffix, [CAT], ["cat"])) for suffix in FORMATS])
def test_other_encodings_are_named(encoding, suffix, text):
    with pytest.raises(LookonceError, match=rf"a\.{suffix}: is not UTF-8"):
        read(text.encode(encoding), suffix)


def test_repairs_keep_the_picture_and_are_reported_once(caplog):
    dataset = read("0 .95 .5 .2 .2\n0 .5 .5 .2 .2\n0 .5 .5 .2 .2\n0 .5 .5 0 .2\n0 1.5 .5 .2 .2")
    assert boxes(dataset) == [[85, 20, 100, 30], [40, 20, 60, 30]]
    assert sorted(problem.line for problem in dataset.problems) == [1, 3, 4, 5]
    assert len(caplog.records) == 3
    assert "2 × box has no area" in caplog.text


@pytest.mark.parametrize(("labelled", "include", "kept"), [(8, False, 10), (7, False, 7), (7, True, 10)])
@pytest.mark.parametrize("suffix", FORMATS[:3])
def test_missing_labels(suffix, labelled, include, kept):
    for index in range(10):
        picture(f"d/{index}.jpg")
    for index in range(labelled):
        write(f"d/{index}.{suffix}", label_text(suffix, [CAT], ["cat"]))
    dataset = load_dataset("d", include_unlabelled=include)
    assert [len(sample.objects) for sample in dataset.splits["train"]] == [1] * labelled + [0] * (kept - labelled)
    assert [problem.file.name for problem in dataset.problems] == [f"{index}.jpg" for index in range(labelled, 10)]


def test_no_labels_at_all_says_where_it_looked():
    picture("d/images/a.jpg")
    with pytest.raises(LookonceError, match=r"looked for d.labels.a\.txt"):
        load_dataset("d")


def test_an_unreadable_picture_is_named_and_the_rest_go_on():
    write("d/b.jpg", "")
    write("d/b.txt", "")
    dataset = read("")
    assert [sample.image.name for sample in dataset.splits["train"]] == ["a.jpg"]
    assert [problem.file for problem in dataset.problems] == [Path("d/b.jpg")]


@pytest.mark.parametrize("size", [(100, 50), (0, 0), (0.5, 0.25), (640, 480)])
def test_voc_pixels_parts_and_difficult(size):
    part = "<part><name>head</name><bndbox><xmin>1</xmin><ymin>1</ymin><xmax>2</xmax><ymax>2</ymax></bndbox></part>"
    rows = ("b", 1, 1, 100, 50), ("a", 10.5, 11, 20, 30, "difficult"), ("a", 7, 7, 7, 7)
    dataset = read(voc_xml(*rows, size=size, extra=part), "xml")
    assert (dataset.classes, boxes(dataset)) == (("a", "b"), [[0, 0, 100, 50], [9.5, 10, 20, 30]])
    assert dataset.splits["train"][0].objects.ignored.tolist() == [False, True]


def test_a_voc_file_named_differently_finds_its_picture():
    picture("d/photo.jpg")
    write("d/0001.xml", voc_xml(("a", 1, 1, 10, 20), filename="C:\\photos\\photo.jpg"))
    assert boxes(load_dataset("d")) == [[0, 0, 10, 20]]


@pytest.mark.parametrize("text", ["<annotation><object>", voc_xml(("a", "left", 1, 10, 20))])
def test_broken_voc_is_an_error(text):
    with pytest.raises(LookonceError, match=r"a\.xml"):
        read(text, "xml")


def test_keypoints_are_not_a_polygon():
    write("d/data.yaml", "names: [a]\nkpt_shape: [2, 2]")
    assert boxes(read("0 .5 .5 .2 .2 .45 .45 .55 .55")) == [[40, 20, 60, 30]]


def test_a_blank_line_between_names_is_ambiguous():
    write("d/classes.txt", "cat\n\ndog\nbird")
    with pytest.raises(LookonceError, match=r"classes\.txt:2: is blank"):
        read("2 .5 .5 .2 .2")


@pytest.mark.parametrize("suffix", FORMATS)
def test_every_format_is_repaired_alike_and_names_the_line(suffix):
    rows = [CAT, ("cat", 80, 10, 120, 30), CAT, ("cat", 110, 5, 130, 25)]
    text = label_text(suffix, rows, ["cat"]).replace("<object>", "\n<object>")
    dataset = read("\ufeff" + text.replace("\n", "\r\n"), suffix)
    assert boxes(dataset) == [[10, 5, 30, 25], [80, 10, 100, 30]]
    assert [problem.message.split("; ")[1] for problem in dataset.problems] == [
        "clipped",
        "the repeat is dropped",
        "dropped",
    ]
    if suffix == "studio.json":  # one line holds a whole export
        assert {problem.item for problem in dataset.problems} == {"task 7"}
        return
    marks = {"txt": "0 ", "xml": "<object>", "json": '"points"', "coco.json": '"category_id"', "cvat.xml": "<box"}
    lines = [number for number, line in enumerate(text.split("\n"), 1) if marks.get(suffix, "a.jpg") in line]
    assert [problem.line for problem in dataset.problems] == lines[1:]


@pytest.mark.parametrize("suffix", FORMATS)
def test_nan_is_an_error_with_its_line_in_every_format(suffix):
    with pytest.raises(LookonceError, match=rf"a\.{suffix}:\d+.*(NaN|four numbers)"):
        read(label_text(suffix, [("cat", 10, float("nan"), 30, 25)], ["cat"]), suffix)


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_label_with_no_objects_is_background_in_every_format(suffix):
    dataset = read(label_text(suffix, [], ["cat"]), suffix)
    assert (boxes(dataset), dataset.problems) == ([], [])


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_thousand_objects_are_all_kept(suffix):
    rows = [("cat", x, y, x + 2, y + 2) for x in range(0, 100, 2) for y in range(0, 40, 2)]
    assert boxes(read(label_text(suffix, rows, ["cat"]), suffix)) == [list(row[1:]) for row in rows]


@pytest.mark.parametrize("suffix", FORMATS[1:])
@pytest.mark.parametrize(("size", "box"), [((100, 50), [30, 0, 50, 10]), ((50, 100), [0, 0, 10, 20])])
def test_boxes_turn_only_when_drawn_on_the_unrotated_picture(suffix, size, box):
    assert boxes(read(label_text(suffix, [("a", 0, 0, 10, 20)], ["a"], size), suffix, exif=exif(6))) == [box]


@pytest.mark.parametrize("suffix", FORMATS[1:])
@pytest.mark.parametrize("size", [(400, 200), (333, 167), (50, 25)])
def test_boxes_follow_a_picture_that_was_resized_after_labelling(suffix, size):
    drawn = np.multiply(CAT[1:], size * 2) / (100, 50, 100, 50)
    dataset = read(label_text(suffix, [("cat", *drawn.tolist())], ["cat"], size), suffix)
    assert boxes(dataset) == [list(CAT[1:])]
    said = [] if suffix == "studio.json" else ["the boxes are scaled"]  # percentages hold at any size
    assert [problem.message.split("; ")[1] for problem in dataset.problems] == said


@pytest.mark.parametrize("suffix", FORMATS[1:])
def test_a_picture_can_be_both_shrunk_and_rotated(suffix):
    text = label_text(suffix, [("a", 0, 0, 20, 40)], ["a"], (200, 100))
    assert boxes(read(text, suffix, exif=exif(6))) == [[30, 0, 50, 10]]


def test_a_small_stated_size_that_the_boxes_do_not_fit_is_only_wrong():
    assert boxes(read(label_text("xml", [CAT], [], (20, 10)), "xml")) == [list(CAT[1:])]


@pytest.mark.parametrize("suffix", ["json", "coco.json", "cvat.xml"])
def test_fractions_where_pixels_belong_are_an_error(suffix):
    with pytest.raises(LookonceError, match="fractions where pixels belong"):
        read(label_text(suffix, [("cat", 0.1, 0.2, 0.6, 0.9)], ["cat"]), suffix)


@pytest.mark.parametrize("suffix", FORMATS[1:])
def test_names_that_look_the_same_are_one_name(suffix):
    name = " cafe\u0301\xa0 猫 "
    assert read(label_text(suffix, [(name, 10, 5, 30, 25)], [name]), suffix).classes == ("caf\xe9 猫",)


@pytest.mark.parametrize("suffix", ["xml", "json", "cvat.xml", "studio.json", "boxes.csv"])
def test_latin_1_is_named_as_the_cause(suffix):
    with pytest.raises(LookonceError, match=rf"a\.{suffix}: is not UTF-8"):
        read(label_text(suffix, [("caf\xe9", 10, 5, 30, 25)], []).encode("latin-1"), suffix)


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_file_past_the_size_limit_is_refused(suffix, monkeypatch):
    monkeypatch.setattr(files, "MAX_TEXT_BYTES", 10)
    monkeypatch.setattr(label_files, "MAX_JSON_BYTES", 10)
    with pytest.raises(LookonceError, match=rf"a\.{suffix}: is larger than the limit"):
        read(label_text(suffix, [CAT], ["cat"]), suffix)


@pytest.mark.parametrize(("name", "start"), [("a.coco.json", '{"info": '), ("data.yaml", "names: ")])
def test_deep_nesting_is_refused(name, start):
    picture("d/a.jpg")
    write(f"d/{name}", start + "[" * 2_000_000)
    with pytest.raises(LookonceError, match="nested too deeply"):
        load_dataset("d")


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data(), st.tuples(st.integers(16, 300), st.integers(16, 300)))
def test_any_box_survives_every_format(tmp_path_factory, data, size):
    corner = [data.draw(st.floats(0, side - 3)) for side in size]
    box = corner + [data.draw(st.floats(start + 3, side)) for start, side in zip(corner, size, strict=True)]
    for suffix in FORMATS:
        folder = picture(tmp_path_factory.mktemp("box") / "a.jpg", size).parent
        write(folder / f"a.{suffix}", label_text(suffix, [("cat", *box)], ["cat"], size))
        dataset = load_dataset(folder)
        assert (dataset.splits["train"][0].objects.boxes.tolist(), dataset.problems) == (
            [pytest.approx(box, abs=1e-4)],
            [],
        )


def test_polygon_rows_mix_with_box_rows():
    assert boxes(read("0 .1 .2 .3 .1 .2 .6 .15 .5\n0 .5 .5 .2 .4")) == [[10, 5, 30, 30], [40, 15, 60, 35]]


def test_labelme_shapes_become_boxes():
    dataset = read(
        labelme_json(
            ("a", "rectangle", [[30, 5], [10, 25]]),
            ("a", "circle", [[50, 20], [53, 24]]),
            ("b", None, [[5, 9], [1, 20], [8, 30]]),
            ("b", "mask", [[60, 10], [69, 19]]),
            ("c", "point", [[5, 5]]),
            ("c", "linestrip", [[5, 5], [9, 9], [20, 6]]),
            ("__ignore__", "polygon", [[0, 0], [9, 9], [20, 6]]),
        ),
        "json",
    )
    assert boxes(dataset) == [[10, 5, 30, 25], [45, 15, 55, 25], [1, 9, 8, 30], [60, 10, 70, 20]]
    assert (dataset.classes, len(dataset.problems)) == (("a", "b"), 3)


def test_labelme_outlines_of_one_group_are_one_object():
    left, right = [[0, 0], [10, 0], [10, 10]], [[50, 5], [60, 5], [60, 20]]
    rows = [("a", "polygon", left, 0), ("a", "polygon", right, 0), ("b", "polygon", right, 0)]
    rows += [("a", "rectangle", left[::2], 0), ("a", "rectangle", right[::2], 0)]
    assert boxes(read(labelme_json(*rows), "json")) == [
        [0, 0, 60, 20],
        [50, 5, 60, 20],
        [0, 0, 10, 10],
        [50, 5, 60, 20],
    ]
