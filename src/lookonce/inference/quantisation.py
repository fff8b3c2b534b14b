"""Running a checkpoint's convolutions in 8 bits on OpenVINO, from the activation statistics that it carries.

This happens while the graph is compiled, with no pictures and no NNCF. Weights keep to 7 bits, because processors
without VNNI add pairs of products in 16 bits. Three standard steps make up for the coarse weights:

1. Each input channel is scaled to share its range between activations and weights (SmoothQuant, Xiao et al., 2023).
2. The rounding errors within each kernel cancel, since neighbouring pixels are alike (SQuant, Guo et al., 2022).
3. The bias takes up the mean error that remains (Nagel et al., 2019).
"""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import openvino
from openvino import opset13 as ops

from lookonce.boxes import Floats
from lookonce.checkpoint import Checkpoint, Statistics
from lookonce.images import Pixels
from lookonce.inference.graphs import trace
from lookonce.openvino_core import CORE

_MAX_WEIGHT, _ACTIVATION_LEVELS = 63, 256
_SMALLEST_SHARE = 1e-3  # of the largest channel's range; a dead channel is treated as having this much


def measure(checkpoint: Checkpoint, inputs: Iterable[Pixels]) -> Statistics:
    """The statistics of each convolution that is worth quantising, over some of the network's inputs [H, W, C].

    The first and the output layers stay in float32. So do depthwise ones, which are sensitive and no faster in int8.
    """
    spec, graph = checkpoint.spec, CORE.read_model(trace(checkpoint))
    outputs = {index for scale in spec.scales for index in scale.inputs}
    convolutions = dict(sorted(_convolutions(graph).items())[1:])
    layers = [index for index in convolutions if index not in outputs]
    reductions = [
        reduce(convolutions[index].input_value(0), np.array([0, 2, 3]))
        for index in layers
        for reduce in (ops.reduce_min, ops.reduce_max, ops.reduce_mean)
    ]
    probe = openvino.Model(reductions, graph.get_parameters())
    compiled = CORE.compile_model(probe, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    by_picture = [compiled([pixels[None]]).to_tuple() for pixels in inputs]
    by_reduction = map(np.stack, zip(*by_picture, strict=True))  # three for each layer, of [pictures, channels]
    return {
        index: np.stack([next(by_reduction).min(0), next(by_reduction).max(0), next(by_reduction).mean(0)])
        for index in layers
    }


def quantise(graph: Any, statistics: Statistics) -> None:
    """Change an engine's graph in place."""
    convolutions = _convolutions(graph)
    for index, channels in statistics.items():
        _quantise_convolution(convolutions[index], *channels)
    graph.validate_nodes_and_infer_types()


def round_kernels(weights: Floats) -> Floats:
    """Whole numbers near `weights` [out, in, k, k], such that each kernel's sum is off by no more than a half."""
    kernels = weights.reshape(*weights.shape[:2], -1)
    rounded = kernels.round()
    errors = kernels - rounded
    missing = errors.sum(2, keepdims=True).round()
    # The weights that came closest to being rounded the other way are the ones that move.
    rank = np.argsort(-errors * np.sign(missing), 2).argsort(2)
    moved = rounded + np.sign(missing) * (rank < np.abs(missing))
    return moved.clip(-_MAX_WEIGHT, _MAX_WEIGHT).reshape(weights.shape)


def _convolutions(graph: Any) -> dict[int, Any]:
    """The ungrouped ones, by the index of their layer."""
    nodes = (node for node in graph.get_ops() if node.get_type_name() == "Convolution")
    matches = ((re.match(r"/model/layers\.(\d+)/conv/", node.get_friendly_name()), node) for node in nodes)
    return {int(match[1]): node for match, node in matches if match}


def _quantise_convolution(node: Any, low: Floats, high: Floats, mean: Floats) -> None:
    weights = node.input_value(1).get_node().get_data()
    relative = weights / _largest_of_each_filter(weights)
    weight_ranges = np.sqrt(np.square(relative).mean((0, 2, 3)))
    gains = np.sqrt(_floored(np.maximum(high, -low)) / _floored(weight_ranges))
    scaled_input = ops.multiply(node.input_value(0), (1 / gains)[None, :, None, None])
    limits = _limits((low / gains).min(), (high / gains).max())
    node.set_argument(0, ops.fake_quantize(scaled_input, *limits, *limits, _ACTIVATION_LEVELS).output(0))

    weights = weights * gains[:, None, None]
    steps = _largest_of_each_filter(weights) / _MAX_WEIGHT
    whole = round_kernels(weights / steps)
    node.set_argument(1, ops.multiply(ops.convert(ops.constant(whole.astype(np.int8)), np.float32), steps).output(0))

    readers = node.output(0).get_target_inputs()
    mean_error = (weights - whole * steps).sum((2, 3)) @ (mean / gains)
    corrected = ops.add(node, mean_error[None, :, None, None])
    for reader in readers:
        reader.replace_source_output(corrected.output(0))


def _limits(low: float, high: float) -> tuple[np.float32, np.float32]:
    """The range of the quantised input. Zero is one of its levels, so that padding stays exact."""
    low, high = min(low, 0), max(high, 1e-12)
    step = (high - low) / (_ACTIVATION_LEVELS - 1)
    low = round(low / step) * step
    return np.float32(low), np.float32(low + (_ACTIVATION_LEVELS - 1) * step)


def _largest_of_each_filter(weights: Floats) -> Floats:
    return np.abs(weights).max((1, 2, 3), keepdims=True).clip(1e-12)


def _floored(ranges: Floats) -> Floats:
    return ranges.clip(np.maximum(_SMALLEST_SHARE * ranges.max(), 1e-12))
