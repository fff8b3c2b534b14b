import pytest
import torch

from lookonce.models.heads import head_for
from lookonce.models.heads.grid import GridLoss, assign
from tests.doubles import kept
from tests.samples import grid_spec, labels


@pytest.mark.parametrize(("iou_confidence", "target"), [(True, 0.25), (False, 1)])
def test_the_loss_by_hand(iou_confidence, target):
    """A 2×2 grid on 64 pixels. The first image has no object. The second has a 16×16 box centred on (48, 16).

    That is the cell in row 0 and column 1, with offset (0.5, 0.5) and roots (0.5, 0.5). The cell's first box is 1×1
    and far off. Its second is 32×32 around the label, for an IoU of 0.25, so it is responsible.
    """
    raw = torch.zeros(2, 2, 2, 12)
    raw[0, 1, 1, :4] = torch.tensor([0.9, 0.9, 0.2, -0.4])  # classes do not count in an empty cell
    raw[1, 0, 1] = torch.tensor([0.3, 0.6, 0.1, 0.7, 0, 0, 0.125, 0.125, 0.625, 0.25, 0.5**0.5, 0.5**0.5])
    terms = head_for(grid_spec()).loss(raw, labels([], [(40, 8, 56, 24, 1)]), GridLoss(iou_confidence=iou_confidence))
    assert {name: term.item() for name, term in terms.items()} == pytest.approx(
        {
            "centre": 5 * (0.125**2 + 0.25**2) / 2,
            "size": 5 * 2 * (0.5**0.5 - 0.5) ** 2 / 2,
            "object": (0.7 - target) ** 2 / 2,
            "no_object": 0.5 * (0.2**2 + 0.4**2 + 0.1**2) / 2,
            "class": (0.3**2 + 0.4**2) / 2,
        },
        rel=1e-5,
    )


def test_the_responsible_box_is_chosen_with_centre_and_size_in_the_same_units():
    """Box 2 is the label moved by 0.3 cells. Moved by 0.3 images it would miss, and box 0 would win."""
    raw = torch.zeros(1, 7, 7, 17)
    raw[0, 3, 3, 5:] = torch.tensor([0.5, 0.5, 0.3, 0.3, 0.5, 0.5, 0, -0.1, 0.8, 0.5, 0.5, 0.5])
    head = head_for(grid_spec(size=(70, 70), side=7, boxes=3))
    head.loss(raw.requires_grad_(), labels([(26.25, 26.25, 43.75, 43.75, 0)]), GridLoss())["object"].backward()
    assert raw.grad.nonzero().tolist() == [[0, 3, 3, 2 + 2]]


@pytest.mark.parametrize("root", [0, -0.3])
def test_zero_and_negative_sizes_are_pushed_up(root):
    raw = torch.full((1, 2, 2, 7), float(root), requires_grad=True)
    head_for(grid_spec(boxes=1)).loss(raw, labels([(8, 8, 24, 24, 0)]), GridLoss())["size"].backward()
    assert raw.grad[0, 0, 0, 5:].tolist() == pytest.approx([5 * 2 * (root - 0.5)] * 2)


def test_a_cell_keeps_its_largest_box():
    targets = kept(assign(labels([(0, 0, 8, 8, 0), (0, 0, 30, 20, 1), (40, 0, 60, 20, 0)]), 2, (64, 64)))
    assert (targets.label.tolist(), targets.cell.tolist()) == ([1, 2], [[0, 0], [1, 0]])
