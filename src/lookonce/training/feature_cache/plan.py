"""Choosing a frozen backbone's input size and time budget, from the data and the machine."""

import logging
import math
import time
from dataclasses import replace

import numpy as np
import torch

from lookonce import boxes, layer_specs
from lookonce.boxes import Size
from lookonce.data.dataset import Sample
from lookonce.models.dinov2 import Dinov2
from lookonce.models.hardware import Hardware
from lookonce.spec import ModelSpec

log = logging.getLogger(__name__)

# Sides are those of a square with the input's area.
_SIDES = range(224, 641, 32)
_LEAST_WANTED_SIDE, _USUAL_SIDE = 320, 416
_SMALL_OBJECT_PIXELS = 28
# Shares of the time that one pass of the backbone over the training pictures may take.
_PASS_SHARE, _PASS_SHARE_ABOVE_USUAL, MAX_PASS_SHARE = 0.38, 0.2, 0.6
_MAX_ASPECT = 2.5


def plan(
    spec: ModelSpec, samples: list[Sample], hardware: Hardware, seconds: float | None, *, fixed_size: bool, grow: bool
) -> tuple[ModelSpec, float | None]:
    """The spec at its chosen size, and the time budget. With `grow`, the budget is a default that may be raised."""
    side = math.sqrt(math.prod(spec.size)) if fixed_size else wanted_side(samples)
    if seconds is not None:
        block_seconds = _block_seconds(hardware)

        def one_pass(side: float) -> float:
            ratio = (side / _USUAL_SIDE) ** 2
            return len(samples) * 12 * block_seconds * ratio * (0.7 + 0.3 * ratio)  # attention is quadratic

        if grow:
            seconds = max(seconds, 60.0 * math.ceil(4 * one_pass(min(side, _USUAL_SIDE)) / 60))
        if not fixed_size:
            shares = {each: _PASS_SHARE if each <= _USUAL_SIDE else _PASS_SHARE_ABOVE_USUAL for each in _SIDES}
            side = max((s for s in _SIDES if s <= side and one_pass(s) <= shares[s] * seconds), default=_SIDES[0])
        if one_pass(side) > MAX_PASS_SHARE * seconds:
            enough = math.ceil(one_pass(side) / _PASS_SHARE / 60)
            log.warning(
                "%.0f s is too short to use all %d pictures; --time %dm would do.", seconds, len(samples), enough
            )
    return spec if fixed_size else replace(spec, size=_shaped(side, samples)), seconds


def wanted_side(samples: list[Sample]) -> int:
    """Enough for the smallest quarter of the objects, with every class counting the same."""
    shares = np.concatenate([np.sqrt(boxes.areas(s.objects.boxes) / math.prod(s.size)) for s in samples])
    class_ids = np.concatenate([sample.objects.class_ids for sample in samples])
    small = np.quantile(shares, 0.25, weights=1 / np.bincount(class_ids)[class_ids], method="inverted_cdf")
    return int(np.clip(32 * round(_SMALL_OBJECT_PIXELS / small / 32), _LEAST_WANTED_SIDE, _SIDES[-1]))


def _shaped(side: float, samples: list[Sample]) -> Size:
    """That area in the pictures' usual shape, so that most are hardly stretched."""
    aspect = math.exp(np.mean([math.log(width / height) for width, height in (sample.size for sample in samples)]))
    stretch = math.sqrt(np.clip(aspect, 1 / _MAX_ASPECT, _MAX_ASPECT))
    width = 32 * round(side * stretch / 32)
    return width, 32 * round(side * side / width / 32)


@torch.no_grad()
def _block_seconds(hardware: Hardware) -> float:
    """What one transformer block takes on this machine, for one picture of the usual side."""
    block = Dinov2(layer_specs.Dinov2((1,))).blocks[0].to(hardware.device, hardware.dtype)
    tokens = torch.ones(
        1, (_USUAL_SIDE // 16) ** 2, layer_specs.Dinov2.WIDTH, device=hardware.device, dtype=hardware.dtype
    )
    times = []
    for _ in range(12):
        start = time.perf_counter()
        block(tokens).cpu()
        times.append(time.perf_counter() - start)
    return min(times)
