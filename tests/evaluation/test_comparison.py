import csv
import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import lookonce
from lookonce.data.copies import fingerprints
from lookonce.errors import LookonceError
from tests.reports import page_text


@pytest.fixture(scope="module")
def detector(trained):
    return lookonce.load(trained.model, engine="torch")


def changed(detector, **changes):
    return lookonce.Detector(replace(detector.spec, **changes), detector.engine)


def test_val_prints_one_table_and_writes_one_page(cli, trained, shapes, detector):
    shutil.copy(trained.model, hostile := "=b&amp;.safetensors")
    result = cli("val", shapes, "--model", trained.folder, "--model", hostile, "--engine", "torch")
    ap, lines = f"{lookonce.evaluate(detector, shapes).ap:.3f}", result.out.splitlines()
    assert (result.code, lines[1], lines[-1]) == (0, f"B: {hostile}", "A and B have the same AP.")
    assert next(line for line in lines if line.startswith("all (16 pictures)")).split()[-3:] == [ap, ap, "+0.000"]
    assert all(word in result.out for word in ("circle", "square", "triangle", "ms a picture", "GFLOPs"))
    assert f"against B {hostile} A and B have the same AP." in page_text("runs/val/report.html")
    with Path("runs/val/report.csv").open(encoding="utf-8-sig") as file:
        assert [row["name"] for row in csv.DictReader(file)][3:] == [f"'{hostile}"] * 3
    figures = json.loads(Path("runs/val/report.json").read_text())
    assert [model["milliseconds"] > 0 for model in figures["models"]] == [True, True]
    assert figures["pairs"][0]["significant"] is False


def test_only_the_classes_that_all_know_count(detector, shapes):
    own = lookonce.evaluate(detector, shapes).per_class
    fewer = changed(detector, classes=("Circle", "blob", "triangle"))
    swapped = changed(detector, classes=("triangle", "square", "circle"))
    comparison = lookonce.compare([detector, fewer, swapped], shapes, names=["x", "<i>y", "z"], out="out")
    first, second, third = comparison.models
    assert first.scores.ap == second.scores.ap == pytest.approx((own["circle"].ap + own["triangle"].ap) / 2)
    assert (first.other_classes, second.other_classes) == ({"square": own["square"]}, {})
    assert third.scores.ap < 0.2
    assert [(p.first + p.second, p.overall.significant) for p in comparison.pairs] == [
        ("AB", False), ("AC", True), ("BC", True),
    ]  # fmt: skip
    text = page_text("out/report.html")
    assert "B <i>y" in text
    assert f"Not known to every model square{own['square'].boxes}" in text


def test_pictures_that_any_model_trained_on_are_left_out_or_said_to_be_unfair(detector, shapes):
    dataset = lookonce.load_dataset(shapes)
    peeked = changed(detector, trained_on=tuple(fingerprints(dataset.splits["val"][:5])))
    comparison = lookonce.compare([changed(detector, trained_on=None), peeked], dataset)
    assert [model.scores.images for model in comparison.models] == [11, 11]
    assert len(comparison.verdicts) == 1
    verdicts = lookonce.compare([detector, peeked], dataset, split="val").verdicts
    assert verdicts[-1] == "The comparison is not fair: B trained on 5 of these pictures."


def test_a_broken_picture_is_left_out_for_all(cli, trained, shapes):
    broken = shutil.copytree(shapes, Path("d")) / "images/val/0003.jpg"
    broken.write_bytes(broken.read_bytes()[:2000])
    result = cli("val", "d", "--model", trained.model, "--model", trained.last, "--json", "--engine", "torch")
    assert (result.code, [model["scores"]["images"] for model in json.loads(result.out)["models"]]) == (1, [15, 15])
    assert not Path("runs").exists()


def test_what_cannot_be_compared_is_refused(detector, shapes):
    apart = [changed(detector, classes=names) for names in (("circle", "x", "y"), ("x", "square", "y"))]
    for models, message in [(apart, "no class of the data is known to all"), ([detector], "2 to 8"), ("ab", "2 to 8")]:
        with pytest.raises(LookonceError, match=message):
            lookonce.compare(models, shapes)
