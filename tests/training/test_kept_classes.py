import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import lookonce
from lookonce.catalogue import ModelChoice, open_model
from lookonce.checkpoint import read_checkpoint, write_checkpoint
from lookonce.data.dataset import Sample
from lookonce.errors import Cancelled, LookonceError
from lookonce.models import Model
from lookonce.names import numbered
from lookonce.training.kept_classes import classes_to_keep
from tests.samples import anchor_spec, objects, picture, write


def labelled(folder, classes, boxes_of, pictures=4):
    """Noise, in which each picture has a box of each class in `boxes_of`."""
    write(f"{folder}/classes.txt", "\n".join(classes))
    for index in range(pictures):
        picture(f"{folder}/{index}.png", (64, 64), seed=[index, *folder.encode()])
        write(f"{folder}/{index}.txt", "".join(f"{classes.index(name)} .5 .5 .4 .4\n" for name in boxes_of))
    return folder


def train(data, model, **options):
    return lookonce.train(data, model, **{"epochs": 2, "val_split": "train", "progress": False} | options)


def found_by(model, *classes):
    """Each detection of those classes in one picture, as its name, score and box."""
    found = lookonce.load(model, engine="torch", precision="float32")(picture("probe.png", (80, 60)), conf=1e-7)
    rows = zip(found.names, found.scores.tolist(), found.boxes.tolist(), strict=True)
    return sorted(row for row in rows if row[0] in classes)


@pytest.fixture
def start():
    spec = replace(anchor_spec().with_classes(["cat", "dog"]), conf=0.4, category_ids=(17, 18))
    write_checkpoint(Model(spec).checkpoint(), Path("start.safetensors"))
    return "start.safetensors"


def test_a_new_class_is_learned_and_the_known_ones_find_exactly_what_they_found(shapes, trained):
    """Under other names, the model knows no triangles. The new data leaves its circles and squares unlabelled."""
    source = read_checkpoint(trained.model)
    write_checkpoint(replace(source, spec=source.spec.with_classes(["ring", "block", "wedge"])), Path("a.safetensors"))
    data = lookonce.load_dataset(shapes)
    splits = {
        name: [replace(s, objects=s.objects[s.objects.class_ids == 2]) for s in data.split(name)]
        for name in data.splits
    }
    data = replace(data, classes=("block", "ring", "triangle"), splits=splits)
    run = lookonce.train(data, "a.safetensors", epochs=12, progress=False)

    assert run.scores.per_class["triangle"].ap50 > 0.7
    before, after = (
        lookonce.load(model, engine="torch", precision="float32") for model in ("a.safetensors", run.model)
    )
    assert (after.classes, after.spec.conf) == (data.classes, before.spec.conf)
    old, new = (detector(splits["val"][0].image, conf=0.001, classes=["ring", "block"]) for detector in (before, after))
    assert len(old) and old.to_dict()["detections"] == [
        row | {"class_id": 1 - row["class_id"]} for row in new.to_dict()["detections"]
    ]


def test_classes_are_added_twice_and_one_is_learned_again(start):
    first = train(labelled("a", ["fox"], ["fox"]), start, keep_classes=True)
    second = train(labelled("b", ["hen", "Dog"], ["hen"]), first.model, keep_classes=True)
    spec = read_checkpoint(second.model).spec
    assert (spec.classes, spec.category_ids) == (("cat", "dog", "fox", "hen"), (17, 18, 19, 20))
    assert found_by(second.model, "cat", "dog") == found_by(start, "cat", "dog") != []
    assert found_by(second.last, "fox") == found_by(first.model, "fox") != []
    assert list(second.scores.per_class) == ["hen"]

    again = train("a", second.model, keep_classes=True)
    assert [branch.class_ids for branch in read_checkpoint(again.model).spec.branches] == [(0, 1), (3,), (2,)]
    assert found_by(again.model, "cat", "dog", "hen") == found_by(second.model, "cat", "dog", "hen")
    assert found_by(again.model, "fox") != found_by(second.model, "fox")


