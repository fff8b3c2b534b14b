from dataclasses import replace
from pathlib import Path

import pytest
import torch

from lookonce.architectures.stack import Stack
from lookonce.catalogue import SHIPPED, ModelChoice, open_model
from lookonce.checkpoint import Checkpoint, read_tensors
from lookonce.data.dataset import Sample
from lookonce.layer_specs import Dropout
from lookonce.models import Model
from lookonce.training.start import starting_model, starting_spec
from tests.samples import anchor_spec, dense_spec, grid_spec, objects, region_spec


def samples(*shapes):
    return [Sample(Path(), (64, 64), objects((0, 0, width, height, 0))) for width, height in shapes]


THIN = samples(*[(2 + index / 10, 40 + index) for index in range(20)])


@pytest.mark.parametrize(
    "spec", [anchor_spec(3), anchor_spec(3, new_coords=True), region_spec(3), grid_spec(3), dense_spec(3)]
)
def test_matching_classes_keep_their_outputs(spec):
    old = Model(spec.with_classes(["cat", "sofa", "dog"]))
    source = old.checkpoint()
    new = starting_model(source, starting_spec(source, ("Dog", "fox", "hen", "couch"), THIN))
    image = torch.rand(2, 3, 64, 64)
    (old_boxes, old_scores), (boxes, scores) = (model.head.decode(model(image)) for model in (old, new))
    assert torch.allclose(boxes, old_boxes, atol=1e-3)
    # The ratio of two classes is the same under a sigmoid and a softmax.
    assert torch.allclose(scores[..., 0] / scores[..., 3], old_scores[..., 2] / old_scores[..., 1], rtol=1e-2)


@pytest.mark.parametrize("spec", [anchor_spec(), region_spec()])
def test_anchors_are_fitted_only_when_they_suit_badly_and_no_trained_output_is_kept(spec):
    spec = spec.with_classes(["cat", "dog"])
    fresh, trained = Checkpoint(spec, {}), Model(spec).checkpoint()
    assert starting_spec(fresh, ("cat",), samples(*spec.anchors, (31, 40))).anchors == spec.anchors
    assert starting_spec(trained, ("cat",), THIN).anchors == spec.anchors
    for source, classes in ((fresh, ("cat",)), (trained, ("pole",))):
        assert all(width < 5 and height > 39 for width, height in starting_spec(source, classes, THIN).anchors)


def test_a_backbone_fills_the_first_layers():
    whole = Model(anchor_spec()).checkpoint()
    backbone = replace(whole, tensors={name: array for name, array in whole.tensors.items() if ".0." in name})
    started = starting_model(backbone, whole.spec).checkpoint().tensors
    same = {name for name in started if "weight" in name and (started[name] == whole.tensors[name]).all()}
    assert same == {"layers.0.conv.weight"}


def test_shipped_weights_survive_a_layer_being_inserted(monkeypatch):
    def started():
        return open_model(ModelChoice("nano"), for_training=True).tensors

    def with_dropout(self, width):
        self.add(Dropout(0.1))
        return attention(self, width)

    before, attention = started(), Stack.attention
    monkeypatch.setattr(Stack, "attention", with_dropout)
    after = started()
    assert before.keys() != after.keys()
    assert sorted(array.tobytes() for array in before.values()) == sorted(array.tobytes() for array in after.values())


@pytest.mark.parametrize("family", ["base", "nano"])
def test_a_released_file_gets_its_family_and_what_is_frozen(family):
    stored, described = read_tensors(SHIPPED[f"{family}-voc"])[0].spec, open_model(ModelChoice(family)).spec
    assert (stored.family, stored.frozen, stored.cached_layer) == (family, described.frozen, described.cached_layer)


def test_base_starts_from_the_shipped_boxes_and_only_base_voc_keeps_its_classes(backbone):
    def outputs(classes, *choice, **settings):
        source = open_model(ModelChoice(*choice, size=64, settings=settings), for_training=True)
        with torch.no_grad():
            return starting_model(source, starting_spec(source, classes, THIN)).eval()(image)[0]

    image, classes = torch.rand(1, 3, 64, 64), ("fox", "dog")
    shipped = Model.from_checkpoint(open_model(ModelChoice("base-voc", size=64))).eval()
    voc, dog = shipped(image)[0], 9 + shipped.spec.classes.index("dog")
    base, tuned = outputs(classes, "base"), outputs(classes, "base-voc")
    assert torch.allclose(base[:9], voc[:9], atol=1e-4)
    assert torch.allclose(tuned[[*range(9), 10]], voc[[*range(9), dog]], atol=1e-4)
    assert not torch.allclose(base[10], voc[dog], atol=0.5)
    assert not torch.allclose(outputs(classes, "base", pretrained_head="false")[:9], voc[:9], atol=0.5)
