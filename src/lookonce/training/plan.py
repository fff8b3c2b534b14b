"""What a run chooses by itself: the model, its scale and tiles, the windows that it trains on, and the time."""

import logging
import math
import time
from dataclasses import replace

import numpy as np
import torch

from lookonce import cost
from lookonce.boxes import Size
from lookonce.catalogue import ModelChoice
from lookonce.data.dataset import Sample
from lookonce.data.scale import ObjectSizes, size_quantiles
from lookonce.models.hardware import Hardware
from lookonce.spec import MAX_SIDE, ModelSpec
from lookonce.training.recipe import RECIPES, Recipe

log = logging.getLogger(__name__)

# The default time grows with the training pictures, from five minutes to just under ten.
_MIN_SECONDS, _MAX_SECONDS, _SECONDS_A_PICTURE = 300, 595, 1.4
# An input's side here is that of a square with the same area.
_MIN_SIDE, _USUAL_SIDE = 224, 416
# Shares of the time that one pass of a frozen backbone over the training pictures may take.
_PASS_SHARE, _PASS_SHARE_ABOVE_USUAL, MAX_PASS_SHARE = 0.38, 0.25, 0.6
_MIN_WINDOW, _MAX_WINDOW, _MAX_WHOLE_SIDE = 256, 640, 720
_MAX_WINDOW_SHARE = 0.6  # of the input's area; a larger window saves too little, so the whole picture is used
_USUAL_BATCH, _MAX_BATCH, _STEPS_AN_EPOCH = 8, 64, 32


def choose_model(samples: list[Sample]) -> str:
    """`base` learns more from each label. Where it would need tiles, `nano` learns faster and predicts far faster."""
    if ObjectSizes.of(samples).wanted_side <= RECIPES["base"].max_side:
        return "base"
    log.info("The objects are small, so the model is nano, which can afford to see the pictures in detail.")
    return "nano"


def default_seconds(samples: list[Sample]) -> float:
    return float(np.clip(round(_SECONDS_A_PICTURE * len(samples)), _MIN_SECONDS, _MAX_SECONDS))


def with_chosen_input(spec: ModelSpec, choice: ModelChoice, samples: list[Sample]) -> ModelSpec:
    """With the scale, resize rule and NMS that the user left open. A checkpoint keeps its own."""
    if not (RECIPES[spec.family].max_side and choice.is_built_in):
        return spec
    # With padding and plain NMS, readers such as Ultralytics find the same boxes in an export.
    nms = spec.nms if choice.nms else replace(spec.nms, kind="iou")
    spec = replace(spec, resize=spec.resize if choice.resize else "pad", nms=nms)
    return with_scale(spec, RECIPES[spec.family], samples) if choice.size is None else spec


def with_scale(spec: ModelSpec, recipe: Recipe, samples: list[Sample]) -> ModelSpec:
    """At the size that the objects need: in one pass if the family can afford that, and otherwise in tiles."""
    sizes = ObjectSizes.of(samples)
    side = sizes.wanted_side
    # In one pass, every object must be learned at this one scale: in a window, or in a picture that is not too large.
    one_scale = side <= _MAX_WHOLE_SIDE or sizes.fit_in(_MAX_WINDOW, side)
    if one_scale and side <= recipe.max_side and max(sizes.size(side)) <= MAX_SIDE:
        return replace(spec, size=sizes.size(side), tiling=None)
    return replace(spec, size=(recipe.tile, recipe.tile), tiling=sizes.tiling(side, recipe.tile))


def fit_to_time(
    spec: ModelSpec,
    samples: list[Sample],
    hardware: Hardware,
    seconds: float,
    *,
    shrink: bool,
    grow: bool,
    scored: int = 0,
) -> tuple[ModelSpec, float]:
    """A frozen backbone should run on every picture. The input may `shrink` for that, and a default time may `grow`.

    It also runs on `scored` validation and test pictures.
    """
    sizes, speed = ObjectSizes.of(samples), _gflops_a_second(hardware)

    def one_pass(size: Size) -> float:
        return len(samples) * cost.gflops(replace(spec, size=size)) / speed

    if grow:
        seconds = max(seconds, 60.0 * math.ceil(4 * min(one_pass(spec.size), one_pass(sizes.size(_USUAL_SIDE))) / 60))
    if shrink and spec.tiling is None:
        side = math.sqrt(math.prod(spec.size))
        with_scoring = 1 + min(1, scored / len(samples))  # larger splits are only sampled
        while side > _MIN_SIDE:
            share = _PASS_SHARE if side <= _USUAL_SIDE else _PASS_SHARE_ABOVE_USUAL
            if with_scoring * one_pass(spec.size) <= seconds * share:
                break
            side = max(_MIN_SIDE, 32 * math.ceil(side / 32 - 1))
            spec = replace(spec, size=sizes.size(side))
    if one_pass(spec.size) > MAX_PASS_SHARE * seconds:
        enough = math.ceil(one_pass(spec.size) / _PASS_SHARE / 60)
        log.warning("%.0f s is too short to use all %d pictures; --time %dm would do.", seconds, len(samples), enough)
    return spec, seconds


def window_size(spec: ModelSpec, samples: list[Sample]) -> Size:
    """Twice the size of a large object, or the whole input if that is not much larger."""
    width, height = spec.size
    if spec.tiling and len(spec.tiling.sides) != 1:  # each level learns the objects that fill a whole tile
        return spec.size
    large, largest = size_quantiles([sample.objects_for(spec) for sample in samples], [0.9, 0.97]).max(1)
    window = int(np.clip(32 * math.ceil(max(2 * large, 1.4 * largest) / 32), _MIN_WINDOW, _MAX_WINDOW))
    size = min(window, width), min(window, height)
    return size if largest <= window and math.prod(size) <= _MAX_WINDOW_SHARE * width * height else spec.size


def batch_size(spec: ModelSpec, pictures: int, hardware: Hardware) -> int:
    """On a GPU, the largest batch that fits in memory and still gives 32 steps an epoch. A CPU is no faster past 8."""
    if not hardware.is_cuda:
        return _USUAL_BATCH
    # Weights are held with their gradient, EMA and two moments. A layer keeps up to four maps for its gradient.
    room = 0.7 * torch.cuda.mem_get_info(hardware.device)[0] - 6 * 4 * spec.stored_values
    fits = room // (4 * hardware.dtype.itemsize * spec.activations)
    return 2 ** int(math.log2(np.clip(min(fits, max(_USUAL_BATCH, pictures // _STEPS_AN_EPOCH)), 2, _MAX_BATCH)))


def _gflops_a_second(hardware: Hardware) -> float:
    """What a transformer gets from this machine as busy as it is now, judged by a convolution of its layers' size."""
    x, weight = (
        torch.ones(shape, device=hardware.device, dtype=hardware.dtype).to(memory_format=torch.channels_last)
        for shape in ((4, 384, 26, 26), (1536, 384, 1, 1))
    )
    times = []
    for _ in range(9):
        start = time.perf_counter()
        torch.conv2d(x, weight)[0, 0, 0].cpu()
        times.append(time.perf_counter() - start)
    return 0.85 * 2 * x.numel() * len(weight) / 1e9 / float(np.median(times))
