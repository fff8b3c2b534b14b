import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import typer
from PIL import Image

from lookonce.cli import app, main
from lookonce.drawing import SCALE_COLOURS
from lookonce.errors import LookonceError
from tests.samples import picture, write


def colours_in(path):
    with Image.open(path) as image:
        pixels = np.asarray(image).astype(int)
    return {name for name, colour in SCALE_COLOURS.items() if (np.abs(pixels - colour).sum(-1) < 60).sum() > 20}


def black(path, side):
    Image.new("RGB", (side, side)).save(write(path, ""))


def test_train_val_predict(cli, shapes, small_cfg):
    result = cli("train", shapes, "--model", small_cfg, "--epochs", 1, "--out", "run", "--set", "box=3", "--no-augment")
    assert (result.code, result.out.splitlines()[-1]) == (0, f"Model: {Path('run/model.safetensors')}")
    assert all(term in result.err for term in ("box", "object", "no_object", "class", "AP50"))
    scores = json.loads(cli("val", shapes, "--model", "run", "--metric", "voc07", "--json", "--out", "val").out)
    assert (scores["images"], list(scores["per_class"])) == (16, ["circle", "square", "triangle"])
    assert json.loads(Path("val/report.json").read_text()) == scores
    assert len(cli("predict", shapes / "images/val", "--model", "run", "--json").out.splitlines()) == 16


def test_predict_prints_json_and_draws(cli, trained, shapes):
    source = shapes / "images/val/0001.jpg"
    record = json.loads(cli("predict", source, "--model", trained.model, "--json").out)
    assert (record["source"], record["width"], record["height"]) == (str(source), 256, 256)
    assert set(record["detections"][0]) == {"box", "score", "class_id", "name"}
    assert not Path("runs").exists()
    assert cli("predict", source.parent, "--model", trained.model, "--colour-by", "scale").code == 0
    assert set.union(*map(colours_in, Path("runs/predict").glob("*.jpg"))) >= {"red", "green"}


def test_predict_goes_past_a_broken_file_and_overwrites_nothing(cli, trained):
    first, second = picture("in/a.jpg"), picture("in/sub/a.jpg", seed=1)
    before = first.read_bytes()
    result = cli("predict", write("broken.jpg", "x"), first, second, "--model", trained.model, "--out", "in")
    assert result.code == 1
    assert "broken.jpg" in result.err
    assert sorted(path.name for path in Path("in").glob("*.jpg")) == ["a-2.jpg", "a-3.jpg", "a.jpg"]
    assert first.read_bytes() == before


@pytest.mark.parametrize("kept_bytes", [0, 2000])
def test_val_goes_past_a_broken_picture_and_fails(cli, trained, shapes, kept_bytes):
    broken = shutil.copytree(shapes, Path("d")) / "images/val/0003.jpg"
    broken.write_bytes(broken.read_bytes()[:kept_bytes])
    result = cli("val", "d", "--model", trained.model, "--json")
    assert (result.code, json.loads(result.out)["images"]) == (1, 15)
    assert "0003.jpg" in result.err
    assert "0003.jpg" in cli("check", "d").out
    assert cli("val", "d", "--model", trained.model, "--split", "train").code == 0


@pytest.mark.parametrize(("shape", "colour"), [("0.4 0.5", "red"), ("0.15 0.11", "green"), ("0.04 0.07", "blue")])
def test_show_colours_targets_by_scale_and_counts_the_lost(cli, shape, colour):
    black("d/a.png", 1400)
    write("d/a.txt", f"0 .51 .51 {shape}\n0 .511 .511 {shape}")
    result = cli("show", "d", "--model", "yolov3")
    assert "1 of 2 labels get no target" in result.out
    assert colours_in("runs/show/a.jpg") == {colour}


def test_show_draws_yolov1s_grid_and_responsible_cell(cli):
    black("d/a.png", 700)
    write("d/a.txt", "0 .22 .65 .4 .4")
    assert cli("show", "d", "--model", "yolov1").code == 0
    with Image.open("runs/show/a.jpg") as image:
        pixels = np.asarray(image)
    assert np.argwhere(pixels[50::100, 50::100, 0] > 50).tolist() == [[4, 1]]
    assert (pixels[50, 100:700:100] > 100).all()


def test_anchors(cli, shapes):
    result = json.loads(cli("anchors", shapes, "--json").out)
    assert (len(result["anchors"]), result["coverage"]) == (9, 1)
    assert Path(result["plot"]).stat().st_size
    assert "stride 32 (10×10 grid)" in cli("anchors", shapes, "--size", 320, "--distance", "euclidean").out


