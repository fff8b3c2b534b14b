import gc
import math
import shutil
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch

import lookonce
from lookonce import boxes
from lookonce.catalogue import ModelChoice, open_model
from lookonce.checkpoint import read_checkpoint
from lookonce.demo import CLASSES
from lookonce.models.hardware import choose_hardware
from lookonce.team import ALONE
from lookonce.training.distillation.features import FeatureLoss
from lookonce.training.distillation.teacher import Teacher
from lookonce.training.distillation.unlabelled import VideoFrame, find_unlabelled, without_unlabelled
from tests.doubles import write_video
from tests.samples import picture, write


def nano(classes=CLASSES):
    return open_model(ModelChoice("nano")).spec.with_classes(classes)


def teach(teacher, labelled=(), seconds=math.inf, count=None):
    return teacher.teach(list(labelled), seconds, count, ALONE, lambda _: None)


def test_it_labels_in_the_students_classes(trained, shapes):
    student = nano(("Triangle", "circle"))
    teacher = Teacher(
        read_checkpoint(trained.model), student, find_unlabelled(shapes / "images/val", []), choose_hardware()
    )
    labelled, hints, count = teach(teacher)
    assert (len(labelled), hints, count) == (16, {}, 16)
    detector, sure = lookonce.load(trained.model, engine="torch"), 0
    for sample in labelled:
        found, objects = detector(sample.image, conf=0.01), sample.objects
        names = np.array(found.names)
        for box, class_id, ignored in zip(objects.boxes, objects.class_ids, objects.ignored, strict=True):
            same = (boxes.iou(box[None], found.boxes)[0] > 0.99) & (names == student.classes[class_id].lower())
            assert ignored == (found.scores[same].max() < detector.spec.threshold)
            sure += not ignored
    assert sure > 15


def test_unlabelled_files_leave_out_labelled_and_broken_ones(shapes, caplog):
    samples = lookonce.load_dataset(shapes).splits["val"]
    write("more/broken.jpg", "x"), write("more/broken.mp4", "x"), write_video(Path("more/clip.mp4"), frames=28)
    shutil.copy(samples[0].image, "more/renamed.jpg"), shutil.copy(shapes / "images/train/0000.jpg", "more/new.jpg")
    photo, *frames = find_unlabelled(Path("more"), samples)
    assert (photo.image.name, frames) == ("new.jpg", [VideoFrame(Path("more/clip.mp4"), n) for n in (0, 12, 24)])
    assert caplog.text.count("broken") == 2


def test_a_recompressed_validation_picture_is_not_pseudo_labelled(shapes):
    val = lookonce.load_dataset(shapes).splits["val"]
    cv2.imwrite(str(write("more/again.jpg", "")), cv2.imread(str(val[0].image)), [cv2.IMWRITE_JPEG_QUALITY, 70])
    shutil.copy(shapes / "images/train/0000.jpg", "more/new.jpg")
    assert [photo.image.name for photo in find_unlabelled(Path("more"), val, val)] == ["new.jpg"]


def test_an_unlabelled_folder_among_the_data_is_not_background():
    for name in ("a", "empty", "more/f"):
        picture(f"d/{name}.jpg")
        write(f"d/{name}.txt", "0 .5 .5 .2 .2") if len(name) == 1 else None
    data = lookonce.load_dataset("d", include_unlabelled=True)
    counts = [len(without_unlabelled(data, Path(folder)).splits["train"]) for folder in ("d/more", "d", "elsewhere")]
    assert counts == [2, 3, 3]


def test_frames_are_the_right_ones_and_are_cleared_away(trained):
    stills = find_unlabelled(write_video(Path("clip.mp4"), frames=28), [])
    teacher = Teacher(read_checkpoint(trained.model), nano(), stills, choose_hardware())
    files = [sample.image for sample in teach(teacher)[0]]
    assert sorted((cv2.imread(str(file))[24, :, 2] > 128).argmax() for file in files) == [0, 48, 96]
    del teacher
    gc.collect()
    assert not any(file.parent.exists() for file in files)


def test_hints_tell_objects_from_background_and_stop_at_the_deadline(backbone, shapes):
    source = open_model(ModelChoice("base-voc", size=128))
    teacher, samples = Teacher(source, nano(), [], choose_hardware()), lookonce.load_dataset(shapes).splits["train"]
    labelled, hints, count = teach(teacher, samples, seconds=0)
    assert (labelled, len(hints), count) == ([], 64, 64)
    assert len(teach(teacher, samples, seconds=0, count=70)[1]) == 70
    on, off = [], []
    for sample, each in hints.items():
        x, y = (boxes.centres(sample.objects.boxes)[0] // 32).astype(int)
        on.append(each[y, x] / 127), off.append(each[0, 0] / 127)
    assert np.linalg.norm(on, axis=1) == pytest.approx(1, abs=0.02)
    assert np.mean(on @ np.transpose(on)) > np.mean(on @ np.transpose(off)) + 0.15


def test_the_hint_loss_is_zero_for_agreement_and_for_no_hint():
    loss, student = FeatureLoss(nano(), 61), torch.randn(1, nano().shapes[61].channels, 2, 2)
    own = 127 * torch.nn.functional.normalize(loss.project(student.permute(0, 2, 3, 1)), dim=-1)
    assert [loss(student, each).item() for each in (own, 0 * own, -own)] == pytest.approx([0, 0, 8], abs=1e-4)


def test_a_student_learns_from_unlabelled_pictures(trained, shapes):
    """Its own labels have no triangle."""
    data = lookonce.load_dataset(shapes)
    own = [sample for sample in data.splits["train"] if 2 not in sample.objects.class_ids][:4]
    data = replace(data, splits={"train": own, "val": data.splits["val"]})
    options = {"epochs": 12, "size": 96, "teacher": trained.folder, "unlabelled": shapes / "images"}
    assert lookonce.train(data, "nano", progress=False, **options).scores.per_class["triangle"].ap50 > 0.6


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--model nano --unlabelled DATA", "needs a --teacher"),
        ("--teacher TRAINED", "add --model nano"),
        ("--model nano --teacher yolov3-tiny", "no trained weights"),
        ("--model nano --teacher TRAINED", "only through pictures given as --unlabelled"),
        ("--model nano --teacher TRAINED --unlabelled DATA", "beside those of the labelled data"),
        ("--model nano --teacher TRAINED --unlabelled nowhere", "no such file"),
        ("--model nano --teacher nano-voc --unlabelled clip.mp4", "does not know circle"),
        ("--model nano --weights clip.mp4", "needs no --weights"),
    ],
)
def test_mistakes(cli, backbone, trained, shapes, arguments, message):
    write_video(Path("clip.mp4"))
    words = {"DATA": shapes, "TRAINED": trained.folder}
    result = cli("train", shapes, *(words.get(word, word) for word in arguments.split()))
    assert result.code == 2
    assert message in result.err.splitlines()[-1]
    assert not Path("runs").exists()
