import re
from itertools import product
from math import e, log
from pathlib import Path

import numpy as np
import pytest
import torch

from lookonce.catalogue import ModelChoice, open_model
from lookonce.models.heads import head_for
from lookonce.models.heads.anchor import AnchorLoss, assign
from tests.doubles import kept
from tests.samples import anchor_spec, labels, region_spec


def zeros(spec, batch):
    return [torch.zeros(batch, *spec.shapes[scale.position], requires_grad=True) for scale in spec.scales]


@pytest.mark.parametrize(
    ("box_loss", "box"), [("paper", 0.25**2 + log(1.25) ** 2), ("iou", 1 - 896 / 1408 + 64 / 2960)]
)
@pytest.mark.parametrize(("ignore", "excused"), [(0.5, 1), (0.7, 0)])
def test_the_loss_by_hand(box_loss, box, ignore, excused):
    """Two images of 40 predictors each. The first has no object, and the second has a 40×32 box centred on (24, 16).

    Its best anchor is 32×32, in the coarse cell (0, 0): offset (0.75, 0.5) and log ratio (log 1.25, 0). With logits of
    zero that predictor gives (0, 0, 32, 32). It shares 28 × 32 = 896 of a union of 1408, the centres are 8 apart, and
    the box around both is 44×32. The cell's other anchor is made to predict the same box, at an IoU of 0.64.
    """
    head = head_for(anchor_spec())
    raw = [each.detach() for each in zeros(head.spec, 2)]
    raw[0][1, 4:7, 0, 0] = torch.tensor([1.0, 2.0, -1.0])  # objectness and two classes
    raw[0][1, 7 + 3, 0, 0] = log(0.5)
    settings = AnchorLoss(box_loss, box=3, object=5, no_object=0.5, classification=7, ignore=ignore)
    terms = head.loss(raw, labels([], [(4, 0, 44, 32, 1)]), settings)
    assert {name: term.item() for name, term in terms.items()} == pytest.approx(
        {
            "box": 3 * box / 2,
            "object": 5 * log(1 + 1 / e) / 2,
            "no_object": 0.5 * (80 - 1 - excused) * log(2) / 2,
            "class": 7 * (log(1 + e**2) + log(1 + e)) / 2,
        },
        rel=1e-5,
    )


def test_every_anchor_of_every_scale_is_trained():
    spec = open_model(ModelChoice("yolov3", settings={"classes": 1})).spec
    head = head_for(spec)
    for index, scale in enumerate(spec.scales):
        for slot, (width, height) in enumerate(scale.anchors):
            raw = zeros(spec, 2)
            box = 210 - width / 2, 170 - height / 2, 210 + width / 2, 170 + height / 2, 0
            head.loss(raw, labels([], [box]), AnchorLoss())["object"].backward()
            trained = [(at, *place) for at, each in enumerate(raw) for place in each.grad.nonzero().tolist()]
            assert trained == [(index, 1, slot * 6 + 4, 170 // scale.cell_size, 210 // scale.cell_size)]


@pytest.mark.parametrize("box", [(24, 24, 40, 40), (56, 56, 72, 72), (-8, -8, 8, 8)])
def test_a_centre_on_an_edge_has_a_finite_paper_loss(box):
    head = head_for(anchor_spec())
    terms = head.loss(zeros(head.spec, 1), labels([(*box, 0)]), AnchorLoss("paper", box=1))
    assert terms["box"].item() == pytest.approx(2 * 0.5**2 + log(2) ** 2)


def test_only_owned_anchors_are_used_and_a_shared_one_trains_both_scales():
    scales = anchor_spec(masks=((2, 3), (1, 2))).scales
    assert kept(assign(labels([(0, 0, 8, 8, 0)]), scales)).row.tolist() == [8]  # 8×8 is unowned, so 16×8 takes it
    assert kept(assign(labels([(0, 0, 30, 30, 0)]), scales)).row.tolist() == [0, 9]


def test_of_two_boxes_for_one_predictor_the_better_fit_wins():
    targets = kept(assign(labels([(0, 0, 26, 26, 0), (0, 0, 31, 31, 1)], [(0, 0, 26, 26, 0)]), anchor_spec().scales))
    assert (targets.image.tolist(), targets.label.tolist()) == ([0, 1], [1, 0])


@pytest.fixture(scope="module")
def assign_in_the_manual():
    page, names = (Path(__file__).parents[3] / "docs/yolov3.md").read_text("utf-8"), {}
    (code,) = [code for code in re.findall(r"```python\n(.*?)```", page, re.S) if "def assign" in code]
    exec(code, names)
    return names["assign"]


@pytest.mark.parametrize(
    "spec",
    [
        open_model(ModelChoice("yolov3", size="160x96")).spec,
        anchor_spec(size=(96, 64), masks=((2, 3), (1, 2))),
        region_spec(size=(96, 64)),
    ],
    ids=["yolov3", "a shared anchor", "v2"],
)
def test_the_plain_loops_in_the_manual_give_the_same_targets(assign_in_the_manual, spec):
    rng = np.random.default_rng(0)
    centres = rng.integers(0, np.add(spec.size, 1), (3, 200, 2))  # whole pixels, so some are on the edges of cells
    halves = np.round(np.exp(rng.uniform(0, 5, (3, 200, 2))) * 16) / 16
    scenes = np.concatenate([centres - halves, centres + halves], -1).tolist()
    predictors = [
        (index, *place)
        for index, scale in enumerate(spec.scales)
        for place in product(range(scale.rows), range(scale.columns), range(scale.boxes))
    ]
    targets = kept(assign(labels(*([(*box, 0) for box in scene] for scene in scenes)), spec.scales))
    found = {
        (image, predictors[row]): (label, pytest.approx(offset, abs=1e-5), pytest.approx(log_ratio, abs=1e-5))
        for image, label, row, offset, log_ratio, _ in zip(*(column.tolist() for column in targets), strict=True)
    }
    expected = {
        (image, predictor): target
        for image, scene in enumerate(scenes)
        for predictor, target in assign_in_the_manual(scene, spec.scales).items()
    }
    assert found == expected
    assert len({(image, label) for (image, _), (label, *_) in found.items()}) < 600  # some labels had to compete


def test_a_thousand_objects_all_get_targets():
    spec = anchor_spec(size=(512, 512))
    crowd = labels([(x * 16, y * 16, x * 16 + 9, y * 16 + 9, 0) for x in range(32) for y in range(32)])
    terms = head_for(spec).loss(zeros(spec, 1), crowd, AnchorLoss())
    assert terms["object"].item() == pytest.approx(1024 * log(2))


def test_region_classes_compete():
    head = head_for(region_spec(classes=4))
    assert head.loss(zeros(head.spec, 1), labels([(0, 0, 8, 8, 2)]), AnchorLoss())["class"].item() == pytest.approx(
        log(4)
    )


def test_the_cfg_gives_the_ignore_threshold():
    head = head_for(open_model(ModelChoice("yolov3")).spec)
    assert (head.loss_settings({}).ignore, head.loss_settings({"ignore": 0.5}).ignore) == (0.7, 0.5)


@pytest.mark.parametrize("log_ratio", [-30, -8, 8, 30])
def test_a_box_of_absurd_size_is_pulled_back(log_ratio):
    head = head_for(anchor_spec())
    raw = zeros(head.spec, 1)
    raw[0].data[0, 2:4] = log_ratio
    head.loss(raw, labels([(0, 0, 32, 32, 0)]), AnchorLoss())["box"].backward()
    assert (raw[0].grad[0, 2:4, 0, 0] * log_ratio > abs(log_ratio)).all()
