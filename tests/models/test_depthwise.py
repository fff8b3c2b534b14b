import onnx
import pytest
import torch

from lookonce.catalogue import ModelChoice, open_model
from lookonce.models.depthwise import Conv2d
from lookonce.models.tracing import engine_graph


def assert_is_pytorchs_by_another_route(conv, shape):
    x = torch.randn(2, 4, *shape).contiguous(memory_format=torch.channels_last).requires_grad_()
    ours, theirs = conv(x), torch.nn.Conv2d.forward(conv, x)
    assert type(ours.grad_fn) is not type(theirs.grad_fn)
    torch.testing.assert_close(ours, theirs)
    pull = torch.randn_like(ours)
    torch.testing.assert_close(*(torch.autograd.grad(y, [x, *conv.parameters()], pull) for y in (ours, theirs)))


@pytest.mark.parametrize(("size", "stride", "shape"), [(3, 2, (8, 10)), (5, 2, (7, 9)), (3, 3, (8, 7))])
def test_the_gradients_are_pytorchs(size, stride, shape):
    assert_is_pytorchs_by_another_route(Conv2d(4, 4, size, stride, size // 2, groups=4, bias=False), shape)


@pytest.mark.parametrize("bias", [False, True])
@pytest.mark.parametrize(("size", "stride", "padding"), [(3, 1, 1), (5, 2, 2), (3, 3, 0), (2, 1, 1), (1, 1, 0)])
def test_without_onednn_the_results_are_pytorchs(monkeypatch, size, stride, padding, bias):
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)
    assert_is_pytorchs_by_another_route(Conv2d(4, 4, size, stride, padding, groups=4, bias=bias), (8, 7))


def test_without_onednn_the_traced_graph_keeps_its_convolutions(monkeypatch):
    def operators():
        return [node.op_type for node in onnx.load_from_string(engine_graph(checkpoint)).graph.node]

    checkpoint = open_model(ModelChoice("nano-voc", size=64))
    usual = operators()
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)
    assert operators() == usual
