import pytest
import torch

from lookonce import models
from lookonce.layer_specs import MaxPool
from lookonce.models import blocks
from lookonce.models.norm import BatchNorm


@pytest.mark.parametrize(
    ("build", "parameters", "grids"),
    [
        (models.yolov3, 61_949_149, [13, 26, 52]),
        (models.yolov3_spp, 62_998_749, [13, 26, 52]),
        (models.yolov3_tiny, 8_852_366, [13, 26]),
    ],
)
def test_yolov3_as_published(build, parameters, grids):
    model = build()
    assert sum(parameter.numel() for parameter in model.parameters()) == parameters
    with torch.no_grad():
        assert [raw.shape for raw in model(torch.rand(1, 3, 416, 416))] == [(1, 255, side, side) for side in grids]


def test_any_class_count_and_multiple_of_32():
    model = models.yolov3_tiny(classes=3)
    boxes, scores = model.head.decode(model(torch.rand(2, 3, 64, 160)))
    assert (boxes.shape, scores.shape) == ((2, 150, 4), (2, 150, 3))


def test_yolov1_is_the_papers():
    with torch.device("meta"):
        model = models.yolov1()
        assert model(torch.empty(2, 3, 448, 448)).shape == (2, 7, 7, 30)
    kinds = [type(module) for module in model.modules()]
    assert (kinds.count(torch.nn.Conv2d), kinds.count(BatchNorm), kinds.count(blocks.Dropout)) == (24, 24, 1)
    linear = [module.weight.shape for module in model.modules() if isinstance(module, torch.nn.Linear)]
    assert linear == [(4096, 7 * 7 * 1024), (1470, 4096)]


def test_yolov1_settings():
    model = models.yolov1(classes=4, S=5, B=3, hidden=16, batch_norm=False)
    assert not any(isinstance(module, BatchNorm) for module in model.modules())
    with torch.no_grad():
        assert model(torch.rand(1, 3, 448, 448)).shape == (1, 5, 5, 19)


@pytest.mark.parametrize("side", [(6, 6), (7, 8), (9, 5)])
@pytest.mark.parametrize(("size", "stride"), [(2, 2), (2, 1), (3, 2), (5, 1), (4, 2), (1, 2), (3, 3)])
def test_max_pool_pads_as_darknet_does(side, size, stride):
    x = torch.randn(1, 2, *side) - 5
    padded = torch.nn.functional.pad(x, ((size - 1) // 2, size // 2) * 2, value=-torch.inf)
    assert torch.equal(blocks.MaxPool(MaxPool(size, stride))(x), torch.nn.functional.max_pool2d(padded, size, stride))


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    dropout, x = blocks.Dropout(0.15), torch.ones(3, 7, 99, 101)
    assert (dropout(x) == 0).float().mean() == pytest.approx(0.15, abs=0.005)
    assert dropout(x).mean() == pytest.approx(1, abs=0.005)
    assert torch.equal(dropout.eval()(x), x)


@pytest.mark.parametrize("channels", [4, 16, 24, 136])
def test_the_fast_batch_norm_has_pytorchs_gradients(channels):
    torch.manual_seed(0)
    x = (torch.randn(2, channels, 6, 8) * 2 + 3).bfloat16().contiguous(memory_format=torch.channels_last)
    push, gain = (torch.randn_like(x) + x + 1), torch.randn(channels)
    results = []
    for norm, dtype in ((BatchNorm(channels), torch.bfloat16), (torch.nn.BatchNorm2d(channels), torch.float32)):
        norm.weight.data.copy_(gain)
        given = x.detach().to(dtype).requires_grad_()
        y = norm(given)
        y.backward(push.to(dtype))
        results.append([y, given.grad, norm.weight.grad, norm.bias.grad, norm.running_var, norm.running_mean])
    assert "Folded" in type(results[0][0].grad_fn).__name__
    for ours, reference in zip(*results, strict=True):
        assert (ours - reference).norm() < 0.02 * reference.norm()
