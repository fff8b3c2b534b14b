"""Which optimiser moves each weight, and how fast. Every group has a `peak_lr` for the schedule to scale."""

import math

import torch
from torch import Tensor

from lookonce.models.hardware import Hardware
from lookonce.models.model import Model
from lookonce.training.optimizers.muon import Muon
from lookonce.training.recipe import Recipe

_WEIGHT_DECAY = {"adamw": 0.05, "adam": 0.0, "sgd": 5e-4, "muon": 0.3}
_FULL_RATE_INPUTS = 256
_FULL_RATE_BARE_INPUTS = 64  # for a layer with no batch norm
_ADAM_SHARE = 0.3  # of Muon's rate, for the output layers, biases and batch norm
_FEW_PICTURES = 500
_PROBE_RATE, _PROBE_DECAY = 0.67, 0.1


def optimizers_for(
    model: Model, recipe: Recipe, hardware: Hardware, auxiliary: list[Tensor]
) -> list[torch.optim.Optimizer]:
    """`auxiliary` are the weights of an auxiliary loss, which are no part of the model."""
    decay, muon = _WEIGHT_DECAY[recipe.optimizer], recipe.optimizer == "muon"
    # Decay sets how many steps a weight remembers. With more pictures it must remember longer, and steps be smaller.
    decay_share = min(1, _FEW_PICTURES / recipe.pictures)
    probes = [f"layers.{scale.probe}.conv.weight" for scale in model.spec.scales]
    groups: dict[tuple[float, float], list[Tensor]] = {(1, 0): auxiliary} if auxiliary else {}  # by rate and decay
    for_muon: list[tuple[Tensor, float]] = []
    for name, weight in model.named_parameters():
        is_filter = weight.ndim > 1 and name.endswith("weight")
        index = int(name.split(".")[1])
        normalised = f"layers.{index}.norm.weight" in model.spec.tensors
        lr_share = recipe.backbone_lr if model.spec.original_index(index) < model.spec.backbone else 1
        if not weight.requires_grad:
            continue
        if muon and weight.ndim == 4 and normalised and weight.shape[1] > 1:  # depthwise filters form no matrix
            for_muon.append((weight, lr_share * recipe.peak_lr))
        elif name in probes:
            groups[_PROBE_RATE * math.sqrt(decay_share), _PROBE_DECAY] = [weight]
        else:
            scale = _rate_scale(weight, normalised) if is_filter and recipe.optimizer != "sgd" else 1
            groups.setdefault((lr_share * scale, decay if is_filter and not muon else 0), []).append(weight)
    rate = recipe.peak_lr * (_ADAM_SHARE if muon else 1)
    settings = [
        {"params": weights, "peak_lr": key[0] * rate, "weight_decay": key[1]} for key, weights in groups.items()
    ]
    if recipe.optimizer == "sgd":
        sgd = torch.optim.SGD(settings, momentum=0.9, nesterov=True, fused=True)
        # The fused step fills these in only at first, and float16's loss scaling often skips the first step.
        sgd.state.update({w: {"momentum_buffer": torch.zeros_like(w)} for weights in groups.values() for w in weights})
        return [sgd]
    adam = torch.optim.AdamW(settings, betas=(0.9, 0.99), fused=True)
    return [adam, Muon(for_muon, hardware.dtype, decay_share * decay)] if for_muon else [adam]


def _rate_scale(weight: Tensor, normalised: bool) -> float:
    """Adam moves every weight by about the same amount, so a wide layer's output changes faster than a narrow one's.

    Scaling the rate by width lets one setting serve both a 3×3×3 filter and YOLOv1's layer of 50,176 inputs. Batch norm
    cancels the part of the change that all pixels share, which is most of it, so those layers are slowed less.
    """
    inputs = weight.shape[-1] if weight.ndim == 3 else weight[0].numel()
    return min(1, math.sqrt(_FULL_RATE_INPUTS / inputs) if normalised else _FULL_RATE_BARE_INPUTS / inputs)