def test_classes_that_the_data_does_not_list_are_named_and_dropped(start, cli):
    data = labelled("a", ["dog", "fox"], ["fox"])
    result = cli("train", data, "--model", start, "--epochs", 1, "--out", "dropped")
    assert "no longer find these classes, which the data does not list: cat." in " ".join(result.err.split())
    assert "no split has a box" not in result.err
    assert lookonce.load("dropped", engine="torch").classes == ("dog", "fox")
    result = cli("train", data, "--model", start, "--epochs", 1, "--out", "kept", "--keep-classes")
    assert "no longer" not in result.err
    assert lookonce.load("kept", engine="torch").classes == ("cat", "dog", "fox")


def test_a_class_that_never_had_a_box_does_not_hold_up_fine_tuning(start):
    data = labelled("a", ["fox", "hen"], ["fox"])
    spec = read_checkpoint(train(data, train(data, start).model).model).spec
    assert (spec.branches, spec.untrained) == ((), (1,))


@pytest.mark.parametrize(
    ("classes", "pictures", "asked", "kept"),
    [
        (("cat", "dog", "fox"), (0, 10, 3), False, {0}),
        (("cat", "dog", "fox"), (0, 9, 3), False, {0, 1}),
        (("cat", "dog", "fox"), (2, 9, 3), False, set()),
        (("cat", "dog", "fox"), (2, 10, 3), True, {0}),
        (("cat", "dog"), (0, 1), False, {0}),
        (("0", "1", "2"), (0, 0, 3), False, {0, 1}),
        (("fox", "hen"), (0, 3), False, set()),
    ],
)
def test_which_classes_are_kept(classes, pictures, asked, kept):
    source = Model(anchor_spec().with_classes(["cat", "dog"])).checkpoint()
    samples = [
        Sample(Path(), (9, 9), objects((0, 0, 5, 5, i))) for i, count in enumerate(pictures) for _ in range(count)
    ]
    assert classes_to_keep(source, classes, samples, asked) == kept


def test_a_few_unnamed_classes_are_not_taken_for_the_models_first():
    source = Model(anchor_spec(3).with_classes(["cat", "dog", "hen"])).checkpoint()
    assert classes_to_keep(source, numbered(2), [Sample(Path(), (9, 9), objects((0, 0, 5, 5, 1)))], False) == set()


def test_keeping_needs_a_trained_model_and_named_classes(start, small_cfg):
    with pytest.raises(LookonceError, match="needs a trained model"):
        train(labelled("a", ["fox"], ["fox"]), small_cfg, keep_classes=True)
    Path("a/classes.txt").unlink()
    with pytest.raises(LookonceError, match="cannot tell which classes are new"):
        train("a", start, keep_classes=True)


def test_a_resumed_run_ends_as_an_unbroken_one(start):
    def stop(status):
        if status.step == 2:
            cancel.set()

    data, cancel = labelled("a", ["fox"], ["fox"]), threading.Event()
    whole = train(data, start, keep_classes=True, epochs=5)
    with pytest.raises(Cancelled):
        train(data, start, keep_classes=True, epochs=5, out="broken", cancel=cancel, on_progress=stop)
    resumed = lookonce.train(data, out="broken", resume=True, progress=False)
    wanted, got = read_checkpoint(whole.last), read_checkpoint(resumed.last)
    assert got.spec == wanted.spec
    assert all(np.array_equal(array, wanted.tensors[name]) for name, array in got.tensors.items())


@pytest.mark.parametrize("model", ["base-voc", "nano-voc"])
def test_a_shipped_model_keeps_its_classes(model, backbone):
    small = open_model(ModelChoice(model, size=64))
    write_checkpoint(small, Path("small.safetensors"))
    run = train(labelled("a", ["fox"], ["fox"]), "small.safetensors", keep_classes=True)
    assert found_by(run.model, *small.spec.classes) == found_by("small.safetensors", *small.spec.classes) != []


def test_a_shipped_model_keeps_its_scale_nms_and_threshold():
    before = open_model(ModelChoice("nano-voc")).spec
    after = read_checkpoint(
        train(labelled("a", ["fox"], ["fox"], 2), "nano-voc", keep_classes=True, epochs=1).model
    ).spec
    assert (after.size, after.resize, after.nms, after.conf) == (before.size, before.resize, before.nms, before.conf)
