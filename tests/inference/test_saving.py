import csv
import io
import json
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

import lookonce
from lookonce.drawing import class_colour
from lookonce.errors import LookonceError
from lookonce.files import walk
from tests.doubles import bright_spot_detector, disk_full_at, spot, write_video
from tests.samples import anchor_spec


@pytest.fixture
def twins():
    """Two pictures with one name."""
    for number, folder in enumerate("ab"):
        Path("in", folder).mkdir(parents=True)
        Image.fromarray(spot(4 * number)).save(f"in/{folder}/000042.png")
    return "in"


def frames_of(path):
    capture = cv2.VideoCapture(str(path))
    return capture.get(cv2.CAP_PROP_FPS), list(iter(lambda: (capture.read()[1] is not None) or None, None))


def test_each_format_holds_the_boxes_and_twins_keep_apart(twins):
    spec = replace(anchor_spec(), classes=("../x", "=cell <b>"), category_ids=(7, 90))
    formats = ["pictures", "jsonl", "coco", "yolo"]
    folder = lookonce.save(bright_spot_detector(spec).stream(twins), "out", formats, spec=spec)
    expected = [[0, 16, 16, 32], [16, 16, 32, 32]]
    assert sorted(path.name for path in folder.glob("*.jpg")) == ["000042-2.jpg", "000042.jpg"]
    lines = map(json.loads, (folder / "detections.jsonl").read_text().splitlines())
    assert [line["detections"][0]["box"] for line in lines] == expected
    rows = json.loads((folder / "coco-results.json").read_text())
    assert [(r["image_id"], r["category_id"], r["bbox"]) for r in rows] == [
        (42, 90, [0, 16, 16, 16]),
        ("000042-2", 90, [16, 16, 16, 16]),
    ]

    dataset = lookonce.load_dataset(folder / "labelled")
    assert dataset.classes == spec.classes
    for sample in dataset.splits["train"]:
        assert sample.objects.boxes == pytest.approx(bright_spot_detector()(sample.image).boxes, abs=0.01)
    assert len(dataset.splits["train"]) == 2

    before = {path: path.read_bytes() for path in folder.rglob("*.*")}
    lookonce.save(bright_spot_detector(spec).stream("in/b"), "out", formats)
    assert all(path.read_bytes() == content for path, content in before.items())


def test_users_text_stays_text_in_a_spreadsheet():
    name = '=HYPERLINK("x"),;\n猫'
    found = bright_spot_detector(replace(anchor_spec(), classes=("a", name)))(spot(0))
    folder = lookonce.save([replace(found, source="@\udcff.jpg")], "out", "csv")
    for path in folder / "detections.csv", folder / "counts.csv":
        assert path.read_bytes().startswith(b"\xef\xbb\xbf")
        (row,) = csv.DictReader(io.StringIO(path.read_text("utf-8-sig")))
        assert (row["source"], row["name"]) == ("'@\\udcff.jpg", f"'{name}")
    assert row["count"] == "1"


def test_a_named_picture_is_not_written_twice():
    with pytest.raises(LookonceError, match="several sources"):
        lookonce.save(bright_spot_detector()([spot(0), spot(8)]), "a.png")
    assert np.asarray(Image.open("a.png"))[24, 8].tolist() == [255, 0, 0]


def test_each_video_keeps_its_frames_and_rate(capfd):
    clips = [write_video(Path("a.mp4"), 12, 24.0), write_video(Path("a.avi"), 7, 10.0)]
    folder = lookonce.save(bright_spot_detector().stream(clips, keep_images=True))
    assert [(rate, len(frames)) for rate, frames in map(frames_of, (folder / "a.mp4", folder / "a-2.mp4"))] == [
        (24, 12),
        (10, 7),
    ]
    assert capfd.readouterr().err == ""
    bgr = cv2.VideoCapture(str(folder / "a.mp4")).read()[1]
    assert bgr[24, 8, ::-1].tolist() == pytest.approx([255, 0, 0], abs=40)


def test_dropped_frames_keep_their_time_and_ctrl_c_leaves_a_whole_video():
    def every_third():
        yield from list(bright_spot_detector().stream(write_video(Path("a.mp4")), keep_images=True))[::3]
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        lookonce.save(every_third(), "out")
    assert len(frames_of("out/a.mp4")[1]) == 10


def test_frames_cannot_be_drawn_without_their_images():
    with pytest.raises(LookonceError, match="keep_images=True"):
        lookonce.save(bright_spot_detector().stream([spot(0)]))


def test_a_notebook_shows_the_boxes_on_the_picture():
    shown = np.asarray(Image.open(io.BytesIO(bright_spot_detector()(spot(8))._repr_jpeg_())))
    assert shown[24, 40].tolist() == pytest.approx([255, 0, 0], abs=40)
    assert np.asarray(bright_spot_detector()(spot(8)).draw())[31, 40].tolist() == list(class_colour(1))


def test_a_video_that_a_full_disk_cut_short_is_an_error():
    results = list(bright_spot_detector().stream(write_video(Path("a.mp4"), 38), keep_images=True))
    size = (lookonce.save(results, "whole") / "a.mp4").stat().st_size
    with pytest.raises(LookonceError, match=r"a.mp4: .* (the disk may be full|ffmpeg said)"), disk_full_at(size // 2):
        lookonce.save(results, "out")
    assert walk(Path("out")) == []


@pytest.mark.parametrize("form", ["pictures", "yolo"])
@pytest.mark.parametrize("source", ["array", "file"])
def test_a_full_disk_leaves_no_half_picture(form, source):
    Image.fromarray(spot(8)).save("a.jpg")
    found = bright_spot_detector()(spot(8) if source == "array" else "a.jpg")
    with pytest.raises(OSError, match=r"out.*\.jpg'$"), disk_full_at(500):
        lookonce.save([found], "out", form)
    allowed = {"labelled", "classes.txt", "data.yaml", ".lookonce-predicted"}
    assert {path.name for path in Path("out").rglob("*")} <= allowed


@pytest.mark.parametrize(("form", "name"), [("coco", "coco-results.json"), ("jsonl", "detections.jsonl")])
def test_a_full_disk_leaves_valid_json(form, name):
    results = list(bright_spot_detector().stream([spot(number) for number in range(20)]))
    with pytest.raises(LookonceError, match=f"{name}: cannot be written"), disk_full_at(1000):
        lookonce.save(results, "out", form)
    text = Path("out", name).read_text()
    records = json.loads(text) if form == "coco" else list(map(json.loads, text.splitlines()))
    assert 5 < len(records) < 20
