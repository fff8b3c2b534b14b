import csv
import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from PIL import Image

from lookonce.cli import predict_output
from lookonce.inference import loading
from lookonce.inference.video import Video
from tests.doubles import bright_spot_detector, spot, write_video
from tests.samples import anchor_spec


@pytest.fixture(autouse=True)
def a_bus_drives_right(monkeypatch):
    detector = bright_spot_detector(replace(anchor_spec(), classes=("car", "bus")))
    monkeypatch.setattr(loading, "load", lambda *_, **__: detector)
    write_video(Path("clip.mp4"), frames=24)
    Path("frames").mkdir()
    for number in range(12):
        Image.fromarray(spot(2 * number)).save(f"frames/{number}.png")


def table(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("stride", [1, 3])
def test_counting_gives_a_summary_a_video_and_spreadsheets(cli, stride):
    regions = "--line", "64,0,64,64", "--polygon", "30,0,60,0,60,64,30,64"
    options = "--classes", "car, bus", "--out", "out/counted.mp4", "--save", "csv", "--stride", stride
    result = cli("predict", "clip.mp4", *regions, *options)
    assert result.out.splitlines()[-5:] == [
        f"clip.mp4, {24 // stride} frames:",
        "  whole picture, total: 1 bus",
        "  line 1, left: 0",
        "  line 1, right: 1 bus",
        "  polygon 1, total: 1 bus",
    ]
    rows = table("out/counted.csv")
    assert [(row["frame"], row["track_id"], row["name"]) for row in rows] == [
        (str(frame), "1", "bus") for frame in range(0, 24, stride)
    ]
    counts = {(row["region"], row["measure"], row["name"]): row["count"] for row in table("out/counted-counts.csv")}
    assert [counts["line 1", way, name] for way in ("left", "right") for name in ("car", "bus")] == ["0", "0", "0", "1"]
    video = Video(Path("out/counted.mp4"))
    assert (video.length, video.rate) == (24 // stride, 24 / stride)
    assert next(iter(video)).pixels[58, 64].min() > 150  # the line


def test_json_has_ids_and_counts_and_nothing_else_is_on_stdout(cli):
    result = cli("predict", "clip.mp4", "--track", "--json")
    records = list(map(json.loads, result.out.splitlines()))
    assert [each["track_id"] for record in records for each in record["detections"]] == [1] * 24
    assert records[-1]["counts"]["whole picture"]["total"] == {"bus": 1}
    assert "total: 1 bus" in result.err
    assert not Path("runs").exists()
    for options in (), ("--track",):
        lines = cli("predict", "clip.mp4", "--classes", "car", "--json", *options).out.splitlines()
        assert [json.loads(line)["detections"] for line in lines] == [[]] * 24


def test_a_folder_of_frames_is_tracked_in_the_order_of_its_numbers(cli):
    result = cli("predict", "frames", "--line", "64,0,64,64", "--out", "frames.mp4")
    assert result.out.splitlines()[-2:] == ["  line 1, left: 0", "  line 1, right: 1 bus"]
    assert Video(Path("frames.mp4")).length == 12


def test_a_polygon_counts_in_each_picture(cli):
    result = cli("predict", "frames", "--polygon", "0,0,30,0,30,64,0,64", "--out", "boxes.csv")
    assert result.out.splitlines()[-1] == "12 pictures: 12 bus; polygon 1: 3 bus"
    inside = [row["count"] for row in table("boxes-counts.csv") if row["region"] == "polygon 1"]
    assert inside == ["1"] * 3 + ["0"] * 9
    assert not list(Path().glob("*.jpg"))


@pytest.mark.parametrize(("name", "kind"), [("drawn.JPG", "JPEG"), ("new/drawn.png", "PNG")])
def test_out_can_name_a_picture(cli, name, kind):
    assert cli("predict", "frames/3.png", "--out", name).out.splitlines()[-1] == f"Results: {Path(name)}"
    with Image.open(name) as picture:
        assert (picture.format, picture.size) == (kind, (128, 64))


def test_ctrl_c_leaves_the_summary_and_the_counts(cli, monkeypatch):
    def stopping(found):
        if found.frame == 22:
            raise KeyboardInterrupt
        return "something"

    monkeypatch.setattr(predict_output, "_contents", stopping)
    result = cli("predict", "clip.mp4", "--line", "64,0,64,64", "--out", "a.mp4", "--save", "csv")
    assert (result.code, result.out.splitlines()[-1]) == (130, "  line 1, right: 1 bus")
    assert (table("a-counts.csv")[-1]["count"], len(table("a.csv")), Video(Path("a.mp4")).length) == ("1", 22, 22)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("clip.mp4 --out clip.mp4", "exists already"),
        ("clip.mp4 --out taken.mp4 --save csv", "taken-counts.csv: exists already"),
        ("clip.mp4 --out a.jpg", "cannot hold a video"),
        ("clip.mp4 --out a.gif", "cannot be written as .gif"),
        ("clip.mp4 frames --out a.mp4", "several sources"),
        ("frames --out a.jpg", "several sources"),
        ("clip.mp4 --classes cra", "did you mean 'car'"),
        ("clip.mp4 --line 1,2,3", "two different points"),
        ("clip.mp4 --line 0,500,900,500", "outside the picture"),
        ("clip.mp4 --track --conf 25", "from 0 to 1"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(cli, arguments, message):
    Path("taken-counts.csv").touch()
    before = {path: path.stat().st_mtime_ns for path in Path().iterdir()}
    result = cli("predict", *arguments.split())
    assert (result.code, result.out) == (2, "")
    assert message in result.err.splitlines()[-1]
    assert {path: path.stat().st_mtime_ns for path in Path().iterdir()} == before


def test_tracking_an_export_needs_neither_torch_nor_scipy():
    model = Path(__file__).parents[1] / "formats/2/model.onnx"
    program = "import sys; sys.modules.update(torch=None, scipy=None); from lookonce.cli import main; main()"
    options = "--engine", "onnxruntime", "--line", "64,0,64,64", "--save", "csv", "--out", "a.mp4"
    subprocess.run([sys.executable, "-c", program, "predict", "clip.mp4", "--model", model, *options], check=True)
    assert Video(Path("a.mp4")).length == 24
