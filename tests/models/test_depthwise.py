import pytest
import torch

from lookonce.models.depthwise import Conv2d


@pytest.mark.parametrize(("size", "stride", "shape"), [(3, 2, (8, 10)), (5, 2, (7, 9)), (3, 3, (8, 7))])
def test_the_gradients_are_pytorchs(size, stride, shape):
    conv, x = Conv2d(4, 4, size, stride, size // 2, groups=4, bias=False), torch.randn(2, 4, *shape, requires_grad=True)
    ours, theirs = conv(x), torch.nn.Conv2d.forward(conv, x)
    assert type(ours.grad_fn) is not type(theirs.grad_fn)
    pull = torch.randn_like(ours)
    torch.testing.assert_close(*(torch.autograd.grad(y, [x, conv.weight], pull) for y in (ours, theirs)))
