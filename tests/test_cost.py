import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

from lookonce.catalogue import ModelChoice, open_model
from lookonce.cost import gflops
from lookonce.models import Model
from tests.samples import LAYERS


@pytest.mark.parametrize(
    "choice",
    [ModelChoice("base", size="96x64"), ModelChoice("nano", size=128), ModelChoice(LAYERS / "v1-local-connected.cfg")],
)
def test_the_count_is_that_of_pytorch(choice):
    spec = open_model(choice).spec
    model = Model(spec).eval().requires_grad_(False)
    with FlopCounterMode(display=False) as counter:
        model(torch.zeros(1, *spec.shapes[0]))
    assert gflops(spec) * 1e9 == pytest.approx(counter.get_total_flops())
