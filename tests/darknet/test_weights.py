import struct

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from lookonce.checkpoint import Checkpoint
from lookonce.darknet.weights import read_weights, write_weights
from lookonce.errors import FileError
from lookonce.layer_specs import Connected, Conv, Detection, Local
from lookonce.spec import ModelSpec
from tests.samples import grid_spec, write

SPEC = grid_spec()
VALUES = np.arange(SPEC.stored_values, dtype="<f4")
FIRST_LAYER = 4 + 4 * 3 * 16 * 16


def weights(values, header=None):
    return write("a.weights", (header or struct.pack("<3iq", 0, 2, 5, 99)) + values.tobytes())


@pytest.mark.parametrize("header", [struct.pack("<4i", 0, 1, 0, 99), struct.pack("<3iq", 0, 2, 5, 99)])
def test_both_headers(header):
    tensors = read_weights(weights(VALUES, header), SPEC)
    assert tensors["layers.0.conv.bias"].tolist() == [0, 1, 2, 3]
    assert tensors["layers.1.linear.weight"][-1, -1] == VALUES[-1]


def test_old_connected_weights_are_transposed():
    weight = read_weights(weights(VALUES, struct.pack("<3iq", 1001, 0, 0, 0)), SPEC)["layers.1.linear.weight"]
    assert weight[1, 0] - weight[0, 0] == 1


@pytest.mark.parametrize("count", [FIRST_LAYER, len(VALUES) - 1, len(VALUES) + 1])
def test_a_wrong_length_is_refused_with_both_sizes(count):
    with pytest.raises(FileError, match=f"holds {20 + 4 * count:,} bytes.* needs {20 + VALUES.nbytes:,}"):
        read_weights(weights(np.resize(VALUES, count)), SPEC)


def test_a_backbone_must_end_with_a_layer():
    tensors = read_weights(weights(VALUES[:FIRST_LAYER]), SPEC, backbone=True)
    assert list(tensors) == ["layers.0.conv.bias", "layers.0.conv.weight"]
    with pytest.raises(FileError, match="needs"):
        read_weights(weights(VALUES[:4]), SPEC, backbone=True)


def test_diverged_weights_are_refused():
    with pytest.raises(FileError, match="NaN"):
        read_weights(weights(VALUES * np.nan), SPEC)


COUNTS = st.integers(1, 4)
HIDDEN = st.one_of(
    st.builds(Conv, COUNTS, st.sampled_from([1, 3]), padding=st.just(1), batch_normalize=st.booleans()),
    st.builds(Connected, COUNTS, batch_normalize=st.booleans()),
    st.builds(Local, COUNTS),
)


@settings(max_examples=50, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(HIDDEN, max_size=4), st.integers(0, 2**32))
def test_any_network_keeps_every_bit_through_a_weights_file(hidden, seed):
    head = Detection(1, 1, 1)
    spec = ModelSpec("any", (*hidden, Connected(head.channels), head), ("a",), (4, 4))
    values = np.random.default_rng(seed).integers(0, 2**32, spec.stored_values, np.uint32).view("<f4")
    first = weights(np.nan_to_num(values), struct.pack("<3iq", 0, 2, 0, 0))
    tensors = read_weights(first, spec)
    assert {name: array.shape for name, array in tensors.items()} == spec.tensors
    write_weights(Checkpoint(spec, dict(sorted(tensors.items()))), again := first.with_stem("again"))
    assert again.read_bytes() == first.read_bytes()