def test_check_lists_every_problem_and_keeps_names_from_the_terminal(cli):
    for name, text in (("a", "0 .5 .5 .2 .2\n0 .5 .5 0 0"), ("b", "0 50 50 9 9")):
        picture(f"d/{name}.jpg")
        write(f"d/{name}.txt", text)
    write("d/classes.txt", "[red]\x1b[2Jcat")
    result = cli("check", "d", "--json")
    report = json.loads(result.out)
    assert (result.code, report["splits"]) == (2, {"train": {"images": 1, "boxes": 1}})
    assert [(Path(each["file"]).name, each["line"]) for each in report["problems"]] == [("a.txt", 2), ("b.txt", 1)]
    assert r"[red]\x1b[2Jcat" in cli("check", "d").out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train nowhere", "no such file"),
        ("train DATA --time soon", "duration"),
        ("train DATA --model yolov3 --size 100", "multiples of 32"),
        ("show DATA --model base --size 112", "multiples of 32"),
        ("train DATA --model yolov3-tiny --optimizer lion", "optimizer=lion"),
        ("train DATA --model yolov3-tiny --batch 0", "batch=0"),
        ("train DATA --model yolov3-tiny --batch 1 --size 32", "batch norm"),
        ("train DATA --model yolov3-tiny --set lambda=1", "no setting lambda"),
        ("train DATA --set box", "NAME=VALUE"),
        ("train DATA --device quantum", "cannot be used"),
        ("train DATA --model yolov3-tiny --val-split test", "no split called test"),
        ("predict DATA --save gif", "choose from"),
        ("predict DATA --model yolov3-tiny --weights none", "no such file"),
        ("predict DATA --model yolov3", "no trained weights"),
        ("anchors DATA --model yolov1", "no anchors"),
        ("export base --format darknet", "no Darknet form"),
        ("export yolov3 --format tflite", "should be one of"),
    ],
)
def test_a_mistake_gives_one_message_and_exit_code_2(cli, shapes, arguments, message):
    result = cli(*(shapes if word == "DATA" else word for word in arguments.split()))
    assert (result.code, result.out) == (2, "")
    assert message in result.err.splitlines()[-1]


def test_demo(cli, monkeypatch):
    from lookonce import demo

    real = demo.train
    monkeypatch.setattr(demo, "train", lambda *given, time, **options: real(*given, epochs=1, **options))
    result = cli("demo")
    assert result.code == 0
    assert "all (60 pictures)" in result.out
    assert len(list(Path("runs/demo/pictures").glob("*.jpg"))) == 12


@pytest.mark.parametrize("command", ["--help", "check"])
def test_light_commands_start_without_pytorch(shapes, command):
    run = [sys.executable, "-X", "importtime", "-m", "lookonce", command, shapes]
    imported = {
        line.split("|")[-1].strip() for line in subprocess.run(run, capture_output=True, text=True).stderr.splitlines()
    }
    assert "lookonce.cli" in imported
    assert imported.isdisjoint({"torch", "openvino", "matplotlib"})


def test_the_list_of_commands_cuts_no_summary_short(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    assert "..." not in cli("--help").out.partition("Commands:")[2]


def test_check_prints_no_empty_table(cli):
    picture("d/a.jpg")
    write("d/a.txt", "1 .5 .5 .2 .2")
    write("d/classes.txt", "moped")
    assert cli("check", "d").out.splitlines()[1] == "Classes: moped"


@pytest.mark.parametrize("name", typer.main.get_command(app).commands)
def test_every_option_has_help_and_its_default(cli, name):
    parameters = typer.main.get_command(app).commands[name].params
    assert all(parameter.help for parameter in parameters)
    defaults = [each for each in parameters if not each.required and not (each.is_flag and each.default is False)]
    assert cli(name, "--help").out.count("[default:") == len(defaults)


def test_on_windows_a_password_keeps_its_dollar_and_a_tilde_is_the_home_folder(monkeypatch):
    given = []

    def find_sources(sources):
        given.extend(sources)
        raise LookonceError("enough")

    monkeypatch.setattr("lookonce.inference.sources.find_sources", find_sources)
    monkeypatch.setattr(typer.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setenv("word", "expanded")
    monkeypatch.setattr(sys, "argv", ["lookonce", "predict", "rtsp://me:pa$word@camera/1", "~/a.jpg"])
    with pytest.raises(SystemExit):
        main()
    assert given == ["rtsp://me:pa$word@camera/1", f"{Path.home()}/a.jpg"]
