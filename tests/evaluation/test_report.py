import csv
import re
from dataclasses import replace
from html import unescape
from pathlib import Path

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import lookonce
from lookonce.checkpoint import read_checkpoint
from lookonce.demo import draw_shapes
from lookonce.evaluation.outcomes import best_threshold, confusion, rates
from tests.browser import rendered_page
from tests.evaluation.test_advice import curve
from tests.reports import box, outcome, page_text, report_text
from tests.samples import dense_spec, write
from tests.test_branches import joined

NAMES = "<script>alert(1)</script>", "=1+1", "猫 & dog"


@pytest.fixture
def hostile_report(trained, shapes):
    names = write("names.txt", "\n".join(NAMES))
    dataset = replace(lookonce.load_dataset(shapes), classes=NAMES)
    lookonce.evaluate(lookonce.load(trained.model, names=names), dataset, out="out")
    return Path("out/report.html")


def test_hits_misses_and_confusions_by_hand():
    labels = box(0, 0), box(20, 0), box(40, 1), box(60, 1), (100, 0, 200, 100, 2, "crowd")
    found = box(0, 0, 0.9), box(1, 0, 0.8), box(20, 1, 0.7), box(40, 1, 0.2), box(110, 2, 0.9), box(300, 2, 0.6)
    outcomes = [outcome(labels, found)]
    assert rates(outcomes, 0.5, 3) == ((1 / 4, 1 / 4), [(1 / 2, 1 / 2), (0, 0), (0, 0)])
    assert rates(outcomes, 0.1, 3)[0] == (2 / 5, 2 / 4)
    assert confusion(outcomes, 0.5, 3) == {(0, 0): 1, (3, 0): 1, (0, 1): 1, (3, 2): 1, (1, 3): 2}


def test_the_threshold_lies_between_right_and_wrong_when_there_are_enough_boxes():
    one = outcome([box(0, 0)], [box(0, 0, 0.705), box(50, 0, 0.405)])
    assert (best_threshold([one] * 50), best_threshold([one] * 49)) == (0.56, None)
    assert best_threshold([outcome([box(0, 0)], [])] * 50) is None


def test_the_headline_names_the_weakest_class_and_the_unscored_ones():
    common = [box(20 * index, 0) for index in range(4)]
    found = [(*label, 0.9) for label in common]
    pictures = [([*common, box(100, 1)], found)] * 29 + [([box(0, 1)], [box(0, 1, 0.9)])]
    text = report_text(pictures, ("a", "b", "c", "only known"))
    assert "finds 80% (" in text
    assert "The weakest class is b: the model finds 3% (1–17%) of its 30 objects. Not scored: c, only known." in text
    text = report_text([*pictures, ([box(0, 2)], [])])
    assert "weakest class is c: the model finds 0% (0–79%) of its 1 object. Also weak is b: the model finds 3%" in text


def test_the_headline_is_unsure_from_five_boxes_and_says_when_it_is_of_a_sample():
    text = report_text([([box(0, 0)], [box(0, 0, 0.9)])] * 5, total_images=130)
    assert "finds 100% (57–100%) of the objects, and 100% (57–100%) of what it reports is right" in text
    assert "on 5 of 130 pictures" in text
    assert "weakest" not in text


def test_a_model_that_reports_nothing_has_no_precision():
    assert "finds 0% (0–79%) of the objects Not scored" in report_text([([box(0, 0)], [])])


def test_the_loss_chart_has_every_loss_of_a_run_whose_losses_were_renamed():
    row = {"seconds": 1, "step": 1, "ap": 0.1, "ap50": 0.2}
    history = [row | {"epoch": 1, "old": 2.0}, row | {"epoch": 2, "new": 1.0}, row | {"epoch": 3, "new": float("nan")}]
    assert "Training lossoldnew" in report_text([([box(0, 0)], [])], history=history)
    assert re.findall('points="([^"]*)"', Path("report.html").read_text("utf-8"))[-2:] == ["100.0,0.0", "200.0,85.0"]


def test_a_run_reports_its_test_split_and_stores_its_threshold(trained, cli):
    data = draw_shapes(Path("data"), {"train": 8, "val": 30, "test": 7}, seed=1)
    run = lookonce.train(data, trained.model, epochs=1, progress=False)
    page, conf = run.report.read_text("utf-8"), read_checkpoint(run.model).spec.conf
    assert "on 7 pictures" in page
    assert "from the test split. They played no part in training" in page
    tested = lookonce.evaluate(lookonce.load(run.model, engine="torch"), data, split="test")
    assert float(re.search(r"AP (0\.\d+)</title>", page)[1]) == pytest.approx(tested.ap, abs=0.02)
    assert "chose the checkpoint" in trained.report.read_text("utf-8")

    detector, before = lookonce.load(run.model), run.model.read_bytes()
    scores = np.concatenate([found.scores for found in detector.stream(data / "images/val", conf=0.001)])
    assert sum(map(len, detector.stream(data / "images/val"))) == (scores > conf).sum() != (scores > 0.02).sum()
    assert cli("val", data, "--model", run.model).code == 0
    assert Path("runs/val/report.html").exists()
    assert run.model.read_bytes() == before


def test_a_run_records_what_it_was(trained):
    text = page_text(trained.report)
    assert f"Name{trained.folder.parent.name}/{trained.folder.name} " in text
    assert "Trained on96 pictures with " in text
    assert "Validation split16 pictures with " in text
    assert re.search(r"Training took[^,]+ s, for 720 steps or 60.0 epochs Machine.+ cores?, ", text)
    assert "GFLOPs" in text
    assert str(trained.folder.parent) not in text


def test_tensorboard_gets_the_history(trained):
    events = EventAccumulator(str(trained.folder / "tensorboard")).Reload().Scalars("ap")
    assert (len(events), max(event.value for event in events)) == (10, pytest.approx(trained.scores.ap))


def test_names_stay_text(hostile_report):
    page = hostile_report.read_text("utf-8")
    assert "<script" not in page
    assert all(name in unescape(page) for name in NAMES)
    with hostile_report.with_suffix(".csv").open(encoding="utf-8-sig") as file:
        assert [row["class"] for row in csv.DictReader(file)] == [NAMES[0], "'=1+1", NAMES[2]]


@pytest.mark.parametrize("width", [1280, 360])
def test_the_page_fits_a_browser_and_needs_nothing_else(hostile_report, width):
    assert not re.findall(r'(?:src|href)="(?!data:|#)', hostile_report.read_text("utf-8"))
    measure = """const page = this.contentDocument, root = page.documentElement;
        const opens = summary => { summary.click(); const large = summary.querySelector('img').clientWidth;
                                   summary.click(); return large > 2 * summary.querySelector('img').clientWidth; };
        document.title = [root.scrollWidth <= root.clientWidth, page.querySelectorAll('#classes tbody tr').length,
                          page.images.length > 0 && [...page.images].every(image => image.naturalWidth > 0),
                          opens(page.querySelector('.crops summary')), opens(page.querySelector('.grid summary'))]"""
    frame = write("frame.html", f'<iframe src="out/report.html" width={width} onload="{measure}"></iframe>')
    page = rendered_page(frame.absolute().as_uri(), "--allow-file-access-from-files")
    assert "<title>true,3,true,true,true</title>" in page


def test_a_run_that_keeps_classes_says_that_it_keeps_the_threshold():
    text = report_text([([box(0, 0)], [box(0, 0, 0.9)])], history=curve(1), spec=joined(dense_spec(2))[2].spec)
    assert "0.25 is the starting model's threshold" in text and "too few boxes" not in text
