import json
import re
from pathlib import Path

import pytest

from lookonce import check, load_dataset
from lookonce.data.findings import findings, warn_of_findings
from lookonce.data.splits import training_and_validation
from tests.samples import picture, write
from tests.scenes import fixed_camera, photo, save, video

CAT, DOG = "0 .5 .5 .5 .5\n", "1 .5 .5 .5 .5\n"


def data(labels, seeds=None):
    """BMP files of one size have one length, so only their bytes tell them apart."""
    for index, (name, text) in enumerate(labels.items()):
        picture(f"d/{name}.bmp", seed=seeds[index] if seeds else index)
        write(f"d/{name}.txt", text)
    write("d/classes.txt", "cat\ndog")
    return load_dataset("d")


def messages(dataset, size=(416, 416)):
    return [problem.message for problem in findings(dataset, size)]


def test_sound_data_has_no_findings():
    assert messages(data({"train/a": CAT + DOG, "val/a": CAT + DOG, "test/a": CAT + DOG})) == []


def test_a_picture_in_two_splits_is_found_under_any_name(caplog):
    dataset = data(dict.fromkeys(["train/a", "train/b", "train/c", "val/x", "test/y"], CAT + DOG), [0, 1, 2, 1, 2])
    assert {(problem.file, problem.item, problem.fatal) for problem in findings(dataset, (416, 416))} == {
        (Path("d/train/b.bmp"), f"a copy of {Path('d/val/x.bmp')}", False),
        (Path("d/train/c.bmp"), f"a copy of {Path('d/test/y.bmp')}", False),
    }
    warn_of_findings(dataset, (416, 416))
    assert [record.levelname for record in caplog.records] == ["WARNING"] * 2
    assert "the same picture is in the val split" in caplog.text


def test_a_split_that_is_another_is_one_finding():
    write("d/data.yaml", "train: .\nval: .")
    assert messages(data({"a": CAT, "b": DOG})) == [
        "every training picture is in the val split too; a share of them is held out instead"
    ]


def test_of_similar_micrographs_only_the_field_that_was_labelled_twice_is_found(shared):
    """Nor is it a finding that bccd's trainval holds its val."""
    (problem,) = findings(load_dataset(shared / "data/bccd"), (416, 416))
    assert {problem.file.name, problem.item.removeprefix("like ")} == {"BloodImage_00037.jpg", "BloodImage_00038.jpg"}


def test_frames_that_real_splits_share_are_found(shared):
    dataset = load_dataset(shared / "data/aquarium")
    found = {problem.file for problem in findings(dataset, (1280, 1280))}
    frames = {
        sample.image
        for sample in dataset.splits["val"]
        if (match := re.match(r"(.*_MOV)-(\d+)", sample.image.name))
        and any(dataset.splits["train"][0].image.parent.glob(f"{match[1]}-{int(match[2]) + 1}_*"))
    }
    assert len(frames) > 5
    assert frames <= found
    assert len(found) < 50


def test_near_copies_and_frames_across_splits_are_named_and_not_moved():
    for index in range(3):
        save(f"d/train/p{index}_jpg.rf.0a.jpg", *photo(index))
    save("d/val/p0_jpg.rf.0b.jpg", *photo(10))
    save("d/val/other.jpg", *photo(1), quality=40)
    save("d/val/unseen.jpg", *photo(11))
    for number, frame in enumerate(video(20, 12)):
        save(f"d/{'test' if number == 5 else 'train'}/clip_{number:06}.jpg", *frame)
    dataset = load_dataset("d")
    found = {problem.file.name: problem for problem in findings(dataset, (416, 416))}
    assert set(found) == {"p0_jpg.rf.0b.jpg", "other.jpg", "clip_000005.jpg"}
    assert found["other.jpg"].item == "like p1_jpg.rf.0a.jpg"
    assert found["clip_000005.jpg"].message.endswith("flatters the test score")
    assert list(map(len, training_and_validation(dataset, None, None))) == [14, 3]


def test_distinct_scenes_before_a_fixed_camera_are_no_finding():
    for index in range(100):
        save(f"d/{'train' if index % 5 else 'val'}/IMG_{index:04}.jpg", *fixed_camera(index))
    assert messages(load_dataset("d")) == []


@pytest.mark.parametrize(
    ("train", "val", "expected"),
    [
        (CAT + DOG, CAT, "the val split has no box of class dog, which its score leaves out"),
        (DOG, CAT + DOG, "the train split has no box of class cat, which the model cannot learn"),
        (CAT, CAT, "no split has a box of class dog"),
    ],
)
def test_an_absent_class_is_named(train, val, expected):
    assert messages(data({"train/a": train, "val/a": val})) == [expected]


def test_small_boxes_come_with_the_least_size_that_helps():
    dataset = data({"a": DOG + "0 .5 .5 .011 .011\n0 .2 .2 .3 .3"})
    (message,) = messages(dataset)
    assert message.startswith("1 of 3 boxes are too small to see at 416×416")
    assert message.endswith("class cat; --size 736 would help")
    assert (len(messages(dataset, (704, 704))), messages(dataset, (736, 736))) == (1, [])
    assert messages(dataset, (640, 320))[0].endswith("--size 1056x544 would help")


def test_a_few_small_boxes_are_no_finding_and_specks_need_closer_views():
    large = "".join(f"0 .5 .5 .5 .{height}\n" for height in range(10, 19))
    assert messages(data({"a": DOG + large + "0 .5 .5 .01 .01"})) == []
    assert "; they need closer views" in messages(data({"a": DOG + "0 .5 .5 .002 .002"}))[0]
    mixed = data({"a": DOG + "0 .5 .5 .002 .002\n0 .5 .5 .01 .01"})
    assert "--size 1280 would help 1 of them, and the rest need closer views" in messages(mixed)[0]


def test_check_does_not_call_boxes_too_small_that_training_would_enlarge():
    picture("d/a.jpg", (2000, 1500))
    write("d/a.txt", "0 .5 .5 .011 .011")
    assert check("d").problems == []
    assert "too small to see at 416×416" in check("d", size=416).problems[0].message


def test_check_reports_findings_at_the_size_asked_and_still_succeeds(cli):
    data({"a": DOG + "0 .5 .5 .011 .011"})
    usual, larger = (cli("check", "d", "--json", *size) for size in (("--size", "416"), ("--size", "736")))
    assert (usual.code, [each["file"] for each in json.loads(usual.out)["problems"]]) == (0, ["d"])
    assert json.loads(larger.out)["problems"] == []
