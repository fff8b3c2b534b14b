"""Box arithmetic that the heads share. Boxes are x1, y1, x2, y2, and all arguments broadcast."""

from collections.abc import Hashable
from functools import cache

import torch
from torch import Tensor

from lookonce.models.heads.head import Labels

_TINY = 1e-9
_CHUNK_PAIRS = 1 << 21  # of a label and a cell; comparing this many takes about 100 MB


def corners(centre: Tensor, size: Tensor) -> Tensor:
    return torch.cat([centre - size / 2, centre + size / 2], -1)


def centre_and_size(boxes: Tensor) -> tuple[Tensor, Tensor]:
    return (boxes[..., :2] + boxes[..., 2:]) / 2, boxes[..., 2:] - boxes[..., :2]


def iou(a: Tensor, b: Tensor) -> Tensor:
    (ax1, ay1, ax2, ay2), (bx1, by1, bx2, by2) = a.unbind(-1), b.unbind(-1)
    shared = (ax2.minimum(bx2) - ax1.maximum(bx1)).relu() * (ay2.minimum(by2) - ay1.maximum(by1)).relu()
    return shared / ((ax2 - ax1) * (ay2 - ay1) + (bx2 - bx1) * (by2 - by1) - shared).clamp(min=_TINY)


def distance_iou(a: Tensor, b: Tensor) -> Tensor:
    """IoU less the squared distance between centres over the squared diagonal of the box that holds both."""
    distance = (centre_and_size(a)[0] - centre_and_size(b)[0]).square().sum(-1)
    diagonal = (a[..., 2:].maximum(b[..., 2:]) - a[..., :2].minimum(b[..., :2])).square().sum(-1)
    return iou(a, b) - distance / diagonal.clamp(min=_TINY)


def generalised_iou(a: Tensor, b: Tensor) -> Tensor:
    """IoU less the share of the box around both that neither covers. `a` may be inside out, and then has no area."""
    shared = _area((a[..., 2:].minimum(b[..., 2:]) - a[..., :2].maximum(b[..., :2])).relu())
    union = _area((a[..., 2:] - a[..., :2]).relu()) + _area(b[..., 2:] - b[..., :2]) - shared
    around = _area(a[..., 2:].maximum(b[..., 2:]) - a[..., :2].minimum(b[..., :2]))
    return shared / union + union / around - 1


def _area(size: Tensor) -> Tensor:
    return size[..., 0] * size[..., 1]  # the gradient of `prod` makes the host wait for a GPU


def cells_of(rows: int, columns: int, device: torch.device) -> Tensor:
    """Every cell of a grid as x, y, row by row: [rows · columns, 2]."""
    y, x = torch.meshgrid(torch.arange(rows, device=device), torch.arange(columns, device=device), indexing="ij")
    return torch.stack([x, y], -1).reshape(-1, 2).float()


def locate(centre: Tensor, stride: tuple[float, float], grid: tuple[int, int]) -> tuple[Tensor, Tensor]:
    """The cell that holds each centre, and the offset in it from 0 to 1. The image's far edge is in the last cell."""
    position = centre / constant(stride, centre.device)
    cell = position.floor().clamp(min=0).minimum(constant(grid, centre.device) - 1)
    return cell.long(), position - cell


def first_of_each(keys: Tensor, priority: Tensor) -> Tensor:
    """A mask that keeps one item for each distinct key: the one with the highest priority."""
    order = priority.argsort(descending=True, stable=True)
    order = order[keys[order].argsort(stable=True)]
    first = keys[order].diff(prepend=keys.new_full((1,), -1)) != 0
    return first.scatter(0, order, first)


def spread(values: Tensor, shape: torch.Size, index: Tensor) -> Tensor:
    """Zeros of that shape, with each of `values` added at its flat `index`."""
    return torch.zeros(shape, device=values.device).flatten().index_add_(0, index, values.float()).view(shape)


def chunks(labels: int, cells: int) -> list[slice]:
    """Slices of the labels, each short enough to compare with that many cells at once. There is always one."""
    length = max(1, _CHUNK_PAIRS // cells)
    return [slice(start, start + length) for start in range(0, max(1, labels), length)]


def under_ignored(cell: Tensor, stride: Tensor, labels: Labels) -> Tensor:
    """[B, N]: whether each cell [N, 2] lies under a crowd or a difficult object, or holds its centre."""
    image, label = labels.ignored
    centre, size = centre_and_size(labels.boxes[image, label, None])
    count = cell.new_zeros(len(labels.boxes), len(cell))
    for part in chunks(len(image), len(cell)):
        under = (((cell + 0.5) * stride - centre[part]).abs() <= size[part].maximum(stride) / 2).all(-1)
        count.index_add_(0, image[part], under.float())
    return count > 0


@cache
def constant(values: Hashable, device: torch.device) -> Tensor:
    """Numbers as a float tensor. It is made once, because each copy to a GPU makes the host wait."""
    with torch.inference_mode(False):  # training may use it later
        return torch.tensor(values, dtype=torch.float32, device=device)
