from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

import lookonce
from lookonce import branches
from lookonce.catalogue import ModelChoice, open_model
from lookonce.checkpoint import write_checkpoint
from lookonce.errors import LookonceError
from lookonce.models import Model
from lookonce.spec import Branch
from tests.samples import LAYERS, anchor_spec, dense_spec, grid_spec, labels, picture, region_spec


def joined(spec):
    """A model, one with two classes on the same trunk, and both joined. The first one's class 0 is not reported."""
    old = open_model(ModelChoice(spec)) if isinstance(spec, Path) else Model(spec).checkpoint()
    new, trunk = Model(old.spec.with_classes(["x", "y"])), branches.trunk_length(old.spec)
    new.load_tensors({name: array for name, array in old.tensors.items() if int(name.split(".")[1]) < trunk})
    count = len(old.spec.classes)
    parts = [branches.Part(old, (None, *range(1, count))), branches.Part(new.checkpoint(), (count, 0))]
    return old, new.checkpoint(), branches.join(parts, trunk, tuple(f"c{index}" for index in range(count + 1)))


def decoded(checkpoint, images):
    model = Model.from_checkpoint(checkpoint).eval()
    return model.head.decode(model(images))


@pytest.mark.parametrize("spec", [dense_spec(80), *sorted(LAYERS.glob("*.weights"))], ids=lambda spec: spec.name)
def test_each_branch_gives_what_its_own_model_gives(spec):
    old, new, both = joined(spec)
    images = torch.rand(2, *old.spec.shapes[0])
    (old_boxes, old_scores), (new_boxes, new_scores), (boxes, scores) = (decoded(m, images) for m in (old, new, both))
    rows, wanted = old_boxes.shape[1], torch.zeros_like(scores)
    wanted[:, :rows, 1:-1], wanted[:, rows:, [-1, 0]] = old_scores[..., 1:], new_scores
    assert torch.equal(boxes, torch.cat([old_boxes, new_boxes], 1))
    assert torch.equal(scores, wanted)
    for (part, _), whole in zip(branches.split(both), (old, new), strict=True):
        assert part.spec.layers == whole.spec.layers
        assert all(np.array_equal(part.tensors[name], array) for name, array in whole.tensors.items())


@pytest.mark.parametrize("spec", [anchor_spec(), region_spec(), grid_spec(), dense_spec()], ids=lambda spec: spec.name)
def test_only_the_last_branch_learns_and_only_from_its_own_classes(spec):
    model, images = Model.from_checkpoint(joined(spec)[2]), torch.rand(1, 3, 64, 64)

    def loss(*rows):
        return sum(model.head.loss(model(images), labels(rows), model.head.loss_settings({})).values())

    own, kept = (4, 4, 30, 30, 2), (34, 34, 60, 60, 1)
    assert loss(own, kept).item() == loss(own).item() != loss((*own[:4], 0)).item()
    loss(own).backward()
    learning = {int(name.split(".")[1]) for name, weight in model.named_parameters() if weight.grad is not None}
    assert learning and learning <= set(model.spec.branch_spans[-1])


@pytest.mark.parametrize("file", ["model.onnx", "model.xml", "model.cfg"])
def test_an_export_finds_the_same(file):
    write_checkpoint(joined(LAYERS / "v7-swish-se-new-coords.weights")[2], path := Path("both.safetensors"))
    lookonce.export(path, out=file)
    photo = picture("a.png", (64, 64))
    wanted, found = (
        lookonce.load(model, engine=engine, precision="float32")(photo, conf=0.001)
        for model, engine in ((path, "torch"), (file, "torch" if file.endswith("cfg") else None))
    )
    assert {"c0", "c1"} <= set(wanted.names)
    assert sorted(found.names) == sorted(wanted.names)
    assert found.scores == pytest.approx(wanted.scores, abs=1e-4)


def test_darknet_cannot_hold_two_region_layers():
    write_checkpoint(joined(LAYERS / "v2-reorg-region.weights")[2], Path("both.safetensors"))
    with pytest.raises(LookonceError, match=r"only in \[yolo\] layers"):
        lookonce.export("both.safetensors", "darknet")


@pytest.mark.parametrize(
    ("last", "message"),
    [(Branch(99, (2, 0)), "no output layer"), (Branch(3, (7, 0)), "does not have"), (Branch(3, (2,)), "has 2 classes")],
)
def test_branches_that_do_not_fit_are_refused(last, message):
    spec = joined(dense_spec())[2].spec
    with pytest.raises(LookonceError, match=message):
        replace(spec, branches=(spec.branches[0], last))


def test_a_branch_of_nano_trains_the_layers_that_nano_trains():
    whole = open_model(ModelChoice("nano-voc"))
    spec, parts = whole.spec, [branches.Part(whole, (index,) + (None,) * 19) for index in range(2)]
    both = branches.join(parts, branches.trunk_length(spec), ("a", "b")).spec
    trained = [name.split(".", 2)[1:] for name in both.tensors if not both.is_frozen(name)]
    assert [f"layers.{both.original_index(int(index))}.{rest}" for index, rest in trained] == [
        name for name in spec.tensors if not spec.is_frozen(name)
    ]
