from pathlib import Path

import numpy as np
import pytest

from lookonce import load_dataset
from lookonce.errors import LookonceError
from tests.samples import exif, picture, voc_xml, write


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
        ("2 .5 .5 .2 .2", "class 2 is not one of 0 to 1"),
        ("-1 .5 .5 .2 .2", "class -1"),
        ("0 nan .5 .2 .2", "NaN"),
        ("0 .5 .5 .2", "has 4 numbers"),
        ("0 .5 .5 .2 .2 .9", "has 6 numbers"),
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
@pytest.mark.parametrize(("suffix", "text"), [("txt", "0 .5 .5 .2 .2"), ("xml", voc_xml())])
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
def test_missing_labels(labelled, include, kept):
    for index in range(10):
        picture(f"d/{index}.jpg")
    for index in range(labelled):
        write(f"d/{index}.txt", "0 .5 .5 .2 .2")
    assert len(load_dataset("d", include_unlabelled=include).splits["train"]) == kept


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


@pytest.mark.parametrize("size", [(100, 50), (0, 0), (640, 480)])
def test_voc_pixels_parts_and_difficult(size):
    part = "<part><name>head</name><bndbox><xmin>1</xmin><ymin>1</ymin><xmax>2</xmax><ymax>2</ymax></bndbox></part>"
    rows = ("b", 1, 1, 100, 50), ("a", 10.5, 11, 20, 30, "difficult"), ("a", 7, 7, 7, 7)
    dataset = read(voc_xml(*rows, size=size, extra=part), "xml")
    assert (dataset.classes, boxes(dataset)) == (("a", "b"), [[0, 0, 100, 50], [9.5, 10, 20, 30]])
    assert dataset.splits["train"][0].objects.ignored.tolist() == [False, True]


@pytest.mark.parametrize(("size", "box"), [((100, 50), [30, 0, 50, 10]), ((50, 100), [0, 0, 10, 20])])
def test_voc_boxes_turn_only_when_drawn_on_the_unrotated_picture(size, box):
    assert boxes(read(voc_xml(("a", 1, 1, 10, 20), size=size), "xml", exif=exif(6))) == [box]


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
