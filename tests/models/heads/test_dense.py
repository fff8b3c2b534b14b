from math import log

import pytest
import torch

from lookonce.models.heads import geometry, head_for
from lookonce.models.heads.dense import DenseLoss, assign
from tests.doubles import kept
from tests.samples import dense_spec, labels


def raw_output(batch, distance, size=64):
    """Every cell predicts a square that reaches `distance` pixels each way."""
    raw = torch.zeros(batch, 11, size // 8, size // 8)
    raw[:, :4] = log(distance / 8 + 0.5)
    return raw


def assigned(scene, raw):
    side = raw.shape[-1]
    predicted = head_for(dense_spec(size=(8 * side, 8 * side)))._predict(raw)
    return kept(assign(labels(scene), (geometry.cells_of(side, side, "cpu") + 0.5) * 8, 8, predicted))


def test_a_covered_label_goes_to_cells_that_show_its_own_class():
    """All cells predict one size of box, so the middle ones fit best. They show class 1, and the others class 0."""
    raw = raw_output(1, 48, 128)
    raw[0, 9], raw[0, 10] = 6, -6
    raw[0, 9, 6:10, 6:10], raw[0, 10, 6:10, 6:10] = -6, 6
    middle = {row * 16 + column for row in range(6, 10) for column in range(6, 10)}
    covered, covering = (set(assigned([(16, 16, 112, 112, class_id)], raw).row.tolist()) for class_id in (0, 1))
    assert len(covered) == 10 and not covered & middle
    assert len(covering) == 10 and covering <= middle


def test_an_edge_takes_the_correction_at_its_own_midpoint():
    raw = raw_output(1, 16)  # the cell in row 3 and column 3 predicts (12, 12, 44, 44)
    raw[0, 4, 3, 1], raw[0, 7, 5, 3], raw[0, 4:8, 3, 3] = 0.5, -0.25, 9
    assert head_for(dense_spec()).decode(raw)[0][0, 3 * 8 + 3].tolist() == pytest.approx([16, 12, 44, 42], abs=1e-4)


def test_the_loss_by_hand():
    """Two images of 64 cells. The first has no object. The second has a 4×8 box in one cell, which predicts 8×8."""
    terms = head_for(dense_spec()).loss(raw_output(2, 4), labels([], [(10, 8, 14, 16, 1)]), DenseLoss(box=3))
    box = 3 * 0.5 * (1 - 0.5)  # weight × quality × (1 − GIoU); the total quality is under 1, so nothing divides it
    expected = {"initial_box": box, "box": box, "object": 2 * 64 * log(2), "class": 0.5 * 2 * log(2)}
    assert {name: term.item() for name, term in terms.items()} == pytest.approx(expected, rel=1e-5)


def test_repeating_a_batch_leaves_the_loss_the_same():
    head, scene = head_for(dense_spec()), [(8, 8, 40, 40, 0), (30, 30, 60, 62, 1)]
    once, twice = (head.loss(raw_output(count, 16), labels(*[scene] * count), DenseLoss()) for count in (1, 2))
    assert list(map(float, once.values())) == pytest.approx(list(map(float, twice.values())), rel=1e-5)


@pytest.mark.parametrize(
    "scene",
    [
        [(0, 0, 512, 512, 0), (15.5, 15.5, 16.5, 16.5, 1), (100, 7.5, 400, 8.5, 0)],
        [(x * 16, y * 16, x * 16 + 9, y * 16 + 9, 0) for x in range(32) for y in range(32)],
    ],
    ids=["huge, tiny and thin", "crowded"],
)
def test_every_label_gets_a_cell_and_no_cell_gets_two(scene):
    targets = assigned(scene, raw_output(1, 20, 512))
    assert len(targets.label.unique()) == len(scene)
    assert len(targets.row.unique()) == len(targets.row)


def test_boxes_around_one_centre_are_all_counted_as_having_a_target():
    nested = [(256 - reach, 256 - reach, 256 + reach, 256 + reach, 0) for reach in (20, 60, 120, 250)]
    assert head_for(dense_spec(size=(512, 512))).taught(labels(nested)).label.tolist() == [0, 1, 2, 3]
