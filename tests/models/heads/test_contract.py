"""What every head must do."""

from dataclasses import replace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.overrides import TorchFunctionMode

from lookonce.errors import LookonceError
from lookonce.models import Model
from lookonce.models.heads import geometry, head_for
from tests.samples import anchor_spec, dense_spec, grid_spec, labels, region_spec

SIZE = 96, 64
SPECS = {
    "v1": grid_spec(size=SIZE, side=3),
    "v1, three boxes": grid_spec(size=SIZE, side=3, boxes=3),
    "v2": region_spec(size=SIZE),
    "v3": anchor_spec(size=SIZE),
    "v4": anchor_spec(size=SIZE, masks=((2, 3), (1, 2)), scale_x_y=1.2),
    "v7": anchor_spec(size=SIZE, scale_x_y=2.0, new_coords=True),
    "dense": dense_spec(size=SIZE),
}
SCENES = [[(4, 4, 20, 14, 0), (50, 10, 90, 60, 1)], [], [(30, 30, 60, 62, 1)]]
pytestmark = pytest.mark.parametrize("spec", SPECS.values(), ids=SPECS)


def random_maps(spec, batch, spread=1.0):
    torch.manual_seed(0)
    return [(spread * torch.randn(batch, *spec.shapes[scale.position])).requires_grad_() for scale in spec.scales]


def loss(head, maps, scenes):
    return head.loss(head(maps), labels(*scenes), head.loss_settings({}))


@given(
    x=st.sampled_from([0, 16, 32, 96]) | st.floats(0, 96),
    y=st.sampled_from([0, 32, 64]) | st.floats(0, 64),
    width=st.floats(0.5, 96),
    height=st.floats(0.5, 64),
)
def test_targets_decode_to_their_label_even_on_an_edge(spec, x, y, width, height):
    box = [x - width / 2, y - height / 2, x + width / 2, y + height / 2]
    taught = head_for(spec).taught(labels([], [(*box, 1)]))
    assert set(taught.image.tolist()) == {1}
    for decoded, (left, top, right, bottom) in zip(taught.boxes.tolist(), taught.cells.tolist(), strict=True):
        assert decoded == pytest.approx(box, abs=1e-3)
        # The dense head may choose any cell in the box. The others choose the one that holds its centre.
        x1, y1, x2, y2 = box if spec.name == "dense" else (x, y, x, y)
        assert -1e-3 <= left <= x2 + 1e-3 and x1 - 1e-3 <= right <= 96.01
        assert -1e-3 <= top <= y2 + 1e-3 and y1 - 1e-3 <= bottom <= 64.01


@pytest.mark.parametrize("rival", [(10, 10, 14, 14), (11, 11, 13, 13)], ids=["the same box", "in the same cell"])
def test_the_labels_with_no_target_are_those_that_the_loss_leaves_out(spec, rival):
    head, maps = head_for(spec), random_maps(spec, 1)
    scene = [(10, 10, 14, 14, 0), (*rival, 0), (50, 10, 90, 60, 0)]

    def is_learned(index):
        other_class = [(*row[:4], int(at == index)) for at, row in enumerate(scene)]
        return loss(head, maps, [other_class])["class"] != loss(head, maps, [scene])["class"]

    with_target = set(head.taught(labels(scene)).label.tolist())
    assert with_target == set(filter(is_learned, range(3)))
    assert len(with_target) == 2


class LargestTensor(TorchFunctionMode):
    values = 0

    def __torch_function__(self, function, types, arguments=(), options=None):
        result = function(*arguments, **options or {})
        if isinstance(result, torch.Tensor):
            self.values = max(self.values, result.numel())
        return result


