import os
import re
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from lookonce.data.copies import fingerprints
from lookonce.spec import ForeignSpec
from lookonce.tiling import Tiling
from tests.reports import CLASSES, box, report_text, result
from tests.samples import dense_spec, picture

SIZE = 640, 160
LABELS = [box(60 * index, index % 2, side=40) for index in range(4)]
SPEC = dense_spec(3, SIZE).with_classes(CLASSES)


def found(labels, score=0.9):
    return [(*label, score) for label in labels]


def curve(*aps, steps=1000):
    rows = enumerate(aps, 1)
    return [{"seconds": n, "step": steps * n // len(aps), "epoch": n, "ap": ap, "ap50": ap} for n, ap in rows]


FLAT, RISING = curve(0.5, 0.6, 0.6, 0.605), curve(0.2, 0.3, 0.4, 0.45)


def steps(labels=LABELS, detected=None, history=FLAT, spec=SPEC, **options):
    """The kinds of step and the page's text, for 20 alike pictures. By default the detections are the labels."""
    pictures = [(labels, found(labels) if detected is None else detected)] * 20
    text = report_text(pictures, history=history, size=SIZE, spec=spec, **options)
    return re.findall('data-kind="(.*?)"', Path("report.html").read_text("utf-8")), text


def test_no_evidence_gives_no_step():
    kinds, text = steps()
    assert kinds == []
    assert "no particular step" in text
    assert steps(detected=[])[0] == []  # a bad score alone does not say what would help


def test_more_time_for_a_rising_curve_or_a_very_short_run(caplog):
    caplog.set_level("INFO")
    kinds, text = steps(history=RISING)
    assert kinds == ["time"]
    assert "AP rose from 0.400 to 0.450" in text
    assert "lookonce train d --resume --out 'my run' --time 14m" in text
    assert "Next step: Train for longer." in caplog.text
    assert steps(history=curve(0.3, 0.5, 0.4, 0.5))[0] == []  # it only came back to where it had been
    assert steps(detected=[], history=curve(0, steps=30))[0] == ["time"]
    assert steps(history=curve(1, steps=30))[0] == []


def test_a_larger_scale_if_small_objects_are_missed_and_the_pictures_have_more_detail():
    labels, halved = [*LABELS, box(400, 0, side=16), box(500, 1, side=16)], replace(SPEC, size=(320, 80))
    kinds, text = steps(labels, found(LABELS), spec=halved)
    assert kinds == ["scale"]
    assert "40 of the 120 objects are under 20 pixels across. It finds 0% of those, and 100% of the others" in text
    assert "--size 640x160" in text
    assert steps(labels, found(LABELS), (), ForeignSpec("theirs", (), CLASSES, halved.size))[0] == ["scale"]
    assert steps(labels, spec=halved)[0] == []
    assert steps(labels, found(LABELS), spec=replace(SPEC, size=(1280, 320)))[0] == []
    assert steps(labels, found(LABELS), spec=replace(halved, tiling=Tiling((640,), 8)))[0] == []


def test_more_labels_for_a_class_that_is_both_weak_and_scarce():
    labels = [*LABELS, box(300, 2, side=40)]
    kinds, text = steps(labels, found(LABELS), trained=LABELS * 20 + labels[-1:] * 3)
    assert kinds == ["class"]
    assert "Label more of c. Training had 3 labels of it, and 40 of the average other class. Its AP50 is 0.00" in text
    assert steps(labels, found(LABELS), trained=LABELS * 20 + labels[-1:] * 40)[0] == []
    assert steps(labels, trained=LABELS * 20 + labels[-1:] * 3)[0] == []
    assert steps(labels, found(LABELS), curve(0.6, steps=30), trained=LABELS * 20 + labels[-1:])[0] == ["time"]
    assert steps(labels, found(LABELS), history=())[0] == []  # what this model learned from is not known


def test_labels_are_doubted_only_by_a_model_that_is_sure_and_finds_the_rest():
    unlabelled = [box(400, 0, side=40)]
    kinds, text = steps(detected=found(LABELS + unlabelled))
    assert kinds == ["labels"]
    assert "Of the model's 100 surest detections, 20 have no label" in text
    assert steps(detected=found(LABELS) + found(unlabelled, 0.6))[0] == []
    assert steps(detected=found(LABELS[:2] + unlabelled))[0] == []


@pytest.mark.parametrize("leaks", [False, True])
def test_three_steps_at_most_and_a_score_in_doubt_leads(leaks):
    labels = [*LABELS, box(300, 2, side=16)]
    seen = fingerprints([result([], [], picture(f"d/{n}.png", SIZE, n))[0] for n in range(20)]) if leaks else ()
    spec = replace(SPEC, size=(320, 80), trained_on=tuple(seen))
    detected = found([*LABELS, box(400, 0, side=40)])
    kinds, _ = steps(labels, detected, curve(0.2, 0.3, 0.4, 0.42), spec, trained=LABELS * 20 + labels[-1:])
    assert (len(kinds), kinds[0] == "leak", "time" in kinds) == (3, leaks, False)


def test_the_command_quotes_paths_for_the_systems_shell(monkeypatch):
    monkeypatch.setattr("lookonce.files.os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    assert 'lookonce train d --resume --out "my run" --time 14m' in steps(history=RISING)[1]