def test_crowded_pictures_take_bounded_memory_and_get_the_same_loss(spec, monkeypatch):
    if not spec.name.startswith("grid"):  # YOLOv1's size is fixed
        spec = replace(spec, size=(256, 256))
    head, maps = head_for(spec), random_maps(spec, 1)
    corners = torch.rand(1200, 2) * (torch.tensor(spec.size) - 20)
    scene = [(x, y, x + 19, y + 12, 0, *(["crowd"] if at % 2 else [])) for at, (x, y) in enumerate(corners.tolist())]
    at_once = loss(head, maps, [scene])
    monkeypatch.setattr(geometry, "_CHUNK_PAIRS", 10_000)
    with LargestTensor() as largest:
        assert loss(head, maps, [scene]) == at_once
    assert largest.values < 50_000  # 600 labels by the 1,024 cells of the dense head would be twelve times that


def test_the_loss_is_least_where_decoding_gives_the_labels(spec):
    head, maps = head_for(spec), random_maps(spec, 3, spread=0.1)
    optimizer = torch.optim.Adam(maps, 0.1, betas=(0.9, 0.9))
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, 200)
    for _ in range(200):
        optimizer.zero_grad()
        sum(loss(head, maps, SCENES).values()).backward()
        optimizer.step()
        schedule.step()
    for boxes, scores, scene in zip(*head.decode(head(maps)), SCENES, strict=True):
        rows, class_ids = (scores > 0.5).nonzero(as_tuple=True)
        assert {(*boxes[row].round().tolist(), int(c)) for row, c in zip(rows, class_ids, strict=True)} == set(scene)


def test_a_batch_is_the_mean_of_its_images(spec):
    if spec.name == "dense":
        pytest.skip("this head divides by the targets of the whole batch, and test_dense.py checks that")
    head, maps = head_for(spec), random_maps(spec, 3)
    alone = [loss(head, [each[[index]] for each in maps], [scene]) for index, scene in enumerate(SCENES)]
    for name, term in loss(head, maps, SCENES).items():
        assert term.item() == pytest.approx(sum(each[name].item() for each in alone) / 3, rel=1e-5)


@pytest.mark.parametrize("spread", [0, 100])
@pytest.mark.parametrize("scenes", [SCENES, [[], [], []], [[(22, 22, 42, 42, 0)], [(95, 63, 97, 65, 0)], []]])
def test_gradients_are_finite(spec, spread, scenes):
    maps = random_maps(spec, 3, spread)
    total = sum(loss(head_for(spec), maps, scenes).values())
    total.backward()
    assert total.isfinite()
    assert all(each.grad.isfinite().all() for each in maps)


def test_an_ignored_box_is_neither_a_target_nor_background(spec):
    head, maps = head_for(spec), random_maps(spec, 1)
    assert not any(loss(head, maps, [[(0, 0, *SIZE, 0, "crowd")]]).values())
    small, empty = loss(head, maps, [[(1, 1, 3, 3, 0, "difficult")]]), loss(head, maps, [[]])
    assert 0 < sum(small.values()) < sum(empty.values())
    assert all(small[name] <= empty[name] for name in small)


def test_boxes_are_float32_under_bfloat16(spec):
    model = Model(spec)
    with torch.autocast("cpu", torch.bfloat16):
        boxes, scores = model.head.decode(model(torch.rand(1, 3, 64, 96)))
    assert boxes.dtype == scores.dtype == torch.float32
    assert not torch.equal(boxes, boxes.bfloat16().float())


def test_every_output_channel_has_its_own_role(spec):
    for scale in spec.scales:
        assert len(set(head_for(spec).channel_roles(scale))) == scale.layer.channels


def test_weights_are_settable_and_checked(spec):
    head, maps = head_for(spec), random_maps(spec, 3)
    terms = head.loss(head(maps), labels(*SCENES), head.loss_settings({"classification": "3", "box": ".0"}))
    assert terms["class"].item() == pytest.approx(3 * loss(head, maps, SCENES)["class"].item())
    assert terms.get("box", terms.get("size")) == 0
    for wrong in ({"boks": 1}, {"box": -1}):
        with pytest.raises(LookonceError, match=r"bo[kx]"):
            head.loss_settings(wrong)
